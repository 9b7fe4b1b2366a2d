//! The lock that whoever writes to the data folder holds.

use std::fs::{File, TryLockError};
use std::io;

use crate::error::{Doing, Error, Result};
use crate::files;
use crate::settings::Settings;

/// Held until it is dropped. The system frees it if the process dies.
pub(crate) struct Lock {
    _file: File,
}

impl Lock {
    /// Takes the lock, or gives nothing if another has it and the caller is not `patient`.
    ///
    /// The error is [`Declined`](crate::error::ErrorKind) if the folder cannot be written at all.
    pub fn take(settings: &Settings, patient: bool) -> Result<Option<Self>> {
        let (folder, path) = (&settings.data_dir, settings.data_dir.join("lock"));
        let open = || files::private_file().truncate(false).open(&path);
        let file = match open().or_else(|_| files::create_private_folder(folder).and_then(|()| open())) {
            Err(error)
                if !matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded) =>
            {
                return Err(Error::declined(format!("cannot write to {}: {error}", folder.display())));
            }
            file => file.doing("create", &path)?,
        };
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::WouldBlock) if patient => file.lock().doing("lock", &path)?,
            Err(TryLockError::WouldBlock) => return Ok(None),
            Err(TryLockError::Error(error)) => return Err(error).doing("lock", &path),
        }
        Ok(Some(Self { _file: file }))
    }
}
