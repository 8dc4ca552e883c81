//! What it costs to run a trial in which nothing happens.

use crate::Result;
use crate::scratch::{Scratch, in_turn, run};

const AT_ONCE: usize = 4;
const HARBOR: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/target/tools/harbor-cli");

pub(crate) fn beside_docker(scratch: &Scratch) -> Result {
    const TRIALS: usize = 48;
    const ROUNDS: usize = 3;
    scratch.write("no-op/scenario.yaml", "prompt: Do nothing.\nsuccess: 'true'\n")?;
    let image = run(scratch.canarygrid("harnesses base-image"))?;
    let ours = |trials| {
        scratch.canarygrid(&format!(
            "run --arm nop --scenario no-op --trials {trials} --jobs {AT_ONCE}"
        ))
    };
    let bare = || {
        let each = format!("docker run --rm --network none {} true", image.trim());
        scratch.shell(&format!("seq {TRIALS} | xargs --max-procs {AT_ONCE} -I% {each}"))
    };
    run(ours(1))?;
    let [ours, bare] = in_turn(ROUNDS, [&|| ours(TRIALS), &bare])?;
    let [ours_ms, bare_ms] = [ours, bare].map(|total| total * 1000.0 / (TRIALS * ROUNDS) as f64);
    println!(
        "  {ours_ms:.0} ms a trial, and {bare_ms:.0} ms bare: {:.2} times its time",
        ours / bare
    );
    Ok(())
}

pub(crate) fn beside_harbor(scratch: &Scratch) -> Result {
    const TRIALS: usize = 16;
    for task in ["default", "tuned"] {
        scratch.write(&format!("{task}/instruction.md"), "Do nothing.\n")?;
        scratch.write(
            &format!("{task}/environment/Dockerfile"),
            "FROM canarygrid-base\nWORKDIR /app\n",
        )?;
        scratch.write(
            &format!("{task}/tests/test.sh"),
            "#!/bin/bash\necho 1 >/logs/verifier/reward.txt\n",
        )?;
    }
    scratch.write("default/task.toml", "schema_version = '1.4'\n")?;
    scratch.write(
        "tuned/task.toml",
        "schema_version = '1.4'\n[environment]\ndocker_image = 'canarygrid-base'\n",
    )?;
    scratch.write(
        "tuned/environment/docker-compose.yaml",
        "services: { main: { init: true, stop_grace_period: 0s } }\n",
    )?;

    let ours = |trials| {
        scratch.canarygrid(&format!(
            "run --arm nop --scenario default --trials {trials} --jobs {AT_ONCE}"
        ))
    };
    let theirs = |task: &str, trials| {
        let flags = format!("--agent nop --n-attempts {trials} --n-concurrent {AT_ONCE}");
        let arguments =
            format!("run --path {task} {flags} --jobs-dir jobs --job-name {task}-{trials}");
        let mut command = scratch.command(&format!("{HARBOR}/bin/harbor"), &arguments);
        command.env("DOCKER_CONFIG", format!("{HARBOR}/docker")).env("HOME", scratch.path("home"));
        command.env("HARBOR_TELEMETRY", "0").env("LITELLM_LOCAL_MODEL_COST_MAP", "True");
        command
    };
    run(ours(1))?;
    run(theirs("default", 1))?;
    let [ours, default, tuned] =
        in_turn(1, [&|| ours(TRIALS), &|| theirs("default", TRIALS), &|| theirs("tuned", TRIALS)])?;
    // Harbor exits with 0 when its trials break down.
    let rewards = run(scratch.shell("cat jobs/*/*/verifier/reward.txt"))?;
    if rewards.lines().filter(|reward| *reward == "1").count() != 2 * TRIALS + 1 {
        return Err("not all of Harbor's trials were graded".into());
    }
    println!("  {TRIALS} trials in {ours:.1} s");
    for (setting, theirs) in [("with its defaults", default), ("at its best", tuned)] {
        println!("  Harbor {setting}: {theirs:.1} s, so {:.1} times its throughput", theirs / ours);
    }
    Ok(())
}

pub(crate) fn diff_beside_its_trials(scratch: &Scratch) -> Result {
    const ARMS: &str = "claude-code@2.1.59 claude-code@2.1.92";
    let diff = || scratch.shell(&format!("\"$CANARYGRID\" diff {ARMS}; test $? = 1"));
    let trials = || scratch.canarygrid(&format!("run --arm {ARMS} --scenario bug_fix"));
    run(diff())?;
    let [diff, trials] = in_turn(3, [&diff, &trials])?;
    println!("  {:.1} s: {:.2} times the time of a trial of each", diff / 3.0, diff / trials);
    Ok(())
}
