//! Patches: the `*** Begin Patch` format and unified diffs.

use super::{Change, Edit};
use crate::model::path;

/// The edits in the patches that `text` holds. Each hunk is one replacement.
pub(super) fn parse(text: &str, folder: Option<&str>) -> Vec<Edit> {
    let mut patch = Patch { folder, ..Patch::default() };
    let mut lines = text.lines().peekable();
    while let Some(line) = lines.next() {
        if let Some(directive) = line.strip_prefix("*** ") {
            patch.directive(directive);
        } else if let Some(old) = line.strip_prefix("--- ")
            && let Some(new) = lines.next_if(|next| next.starts_with("+++ "))
        {
            match (diff_path(old), diff_path(&new[4..])) {
                ("/dev/null", file) => patch.open(file, true),
                (file, "/dev/null") => patch.delete(file),
                (_, file) => patch.open(file, false),
            }
        } else {
            patch.hunk_line(line);
        }
    }
    patch.close();
    patch.edits
}

fn diff_path(header: &str) -> &str {
    let file = header.split('\t').next().unwrap_or(header).trim();
    file.strip_prefix("a/").or_else(|| file.strip_prefix("b/")).unwrap_or(file)
}

#[derive(Default)]
struct Patch<'a> {
    folder: Option<&'a str>,
    edits: Vec<Edit>,
    /// The file that hunks apply to, and whether it is new.
    file: Option<(String, bool)>,
    old: String,
    new: String,
}

impl Patch<'_> {
    fn directive(&mut self, directive: &str) {
        match directive.split_once(": ") {
            Some(("Add File", file)) => self.open(file, true),
            Some(("Update File", file)) => self.open(file, false),
            Some(("Delete File", file)) => self.delete(file),
            Some(("Move to", file)) => {
                let to = path::resolve(self.folder, file.trim());
                if let Some((from, _)) = self.file.replace((to.clone(), false)) {
                    self.edits.push(Edit { path: from, change: Change::Move { to } });
                }
            }
            _ if directive.starts_with("End Patch") => self.close(),
            _ => {}
        }
    }

    fn hunk_line(&mut self, line: &str) {
        let (old, new) = match line.as_bytes().first() {
            _ if self.file.is_none() => return,
            Some(b'-') => (true, false),
            Some(b'+') => (false, true),
            Some(b' ') | None => (true, true),
            Some(b'@') => return self.end_hunk(),
            Some(b'\\') => return,
            Some(_) => return self.close(),
        };
        for (side, has_line) in [(&mut self.old, old), (&mut self.new, new)] {
            if has_line {
                side.extend([line.get(1..).unwrap_or_default(), "\n"]);
            }
        }
    }

    fn open(&mut self, file: &str, is_new: bool) {
        self.close();
        self.file = Some((path::resolve(self.folder, file.trim()), is_new));
    }

    fn delete(&mut self, file: &str) {
        self.close();
        self.edits.push(Edit { path: path::resolve(self.folder, file.trim()), change: Change::Delete });
    }

    fn end_hunk(&mut self) {
        if let Some((path, false)) = &self.file {
            let (old, new) = (std::mem::take(&mut self.old), std::mem::take(&mut self.new));
            if old != new {
                self.edits
                    .push(Edit { path: path.clone(), change: Change::Replace { old, new, all: false } });
            }
        }
    }

    fn close(&mut self) {
        self.end_hunk();
        if let Some((path, true)) = self.file.take() {
            self.old.clear();
            self.edits.push(Edit { path, change: Change::Write { content: std::mem::take(&mut self.new) } });
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn files_are_added_moved_and_deleted() {
        let text = "*** Begin Patch\n*** Add File: n\n+one\n*** Update File: a\n*** Move to: b\n@@\n k\n-x\n\
                    *** Delete File: d\n*** End Patch";
        let changes: Vec<_> = parse(text, None).into_iter().map(|edit| (edit.path, edit.change)).collect();
        let expected = [
            ("n".to_owned(), Change::Write { content: "one\n".into() }),
            ("a".to_owned(), Change::Move { to: "b".into() }),
            ("b".to_owned(), Change::Replace { old: "k\nx\n".into(), new: "k\n".into(), all: false }),
            ("d".to_owned(), Change::Delete),
        ];
        assert_eq!(changes, expected);
    }
}
