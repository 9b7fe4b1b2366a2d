//! Turns a filter into the sessions, and the messages of them, that count.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::names::{FileName, ProjectName};
use super::{Candidate, Filter, agent_named};
use crate::error::{Error, Result};
use crate::index::{Entry, Facet, Layer};
use crate::model::{Kind, Period, Summary};
use crate::view::View;

/// What a filter keeps.
pub(crate) struct Selection {
    /// In the order of the catalog.
    pub sessions: Vec<u32>,
    is_selected: Vec<bool>,
    period: Period,
    kinds: Vec<Kind>,
    /// For each layer, the stretches of its documents that belong to those sessions, in order.
    stretches: Vec<Vec<Stretch>>,
    /// The messages through which each session passed `--tool`, `--file` or `--commit`.
    witnesses: FxHashMap<u32, Vec<Candidate>>,
}

/// Documents that are consecutive messages of one transcript.
#[derive(Debug, Clone)]
pub(super) struct Stretch {
    pub docs: Range<u32>,
    pub session: u32,
    pub entry: u32,
    first_n: u32,
    /// Whether all its messages count, so that none needs looking at.
    is_plain: bool,
}

impl Stretch {
    pub fn n(&self, doc: u32) -> u32 {
        self.first_n + (doc - self.docs.start)
    }
}

impl Selection {
    pub fn new(view: &View, filter: &Filter) -> Result<Self> {
        let mut selection = Self::of(view, by_catalog(view, filter)?, Period::ALWAYS, Vec::new());
        let is_tool = |tool: &str, typed: &str| tool == typed || tool.rsplit("__").next() == Some(typed);
        if let Some(typed) = filter.tool.as_deref().map(str::to_lowercase) {
            let is_in_summary =
                |session| view.summary(session).is_some_and(|summary| has(&summary.tools, &typed));
            selection.narrow(view, Facet::Tool, "", |tool| is_tool(tool, &typed), is_in_summary)?;
        }
        if let Some(typed) = &filter.file {
            let wanted = FileName::new(view, typed);
            selection.narrow(view, Facet::File, "", |file| wanted.matches(file), |_| false)?;
        }
        if let Some(typed) = filter.commit.as_deref().map(|typed| typed.trim().to_lowercase()) {
            let start = typed.get(..4).filter(|_| typed.bytes().all(|byte| byte.is_ascii_hexdigit()));
            let start = start.ok_or_else(|| {
                Error::usage(format!("`{typed}` is no commit hash: give 4 or more hex digits"))
            })?;
            selection.narrow(
                view,
                Facet::Commit,
                start,
                |hash| hash.starts_with(&typed) || typed.starts_with(hash),
                |_| false,
            )?;
        }
        if filter.period == Period::ALWAYS && filter.kinds.is_empty() {
            return Ok(selection);
        }
        Ok(Self {
            witnesses: selection.witnesses,
            ..Self::of(view, selection.sessions, filter.period, filter.kinds.clone())
        })
    }

    fn of(view: &View, sessions: Vec<u32>, period: Period, kinds: Vec<Kind>) -> Self {
        let (index, catalog) = (view.index(), view.catalog());
        let (mut is_selected, mut stretches) =
            (vec![false; catalog.groups.len()], vec![Vec::new(); index.layers.len()]);
        for &session in &sessions {
            is_selected[session as usize] = true;
            if period != Period::ALWAYS && !period.overlaps(view.span(session)) {
                continue;
            }
            for &at in &view.group(session).entries {
                let entry = &catalog.entries[at as usize];
                let is_plain = entry.echoes.is_empty() && kinds.is_empty() && period == Period::ALWAYS;
                for piece in entry.pieces.iter().filter(|_| !entry.shadowed) {
                    let stretch = Stretch {
                        docs: piece.docs.clone(),
                        session,
                        entry: at,
                        first_n: piece.first_n,
                        is_plain,
                    };
                    stretches[index.position(piece)].push(stretch);
                }
            }
        }
        stretches
            .iter_mut()
            .for_each(|layer| layer.sort_unstable_by_key(|stretch| (stretch.docs.start, stretch.docs.end)));
        Self { sessions, is_selected, period, kinds, stretches, witnesses: FxHashMap::default() }
    }

