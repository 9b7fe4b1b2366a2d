//! Letters beyond ASCII: which make words, and how they are folded.

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::{decompose_compatible, is_combining_mark};

/// Whether `c` is of a script that is written without spaces, so that each character is a word.
pub(super) fn stands_alone(c: char) -> bool {
    let unspaced = matches!(c,
        '\u{0e00}'..='\u{0eff}'       // Thai, Lao
        | '\u{1100}'..='\u{11ff}'     // Hangul jamo
        | '\u{2e80}'..='\u{9fff}'     // kana, ideographs
        | '\u{ac00}'..='\u{d7ff}'     // Hangul syllables
        | '\u{f900}'..='\u{faff}'     // compatibility ideographs
        | '\u{ff66}'..='\u{ffdc}'     // half-width forms
        | '\u{20000}'..='\u{323af}'); // rare ideographs
    unspaced && c.is_alphanumeric()
}

/// Whether `c` completes the character before it: a voicing mark, or the rest of a syllable.
pub(super) fn completes(c: char) -> bool {
    matches!(c, '\u{1160}'..='\u{11ff}' | '\u{3099}' | '\u{309a}' | '\u{ff9e}' | '\u{ff9f}')
}

/// Whether `c` is part of a word in a script that has spaces.
pub(super) fn is_letter(c: char) -> bool {
    let is_selector = matches!(c, '\u{fe00}'..='\u{fe0f}');
    (c.is_alphanumeric() || is_combining_mark(c) && !is_selector) && !stands_alone(c)
}

/// Appends the usual form of one character of an unspaced script.
pub(super) fn compose(cluster: &str, out: &mut String) {
    out.extend(cluster.nfkc());
}

/// Appends `word` in lower case and without accents.
pub(super) fn fold(word: &str, out: &mut String) {
    for c in word.chars() {
        decompose_compatible(c, |part| {
            for lower in part.to_lowercase() {
                match lower {
                    '\u{300}'..='\u{36f}' => {}
                    'ß' => out.push_str("ss"),
                    'æ' => out.push_str("ae"),
                    'œ' => out.push_str("oe"),
                    'ø' => out.push('o'),
                    'ł' => out.push('l'),
                    'đ' => out.push('d'),
                    'ı' => out.push('i'),
                    'ς' => out.push('σ'),
                    _ => out.push(lower),
                }
            }
        });
    }
}
