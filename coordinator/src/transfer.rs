//! Documents and files on their way in and out.

use canarygrid_proto::{Chunk, chunks};
use canarygrid_scenarios::Tree;
use futures::stream::{self, BoxStream};
use futures::{Stream, StreamExt, TryStreamExt};
use serde::de::DeserializeOwned;
use tonic::{Response, Status};

pub(crate) type Replies<T> = BoxStream<'static, Result<T, Status>>;

/// An empty field is no document.
pub(crate) fn parse<T: DeserializeOwned>(what: &str, json: &str) -> Result<Option<T>, Status> {
    let parsed = (!json.is_empty()).then(|| serde_json::from_str(json)).transpose();
    parsed.map_err(|error| Status::invalid_argument(format!("{what}: {error}")))
}

/// Adds the rest of an upload to its first piece.
pub(crate) async fn receive(
    first: Vec<u8>,
    rest: impl Stream<Item = Result<Vec<u8>, Status>>,
) -> Result<Vec<u8>, Status> {
    receive_up_to(Tree::MAX_PACKED_BYTES, first, rest).await
}

async fn receive_up_to(
    limit: u64,
    first: Vec<u8>,
    rest: impl Stream<Item = Result<Vec<u8>, Status>>,
) -> Result<Vec<u8>, Status> {
    rest.try_fold(first, async |mut whole, piece| {
        if (whole.len() + piece.len()) as u64 > limit {
            return Err(Status::invalid_argument(format!("an upload may hold {limit} bytes")));
        }
        whole.extend(piece);
        Ok(whole)
    })
    .await
}

pub(crate) fn send(file: Option<Vec<u8>>) -> Result<Response<Replies<Chunk>>, Status> {
    let file = file.ok_or_else(|| Status::not_found("the run has no such file"))?;
    Ok(reply_with(chunks(file).map(|data| Chunk { data })))
}

pub(crate) fn reply_with<T: Send + 'static>(
    items: impl Iterator<Item = T> + Send + 'static,
) -> Response<Replies<T>> {
    Response::new(stream::iter(items).map(Ok).boxed())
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
