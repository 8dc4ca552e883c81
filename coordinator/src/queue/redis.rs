//! The queue on Redis Streams, which any number of coordinators may share.
//!
//! Every operation is one call of `redis.lua`, so each is atomic and none blocks.

use std::sync::LazyLock;
use std::time::Duration;

use canarygrid_store::Halt;
use canarygrid_wire::Charge;
use redis::aio::{ConnectionManager, ConnectionManagerConfig};
use redis::{FromRedisValue, Script, ToRedisArgs};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::from_str;

use super::{
    AFTERGLOW, Board, Event, Job, KEPT_EVENTS, Opening, Presence, Queue, Renewal, Result,
    SittingId, Standing,
};

static SCRIPT: LazyLock<Script> = LazyLock::new(|| Script::new(include_str!("redis.lua")));

/// Starts every key. It names the layout, so releases that differ in that stay out of each other's way.
const PREFIX: &str = "{canarygrid:1}";
/// Opening a run of a million trials takes Redis some seconds.
const RESPONSE_TIMEOUT: Duration = Duration::from_secs(30);

pub(crate) struct RedisQueue(ConnectionManager);

impl RedisQueue {
    pub(crate) async fn connect(url: &str) -> Result<Self> {
        let config = ConnectionManagerConfig::new()
            .set_response_timeout(Some(RESPONSE_TIMEOUT))
            .set_max_delay(Duration::from_secs(1));
        Ok(Self(ConnectionManager::new_with_config(redis::Client::open(url)?, config).await?))
    }

    async fn call<T: FromRedisValue>(&self, operation: &str, with: impl ToRedisArgs) -> Result<T> {
        let mut call = SCRIPT.key(PREFIX);
        Ok(call.arg(operation).arg(with).invoke_async(&mut self.0.clone()).await?)
    }
}

fn text(value: &impl Serialize) -> String {
    serde_json::json!(value).to_string()
}

fn read_all<T: DeserializeOwned>(texts: &[String]) -> Result<Vec<T>> {
    texts.iter().map(|text| Ok(from_str(text)?)).collect()
}

fn millis(duration: Duration) -> u64 {
    duration.as_millis() as u64
}

#[tonic::async_trait]
impl Queue for RedisQueue {
    async fn open(&self, id: &SittingId, opening: Opening) -> Result<()> {
        let Opening { profile, waiting, held, spent } = opening;
        let sitting = (text(id), text(&profile), spent.tokens, spent.usd, held.len());
        let held = held.iter().map(|(job, owner, so_far)| {
            (&job.trial.arm, text(job), owner, so_far.tokens, so_far.usd)
        });
        let waiting = waiting.iter().map(|job| (&job.trial.arm, text(job)));
        self.call("open", (sitting, Vec::from_iter(held), Vec::from_iter(waiting))).await
    }

    async fn board(&self) -> Result<Board> {
        type Row = (String, String, Option<String>, u32, u32, Vec<(String, u32)>);
        let read = |(id, profile, halt, delayed, running, ready): Row| {
            let (profile, halt) = (from_str(&profile)?, halt.as_deref().map(from_str).transpose()?);
            let ready = ready.into_iter().collect();
            Ok((from_str(&id)?, Standing { profile, ready, delayed, running, halt }))
        };
        self.call::<Vec<Row>>("board", None::<u8>).await?.into_iter().map(read).collect()
    }

    async fn lease(&self, id: &SittingId, arm: &str, owner: &str) -> Result<Option<Job>> {
        let job: Option<String> = self.call("lease", (text(id), arm, owner)).await?;
        Ok(job.as_deref().map(from_str).transpose()?)
    }

    async fn renew(&self, id: &SittingId, job: &Job, owner: &str) -> Result<Renewal> {
        Ok(match self.call("renew", (text(id), &job.trial.arm, text(job), owner)).await? {
            Some(true) => Renewal::Held,
            Some(false) => Renewal::Lost,
            None => Renewal::Unknown,
        })
    }

    async fn reclaim(&self, id: &SittingId, term: Duration) -> Result<Vec<Job>> {
        read_all(&self.call::<Vec<String>>("reclaim", (text(id), millis(term))).await?)
    }

    async fn finish(
        &self,
        id: &SittingId,
        job: &Job,
        event: Option<Event>,
        retry: Option<Duration>,
    ) -> Result<bool> {
        let event = event.as_ref().map(text).unwrap_or_default();
        let retry = retry.map(|wait| (text(&job.next()), millis(wait)));
        self.call("finish", (text(id), &job.trial.arm, text(job), event, KEPT_EVENTS, retry)).await
    }

    async fn charge(
        &self,
        id: &SittingId,
        job: &Job,
        so_far: Charge,
    ) -> Result<Option<(bool, Charge)>> {
        let total: Option<(bool, u64, f64)> =
            self.call("charge", (text(id), text(job), so_far.tokens, so_far.usd)).await?;
        Ok(total.map(|(rose, tokens, usd)| (rose, Charge { tokens, usd })))
    }

    async fn halt(&self, id: &SittingId, halt: &Halt) -> Result<()> {
        self.call("halt", (text(id), text(halt))).await
    }

    async fn close(&self, id: &SittingId) -> Result<()> {
        self.call("close", (text(id), millis(AFTERGLOW))).await
    }

    async fn events(&self, id: &SittingId, cursor: u64) -> Result<(Vec<Event>, u64)> {
        let (events, cursor): (Vec<String>, u64) = self.call("events", (text(id), cursor)).await?;
        Ok((read_all(&events)?, cursor))
    }

    async fn announce(&self, worker: &Presence, term: Duration) -> Result<()> {
        self.call("announce", (&worker.id, text(worker), millis(term))).await
    }

    async fn roster(&self) -> Result<Vec<Presence>> {
        read_all(&self.call::<Vec<String>>("roster", None::<u8>).await?)
    }
}
