//! This module has a model rewrite a commit's message as a task, if the user asks for that.

use canarygrid_gateway::Provider;

use super::candidate::Candidate;
use super::error::MiningError;
use crate::settings::Settings;

const MAX_SHOWN_CHARS: usize = 40_000;
const INSTRUCTIONS: &str = "You get the message of a commit, and the changes that it made to the \
    tests. Write the request that a colleague could have sent before that work began. Say what \
    behaviour is wanted, with every name that the message gives. Do not mention the commit or \
    the tests, and do not say how to implement it. Answer with the request alone.";

/// The model that rewrites prompts. It never sees a solution, so it cannot give one away.
pub(super) struct Rewriter {
    provider: Provider,
    model: String,
}

impl Rewriter {
    pub(super) fn new(settings: &Settings) -> Result<Self, MiningError> {
        let grader = settings.graders.judge.as_ref().ok_or(MiningError::NoModel)?;
        Ok(Self {
            provider: settings.build_provider(&grader.provider)?,
            model: grader.model.clone(),
        })
    }

    /// Puts the model's text before the commit's own, which may hold names that the tests need.
    pub(super) async fn rewrite(&self, candidate: &mut Candidate) -> Result<(), MiningError> {
        let Candidate { message, tests_patch, .. } = &candidate;
        let question = format!("Message:\n{message}\n\nTests:\n{tests_patch:.MAX_SHOWN_CHARS$}");
        let protocol = self.provider.model_protocol();
        let (path, request) = protocol.write_question(&self.model, INSTRUCTIONS, &question);
        let response = self.provider.ask(&path, Some(&request)).await;
        let text = protocol.read_reply(&response.map_err(MiningError::Rewriting)?).text();
        if text.trim().is_empty() {
            return Err(MiningError::Rewriting(format!("{} answered with no text", self.model)));
        }

        candidate.message = format!("{:.MAX_SHOWN_CHARS$}\n\nIn short: {message}", text.trim());
        candidate.rewritten_by = Some(self.model.clone());
        Ok(())
    }
}
