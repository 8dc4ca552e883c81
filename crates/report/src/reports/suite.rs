//! This module builds the report of `canarygrid calibrate --budget`, which proposes a suite.

use canarygrid_analysis::SuiteProposal;

use crate::document::Document;
use crate::numbers::{format_count, format_dollars, format_number};

/// Builds the report of a proposed suite.
pub fn suite_proposal(proposal: &SuiteProposal) -> Document {
    let mut document = Document::default();
    document.heading(format!(
        "{} with {} a side, for {} a comparison",
        format_count(proposal.scenarios.len(), "scenario"),
        format_count(proposal.trials as usize, "trial"),
        format_dollars(proposal.usd)
    ));
    document.paragraph(format!(
        "On the half of the pilot that it was not chosen from, this suite catches a rise of {}% in \
         {:.0}% of comparisons.",
        format_number(proposal.rise),
        proposal.power
    ));
    if !proposal.is_enough {
        document.paragraph(
            "That is less than was asked for. If the suite takes most of the budget, raise that. \
             Otherwise the pilot was too small to choose from, so give it more trials.",
        );
    }

    document.table(["scenario"], proposal.scenarios.iter().map(|name| vec![name.into()]));
    if !proposal.left_out.is_empty() {
        let rows =
            proposal.left_out.iter().map(|(name, reason)| vec![name.into(), (*reason).into()]);
        document.table(["left out", "because"], rows);
    }
    document
}