    /// Keeps the sessions that have a facet which starts with `start` and passes `test`.
    fn narrow(
        &mut self,
        view: &View,
        facet: Facet,
        start: &str,
        test: impl Fn(&str) -> bool,
        passes_anyway: impl Fn(u32) -> bool,
    ) -> Result<()> {
        let (mut witnesses, prefix) =
            (FxHashMap::<u32, Vec<Candidate>>::default(), [facet.prefix(), start].concat());
        for (at, layer) in view.index().layers.iter().enumerate() {
            let mut docs = Vec::new();
            for term in layer.terms(&prefix)?.iter().filter(|term| test(&term[facet.prefix().len()..])) {
                layer.each_doc(term, |doc, _| docs.push(doc))?;
            }
            docs.sort_unstable();
            docs.dedup();
            self.retain(
                view,
                at,
                &mut docs,
                |doc| *doc,
                |stretch, doc| {
                    witnesses.entry(stretch.session).or_default().push(Candidate {
                        entry: stretch.entry,
                        n: stretch.n(*doc),
                        score: 1.0,
                    });
                },
            );
        }
        let sessions = self
            .sessions
            .iter()
            .copied()
            .filter(|session| witnesses.contains_key(session) || passes_anyway(*session))
            .collect();
        // Copies stay hidden behind their originals, even if those are no longer selected.
        *self = Self {
            witnesses,
            is_selected: std::mem::take(&mut self.is_selected),
            ..Self::of(view, sessions, self.period, Vec::new())
        };
        Ok(())
    }

    /// The messages through which a session passed `--tool`, `--file` or `--commit`, latest first.
    pub fn witnesses(&self, session: u32) -> Vec<Candidate> {
        let mut witnesses = self.witnesses.get(&session).cloned().unwrap_or_default();
        witnesses.sort_by_key(|witness| (witness.entry, std::cmp::Reverse(witness.n)));
        witnesses
    }

    pub fn period(&self) -> Period {
        self.period
    }

    /// Whether titles count, which are of no kind.
    pub(super) fn has_titles(&self) -> bool {
        self.kinds.is_empty()
    }

    /// The sessions that have a message of the right time and kind.
    pub fn active<'a>(&'a self, view: &'a View) -> impl Iterator<Item = u32> {
        self.sessions.iter().copied().filter(move |&session| {
            let has_message = |entry: &Entry| (1..=entry.facts.messages).any(|n| self.admits(view, entry, n));
            let is_unrestricted = self.period == Period::ALWAYS && self.kinds.is_empty();
            is_unrestricted
                || self.period.overlaps(view.span(session)) && view.parts(session).any(has_message)
        })
    }

    /// Whether message `n` of an entry of a selected session counts.
    ///
    /// A copy is hidden while its original can be shown. A message with no time of its own counts
    /// whenever its session's activity reaches into the period.
    pub fn admits(&self, view: &View, entry: &Entry, n: u32) -> bool {
        entry.echo_of(n).is_none_or(|original| !self.is_selected[original as usize])
            && view.index().doc(entry, n).is_some_and(|(doc, detail)| {
                (self.kinds.is_empty() || self.kinds.contains(&doc.kind()))
                    && (self.period == Period::ALWAYS
                        || detail.time().is_none_or(|time| self.period.contains(time)))
            })
    }

    /// Keeps those `items` of layer `at`, which are in the order of their documents, that count.
    pub(super) fn retain<T>(
        &self,
        view: &View,
        at: usize,
        items: &mut Vec<T>,
        doc: impl Fn(&T) -> u32,
        mut kept: impl FnMut(&Stretch, &T),
    ) {
        let mut stretches = &self.stretches[at][..];
        items.retain(|item| {
            let doc = doc(item);
            if stretches.first().is_some_and(|stretch| stretch.docs.end <= doc) {
                stretches = &stretches[stretches.partition_point(|stretch| stretch.docs.end <= doc)..];
            }
            let counts = |stretch: &&Stretch| {
                stretch.docs.start <= doc
                    && (stretch.is_plain
                        || self.admits(view, &view.catalog().entries[stretch.entry as usize], stretch.n(doc)))
            };
            stretches.first().filter(counts).inspect(|stretch| kept(stretch, item)).is_some()
        });
    }

    /// The layers in which anything counts, with their positions.
    pub(super) fn layers<'a>(&self, view: &'a View) -> Vec<Option<&'a Layer>> {
        view.index()
            .layers
            .iter()
            .zip(&self.stretches)
            .map(|(layer, stretches)| (!stretches.is_empty()).then_some(layer))
            .collect()
    }
}

