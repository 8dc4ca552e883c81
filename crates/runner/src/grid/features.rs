//! This module decides whether a coordinator is recent enough for a plan.
//!
//! An older coordinator cannot explain why it cannot read a plan with newer features, so the client
//! checks before it uploads or submits anything.

use canarygrid_store::Features;

use super::error::GridError;

/// Refuses a plan whose `required` features the coordinator lacks. `ask_coordinator` is called only
/// if some feature is required.
pub(super) async fn check_features(
    required: &Features,
    ask_coordinator: impl AsyncFnOnce() -> Result<Features, GridError>,
) -> Result<(), GridError> {
    if required.is_empty() {
        return Ok(());
    }
    let missing = required.missing_from(&ask_coordinator().await?);
    if missing.is_empty() { Ok(()) } else { Err(GridError::MissingFeatures(missing)) }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::test_support::assert_bad_input;

    fn features(names: &[&str]) -> Features {
        names.iter().copied().collect()
    }

    #[tokio::test]
    async fn a_plan_that_requires_nothing_makes_no_call() {
        check_features(&features(&[]), async || panic!("the coordinator was asked")).await.unwrap();
    }

    #[tokio::test]
    async fn a_coordinator_with_every_required_feature_is_accepted() {
        check_features(&features(&["a"]), async || Ok(features(&["a", "b"]))).await.unwrap();
    }

    #[tokio::test]
    async fn a_refusal_names_only_the_missing_features() {
        let required = features(&["a", "b", "c"]);
        let refused = check_features(&required, async || Ok(features(&["b"])));
        assert_bad_input(
            refused.await,
            "this run needs the features a, c, which the coordinator lacks; upgrade the coordinator",
        );
    }
}
