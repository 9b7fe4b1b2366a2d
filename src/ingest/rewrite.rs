//! Decides whether the old version of a rewritten transcript is still needed.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::archive::Archive;
use crate::error::Result;
use crate::model::{Facts, Message, Stream};
use crate::settings::Settings;
use crate::sources::Record;

/// How far a growing message may have been pushed down, as by the results of the calls before it.
const SHIFT: u32 = 32;

/// Whether `new` has every message of `old`. One that has only grown in place, as a reply does
/// while it is being written, counts as still there.
pub(super) fn loses_nothing(
    settings: &Settings,
    archive: &Archive,
    old: &Stream,
    new: &Stream,
) -> Result<bool> {
    // The length and fingerprint of each old message, by position.
    let mut wanted = FxHashMap::default();
    let before = each_message(settings, archive, old, |message| {
        wanted.insert(message.n, (message.text.len(), message.fingerprint()));
    })?;
    let mut present = FxHashSet::default();
    let after = each_message(settings, archive, new, |message| {
        present.insert(message.fingerprint());
        let start = wanted.get(&message.n).and_then(|(length, _)| message.text.as_bytes().get(..*length));
        present.extend(start.map(|start| message.fingerprint_of(start)));
    })?;
    wanted.retain(|_, (_, fingerprint)| !present.contains(fingerprint));
    if (1..=SHIFT as usize).contains(&wanted.len()) {
        each_message(settings, archive, new, |message| {
            wanted.retain(|&n, &mut (length, fingerprint)| {
                let halves =
                    message.text.split_at_checked(length).filter(|_| (n..n + SHIFT).contains(&message.n));
                // Another message may start alike, so no word may be cut.
                let start = halves
                    .filter(|(start, rest)| start.is_empty() || !rest.starts_with(char::is_alphanumeric));
                start.is_none_or(|(start, _)| message.fingerprint_of(start.as_bytes()) != fingerprint)
            });
        })?;
    }
    // What no parser understands yet may be messages too.
    let unread = |facts: &Facts| facts.damaged + facts.unknown.iter().map(|(_, count)| count).sum::<u32>();
    Ok(wanted.is_empty() && unread(&before) <= unread(&after))
}

/// Parses a stream from the archive without holding more than one record of it.
pub(crate) fn each_message(
    settings: &Settings,
    archive: &Archive,
    stream: &Stream,
    mut each: impl FnMut(&Message),
) -> Result<Facts> {
    let Some(mut reader) = settings.reader(stream) else { return Ok(Facts::default()) };
    let mut record = |record: Record| record.messages.iter().for_each(&mut each);
    for bytes in archive.read(stream, 0..stream.length) {
        reader.push(&bytes?, &mut record);
    }
    reader.finish(&mut record);
    Ok(std::mem::take(reader.facts_mut()))
}
