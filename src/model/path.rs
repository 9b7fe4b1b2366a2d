//! Paths as transcripts record them. They may come from any system, so they stay text.

fn is_separator(c: char) -> bool {
    c == '/' || c == '\\'
}

pub(crate) fn components(path: &str) -> impl DoubleEndedIterator<Item = &str> {
    path.split(is_separator).filter(|part| !part.is_empty() && *part != ".")
}

pub(crate) fn is_absolute(path: &str) -> bool {
    path.starts_with(is_separator)
        || matches!(path.as_bytes(), [drive, b':', b'/' | b'\\', ..] if drive.is_ascii_alphabetic())
}

/// Whether it is where some system puts a user's home folder.
pub(crate) fn is_home(path: &str) -> bool {
    let parts: Vec<&str> = components(path).skip_while(|part| part.ends_with(':')).collect();
    matches!(parts[..], [] | ["root"] | ["home" | "Users", _])
}

/// The last component.
pub(crate) fn name(path: &str) -> &str {
    components(path).next_back().unwrap_or(path)
}

/// Whether `path` is `folder` or lies under it, by whole components.
pub(crate) fn is_within(path: &str, folder: &str) -> bool {
    let mut inner = components(path);
    components(folder).all(|part| inner.next() == Some(part))
}

/// Whether the last components of `path` are `tail`.
pub(crate) fn ends_with(path: &str, tail: &str) -> bool {
    let mut inner = components(path).rev();
    components(tail).rev().all(|part| inner.next() == Some(part))
}

/// `path` as seen from `folder`, with forward slashes and no `.` or `..`.
pub(crate) fn resolve(folder: Option<&str>, path: &str) -> String {
    let base = folder.filter(|_| !is_absolute(path) && !path.starts_with('~'));
    let mut parts = Vec::new();
    for part in components(base.unwrap_or_default()).chain(components(path)) {
        if part != ".." || parts.pop().is_none() {
            parts.push(part);
        }
    }
    let root = if base.unwrap_or(path).starts_with(is_separator) { "/" } else { "" };
    format!("{root}{}", parts.join("/"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_whole_components_match() {
        assert!(is_within("/w/shop/src", "/w/shop/"));
        assert!(!is_within("/w/shop-api", "/w/shop"));
        assert!(ends_with(r"C:\w\src\pool.rs", "src/pool.rs"));
        assert!(!ends_with("/w/spool.rs", "pool.rs"));
    }

    #[test]
    fn relative_paths_resolve_against_their_folder() {
        assert_eq!(resolve(Some("/w/shop"), "./a/../b.rs"), "/w/shop/b.rs");
        assert_eq!(resolve(Some("/w/shop"), "/etc/hosts"), "/etc/hosts");
        assert_eq!(resolve(Some(r"C:\w"), r"src\a.rs"), "C:/w/src/a.rs");
        assert_eq!(resolve(None, "src/a.rs"), "src/a.rs");
    }
}
