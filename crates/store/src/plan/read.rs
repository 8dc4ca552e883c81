//! This module reads a plan from JSON, for the store, the coordinator and the worker alike.

use serde::Deserialize;
use serde::de::Error;

use super::definition::Plan;
use crate::format::{FORMAT, FORMAT_WITH_FEATURES, FormatHeader};
use crate::{Features, ReadJsonError, strict_json};

const DOCUMENT: &str = "the plan";

/// The features of a plan of format 2, which can be read even if the rest of the plan cannot.
#[derive(Deserialize)]
struct FeaturesHeader {
    features: Features,
}

impl Plan {
    /// Reads a plan, and refuses one that the reader would not run exactly as it is written.
    ///
    /// `supported` is what the reader can do, which outside tests is [`Features::supported`].
    pub fn from_json(json: impl AsRef<[u8]>, supported: &Features) -> Result<Self, ReadJsonError> {
        let json = json.as_ref();

        // A missing feature explains an unknown field better than the field's own name does, so the
        // features are checked first.
        let missing = read_required_features(json)?.missing_from(supported);
        if !missing.is_empty() {
            return Err(ReadJsonError::MissingFeatures(missing));
        }

        let plan: Self = strict_json::parse(DOCUMENT, json)?;
        plan.check_format().map_err(|problem| ReadJsonError::Malformed {
            document: DOCUMENT,
            source: serde_json::Error::custom(problem),
        })?;
        Ok(plan)
    }
}

fn read_required_features(json: &[u8]) -> Result<Features, ReadJsonError> {
    let FormatHeader { format } = strict_json::parse(DOCUMENT, json)?;
    match format {
        FORMAT => Ok(Features::default()),
        FORMAT_WITH_FEATURES => {
            let FeaturesHeader { features } = strict_json::parse(DOCUMENT, json)?;
            Ok(features)
        }
        _ => Err(ReadJsonError::UnknownFormat(format)),
    }
}
