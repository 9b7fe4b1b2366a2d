//! Collects the documents of one layer.
//!
//! tantivy's own writer is not used. It takes longer to start than a search takes to run, and
//! every search must index what was appended since the last. This only numbers each word and
//! appends the number to a list, which one counting sort then inverts.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::inverted::{Inverted, Occurrence};
use super::{Detail, Doc, Layer, Piece, Saved, Weight};
use crate::calls::git;
use crate::error::{Error, Result};
use crate::model::{Kind, Message, Usage};
use crate::text::{Separator, tokenize};

/// Ends the term of a whole `camelCase` word, which occurs twice: at its first and its last part.
pub(crate) const WHOLE: char = '\x02';

/// Far more tools and models than any layer of real transcripts has.
const MOST_NAMES: usize = 4096;

/// A property of a message that is looked up like a word.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Facet {
    /// A tool that it calls, in lower case.
    Tool,
    /// A file that it reads or changes.
    File,
    /// A commit that it reports as made.
    Commit,
    /// That it holds data which is not indexed. The value is empty.
    Opaque,
}

impl Facet {
    /// Sorts after every facet's term, and before every word.
    pub(super) const AFTER_ALL: &str = "\x02";

    /// How its terms start, which no word does.
    pub fn prefix(self) -> &'static str {
        ["\x01t", "\x01f", "\x01c", "\x01o"][self as usize]
    }
}

/// The rows of a layer.
#[derive(Debug, Default)]
pub(super) struct Tables {
    pub docs: Vec<Doc>,
    pub details: Vec<Detail>,
    /// Each entry is encoded, with its model as a position in the layer's names.
    pub usage: Vec<u8>,
    /// Each piece's [`Saved`], encoded.
    pub saved: Vec<u8>,
}

/// A layer that is being filled.
pub(crate) struct Batch {
    number: u32,
    tables: Tables,
    /// The names of tools and models.
    names: Vec<String>,
    terms: Terms,
    occurrences: Vec<Occurrence>,
    /// How many words came before each document.
    starts: Vec<u32>,
    words: u32,
    /// How many bytes of transcript it covers.
    bytes: u64,
    /// The piece that documents are being added to.
    piece: Piece,
}

impl Batch {
    pub fn new(number: u32) -> Self {
        let piece = Piece { layer: number, ..Piece::default() };
        let (tables, names, terms, occurrences, starts) = Default::default();
        Self { number, tables, names, terms, occurrences, starts, words: 0, bytes: 0, piece }
    }

    /// A measure of the memory that it takes, in bytes.
    pub fn size(&self) -> usize {
        // Inverting needs as much again, and a term takes about a hundred bytes until it is written.
        8 * self.occurrences.len()
            + 100 * self.terms.len()
            + 128 * self.starts.len()
            + self.tables.saved.len()
    }

    pub fn is_empty(&self) -> bool {
        self.tables.docs.is_empty() && self.tables.saved.is_empty()
    }

    /// Adds the messages and usage of the record that lies at `record` in its stream.
    pub fn add(&mut self, record: Range<u64>, messages: &[Message], usage: &[Usage]) {
        self.bytes += record.end - record.start;
        for message in messages {
            let detail = Detail::new(message, self.name(message.tool.as_deref()), &record);
            if message.hidden {
                self.add_doc("", message.kind, Weight::HIDDEN, detail);
            } else {
                self.add_doc(
                    &message.text,
                    message.kind,
                    Weight::of(message.kind, message.tool.as_deref()),
                    detail,
                );
                self.add_facets(message);
            }
        }
        for usage in usage {
            let model = self.name(usage.model.as_deref());
            postcard::to_io(&usage.with_model(Some(model)), &mut self.tables.usage)
                .expect("numbers go into memory");
        }
    }

    /// A name's position in `names`. No name, or one too many, has a position past the end.
    fn name(&mut self, name: Option<&str>) -> u16 {
        let known = name.and_then(|name| self.names.iter().position(|known| known == name));
        match (known, name) {
            (Some(at), _) => at as u16,
            (None, Some(name)) if self.names.len() < MOST_NAMES => {
                self.names.push(name.to_owned());
                self.names.len() as u16 - 1
            }
            _ => u16::MAX,
        }
    }

    /// Adds a title as a document of its own.
    pub fn add_title(&mut self, title: &str) {
        self.add_doc(title, Kind::User, Weight::TITLE, Detail::default());
    }

