//! Finds which lines of a file are still as a call wrote them.
//!
//! Both are taken as words and signs, without what a formatter changes: white space, line breaks, quotes,
//! brackets and commas. A *tile* is a stretch that they have in common. Each part of the written text
//! belongs where its tile is longest, so a common line is known by its surroundings.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::calls::{Manner, Written};
use crate::model::hash;
use crate::text;

/// A tile grows from so many equal tokens.
const SEED: usize = 3;
/// A seed that a file has more often than this is in a table or in data, and would take too long.
const MOST_PLACES: usize = 64;

/// A text as its tokens.
#[derive(Default)]
struct Tokens {
    hashes: Vec<u64>,
    /// The line of each.
    lines: Vec<usize>,
    /// For each, and for the end, the bytes of all before it.
    weights: Vec<usize>,
}

impl Tokens {
    fn of(text: &str) -> Self {
        let mut tokens = Self { weights: vec![0], ..Self::default() };
        let is_word = |c: char| c.is_alphanumeric() || c == '_';
        for (line, mut rest) in text.lines().enumerate() {
            while let Some(c) = rest.chars().next() {
                let length = match c {
                    // In a script's string these stand for white space, so they do everywhere.
                    '\\' if rest[1..].starts_with(['n', 't', 'r']) => 2,
                    _ if is_word(c) => rest.find(|c| !is_word(c)).unwrap_or(rest.len()),
                    _ => c.len_utf8(),
                };
                if !c.is_whitespace() && !"\\'\"`,;(){}".contains(c) {
                    tokens.weights.push(tokens.weights[tokens.hashes.len()] + length);
                    tokens.hashes.push(hash(0, &rest[..length]));
                    tokens.lines.push(line);
                }
                rest = &rest[length..];
            }
        }
        tokens
    }

    /// Whether a line starts at a position, or the text ends there.
    fn breaks_at(&self, at: usize) -> bool {
        at == 0 || self.lines.get(at) != self.lines.get(at - 1)
    }

    /// The tokens of each line within `span` that has any.
    fn by_line(&self, span: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        self.lines[span.clone()]
            .chunk_by(PartialEq::eq)
            .scan(span.start, |start, line| Some(std::mem::replace(start, *start + line.len())..*start))
    }

    /// For each token, whether its line is not among those of `old`.
    fn changed_from(&self, old: &Self) -> Vec<bool> {
        let spans: Vec<Range<usize>> = self.by_line(0..self.hashes.len()).collect();
        let before: Vec<&[u64]> = old.by_line(0..old.hashes.len()).map(|span| &old.hashes[span]).collect();
        let after: Vec<&[u64]> = spans.iter().map(|span| &self.hashes[span.clone()]).collect();
        let mut is_changed = vec![false; self.hashes.len()];
        for line in text::differences(&before, &after).into_iter().flat_map(|difference| difference.new) {
            is_changed[spans[line].clone()].fill(true);
        }
        is_changed
    }
}

/// A line of the file that is as it was written.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) struct Fit {
    /// From 0.
    pub line: usize,
    /// The bytes of its tile's tokens. The more, the less likely it is a coincidence.
    pub weight: usize,
    /// Whether only a part of the line was written.
    pub is_part: bool,
    /// Whether its tile is all that was written.
    pub is_all: bool,
}

/// Where a tile starts in the written text and in the file, and its length.
type Tile = (usize, usize, usize);

/// A file, ready to be compared with many texts.
pub(super) struct Floor {
    tokens: Tokens,
    seeds: FxHashMap<[u64; SEED], Vec<usize>>,
}

impl Floor {
    pub fn new(text: &str) -> Self {
        let (tokens, mut seeds) = (Tokens::of(text), FxHashMap::<_, Vec<usize>>::default());
        tokens
            .hashes
            .array_windows()
            .enumerate()
            .for_each(|(at, seed)| seeds.entry(*seed).or_default().push(at));
        Self { tokens, seeds }
    }

    /// The bytes of the tokens in some lines.
    pub fn weight(&self, lines: Range<usize>) -> usize {
        let before = |line| self.tokens.weights[self.tokens.lines.partition_point(|&own| own < line)];
        before(lines.end) - before(lines.start)
    }

