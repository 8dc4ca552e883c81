//! Harbor's task folders, read as they are.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde_json::json;

use crate::{Definition, HostRule, Tree};

pub(crate) const TASK: &str = "task.toml";
pub(crate) const INSTRUCTION: &str = "instruction.md";
const NO_TIMEOUT_SECONDS: f64 = 7.0 * 24.0 * 3600.0;

/// What a Harbor task asks for beyond a [`Definition`].
#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct HarborTask {
    pub workdir: Option<String>,
    pub cpus: Option<f64>,
    pub memory_mb: Option<u32>,
    pub agent: Phase,
    pub verifier: Phase,
    /// For the reference solution alone.
    pub solution_env: BTreeMap<String, String>,
}

#[derive(Debug, Clone)]
#[non_exhaustive]
pub struct Phase {
    /// A name or a number. The default is the image's user.
    pub user: Option<String>,
    /// A value may be `${NAME}` or `${NAME:-default}`.
    pub env: BTreeMap<String, String>,
    pub network: Vec<HostRule>,
}

/// Harbor ignores keys that it does not know, and so must we.
#[derive(Default, Deserialize)]
#[serde(default)]
struct File {
    agent: Section,
    verifier: Section,
    solution: Section,
    environment: Section,
    steps: Option<toml::Value>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Section {
    timeout_sec: Option<f64>,
    user: Option<toml::Value>,
    env: BTreeMap<String, String>,
    network_mode: Option<NetworkMode>,
    allowed_hosts: Vec<HostRule>,
    allow_internet: Option<bool>,
    docker_image: Option<String>,
    workdir: Option<String>,
    cpus: Option<f64>,
    memory_mb: Option<u32>,
    memory: Option<String>,
    gpus: Option<u32>,
    os: Option<String>,
    tpu: Option<toml::Value>,
    mcp_servers: Vec<toml::Value>,
    healthcheck: Option<toml::Value>,
    skills_dir: Option<String>,
    environment: Option<toml::Value>,
    environment_mode: Option<String>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "kebab-case")]
enum NetworkMode {
    Public,
    NoNetwork,
    Allowlist,
}

pub(crate) fn read(files: &Tree) -> Result<(Definition, HarborTask), String> {
    let text = |name: &str| {
        let bytes = files.file(name).ok_or_else(|| format!("a Harbor task needs {name}"))?;
        let text =
            str::from_utf8(bytes).map_err(|error| format!("{name}: {error}; save it as UTF-8"))?;
        Ok::<_, String>(text.trim_start_matches('\u{feff}'))
    };
    let file: File = toml::from_str(text(TASK)?).map_err(|error| error.to_string())?;
    if let Some(feature) = file.missing_feature(files) {
        return Err(format!(
            "the task uses {feature}, which canarygrid lacks; leave this task out"
        ));
    }
    let File { agent, verifier, solution, environment, .. } = file;
    text("tests/test.sh")?;
    if environment.docker_image.is_none() {
        text("environment/Dockerfile")?;
    }

    let phase = |section: &Section| Phase {
        user: section
            .user
            .as_ref()
            .map(|user| user.as_str().map_or_else(|| user.to_string(), String::from)),
        env: environment
            .env
            .iter()
            .chain(&section.env)
            .map(|(name, value)| (name.clone(), value.clone()))
            .collect(),
        network: section
            .network()
            .or_else(|| environment.network())
            .unwrap_or_else(any_public_host),
    };
    let milliseconds = |seconds: f64| format!("{}ms", (seconds * 1000.0) as u64);
    let definition = json!({
        "description": "A Harbor task.",
        "prompt": without_canary(text(INSTRUCTION)?),
        "success": "/tests/test.sh",
        "timeout": milliseconds(agent.timeout_sec.unwrap_or(NO_TIMEOUT_SECONDS)),
        "check_timeout": milliseconds(verifier.timeout_sec.unwrap_or(600.0)),
        "solution": files.file("solution/solve.sh").map(|_| json!([{"shell": "/solution/solve.sh"}])),
        "environment": {"image": environment.docker_image},
        "network": phase(&agent).network,
    });
    let task = HarborTask {
        agent: phase(&agent),
        verifier: phase(&verifier),
        memory_mb: environment
            .memory_mb
            .map(Ok)
            .or_else(|| environment.memory.as_deref().map(megabytes))
            .transpose()?,
        solution_env: solution.env,
        cpus: environment.cpus,
        workdir: environment.workdir,
    };
    Ok((serde_json::from_value(definition).map_err(|error| error.to_string())?, task))
}

