//! A transcript's bytes as they are now, wherever they come from.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::ops::ControlFlow;
use std::path::Path;

use crate::archive::Extent;

const ZSTD_MAGIC: [u8; 4] = [0x28, 0xb5, 0x2f, 0xfd];

/// Bytes that can be read more than once.
pub(crate) enum Content<'a> {
    Plain(File),
    Zstd(File),
    Bytes(&'a [u8]),
}

impl Content<'_> {
    /// Opens a file, which is expanded as it is read if it is compressed.
    pub fn open(path: &Path) -> io::Result<Self> {
        // Opening a FIFO would wait for ever.
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("not a regular file"));
        }
        let (mut file, mut magic) = (File::open(path)?, [0; 4]);
        let is_compressed = path.extension().is_some_and(|extension| extension == "zst")
            || file.read_exact(&mut magic).is_ok() && magic == ZSTD_MAGIC;
        Ok(if is_compressed { Self::Zstd(file) } else { Self::Plain(file) })
    }

    /// Its bytes from `offset` on.
    pub fn from(&self, offset: u64) -> io::Result<Box<dyn Read + '_>> {
        let at = |mut file, offset| Seek::seek(&mut file, SeekFrom::Start(offset)).map(|_| file);
        Ok(match self {
            Self::Plain(file) => Box::new(at(file, offset)?),
            Self::Zstd(file) => {
                let mut expanded = zstd::Decoder::new(at(file, 0)?)?;
                io::copy(&mut expanded.by_ref().take(offset), &mut io::sink())?;
                Box::new(expanded)
            }
            Self::Bytes(bytes) => Box::new(bytes.get(offset as usize..).unwrap_or_default()),
        })
    }

    /// Calls `each` with its bytes from `offset` on, piece by piece, until it breaks off.
    pub fn read(&self, offset: u64, mut each: impl FnMut(&[u8]) -> ControlFlow<()>) -> io::Result<()> {
        let (mut input, mut piece) = (self.from(offset)?, Vec::new());
        while input.by_ref().take(256 << 10).read_to_end(&mut piece)? > 0 && each(&piece).is_continue() {
            piece.clear();
        }
        Ok(())
    }

    /// Whether it has the bytes that `extents`, which are in order, describe.
    pub fn matches(&self, extents: &[Extent]) -> io::Result<bool> {
        let (mut input, mut offset, mut bytes) = (self.from(0)?, 0, Vec::new());
        for extent in extents {
            if extent.start != offset {
                input = self.from(extent.start)?;
            }
            bytes.clear();
            bytes.reserve(extent.length.min(1 << 20) as usize);
            input.by_ref().take(extent.length).read_to_end(&mut bytes)?;
            if !extent.matches(&bytes) {
                return Ok(false);
            }
            offset = extent.end();
        }
        Ok(true)
    }
}
