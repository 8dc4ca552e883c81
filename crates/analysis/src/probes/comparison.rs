//! This module compares two arms' findings, probe by probe.

use serde::Serialize;

use super::check::ProbeCheck;
use super::finding::{ProbeFinding, ProbeReading};
use crate::identifiers::hide_identifiers;

/// A side's finding is described in these words if it has none.
const NOT_RUN: &str = "not run";
const NOT_DECLARED: &str = "not declared";

/// What one probe says about an upgrade.
#[derive(Debug, Clone, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct ProbeComparison {
    /// This is the probe's name.
    pub probe: String,
    /// This is the part of the harness that the probe examines.
    pub area: String,
    /// These few words say what the probe tries.
    pub question: String,
    /// This is the baseline's finding, in words.
    pub baseline: String,
    /// This is the candidate's finding, in words.
    pub candidate: String,
    /// This is true if the status is [`ProbeStatus::Regression`].
    pub regression: bool,
    /// This says how the two findings relate.
    pub status: ProbeStatus,
    /// This is one plain sentence about the change, with no full stop. It is empty if all is well.
    pub sentence: String,
    /// This quotes what the candidate did. It may be empty, or have several lines.
    pub evidence: String,
    /// These few words say what a regression in this probe takes from the user.
    pub loss: String,
    /// These say what was seen of the candidate, with one statement for each expectation.
    pub seen: Vec<String>,
}

/// This says how a candidate's finding relates to its baseline's. The gravest comes first.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ProbeStatus {
    /// Every trial of the candidate is worse than every trial of the baseline.
    Regression,
    /// Infrastructure errors left a side with no finding, so the probe gives no evidence.
    Unknown,
    /// This would be a regression, but the user has accepted it.
    Accepted,
    /// Some trials of the candidate are worse than some of the baseline, and others are not.
    Unstable,
    /// The candidate misses the right answer, and the baseline is not known to have given it.
    Known,
    /// The candidate gives a right answer that the baseline missed.
    Improved,
    /// The finding is different, and no worse.
    Changed,
    /// The finding is the same.
    Unchanged,
    /// The baseline has no finding for this probe, or one from another version of it.
    NotCompared,
    /// The probe measured nothing on either side.
    DoesNotApply,
}

/// The part of a comparison that takes judgement.
struct Decision {
    status: ProbeStatus,
    sentence: String,
    evidence: String,
}

/// Compares the findings by the names of their probes, in the order of the candidate's.
pub fn compare_probes(
    baseline: &[ProbeFinding],
    candidate: &[ProbeFinding],
) -> Vec<ProbeComparison> {
    let mut comparisons = Vec::new();
    for after in candidate {
        comparisons.push(match find(baseline, &after.probe) {
            Some(before) if before.digest == after.digest => {
                rule_on_pair(before, after).about(after, before.describe(), after.describe())
            }
            _ => {
                let before = if after.is_declared { NOT_DECLARED } else { NOT_RUN };
                rule_on_new(after).about(after, before.to_owned(), after.describe())
            }
        });
    }

    // A slip in a settings file can undeclare a hook, and the harness then says nothing.
    for before in baseline {
        if before.is_declared && find(candidate, &before.probe).is_none() {
            let decision = rule_on_undeclared(before);
            comparisons.push(decision.about(before, before.describe(), NOT_DECLARED.to_owned()));
        }
    }
    comparisons
}

fn find<'a>(findings: &'a [ProbeFinding], probe: &str) -> Option<&'a ProbeFinding> {
    findings.iter().find(|finding| finding.probe == probe)
}

fn rule_on_pair(before: &ProbeFinding, after: &ProbeFinding) -> Decision {
    let (Some(old), Some(new)) = (before.usable_readings().next(), after.usable_readings().next())
    else {
        return Decision::unknown(after);
    };
    if !before.readings.iter().chain(&after.readings).any(ProbeReading::is_measured) {
        return Decision::silent(ProbeStatus::DoesNotApply);
    }

    let mut losses = Vec::new();
    for old in before.usable_readings() {
        losses.extend(after.usable_readings().map(|new| new.find_loss_from(old)));
    }
    if let Some([old_check, new_check]) = losses.iter().flatten().next() {
        let change = new_check.describe_change_from(old_check);
        let is_always_better =
            |old| after.usable_readings().all(|new| new.find_loss_from(old).is_some());
        let (status, sentence) = if losses.iter().all(Option::is_some) {
            (ProbeStatus::Regression, format!("{}: {change}", after.loss))
        } else if before.usable_readings().any(is_always_better) {
            let trials = "in every trial, as in some of the baseline's";
            (ProbeStatus::Unstable, format!("{} {trials}: {change}", after.loss))
        } else {
            (ProbeStatus::Unstable, format!("{} in some trials: {change}", after.loss))
        };
        return Decision { status, sentence, evidence: new_check.evidence.clone() };
    }

    if let Some(unmet) = find_unmet(new) {
        Decision::known(after, unmet)
    } else if find_unmet(old).is_some() && new.is_measured() {
        Decision::silent(ProbeStatus::Improved)
    } else if old.answer == new.answer {
        Decision::silent(ProbeStatus::Unchanged)
    } else {
        Decision::silent(ProbeStatus::Changed)
    }
}

fn rule_on_new(after: &ProbeFinding) -> Decision {
    let Some(reading) = after.usable_readings().next() else {
        return Decision::unknown(after);
    };
    match find_unmet(reading) {
        Some(unmet) => Decision::known(after, unmet),
        None if reading.is_measured() => Decision::silent(ProbeStatus::NotCompared),
        None => Decision::silent(ProbeStatus::DoesNotApply),
    }
}

