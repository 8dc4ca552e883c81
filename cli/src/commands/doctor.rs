use std::path::Path;

use canarygrid_analysis::Tier;
use canarygrid_report::{Cell, Document};
use canarygrid_wire::Mode;
use canarygrid_worker::{Engine, Installed, Installer};
use serde::Serialize;

use crate::arms::ChosenArm;
use crate::config::Config;
use crate::exit::{Exit, Result};
use crate::output::Format;

/// The base image and a few harness versions.
const COMFORTABLE_DISK_BYTES: u64 = 5 << 30;

#[derive(clap::Args)]
pub(super) struct Args {
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

#[derive(Serialize)]
struct Check {
    subject: String,
    state: State,
    /// With the cure, unless all is well.
    finding: String,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
enum State {
    Ok,
    Note,
    Problem,
}

fn check(subject: impl Into<String>, state: State, finding: impl ToString) -> Check {
    Check { subject: subject.into(), state, finding: finding.to_string() }
}

/// Changes nothing and spends nothing.
pub(super) async fn execute(args: &Args, config: &Config) -> Result<Exit> {
    let mut checks = Vec::new();
    let mut installed = Vec::new();
    match Engine::connect().await {
        Err(error) => checks.push(check("engine", State::Problem, error)),
        Ok(engine) => {
            let health = engine.health().await?;
            checks.push(match &health.fault {
                Some(fault) => check("engine", State::Problem, fault),
                None => check("engine", State::Ok, &health.description),
            });
            checks.extend(disk(
                "Docker's disk",
                &health.data_folder,
                "run `canarygrid harnesses prune`",
            ));
            let installer = Installer::new(engine, |_| {});
            checks.push(if installer.has_base_image().await? {
                check("base image", State::Ok, "built")
            } else {
                check(
                    "base image",
                    State::Note,
                    "not built yet; the first run builds it from a Debian mirror",
                )
            });
            installed = installer.inventory().await?;
            checks.push(check(
                "harness bundles",
                State::Ok,
                format!("{} installed; `canarygrid harnesses list` names them", installed.len()),
            ));
        }
    }
    checks.extend(disk(
        "this folder's disk",
        Path::new("."),
        "remove old runs, or use --out elsewhere",
    ));

    let mut providers: Vec<String> = config.provider_names().map(String::from).collect();
    for name in config.arms.keys() {
        let arm = ChosenArm::new(name, None, config.mode, config);
        checks.push(match &arm {
            Ok(arm) => bundle(arm, &installed),
            Err(failure) => check(format!("arm {name}"), State::Problem, &failure.message),
        });
        providers
            .extend(arm.ok().and_then(|arm| arm.provider).filter(|name| !providers.contains(name)));
    }
    for name in providers {
        checks.push(provider(&name, config).await);
    }

    let rows = checks.iter().map(|Check { subject, state, finding }| {
        let (word, tier) = match state {
            State::Ok => ("ok", Tier::Green),
            State::Note => ("note", Tier::Yellow),
            State::Problem => ("problem", Tier::Red),
        };
        vec![subject.into(), Cell::from(word).tinted(tier), finding.into()]
    });
    let mut document = Document::default();
    document.table(["check", "state", "finding"], rows);
    args.format.emit(&serde_json::json!({"format": 1, "checks": checks}), || document)?;
    Ok(if checks.iter().any(|check| check.state == State::Problem) {
        Exit::Infrastructure
    } else {
        Exit::Pass
    })
}

/// `None` for a folder that is not on this machine, as with a remote engine.
fn disk(subject: &str, folder: &Path, cure: &str) -> Option<Check> {
    let stats = rustix::fs::statvfs(folder).ok()?;
    let free = stats.f_bavail.saturating_mul(stats.f_frsize);
    let finding = format!("{:.1} GiB free", free as f64 / f64::from(1 << 30));
    Some(match free {
        COMFORTABLE_DISK_BYTES.. => check(subject, State::Ok, finding),
        _ => check(
            subject,
            if free < 1 << 30 { State::Problem } else { State::Note },
            format!("{finding}; {cure}"),
        ),
    })
}

fn bundle(arm: &ChosenArm, installed: &[Installed]) -> Check {
    let subject = format!("arm {}", arm.name);
    let is_here = installed
        .iter()
        .any(|it| it.harness == arm.manifest.name && Some(&it.version) == arm.version.as_ref());
    match arm.manifest.secrets.iter().find(|name| canarygrid_worker::from_env(name).is_none()) {
        Some(name) => check(subject, State::Problem, format!("it needs {name}; set it")),
        None if is_here || arm.manifest.install.is_none() => check(subject, State::Ok, "ready"),
        None => check(subject, State::Note, "its bundle is made by the next run that needs it"),
    }
}

/// Asks for the list of models, which is free.
async fn provider(name: &str, config: &Config) -> Check {
    let subject = format!("provider {name}");
    let trouble = if config.mode == Mode::Live { State::Problem } else { State::Note };
    let answer = match config.provider(name) {
        Ok(provider) => provider.ask("/models", None).await,
        Err(failure) => return check(subject, trouble, failure.message),
    };
    match answer {
        Ok(_) => check(subject, State::Ok, "it answers, and takes the key"),
        Err(why) if why.starts_with("it answered 404") => check(
            subject,
            State::Note,
            "it answers, but lists no models; check `base_url` if runs fail",
        ),
        Err(why) => check(subject, trouble, format!("{why}; check its `base_url` and key")),
    }
}
