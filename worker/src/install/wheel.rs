//! This module reads one small file out of a large wheel on a package index. A wheel is a zip
//! archive, so HTTP range requests can fetch just the parts that are needed.

use std::io::{self, Read, Seek, SeekFrom};

use bytes::Bytes;
use reqwest::header::{CONTENT_RANGE, RANGE};
use reqwest::{Client, Response, Url};
use tokio::runtime::Handle;
use zip::ZipArchive;
use zip::result::ZipError;

use super::http;

/// One range request asks for this many bytes.
const BLOCK_BYTES: u64 = 64 * 1024;
/// At most this much of the file is read.
const MAX_FILE_BYTES: u64 = 64 * 1024;

/// Returns the text of the named file in a wheel, or `None` if the wheel has no such file.
pub(super) async fn read_file(
    client: &Client,
    wheel: &Url,
    name: &str,
) -> io::Result<Option<String>> {
    let client = client.clone();
    let wheel = wheel.clone();
    let name = name.to_owned();

    // The zip reader blocks, so it needs a thread of its own.
    tokio::task::spawn_blocking(move || {
        let mut archive = ZipArchive::new(RemoteFile::open(client, wheel)?)?;
        match archive.by_name(&name) {
            Ok(file) => Ok(Some(io::read_to_string(file.take(MAX_FILE_BYTES))?)),
            Err(ZipError::FileNotFound) => Ok(None),
            Err(error) => Err(error.into()),
        }
    })
    .await?
}

/// A file on a web server, of which each part is downloaded when it is first read.
struct RemoteFile {
    client: Client,
    url: Url,
    length: u64,
    position: u64,
    blocks: Vec<DownloadedBlock>,
}

/// A part of a remote file, and the offset at which it starts.
struct DownloadedBlock {
    start: u64,
    bytes: Bytes,
}

impl RemoteFile {
    fn open(client: Client, url: Url) -> io::Result<Self> {
        let mut file = Self { client, url, length: 0, position: 0, blocks: Vec::new() };
        // The first response tells us the file's length.
        file.download_current_block()?;
        Ok(file)
    }

    /// Downloads the block that holds the current position.
    fn download_current_block(&mut self) -> io::Result<()> {
        let start = self.position - self.position % BLOCK_BYTES;
        let range = format!("bytes={start}-{}", start + BLOCK_BYTES - 1);
        let request = self.client.get(self.url.clone()).header(RANGE, range);

        let runtime = Handle::current();
        let response = runtime.block_on(http::send(request)).map_err(io::Error::other)?;
        let total_length = read_total_length(&response);
        let bytes = runtime.block_on(response.bytes()).map_err(io::Error::other)?;

        if let Some(total_length) = total_length {
            self.length = total_length;
            self.blocks.push(DownloadedBlock { start, bytes });
        } else {
            // The server ignored the range and sent the whole file.
            self.length = bytes.len() as u64;
            self.blocks.push(DownloadedBlock { start: 0, bytes });
        }
        Ok(())
    }

    /// Returns the bytes from the current position to the end of its block, if that is downloaded.
    fn find_downloaded_bytes(&self) -> Option<&[u8]> {
        for block in &self.blocks {
            if let Some(offset) = self.position.checked_sub(block.start)
                && offset < block.bytes.len() as u64
            {
                return Some(&block.bytes[offset as usize..]);
            }
        }
        None
    }
}

/// Returns the whole file's length from a header such as `Content-Range: bytes 0-9/1234`.
fn read_total_length(response: &Response) -> Option<u64> {
    let range = response.headers().get(CONTENT_RANGE)?.to_str().ok()?;
    range.rsplit('/').next()?.parse().ok()
}

impl Read for RemoteFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.position < self.length && self.find_downloaded_bytes().is_none() {
            self.download_current_block()?;
        }
        let length = self.find_downloaded_bytes().unwrap_or_default().read(buffer)?;
        self.position += length as u64;
        Ok(length)
    }
}

impl Seek for RemoteFile {
    fn seek(&mut self, target: SeekFrom) -> io::Result<u64> {
        let position = match target {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(offset) => self.length.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
