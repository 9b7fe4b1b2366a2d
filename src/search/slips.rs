//! Tells a mistyped word from a different one.
//!
//! Short words are one letter away from many others: `grey` is not `grep`, nor `house` `mouse`. So the
//! shorter a word, the more its difference must look like a slip of the fingers.

/// The lengths from which each kind of difference counts as a slip.
const SWAPPED_OR_DOUBLED: usize = 4;
const DROPPED: usize = 5;
const NEARBY: usize = 6;
const ANY: usize = 8;
/// From this length a word may have two slips.
const LONG: usize = 8;

const KEYS: [&str; 3] = ["qwertyuiop", "asdfghjkl", "zxcvbnm"];
/// Letters that are taken for one another by ear.
const ALIKE: [&str; 4] = ["aeiouy", "ck", "cs", "sz"];

/// How many slips a word of this length may have.
pub(super) fn allowed(typed: &str) -> usize {
    match typed.chars().count() {
        ..SWAPPED_OR_DOUBLED => 0,
        SWAPPED_OR_DOUBLED..LONG => 1,
        _ => 2,
    }
}

/// How many slips make `typed` of `meant`, if that is believable.
pub(super) fn between(typed: &str, meant: &str) -> Option<usize> {
    let distance = Some(strsim::osa_distance(typed, meant)).filter(|distance| *distance <= allowed(typed))?;
    let (typed, meant): (Vec<char>, Vec<char>) = (typed.chars().collect(), meant.chars().collect());
    let is_one_inside = distance == 1 && typed.len() >= ANY && typed.first() == meant.first();
    (is_one_inside || is_slipped(&typed, &meant, None, distance, typed.len())).then_some(distance)
}

/// Whether at most `slips` make `typed` of `meant`. Both follow `before`, in a word of that `length`.
fn is_slipped(typed: &[char], meant: &[char], before: Option<char>, slips: usize, length: usize) -> bool {
    let same = typed.iter().zip(meant).take_while(|(a, b)| a == b).count();
    let (before, typed, meant) = (typed[..same].last().copied().or(before), &typed[same..], &meant[same..]);
    if typed == meant || slips == 0 {
        return typed == meant;
    }
    let goes_on = |wrong: usize, right: usize| {
        let before = meant[..right].last().copied().or(before);
        is_slipped(&typed[wrong..], &meant[right..], before, slips - 1, length)
    };
    // Nobody gets the first letter wrong without seeing it.
    let may = |shortest| length >= shortest && before.is_some();
    let is_stray = |extra: char| {
        before == Some(extra)
            || may(NEARBY) && before.iter().chain(meant.first()).any(|key| are_near(*key, extra))
    };
    let is_dropped = |lost: char| before == Some(lost) || may(DROPPED) && (meant.len() > 1 || may(NEARBY));
    let is_confused =
        |a, b| are_near(a, b) || ALIKE.iter().any(|alike| alike.contains(a) && alike.contains(b));
    matches!((typed, meant), ([a, b, ..], [c, d, ..]) if a == d && b == c && goes_on(2, 2))
        || matches!(typed, [extra, ..] if is_stray(*extra) && goes_on(1, 0))
        || matches!(meant, [lost, ..] if is_dropped(*lost) && goes_on(0, 1))
        || matches!((typed, meant), ([a, ..], [b, ..]) if may(NEARBY) && is_confused(*a, *b) && goes_on(1, 1))
}

/// Whether two letters are on keys that touch.
fn are_near(a: char, b: char) -> bool {
    // Each row starts about half a key further right than the one above.
    let place =
        |key| (0..).zip(KEYS).find_map(|(row, keys): (usize, _)| Some((row, 2 * keys.find(key)? + row)));
    place(a).zip(place(b)).is_some_and(|(a, b)| a.0.abs_diff(b.0) <= 1 && a.1.abs_diff(b.1) <= 2)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn is_slip(pair: &str) -> bool {
        pair.split_once(' ').is_some_and(|(typed, meant)| between(typed, meant).is_some())
    }

    #[test]
    fn slips_of_the_fingers_and_of_spelling_are_believed() {
        let pairs = "gerp grep,bufer buffer,buffre buffer,deply deploy,confog config,commmit commit,seperate separate,\
            kuberentis kubernetes,databse database,ubffer buffer,migratiob migration,überprüfnug überprüfung";
        pairs.split(',').for_each(|pair| assert!(is_slip(pair), "{pair}"));
    }

    #[test]
    fn other_words_are_not() {
        let pairs = "grey grep,house mouse,beach each,table stable,cart chart,tiger timer,butter buffer,plane planet,\
            wedding padding,marketing marking,vacation location,teh the";
        pairs.split(',').for_each(|pair| assert!(!is_slip(pair), "{pair}"));
    }
}
