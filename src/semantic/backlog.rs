//! Embeds the messages that have no vectors yet.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use super::Embedded;
use super::models::Models;
use super::passages::{self, Said};
use super::store::Store;
use crate::error::Result;
use crate::search::{Filter, Selection};
use crate::settings::Progress;
use crate::text::Redactor;
use crate::view::View;

/// How many messages are embedded between two saves: a second's work at most.
pub(super) const ROUND: usize = 128;

/// Embeds all that the filter selects, newest first. An interrupt loses one round at most.
pub(crate) fn embed(view: &View, filter: &Filter) -> Result<Embedded> {
    let selection = Selection::new(view, &Filter { include_caller: true, ..filter.clone() })?;
    let (said, mut models) = (passages::selected(&selection)?, Models::open(&view.settings)?);
    let mut store = Store::open(&view.settings, models.space());
    let missing = missing(&said, &store);
    // This fails before any work is done if nothing can be written, and marks embedding as used.
    store.save()?;
    if missing.len() > ROUND {
        models.round();
    }
    for (at, round) in missing.chunks(ROUND).enumerate() {
        let (done, total) = ((at * ROUND) as u64, missing.len() as u64);
        (view.settings.progress)(Progress { work: "Embedding", done, total });
        work_off(view, &models, &mut store, round)?;
        store.save()?;
    }
    let total = said.iter().map(|said| said.key).collect::<FxHashSet<_>>().len();
    Ok(Embedded { embedded: missing.len(), total })
}

/// Embeds what is new, if embedding has ever been used.
pub(crate) fn keep_up(view: &View) -> Result<()> {
    if Store::exists(&view.settings) { embed(view, &Filter::default()).map(drop) } else { Ok(()) }
}

/// The messages without vectors, newest first and without copies.
pub(super) fn missing(said: &[Said], store: &Store) -> Vec<Said> {
    let mut seen = FxHashSet::default();
    let mut missing: Vec<Said> = said.iter().filter(|said| !store.has(said.key)).copied().collect();
    missing.sort_by_key(|said| Reverse(said.time));
    missing.retain(|said| seen.insert(said.key));
    missing
}

/// Adds the vectors of some messages to the store, without saving it.
pub(super) fn work_off(view: &View, models: &Models, store: &mut Store, round: &[Said]) -> Result<()> {
    let (mut round, mut messages) = (round.to_vec(), Vec::new());
    round.sort_by_key(|said| said.message);
    for neighbours in round.chunk_by(|a, b| a.message.transcript == b.message.transcript) {
        let entry = view.catalog().transcript(neighbours[0].message.transcript)?;
        let mut fetcher = view.fetcher(&entry);
        for said in neighbours {
            // What is stored must not depend on `--no-redact`.
            let text = Redactor { redact: true }.clean(&fetcher.message(said.message.n)?.text);
            messages.push(
                passages::spans(&text).into_iter().map(|span| text[span].to_owned()).collect::<Vec<_>>(),
            );
        }
    }
    let texts: Vec<&str> = messages.iter().flatten().map(String::as_str).collect();
    let mut vectors = models.embed(&texts).into_iter();
    for (said, passages) in round.iter().zip(&messages) {
        store.add(said.key, &vectors.by_ref().take(passages.len()).collect::<Vec<_>>());
    }
    Ok(())
}
