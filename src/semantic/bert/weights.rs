//! A model's numbers, mapped from its safetensors file.

use std::borrow::Cow;
use std::fs::File;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use memmap2::Mmap;
use safetensors::tensor::{Dtype, Metadata, SafeTensors};

use super::Fault;
use crate::model::hash;

pub(super) struct Weights {
    map: Arc<Mmap>,
    /// Where the numbers start.
    start: usize,
    header: Metadata,
}

/// Numbers that stay in the file until they are used.
pub(super) struct Tensor {
    map: Arc<Mmap>,
    bytes: Range<usize>,
    row_bytes: usize,
}

impl Weights {
    pub fn open(path: &Path) -> Result<Self, Fault> {
        // SAFETY: nothing writes to a model's files. A download is renamed into place.
        let map = Arc::new(unsafe { Mmap::map(&File::open(path)?) }?);
        // This also checks that every tensor lies inside the file, and is as long as its shape says.
        let (_, header) = SafeTensors::read_metadata(&map)?;
        Ok(Self { start: map.len() - header.data_len(), header, map })
    }

    /// A hash of samples from all over the file, which is too long to read for that.
    pub fn identity(&self) -> u64 {
        self.map
            .chunks(self.map.len().div_ceil(16))
            .fold(0, |seed, part| hash(seed, &part[..part.len().min(1024)]))
    }

    /// The tensor of that name and shape. A model with a head keeps its encoder under `bert`.
    pub fn tensor(&self, name: &str, shape: &[usize]) -> Result<Tensor, Fault> {
        let listed = self.header.info(name).or_else(|| self.header.info(&format!("bert.{name}")));
        let listed = listed.ok_or_else(|| format!("it has no weights called {name}"))?;
        if listed.dtype != Dtype::F32 || listed.shape != shape {
            return Err(format!("{name} is {} {:?}, not F32 {shape:?}", listed.dtype, listed.shape).into());
        }
        let bytes = self.start + listed.data_offsets.0..self.start + listed.data_offsets.1;
        Ok(Tensor { map: Arc::clone(&self.map), row_bytes: bytes.len() / shape[0].max(1), bytes })
    }
}

impl Tensor {
    pub fn values(&self) -> Cow<'_, [f32]> {
        floats(&self.map[self.bytes.clone()])
    }

    pub fn row(&self, at: usize) -> Cow<'_, [f32]> {
        floats(&self.map[self.bytes.clone()][at * self.row_bytes..][..self.row_bytes])
    }
}

/// Copies only if it must: the header of an older file leaves the numbers unaligned.
fn floats(bytes: &[u8]) -> Cow<'_, [f32]> {
    bytemuck::try_cast_slice(bytes).map(Cow::Borrowed).unwrap_or_else(|_| {
        let mut values = vec![0.0; bytes.len() / size_of::<f32>()];
        bytemuck::cast_slice_mut(&mut values).copy_from_slice(bytes);
        Cow::Owned(values)
    })
}
