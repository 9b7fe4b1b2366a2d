//! Reads a part of a transcript from the archive, without what comes before it.

use std::ops::ControlFlow;

use crate::error::Result;
use crate::index::Entry;
use crate::model::{Message, Transcript};
use crate::sources::Record;
use crate::view::View;

/// The most bytes that are read on either side of a message, so that a search stays quick.
const REACH: u64 = 512 << 10;
/// How many messages in a row a parser may miss for not having seen the start.
const MISSED: u32 = 32;

/// Whether message `n` can be read without parsing much.
pub(super) fn is_within_reach(view: &View, entry: &Entry, n: u32) -> bool {
    view.index().doc(entry, n).is_some_and(|(_, detail)| detail.record().end - detail.record().start <= REACH)
}

/// The messages from `first` to `n`, and on from there until they are `enough` or out of reach.
///
/// They have their true positions, so unlike those of a whole transcript they do not start at 1.
pub(super) fn read(
    view: &View,
    entry: &Entry,
    first: u32,
    n: u32,
    enough: impl Fn(&Transcript) -> bool,
) -> Result<Transcript> {
    let mut stretch = Transcript::default();
    let record = |n| view.index().doc(entry, n).map(|(_, detail)| detail.record());
    let Some((own, mut reader)) = record(n).zip(view.settings.reader(&entry.stream)) else {
        return Ok(stretch);
    };
    let mut starts = (first..n).filter_map(record).map(|record| record.start);
    let start = starts.find(|start| start + REACH >= own.start).unwrap_or(own.start);
    let end = entry.stream.length.min(own.end + REACH);
    // One record may hold many messages, or all of them.
    let earlier = (1..n).rev().take_while(|&n| record(n).is_some_and(|record| record.start >= start));
    let mut next = earlier.last().unwrap_or(n);
    let mut add = |stretch: &mut Transcript, record: Record| {
        for message in record.messages {
            let Some(n) = position(view, entry, next, &message) else { continue };
            next = n + 1;
            stretch.messages.push(placed(message, n, entry));
        }
    };
    view.snapshot.archive.read(&entry.stream, start..end, |bytes| {
        reader.push(bytes, &mut |record| add(&mut stretch, record));
        if reader.offset() >= own.end && enough(&stretch) {
            return ControlFlow::Break(());
        }
        ControlFlow::Continue(())
    })?;
    reader.finish(&mut |record| add(&mut stretch, record));
    Ok(stretch)
}

/// Where the index has a message, at `next` or soon after.
fn position(view: &View, entry: &Entry, next: u32, message: &Message) -> Option<u32> {
    let fingerprint = message.fingerprint();
    (next..next + MISSED)
        .find(|&n| view.index().doc(entry, n).is_some_and(|(_, detail)| detail.fingerprint == fingerprint))
}

/// Adds to a message what only the rest of its transcript tells.
fn placed(mut message: Message, n: u32, entry: &Entry) -> Message {
    if let Some(call) = message.call.as_mut().filter(|call| call.folder.is_none()) {
        call.folder = entry.facts.folders.first().map(|folder| folder.path.clone());
    }
    Message { n, abandoned: entry.facts.is_abandoned(n), ..message }
}
