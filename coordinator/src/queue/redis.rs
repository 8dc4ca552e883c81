//! This module holds the queue in Redis Streams, where any number of coordinators may share it.
//!
//! Every operation is one call of `redis.lua`, so each is atomic and none blocks. That script
//! describes the keys. This module only encodes its arguments and decodes its replies.

use std::sync::LazyLock;
use std::time::Duration;

use canarygrid_store::{Halt, Requirement};
use canarygrid_wire::Charge;
use redis::aio::{ConnectionManager, ConnectionManagerConfig};
use redis::{FromRedisValue, Script, ToRedisArgs};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::interface::{CLOSED_RETENTION, ChargeReceipt, MAX_EVENTS, Queue, QueueResult, Renewal};
use super::records::{
    AttemptEvent, Job, QueueSnapshot, QueueStatus, RemainingWork, RunningJob, SchedulingProfile,
    SubmissionId, WorkerInfo,
};

static SCRIPT: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("redis.lua")));

/// Every key starts with this. The number is the version of the key layout, so that releases with
/// different layouts do not read each other's keys.
const KEY_PREFIX: &str = "{canarygrid:1}";
/// Redis needs several seconds to open a run of a million trials.
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(30);
const MAX_RECONNECT_DELAY: Duration = Duration::from_secs(1);
const NO_ARGUMENTS: Option<u8> = None;

/// In Redis, a submission that requires features also requires this label.
///
/// A coordinator of release 0.1.0 ignores `features`. It would choose such a submission for its
/// workers again and again, fail to read the plan each time, and leave other runs waiting. It does
/// respect labels, and no worker has this one, because a command line cannot hold a NUL character.
const NEWER_RELEASE_LABEL: &str = "\0requires-features";

/// One submission in the script's reply to `snapshot`. The values are its id, profile and halt as
/// JSON, the counts of its delayed and running jobs, and the count of ready jobs for each arm.
type SnapshotRow = (String, String, Option<String>, u32, u32, Vec<(String, u32)>);

/// A [`Queue`] in Redis. It connects again by itself after an outage.
pub(crate) struct RedisQueue {
    connection: ConnectionManager,
}

impl RedisQueue {
    pub(crate) async fn connect(url: &str) -> QueueResult<Self> {
        let config = ConnectionManagerConfig::new()
            .set_response_timeout(Some(RESPONSE_TIMEOUT))
            .set_max_delay(MAX_RECONNECT_DELAY);
        let client = redis::Client::open(url)?;
        Ok(Self { connection: ConnectionManager::new_with_config(client, config).await? })
    }

    /// Calls one operation of the script. Tuples and lists among the arguments are flattened, and
    /// `None` is left out.
    async fn call<T: FromRedisValue>(
        &self,
        operation: &str,
        arguments: impl ToRedisArgs,
    ) -> QueueResult<T> {
        let mut invocation = SCRIPT.key(KEY_PREFIX);
        invocation.arg(operation).arg(arguments);
        Ok(invocation.invoke_async(&mut self.connection.clone()).await?)
    }
}

#[tonic::async_trait]
impl Queue for RedisQueue {
    async fn open(&self, id: &SubmissionId, work: RemainingWork) -> QueueResult<()> {
        let RemainingWork { profile, waiting, running, spent } = work;
        let header = (encode(id), encode_profile(profile), spent.tokens, spent.usd, running.len());
        let running: Vec<_> = running
            .iter()
            .map(|RunningJob { job, owner, spent }| {
                (&job.trial.arm, encode(job), owner, spent.tokens, spent.usd)
            })
            .collect();
        let waiting: Vec<_> = waiting.iter().map(|job| (&job.trial.arm, encode(job))).collect();

        self.call("open", (header, running, waiting)).await
    }

    async fn snapshot(&self) -> QueueResult<QueueSnapshot> {
        let rows: Vec<SnapshotRow> = self.call("snapshot", NO_ARGUMENTS).await?;

        let mut snapshot = QueueSnapshot::new();
        for (id, profile, halt, delayed, running, ready) in rows {
            let status = QueueStatus {
                profile: decode_profile(&profile)?,
                ready: ready.into_iter().collect(),
                delayed,
                running,
                halt: halt.as_deref().map(decode).transpose()?,
            };
            snapshot.insert(decode(&id)?, status);
        }
        Ok(snapshot)
    }

    async fn lease(&self, id: &SubmissionId, arm: &str, owner: &str) -> QueueResult<Option<Job>> {
        let job: Option<String> = self.call("lease", (encode(id), arm, owner)).await?;
        job.as_deref().map(decode).transpose()
    }

