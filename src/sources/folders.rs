//! Working folders that agents record as a URI, a hash or a slug.

use super::{Json, Sink};
use crate::model::path;

/// No path that is worth trying as a working folder is longer.
const LONGEST_PATH: usize = 1024;

/// The path in a URI such as `file:///w/my%20shop`. Anything else is returned as it is.
pub(super) fn from_uri(uri: &str) -> String {
    let after_host = uri.split_once("://").and_then(|(_, rest)| rest.get(rest.find('/')?..));
    let Some(escaped) = after_host else { return uri.to_owned() };
    let mut pieces = escaped.split('%');
    let mut bytes = Vec::from(pieces.next().unwrap_or_default());
    for piece in pieces {
        match piece.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok()) {
            Some(byte) => bytes.extend([byte].into_iter().chain(piece.bytes().skip(2))),
            None => bytes.extend([b'%'].into_iter().chain(piece.bytes())),
        }
    }
    let path = String::from_utf8_lossy(&bytes);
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
