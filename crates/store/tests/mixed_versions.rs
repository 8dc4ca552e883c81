//! These tests check that plans and run options are safe to share between releases.
#![cfg(test)]

use canarygrid_harnesses::{builtin, builtin_names};
use canarygrid_scenarios::Digest;
use canarygrid_store::{
    Arm, Bundle, Features, Grader, Plan, PlannedScenario, ReadJsonError, RunFolder, RunOptions,
    Store, StoreError,
};
use serde_json::{Value, json};

const FEATURE: &str = "time-travel";

/// These fields are maps whose keys the user chooses, so no key in them is unknown.
const FREE_FORM_FIELDS: [&str; 11] = [
    "env",
    "home_files",
    "arguments",
    "sha256",
    "hooks",
    "message",
    "set_ups",
    "actions",
    "terms",
    "declared",
    "subagent_tools",
];

fn with_feature() -> Features {
    [FEATURE].into_iter().collect()
}

/// Builds a plan that has every built-in manifest and every kind of nested record.
fn build_plan() -> Plan {
    let digest = Digest::of(b"files");
    let mut bundles = vec![
        Bundle::Pypi { requirements: vec!["a==1".into()], python: true },
        Bundle::Npm { lock: "{}".into() },
        Bundle::Url { url: "https://example.com/a".into(), sha256: "0".into() },
        Bundle::Image { id: "a".into(), folder: "/a".into() },
    ];
    let mut arms: Vec<Arm> = Vec::new();
    for name in builtin_names() {
        let manifest = builtin(name).unwrap().unwrap();
        let arm = json!({"name": name, "manifest": manifest, "bundle": bundles.pop()});
        arms.push(serde_json::from_value(arm).unwrap());
    }
    let scenario = PlannedScenario {
        name: "scenario".into(),
        files: digest.clone(),
        mistake: None,
        recordings: Vec::new(),
    };

    let mut plan = Plan::new(Default::default(), 1, Default::default(), arms, vec![scenario]);
    plan.graders.judge = Some(Grader { provider: "provider".into(), model: "model".into() });
    let first_trial = plan.trials().next().unwrap();
    plan.regraded = Some(vec![(first_trial, digest)]);
    plan
}

fn build_plan_with_feature() -> Plan {
    let mut plan = build_plan();
    plan.require_feature(FEATURE);
    plan
}

/// Lists the JSON pointer of every object in `value` that has a fixed set of fields.
fn list_objects(value: &Value, pointer: &str) -> Vec<String> {
    let mut pointers = Vec::new();
    match value {
        Value::Object(fields) => {
            pointers.push(pointer.to_owned());
            for (name, field) in fields {
                // An enum is an object with one key, and a second key makes it malformed.
                let is_enum = ["install", "bundle"].contains(&name.as_str()) && field.is_object();
                if !FREE_FORM_FIELDS.contains(&name.as_str()) {
                    let below = list_objects(field, &format!("{pointer}/{name}"));
                    pointers.extend(below.into_iter().skip(usize::from(is_enum)));
                }
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                pointers.extend(list_objects(item, &format!("{pointer}/{index}")));
            }
        }
        _ => {}
    }
    pointers
}

#[test]
fn a_plan_with_no_features_is_stored_in_format_1_with_no_new_field() {
    let root = tempfile::tempdir().unwrap();
    let folder = RunFolder::at(root.path());
    let plan = build_plan();

    assert_eq!(folder.adopt(plan.clone()).unwrap(), plan);

    let stored: Value =
        serde_json::from_slice(&folder.file("plan.json").unwrap().unwrap()).unwrap();
    let fields: Vec<&str> = stored.as_object().unwrap().keys().map(String::as_str).collect();
    assert_eq!(stored["format"], 1);
    assert_eq!(
        fields.join(" "),
        "format id created_at mode trials resources arms scenarios graders regraded"
    );
}

#[test]
fn only_a_release_with_the_feature_reads_a_plan_that_requires_it() {
    let root = tempfile::tempdir().unwrap();
    let store = Store::at(root.path());
    let newer_folder = store.clone().with_features(with_feature()).run("run").unwrap();
    let plan = build_plan_with_feature();

    assert_eq!(newer_folder.adopt(plan.clone()).unwrap(), plan);
    let stored = newer_folder.file("plan.json").unwrap().unwrap();
    let stored: Value = serde_json::from_slice(&stored).unwrap();
    assert_eq!(stored["format"], 2);
    assert_eq!(stored["features"], json!([FEATURE]));

    let error = store.run("run").unwrap().plan().unwrap_err().to_string();
    let expected =
        "requires the feature time-travel, which this canarygrid lacks; upgrade canarygrid";
    assert!(error.ends_with(expected), "{error}");
}

