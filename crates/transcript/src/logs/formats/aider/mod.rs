//! This module reads Aider's chat history, a Markdown file to which every session is appended.
//!
//! A line that starts with `####` is from the user, and one that starts with `> ` is a notice from
//! Aider itself. Every other line is part of a reply from the model.

mod actions;

pub(crate) use actions::add_aider_actions;
use canarygrid_wire::{Spend, UsageSource};

use crate::atif::{Speaker, split_input_tokens};
use crate::logs::builder::TranscriptBuilder;
use crate::logs::definition::{FileLayout, FormatDefinition, FormatReader, TextReader};
use crate::logs::session::Session;
use crate::time::parse_log_time;

pub(super) const FORMAT: FormatDefinition = FormatDefinition {
    name: "aider-history",
    reader: FormatReader::Text(TextReader { recognizes, read }),
    layout: FileLayout {
        extensions: &["md"],
        hidden_name_prefixes: &[".aider.chat.history"],
        ..FileLayout::NONE
    },
};

const SESSION_START: &str = "# aider chat started at ";

/// Each release announces its model with one of these, at the start and after `/model`.
const MODEL_LABELS: &[&str] = &["Main model: ", "Model: ", "Models: "];

/// This holds the lines of the current exchange, until a count of tokens ends it.
struct ChatReader<'a> {
    builder: TranscriptBuilder,
    user_lines: Vec<&'a str>,
    reply_lines: Vec<&'a str>,
    finished_replies: usize,
    current_model: Option<&'a str>,
    /// Before the user's first message, an unmarked line is part of the echoed command line.
    has_chat_started: bool,
}

fn recognizes(text: &str) -> bool {
    text.lines().any(|line| line.starts_with(SESSION_START))
}

fn read(text: &str) -> Vec<Session> {
    // The added newline lets a heading on the first line be found like any other.
    let text = format!("\n{text}");
    let heading = format!("\n{SESSION_START}");
    text.split(&heading).skip(1).map(read_session).collect()
}

/// Reads one session, whose text starts with the time from its heading.
fn read_session(history: &str) -> Session {
    let mut lines = history.lines();
    let mut reader = ChatReader::new();
    reader.builder.set_time(lines.next().and_then(|time| parse_log_time(time.trim())));
    for line in lines {
        reader.read_line(line);
    }

    // If no reply has a count of tokens, the session was cut short or reports no usage.
    if reader.finished_replies == 0 && !reader.reply_lines.is_empty() {
        reader.finish_reply(Spend::UNKNOWN);
    }
    add_aider_actions(history, &mut reader.builder.transcript.steps);
    Session::new(reader.builder.finish())
}

impl<'a> ChatReader<'a> {
    fn new() -> Self {
        Self {
            builder: TranscriptBuilder::new("aider", None),
            user_lines: Vec::new(),
            reply_lines: Vec::new(),
            finished_replies: 0,
            current_model: None,
            has_chat_started: false,
        }
    }

    fn read_line(&mut self, line: &'a str) {
        if let Some(message) = line.strip_prefix("####") {
            // Inside a reply this is the model's own Markdown heading, unless it ends in the two
            // spaces that Aider puts after the user's lines.
            if self.reply_lines.is_empty() || line.ends_with("  ") {
                self.user_lines.push(message.trim());
            } else {
                self.reply_lines.push(line);
            }
            self.has_chat_started = true;
        } else if let Some(counts) = line.strip_prefix("> Tokens: ") {
            self.finish_reply(parse_spend(counts));
        } else if let Some(notice) = line.strip_prefix("> ") {
            self.read_notice(notice);
        } else if self.is_part_of_reply(line) {
            self.reply_lines.push(line);
        }
    }

    fn read_notice(&mut self, notice: &'a str) {
        self.builder.note_version(notice.strip_prefix("Aider v").map(str::trim));
        if let Some(rest) = MODEL_LABELS.iter().find_map(|label| notice.strip_prefix(label)) {
            self.current_model = rest.split([' ', ',']).next();
            self.builder.note_model(self.current_model);
        }
    }

    fn is_part_of_reply(&self, line: &str) -> bool {
        let is_empty_notice = line.trim() == ">";
        let is_blank_before_reply = self.reply_lines.is_empty() && line.trim().is_empty();
        self.has_chat_started && !is_empty_notice && !is_blank_before_reply
    }

    /// Adds the user's message and the model's reply to the transcript.
    fn finish_reply(&mut self, spend: Spend) {
        let reply_key = self.finished_replies.to_string();
        self.builder.add_message(Speaker::User, self.user_lines.join("\n"));
        self.builder.append_reply_text(&reply_key, self.reply_lines.join("\n").trim());
        self.builder.reply_step(&reply_key).metrics = Some(spend.into());
        if self.current_model != self.builder.transcript.agent.model_name.as_deref() {
            self.builder.reply_step(&reply_key).model_name = self.current_model.map(String::from);
        }

        self.user_lines.clear();
        self.reply_lines.clear();
        self.finished_replies += 1;
        // The history has a time only for the start of a session.
        self.builder.set_time(None);
    }
}

/// Parses counts such as `12k sent, 1.5k cache hit, 340 received`. They are marked as estimates,
/// because Aider rounds them, and guesses them when it streams.
fn parse_spend(counts: &str) -> Spend {
    let input = find_count(counts, " sent");
    let output = find_count(counts, " received");
    let (Some(input @ 1..), Some(output)) = (input, output) else { return Spend::UNKNOWN };

    let cache_read = find_count(counts, " cache hit");
    let cache_write = find_count(counts, " cache write");
    let usage = split_input_tokens(input, cache_read, cache_write, output);
    Spend { usage, source: UsageSource::Estimated }
}

/// Returns the number that stands before `label`.
fn find_count(counts: &str, label: &str) -> Option<u64> {
    let (before_label, _) = counts.split_once(label)?;
    let number = before_label.rsplit(' ').next()?;
    match number.strip_suffix('k') {
        Some(thousands) => Some((thousands.parse::<f64>().ok()? * 1000.0).round() as u64),
        None => number.replace(',', "").parse().ok(),
    }
}
