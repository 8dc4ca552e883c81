//! The grid against other people's programs. `make interop` installs them, and runs these.

use std::process::Command;

use crate::project::{Project, eventually};
use crate::servers::{Server, free_port};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

fn tool(name: &str) -> Command {
    Command::new(format!("{ROOT}/target/tools/interop/bin/{name}"))
}

fn output(command: &mut Command) -> String {
    let output = command.current_dir(ROOT).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
#[ignore = "needs SeaweedFS"]
fn two_coordinators_share_a_bucket_and_recover_from_it() {
    let mut project =
        Project::with_agent("sleep 1; echo ok > answer.txt", "grep -qx ok answer.txt");
    let identity = r#"{"name": "test", "credentials": [{"accessKey": "id", "secretKey": "s3-s3cret"}], "actions": ["Admin"]}"#;
    project.write("s3.json", &format!(r#"{{"identities": [{identity}]}}"#));
    let [s3, master, volume, filer] = [(); 4].map(|()| free_port());
    let arguments = format!(
        "server -dir=. -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.port={master} -volume.port={volume} -filer.port={filer} \
         -master.volumeSizeLimitMB=64 -s3 -s3.port={s3} -s3.port.iceberg=0 -s3.config=s3.json"
    );
    let weed = Server::listening(&project, s3, tool("weed").args(arguments.split_whitespace()));
    let variables = [
        ("AWS_ENDPOINT", &*weed.url()),
        ("AWS_ALLOW_HTTP", "true"),
        ("AWS_ACCESS_KEY_ID", "id"),
        ("AWS_SECRET_ACCESS_KEY", "wrong"),
    ];
    project.env.extend(variables.map(|(name, value)| (name, value.to_owned())));
    project
        .run("coordinator --listen 127.0.0.1:0 --store s3://runs/grid")
        .exits(4)
        .says("cannot use s3://runs/grid");
    project.env.push(("AWS_SECRET_ACCESS_KEY", "s3-s3cret".to_owned()));

    let mut redis = Server::redis(&project, free_port());
    let flags =
        format!("--store s3://runs/grid --lease 6s --redis redis://127.0.0.1:{}", redis.name);
    let coordinators = [(); 2].map(|()| Server::coordinator(&project, free_port(), &flags));
    let worker = Server::worker(&project, "w", &format!("--coordinator {}", coordinators[0].url()));
    project.env.push(("CANARYGRID_COORDINATOR", coordinators[1].url()));
    let run = "run --arm agent.yaml agent.yaml --scenario task --trials 4 --out run";
    project.run(&format!("{run} --detach")).exits(0);
    worker.wait_for("acknowledged");
    redis.kill();
    let _redis = Server::redis(&project, redis.name.parse().unwrap());
    project.run(run).exits(0).prints("8 trials: 8 passed");
    assert!(project.read("run/trials/agent#2/task/4/attempt-1/patch.diff").contains("+ok"));

    project.write("canarygrid.yaml", "retention: 1s");
    let sweeper = Server::coordinator(&project, free_port(), &flags);
    sweeper.wait_for("removed, being past retention");
    eventually(|| project.newest_run().is_null());
}

#[test]
#[ignore = "needs grpcurl"]
fn grpcurl_lists_and_calls_the_api() {
    let mut project = Project::new();
    project.env.extend([
        ("CANARYGRID_SUBMITTER_TOKEN", "t".to_owned()),
        ("CANARYGRID_TOKEN", "t".to_owned()),
    ]);
    let coordinator = project.join_a_grid("");
    let name = project.run("run --arm nop --detach").exits(0).stdout;
    let address = format!("127.0.0.1:{}", coordinator.name);
    let ask = |what: &str| {
        output(
            tool("grpcurl")
                .args(["-plaintext", "-H", "authorization: Bearer t", &address])
                .args(what.split(' ')),
        )
    };
    assert!(
        ask("list").contains("canarygrid.v1.Runs\ncanarygrid.v1.Workers\ngrpc.health.v1.Health")
    );
    assert!(ask("describe canarygrid.v1.Runs").contains("rpc Watch"));
    assert!(ask("canarygrid.v1.Runs/ListRuns").contains(name.trim()));
    assert!(ask("grpc.health.v1.Health/Check").contains("\"SERVING\""));
}

#[test]
#[ignore = "needs Helm"]
fn the_chart_lints_and_its_commands_are_ours() {
    let values = "deploy/helm --set image=example.com/canarygrid:1 --set store=s3://runs --set tls.secret=tls \
        --set worker.labels={gpu} --set worker.allow={egress} --set coordinator.config.retention=90d";
    assert!(
        output(tool("helm").args(["lint", "--strict"]).args(values.split_whitespace()))
            .contains("0 chart(s) failed")
    );
    let rendered = output(tool("helm").args(["template", "grid"]).args(values.split_whitespace()));
    let documents: Vec<serde_json::Value> = serde_saphyr::from_multiple(&rendered).unwrap();
    let containers = documents.iter().map(|it| &it["spec"]["template"]["spec"]["containers"][0]);
    let ours: Vec<_> = containers.filter(|it| it["image"] == "example.com/canarygrid:1").collect();
    assert_eq!(ours.len(), 2);
    for container in ours {
        let arguments: Vec<&str> =
            container["args"].as_array().unwrap().iter().map(|it| it.as_str().unwrap()).collect();
        // Every flag is parsed before the settings are read.
        Project::new().run(&arguments.join(" ")).exits(2).says("cannot read /etc/canarygrid/");
    }
}

#[test]
#[ignore = "needs actionlint"]
fn the_workflows_pass_actionlint() {
    let workflows = ["docs/examples", ".github"]
        .into_iter()
        .flat_map(|folder| std::fs::read_dir(format!("{ROOT}/{folder}/workflows")).unwrap());
    assert_eq!(output(tool("actionlint").args(workflows.map(|it| it.unwrap().path()))), "");
}
