//! A sorted map of bytes, kept as a stack of volumes that never change.
//!
//! A database would need files that can be written even to be read, and a commit of its own. Volumes
//! are mapped, are committed with the index, and serve in memory for what is not committed.

use std::io::{self, Write};
use std::ops::Range;

use bytes::Bytes;
use itertools::{EitherOrBoth, Itertools};

use crate::error::Result;
use crate::index::{self, Writer};

/// A slot is an item's offset, above one bit for whether it is removed, above its key's length.
const KEY_BITS: u32 = 15;
const SLOT: usize = size_of::<u64>();

/// A key with its value, or with none where it hides that of an older volume.
type Item<'a> = (&'a [u8], Option<&'a [u8]>);

/// Items in order, then a slot for each and one for their end, then the number of items.
pub(crate) struct Volume {
    bytes: Bytes,
    slots: Range<usize>,
    /// Missing if it is only in memory.
    name: Option<String>,
}

impl Volume {
    pub fn new(name: Option<String>, bytes: Bytes) -> Self {
        let end = bytes.len().saturating_sub(SLOT);
        let count = bytes.last_chunk().map_or(0, |count| u64::from_le_bytes(*count) as usize);
        Self { slots: end.saturating_sub(count.saturating_add(1).saturating_mul(SLOT))..end, bytes, name }
    }

    /// Writes `items`, which are in order: to a file, or with no `writer` to memory.
    fn write<'a>(items: impl Iterator<Item = Item<'a>>, writer: Option<&Writer>) -> Result<Self> {
        let write = |out: &mut dyn Write| {
            let (mut slots, mut offset) = (Vec::new(), 0);
            for (key, value) in items {
                slots.push((offset << 1 | u64::from(value.is_none())) << KEY_BITS | key.len() as u64);
                out.write_all(key).and_then(|()| out.write_all(value.unwrap_or_default()))?;
                offset += (key.len() + value.unwrap_or_default().len()) as u64;
            }
            let ends = [offset << (KEY_BITS + 1), slots.len() as u64];
            slots.iter().chain(&ends).try_for_each(|slot| out.write_all(&slot.to_le_bytes()))
        };
        if let Some(writer) = writer {
            return writer.volume(write).map(|(name, bytes)| Self::new(Some(name), bytes));
        }
        let mut bytes = Vec::new();
        io::Result::expect(write(&mut bytes), "bytes go into memory");
        Ok(Self::new(None, bytes.into()))
    }

    /// The items from `first` on.
    fn from(&self, first: &[u8]) -> impl Iterator<Item = Item<'_>> + use<'_> {
        let slots = self.bytes[self.slots.clone()].as_chunks::<SLOT>().0;
        let parts = |slot: &[u8; SLOT]| {
            let slot = u64::from_le_bytes(*slot) as usize;
            let start = slot >> (KEY_BITS + 1);
            (start..start + slot % (1 << KEY_BITS), slot >> KEY_BITS & 1 == 0)
        };
        let keys = &slots[..slots.len().saturating_sub(1)];
        let start = keys.partition_point(|slot| self.bytes.get(parts(slot).0) < Some(first));
        slots[start..].windows(2).map_while(move |slots| {
            let ((key, has_value), (next, _)) = (parts(&slots[0]), parts(&slots[1]));
            let value = self.bytes.get(key.end..next.start)?;
            Some((self.bytes.get(key)?, has_value.then_some(value)))
        })
    }
}

/// Items in no order. Each key is given once.
#[derive(Default)]
pub(crate) struct Draft {
    bytes: Vec<u8>,
    /// Where each key starts, and its length and its value's.
    items: Vec<(usize, u32, u32)>,
}

impl Draft {
    /// Adds an item, whose key is made of `parts`.
    pub(super) fn put(&mut self, parts: &[&[u8]], value: &[u8]) {
        let start = self.bytes.len();
        parts.iter().for_each(|part| self.bytes.extend_from_slice(part));
        let length = self.bytes.len() - start;
        assert!(length < 1 << KEY_BITS, "keys are cut to fit");
        self.bytes.extend_from_slice(value);
        self.items.push((start, length as u32, value.len() as u32));
    }

    pub fn size(&self) -> usize {
        self.bytes.len()
    }

    fn sorted(&mut self) -> impl Iterator<Item = (&[u8], &[u8])> {
        let item = |&(start, key, value): &(usize, u32, u32)| {
            self.bytes[start..][..(key + value) as usize].split_at(key as usize)
        };
        self.items.sort_unstable_by_key(|it| item(it).0);
        self.items.iter().map(item).dedup()
    }

