//! What a program that was written against a release relies on. All of it must keep working.

mod config;
mod library;
mod surface;

use std::fs;
use std::path::{Path, PathBuf};

use self::surface::Build;
use crate::support::{RECALL, files_under};

fn pins() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("fixtures/contract")
}

fn this_build() -> Build {
    Build::in_folder(Path::new(RECALL).parent().unwrap())
}

#[test]
fn all_that_a_release_offered_is_still_there() {
    let (offered, releases) = (this_build().surface(), files_under(&pins()));
    assert!(!releases.is_empty());
    for release in releases {
        let pinned = fs::read_to_string(&release).unwrap();
        let gone: Vec<&str> = pinned.lines().filter(|line| !offered.contains(*line)).collect();
        assert!(gone.is_empty(), "{} has what this build lacks:\n{}", release.display(), gone.join("\n"));
    }
}

#[test]
#[ignore = "writes a file; needs RECALL_RELEASE"]
fn pin_a_release() {
    let name = std::env::var("RECALL_RELEASE").unwrap();
    let build =
        std::env::var_os("RECALL_RELEASE_DIR").map_or_else(this_build, |it| Build::in_folder(it.as_ref()));
    let facts = build.surface();
    // That a field is there needs no line of its own if another gives its type or a field of it.
    let is_implied = |fact: &str| {
        facts.iter().any(|it| it.strip_prefix(fact).is_some_and(|rest| rest.starts_with([':', '.'])))
    };
    let lines: String =
        facts.iter().filter(|fact| !is_implied(fact)).map(|fact| format!("{fact}\n")).collect();
    fs::write(pins().join(name).with_extension("txt"), lines).unwrap();
}
