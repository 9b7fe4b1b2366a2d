//! A stretch of a transcript in figures: the identity of each message, and what each reply cost.

use serde::{Deserialize, Serialize};

use super::store::Draft;
use super::{Catalog, Table, encode};
use crate::model::{TranscriptId, Usage};

/// One that is being filled.
#[derive(Debug, Default)]
pub(crate) struct Ledger {
    /// The offset in the stream at which it starts.
    start: u64,
    identities: Vec<u8>,
    usage_identities: Vec<u8>,
    models: Vec<String>,
    usage: Vec<u8>,
}

/// One as it is stored. Identities stand apart, so that they are searched without decoding.
#[derive(Serialize, Deserialize)]
struct Stored<'a> {
    #[serde(serialize_with = "as_bytes")]
    identities: &'a [u8],
    #[serde(serialize_with = "as_bytes")]
    usage_identities: &'a [u8],
    /// The names of the models, then each usage with a position among those.
    #[serde(serialize_with = "as_bytes")]
    usage: &'a [u8],
}

fn as_bytes<S: serde::Serializer>(bytes: &[u8], serializer: S) -> Result<S::Ok, S::Error> {
    serializer.serialize_bytes(bytes)
}

impl Ledger {
    pub fn starting_at(start: u64) -> Self {
        Self { start, ..Self::default() }
    }

    pub fn add_message(&mut self, identity: u64) {
        self.identities.extend(identity.to_le_bytes());
    }

    pub fn add_usage(&mut self, usage: &Usage) {
        let model = usage.model.as_ref().map(|model| {
            // Nearly every reply is from the model of the one before.
            if self.models.last() != Some(model) {
                self.models.push(model.clone());
            }
            self.models.len() - 1
        });
        self.usage_identities.extend(usage.identity.to_le_bytes());
        self.usage.extend(encode(&Usage { identity: 0, ..usage.with_model(model) }));
    }

    pub fn put(self, transcript: TranscriptId, draft: &mut Draft) {
        if !self.identities.is_empty() || !self.usage.is_empty() {
            let usage = &[encode(&self.models), self.usage].concat();
            let stored =
                Stored { identities: &self.identities, usage_identities: &self.usage_identities, usage };
            draft.put(&[&Table::Ledgers.key(transcript), &self.start.to_be_bytes()], &encode(&stored));
        }
    }
}

fn numbers(bytes: &[u8]) -> impl Iterator<Item = u64> {
    bytes.as_chunks().0.iter().map(|bytes| u64::from_le_bytes(*bytes))
}

impl Catalog {
    fn ledgers(&self, transcript: TranscriptId, from: u64) -> impl Iterator<Item = Stored<'_>> {
        let ledgers = self.store.scan(Table::Ledgers.key(transcript).to_vec(), &from.to_be_bytes());
        ledgers.filter_map(|(_, ledger)| postcard::from_bytes(ledger).ok())
    }

    /// The identity of each of a transcript's messages, in order.
    pub fn identities(&self, transcript: TranscriptId) -> impl Iterator<Item = u64> {
        self.ledgers(transcript, 0).flat_map(|ledger| numbers(ledger.identities))
    }

    /// The same for its usage.
    pub fn usage_identities(&self, transcript: TranscriptId) -> impl Iterator<Item = u64> {
        self.ledgers(transcript, 0).flat_map(|ledger| numbers(ledger.usage_identities))
    }

    /// Both, as far as they were parsed from that offset on.
    pub fn identities_from(&self, transcript: TranscriptId, offset: u64) -> impl Iterator<Item = u64> {
        self.ledgers(transcript, offset)
            .flat_map(|it| numbers(it.identities).chain(numbers(it.usage_identities)))
    }

    /// The transcripts with a message or usage whose identity is `wanted`. It reads every identity there is.
    pub fn holders(&self, is_wanted: impl Fn(u64) -> bool) -> impl Iterator<Item = TranscriptId> {
        self.store.scan(vec![Table::Ledgers as u8], &[]).filter_map(move |(key, ledger)| {
            let ledger: Stored<'_> = postcard::from_bytes(ledger).ok()?;
            let holds = numbers(ledger.identities).chain(numbers(ledger.usage_identities)).any(&is_wanted);
            key.first_chunk().filter(|_| holds).map(|id| TranscriptId(u32::from_be_bytes(*id)))
        })
    }

    /// Everything that a transcript records as spent, in order and with duplicates, but with no identities.
    pub fn usage(&self, transcript: TranscriptId) -> impl Iterator<Item = Usage<&str>> {
        self.ledgers(transcript, 0).flat_map(|ledger| {
            let (models, mut rest): (Vec<&str>, _) =
                postcard::take_from_bytes(ledger.usage).unwrap_or_default();
            std::iter::from_fn(move || {
                let usage: Usage<usize>;
                (usage, rest) = postcard::take_from_bytes(rest).ok()?;
                Some(usage.with_model(usage.model.and_then(|at| models.get(at).copied())))
            })
        })
    }
}