    /// The volume that turns what `before` has into what this has.
    pub fn seal(mut self, mut before: Self, writer: Option<&Writer>) -> Result<Volume> {
        let both = before.sorted().merge_join_by(self.sorted(), |old, new| old.0.cmp(new.0));
        let changed = both.filter_map(|item| match item {
            EitherOrBoth::Both(old, new) if old == new => None,
            EitherOrBoth::Both(_, (key, value)) | EitherOrBoth::Right((key, value)) => {
                Some((key, Some(value)))
            }
            EitherOrBoth::Left((key, _)) => Some((key, None)),
        });
        Volume::write(changed, writer)
    }
}

/// Volumes, oldest first.
#[derive(Default)]
pub(super) struct Store(pub Vec<Volume>);

impl Store {
    pub fn get(&self, key: &[u8]) -> Option<&[u8]> {
        self.0.iter().rev().find_map(|volume| volume.from(key).next().filter(|item| item.0 == key))?.1
    }

    /// The keys that start with `prefix`, without it, and their values. It starts at `prefix` and `from`.
    pub fn scan(&self, prefix: Vec<u8>, from: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> + use<'_> {
        let items = merged(&self.0, &[&prefix, from].concat());
        let items = items.map_while(move |(key, value)| Some((key.strip_prefix(&prefix[..])?, value)));
        items.filter_map(|(key, value)| Some((key, value?)))
    }

    /// Merges the newest volumes into a file: those in memory and those that are due, or else `all`.
    ///
    /// Returns the names of the files.
    pub fn merge(&mut self, writer: Option<&Writer>, all: bool) -> Result<Vec<String>> {
        let named = self.0.iter().take_while(|volume| volume.name.is_some()).count();
        let mut sizes: Vec<u64> = self.0.iter().map(|volume| volume.bytes.len() as u64).collect();
        let rest = sizes.drain(named..).sum();
        sizes.push(rest);
        let kept = if all { 0 } else { index::kept(&sizes, u64::MAX) };
        let newest = self.0.split_off(kept);
        let names = newest.iter().filter_map(|volume| volume.name.as_ref());
        names.zip(writer.into_iter().cycle()).try_for_each(|(name, writer)| writer.verify(name))?;
        self.0.push(Volume::write(merged(&newest, &[]).filter(|item| kept > 0 || item.1.is_some()), writer)?);
        Ok(self.0.iter().filter_map(|volume| volume.name.clone()).collect())
    }
}

/// The newest item for each key from `first` on, in order.
fn merged<'a>(volumes: &'a [Volume], first: &[u8]) -> impl Iterator<Item = Item<'a>> + use<'a> {
    let by_age =
        volumes.iter().rev().zip(0..).map(|(volume, age)| volume.from(first).zip(std::iter::repeat(age)));
    let items = by_age.kmerge_by(|(a, a_age), (b, b_age)| (a.0, a_age) < (b.0, b_age));
    items.map(|(item, _): (Item<'a>, u32)| item).dedup_by(|a, b| a.0 == b.0)
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use super::*;

    fn draft(map: &BTreeMap<Vec<u8>, Vec<u8>>) -> Draft {
        let mut draft = Draft::default();
        map.iter().rev().for_each(|(key, value)| draft.put(&[key], value));
        draft
    }

    #[test]
    fn any_sequence_of_changes_and_merges_reads_as_a_plain_map() {
        let mut rng = fastrand::Rng::with_seed(5);
        let mut bytes = move |most| (0..rng.usize(..=most)).map(|_| rng.u8(..3)).collect::<Vec<u8>>();
        let (mut store, mut model) = (Store::default(), BTreeMap::new());
        for round in 0..300 {
            let before = draft(&model);
            for _ in 0..4 {
                model.insert(bytes(4), bytes(2));
                model.remove(&bytes(4));
            }
            store.0.push(draft(&model).seal(before, None).unwrap());
            if round % 7 == 0 {
                store.merge(None, round % 21 == 0).unwrap();
                store.0.last_mut().unwrap().name = Some(round.to_string());
            }
            let (key, prefix) = (bytes(4), bytes(2));
            assert_eq!(store.get(&key), model.get(&key).map(Vec::as_slice));
            let expected =
                model.iter().filter_map(|(key, value)| Some((key.strip_prefix(&prefix[..])?, &value[..])));
            assert!(store.scan(prefix.clone(), &[]).eq(expected), "round {round}");
        }
    }

    #[test]
    fn a_full_merge_leaves_no_trace_of_what_was_removed() {
        let mut store = Store::default();
        let secret = BTreeMap::from([(b"walrus".to_vec(), b"narwhal".to_vec())]);
        store.0.push(draft(&secret).seal(Draft::default(), None).unwrap());
        store.0.push(Draft::default().seal(draft(&secret), None).unwrap());
        store.merge(None, true).unwrap();
        assert!(store.0.len() == 1 && store.0[0].bytes.iter().all(|byte| *byte == 0));
    }
}
