//! This module carries the names of a release's features in gRPC metadata.
//!
//! A worker writes its features on the request of `Workers.Work`, and a coordinator writes its own
//! on the response of `Runs.ListWorkers`. Release 0.1.0 writes none and ignores any that it
//! receives, so it reads as a release with no features.

use tonic::metadata::{MetadataMap, MetadataValue};

const FEATURES_KEY: &str = "canarygrid-features";

/// Adds the names of the sender's features to a request's or a response's metadata.
///
/// A name that a header cannot hold is left out. That is safe, because the sender is then given no
/// plan that requires it.
pub fn write_features<'a>(metadata: &mut MetadataMap, names: impl IntoIterator<Item = &'a str>) {
    for name in names {
        if let Ok(value) = MetadataValue::try_from(name) {
            metadata.append(FEATURES_KEY, value);
        }
    }
}

/// Returns the names of the sender's features from a request's or a response's metadata.
pub fn read_features(metadata: &MetadataMap) -> impl Iterator<Item = &str> {
    let values = metadata.get_all(FEATURES_KEY).into_iter().filter_map(|value| value.to_str().ok());
    // A proxy may join repeated headers into one, with commas between the values.
    values.flat_map(|value| value.split(',')).map(str::trim).filter(|name| !name.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_sender_that_writes_nothing_has_no_features() {
        assert_eq!(read_features(&MetadataMap::new()).count(), 0);
    }

    #[test]
    fn features_are_read_back_even_if_a_proxy_joins_them() {
        for written in [vec!["routes", "turns"], vec!["routes, turns"]] {
            let mut metadata = MetadataMap::new();
            write_features(&mut metadata, written);
            assert_eq!(read_features(&metadata).collect::<Vec<_>>(), ["routes", "turns"]);
        }
    }
}
