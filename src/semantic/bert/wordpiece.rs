//! Turns text into the tokens that BERT was trained on.

use std::sync::LazyLock;

use regex::Regex;
use rustc_hash::FxHashMap;
use unicode_normalization::UnicodeNormalization;

use super::{Fault, LONGEST};
use crate::model::hash;

/// A word of more characters is unknown, whatever it is made of.
const LONGEST_WORD: usize = 100;

/// The piece that stands for a word which cannot be split.
pub(super) const UNKNOWN: &str = "[UNK]";

/// Accents, and characters that show nothing.
static UNSEEN: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"[[\p{Mn}\p{Cc}\p{Cf}\p{Co}\u{fffd}]--[\t\n\r]]").expect("the pattern is valid")
});

/// A mark of punctuation or an ideograph, or else a run of anything but those and white space.
static WORD: LazyLock<Regex> = LazyLock::new(|| {
    let alone = r"\p{P}[:punct:]\u{3400}-\u{4dbf}\u{4e00}-\u{9fff}\u{f900}-\u{faff}\u{20000}-\u{2fa1f}";
    Regex::new(&format!(r"[{alone}]|[^{alone}\s]+")).expect("the pattern is valid")
});

/// One input of a model.
pub(in crate::semantic) struct Sequence {
    pub(super) tokens: Vec<u32>,
    /// Where its second text starts.
    pub(super) second: usize,
}

pub(in crate::semantic) struct Vocabulary {
    /// By the [`key`] of each piece, which saves an allocation for each.
    pieces: FxHashMap<u64, u32>,
    is_cased: bool,
    unknown: u32,
    opener: u32,
    closer: u32,
}

/// The flag is no seed: short texts that differ in their last bit collide under seeds that do.
fn key(piece: &str, is_inside_word: bool) -> u64 {
    hash(0, piece) ^ u64::from(is_inside_word)
}

impl Vocabulary {
    /// Reads the first `size` pieces of a list that has one on each line.
    pub(super) fn new(list: &str, size: usize) -> Result<Self, Fault> {
        let keys = list
            .lines()
            .take(size)
            .map(|line| line.strip_prefix("##").map_or_else(|| key(line, false), |rest| key(rest, true)));
        let mut pieces = FxHashMap::default();
        pieces.reserve(size.min(list.len()));
        pieces.extend(keys.zip(0..));
        let special =
            |name| pieces.get(&key(name, false)).copied().ok_or(format!("its vocabulary has no {name}"));
        Ok(Self {
            is_cased: special("A").is_ok(),
            unknown: special(UNKNOWN)?,
            opener: special("[CLS]")?,
            closer: special("[SEP]")?,
            pieces,
        })
    }

    pub fn tokens(&self, text: &str) -> Vec<u32> {
        let folded: String =
            if self.is_cased { text.to_owned() } else { text.to_lowercase().nfd().collect() };
        let plain = UNSEEN.replace_all(&folded, "");
        WORD.find_iter(&plain)
            .flat_map(|word| self.split(word.as_str()).unwrap_or_else(|| vec![self.unknown]))
            .collect()
    }

    /// Takes the longest known piece off the front of a word, until nothing is left.
    fn split(&self, word: &str) -> Option<Vec<u32>> {
        let (mut tokens, mut rest) =
            (Vec::new(), Some(word).filter(|word| word.chars().count() <= LONGEST_WORD)?);
        while !rest.is_empty() {
            let known = |end| Some((end, *self.pieces.get(&key(rest.get(..end)?, !tokens.is_empty()))?));
            let (end, token) = (1..=rest.len()).rev().find_map(known)?;
            tokens.push(token);
            rest = &rest[end..];
        }
        Some(tokens)
    }

    /// The input for one text, cut to fit.
    pub fn single(&self, text: &[u32]) -> Sequence {
        let tokens = [&[self.opener], &text[..text.len().min(LONGEST - 2)], &[self.closer]].concat();
        Sequence { second: tokens.len(), tokens }
    }

    /// The input for two texts, cut to fit. The first gets a third of the room at most.
    pub fn pair(&self, first: &[u32], second: &[u32]) -> Sequence {
        let mut sequence = self.single(&first[..first.len().min(LONGEST / 3)]);
        sequence.tokens.extend(second.iter().take(LONGEST - sequence.second - 1).chain([&self.closer]));
        sequence
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_folded_and_split_into_the_longest_pieces() {
        let list = ["[UNK]", "[CLS]", "[SEP]", "cafe", "time", "timeout", "##s", "##out", "_", "缓", "—"];
        let vocabulary = Vocabulary::new(&list.join("\n"), list.len()).unwrap();
        let tokens = vocabulary.tokens("CAFÉ\ttime\u{200b}outs_缓冲—timex");
        let pieces: Vec<&str> = tokens.iter().map(|token| list[*token as usize]).collect();
        assert_eq!(pieces, ["cafe", "timeout", "##s", "_", "缓", "[UNK]", "—", "[UNK]"]);
        assert_eq!(vocabulary.pair(&[3; 900], &[4; 900]).tokens.len(), LONGEST);
    }

    #[test]
    fn short_pieces_keep_their_own_tokens() {
        let letters = ('a'..='z').flat_map(|letter| [format!("{letter}\n"), format!("##{letter}\n")]);
        let vocabulary = Vocabulary::new(&(letters.collect::<String>() + "[UNK]\n[CLS]\n[SEP]"), 55).unwrap();
        assert_eq!(vocabulary.pieces.len(), 55);
    }
}
