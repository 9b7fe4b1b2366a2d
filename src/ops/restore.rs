//! Puts a deleted session's files back, byte for byte.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use crate::catalog::SessionEntry;
use crate::error::{Doing, Error, Result};
use crate::files;
use crate::model::{Part, State, Stream};
use crate::view::View;

/// Writes those of a session's files that are gone, and returns their paths. It never overwrites.
///
/// The files get today's mtime: with their old one, the agent's clean-up would delete them again.
pub(crate) fn restore(view: &View, session: &SessionEntry) -> Result<Vec<PathBuf>> {
    let (id, lead) = (&session.name, session.lead());
    let export = format!("export it with: read-session {id} --format markdown -o FILE");
    let has_own_file =
        session.transcripts.iter().any(|entry| entry.stream.chat.is_none() && entry.facts.part != Part::Side);
    if !has_own_file {
        let store = lead.stream.path.display();
        return Err(Error::declined(format!(
            "session {id} was kept in {store}, which is its agent's to write; {export}"
        )));
    }
    let gone = session
        .transcripts
        .iter()
        .map(|entry| &entry.stream)
        .filter(|stream| stream.state == State::Gone && stream.chat.is_none());
    for stream in gone.clone() {
        let (lost, name) = (view.archive().lost(stream.id)?, stream.name());
        if lost > 0 {
            return Err(Error::declined(format!(
                "nothing was restored, since {lost} bytes of {name} were lost when the archive was damaged; to keep the rest, {export}"
            )));
        }
    }
    let mut restored = Vec::new();
    for stream in gone {
        restored.extend(write(view, stream)?);
    }
    if restored.is_empty() && lead.stream.state == State::Replaced {
        return Err(Error::declined(format!(
            "{} now holds something else, and is not overwritten; {export}",
            lead.stream.path.display()
        )));
    }
    Ok(restored)
}

/// Writes one file, unless there is one. A compressed one comes back plain, as its agent accepts.
fn write(view: &View, stream: &Stream) -> Result<Option<PathBuf>> {
    let is_compressed = stream.path.extension().is_some_and(|extension| extension == "zst");
    let path = if is_compressed { stream.path.with_extension("") } else { stream.path.clone() };
    path.parent().map_or(Ok(()), files::create_private_folder).doing("create the folder of", &path)?;
    // It gets its name only once it is whole, so that no agent ever sees half of it.
    let draft = path.with_added_extension("restoring");
    let file = files::private_file().truncate(true).open(&draft).doing("create", &draft)?;
    let named = fill(view, stream, file).and_then(|()| match fs::hard_link(&draft, &path) {
        Err(error) if error.kind() == io::ErrorKind::AlreadyExists => Ok(None),
        // Some file systems have no links.
        Err(_) if !path.exists() => {
            fs::rename(&draft, &path).doing("create", &path).map(|()| Some(path.clone()))
        }
        linked => linked.doing("create", &path).map(|()| Some(path.clone())),
    });
    let _ = fs::remove_file(&draft);
    named
}

fn fill(view: &View, stream: &Stream, mut file: File) -> Result<()> {
    for bytes in view.archive().read(stream, 0..stream.length) {
        file.write_all(&bytes?).doing("write", &stream.path)?;
    }
    file.sync_all().doing("write", &stream.path)
}
