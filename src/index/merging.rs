//! Which segments to merge. tantivy's own policy counts documents, and one message may have 50 MB.

/// An ordinary merge has at most this many bytes, since a search may be waiting.
const SMALL_MERGE: u64 = 1 << 20;
/// Segments below this size are merged all at once, when there are [`CROWD`] of them.
const FULL: u64 = 5 << 20;
const CROWD: usize = 12;
/// What a segment costs a search, however small it is.
const LEAST: u64 = 16 << 10;

/// How many files of these `sizes` stay as they are, if the rest become one of at most `most` bytes.
///
/// A file is merged with those after it once they have grown to half its size, so that each byte is
/// written again only a few times.
pub(crate) fn kept(sizes: &[u64], most: u64) -> usize {
    let Some((&last, mut kept)) = sizes.split_last() else { return 0 };
    let mut merged = last.max(LEAST);
    while let [before @ .., size] = kept
        && *size <= 2 * merged
        && size + merged <= most
    {
        (kept, merged) = (before, merged + size);
    }
    kept.len()
}

/// How many segments of these `sizes`, largest first, stay as they are. The rest become one.
pub(super) fn kept_segments(sizes: &[u64]) -> usize {
    let kept = kept(sizes, SMALL_MERGE);
    let full = sizes.partition_point(|&size| size >= FULL);
    if kept.saturating_sub(full) >= CROWD { full } else { kept }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Adds files one by one. Returns the most that there ever were, and how often each byte was written.
    fn grow(kept: impl Fn(&[u64]) -> usize, is_sorted: bool, count: usize) -> (usize, u64) {
        let mut rng = fastrand::Rng::with_seed(3);
        let (mut sizes, mut most, mut written) = (Vec::new(), 0, 0);
        for _ in 0..count {
            sizes.push(rng.u64(4 << 10..40 << 10));
            if is_sorted {
                sizes.sort_by(|a, b| b.cmp(a));
            }
            let merged = sizes.drain(kept(&sizes)..).sum();
            sizes.push(merged);
            written += merged;
            most = most.max(sizes.iter().filter(|&&size| !is_sorted || size < FULL).count());
        }
        (most, written / sizes.iter().sum::<u64>())
    }

    #[test]
    fn small_segments_stay_few_and_are_seldom_written_again() {
        let (most, writes) = grow(kept_segments, true, 20_000);
        assert!(most <= CROWD && writes <= 8, "{most} segments, {writes} writes");
    }

    #[test]
    fn with_no_limit_the_files_grow_with_the_logarithm() {
        let (most, writes) = grow(|sizes| kept(sizes, u64::MAX), false, 20_000);
        assert!(most <= 15 && writes <= 15, "{most} files, {writes} writes");
    }

    #[test]
    fn a_full_segment_is_never_merged_and_a_lone_one_needs_no_merge() {
        assert_eq!(kept_segments(&[40 * FULL, FULL, FULL, 100]), 3);
        assert_eq!(kept_segments(&[FULL]), 0);
        assert_eq!(kept_segments(&[]), 0);
    }
}
