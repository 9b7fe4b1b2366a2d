//! Paths and names as they are typed in filters.

use std::path::Path;

use crate::catalog::Label;
use crate::model::path;
use crate::view::View;

/// A path as typed, made absolute: as it is written, and with its links followed.
fn spellings(view: &View, typed: &str) -> Vec<String> {
    let written = if path::is_absolute(typed) {
        path::resolve(None, typed).into()
    } else {
        view.settings.env.resolve(Path::new(typed))
    };
    let followed = written.canonicalize().ok();
    [written].into_iter().chain(followed).map(|path| path.to_string_lossy().into_owned()).collect()
}

/// What `--project` names.
pub(super) struct ProjectName {
    folders: Vec<String>,
    /// In lower case, if what was typed may be a name.
    name: Option<String>,
}

impl ProjectName {
    pub fn new(view: &View, typed: &str) -> Self {
        let is_path = path::is_absolute(typed)
            || typed.starts_with('~')
            || matches!(typed.split(['/', '\\']).next(), Some("." | ".."));
        let folders = spellings(view, typed);
        let is_known = || {
            view.catalog()
                .values(Label::Project)
                .any(|project| folders.iter().any(|folder| path::is_within(&project, folder)))
        };
        Self { name: (!is_path && !is_known()).then(|| typed.to_lowercase()), folders }
    }

    pub fn matches(&self, folder: &str) -> bool {
        self.folders.iter().any(|wanted| path::is_within(folder, wanted))
            || self.name.as_ref().is_some_and(|name| path::ends_with(&folder.to_lowercase(), name))
    }
}

/// What `--file` names: a file, or a folder of them.
pub(crate) struct FileName {
    absolute: Vec<String>,
    /// What was typed, if that is a relative path.
    tail: Option<String>,
}

impl FileName {
    pub fn new(view: &View, typed: &str) -> Self {
        let is_relative = !path::is_absolute(typed) && !typed.starts_with('~');
        Self {
            absolute: spellings(view, typed),
            tail: Some(path::resolve(None, typed)).filter(|tail| is_relative && !tail.is_empty()),
        }
    }

    /// Whether a file as recorded is this one. It is relative where its agent records no folder.
    pub fn matches(&self, file: &str) -> bool {
        let is_it = |wanted: &String| {
            if path::is_absolute(file) {
                path::is_within(file, wanted)
            } else {
                path::ends_with(wanted, file.trim_start_matches('~')) && file != "~"
            }
        };
        self.tail.as_ref().is_some_and(|tail| path::ends_with(file, tail))
            || !file.is_empty() && self.absolute.iter().any(is_it)
    }
}