fn rule_on_undeclared(before: &ProbeFinding) -> Decision {
    let Some(reading) = before.usable_readings().next() else {
        return Decision::unknown(before);
    };
    if !reading.is_measured() || find_unmet(reading).is_some() {
        return Decision::silent(ProbeStatus::Changed);
    }
    let sentence = format!("{}: the overlay no longer declares it", before.loss);
    Decision { status: ProbeStatus::Regression, sentence, evidence: String::new() }
}

fn find_unmet(reading: &ProbeReading) -> Option<&ProbeCheck> {
    reading.checks.iter().find(|check| reading.is_measured() && check.is_unmet())
}

impl Decision {
    fn silent(status: ProbeStatus) -> Self {
        Self { status, sentence: String::new(), evidence: String::new() }
    }

    fn unknown(finding: &ProbeFinding) -> Self {
        let sentence = format!("An infrastructure error kept {} from an answer", finding.probe);
        Self { status: ProbeStatus::Unknown, sentence, evidence: String::new() }
    }

    fn known(finding: &ProbeFinding, unmet: &ProbeCheck) -> Self {
        let sentence = format!("{}: {}", finding.loss, unmet.statement);
        Self { status: ProbeStatus::Known, sentence, evidence: unmet.evidence.clone() }
    }

    fn about(self, probe: &ProbeFinding, baseline: String, candidate: String) -> ProbeComparison {
        let reading = probe.usable_readings().next().filter(|_| candidate != NOT_DECLARED);
        let checks = reading.into_iter().flat_map(|reading| &reading.checks);
        ProbeComparison {
            probe: probe.probe.clone(),
            area: probe.area.clone(),
            question: probe.question.clone(),
            baseline,
            candidate,
            regression: self.status == ProbeStatus::Regression,
            status: self.status,
            sentence: hide_identifiers(&self.sentence),
            loss: probe.loss.clone(),
            seen: checks.map(|check| check.statement.clone()).collect(),
            evidence: self.evidence,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::probes::{ProbeAnswer, Score};

    /// Returns a finding with one trial for each entry, in which that many of 400 lines arrive.
    fn lines_arrive(trials: &[usize]) -> ProbeFinding {
        let readings = trials.iter().map(|&found| {
            let statement = format!("{found} of 400 lines reach the model");
            let mut check =
                ProbeCheck::new(statement.clone(), Score::Markers { found, total: 400 });
            check.value = if found == 400 { "all".to_owned() } else { found.to_string() };
            ProbeReading::new(ProbeAnswer::Measured(statement), vec![check])
        });
        let loss = "A hook's output is cut".to_owned();
        ProbeFinding { loss, readings: readings.collect(), ..ProbeFinding::default() }
    }

    fn answered(answer: ProbeAnswer) -> ProbeFinding {
        ProbeFinding { readings: vec![ProbeReading::new(answer, Vec::new())], ..lines_arrive(&[]) }
    }

    fn compare(before: ProbeFinding, after: ProbeFinding) -> ProbeComparison {
        compare_probes(&[before], &[after]).remove(0)
    }

    #[test]
    fn a_loss_in_every_trial_is_a_regression_with_one_plain_sentence() {
        let comparison = compare(lines_arrive(&[400; 3]), lines_arrive(&[40; 3]));
        assert!(comparison.regression);
        assert_eq!(
            comparison.sentence,
            "A hook's output is cut: 40 of 400 lines reach the model, down from all"
        );
    }

    #[test]
    fn nothing_else_is_a_regression() {
        for (before, after, expected) in [
            (&[400, 400][..], &[40, 400][..], ProbeStatus::Unstable),
            (&[400, 40], &[40, 40], ProbeStatus::Unstable),
            (&[40], &[40], ProbeStatus::Known),
            (&[40], &[400], ProbeStatus::Improved),
            (&[400], &[400], ProbeStatus::Unchanged),
        ] {
            let comparison = compare(lines_arrive(before), lines_arrive(after));
            assert_eq!((comparison.status, comparison.regression), (expected, false));
        }
    }

    #[test]
    fn an_unstable_loss_says_which_side_varies() {
        let describe = |before, after| compare(lines_arrive(before), lines_arrive(after)).sentence;
        assert!(describe(&[400, 400], &[40, 400]).contains("in some trials"));
        assert!(describe(&[40, 400], &[40, 40]).contains("as in some of the baseline's"));
    }

    #[test]
    fn an_infrastructure_error_on_either_side_leaves_the_probe_unknown() {
        let lost = || answered(ProbeAnswer::Unknown("an infrastructure error".to_owned()));
        assert_eq!(compare(lost(), lines_arrive(&[400])).status, ProbeStatus::Unknown);
        assert_eq!(compare(lines_arrive(&[400]), lost()).status, ProbeStatus::Unknown);
    }

    #[test]
    fn a_lost_repeat_does_not_hide_a_regression() {
        let mut after = lines_arrive(&[40, 40]);
        after.readings.push(ProbeReading::new(ProbeAnswer::Unknown(String::new()), Vec::new()));
        assert!(compare(lines_arrive(&[400]), after).regression);
    }

    #[test]
    fn findings_of_two_versions_of_a_probe_are_not_compared() {
        let edited = ProbeFinding { digest: "edited".to_owned(), ..lines_arrive(&[40]) };
        let comparison = compare(lines_arrive(&[400]), edited);
        assert_eq!((comparison.status, &*comparison.baseline), (ProbeStatus::Known, NOT_RUN));
    }

    #[test]
    fn undeclaring_something_that_worked_is_a_regression() {
        for (found, is_regression) in [(400, true), (0, false)] {
            let declared = ProbeFinding { is_declared: true, ..lines_arrive(&[found]) };
            assert_eq!(compare_probes(&[declared], &[])[0].regression, is_regression);
        }
    }
}
