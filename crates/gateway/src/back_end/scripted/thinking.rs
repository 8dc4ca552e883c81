//! This module signs the scripted model's reasoning, so that a change to it can be found.

use canarygrid_scenarios::Digest;
use canarygrid_wire::{Part, Request};

/// Returns the signature that goes with the reasoning `text`.
pub(super) fn sign(text: &str) -> String {
    Digest::of(text.as_bytes()).to_string()
}

/// Returns whether all reasoning in `request` still matches its signature.
pub(super) fn is_unchanged_in(request: &Request) -> bool {
    request.parts().filter_map(Part::to_thinking).all(|(text, signature)| sign(text) == signature)
}
