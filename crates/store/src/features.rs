//! This module names the features that a release of canarygrid has.
//!
//! A plan lists the features that it requires. Coordinators and workers compare that list with
//! their own, so that in a grid of mixed versions no release runs a plan that it does not
//! fully understand.

use std::collections::BTreeSet;
use std::fmt;

use serde::{Deserialize, Serialize};

/// The features of this release.
///
/// Add a name here when a plan can ask for something that an earlier release would ignore or do
/// differently, and call `Plan::require_feature` on each plan that asks for it. A name has only
/// lowercase letters, digits and hyphens, because it travels in a gRPC header. It is never removed.
const SUPPORTED: &[&str] = &[
    Features::DIRECT_ROUTE,
    Features::FINDINGS,
    Features::LAUNCH,
    Features::MANIFEST_OPTIONS,
    Features::MINED_SCENARIOS,
    Features::PLATFORMS,
    Features::STEPS,
    Features::TEMPORARY_INSTALLS,
    Features::TURNS,
];

/// A set of feature names. A feature is something that a release of canarygrid knows how to do, and
/// that a plan may ask for.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Features(BTreeSet<String>);

impl Features {
    /// An arm is on the direct route.
    pub const DIRECT_ROUTE: &str = "direct-route";
    /// A coordinator keeps what the probes found with a run. No plan asks for this.
    pub const FINDINGS: &str = "findings";
    /// A scenario has `launch`, or an arm has `args`, `env` or `permissions`.
    pub const LAUNCH: &str = "launch";
    /// A manifest installs or starts its harness in a way that format 1 lacks, or one of its
    /// `home_files` is merged with an overlay's.
    pub const MANIFEST_OPTIONS: &str = "manifest-options";
    /// A scenario has `solution_patch`, `original_tests` or `environment.setup_files`.
    pub const MINED_SCENARIOS: &str = "mined-scenarios";
    /// An arm is on a cloud's platform, or speaks Gemini's protocol.
    pub const PLATFORMS: &str = "platforms";
    /// A scenario has a step, a fault or a field of `stage` that format 1 lacks.
    pub const STEPS: &str = "steps";
    /// A worker that installs a harness for this plan removes it again, once later ones replace it.
    pub const TEMPORARY_INSTALLS: &str = "temporary-installs";
    /// A scenario has `turns`.
    pub const TURNS: &str = "turns";

    /// Returns everything that this release can do beyond running a plan of format 1.
    pub fn supported() -> Self {
        SUPPORTED.iter().copied().collect()
    }

    /// Returns whether the set has no features.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Returns whether the set has the feature called `name`.
    pub fn contains(&self, name: &str) -> bool {
        self.0.contains(name)
    }

    /// Returns the names in alphabetical order.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.0.iter().map(String::as_str)
    }

    /// Returns the features of this set that `available` lacks.
    pub fn missing_from(&self, available: &Self) -> Self {
        self.0.difference(&available.0).collect()
    }

    /// Returns whether `available` has every feature of this set.
    pub fn is_subset(&self, available: &Self) -> bool {
        self.0.is_subset(&available.0)
    }

    /// Returns the features that both sets have.
    pub fn intersection(&self, other: &Self) -> Self {
        self.0.intersection(&other.0).collect()
    }

    pub(crate) fn insert(&mut self, name: &str) {
        self.0.insert(name.to_owned());
    }
}

impl<Name: Into<String>> FromIterator<Name> for Features {
    fn from_iter<Names: IntoIterator<Item = Name>>(names: Names) -> Self {
        Self(names.into_iter().map(Into::into).collect())
    }
}

/// Writes words that fit into a sentence, such as "the feature a" or "the features a, b".
impl fmt::Display for Features {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let names: Vec<&str> = self.iter().collect();
        match names[..] {
            [] => write!(formatter, "no features"),
            [name] => write!(formatter, "the feature {name}"),
            _ => write!(formatter, "the features {}", names.join(", ")),
        }
    }
}