    /// The lines that `written` added or changed, and that are still so.
    pub fn fits(&self, written: &Written) -> Vec<Fit> {
        let (file, new) = (&self.tokens, Tokens::of(&written.text));
        let is_changed = match &written.manner {
            Manner::Replacing(old) => new.changed_from(&Tokens::of(old)),
            _ => vec![true; new.hashes.len()],
        };
        let (tiles, mut longest) = (self.tiles(&new.hashes), vec![0; new.hashes.len()]);
        for &(start, _, length) in &tiles {
            longest[start..start + length].iter_mut().for_each(|longest| *longest = length.max(*longest));
        }
        // A tile that ends where the written line went on is a line that has changed since.
        let may_end = |in_new: usize, in_file: usize| match written.manner {
            Manner::Replacing(_) if in_new == 0 || in_new == new.hashes.len() => true,
            Manner::Script => file.breaks_at(in_file),
            _ => file.breaks_at(in_file) && new.breaks_at(in_new),
        };
        let mut fits = Vec::new();
        for (start, place, length) in tiles {
            let (end, weight) = (place + length, file.weights[place + length] - file.weights[place]);
            for span in file.by_line(place..end) {
                let own = start + span.start - place..start + span.end - place;
                if (span.start > place || may_end(own.start, place))
                    && (span.end < end || may_end(own.end, end))
                    && own.into_iter().any(|at| is_changed[at] && longest[at] == length)
                {
                    let is_part = !file.breaks_at(span.start) || !file.breaks_at(span.end);
                    let is_all = length == new.hashes.len();
                    fits.push(Fit { line: file.lines[span.start], weight, is_part, is_all });
                }
            }
        }
        fits
    }

    fn tiles(&self, new: &[u64]) -> Vec<Tile> {
        let file = &self.tokens.hashes;
        if (1..SEED).contains(&new.len()) {
            let places = file.windows(new.len()).enumerate().filter(|(_, window)| *window == new);
            return places.map(|(place, _)| (0, place, new.len())).collect();
        }
        // For each shift between the two, how far the last tile with it reached.
        let (mut tiles, mut reached) = (Vec::new(), FxHashMap::<usize, usize>::default());
        for (at, seed) in new.array_windows::<SEED>().enumerate() {
            for &place in
                self.seeds.get(seed).filter(|places| places.len() <= MOST_PLACES).into_iter().flatten()
            {
                let reached = reached.entry(place.wrapping_sub(at)).or_default();
                if at >= *reached {
                    let back = new[..at].iter().rev().zip(file[..place].iter().rev());
                    let back = back.take_while(|(a, b)| a == b).count();
                    let on = new[at..].iter().zip(&file[place..]).take_while(|(a, b)| a == b).count();
                    tiles.push((at - back, place - back, back + on));
                    *reached = at + on;
                }
            }
        }
        tiles
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    fn lines(file: &str, old: &str, new: &str) -> Vec<usize> {
        let written =
            Written { path: String::new(), text: new.into(), manner: Manner::Replacing(old.into()) };
        Floor::new(file).fits(&written).into_iter().map(|fit| fit.line + 1).sorted().collect()
    }

    #[test]
    fn what_a_formatter_changes_does_not_count() {
        let file = "start();\nretry(\n\t\"pool\",\n\t(error) => warn(error),\n);\n";
        assert_eq!(lines(file, "start()", "start()\n  retry('pool', error => warn(error))"), [2, 3, 4]);
    }

    #[test]
    fn a_line_that_has_changed_since_is_not_the_calls() {
        let new = "let a = one();\nif size < limit + 1 {\nlet b = two();";
        for changed in ["if size <= limit + 1 {", "if size < limit {", "if size < limit + 1 && ok {"] {
            assert_eq!(
                lines(&format!("let a = one();\n{changed}\nlet b = two();"), "", new),
                [1, 3],
                "{changed}"
            );
        }
    }

    #[test]
    fn a_common_line_is_known_by_its_surroundings() {
        let file = "a := open(x)\nif err != nil { return err }\nb := read(a)\nif err != nil { return err }";
        assert_eq!(lines(file, "b := read(a)", "b := read(a)\nif err != nil { return err }"), [4]);
    }

    #[test]
    fn an_edit_may_lie_inside_a_line() {
        assert_eq!(lines("one\nlet pool = Pool::new(size * 2, wait);", "size,", "size * 2,"), [2]);
    }
}