impl File {
    fn missing_feature(&self, files: &Tree) -> Option<&'static str> {
        let Self { environment, verifier, steps, .. } = self;
        let has_compose = ["yaml", "yml"]
            .iter()
            .any(|ending| files.file(format!("environment/docker-compose.{ending}")).is_some());
        let features = [
            (has_compose, "Compose services (environment/docker-compose.yaml)"),
            (steps.is_some(), "several steps ([[steps]])"),
            (
                environment.gpus.unwrap_or(0) > 0 || environment.tpu.is_some(),
                "accelerators (environment.gpus or tpu)",
            ),
            (!environment.mcp_servers.is_empty(), "MCP servers (environment.mcp_servers)"),
            (environment.healthcheck.is_some(), "a health check (environment.healthcheck)"),
            (environment.skills_dir.is_some(), "a skills folder (environment.skills_dir)"),
            (
                environment.os.as_ref().is_some_and(|os| os != "linux"),
                "another system than Linux (environment.os)",
            ),
            (
                verifier.environment.is_some()
                    || verifier.environment_mode.as_deref() == Some("separate"),
                "a separate verifier image",
            ),
        ];
        features.into_iter().find_map(|(is_used, name)| is_used.then_some(name))
    }
}

impl Section {
    fn network(&self) -> Option<Vec<HostRule>> {
        let older = self
            .allow_internet
            .map(|allowed| if allowed { NetworkMode::Public } else { NetworkMode::NoNetwork });
        Some(match self.network_mode.or(older)? {
            NetworkMode::Public => any_public_host(),
            NetworkMode::NoNetwork => Vec::new(),
            NetworkMode::Allowlist => {
                self.allowed_hosts.iter().filter(|rule| !rule.is_private()).cloned().collect()
            }
        })
    }
}

fn any_public_host() -> Vec<HostRule> {
    HostRule::try_from("*".to_owned()).into_iter().collect()
}

fn megabytes(size: &str) -> Result<u32, String> {
    let scaled = |(unit, factor): (char, f64)| {
        Some(size.trim().to_uppercase().strip_suffix(unit)?.parse::<f64>().ok()? * factor)
    };
    let megabytes = [('G', 1024.0), ('M', 1.0), ('K', 1.0 / 1024.0)].into_iter().find_map(scaled);
    megabytes
        .map(|megabytes| megabytes as u32)
        .ok_or_else(|| format!("`environment.memory` is {size:?}; write it like 2G or 512M"))
}

/// Benchmarks open an instruction with a marker for keeping it out of training data.
fn without_canary(instruction: &str) -> String {
    let is_marker = |line: &&str| {
        line.trim_start().starts_with(['#', '<']) && line.to_lowercase().contains("canary")
    };
    instruction
        .lines()
        .skip_while(is_marker)
        .skip_while(|line| line.trim().is_empty())
        .collect::<Vec<_>>()
        .join("\n")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Entry;

    fn task(toml: &str) -> Result<(Definition, HarborTask), String> {
        let mut files = Tree::default();
        let instruction = "<!-- canary GUID -->\r\n\r\nDo it.\r\n";
        for (path, text) in [
            (TASK, toml),
            (INSTRUCTION, instruction),
            ("tests/test.sh", ""),
            ("environment/Dockerfile", ""),
        ] {
            files.insert(path, Entry::text(text));
        }
        read(&files)
    }

    #[test]
    fn older_spellings_and_each_phases_network_are_read() {
        let toml = "version = '1.0'\n[environment]\nmemory = '2G'\nallow_internet = false\ncpus = 1\n[verifier]\nnetwork_mode = 'public'\nuser = 7";
        let (definition, task) = task(toml).unwrap();
        assert_eq!(
            (definition.prompt.as_str(), task.memory_mb, task.verifier.user.as_deref()),
            ("Do it.", Some(2048), Some("7"))
        );
        assert_eq!((definition.network, task.verifier.network), (Vec::new(), any_public_host()));
    }

    #[test]
    fn a_missing_feature_is_refused_by_name() {
        assert!(task("[environment]\ngpus = 1").unwrap_err().contains("environment.gpus"));
        assert!(task("[[steps]]\nname = 'a'").unwrap_err().contains("[[steps]]"));
    }
}