/// The sessions that pass the filters which the catalog alone can decide.
fn by_catalog(view: &View, filter: &Filter) -> Result<Vec<u32>> {
    let settings = &view.settings;
    let mut sessions: Vec<u32> = view.sessions().collect();
    if let Some(id) = &filter.session {
        sessions = vec![view.find(id)?];
    } else if !filter.include_caller {
        for source in &settings.sources {
            let Some(id) = source.session_variable().and_then(|name| settings.env.text(name)) else {
                continue;
            };
            sessions.retain(|&session| {
                view.group(session).agent != source.agent()
                    || view.entries(session).all(|entry| entry.facts.id != id)
            });
        }
    }
    let agents = filter
        .sources
        .iter()
        .map(|typed| agent_named(settings, typed))
        .collect::<Result<Option<Vec<_>>>>()?;
    if let Some(agents) = agents.filter(|agents| !agents.is_empty()) {
        sessions.retain(|&session| agents.contains(&view.group(session).agent.as_str()));
    }
    if let Some(name) = &filter.machine {
        let machine = machine_named(view, name)?;
        sessions
            .retain(|&session| view.entries(session).any(|entry| entry.stream.machine.as_deref() == machine));
    }
    if let Some(typed) = &filter.project {
        let project = ProjectName::new(view, typed);
        sessions.retain(|&session| {
            view.folders(session).any(|(folder, root)| project.matches(folder) || project.matches(root))
        });
    }
    if let Some(branch) = &filter.branch {
        sessions.retain(|&session| view.parts(session).any(|entry| entry.facts.branches.contains(branch)));
    }
    if !filter.tags.is_empty() || filter.topic.is_some() || filter.work.is_some() || filter.outcome.is_some()
    {
        sessions.retain(|&session| view.summary(session).is_some_and(|summary| passes(summary, filter)));
    }
    Ok(sessions)
}

/// The home that a `--machine` value names. This machine's own is `local`.
fn machine_named<'a>(view: &View, name: &'a str) -> Result<Option<&'a str>> {
    let homes = &view.settings.config.homes;
    if homes.contains_key(name)
        || view.catalog().entries.iter().any(|entry| entry.stream.machine.as_deref() == Some(name))
    {
        return Ok(Some(name));
    }
    let known: Vec<&str> = homes.keys().map(String::as_str).chain(["local"]).collect();
    (name == "local").then_some(None).ok_or_else(|| {
        Error::usage(format!("`{name}` is no configured home; the machines are {}", known.join(", ")))
    })
}

fn has(list: &[String], wanted: &str) -> bool {
    list.iter().any(|item| item.to_lowercase() == wanted.trim().to_lowercase())
}

fn passes(summary: &Summary, filter: &Filter) -> bool {
    let is_topic = |wanted: &String| {
        summary.topics.iter().any(|topic| topic.to_lowercase().contains(&wanted.to_lowercase()))
    };
    (filter.tags.is_empty() || filter.tags.iter().any(|tag| has(&summary.tags, tag)))
        && filter.topic.as_ref().is_none_or(is_topic)
        && filter.work.as_ref().is_none_or(|work| summary.kind.eq_ignore_ascii_case(work))
        && filter.outcome.as_ref().is_none_or(|outcome| summary.outcome.eq_ignore_ascii_case(outcome))
}
