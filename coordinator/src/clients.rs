//! The `Runs` service.

use std::sync::Arc;

use canarygrid_proto::runs_server::Runs;
use canarygrid_proto::{
    CancelRequest, CancelResponse, Progress, PutInputRequest, PutInputResponse, SubmitRequest,
    SubmitResponse, WatchRequest,
};
use canarygrid_scenarios::Tree;
use canarygrid_store::{Plan, RunFolder, StoreError, Trial};
use futures::StreamExt;
use futures::stream::BoxStream;
use tonic::{Request, Response, Status, Streaming};

use crate::grid::{Grid, on_disk};
use crate::run::Run;

pub(crate) struct Clients(pub(crate) Arc<Grid>);

#[tonic::async_trait]
impl Runs for Clients {
    type WatchStream = BoxStream<'static, Result<Progress, Status>>;

    async fn put_input(
        &self,
        request: Request<Streaming<PutInputRequest>>,
    ) -> Result<Response<PutInputResponse>, Status> {
        let mut chunks = request.into_inner();
        let PutInputRequest { run, data: mut packed } = chunks.message().await?.unwrap_or_default();
        let folder = self.0.folder(&run)?;
        while let Some(chunk) = chunks.message().await? {
            packed.extend(chunk.data);
            if packed.len() as u64 > Tree::MAX_PACKED_BYTES {
                return Err(Status::invalid_argument(format!(
                    "an input may hold {} bytes",
                    Tree::MAX_PACKED_BYTES
                )));
            }
        }
        let digest = on_disk(move || folder.put_input(&packed)).await?;
        Ok(Response::new(PutInputResponse { digest: digest.to_string() }))
    }

    async fn submit(
        &self,
        request: Request<SubmitRequest>,
    ) -> Result<Response<SubmitResponse>, Status> {
        let SubmitRequest { run: name, plan_json, rounds } = request.into_inner();
        let folder = self.0.folder(&name)?;
        let asked: Plan = serde_json::from_str(&plan_json)
            .map_err(|error| Status::invalid_argument(format!("the plan: {error}")))?;
        asked.validate().map_err(Status::invalid_argument)?;
        if let Some(digest) = asked.inputs().find(|digest| !folder.has_input(digest)) {
            return Err(Status::failed_precondition(format!(
                "the input {digest} is missing; send it with PutInput"
            )));
        }

        let (store, offered) = (folder.clone(), asked.clone());
        let (plan, unfinished) = on_disk(move || {
            let plan = store.adopt(offered)?;
            unfinished(&store, &plan, rounds).map(|trials| (plan, trials))
        })
        .await?;
        if let Some(difference) = plan.difference(&asked) {
            return Err(Status::failed_precondition(format!(
                "{name} holds a different run: {difference}"
            )));
        }
        let response = SubmitResponse {
            planned: plan.trials_within(rounds).count() as u32,
            queued: unfinished.len() as u32,
        };
        self.0.start(Run { name, folder, plan, state: Default::default() }, unfinished)?;
        Ok(Response::new(response))
    }

    async fn watch(
        &self,
        request: Request<WatchRequest>,
    ) -> Result<Response<Self::WatchStream>, Status> {
        Ok(Response::new(self.0.run(&request.get_ref().run)?.watch().map(Ok).boxed()))
    }

    async fn cancel(
        &self,
        request: Request<CancelRequest>,
    ) -> Result<Response<CancelResponse>, Status> {
        self.0.cancel(&self.0.run(&request.get_ref().run)?, None);
        Ok(Response::new(CancelResponse {}))
    }
}

fn unfinished(folder: &RunFolder, plan: &Plan, rounds: u32) -> Result<Vec<Trial>, StoreError> {
    let mut unfinished = Vec::new();
    for trial in plan.trials_within(rounds) {
        if folder.result(&trial)?.is_none() {
            unfinished.push(trial);
        }
    }
    Ok(unfinished)
}
