//! What differs between two texts, as git would find it.

use std::hash::Hash;
use std::ops::Range;

use gix_imara_diff::{Algorithm, Diff, InternedInput};

/// What was taken out at one place, and what was put in.
pub(crate) struct Difference {
    pub old: Range<usize>,
    pub new: Range<usize>,
}

/// Differences that lie close together, with the lines around them.
pub(crate) struct Hunk {
    /// As in `@@ -3,2 +3 @@`.
    pub heading: String,
    /// Each starts with `+`, `-` or a space.
    pub lines: Vec<String>,
}

/// Where two lists differ, in order.
pub(crate) fn differences<T: Copy + Eq + Hash + Default>(old: &[T], new: &[T]) -> Vec<Difference> {
    compare(old, new, Diff::postprocess_no_heuristic)
}

/// The hunks of a unified diff, with `context` unchanged lines around each difference.
pub(crate) fn hunks(old: &[&str], new: &[&str], context: usize) -> Vec<Hunk> {
    let hunk = |group: &[Difference]| {
        let (first, last) = (&group[0], &group[group.len() - 1]);
        let (before, after) = (context.min(first.old.start), context.min(old.len() - last.old.end));
        let (mut lines, mut at) = (Vec::new(), first.old.start - before);
        let mut add = |sign: char, part: &[&str]| {
            lines.extend(part.iter().map(|line| format!("{sign}{}", line.trim_end_matches('\n'))));
        };
        for difference in group {
            add(' ', &old[at..difference.old.start]);
            add('-', &old[difference.old.clone()]);
            add('+', &new[difference.new.clone()]);
            at = difference.old.end;
        }
        add(' ', &old[at..at + after]);
        let from = numbered(first.old.start - before..last.old.end + after);
        let to = numbered(first.new.start - before..last.new.end + after);
        Hunk { heading: format!("@@ -{from} +{to} @@"), lines }
    };
    let differences = compare(old, new, Diff::postprocess_lines);
    differences.chunk_by(|a, b| b.old.start - a.old.end <= 2 * context).map(hunk).collect()
}

/// `slide` places each difference that could as well lie a little earlier or later.
fn compare<T: Copy + Eq + Hash + Default>(
    old: &[T],
    new: &[T],
    slide: fn(&mut Diff, &InternedInput<T>),
) -> Vec<Difference> {
    let mut input = InternedInput::default();
    input.update_before(old.iter().copied());
    input.update_after(new.iter().copied());
    let mut diff = Diff::compute(Algorithm::Myers, &input);
    slide(&mut diff, &input);
    let widen = |range: Range<u32>| range.start as usize..range.end as usize;
    diff.hunks().map(|hunk| Difference { old: widen(hunk.before), new: widen(hunk.after) }).collect()
}

/// An empty range is named by the line before it.
fn numbered(lines: Range<usize>) -> String {
    match lines.len() {
        0 => format!("{},0", lines.start),
        1 => lines.end.to_string(),
        count => format!("{},{count}", lines.start + 1),
    }
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;

    use super::*;

    /// Each word is a line.
    fn unified(old: &str, new: &str, context: usize) -> Vec<String> {
        let [old, new] = [old, new].map(|text| text.split_whitespace().collect_vec());
        hunks(&old, &new, context).iter().map(|it| format!("{}{}", it.heading, it.lines.concat())).collect()
    }

    #[test]
    fn hunks_are_those_of_a_unified_diff() {
        assert_eq!(unified("a b", "a b", 1), [""; 0]);
        assert_eq!(unified("", "a b", 1), ["@@ -0,0 +1,2 @@+a+b"]);
        assert_eq!(unified("a b c", "a c", 0), ["@@ -2 +1,0 @@-b"]);
        assert_eq!(unified("a b c d", "A b c D", 1), ["@@ -1,4 +1,4 @@-a+A b c-d+D"]);
        assert_eq!(unified("a b c d e", "b c d E", 1), ["@@ -1,2 +1 @@-a b", "@@ -4,2 +3,2 @@ d-e+E"]);
    }

    #[test]
    fn a_hunk_with_enough_context_holds_both_texts() {
        let mut rng = fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let [old, new] = [rng.usize(..30), rng.usize(..30)]
                .map(|count| (0..count).map(|_| ["", "a", "  b", "}"][rng.usize(..4)]).collect_vec());
            for Hunk { lines, .. } in hunks(&old, &new, 30) {
                let without = |sign| lines.iter().filter(move |it| !it.starts_with(sign)).map(|it| &it[1..]);
                assert_eq!([without('+').collect_vec(), without('-').collect_vec()], [&old[..], &new[..]]);
            }
        }
    }
}
