//! The lock that whoever writes to the data folder holds.

use std::fs::{File, TryLockError};
use std::io::{self, Write};
use std::path::Path;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use crate::error::{Doing, Error, Result};
use crate::files;
use crate::settings::Settings;

/// A wait that is shorter than this is not worth a word.
const SILENCE: Duration = Duration::from_secs(1);

/// Held until it is dropped. The system frees it if the process dies.
pub(crate) struct Lock {
    /// It has the holder's process id, for those who wait.
    file: File,
}

impl Drop for Lock {
    fn drop(&mut self) {
        let _ = self.file.set_len(0);
    }
}

impl Lock {
    /// Takes the lock, or gives nothing if another has it and the caller is not `patient`.
    ///
    /// The error is [`Declined`](crate::error::ErrorKind) if the folder cannot be written at all.
    pub fn take(settings: &Settings, patient: bool) -> Result<Option<Self>> {
        let (folder, path) = (&settings.data_dir, settings.data_dir.join("lock"));
        let open = || files::private_file().truncate(false).open(&path);
        let mut file = match open().or_else(|_| files::create_private_folder(folder).and_then(|()| open())) {
            Err(error)
                if !matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded) =>
            {
                return Err(Error::declined(format!("cannot write to {}: {error}", folder.display())));
            }
            file => file.doing("create", &path)?,
        };
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) if patient => wait(settings, &file, &path).doing("lock", &path)?,
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(error)) => return Err(error).doing("lock", &path),
        }
        let _ = file.write_all(format!("{:<10}", std::process::id()).as_bytes());
        Ok(Some(Self { file }))
    }
}

fn wait(settings: &Settings, file: &File, path: &Path) -> io::Result<()> {
    let (waiting, is_over) = mpsc::channel::<()>();
    std::thread::scope(|scope| {
        scope.spawn(move || {
            if is_over.recv_timeout(SILENCE) == Err(RecvTimeoutError::Timeout) {
                let id = std::fs::read_to_string(path).ok().and_then(|id| id.trim().parse::<u32>().ok());
                let holder = id.map_or("another program".to_owned(), |id| format!("recall (process {id})"));
                (settings.notice)(&format!("Waiting for {holder}, which holds {}", path.display()));
            }
        });
        let _until_it_returns = waiting;
        file.lock()
    })
}
