//! A judgement as JUnit XML: a suite for each comparison, with its verdict and its scenarios.

use canarygrid_analysis::{Comparison, Judgement, Rule, Tier, Verdict};
use quick_junit::{NonSuccessKind, Report, SerializeError, TestCase, TestCaseStatus, TestSuite};

use crate::comparison::title;
use crate::printable;

pub fn junit(judgement: &Judgement) -> Result<String, SerializeError> {
    let mut report = Report::new("canarygrid");
    report.add_test_suites(judgement.comparisons.iter().map(suite));
    report.to_string()
}

fn suite(comparison: &Comparison) -> TestSuite {
    let title = printable(&title(comparison));
    let case = |name: &str, mut status: TestCaseStatus, message: &str| {
        status.set_message(printable(message));
        let mut case = TestCase::new(printable(name), status);
        case.set_classname(title.as_str());
        case
    };
    let failure = || TestCaseStatus::non_success(NonSuccessKind::Failure);
    let verdict = match comparison.verdict {
        Verdict::Pass => TestCaseStatus::success(),
        Verdict::Regression => failure(),
        Verdict::Inconclusive => TestCaseStatus::non_success(NonSuccessKind::Error),
    };
    let mut suite = TestSuite::new(title.as_str());
    suite.add_test_case(case(
        "verdict",
        verdict,
        &format!("{}: {}", comparison.verdict.name(), comparison.reasons.join("; ")),
    ));
    for scenario in &comparison.scenarios {
        let effects = comparison.gate.iter().flat_map(|gate| &gate.effects);
        let mut blamed =
            effects.filter(|effect| effect.scenario.as_ref() == Some(&scenario.scenario));
        let fault = match comparison.rule {
            Rule::Tiers => (scenario.tier == Tier::Red).then(|| "red under the tiers".to_owned()),
            Rule::Gate => blamed
                .find(|effect| effect.finding() == canarygrid_analysis::Finding::Regression)
                .map(ToString::to_string),
        };
        let status = if fault.is_some() { failure() } else { TestCaseStatus::success() };
        suite.add_test_case(case(&scenario.scenario, status, &fault.unwrap_or_default()));
    }
    suite.add_test_cases(
        comparison
            .left_out
            .iter()
            .map(|left_out| case(&left_out.scenario, TestCaseStatus::skipped(), &left_out.why)),
    );
    suite
}
