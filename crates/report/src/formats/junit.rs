//! This module writes the verdicts of a [`Judgement`] as JUnit XML, which CI systems can display.

use canarygrid_analysis::{
    Comparison, Finding, JudgedProbe, Judgement, ProbeComparison, ProbeStatus, ScenarioTiers,
    Verdict,
};
use quick_junit::{NonSuccessKind, Report, SerializeError, TestCase, TestCaseStatus, TestSuite};

use crate::money::describe_money;
use crate::reports::comparison::format_title;
use crate::reports::probes::name_status;
use crate::summary::{UpgradeSummary, summarize};
use crate::text::printable;

/// Returns JUnit XML with one test suite for each comparison. A suite has one test case for the
/// verdict, one for each scenario and one for each probe.
pub fn junit(judgement: &Judgement) -> Result<String, SerializeError> {
    let mut report = Report::new("canarygrid");
    for summary in summarize(judgement) {
        for &(position, comparison) in &summary.parts.routes {
            report.add_test_suite(build_suite(judgement, &summary, comparison, position));
        }
    }
    report.to_string()
}

fn build_suite(
    judgement: &Judgement,
    summary: &UpgradeSummary,
    comparison: &Comparison,
    position: usize,
) -> TestSuite {
    let mut cases =
        vec![build_verdict_case(summary, comparison, judgement.explain_reasons(position))];
    for scenario in &comparison.scenarios {
        cases.push(build_scenario_case(judgement, comparison, scenario));
    }
    for left_out in &comparison.left_out {
        cases.push(build_case(&left_out.scenario, TestCaseStatus::skipped(), &left_out.why));
    }
    let probes = judgement.probes_of(position);
    cases.extend(probes.iter().map(|probe| build_probe_case(probe, comparison.verdict)));

    let title = printable(&format_title(comparison));
    let mut suite = TestSuite::new(title.as_str());
    for mut case in cases {
        case.set_classname(title.as_str());
        suite.add_test_case(case);
    }
    suite
}

fn build_verdict_case(
    summary: &UpgradeSummary,
    comparison: &Comparison,
    reasons: Vec<String>,
) -> TestCase {
    let status = match comparison.verdict {
        Verdict::Pass => TestCaseStatus::success(),
        Verdict::Regression => TestCaseStatus::non_success(NonSuccessKind::Failure),
        Verdict::Inconclusive => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    let mut points = reasons;
    points.push(describe_money(&comparison.money()));
    let message = format!("{}: {}", comparison.verdict.name(), points.join("; "));

    // A case that passes has no message, so its output says the same, and what limits the verdict.
    let mut case = build_case("verdict", status, &message);
    let unchecked = comparison.gate.iter().flat_map(|gate| &gate.unchecked);
    let mut lines: Vec<String> = summary.sentences.iter().map(|text| printable(text)).collect();
    lines.push(printable(&message));
    lines.extend(summary.list_accepted().iter().map(|change| printable(change)));
    lines.extend(comparison.caveats.iter().chain(unchecked).map(|note| printable(note)));
    case.set_system_out(lines.join("\n"));
    case
}

fn build_scenario_case(
    judgement: &Judgement,
    comparison: &Comparison,
    scenario: &ScenarioTiers,
) -> TestCase {
    let name = &scenario.scenario;
    match describe_regression(judgement, comparison, scenario) {
        Some(regression) => {
            build_case(name, TestCaseStatus::non_success(NonSuccessKind::Failure), &regression)
        }
        None => build_case(name, TestCaseStatus::success(), ""),
    }
}

/// Only a probe that stands in the way of a pass fails, so that the cases agree with the verdict.
fn build_probe_case(probe: &JudgedProbe, verdict: Verdict) -> TestCase {
    let ProbeComparison { question, baseline, candidate, status, sentence, evidence, .. } =
        &probe.result;
    let summary = format!("{}: {question}: {baseline} → {candidate}", name_status(*status));
    let (outcome, message) = match status {
        ProbeStatus::Regression => {
            (TestCaseStatus::non_success(NonSuccessKind::Failure), sentence.clone())
        }
        ProbeStatus::Unknown if verdict != Verdict::Pass => {
            (TestCaseStatus::non_success(NonSuccessKind::Error), sentence.clone())
        }
        ProbeStatus::Unchanged | ProbeStatus::Changed | ProbeStatus::Improved => {
            (TestCaseStatus::success(), String::new())
        }
        _ => (TestCaseStatus::skipped(), summary.clone()),
    };

    let mut case = build_case(&probe.accept_entry(), outcome, &message);
    let output = [&summary, sentence, evidence, &probe.command];
    let lines: Vec<String> = output.iter().flat_map(|text| text.lines()).map(printable).collect();
    case.set_system_out(lines.join("\n"));
    case
}

/// Says how the scenario regressed under the comparison's rule, or returns `None` if it did not.
fn describe_regression(
    judgement: &Judgement,
    comparison: &Comparison,
    scenario: &ScenarioTiers,
) -> Option<String> {
    if judgement.is_blocked_by_tiers(comparison, scenario) {
        return Some("red under the tiers".to_owned());
    }
    if comparison.verdict != Verdict::Regression {
        return None;
    }

    let regression = comparison.gate.as_ref()?.effects.iter().find(|effect| {
        effect.scenario.as_ref() == Some(&scenario.scenario)
            && effect.finding() == Finding::Regression
    })?;
    Some(regression.to_string())
}

fn build_case(name: &str, mut status: TestCaseStatus, message: &str) -> TestCase {
    status.set_message(printable(message));
    TestCase::new(printable(name), status)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn characters_that_xml_forbids_are_written_as_text() {
        let text = "a\0\x1b[31m\u{fffe}\u{ffff}<";
        let mut suite = TestSuite::new("suite");
        suite.add_test_case(build_case(text, TestCaseStatus::skipped(), text));
        let mut report = Report::new("report");
        report.add_test_suite(suite);

        let xml = report.to_string().unwrap();
        assert_eq!(xml.matches(r"a\u{0}\u{1b}[31m\u{fffe}\u{ffff}&lt;").count(), 2, "{xml}");
    }
}
