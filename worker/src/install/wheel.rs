//! Reads one small file out of a large remote wheel, with range requests.

use std::io::{self, Read, Seek, SeekFrom};

use bytes::Bytes;
use reqwest::Url;
use reqwest::header::{CONTENT_RANGE, RANGE};
use tokio::runtime::Handle;
use zip::ZipArchive;
use zip::result::ZipError;

use super::fetch;

const BLOCK_BYTES: u64 = 64 << 10;

pub(super) async fn read_member(
    client: &reqwest::Client,
    wheel: &Url,
    name: &str,
) -> io::Result<Option<String>> {
    let mut file = RemoteFile {
        client: client.clone(),
        url: wheel.clone(),
        length: 0,
        position: 0,
        blocks: Vec::new(),
    };
    let name = name.to_owned();
    let read = move || {
        file.load(0)?;
        match ZipArchive::new(file)?.by_name(&name) {
            Err(ZipError::FileNotFound) => Ok(None),
            member => io::read_to_string(member?.take(BLOCK_BYTES)).map(Some),
        }
    };
    tokio::task::spawn_blocking(read).await?
}

struct RemoteFile {
    client: reqwest::Client,
    url: Url,
    length: u64,
    position: u64,
    /// What has been fetched, by offset.
    blocks: Vec<(u64, Bytes)>,
}

impl RemoteFile {
    fn load(&mut self, position: u64) -> io::Result<()> {
        let start = position - position % BLOCK_BYTES;
        let request = self
            .client
            .get(self.url.clone())
            .header(RANGE, format!("bytes={start}-{}", start + BLOCK_BYTES - 1));
        let response = Handle::current().block_on(fetch(request)).map_err(io::Error::other)?;
        let range = response.headers().get(CONTENT_RANGE).and_then(|range| range.to_str().ok());
        let total = range.and_then(|range| range.rsplit('/').next()?.parse().ok());
        let bytes = Handle::current().block_on(response.bytes()).map_err(io::Error::other)?;
        // A server may ignore the range and send the whole file.
        self.length = total.unwrap_or(bytes.len() as u64);
        self.blocks.push((if total.is_some() { start } else { 0 }, bytes));
        Ok(())
    }

    fn loaded(&self) -> Option<&[u8]> {
        let mut rests = self
            .blocks
            .iter()
            .filter_map(|(start, bytes)| bytes.get(self.position.checked_sub(*start)? as usize..));
        rests.find(|rest| !rest.is_empty())
    }
}

impl Read for RemoteFile {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.position < self.length && self.loaded().is_none() {
            self.load(self.position)?;
        }
        let length = self.loaded().unwrap_or_default().read(buffer)?;
        self.position += length as u64;
        Ok(length)
    }
}

impl Seek for RemoteFile {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        let position = match to {
            SeekFrom::Start(offset) => Some(offset),
            SeekFrom::End(offset) => self.length.checked_add_signed(offset),
            SeekFrom::Current(offset) => self.position.checked_add_signed(offset),
        };
        self.position = position.ok_or(io::ErrorKind::InvalidInput)?;
        Ok(self.position)
    }
}
