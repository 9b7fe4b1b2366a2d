//! An inverted index in memory.

use super::Place;
use crate::text::Separator;

/// One use of a term, in the order of the text: its number, whether it takes a position, its separator.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Occurrence(u32);

impl Occurrence {
    const ADVANCES: u32 = 4;
    /// Takes a position, and is no term.
    pub const END: Self = Self(u32::MAX);

    pub fn word(term: u32, separator: Separator) -> Self {
        Self(term << 3 | Self::ADVANCES | separator as u32)
    }

    /// A term that shares the position of the next word.
    pub fn beside(term: u32, separator: Separator) -> Self {
        Self(term << 3 | separator as u32)
    }

    fn term(self) -> usize {
        (self.0 >> 3) as usize
    }
}

/// Each term with the places where it occurs.
pub(super) struct Inverted {
    /// In order, each with the end of its stretch of `places`.
    terms: Vec<(Box<str>, u32)>,
    /// Places, counted through all documents.
    places: Vec<Place>,
    /// The position at which each document starts.
    starts: Vec<u32>,
    /// The document that holds every 64th position.
    docs_at: Vec<u32>,
}

impl Inverted {
    /// `terms` gives each term's number, and `starts` the position at which each document starts.
    pub fn new(mut terms: Vec<(Box<str>, u32)>, occurrences: &[Occurrence], starts: Vec<u32>) -> Self {
        terms.sort_unstable();
        let mut next = vec![0; terms.len()];
        for occurrence in occurrences {
            next.get_mut(occurrence.term()).into_iter().for_each(|count| *count += 1);
        }
        let mut total = 0;
        for (_, number) in &mut terms {
            total += std::mem::replace(&mut next[*number as usize], total);
            *number = total;
        }
        let (mut places, mut position) = (vec![Place(0); total as usize], 0);
        for occurrence in occurrences {
            if let Some(next) = next.get_mut(occurrence.term()) {
                places[*next as usize] = Place(position << 2 | occurrence.0 & 3);
                *next += 1;
            }
            position += u32::from(occurrence.0 & Occurrence::ADVANCES != 0);
        }
        let docs_at = (0..position)
            .step_by(64)
            .map(|at| starts.partition_point(|&start| start <= at) as u32 - 1)
            .collect();
        Self { terms, places, starts, docs_at }
    }

    /// The terms from `first` on, in order, each with its ordinal.
    pub fn terms_from(&self, first: &str) -> impl Iterator<Item = (usize, &str)> {
        let start = self.terms.partition_point(|(term, _)| **term < *first);
        (start..).zip(self.terms[start..].iter().map(|(term, _)| &**term))
    }

    pub fn find(&self, term: &str) -> Option<usize> {
        self.terms.binary_search_by(|(known, _)| (**known).cmp(term)).ok()
    }

    /// Each document that has a term, with the position of its start and the term's places.
    pub fn postings(&self, ordinal: usize) -> impl Iterator<Item = (u32, u32, &[Place])> {
        let start = ordinal.checked_sub(1).map_or(0, |before| self.terms[before].1);
        let mut rest = &self.places[start as usize..self.terms[ordinal].1 as usize];
        std::iter::from_fn(move || {
            let position = rest.first()?.position();
            let mut doc = self.docs_at[position as usize / 64] as usize;
            let end = loop {
                match self.starts.get(doc + 1).copied().unwrap_or(u32::MAX) {
                    end if position < end => break end,
                    _ => doc += 1,
                }
            };
            let places;
            (places, rest) = rest.split_at(rest.iter().take_while(|place| place.position() < end).count());
            Some((doc as u32, self.starts[doc], places))
        })
    }
}
