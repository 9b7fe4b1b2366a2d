//! How near each message is to a query.

use std::ops::Range;

use rayon::prelude::*;
use rustc_hash::FxHashMap;

use super::models::Models;
use super::passages::Said;
use super::store::{Probe, Store};
use super::{backlog, passages};
use crate::error::{ErrorKind, Result};
use crate::model::SessionId;
use crate::search::{Meaning, Selection};

/// The cosine from which a passage is a match, though it has none of the words.
pub(super) const NEAR: f32 = 0.2;
/// The cosine of a passage that says all that the query does.
const SAME: f32 = 0.7;

/// The vectors, and that of a query.
pub(super) struct Nearness {
    store: Store,
    probe: Probe,
    /// The cosine of each selected message's nearest passage, by its fingerprint.
    pub messages: FxHashMap<u64, f32>,
    pub sessions: Vec<Closeness>,
    /// How many messages have no vectors yet.
    pub missing: usize,
}

/// How near a session is.
pub(super) struct Closeness {
    pub session: SessionId,
    /// The cosine of its nearest message.
    pub best: f32,
    /// How many it has.
    pub messages: usize,
}

impl Nearness {
    /// Compares every selected message with the query, once a small backlog has been embedded.
    ///
    /// The messages of the sessions that are `settled` are left out.
    pub fn new(
        selection: &Selection<'_>,
        models: &Models,
        query: &str,
        settled: impl Fn(SessionId) -> bool + Sync,
    ) -> Result<Self> {
        let view = selection.view;
        let (said, mut store) = (passages::selected(selection)?, Store::open(&view.settings, models.space()));
        let missing = backlog::missing(&said, &store);
        let (newest, left) = missing.split_at(missing.len().min(backlog::ROUND));
        if !newest.is_empty() {
            backlog::work_off(view, models, &mut store, newest)?;
            // In a folder that cannot be written, they still serve this search.
            store.save().or_else(|error| if error.kind() == ErrorKind::Io { Ok(()) } else { Err(error) })?;
        }
        let probe = Probe::new(&models.embed(&[query]).concat());
        let open = said.par_iter().with_min_len(1024).filter(|said| !settled(said.session));
        let near: Vec<_> = open
            .filter_map(|said| Some((said, store.cosines(said.key, &probe)?.reduce(f32::max)?)))
            .collect();
        let messages =
            near.iter().filter(|(_, cosine)| *cosine > NEAR).map(|(said, it)| (said.key, *it)).collect();
        let of_session = |near: &[(&Said, f32)]| Closeness {
            session: near[0].0.session,
            best: near.iter().fold(0.0, |best, (_, cosine)| cosine.max(best)),
            messages: near.len(),
        };
        let sessions = near.chunk_by(|a, b| a.0.session == b.0.session).map(of_session).collect();
        Ok(Self { store, probe, messages, sessions, missing: left.len() })
    }
}

impl Meaning for Nearness {
    fn of_message(&self, key: u64) -> f32 {
        self.messages.get(&key).copied().map_or(0.0, strength)
    }

    fn of_passages(&self, key: u64, text: &str) -> Vec<(Range<usize>, f32)> {
        let cosines = self.store.cosines(key, &self.probe).filter(|_| self.messages.contains_key(&key));
        let strengths: Vec<f32> = cosines.into_iter().flatten().map(strength).collect();
        passages::spans_of(text, strengths.len()).into_iter().zip(strengths).collect()
    }
}

fn strength(cosine: f32) -> f32 {
    ((cosine - NEAR) / (SAME - NEAR)).clamp(0.0, 1.0)
}