    async fn renew(&self, id: &SubmissionId, job: &Job, owner: &str) -> QueueResult<Renewal> {
        let arguments = (encode(id), &job.trial.arm, encode(job), owner);
        match self.call("renew", arguments).await? {
            Some(true) => Ok(Renewal::Renewed),
            Some(false) => Ok(Renewal::Lost),
            None => Ok(Renewal::UnknownSubmission),
        }
    }

    async fn reclaim(&self, id: &SubmissionId, lease_duration: Duration) -> QueueResult<Vec<Job>> {
        let arguments = (encode(id), to_millis(lease_duration));
        let jobs: Vec<String> = self.call("reclaim", arguments).await?;
        decode_all(&jobs)
    }

    async fn finish(
        &self,
        id: &SubmissionId,
        job: &Job,
        event: Option<AttemptEvent>,
        retry_delay: Option<Duration>,
    ) -> QueueResult<bool> {
        let event = event.as_ref().map(encode).unwrap_or_default();
        let retry = retry_delay.map(|delay| (encode(&job.next_attempt()), to_millis(delay)));
        let arguments = (encode(id), &job.trial.arm, encode(job), event, MAX_EVENTS, retry);
        self.call("finish", arguments).await
    }

    async fn charge(
        &self,
        id: &SubmissionId,
        job: &Job,
        so_far: Charge,
    ) -> QueueResult<Option<ChargeReceipt>> {
        let arguments = (encode(id), encode(job), so_far.tokens, so_far.usd);
        let reply: Option<(bool, u64, f64)> = self.call("charge", arguments).await?;
        Ok(reply.map(|(has_increased, tokens, usd)| ChargeReceipt {
            has_increased,
            run_total: Charge { tokens, usd },
        }))
    }

    async fn halt(&self, id: &SubmissionId, halt: &Halt) -> QueueResult<()> {
        self.call("halt", (encode(id), encode(halt))).await
    }

    async fn close(&self, id: &SubmissionId) -> QueueResult<()> {
        self.call("close", (encode(id), to_millis(CLOSED_RETENTION))).await
    }

    async fn events(
        &self,
        id: &SubmissionId,
        cursor: u64,
    ) -> QueueResult<(Vec<AttemptEvent>, u64)> {
        let (events, next_cursor): (Vec<String>, u64) =
            self.call("events", (encode(id), cursor)).await?;
        Ok((decode_all(&events)?, next_cursor))
    }

    async fn announce_worker(&self, worker: &WorkerInfo, listed_for: Duration) -> QueueResult<()> {
        self.call("announce_worker", (&worker.id, encode(worker), to_millis(listed_for))).await
    }

    async fn list_workers(&self) -> QueueResult<Vec<WorkerInfo>> {
        let workers: Vec<String> = self.call("list_workers", NO_ARGUMENTS).await?;
        decode_all(&workers)
    }
}

fn encode_profile(mut profile: SchedulingProfile) -> String {
    if !profile.features.is_empty() {
        profile.requirements.insert(Requirement::Label(NEWER_RELEASE_LABEL.to_owned()));
    }
    encode(&profile)
}

fn decode_profile(json: &str) -> QueueResult<SchedulingProfile> {
    let mut profile: SchedulingProfile = decode(json)?;
    if !profile.features.is_empty() {
        profile.requirements.remove(&Requirement::Label(NEWER_RELEASE_LABEL.to_owned()));
    }
    Ok(profile)
}

fn encode(value: &impl Serialize) -> String {
    serde_json::json!(value).to_string()
}

fn decode<T: DeserializeOwned>(json: &str) -> QueueResult<T> {
    Ok(serde_json::from_str(json)?)
}

fn decode_all<T: DeserializeOwned>(documents: &[String]) -> QueueResult<Vec<T>> {
    documents.iter().map(|json| decode(json)).collect()
}

fn to_millis(duration: Duration) -> u64 {
    duration.as_millis() as u64
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn records_with_no_features_are_encoded_as_release_0_1_0_encodes_them() {
        assert_eq!(
            encode_profile(SchedulingProfile::default()),
            r#"{"priority":0,"needs":[],"installs":[]}"#
        );
        assert_eq!(
            encode(&WorkerInfo::default()),
            r#"{"id":"","name":"","slots":0,"busy":0,"draining":false,"offers":[],"installed":[]}"#
        );
    }

    #[test]
    fn release_0_1_0_sees_features_as_a_label_that_no_worker_has() {
        let features = ["time-travel"].into_iter().collect();
        let profile = SchedulingProfile { features, ..SchedulingProfile::default() };

        let json = encode_profile(profile.clone());

        assert!(json.contains(r#""needs":[{"label":"\u0000requires-features"}]"#), "{json}");
        assert_eq!(decode_profile(&json).unwrap(), profile);
    }
}
