//! This module describes the ways in which the mock provider can fail a call.

/// An error, as each vendor names it.
#[derive(Debug, Clone, Copy)]
pub(crate) struct MockError {
    pub(crate) status: u16,
    pub(crate) anthropic_type: &'static str,
    pub(crate) openai_code: &'static str,
    pub(crate) message: &'static str,
}

/// A way in which the provider fails to give its reply.
#[derive(Debug, Clone, Copy)]
pub(crate) enum MockFault {
    /// It answers with the error's status.
    Status(MockError),
    /// It answers with the error's status, and asks for a wait of this many seconds.
    RetryAfter(MockError, u64),
    /// It answers 200, and the stream holds the error. If no stream is asked for, it has a status.
    InStream(MockError),
    /// It answers 200, and the body is the error.
    InDocument(MockError),
    /// It sends nothing at all.
    NeverAnswers,
    /// It sends the start of its reply, and then nothing.
    Stalls,
    /// It sends the start of its reply, and closes the connection.
    BreaksOff,
}
