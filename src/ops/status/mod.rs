//! Where work on a project left off.

mod visit;

use std::cmp::Reverse;

use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Serialize;

pub(crate) use self::visit::{Ending, Visit};
use crate::error::Result;
use crate::model::path;
use crate::search::{Answer, Filter, Ranking, Request, Selection};
use crate::view::View;

/// How many sessions are shown unless the caller says.
pub(crate) const SESSIONS: usize = 3;
/// The characters of a text and the items of a list, from the most generous to the least.
const ROOMS: [(usize, usize); 8] =
    [(600, 20), (400, 12), (280, 8), (200, 6), (160, 4), (120, 3), (80, 2), (50, 1)];

/// The latest sessions of a project. Its texts are safe to show, and JSON gives it with these names.
#[derive(Debug, Clone, Serialize, JsonSchema)]
pub(crate) struct Status {
    pub project: Option<String>,
    /// Latest first.
    pub sessions: Vec<Visit>,
    /// How many sessions the project has.
    pub total: usize,
    pub notes: Vec<String>,
}

/// The status of the request's project, or else of the one that the process is in.
pub(crate) fn status(view: &View, request: &Request) -> Result<Status> {
    let here = || request.filter.session.is_none().then(|| current_project(view));
    let filter = Filter { project: request.filter.project.clone().or_else(here), ..request.filter.clone() };
    let selection = Selection::new(view, &filter)?;
    let ranking = Ranking::in_full(view, &selection, request)?;
    let (automated, mut sessions): (Vec<u32>, Vec<u32>) =
        (ranking.sessions.iter().map(|ranked| ranked.session))
            .partition(|&session| filter.session.is_none() && view.is_automated(session));
    sessions.sort_by_cached_key(|&session| Reverse(view.span(session).end));
    let page = sessions.par_iter().skip(request.offset).take(request.limit);
    let read: Vec<_> = page.map(|&session| Visit::read(view, session)).collect::<Result<_>>()?;
    let (mut visits, mut later_runs) = (Vec::new(), Vec::new());
    for (mut visit, runs) in read {
        visit.failing.take_if(|failing| later_runs.iter().any(|run| failing.is_settled_by(run)));
        later_runs.extend(runs);
        visits.push(visit);
    }
    let mut notes = [ranking.notes, Answer::empty(view).notes].concat();
    notes.extend(
        (!automated.is_empty()).then(|| format!("{} automated sessions are left out.", automated.len())),
    );
    let project = filter.project.map(|project| view.settings.redactor.clean(&project).into_owned());
    Ok(Status { project, sessions: visits, total: sessions.len(), notes })
}

/// The project of the nearest folder, from here up, that a session worked in or that is a repository.
fn current_project(view: &View) -> String {
    let env = &view.settings.env;
    let mut above = env.cwd.ancestors().take_while(|folder| {
        Some(*folder) != env.home_dir().as_deref() && !path::is_home(&folder.to_string_lossy())
    });
    let project = above.find_map(|folder| {
        let mut known = view.sessions().flat_map(|session| view.folders(session));
        let recorded = known.find(|(recorded, project)| folder == *recorded || folder == *project);
        recorded
            .map(|(_, project)| project.into())
            .or_else(|| folder.join(".git").exists().then(|| folder.to_owned()))
    });
    project.as_ref().unwrap_or(&env.cwd).to_string_lossy().into_owned()
}

impl Status {
    /// The fullest form of it that `fits`. The latest session gets twice the room of the others,
    /// and they are left out before it is cut to almost nothing.
    pub fn fitted(mut self, fits: impl Fn(&Self) -> bool) -> Self {
        let whole = std::mem::take(&mut self.sessions);
        for count in (1..=whole.len()).rev() {
            for (length, items) in ROOMS {
                let share = |at| if at == 0 { (length, items) } else { (length / 2, items.div_ceil(2)) };
                self.sessions = (0..).zip(&whole[..count]).map(|(at, visit)| visit.cut(share(at))).collect();
                if fits(&self) {
                    return self;
                }
            }
        }
        self
    }
}
