//! Has a language model summarize sessions: [`plan`] what to send, then [`run`] it.
//!
//! A session goes out as a [`digest`] after the [`prompt`]. The [`client`] speaks the [`dialect`]
//! of the chosen [`provider`].

mod client;
mod dialect;
mod digest;
mod prompt;
mod provider;

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc;
use std::thread;

pub(crate) use client::Client;
pub(crate) use provider::Model;
use rayon::prelude::*;
use serde::Serialize;

use self::client::Failure;
use crate::error::{Error, Result};
use crate::ingest::notes;
use crate::model::{Session, Summary, Tokens};
use crate::search::{Ranking, Request, Selection};
use crate::settings::{Progress, Settings};
use crate::sources::summary::Note;
use crate::view::View;

/// For the estimate. Code and paths make for shorter tokens than prose.
const BYTES_PER_TOKEN: f64 = 3.5;
const REPLY_TOKENS: u64 = 700;

/// What is to be sent, and what is not.
#[derive(Debug, Default)]
pub(crate) struct Plan {
    pub jobs: Vec<Job>,
    pub skipped: Skipped,
}

/// How many of the selected sessions are left out, by the reason.
#[derive(Debug, Default, Serialize)]
pub(crate) struct Skipped {
    pub up_to_date: usize,
    pub automated: usize,
    pub over_limit: usize,
}

/// One session to summarize.
#[derive(Debug)]
pub(crate) struct Job {
    pub session: Session,
    /// Its id as recorded, which may not be safe to show.
    id: String,
    pub digest: String,
}

/// What came of a plan.
#[derive(Debug, Default)]
pub(crate) struct Report<'a> {
    /// For each session that was answered, the summary that was saved, or why there is none.
    pub results: Vec<(&'a Job, Result<Summary, String>)>,
    pub tokens: Tokens,
    /// What ended the run early, since it would have failed every other session too.
    pub stopped: Option<Error>,
}

/// Picks the sessions that a search would find, if they are new or have grown or `force` is set.
pub(crate) fn plan(view: &View, request: &Request, limit: Option<usize>, force: bool) -> Result<Plan> {
    let selection = Selection::new(view, &request.filter)?;
    let (mut due, mut skipped) = (Vec::new(), Skipped::default());
    // Money is spent on these, so they are never a guess.
    let request = &Request { strict: true, ..request.clone() };
    let mut ranking = Ranking::new(&selection, request)?;
    ranking.look_closer()?;
    for ranked in ranking.sessions.iter().skip(request.offset) {
        let entry = view.catalog().session(ranked.session)?;
        let session = view.describe(&entry)?;
        if session.automated && request.filter.session.is_none() {
            skipped.automated += 1;
        } else if !force && session.summary.as_ref().is_some_and(|old| old.messages >= session.length) {
            skipped.up_to_date += 1;
        } else if limit == Some(due.len()) {
            skipped.over_limit += 1;
        } else {
            due.push((entry, session));
        }
    }
    let jobs = due.into_par_iter().map(|(entry, session)| {
        let digest = digest::digest(&session, &view.conversation(&entry)?, view.settings.redactor);
        Ok(Job { session, id: entry.name, digest })
    });
    Ok(Plan { jobs: jobs.collect::<Result<_>>()?, skipped })
}

impl Job {
    /// About how many tokens it will take.
    pub fn estimate(&self) -> Tokens {
        let input = ((prompt::INSTRUCTIONS.len() + self.digest.len()) as f64 / BYTES_PER_TOKEN) as u64;
        Tokens { input, output: REPLY_TOKENS, ..Tokens::default() }
    }

    fn save(&self, settings: &Settings, summary: &Summary) -> Result<()> {
        let note =
            Note { agent: self.session.source.clone(), session: self.id.clone(), summary: summary.clone() };
        notes::store(settings, &note)
    }
}

impl Plan {
    pub fn estimate(&self) -> Tokens {
        let mut sum = Tokens::default();
        self.jobs.iter().for_each(|job| sum += job.estimate());
        sum
    }
}

/// Sends `at_once` sessions at a time, and saves each summary as it arrives.
pub(crate) fn run<'a>(
    settings: &Settings,
    client: &Client,
    plan: &'a Plan,
    at_once: usize,
) -> Result<Report<'a>> {
    // Nothing is paid for that could not be kept.
    notes::check_writable(settings)?;
    let (next, mut report) = (AtomicUsize::new(0), Report::default());
    let show = |done: usize| {
        (settings.progress)(Progress {
            work: "Summarizing",
            done: done as u64,
            total: plan.jobs.len() as u64,
        })
    };
    thread::scope(|scope| {
        let (sender, replies) = mpsc::channel();
        for sender in std::iter::repeat_n(sender, at_once.min(plan.jobs.len())) {
            let jobs = std::iter::from_fn(|| plan.jobs.get(next.fetch_add(1, Ordering::Relaxed)));
            scope.spawn(move || {
                jobs.map_while(|job| Some((job, client.ask(&job.digest)?)))
                    .try_for_each(|reply| sender.send(reply).ok())
            });
        }
        show(0);
        for (job, reply) in replies {
            let reply = reply.inspect(|reply| report.tokens += reply.tokens);
            let summary =
                reply.and_then(|reply| reply.summary().map_err(Failure::Session)).and_then(|summary| {
                    let summary =
                        Summary { model: client.model.to_string(), messages: job.session.length, ..summary };
                    job.save(settings, &summary).map(|()| summary).map_err(Failure::Run)
                });
            match summary {
                Ok(summary) => report.results.push((job, Ok(summary))),
                Err(Failure::Session(why)) => report.results.push((job, Err(why))),
                Err(Failure::Run(error)) => {
                    client.stop();
                    report.stopped.get_or_insert(error);
                }
            }
            show(report.results.len());
        }
    });
    report.results.sort_by_key(|(job, _)| std::ptr::from_ref(*job));
    for (_, result) in &mut report.results {
        match result {
            Ok(summary) => summary.texts_mut().for_each(|text| settings.redactor.clean_in_place(text)),
            Err(why) => settings.redactor.clean_in_place(why),
        }
    }
    Ok(report)
}