#[test]
fn a_missing_feature_is_reported_before_the_fields_that_it_brings() {
    let mut plan = json!(build_plan_with_feature());
    plan["arms"][0]["year"] = json!(1985);

    let error = Plan::from_json(plan.to_string(), &Features::default()).unwrap_err();

    assert!(matches!(error, ReadJsonError::MissingFeatures(missing) if missing == with_feature()));
}

#[test]
fn features_reach_the_worker_and_tell_plans_apart() {
    let plan = build_plan_with_feature();
    assert_eq!(plan.validate(), Ok(()));

    let part = plan.cut_down_to(&plan.trials().next().unwrap());
    let received = Plan::from_json(json!(part).to_string(), &with_feature()).unwrap();
    assert_eq!(*received.features(), with_feature());

    assert_eq!(plan.difference(&build_plan_with_feature()), None);
    assert_eq!(plan.difference(&build_plan()).unwrap(), "it requires the feature time-travel");
    assert_eq!(build_plan().difference(&plan).unwrap(), "it requires no features");
}

#[test]
fn features_under_format_1_are_refused_because_release_0_1_0_would_ignore_them() {
    let mut plan = json!(build_plan_with_feature());
    plan["format"] = json!(1);

    let error = Plan::from_json(plan.to_string(), &with_feature()).unwrap_err();

    assert!(error.to_string().contains("must have format 2"), "{error}");
}

#[test]
fn an_unknown_field_anywhere_in_a_plan_is_refused_by_name() {
    let plan = json!(build_plan());
    let pointers = list_objects(&plan, "");
    assert!(pointers.contains(&"/arms/0/bundle/image".to_owned()), "{pointers:?}");

    for pointer in pointers {
        let mut newer = plan.clone();
        newer.pointer_mut(&pointer).unwrap()["novelty"] = json!([]);

        let error = Plan::from_json(newer.to_string(), &Features::default()).expect_err(&pointer);

        let message = error.to_string();
        assert!(message.contains("`novelty`"), "{pointer}: {message}");
        assert!(message.contains("a newer canarygrid probably wrote it"), "{pointer}: {message}");
    }
}

#[test]
fn a_stored_plan_is_called_damaged_only_if_it_is_malformed() {
    let root = tempfile::tempdir().unwrap();
    let path = root.path().join("plan.json");
    let folder = RunFolder::at(root.path());

    let mut newer = json!(build_plan());
    newer["arms"][1]["manifest"]["routes"] = json!({});
    std::fs::write(&path, newer.to_string()).unwrap();
    assert_eq!(
        folder.plan().unwrap_err().to_string(),
        format!(
            "cannot read {}: unknown field `routes` in the plan, at arms[1].manifest.routes; \
             a newer canarygrid probably wrote it, so upgrade canarygrid",
            path.display()
        )
    );

    for malformed in ["{", r#"{"format": 1}"#] {
        std::fs::write(&path, malformed).unwrap();
        assert!(matches!(folder.plan(), Err(StoreError::Damaged { .. })), "{malformed}");
    }
}

#[test]
fn anything_unknown_in_run_options_is_refused_by_name() {
    for options in [
        json!({"novelty": 1}),
        json!({"budget": {"novelty": 1}}),
        json!({"budget": {"per_trial": {"novelty": 1}}}),
        json!({"prices": {"model": {"input": 1, "output": 1, "novelty": 1}}}),
        json!({"needs": ["novelty"]}),
    ] {
        let message = RunOptions::from_json(options.to_string()).unwrap_err().to_string();
        assert!(message.contains("`novelty` in the run options"), "{message}");
    }
}

#[test]
fn stored_run_options_are_read_back() {
    let root = tempfile::tempdir().unwrap();
    let submission = RunFolder::at(root.path()).submission(1);
    let options = RunOptions { rounds: 2, priority: -1, ..RunOptions::default() };

    submission.begin(&options).unwrap();

    assert_eq!(json!(submission.options().unwrap()), json!(options));
}
