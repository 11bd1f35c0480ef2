//! Reading an open file from a position.

use std::fs::File;
use std::io;
use std::sync::Arc;

use bytes::Bytes;
use wasmtime_wasi::p2::{InputStream, Pollable, StreamError, StreamResult};

use super::fault::machine_fault;

/// Bytes per read. The guest names the size, and the host allocates it.
const MAX_READ_BYTES: usize = 256 << 10;

pub(super) fn read_at(file: &File, size: usize, offset: u64) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; size.min(MAX_READ_BYTES)];
    #[cfg(unix)]
    let count = std::os::unix::fs::FileExt::read_at(file, &mut bytes, offset)?;
    #[cfg(windows)]
    let count = std::os::windows::fs::FileExt::seek_read(file, &mut bytes, offset)?;
    bytes.truncate(count);
    Ok(bytes)
}

/// Reads on the guest's own thread. A regular file is always ready.
pub(super) struct FileStream {
    pub(super) file: Arc<File>,
    pub(super) offset: u64,
}

impl InputStream for FileStream {
    fn read(&mut self, size: usize) -> StreamResult<Bytes> {
        let bytes = read_at(&self.file, size, self.offset).map_err(|error| match machine_fault(&error) {
            Some(fault) => StreamError::Trap(fault.into()),
            None => StreamError::LastOperationFailed(error.into()),
        })?;
        if bytes.is_empty() && size > 0 {
            return Err(StreamError::Closed);
        }
        self.offset += bytes.len() as u64;
        Ok(bytes.into())
    }
}

#[wasmtime_wasi::async_trait]
impl Pollable for FileStream {
    async fn ready(&mut self) {}
}
