//! This module is the `Probes` service, which keeps a client's probe findings with its run.

use std::sync::Arc;

use canarygrid_proto::probes_server::Probes;
use canarygrid_proto::{PutFindingsRequest, PutFindingsResponse};
use serde_json::{Map, Value};
use tonic::{Request, Response, Status};

use super::transfer::GrpcResult;
use crate::state::CoordinatorState;
use crate::store_calls::call_store;
use crate::submissions;

/// The server side of the `Probes` service.
pub(crate) struct ProbesService {
    state: Arc<CoordinatorState>,
}

impl ProbesService {
    pub(crate) fn new(state: Arc<CoordinatorState>) -> Self {
        Self { state }
    }
}

#[tonic::async_trait]
impl Probes for ProbesService {
    async fn put_findings(
        &self,
        request: Request<PutFindingsRequest>,
    ) -> GrpcResult<PutFindingsResponse> {
        let PutFindingsRequest { run, arms_json } = request.into_inner();
        let arms: Map<String, Value> = serde_json::from_str(&arms_json)
            .map_err(|error| Status::invalid_argument(format!("arms_json: {error}")))?;

        let submission = submissions::load_latest(&self.state, &run).await?;
        call_store(move || submission.run_folder.probes().put(&arms)).await?;
        Ok(Response::new(PutFindingsResponse {}))
    }
}
