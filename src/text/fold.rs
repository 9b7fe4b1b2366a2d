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

/// Folded letters that some word must contain, in any text that contains a given literal.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) struct Fragment {
    pub text: String,
    /// Whether the word must start with them.
    pub starts: bool,
    /// Whether the word must end with them.
    pub ends: bool,
    /// Whether the word must come straight after that of the fragment before.
    pub follows: bool,
}

/// The fragments of a literal. It may start or end inside a word, and then only part is known.
pub(crate) fn fragments(literal: &str) -> Vec<Fragment> {
    let is_boundary = |c: char| c.is_ascii() && !c.is_ascii_alphanumeric();
    let (mut fragments, mut at, mut previous_end) = (Vec::new(), 0, None);
    while let Some(first) = literal[at..].chars().next() {
        let rest = literal[at..].trim_start_matches(|c| is_letter(c) && !completes(c));
        let (mut fragment, mut end) = (Fragment::default(), literal.len() - rest.len());
        if end > at {
            fold(&literal[at..end], &mut fragment.text);
            (fragment.starts, fragment.ends) =
                (literal[..at].ends_with(is_boundary), rest.starts_with(is_boundary));
            fragment.follows = previous_end.is_some_and(|from| literal[from..at].chars().all(is_boundary));
            previous_end = Some(end).filter(|_| !fragment.text.is_empty());
        } else {
            end += first.len_utf8();
            // What follows the literal could still change its last character, unless that is an ideograph.
            let is_final =
                literal[end..].starts_with(|c| !completes(c)) || matches!(first, '\u{3400}'..='\u{9fff}');
            if stands_alone(first) && !completes(first) && is_final {
                compose(&literal[at..end], &mut fragment.text);
            }
        }
        fragments.extend(Some(fragment).filter(|fragment| !fragment.text.is_empty()));
        at = end;
    }
    fragments
}
