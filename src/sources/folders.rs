//! Working folders that agents record as a URI, a hash or a slug.

use super::{Json, Sink};
use crate::model::path;

/// No path that is worth trying as a working folder is longer.
const LONGEST_PATH: usize = 1024;

/// The path in a URI such as `file:///w/my%20shop`. Anything else is returned as it is.
pub(super) fn from_uri(uri: &str) -> String {
    let after_host = uri.split_once("://").and_then(|(_, rest)| rest.get(rest.find('/')?..));
    let Some(escaped) = after_host else { return uri.to_owned() };
    let path = percent_encoding::percent_decode_str(escaped).decode_utf8_lossy();
    // On Windows the slash before the drive is no part of the path.
    path[usize::from(path.as_bytes().get(2) == Some(&b':'))..].to_owned()
}

/// Finds the folder for which the transcript has only a key, above a path in a tool's `arguments`.
pub(super) fn infer(arguments: &Json<'_>, key_of: fn(&str) -> String, out: &mut Sink) {
    let Some(key) = out.facts.folder_key.as_ref().filter(|_| out.facts.folders.is_empty()) else { return };
    let texts = arguments.fields().iter().filter_map(|(_, value)| value.str());
    let paths = texts.filter(|text| text.len() <= LONGEST_PATH && path::is_absolute(text));
    let mut above =
        paths.flat_map(|path| path.match_indices(['/', '\\']).map(|(at, _)| &path[..at]).chain([path]));
    let folder = above.find(|folder| key_of(folder) == *key);
    out.folder(folder);
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn uris_of_every_platform_become_paths() {
        let cases = [
            ("file:///w/my%20shop", "/w/my shop"),
            ("file:///c%3A/w/caf%C3%A9", "c:/w/café"),
            ("vscode-remote://ssh-remote%2Bbox/srv/shop", "/srv/shop"),
            ("file:///w/100%", "/w/100%"),
            ("/w/plain%20name", "/w/plain%20name"),
        ];
        for (uri, expected) in cases {
            assert_eq!(from_uri(uri), expected);
        }
    }
}
