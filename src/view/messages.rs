//! Reads messages back from the archive. Their text is as recorded: clean it before showing it.

use std::collections::VecDeque;
use std::ops::{ControlFlow, Range};
use std::sync::{Arc, Mutex};

use super::View;
use crate::error::{Error, Result};
use crate::index::Entry;
use crate::model::{Message, Part, State, Stream, Transcript};
use crate::mutex::locked;
use crate::sources::{Reader, Record};

/// Enough for the hits of one page, which are each looked at more than once.
const KEPT_CHUNKS: usize = 24;

/// A stream's id, where in it a chunk starts, and the chunk's bytes.
type Chunk = (i64, u64, Vec<u8>);

/// The chunks that were expanded last.
#[derive(Default)]
pub(super) struct Chunks(Mutex<VecDeque<Arc<Chunk>>>);

impl View {
    fn chunk_at(&self, stream: &Stream, offset: u64) -> Result<Arc<Chunk>> {
        let kept = || locked(&self.chunks.0);
        let holds = |(id, start, bytes): &Chunk| {
            *id == stream.id && (*start..start + bytes.len() as u64).contains(&offset)
        };
        if let Some(chunk) = kept().iter().find(|chunk| holds(chunk)) {
            return Ok(Arc::clone(chunk));
        }
        let (start, bytes) = self.snapshot.archive.chunk_at(stream, offset)?;
        let (chunk, mut kept) = (Arc::new((stream.id, start, bytes)), kept());
        kept.truncate(KEPT_CHUNKS - 1);
        kept.push_front(Arc::clone(&chunk));
        Ok(chunk)
    }

    fn reader(&self, entry: &Entry) -> Result<Reader> {
        let unknown = || {
            Error::declined(format!(
                "{} is from the source `{}`, which this program lacks",
                entry.stream.name(),
                entry.stream.source
            ))
        };
        self.settings.reader(&entry.stream).ok_or_else(unknown)
    }

    /// One transcript, with each spilled result in the place of its preview.
    pub fn transcript(&self, entry: &Entry) -> Result<Transcript> {
        let source =
            entry.group.map_or(self.settings.agent(&entry.stream), |session| &self.group(session).agent);
        let mut transcript =
            Transcript { source: source.to_owned(), file: entry.stream.name(), ..Transcript::default() };
        let mut reader = self.reader(entry)?;
        self.snapshot.archive.read(&entry.stream, 0..entry.stream.length, |bytes| {
            reader.push(bytes, &mut |record| record.add_to(&mut transcript));
            ControlFlow::Continue(())
        })?;
        reader.complete(&mut transcript);
        for spill in entry.group.into_iter().flat_map(|session| self.entries(session)) {
            let preview = spill
                .preview
                .filter(|(holder, _)| std::ptr::eq(&self.catalog().entries[*holder as usize], entry));
            if let Some((_, n)) = preview {
                transcript.replace_text(n, self.transcript(spill)?);
            }
        }
        Ok(transcript)
    }

    /// A session's conversation: all its pages as one transcript, without its subagents.
    pub fn conversation(&self, session: u32) -> Result<Transcript> {
        let lead = self.lead(session);
        let mut whole = self.transcript(lead)?;
        let is_page = |entry: &&Entry| {
            entry.facts.part == Part::Main
                && entry.stream.state != State::Replaced
                && !std::ptr::eq(*entry, lead)
        };
        for entry in self.parts(session).filter(is_page) {
            let is_new = |n| entry.echo_of(n) != Some(session);
            if (1..=entry.facts.messages).any(is_new) {
                whole.append(self.transcript(entry)?, is_new);
            }
        }
        Ok(whole)
    }

    /// The entry whose stream has that name.
    pub fn entry_named(&self, name: &str) -> Option<&Entry> {
        let mut transcripts =
            self.catalog().entries.iter().filter(|entry| entry.stream.state.is_transcript());
        let compressed = format!("{name}.zst");
        let mut others = transcripts.clone();
        let other_form = |other: String| other == compressed || Some(&*other) == name.strip_suffix(".zst");
        transcripts
            .find(|entry| entry.stream.name() == name)
            .or_else(|| others.find(|entry| other_form(entry.stream.name())))
    }

    /// Reads single messages of an entry, most quickly if they are asked for in order.
    pub fn fetcher<'a>(&'a self, entry: &'a Entry) -> Fetcher<'a> {
        Fetcher { view: self, entry, record: (0..0, Vec::new()) }
    }
}

/// Reads single messages by parsing only their records.
pub(crate) struct Fetcher<'a> {
    view: &'a View,
    entry: &'a Entry,
    /// The latest stretch that was parsed, and its messages.
    record: (Range<u64>, Vec<Message>),
}

impl<'a> Fetcher<'a> {
    pub fn entry(&self) -> &'a Entry {
        self.entry
    }

    /// Message `n`. Only its kind and text are sure to be complete.
    pub fn message(&mut self, n: u32) -> Result<&Message> {
        let lost = || {
            Error::damaged_index(format_args!(
                "message {n} of {} is not where it says",
                self.entry.stream.name()
            ))
        };
        let (_, detail) = self.view.index().doc(self.entry, n).ok_or_else(lost)?;
        let find = |messages: &[Message]| {
            let is_it = |message: &Message| message.fingerprint() == detail.fingerprint;
            Some(n as usize - 1)
                .filter(|&at| messages.get(at).is_some_and(is_it))
                .or_else(|| messages.iter().position(is_it))
        };
        let mut at = self.record.0.contains(&detail.record().start).then(|| find(&self.record.1)).flatten();
        // Some records give their messages only to a parser that has seen those before them.
        for span in [detail.record(), 0..self.entry.stream.length] {
            if at.is_none() {
                self.record = (span.clone(), self.parse(span)?);
                at = find(&self.record.1);
            }
        }
        at.map(|at| &self.record.1[at]).ok_or_else(lost)
    }

    fn parse(&self, Range { start: mut offset, end }: Range<u64>) -> Result<Vec<Message>> {
        let (mut reader, mut messages) = (self.view.reader(self.entry)?, Vec::new());
        let mut collect = |record: Record| messages.extend(record.messages);
        while offset < end {
            let (_, start, bytes) = &*self.view.chunk_at(&self.entry.stream, offset)?;
            let piece = &bytes[(offset - start) as usize..bytes.len().min((end - start) as usize)];
            reader.push(piece, &mut collect);
            offset += piece.len() as u64;
        }
        reader.finish(&mut collect);
        Ok(messages)
    }
}
