//! Turns texts into postings.
//!
//! tantivy's own writer keeps a growing list for each term. This only numbers each word and appends
//! the number to one list, which a counting sort then inverts. `benches/inverter.rs` races the two.

use std::io;

use rustc_hash::FxHashMap;
use tantivy::postings::FieldSerializer;

use crate::text::{Token, tokenize};

/// Ends the term of a whole `camelCase` word, which occurs twice: at its first and its last part.
pub(crate) const WHOLE: char = '\x02';

/// One use of a term, in the order of the text: its number, above whether it takes a position.
#[derive(Clone, Copy)]
struct Occurrence(u32);

impl Occurrence {
    /// Takes a position, and is no term. It keeps documents with no words apart.
    const END: Self = Self(u32::MAX);

    fn new(term: u32, advances: bool) -> Self {
        Self(term << 1 | u32::from(advances))
    }

    fn term(self) -> usize {
        (self.0 >> 1) as usize
    }
}

/// The words of some documents.
#[derive(Default)]
pub(crate) struct Inverter {
    terms: Terms,
    occurrences: Vec<Occurrence>,
    /// The position at which each document starts, counted through all of them.
    starts: Vec<u32>,
    end: u32,
}

impl Inverter {
    /// A measure of the memory that it takes, in bytes.
    pub fn size(&self) -> usize {
        // Inverting needs as much again, and a term takes about a hundred bytes until it is written.
        8 * self.occurrences.len() + 100 * self.terms.len()
    }

    /// Adds the next document, and calls `each` with the token at each of its positions.
    ///
    /// Returns whether all the text was words.
    #[inline]
    pub fn add(&mut self, text: &str, mut each: impl FnMut(&Token<'_>)) -> bool {
        let Self { terms, occurrences, starts, end } = self;
        starts.push(*end);
        // The whole word whose parts are coming, and where it ends.
        let mut whole = (0, 0);
        let is_complete = tokenize(text, |token| {
            if token.is_whole {
                whole = (terms.number(&[token.text, WHOLE.encode_utf8(&mut [0])].concat()), token.span.end);
                return occurrences.push(Occurrence::new(whole.0, false));
            }
            if token.span.end == whole.1 {
                occurrences.push(Occurrence::new(whole.0, false));
            }
            occurrences.push(Occurrence::new(terms.number(token.text), true));
            *end += 1;
            each(&token);
        });
        occurrences.push(Occurrence::END);
        *end += 1;
        is_complete
    }

    /// How many words the documents have.
    pub fn words(&self) -> u64 {
        u64::from(self.end) - self.starts.len() as u64
    }

    pub fn write(self, mut field: FieldSerializer<'_>) -> io::Result<()> {
        let Self { terms, occurrences, mut starts, end } = self;
        let mut terms = terms.into_list();
        terms.sort_unstable();
        let positions = invert(&mut terms, occurrences);
        // The document that holds every 64th position.
        let docs_at: Vec<usize> =
            (0..end).step_by(64).map(|at| starts.partition_point(|&start| start <= at) - 1).collect();
        starts.push(end);
        let (mut done, mut deltas) = (0, Vec::new());
        for (term, end) in terms {
            field.new_term(term.as_bytes(), 0, true)?;
            let mut rest = &positions[std::mem::replace(&mut done, end as usize)..end as usize];
            while let Some(&first) = rest.first() {
                let mut doc = docs_at[first as usize / 64];
                while starts[doc + 1] <= first {
                    doc += 1;
                }
                let mut previous = starts[doc];
                let own = rest.iter().take_while(|&&position| position < starts[doc + 1]);
                deltas.clear();
                deltas.extend(own.map(|&position| position - std::mem::replace(&mut previous, position)));
                field.write_doc(doc as u32, deltas.len() as u32, &deltas);
                rest = &rest[deltas.len()..];
            }
            field.close_term()?;
        }
        field.close()
    }
}

/// The positions of each of the `terms` in turn. A term's number is replaced by the end of its stretch.
fn invert(terms: &mut [(Box<str>, u32)], occurrences: Vec<Occurrence>) -> Vec<u32> {
    let mut next = vec![0; terms.len()];
    for occurrence in &occurrences {
        next.get_mut(occurrence.term()).into_iter().for_each(|count| *count += 1);
    }
    let mut total = 0;
    for (_, number) in terms {
        total += std::mem::replace(&mut next[*number as usize], total);
        *number = total;
    }
    let (mut positions, mut position) = (vec![0; total as usize], 0);
    for occurrence in occurrences {
        if let Some(next) = next.get_mut(occurrence.term()) {
            positions[*next as usize] = position;
            *next += 1;
        }
        position += occurrence.0 & 1;
    }
    positions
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
