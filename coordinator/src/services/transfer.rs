//! This module receives and sends files, which gRPC carries as streams of chunks.

use std::io;
use std::pin::pin;

use canarygrid_proto::{CHUNK_BYTES, Chunk};
use canarygrid_scenarios::{Blob, BlobWriter, Tree};
use futures::stream::{self, BoxStream};
use futures::{Stream, StreamExt, TryStreamExt};
use tonic::{Response, Status};

/// What a gRPC method returns.
pub(super) type GrpcResult<T> = Result<Response<T>, Status>;

/// The messages of a gRPC method that answers with a stream.
pub(super) type ResponseStream<T> = BoxStream<'static, Result<T, Status>>;

/// Joins the first chunk of an upload and the rest, and refuses more than a file tree may hold.
pub(super) async fn receive_file(
    first_chunk: Vec<u8>,
    other_chunks: impl Stream<Item = Result<Vec<u8>, Status>>,
) -> Result<Blob, Status> {
    let chunks = stream::iter([Ok(first_chunk)]).chain(other_chunks);
    receive_up_to(Tree::MAX_PACKED_BYTES, chunks).await
}

async fn receive_up_to(
    max_bytes: u64,
    chunks: impl Stream<Item = Result<Vec<u8>, Status>>,
) -> Result<Blob, Status> {
    let mut chunks = pin!(chunks);
    let mut file = BlobWriter::default();
    let mut received_bytes = 0;
    while let Some(chunk) = chunks.try_next().await? {
        received_bytes += chunk.len() as u64;
        if received_bytes > max_bytes {
            return Err(Status::invalid_argument(format!("an upload may hold {max_bytes} bytes")));
        }
        file.push(&chunk);
    }
    file.finish().map_err(blame_disk)
}

/// Answers with the chunks of a file, or with NOT_FOUND if there is no file. Each chunk is read only
/// when it can be sent.
pub(super) fn send_file(file: Option<Blob>) -> GrpcResult<ResponseStream<Chunk>> {
    let file = file.ok_or_else(|| Status::not_found("the run has no such file"))?;
    // Clients have always been sent an empty file as one empty chunk.
    let empty_chunk = (file.size() == 0).then(|| Ok(Vec::new()));
    let chunks = stream::iter(file.chunks(CHUNK_BYTES).chain(empty_chunk));
    Ok(Response::new(chunks.map_ok(|data| Chunk { data }).map_err(blame_disk).boxed()))
}

fn blame_disk(error: io::Error) -> Status {
    Status::internal(format!("the coordinator cannot pass a file on: {error}"))
}

pub(super) fn send_messages<T: Send + 'static>(
    messages: impl Iterator<Item = T> + Send + 'static,
) -> Response<ResponseStream<T>> {
    Response::new(stream::iter(messages).map(Ok).boxed())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[tokio::test]
    async fn an_endless_upload_is_refused_at_the_limit() {
        let endless = stream::repeat_with(|| Ok(vec![0; 10]));

        let refusal = receive_up_to(25, endless).await.unwrap_err();

        assert_eq!(refusal.message(), "an upload may hold 25 bytes");
    }
}
