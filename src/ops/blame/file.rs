//! The file that is asked about, as it is on disk.

use std::fs;
use std::io::ErrorKind;
use std::ops::Range;
use std::path::{Path, PathBuf};

use crate::env::Env;
use crate::error::{Doing, Error, Result};
use crate::text::{self, Difference, Redactor};

/// A larger file is data, and no agent wrote it line by line.
const LARGEST: u64 = 16 << 20;

/// A text file, and some of its lines.
pub(crate) struct File {
    /// With its links followed, as git knows it.
    pub(super) path: PathBuf,
    /// As it was typed, but absolute. An agent may have used either.
    pub(super) typed: PathBuf,
    /// The top of the git checkout that it lies in.
    pub(super) checkout: Option<PathBuf>,
    pub(super) text: String,
    /// Counted from 0.
    pub(super) lines: Range<usize>,
}

impl File {
    /// Opens `PATH`, `PATH:LINE` or `PATH:LINE-LINE`.
    pub fn named(env: &Env, typed: &str) -> Result<Self> {
        let is_whole_name = env.resolve(Path::new(typed)).exists();
        let split = typed.rsplit_once(':').filter(|(path, lines)| {
            lines.starts_with(|c: char| c.is_ascii_digit()) || env.resolve(Path::new(path)).is_file()
        });
        match split.filter(|_| !is_whole_name) {
            Some((path, lines)) => Self::open(env, path, Some(lines)),
            None => Self::open(env, typed, None),
        }
    }

    /// `lines` are `LINE` or `LINE-LINE`.
    pub fn open(env: &Env, name: &str, lines: Option<&str>) -> Result<Self> {
        let typed = env.resolve(Path::new(name));
        let about = match fs::metadata(&typed) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => {
                return Err(Error::not_found(format!(
                    "{name} does not exist; for the edits of a file that is gone, use --edits --file"
                )));
            }
            about => about.doing("read", &typed)?,
        };
        if !about.is_file() || about.len() > LARGEST {
            let problem = if about.is_file() { "is over 16 MB" } else { "is not a file" };
            return Err(Error::usage(format!("{name} {problem}")));
        }
        let text = text::decode(&fs::read(&typed).doing("read", &typed)?).into_owned();
        if text.contains('\0') {
            return Err(Error::usage(format!("{name} is a binary file, and has no lines")));
        }
        let count = text.lines().count();
        let lines = lines.map_or(Ok(0..count), parse_lines)?;
        if lines.end > count {
            return Err(Error::usage(format!("there is no line {}: {name} has {count}", lines.end)));
        }
        let path = typed.canonicalize().doing("read", &typed)?;
        let checkout =
            path.ancestors().skip(1).find(|folder| folder.join(".git").exists()).map(Path::to_owned);
        Ok(Self { path, typed, checkout, text, lines })
    }

    /// Its lines, safe to show. A secret of several lines leaves all but its first empty.
    pub fn masked_lines(&self, redactor: Redactor) -> Vec<String> {
        let masked = redactor.clean(&self.text);
        let (own, masked): (Vec<&str>, Vec<&str>) = (self.text.lines().collect(), masked.lines().collect());
        if own.len() == masked.len() {
            return masked.into_iter().map(str::to_owned).collect();
        }
        let mut lines = own.clone();
        for Difference { old, new } in text::differences(&own, &masked) {
            let mut shown = masked[new].iter().copied();
            lines[old].fill_with(|| shown.next().unwrap_or_default());
        }
        lines.into_iter().map(str::to_owned).collect()
    }

    /// Its path in its checkout, or else its name.
    pub(super) fn relative(&self) -> String {
        let top = self.checkout.as_deref().or(self.path.parent());
        top.and_then(|top| self.path.strip_prefix(top).ok())
            .unwrap_or(&self.path)
            .to_string_lossy()
            .into_owned()
    }
}

fn parse_lines(typed: &str) -> Result<Range<usize>> {
    let (first, last) = typed.split_once(['-', ',']).unwrap_or((typed, typed));
    match (first.trim().parse::<usize>(), last.trim().parse()) {
        (Ok(first @ 1..), Ok(last)) if first <= last => Ok(first - 1..last),
        _ => Err(Error::usage(format!("`{typed}` is no line or range of lines; write 12 or 12-30"))),
    }
}
