//! The threads that refresh, search and read for the browser. None waits for another.

use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use super::{Event, Reader, Typed};
use crate::error::{Error, Result};
use crate::history::History;
use crate::model::{Kind, Part};
use crate::read::{self, Page, Pick};
use crate::refresh::Effort;
use crate::search::{Matched, Request};
use crate::settings::{Progress, Settings};
use crate::view::View;

const REFRESH_EVERY: Duration = Duration::from_secs(1);
/// A preview is read only once the selection has rested this long, which leaves the cores to typing.
const REST: Duration = Duration::from_millis(25);

/// The threads end when this is dropped.
pub(super) struct Workers {
    searches: Sender<Job>,
    previews: Sender<Preview>,
    _alive: Sender<()>,
}

enum Job {
    Search(Request),
    /// The history has changed, and this is how it stands now.
    Adopt(History),
}

struct Preview {
    serial: u64,
    request: Request,
    matched: Matched,
}

impl Workers {
    pub fn start(settings: &Settings, effort: Effort, events: &Sender<Event>) -> Self {
        let ((searches, jobs), (previews, wanted), (alive, is_alive)) =
            (mpsc::channel(), mpsc::channel(), mpsc::channel());
        let settings = Settings { progress: Arc::new(drop), ..settings.clone() };
        let (history, searcher) = (History::new(settings.clone()), searches.clone());
        spawn(events, move |events| refresh(settings, effort, &is_alive, &searcher, events));
        spawn(events, move |events| search(&jobs, events));
        spawn(events, move |events| preview(history, &wanted, events));
        Self { searches, previews, _alive: alive }
    }

    pub fn search(&self, request: &Request) {
        let _ = self.searches.send(Job::Search(request.clone()));
    }

    pub fn preview(&self, serial: u64, request: &Request, matched: &Matched) {
        let _ = self.previews.send(Preview { serial, request: request.clone(), matched: matched.clone() });
    }
}

/// Starts a worker whose end, a panic included, ends the browser. It gives nothing once either side is gone.
fn spawn(events: &Sender<Event>, work: impl FnOnce(&Sender<Event>) -> Option<()> + Send + 'static) {
    let events = events.clone();
    std::thread::spawn(move || {
        let _ = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| work(&events)));
        let _ = events.send(Event::End);
    });
}

fn refresh(
    settings: Settings,
    mut effort: Effort,
    alive: &Receiver<()>,
    searcher: &Sender<Job>,
    events: &Sender<Event>,
) -> Option<()> {
    let status = events.clone();
    let report = move |Progress { work, done, total }| {
        drop(status.send(Event::Status(format!("{work}… {}%", done * 100 / total.max(1)))))
    };
    let (mut history, mut known) =
        (History::new(Settings { progress: Arc::new(report), ..settings.clone() }), None);
    loop {
        let streams = |view: &View| {
            Ok(view
                .catalog()
                .entries
                .iter()
                .map(|entry| (entry.stream.length, entry.stream.state))
                .collect::<Vec<_>>())
        };
        match history.fresh(std::mem::replace(&mut effort, Effort::Answer), streams) {
            Ok(streams) if known.as_ref() == Some(&streams) => {}
            Ok(streams) => {
                known = Some(streams);
                searcher
                    .send(Job::Adopt(std::mem::replace(&mut history, History::new(settings.clone()))))
                    .ok()?;
            }
            Err(error) => events.send(Event::Status(format!("error: {error}"))).ok()?,
        }
        (alive.recv_timeout(REFRESH_EVERY) == Err(RecvTimeoutError::Timeout)).then_some(())?;
    }
}

fn search(jobs: &Receiver<Job>, events: &Sender<Event>) -> Option<()> {
    let (mut history, mut request) = (None, None);
    loop {
        for job in [jobs.recv().ok()?].into_iter().chain(jobs.try_iter()) {
            match job {
                Job::Search(newer) => request = Some(newer),
                Job::Adopt(newer) => history = Some(newer),
            }
        }
        if let Some((history, request)) = history.as_mut().zip(request.as_ref()) {
            let found = history.recent(|view| Typed::search(view, request).map(Box::new));
            events.send(Event::Answered(Box::new(request.clone()), found)).ok()?;
        }
    }
}

fn preview(mut history: History, wanted: &Receiver<Preview>, events: &Sender<Event>) -> Option<()> {
    loop {
        let first = wanted.recv().ok()?;
        let preview = std::iter::from_fn(|| wanted.recv_timeout(REST).ok()).last().unwrap_or(first);
        let reader = history.fresh(Effort::Answer, |view| preview.read(view).map(Box::new));
        events.send(Event::Previewed(preview.serial, reader)).ok()?;
    }
}

impl Preview {
    /// The conversation, then any other transcript of the session that has a hit, open at the best one.
    fn read(&self, view: &View) -> Result<Reader> {
        let Matched { session, hits, .. } = &self.matched;
        let key = view.entry_named(&session.file).and_then(|entry| entry.group);
        let key = key.ok_or_else(|| Error::not_found("this session is no longer in the history"))?;
        let (highlighter, candidates) = Typed::marks(view, &self.request, Some(key))?;
        let best = hits
            .iter()
            .filter(|hit| hit.place.kind != Kind::Summary)
            .filter_map(|hit| Some((view.entry_named(&hit.place.file)?, hit.place.n)));
        let entry = |at: u32| &view.catalog().entries[at as usize];
        let others = candidates.iter().map(|candidate| match entry(candidate.entry).preview {
            Some((holder, n)) => (entry(holder), n),
            None => (entry(candidate.entry), candidate.n),
        });
        let places: Vec<_> = best.chain(others).collect();
        let in_entry =
            |entry| places.iter().filter(move |(holder, _)| std::ptr::eq(*holder, entry)).map(|(_, n)| *n);
        let mut parts = read::pages(view, key);
        let is_extra = |part: &&_| {
            in_entry(*part).next().is_some()
                && part.facts.part != Part::Side
                && !parts.iter().any(|page| std::ptr::eq(*page, *part))
        };
        parts.extend(view.parts(key).filter(is_extra).collect::<Vec<_>>());
        let passage = hits.first().and_then(|hit| hit.passage.as_ref()).map_or("", |passage| &passage.text);
        let mut reader = Reader::of_session(session, highlighter, passage);
        for part in parts {
            let page = Page::new(view.transcript(part)?, &Pick::default(), view.settings.redactor);
            let opening = places.first().filter(|(holder, _)| std::ptr::eq(*holder, part)).map(|(_, n)| *n);
            reader.add_part(
                page,
                matches!(part.facts.part, Part::Subagent { .. }),
                &in_entry(part).collect(),
                opening,
            );
        }
        Ok(reader)
    }
}