    fn add_doc(&mut self, text: &str, kind: Kind, weight: Weight, detail: Detail) {
        let Self { terms, occurrences, words, .. } = self;
        let start = *words;
        self.starts.push(start);
        // The whole word whose parts are coming, and where it ends.
        let mut whole = (0, 0);
        let is_complete = tokenize(text, |token| {
            if token.is_whole {
                whole = (terms.number(&[token.text, WHOLE.encode_utf8(&mut [0])].concat()), token.span.end);
                return occurrences.push(Occurrence::beside(whole.0, token.separator));
            }
            if token.span.end == whole.1 {
                occurrences.push(Occurrence::beside(whole.0, Separator::Direct));
            }
            occurrences.push(Occurrence::word(terms.number(token.text), token.separator));
            *words += 1;
        });
        let doc = Doc::new(kind, weight, self.words - start);
        self.piece.words += doc.words() * doc.weight();
        self.tables.docs.push(doc);
        self.tables.details.push(detail);
        // One more position holds the facets, and keeps documents with no words apart.
        self.occurrences.push(Occurrence::END);
        self.words += 1;
        if !is_complete {
            self.add_facet(Facet::Opaque, "");
        }
    }

    fn add_facets(&mut self, message: &Message) {
        if let Some(call) = &message.call {
            self.add_facet(Facet::Tool, &call.tool.to_lowercase());
            call.files().iter().for_each(|file| self.add_facet(Facet::File, file));
        }
        if message.from_git {
            git::commits(&message.text)
                .for_each(|commit| self.add_facet(Facet::Commit, &commit.hash.to_lowercase()));
        }
    }

    fn add_facet(&mut self, facet: Facet, value: &str) {
        if value.len() < 4096 && !value.contains('\n') {
            let term = self.terms.number(&[facet.prefix(), value].concat());
            self.occurrences.insert(self.occurrences.len() - 1, Occurrence::beside(term, Separator::Apart));
        }
    }

    /// Ends the piece that holds everything added since the last one.
    pub fn cut(&mut self, saved: &Saved) -> Result<Piece> {
        let Tables { docs, usage, saved: blob, .. } = &mut self.tables;
        postcard::to_io(saved, &mut *blob).map_err(Error::damaged_index)?;
        let (docs, usage, blob) = (docs.len() as u32, usage.len() as u32, blob.len() as u32);
        let next = Piece {
            layer: self.number,
            docs: docs..docs,
            usage: usage..usage,
            saved: blob..blob,
            ..Piece::default()
        };
        let mut piece = std::mem::replace(&mut self.piece, next);
        (piece.docs.end, piece.usage.end, piece.saved.end) = (docs, usage, blob);
        piece.first_n = saved.facts.messages + 1 - piece.docs.len() as u32;
        Ok(piece)
    }

    /// The layer, in memory.
    pub fn finish(self) -> Layer {
        let inverted = Inverted::new(self.terms.into_list(), &self.occurrences, self.starts);
        Layer::in_memory(self.number, self.bytes, self.names, self.tables, inverted)
    }
}

/// Numbers each distinct term.
#[derive(Default)]
struct Terms {
    /// Nearly every word fits in one integer, which is compared without following a pointer.
    short: FxHashMap<u64, u32>,
    long: FxHashMap<Box<str>, u32>,
}

impl Terms {
    fn len(&self) -> usize {
        self.short.len() + self.long.len()
    }

    #[inline]
    fn number(&mut self, term: &str) -> u32 {
        let known = match pack(term.as_bytes()) {
            Some(key) => self.short.get(&key),
            None => self.long.get(term),
        };
        known.copied().unwrap_or_else(|| self.add(term))
    }

    #[cold]
    fn add(&mut self, term: &str) -> u32 {
        let number = self.len() as u32;
        match pack(term.as_bytes()) {
            Some(key) => self.short.insert(key, number),
            None => self.long.insert(term.into(), number),
        };
        number
    }

    /// Each term with its number.
    fn into_list(self) -> Vec<(Box<str>, u32)> {
        let unpack = |key: u64| String::from_utf8_lossy(&key.to_le_bytes()).trim_end_matches('\0').into();
        self.short.into_iter().map(|(key, number)| (unpack(key), number)).chain(self.long).collect()
    }
}

/// Up to eight bytes as a little-endian integer, read with two overlapping loads.
#[inline]
fn pack(bytes: &[u8]) -> Option<u64> {
    let length = bytes.len();
    match (bytes.first_chunk(), bytes.last_chunk()) {
        _ if length > 8 => None,
        (Some(head), Some(tail)) => Some(
            u64::from(u32::from_le_bytes(*head)) | u64::from(u32::from_le_bytes(*tail)) << (8 * (length - 4)),
        ),
        _ => Some(
            [0, length / 2, length.checked_sub(1)?]
                .iter()
                .fold(0, |key, &at| key | u64::from(bytes[at]) << (8 * at)),
        ),
    }
}
