//! What is known about a session without reading it.

use std::cmp::Reverse;

use super::View;
use crate::env::Home;
use crate::index::{Echo, Entry};
use crate::model::{Facts, Naming, Part, Period, Resume, Session, State, Summary, Time, Tokens, Usage, path};

impl View {
    /// The session as users see it, with its texts made safe to show.
    pub fn describe(&self, session: u32) -> Session {
        let (group, lead, redactor) = (self.group(session), self.lead(session), self.settings.redactor);
        let clean = |text: &str| redactor.clean(text).into_owned();
        // A name must not start a new line of the output.
        let name = |text: &str| clean(text).replace('\n', " ");
        let mut projects: Vec<String> = Vec::new();
        for folder in self.folders(session).map(|(folder, _)| name(folder)) {
            if !projects.contains(&folder) {
                projects.push(folder);
            }
        }
        let mut summary = self.summary(session).cloned();
        summary.iter_mut().flat_map(Summary::texts_mut).for_each(|text| redactor.clean_in_place(text));
        let (tokens, cost_usd, cost_estimated) = self.spending(session);
        Session {
            id: name(&group.id),
            source: group.agent.clone(),
            project: self.project(session).map(name),
            projects,
            branch: self.facts(session).find_map(|facts| facts.branches.last()).map(|branch| name(branch)),
            title: self.title(session).map(clean),
            first_prompt: self.first_prompt(session).map(clean),
            started: self.facts(session).filter_map(|facts| facts.started).min(),
            updated: self.updated(session),
            file: lead.stream.name(),
            // What a source holds for another agent is what that agent no longer has.
            deleted: lead.stream.state != State::Live || lead.facts.agent.is_some(),
            machine: lead.stream.machine.clone(),
            parent: self.parent(session).map(name),
            messages: self.chat(session),
            length: self
                .parts(session)
                .filter(|entry| entry.is_conversation())
                .map(|entry| entry.facts.messages)
                .sum(),
            automated: self.is_automated(session),
            tokens,
            cost_usd,
            cost_estimated,
            resume: self.resume(lead),
            summary,
        }
    }

    fn facts(&self, session: u32) -> impl DoubleEndedIterator<Item = &Facts> + Clone {
        self.parts(session).map(|entry| &entry.facts)
    }

    /// The best title, as it was recorded.
    pub fn title(&self, session: u32) -> Option<&str> {
        let group = self.group(session);
        let own = self.entries(session).filter(|entry| entry.facts.id == group.id);
        let titles = own.filter_map(|entry| {
            let (naming, title) = entry.facts.title.as_ref()?;
            Some(((*naming, entry.stream.state != State::Replaced), title))
        });
        let from_elsewhere = group.title.iter().map(|title| ((Naming::Digest, true), title));
        titles.chain(from_elsewhere).max_by_key(|(rank, _)| *rank).map(|(_, title)| title.as_str())
    }

    fn first_prompt(&self, session: u32) -> Option<&str> {
        let prompts = self.facts(session).filter_map(|facts| facts.first_prompt.as_ref());
        prompts.min_by_key(|(substance, _)| Reverse(*substance)).map(|(_, prompt)| prompt.as_str())
    }

    pub fn summary(&self, session: u32) -> Option<&Summary> {
        self.facts(session).find_map(|facts| facts.summary.as_deref())
    }

    /// Every working folder, with the project that it lies in.
    pub fn folders(&self, session: u32) -> impl Iterator<Item = (&str, &str)> {
        let recorded = self
            .entries(session)
            .flat_map(|entry| &entry.facts.folders)
            .map(|folder| (&*folder.path, folder.project()));
        recorded.chain(self.group(session).folder.as_deref().map(|folder| (folder, folder)))
    }

