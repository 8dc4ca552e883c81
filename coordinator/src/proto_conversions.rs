//! This module converts trials and leases between their gRPC messages and the coordinator's types.

use canarygrid_proto as proto;
use canarygrid_store::Trial;

use crate::queue::{Job, SubmissionId};

pub(crate) fn trial_from_proto(trial: proto::Trial) -> Trial {
    Trial { arm: trial.arm, scenario: trial.scenario, number: trial.number }
}

pub(crate) fn trial_to_proto(trial: Trial) -> proto::Trial {
    proto::Trial { arm: trial.arm, scenario: trial.scenario, number: trial.number }
}

pub(crate) fn submission_of_lease(lease: &proto::Lease) -> SubmissionId {
    SubmissionId { run: lease.run.clone(), number: lease.sitting }
}

pub(crate) fn job_of_lease(lease: &proto::Lease) -> Job {
    let trial = trial_from_proto(lease.trial.clone().unwrap_or_default());
    Job { trial, attempt: lease.attempt }
}

pub(crate) fn lease_to_proto(id: &SubmissionId, job: &Job) -> proto::Lease {
    proto::Lease {
        run: id.run.clone(),
        sitting: id.number,
        trial: Some(trial_to_proto(job.trial.clone())),
        attempt: job.attempt,
    }
}
