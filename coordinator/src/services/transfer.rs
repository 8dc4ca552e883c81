//! This module receives and sends files, which gRPC carries as streams of chunks.

use std::pin::pin;

use canarygrid_proto::{Chunk, chunks};
use canarygrid_scenarios::Tree;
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
) -> Result<Vec<u8>, Status> {
    receive_up_to(Tree::MAX_PACKED_BYTES, first_chunk, other_chunks).await
}

async fn receive_up_to(
    max_bytes: u64,
    first_chunk: Vec<u8>,
    other_chunks: impl Stream<Item = Result<Vec<u8>, Status>>,
) -> Result<Vec<u8>, Status> {
    let mut file = first_chunk;
    let mut other_chunks = pin!(other_chunks);
    while let Some(chunk) = other_chunks.try_next().await? {
        if (file.len() + chunk.len()) as u64 > max_bytes {
            return Err(Status::invalid_argument(format!("an upload may hold {max_bytes} bytes")));
        }
        file.extend(chunk);
    }
    Ok(file)
}

/// Answers with the chunks of a file, or with NOT_FOUND if there is no file.
pub(super) fn send_file(file: Option<Vec<u8>>) -> GrpcResult<ResponseStream<Chunk>> {
    let file = file.ok_or_else(|| Status::not_found("the run has no such file"))?;
    Ok(send_messages(chunks(file).map(|data| Chunk { data })))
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

        let refusal = receive_up_to(25, Vec::new(), endless).await.unwrap_err();

        assert_eq!(refusal.message(), "an upload may hold 25 bytes");
    }
}
