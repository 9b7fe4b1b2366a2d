//! Small jobs on files. Whatever is created here, only its owner can read.

use std::fs::{self, DirBuilder, File, OpenOptions};
use std::io;
use std::path::{Path, PathBuf};

/// Creates a folder and those above it. An empty one that is there already is closed to others.
pub(crate) fn create_private_folder(path: &Path) -> io::Result<()> {
    let mut builder = DirBuilder::new();
    #[cfg(unix)]
    {
        use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
        builder.mode(0o700);
        if fs::read_dir(path).is_ok_and(|mut entries| entries.next().is_none()) {
            // It may be someone else's. The files inside are private either way.
            let _ = fs::set_permissions(path, fs::Permissions::from_mode(0o700));
        }
    }
    builder.recursive(true).create(path)
}

/// Options that open a file for writing, and create it if need be.
pub(crate) fn private_file() -> OpenOptions {
    let mut options = File::options();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, 0o600);
    options.write(true).create(true);
    options
}

/// Writes a file so that no reader sees it half written.
pub(crate) fn replace(path: &Path, write: impl FnOnce(&mut File) -> io::Result<()>) -> io::Result<()> {
    let draft = path.with_added_extension("draft");
    let written = private_file().truncate(true).open(&draft).and_then(|mut file| write(&mut file));
    written.and_then(|()| fs::rename(&draft, path)).inspect_err(|_| drop(fs::remove_file(&draft)))
}

/// The path with `suffix` added to its name, as SQLite names its `-wal` and `-shm` files.
pub(crate) fn with_suffix(path: &Path, suffix: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(suffix);
    name.into()
}

/// The URI with which SQLite opens an absolute path with `options`.
pub(crate) fn sqlite_uri(path: &Path, options: &str) -> String {
    let escape = |&byte: &u8| match byte {
        b'/' | b':' | b'0'..=b'9' | b'A'..=b'Z' | b'a'..=b'z' => char::from(byte).to_string(),
        _ => format!("%{byte:02x}"),
    };
    format!("file:{}?{options}", path.as_os_str().as_encoded_bytes().iter().map(escape).collect::<String>())
}

/// Where a path in one of the `earlier` homes is in this `home`.
pub(crate) fn rehomed(path: &Path, earlier: &[impl AsRef<Path>], home: &Path) -> Option<PathBuf> {
    let rest = earlier.iter().find_map(|old| path.strip_prefix(old).ok())?;
    Some(home.components().chain(rest.components()).collect())
}