    /// Where most of the work happened, and not a home folder if there is anything better.
    pub fn project(&self, session: u32) -> Option<&str> {
        let folders = self.entries(session).flat_map(|entry| &entry.facts.folders);
        if folders.clone().nth(1).is_none() {
            return self.folders(session).next().map(|(_, project)| project);
        }
        let mut work: Vec<(&str, u32)> = Vec::new();
        for folder in folders {
            match work.iter_mut().find(|(project, _)| *project == folder.project()) {
                Some((_, messages)) => *messages += folder.messages,
                None => work.push((folder.project(), folder.messages)),
            }
        }
        let home = self.settings.only_home.clone().or_else(|| self.settings.env.home_dir());
        let is_home =
            |project: &str| path::is_home(project) || home.as_ref().is_some_and(|home| home == project);
        work.into_iter()
            .min_by_key(|&(project, messages)| (is_home(project), Reverse(messages)))
            .map(|(project, _)| project)
    }

    fn updated(&self, session: u32) -> Option<Time> {
        self.facts(session).filter_map(|facts| facts.updated.or(facts.started)).max()
    }

    /// From its first activity to its last. Where the agent records no times, its file's will do.
    pub fn span(&self, session: u32) -> Period {
        let last = self.updated(session).unwrap_or_else(|| self.lead(session).stream.stamp.time());
        Period {
            start: self.facts(session).filter_map(|facts| facts.started).min().unwrap_or(last),
            end: last.plus(1),
        }
    }

    /// How many chat messages its conversation has, without those that another had first.
    pub fn chat(&self, session: u32) -> u32 {
        let pages = self.parts(session).filter(|entry| entry.facts.part == Part::Main);
        pages.map(|entry| entry.facts.chat.saturating_sub(entry.chat_echoes)).sum()
    }

    pub fn is_automated(&self, session: u32) -> bool {
        self.lead(session).facts.is_automated()
    }

    /// The session that it names as its original, or else the last one whose messages it repeats.
    fn parent(&self, session: u32) -> Option<&str> {
        let pages = self.parts(session).filter(|entry| entry.facts.part == Part::Main);
        let repeated = || pages.clone().flat_map(|entry| &entry.echoes).rfind(|echo| echo.of != session);
        pages
            .clone()
            .find_map(|entry| entry.facts.forked_from.as_deref())
            .or_else(|| Some(&self.group(repeated()?.of).id))
    }

    /// What it spent, subagents included, without what counts for an original.
    pub fn usage(&self, session: u32) -> impl Iterator<Item = Usage<&str>> {
        self.parts(session).flat_map(|entry| {
            let all = self.index().usage(entry).zip(1..);
            all.filter(|(_, at)| Echo::find(&entry.repeated_usage, *at).is_none()).map(|(usage, _)| usage)
        })
    }

    /// Its tokens, their cost unless a model has no price, and whether that cost is an estimate.
    fn spending(&self, session: u32) -> (Option<Tokens>, Option<f64>, Option<bool>) {
        if self.parts(session).all(|entry| self.index().usage(entry).next().is_none()) {
            return (None, None, None);
        }
        let (mut tokens, mut cost, mut is_estimated) = (Tokens::default(), Some(0.0), false);
        for usage in self.usage(session) {
            tokens += usage.tokens;
            cost = cost.and_then(|sum| Some(sum + self.settings.prices.cost(&usage)?));
            is_estimated |= usage.cost.is_none();
        }
        (Some(tokens), cost, cost.map(|_| is_estimated))
    }

    fn resume(&self, lead: &Entry) -> Option<Resume> {
        let (stream, settings) = (&lead.stream, &self.settings);
        let source = settings.source(stream).filter(|_| lead.facts.part == Part::Main)?;
        // The agent looks in its usual folder, unless this process's variables send it elsewhere.
        let usual =
            settings.env.home_dir().map(|home| source.roots(&Home::foreign(home))).unwrap_or_default();
        let is_found = || {
            usual.contains(&stream.root)
                && Home::own(&settings.env)
                    .is_some_and(|home| source.roots(&home).iter().all(|root| usual.contains(root)))
        };
        let is_other_account = stream.machine.is_none() && settings.only_home.is_none() && !is_found();
        let mut resume =
            source.resume(&lead.facts, &stream.path, is_other_account.then_some(&stream.root))?;
        resume.cwd = resume.cwd.or_else(|| self.group(lead.group?).folder.clone());
        resume
            .argv
            .extend(settings.config.resume.get(source.agent()).into_iter().flat_map(|flags| flags.0.clone()));
        Some(resume)
    }
}
