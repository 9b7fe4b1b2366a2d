//! When the index is written, and how many of its layers are merged then.

use super::replay::{self, Target};
use super::{Run, Snapshot, link};
use crate::error::Result;
use crate::index::Index;

/// Up to this many new bytes are indexed in memory by each search, which is quicker than writing.
const LONGEST_TAIL: u64 = 48 << 10;
const MOST_UNLISTED: usize = 64;
/// An ordinary merge covers at most this many bytes of transcript, since a search may be waiting.
const SMALL_MERGE: u64 = 4 << 20;
/// Layers below this size are merged all at once, when there are [`CROWD`] of them.
const FULL_LAYER: u64 = 24 << 20;
const CROWD: usize = 12;

/// Whether it is time to write the index.
pub(super) fn is_due(snapshot: &Snapshot) -> bool {
    snapshot.is_outdated || snapshot.unlisted > MOST_UNLISTED || snapshot.backlog() > LONGEST_TAIL
}

/// Writes an index that covers the whole archive. The caller holds the lock.
pub(super) fn flush(run: &Run<'_>, snapshot: &mut Snapshot) -> Result<()> {
    let kept = layers_to_keep(&snapshot.index, snapshot.backlog());
    snapshot.index.truncate(kept)?;
    replay::replay(run, snapshot, Target::Disk)?;
    link::link(run.settings, &mut snapshot.index);
    snapshot.index.commit()?;
    (snapshot.unlisted, snapshot.needs_linking, snapshot.is_outdated) = (0, false, false);
    Ok(())
}

/// A layer is merged with those above it once they have grown to half its size, so that each byte
/// is indexed again only a few times.
fn layers_to_keep(index: &Index, backlog: u64) -> usize {
    let all: usize = index.layers.iter().map(|layer| layer.docs().len()).sum();
    let alive: usize =
        index.catalog.entries.iter().flat_map(|entry| &entry.pieces).map(|piece| piece.docs.len()).sum();
    if alive < all / 2 {
        return 0;
    }
    let (mut kept, mut merged) = (index.layers.len(), backlog.max(LONGEST_TAIL));
    for layer in index.layers.iter().rev() {
        if layer.is_on_disk() && (layer.bytes() > 2 * merged || layer.bytes() + merged > SMALL_MERGE) {
            break;
        }
        (kept, merged) = (kept - 1, merged + layer.bytes());
    }
    let small = index.layers[..kept].iter().rev().take_while(|layer| layer.bytes() < FULL_LAYER).count();
    if small >= CROWD { kept - small } else { kept }
}
