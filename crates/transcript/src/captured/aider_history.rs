//! Aider's chat history as a transcript: every session that was appended to the file.

use canarygrid_wire::{Source, Spend};

use super::Session;
use super::draft::Draft;
use super::events::time;
use crate::native::attach;
use crate::usage::split_input;
use crate::{Speaker, aider};

const SESSION_START: &str = "# aider chat started at ";

pub(super) fn recognizes(text: &str) -> bool {
    text.lines().any(|line| line.starts_with(SESSION_START))
}

pub(super) fn read(text: &str) -> Vec<Session> {
    format!("\n{text}").split(&format!("\n{SESSION_START}")).skip(1).map(read_session).collect()
}

fn read_session(history: &str) -> Session {
    let mut lines = history.lines();
    let mut draft = Draft::new("aider", None);
    draft.set_clock(lines.next().and_then(|start| time(start.trim())));
    let (mut asked, mut said) = (Vec::new(), Vec::new());
    // Until the first message, an unmarked line is part of the echoed command line.
    let mut chatting = false;
    for (number, line) in lines.enumerate() {
        if let Some(request) = line.strip_prefix("####") {
            // Inside a reply, this is the model's own Markdown heading.
            let is_the_users = said.is_empty() || line.ends_with("  ");
            if is_the_users {
                asked.push(request.trim())
            } else {
                said.push(line)
            }
            chatting = true;
        } else if let Some(counts) = line.strip_prefix("> Tokens: ") {
            end_reply(&mut draft, number, [&mut asked, &mut said], spend(counts));
        } else if let Some(notice) = line.strip_prefix("> ") {
            let model = notice.strip_prefix("Main model: ").or(notice.strip_prefix("Model: "));
            let version = notice.strip_prefix("Aider v").map(str::trim);
            draft.describe(version, model.and_then(|model| model.split(' ').next()));
        } else if chatting && line.trim() != ">" && !(said.is_empty() && line.trim().is_empty()) {
            said.push(line);
        }
    }
    // With no reply at all, the session was cut short or reports no usage.
    if !said.is_empty() && !draft.trajectory.has_replies() {
        end_reply(&mut draft, 0, [&mut asked, &mut said], Spend::UNKNOWN);
    }
    attach(aider::actions(history), &mut draft.trajectory.steps);
    Session::new(draft.finish())
}

fn end_reply(draft: &mut Draft, number: usize, pending: [&mut Vec<&str>; 2], spend: Spend) {
    let [asked, said] = pending.map(|lines| std::mem::take(lines).join("\n"));
    let reply = number.to_string();
    draft.hear(Speaker::User, asked);
    draft.say(&reply, said.trim());
    draft.reply(&reply).metrics = Some(spend.into());
    // The history dates only the start of a session.
    draft.set_clock(None);
}

/// Reads `12k sent, 1.5k cache hit, 340 received`. Aider rounds, and guesses when it streams.
fn spend(counts: &str) -> Spend {
    let count = |label: &str| {
        let figure = counts.split_once(label)?.0.rsplit(' ').next()?;
        match figure.strip_suffix('k') {
            Some(thousands) => Some((thousands.parse::<f64>().ok()? * 1000.0).round() as u64),
            None => figure.replace(',', "").parse().ok(),
        }
    };
    count(" sent").zip(count(" received")).map_or(Spend::UNKNOWN, |(input, output)| Spend {
        usage: split_input(input, count(" cache hit"), count(" cache write"), output),
        source: Source::Estimated,
    })
}
