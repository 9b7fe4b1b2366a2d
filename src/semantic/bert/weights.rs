//! A safetensors file: the length of a JSON header, the header, and the numbers.

use std::borrow::Cow;
use std::collections::HashMap;
use std::fs::File;
use std::ops::Range;
use std::path::Path;
use std::sync::Arc;

use memmap2::Mmap;
use serde::Deserialize;

use super::Fault;
use crate::model::hash;

pub(super) struct Weights {
    map: Arc<Mmap>,
    /// Where the numbers start.
    start: usize,
    header: HashMap<String, Listed>,
}

/// What the header says of a tensor. Its entry of free-form metadata has none of these.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Listed {
    dtype: String,
    shape: Vec<usize>,
    data_offsets: [usize; 2],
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
        let (length, rest) = map.split_first_chunk().ok_or("it is empty")?;
        let header = rest.get(..usize::try_from(u64::from_le_bytes(*length))?).ok_or("it has no header")?;
        Ok(Self { start: length.len() + header.len(), header: serde_json::from_slice(header)?, map })
    }

    /// A hash of samples from all over the file, which is too long to read for that.
    pub fn identity(&self) -> u64 {
        self.map
            .chunks(self.map.len().div_ceil(16))
            .fold(0, |seed, part| hash(seed, &part[..part.len().min(1024)]))
    }

    /// The tensor of that name and shape. A model with a head keeps its encoder under `bert`.
    pub fn tensor(&self, name: &str, shape: &[usize]) -> Result<Tensor, Fault> {
        let listed = self.header.get(name).or_else(|| self.header.get(&format!("bert.{name}")));
        let listed = listed.ok_or_else(|| format!("it has no weights called {name}"))?;
        let [start, end] = listed.data_offsets.map(|offset| offset.saturating_add(self.start));
        let size = shape.iter().fold(size_of::<f32>(), |size, side| size.saturating_mul(*side));
        if listed.dtype != "F32" || listed.shape != shape {
            return Err(format!("{name} is {} {:?}, not F32 {shape:?}", listed.dtype, listed.shape).into());
        }
        if self.map.get(start..end).is_none_or(|bytes| bytes.len() != size) {
            return Err(format!("{name} is cut short").into());
        }
        Ok(Tensor { map: Arc::clone(&self.map), bytes: start..end, row_bytes: size / shape[0].max(1) })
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
