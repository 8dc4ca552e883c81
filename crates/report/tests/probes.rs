//! These tests check what the probes do to a verdict, and that every format says so.

#![cfg(test)]

use canarygrid_analysis::{
    ArmProbes, Judgement, Metric, MissingEvidence, Policy, ProbeAnswer, ProbeCheck, ProbeFinding,
    ProbeReading, ProbeStatus, ProbesByArm, Score, Side, Status, TrialRow, Verdict,
    read_baseline_with_probes, write_baseline_with_probes,
};
use canarygrid_evidence::Findings;
use canarygrid_report::{comparison, html, junit};
use canarygrid_wire::Mode;
use serde_json::json;

const SENTENCE: &str = "Hook output is cut: 40 of 400 lines reach the model, down from all";
const EVIDENCE: &str = "```\n<script>line 40</script>\u{1b}[2J";
const COMMAND: &str = "canarygrid probe old new --only hook_output";

fn build_side(arm: &str, harness: &str) -> Side {
    let mut row = TrialRow::new(arm, "task", 1);
    row.status = Status::Passed;
    row.mode = Mode::Scripted;
    row.harness = Some(harness.to_owned());
    row.measures.values.insert(Metric::TokensIn, 1000.0);
    Side::new(arm, vec![row])
}

fn build_probes(arm: &str, readings: Vec<ProbeReading>) -> ArmProbes {
    let mut finding = ProbeFinding::default();
    finding.probe = "hook_output".to_owned();
    finding.area = "hooks".to_owned();
    finding.question = "400 lines from a hook".to_owned();
    finding.loss = "Hook output is cut".to_owned();
    finding.readings = readings;
    ArmProbes::new(arm.to_owned(), Vec::new(), vec![finding])
}

/// Returns one probe with a trial for each entry, in which that many of 400 lines arrive.
fn lines_arrive(arm: &str, trials: &[usize]) -> ArmProbes {
    let readings = trials.iter().map(|&found| {
        let statement = format!("{found} of 400 lines reach the model");
        let mut check = ProbeCheck::new(statement, Score::Markers { found, total: 400 });
        check.value = if found == 400 { "all".to_owned() } else { found.to_string() };
        check.evidence = EVIDENCE.to_owned();
        ProbeReading::new(ProbeAnswer::Measured(format!("{found} lines")), vec![check])
    });
    build_probes(arm, readings.collect())
}

/// Judges a candidate of `harness` against a baseline of `agent` at which every line arrives.
fn judge(harness: &str, candidate: Option<ArmProbes>, policy: &Policy) -> Findings {
    let mut probes = ProbesByArm::from([("old".to_owned(), lines_arrive("old", &[400; 3]))]);
    probes.extend(candidate.map(|found| ("new".to_owned(), found)));
    let sides = vec![build_side("old", "agent"), build_side("new", harness)];
    Findings::of_arms(sides, policy).with_probes(&probes, policy)
}

fn judge_loss(policy: &Policy) -> Findings {
    judge("agent", Some(lines_arrive("new", &[40; 3])), policy)
}

fn accepting(entry: &str) -> Policy {
    let mut policy = Policy::default();
    policy.blocking.accept.push(entry.to_owned());
    policy.blocking.validate().unwrap();
    policy
}

