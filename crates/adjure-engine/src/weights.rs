//! Tensors in a safetensors file, read a few rows at a time.
//!
//! Positioned reads are used in place of a memory map. The file's pages then never count
//! as the process's memory, and a file that shrinks gives an error rather than a signal.

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use safetensors::Dtype;
use safetensors::tensor::Metadata;

use crate::error::{Error, Result};
use crate::kernels::{Aligned, Format};

/// The format's own limit on the size of the header.
const MAX_HEADER_BYTES: u64 = 100_000_000;

struct Source {
    file: File,
    path: PathBuf,
}

impl Source {
    #[cfg(unix)]
    fn read_at(&self, bytes: &mut [u8], offset: u64) -> io::Result<()> {
        std::os::unix::fs::FileExt::read_exact_at(&self.file, bytes, offset)
    }

    #[cfg(windows)]
    fn read_at(&self, bytes: &mut [u8], offset: u64) -> io::Result<()> {
        let read = std::os::windows::fs::FileExt::seek_read(&self.file, bytes, offset)?;
        (read == bytes.len()).ok_or(io::ErrorKind::UnexpectedEof.into())
    }
}

/// An open `model.safetensors`.
pub(crate) struct Weights {
    source: Arc<Source>,
    header: Metadata,
    data_start: u64,
}

impl Weights {
    pub fn open(folder: &Path) -> Result<Self> {
        let path = folder.join("model.safetensors");
        let mut file = File::open(&path).map_err(Error::read(&path))?;
        let size = file.metadata().map_err(Error::read(&path))?.len();
        let mut prefix = [0; 8];
        if size >= 8 {
            file.read_exact(&mut prefix).map_err(Error::read(&path))?;
        }
        let header_size = u64::from_le_bytes(prefix);
        if header_size > MAX_HEADER_BYTES || header_size + 8 > size {
            return Err(Error::corrupt(&path, "it has no complete header"));
        }
        let mut header = vec![0; header_size as usize];
        file.read_exact(&mut header).map_err(Error::read(&path))?;
        let header: Metadata =
            serde_json::from_slice(&header).map_err(|error| Error::corrupt(&path, error))?;
        let data_start = header_size + 8;
        let expected = data_start.saturating_add(header.data_len() as u64);
        if size != expected {
            return Err(Error::corrupt(
                &path,
                format!("it has {size} bytes, not {expected}"),
            ));
        }
        Ok(Self {
            source: Arc::new(Source { file, path }),
            header,
            data_start,
        })
    }

    pub fn path(&self) -> &Path {
        &self.source.path
    }

    pub fn contains(&self, name: &str) -> bool {
        self.header.info(name).is_some()
    }

    /// The tensor `name`, which must have the given shape.
    pub fn tensor(&self, name: &str, shape: &[usize]) -> Result<Tensor> {
        let fault = |reason| Error::Tensor {
            path: self.path().into(),
            name: name.into(),
            reason,
        };
        let info = self
            .header
            .info(name)
            .ok_or_else(|| fault("is missing, so this is another kind of checkpoint".into()))?;
        if info.shape != shape {
            return Err(fault(format!(
                "has shape {:?}, but the configuration needs {shape:?}",
                info.shape
            )));
        }
        let format = match info.dtype {
            Dtype::F32 => Format::F32,
            Dtype::F16 => Format::F16,
            Dtype::BF16 => Format::Bf16,
            other => {
                return Err(fault(format!(
                    "has type {other:?}: use F32, F16 or BF16 weights"
                )));
            }
        };
        let (&columns, outer) = shape.split_last().unwrap_or((&1, &[]));
        Ok(Tensor {
            source: self.source.clone(),
            start: self.data_start + info.data_offsets.0 as u64,
            format,
            rows: outer.iter().product(),
            columns,
        })
    }

    /// All the values of a small tensor.
    pub fn values(&self, name: &str, shape: &[usize]) -> Result<Vec<f32>> {
        let tensor = self.tensor(name, shape)?;
        let mut values = Vec::with_capacity(tensor.rows * tensor.columns);
        tensor.for_each_row(0..tensor.rows, tensor.columns, |_, row| {
            values.extend_from_slice(row)
        })?;
        Ok(values)
    }
}

/// A matrix that is still in its file.
#[derive(Clone)]
pub(crate) struct Tensor {
    source: Arc<Source>,
    start: u64,
    format: Format,
    pub rows: usize,
    pub columns: usize,
}

impl Tensor {
    fn row_bytes(&self) -> usize {
        self.columns * self.format.size()
    }

    fn bytes(&self, rows: Range<usize>) -> Result<Vec<u8>> {
        let mut bytes = vec![0; rows.len() * self.row_bytes()];
        let offset = self.start + (rows.start * self.row_bytes()) as u64;
        self.source
            .read_at(&mut bytes, offset)
            .map_err(Error::read(&self.source.path))?;
        Ok(bytes)
    }

    pub fn read_row(&self, row: usize, values: &mut [f32]) -> Result<()> {
        self.format.decode(&self.bytes(row..row + 1)?, values);
        Ok(())
    }

    /// Calls `visit` with each row's place in `rows` and its values, padded with zeros to `width`.
    pub fn for_each_row(
        &self,
        rows: Range<usize>,
        width: usize,
        mut visit: impl FnMut(usize, &mut [f32]),
    ) -> Result<()> {
        /// Few enough rows to stay in the cache between the read and their use.
        const ROWS_PER_READ: usize = 16;
        let mut buffer = Aligned::default();
        let row = buffer.resized(width);
        for first in rows.clone().step_by(ROWS_PER_READ) {
            let bytes = self.bytes(first..rows.end.min(first + ROWS_PER_READ))?;
            for (index, bytes) in bytes.chunks_exact(self.row_bytes()).enumerate() {
                let (values, padding) = row.split_at_mut(self.columns);
                self.format.decode(bytes, values);
                padding.fill(0.0);
                visit(first - rows.start + index, row);
            }
        }
        Ok(())
    }
}
