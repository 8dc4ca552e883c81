//! These benchmarks measure canarygrid's own overhead, by timing trials in which nothing happens.

use std::process::Command;

use crate::process::{Result, run, time_in_turns};
use crate::scratch::Scratch;

const CONCURRENT_TRIALS: usize = 4;
const ROUNDS: usize = 3;
const HARBOR_FOLDER: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/target/tools/harbor-cli");

pub(crate) fn compare_with_docker(scratch: &Scratch) -> Result {
    const TRIALS: usize = 48;
    scratch.write_no_op_scenario()?;
    let image = run(scratch.canarygrid("harnesses base-image"))?;
    let container = format!("docker run --rm --network none {} true", image.trim());
    let containers =
        format!("seq {TRIALS} | xargs --max-procs {CONCURRENT_TRIALS} -I% {container}");

    // The first trial prepares what the others reuse, so it is not timed.
    run(canarygrid_trials(scratch, "no-op", 1))?;
    let [our_seconds, docker_seconds] = time_in_turns(
        ROUNDS,
        [&|| canarygrid_trials(scratch, "no-op", TRIALS), &|| scratch.shell(&containers)],
    )?;

    let ms_per_trial = |seconds: f64| seconds * 1000.0 / (TRIALS * ROUNDS) as f64;
    println!(
        "  {:.0} ms a trial, and {:.0} ms bare: {:.2} times its time",
        ms_per_trial(our_seconds),
        ms_per_trial(docker_seconds),
        our_seconds / docker_seconds
    );
    Ok(())
}

pub(crate) fn compare_with_harbor(scratch: &Scratch) -> Result {
    const TRIALS: usize = 16;
    write_harbor_tasks(scratch)?;

    // The first trial of each tool builds the task's image, so it is not timed.
    run(canarygrid_trials(scratch, "default", 1))?;
    run(harbor_trials(scratch, "default", 1))?;
    let [our_seconds, default_seconds, tuned_seconds] = time_in_turns(
        1,
        [
            &|| canarygrid_trials(scratch, "default", TRIALS),
            &|| harbor_trials(scratch, "default", TRIALS),
            &|| harbor_trials(scratch, "tuned", TRIALS),
        ],
    )?;

    // Harbor exits with 0 even when its trials could not run, so its rewards are counted.
    let rewards = run(scratch.shell("cat jobs/*/*/verifier/reward.txt"))?;
    if rewards.lines().filter(|reward| *reward == "1").count() != 2 * TRIALS + 1 {
        return Err("not all of Harbor's trials were graded".into());
    }

    println!("  {TRIALS} trials in {our_seconds:.1} s");
    for (setting, seconds) in
        [("with its defaults", default_seconds), ("at its best", tuned_seconds)]
    {
        let ratio = seconds / our_seconds;
        println!("  Harbor {setting}: {seconds:.1} s, so {ratio:.1} times its throughput");
    }
    Ok(())
}

pub(crate) fn compare_diff_with_its_trials(scratch: &Scratch) -> Result {
    const ARMS: &str = "claude-code@2.1.59 claude-code@2.1.92";
    // These two versions differ, so `diff` exits with 1.
    let diff = || scratch.shell(&format!("\"$CANARYGRID\" diff {ARMS} --route proxy; test $? = 1"));
    let trials = || scratch.canarygrid(&format!("run --arm {ARMS} --scenario bug_fix"));

    // The first run installs both versions, so it is not timed.
    run(diff())?;
    let [diff_seconds, trial_seconds] = time_in_turns(ROUNDS, [&diff, &trials])?;
    println!(
        "  {:.1} s: {:.2} times the time of a trial of each",
        diff_seconds / ROUNDS as f64,
        diff_seconds / trial_seconds
    );
    Ok(())
}

/// Writes one task twice: `default` has Harbor's default settings, and `tuned` has its fastest.
fn write_harbor_tasks(scratch: &Scratch) -> Result {
    const FILES: [(&str, &str); 3] = [
        ("instruction.md", "Do nothing.\n"),
        ("environment/Dockerfile", "FROM canarygrid-base\nWORKDIR /app\n"),
        ("tests/test.sh", "#!/bin/bash\necho 1 >/logs/verifier/reward.txt\n"),
    ];
    for (path, text) in FILES {
        scratch.write(&format!("default/{path}"), text)?;
        scratch.write(&format!("tuned/{path}"), text)?;
    }

    scratch.write("default/task.toml", "schema_version = '1.4'\n")?;
    scratch.write(
        "tuned/task.toml",
        "schema_version = '1.4'\n[environment]\ndocker_image = 'canarygrid-base'\n",
    )?;
    scratch.write(
        "tuned/environment/docker-compose.yaml",
        "services: { main: { init: true, stop_grace_period: 0s } }\n",
    )
}

/// Builds the command with which canarygrid runs an agent that does nothing.
fn canarygrid_trials(scratch: &Scratch, scenario: &str, trials: usize) -> Command {
    scratch.canarygrid(&format!(
        "run --arm nop --scenario {scenario} --trials {trials} --jobs {CONCURRENT_TRIALS}"
    ))
}

/// Builds the command with which Harbor runs an agent that does nothing.
fn harbor_trials(scratch: &Scratch, task: &str, trials: usize) -> Command {
    let arguments = format!(
        "run --path {task} --agent nop --n-attempts {trials} --n-concurrent {CONCURRENT_TRIALS} \
         --jobs-dir jobs --job-name {task}-{trials}"
    );
    let mut command = scratch.command(&format!("{HARBOR_FOLDER}/bin/harbor"), &arguments);
    command
        .env("DOCKER_CONFIG", format!("{HARBOR_FOLDER}/docker"))
        .env("HOME", scratch.path("home"))
        .env("HARBOR_TELEMETRY", "0")
        .env("LITELLM_LOCAL_MODEL_COST_MAP", "True");
    command
}
