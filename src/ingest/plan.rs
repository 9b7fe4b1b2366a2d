//! What a refresh will read from disk, and whether it takes the lock for that.

use std::cmp::Reverse;

use super::changes::Changes;
use super::{Backlog, Effort, Scan, Snapshot};
use crate::error::Result;
use crate::settings::Settings;

/// With less than this to read, a caller that finds the lock taken works in memory, and does not wait.
const LITTLE_WORK: u64 = 4 << 20;

pub(super) struct Plan {
    pub changes: Changes,
    pub access: Access,
}

/// What a refresh needs of the lock.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Access {
    /// Nothing, since there is nothing to write.
    Read,
    /// It writes unless another is writing.
    Try,
    Wait,
}

/// All that [`Access`] depends on.
#[derive(Debug, Clone, Copy)]
struct Situation {
    effort: Effort,
    has_archive: bool,
    has_changes: bool,
    /// Whether it is time to write the index, even with no changes.
    is_due: bool,
    /// How many bytes are to be archived or indexed.
    bytes: u64,
}

impl Plan {
    pub fn new(settings: &Settings, scan: &Scan, snapshot: &Snapshot, effort: Effort) -> Result<Self> {
        let changes = Changes::between(settings, scan, snapshot, effort >= Effort::Compare)?;
        let backlog = Backlog::of(settings, snapshot)?;
        let situation = Situation {
            effort,
            has_archive: snapshot.is_on_disk(),
            has_changes: !changes.is_empty(),
            is_due: backlog.is_due,
            bytes: changes.bytes() + backlog.bytes(),
        };
        Ok(Self { changes, access: situation.access() })
    }
}

impl Situation {
    fn access(self) -> Access {
        let Self { effort, has_archive, has_changes, is_due, bytes } = self;
        match effort {
            Effort::Rebuild => Access::Wait,
            _ if !(has_changes || has_archive && is_due) => Access::Read,
            Effort::Answer if has_archive && bytes <= LITTLE_WORK => Access::Try,
            _ => Access::Wait,
        }
    }
}

/// Keeps the newest `items` that fit in `budget`, given each one's mtime and bytes. Returns whether any does not.
pub(super) fn keep_newest<T>(
    items: &mut Vec<T>,
    mut budget: u64,
    measure: impl Fn(&T) -> (i64, u64),
) -> bool {
    let all = items.len();
    items.sort_by_key(|item| Reverse(measure(item).0));
    items.retain(|item| budget.checked_sub(measure(item).1).map(|rest| budget = rest).is_some());
    items.len() < all
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_search_waits_for_the_lock_only_to_spare_itself_much_work() {
        let quiet = Situation {
            effort: Effort::Answer,
            has_archive: true,
            has_changes: false,
            is_due: false,
            bytes: 0,
        };
        let changed = Situation { has_changes: true, bytes: 100, ..quiet };
        let cases = [
            ("nothing new", quiet, Access::Read),
            ("nothing new to archive", Situation { effort: Effort::Archive, ..quiet }, Access::Read),
            ("no history at all", Situation { has_archive: false, is_due: true, ..quiet }, Access::Read),
            ("an append", changed, Access::Try),
            ("a long tail", Situation { is_due: true, ..quiet }, Access::Try),
            ("much to read", Situation { bytes: LITTLE_WORK + 1, ..changed }, Access::Wait),
            ("a first run", Situation { has_archive: false, ..changed }, Access::Wait),
            ("an append to archive", Situation { effort: Effort::Archive, ..changed }, Access::Wait),
            ("a rebuild", Situation { effort: Effort::Rebuild, ..quiet }, Access::Wait),
        ];
        for (name, situation, access) in cases {
            assert_eq!(situation.access(), access, "{name}");
        }
    }

    #[test]
    fn a_budget_goes_to_the_newest_that_fit() {
        let mut items = vec![(1, 10), (4, 50), (3, 70), (2, 40)];
        assert!(keep_newest(&mut items, 90, |item| *item));
        assert_eq!(items, [(4, 50), (2, 40)]);
        assert!(!keep_newest(&mut items, 90, |item| *item));
    }
}