#[test]
fn every_format_blocks_a_loss_with_its_sentence_its_evidence_and_its_command() {
    let findings = judge_loss(&Policy::default());
    assert_eq!(findings.judgement.verdict, Verdict::Regression);

    let document = comparison(&findings.judgement);
    let page = html::findings(&findings, &|_| None).into_string();
    let test_report = junit(&findings.judgement).unwrap();
    for text in [&document.to_terminal(false), &document.to_markdown(), &test_report, &page] {
        for expected in [SENTENCE, "line 40", COMMAND] {
            assert!(text.contains(expected), "{expected:?} is not in: {text}");
        }
        assert!(!text.contains('\u{1b}'), "{text}");
    }
    assert!(!page.contains("<script>line"));
    assert!(document.to_markdown().contains("```text\n    ```\n<script>"));
    assert!(test_report.contains(r#"<testcase name="probe.hook_output""#), "{test_report}");
    assert!(test_report.contains(&format!(r#"<failure message="{SENTENCE}"#)), "{test_report}");
}

#[test]
fn the_json_lists_each_probe() {
    let report = json!(judge_loss(&Policy::default()).judgement);
    for (field, expected) in [
        ("probe", json!("hook_output")),
        ("area", json!("hooks")),
        ("question", json!("400 lines from a hook")),
        ("baseline", json!("400 lines")),
        ("candidate", json!("40 lines")),
        ("regression", json!(true)),
    ] {
        assert_eq!(report["probes"][0][field], expected);
    }
}

#[test]
fn an_accepted_loss_passes_and_is_still_reported_and_a_misspelt_one_is_named() {
    let accepted = judge_loss(&accepting("probe.hook_output")).judgement;
    assert_eq!(accepted.verdict, Verdict::Pass);
    assert!(!accepted.probes[0].result.regression);
    assert!(comparison(&accepted).to_terminal(false).contains(SENTENCE));
    assert!(!junit(&accepted).unwrap().contains("<failure"));

    let misspelt = judge_loss(&accepting("probe.hook_outptu")).judgement;
    assert_eq!(misspelt.verdict, Verdict::Regression);
    let report = comparison(&misspelt).to_terminal(false);
    assert!(report.contains("the nearest name is `probe.hook_output`"), "{report}");
}

#[test]
fn a_probe_with_no_finding_is_not_a_pass_unless_that_is_allowed() {
    let lost = ProbeReading::new(ProbeAnswer::Unknown("no worker".to_owned()), Vec::new());
    let mut edited = lines_arrive("new", &[400]);
    edited.findings[0].digest = "edited".to_owned();
    let lenient = Policy::default().allow_missing([MissingEvidence::Probes]);

    for (candidate, reason) in [
        (Some(build_probes("new", vec![lost])), "1 of 1 probes with no finding (hook_output)"),
        (Some(ArmProbes::unfinished("they were stopped")), "did not finish: they were stopped"),
        (Some(edited), "no probe in common"),
    ] {
        let judgement = judge("agent", candidate.clone(), &Policy::default()).judgement;
        assert_eq!(judgement.verdict, Verdict::Inconclusive, "{reason}");
        let reasons = &judgement.comparisons[0].reasons;
        assert!(reasons[0].contains(reason), "{reasons:?}");
        assert!(reasons[0].contains("--allow-missing-probes"), "{reasons:?}");

        assert_eq!(judge("agent", candidate, &lenient).judgement.verdict, Verdict::Pass);
    }
}

/// Judges two arms that both pass one probe, and have these findings of another.
fn judge_second_probe(findings: [Option<ProbeFinding>; 2]) -> Judgement {
    let mut probes = ProbesByArm::new();
    for (arm, finding) in ["old", "new"].into_iter().zip(findings) {
        let mut found = lines_arrive(arm, &[400]);
        found.findings.extend(finding);
        probes.insert(arm.to_owned(), found);
    }
    let (sides, policy) = (["old", "new"].map(|arm| build_side(arm, "agent")), Policy::default());
    Findings::of_arms(sides.into(), &policy).with_probes(&probes, &policy).judgement
}

fn second_probe(lines: usize, digest: &str) -> ProbeFinding {
    let mut finding = lines_arrive("any", &[lines]).findings.remove(0);
    (finding.probe, finding.digest) = ("second".to_owned(), digest.to_owned());
    finding
}

#[test]
fn a_probe_that_the_candidate_lacks_or_fails_in_an_edited_form_prevents_a_pass() {
    for (before, after, expected) in [
        (400, None, Verdict::Inconclusive),
        (400, Some(40), Verdict::Inconclusive),
        (400, Some(400), Verdict::Pass),
        (40, Some(40), Verdict::Pass),
        (40, Some(4), Verdict::Inconclusive),
    ] {
        let after = after.map(|lines| second_probe(lines, "edited"));
        assert_eq!(judge_second_probe([Some(second_probe(before, "")), after]).verdict, expected);
    }
}

#[test]
fn a_known_fault_is_noted_if_it_is_in_the_teams_own_probe_or_overlay() {
    for (is_own, is_declared) in [(true, false), (false, true), (false, false)] {
        let mut finding = second_probe(0, "");
        (finding.is_own, finding.is_declared) = (is_own, is_declared);
        let judgement = judge_second_probe([None, Some(finding)]);

        let caveats = judgement.comparisons[0].caveats.join("\n");
        assert_eq!(caveats.contains("0 of 400 lines"), is_own || is_declared, "{caveats}");
    }
}

#[test]
fn a_run_that_never_asked_for_probes_is_judged_without_them_and_says_so() {
    let judgement = judge("agent", None, &Policy::default()).judgement;

    assert_eq!(judgement.verdict, Verdict::Pass);
    let caveats = judgement.comparisons[0].caveats.join("\n");
    assert!(caveats.contains("they did not run on new; repeat the candidate's"), "{caveats}");
}

#[test]
fn a_probe_that_ran_on_the_baseline_and_does_not_apply_to_the_candidate_is_named() {
    let answer = ProbeAnswer::DoesNotApply("its manifest lacks hooks".to_owned());
    let candidate = build_probes("new", vec![ProbeReading::new(answer, Vec::new())]);

    let judgement = judge("agent", Some(candidate), &Policy::default()).judgement;

    let caveats = judgement.comparisons[0].caveats.join("\n");
    assert!(caveats.contains("hook_output did not check the candidate: its manifest"), "{caveats}");
}

#[test]
fn an_unstable_loss_and_a_loss_against_another_harness_are_shown_and_do_not_block() {
    for (harness, trials, expected) in
        [("agent", [40, 400], ProbeStatus::Unstable), ("other", [40, 40], ProbeStatus::Changed)]
    {
        let candidate = Some(lines_arrive("new", &trials));
        let judgement = judge(harness, candidate, &Policy::default()).judgement;

        assert_eq!(judgement.verdict, Verdict::Pass);
        assert_eq!(judgement.probes[0].result.status, expected);
        assert!(comparison(&judgement).to_terminal(false).contains("hook_output"));
    }
}

#[test]
fn a_baseline_file_keeps_the_findings_without_their_evidence() {
    let probes = ProbesByArm::from([("old".to_owned(), lines_arrive("old", &[400]))]);
    let text = write_baseline_with_probes(&[build_side("old", "agent")], &probes);
    assert!(!text.contains("line 40<"));

    let (sides, stored) = read_baseline_with_probes(&text).unwrap();
    // The candidate is a later state of the same arm, so the report has to rename both.
    let candidate = build_side("old", "agent");
    let found = ProbesByArm::from([("old".to_owned(), lines_arrive("old", &[40]))]);
    let pairs = [(&sides[0], &candidate)];
    let findings = Findings::of_probed_pairs(&pairs, [&stored, &found], &Policy::default());

    assert!(findings.judgement.comparisons[0].reasons[0].starts_with(SENTENCE));
}

#[test]
fn a_probe_that_neither_side_came_to_is_named() {
    let check = ProbeCheck::new("the harness never calls the model".to_owned(), Score::Met(false));
    let reading = ProbeReading::new(ProbeAnswer::Unknown("no task".to_owned()), vec![check]);
    let arms = ["old", "new"];
    let probes = arms.map(|arm| (arm.to_owned(), build_probes(arm, vec![reading.clone()]))).into();
    let sides = arms.map(|arm| build_side(arm, "agent")).into();
    let policy = Policy::default();

    let judgement = Findings::of_arms(sides, &policy).with_probes(&probes, &policy).judgement;

    assert_eq!(judgement.verdict, Verdict::Pass);
    let report = comparison(&judgement).to_terminal(false);
    assert!(report.contains("never came to what 1 of 1 probes examine"), "{report}");
}
