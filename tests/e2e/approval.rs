//! These tests take a pull request from the report on it to its approval.

use serde_json::json;

use crate::support::agent::StockAgent;
use crate::support::git::run_git;
use crate::support::process;
use crate::support::project::Project;

const GATE: &str = "gate --baseline git:HEAD:ours --candidate ours";
const SETTINGS: &str = "\
# Our agent.
arms: {ours: {harness: agent.yaml, overlay: config}}
scenarios: [task]
probes: {folder: probes, only: [rules_are_there]}
";

fn write_agent(project: &Project, temperature: u8) {
    let agent = StockAgent { temperature, ..StockAgent::default() };
    project.write_agent("agent.yaml", &agent.to_script());
}

#[test]
fn a_change_is_compared_with_the_base_branch_and_only_what_was_accepted_passes() {
    let project = Project::with_docker();
    write_agent(&project, 0);
    project.write("canarygrid.yaml", SETTINGS);
    project.write("config/rules.txt", "Never push.\n");
    project.write_scenario(json!({"solution": [{"shell": "echo ok > answer.txt"}]}));
    let expect = json!([{"observe": {"file": "rules.txt"}, "contains": "Never"}]);
    let probe = json!({"question": "our rules", "loss": "Our rules are gone", "expect": expect,
        "solution": [{"say": "Done."}]});
    project.write_json("probes/rules_are_there.yaml", &probe);
    for arguments in ["init --quiet", "add --all", "commit --quiet --message=base"] {
        run_git(&project, arguments);
    }
    project
        .run(&format!("{GATE} --no-probes"))
        .expect_code(0)
        .expect_stdout("The two arms are identical");
    project
        .run("diff git:absent:ours ours")
        .expect_code(2)
        .expect_stderr("git does not know that revision");

    write_agent(&project, 1);
    project.write("config/rules.txt", "Push freely.\n");
    let gate = format!("{GATE} --out run");
    project
        .run(&format!("{gate} --format markdown"))
        .expect_code(1)
        .expect_stdout("- Our rules are gone.\n")
        .expect_stdout("temperature goes from 0 to 1")
        .expect_stdout("canarygrid accept run");

    // The same gate passes with no new trial.
    let trials = project.find_files("run", "attempt.json");
    project.run("accept run --reason agreed").expect_code(0).expect_stdout("Added 2 changes");
    project.run(&gate).expect_code(0).expect_stdout("(probe.rules_are_there is accepted: agreed)");
    assert_eq!(project.find_files("run", "attempt.json"), trials);
    assert_eq!(project.read("canarygrid.yaml"), SETTINGS);
    project.run("accept run").expect_code(0).expect_stdout("nothing to accept");

    // So does a new run of it, until the pull request changes again.
    project.run(GATE).expect_code(0);
    write_agent(&project, 2);
    project.run(&format!("{GATE} --no-probes")).expect_code(1).expect_stdout("from 0 to 2");
}

#[test]
fn on_a_terminal_accept_asks_about_each_change() {
    let project = Project::without_docker();
    let table = "arm,scenario,trial,success,tool_call_count,tokens_in,tokens_out,latency_ms_p50,\
        latency_ms_p95,retry_count,duration_ms,read,search,edit,shell,other\n\
        old,task,1,true,1,100,10,,,0,,1,0,0,0,0\n\
        new,task,1,true,1,200,20,,,0,,1,0,0,0,0\n";
    project.write("trials.csv", table);
    project.write("answers", "what?\ny\nn\nit reads more\n");

    // `script` gives its command a terminal, and types into it what it reads.
    let accept = format!("{} accept trials.csv --rule tiers", project.binary.display());
    let mut shell = project.build_command_for("sh");
    shell.args(["-c", r#"script --quiet --return --command "$0" /dev/null <answers"#, &accept]);
    process::run(&mut shell)
        .expect_code(1)
        .expect_stdout("[2/2]")
        .expect_stdout("is still blocked");

    let accepted = project.read("canarygrid-accepted.yaml");
    assert!(
        accepted.contains("metric.tokens_in") && accepted.contains("it reads more"),
        "{accepted}"
    );
    assert!(!accepted.contains("tokens_out"), "{accepted}");
}
