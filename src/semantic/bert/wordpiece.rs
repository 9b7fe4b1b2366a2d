//! Turns text into the tokens that BERT was trained on.
//!
//! The words are found here. The normaliser of `tokenizers` has older Unicode tables and no final
//! sigma, so it would give some texts other tokens than their stored vectors were made from.

use std::sync::LazyLock;

use regex::Regex;
use tokenizers::Model;
use tokenizers::models::wordpiece::WordPiece;
use unicode_normalization::UnicodeNormalization;

use super::{Fault, LONGEST};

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
    pieces: WordPiece,
    is_cased: bool,
    opener: u32,
    closer: u32,
}

impl Vocabulary {
    /// Reads the first `size` pieces of a list that has one on each line.
    pub(super) fn new(list: &str, size: usize) -> Result<Self, Fault> {
        let pieces = WordPiece::read_bytes(list.as_bytes()).and_then(|mut tokens| {
            tokens.retain(|_, token| (*token as usize) < size);
            WordPiece::builder().vocab(tokens).build()
        });
        let pieces = pieces.map_err(|fault| fault as Fault)?;
        let special = |name| pieces.token_to_id(name).ok_or(format!("its vocabulary has no {name}"));
        special(UNKNOWN)?;
        let is_cased = special("A").is_ok();
        Ok(Self { is_cased, opener: special("[CLS]")?, closer: special("[SEP]")?, pieces })
    }

    pub fn tokens(&self, text: &str) -> Vec<u32> {
        let folded: String =
            if self.is_cased { text.to_owned() } else { text.to_lowercase().nfd().collect() };
        let plain = UNSEEN.replace_all(&folded, "");
        // Splitting fails only without the unknown piece, which `new` has seen.
        let split = |word: regex::Match| self.pieces.tokenize(word.as_str()).unwrap_or_default();
        WORD.find_iter(&plain).flat_map(split).map(|token| token.id).collect()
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
    fn stored_vectors_keep_their_tokens() {
        let vocabulary = Vocabulary::new("[UNK]\n[CLS]\n[SEP]\nος\nοσ\na\n##a\nbeyond", 7).unwrap();
        assert_eq!(vocabulary.tokens("ΟΣ a\u{2e43}a beyond"), [3, 5, 0, 5, 0]);
        assert_eq!(vocabulary.tokens(&"a".repeat(100)).len(), 100);
        assert_eq!(vocabulary.tokens(&"a".repeat(101)), [0]);
    }

    #[test]
    fn short_pieces_keep_their_own_tokens() {
        let letters = ('a'..='z').flat_map(|letter| [format!("{letter}\n"), format!("##{letter}\n")]);
        let vocabulary = Vocabulary::new(&(letters.collect::<String>() + "[UNK]\n[CLS]\n[SEP]"), 55).unwrap();
        assert_eq!(vocabulary.pieces.get_vocab_size(), 55);
    }
}
