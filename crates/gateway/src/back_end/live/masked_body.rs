//! This module masks the provider's key in a body that arrives in pieces.
//!
//! The network can split the key between two chunks, so a line is passed on only when it is whole.
//! A stream can also split it between two events, whose texts the harness joins. So the texts of
//! each field are followed from one event to the next, and an event that ends with the start of the
//! key waits until the next one shows whether the rest follows.

use std::collections::HashMap;
use std::ops::Range;

use bytes::Bytes;
use memchr::{memchr, memchr2, memmem};

/// Many words end with the first letters of a key, and those letters are no secret. So an event
/// waits only if it ends with at least this many bytes of the key.
const MIN_HELD_BYTES: usize = 4;

/// This holds the body of one response, with the key overwritten by asterisks.
pub(super) struct MaskedBody<'a> {
    keys: Vec<&'a [u8]>,
    bytes: Vec<u8>,
    /// The bytes before this position have been passed on.
    released: usize,
    /// The bytes before this position have been searched for the key.
    searched: usize,
    /// For each key, and each field whose text so far ends with the start of that key, this holds
    /// the positions of those bytes.
    key_starts_by_field: HashMap<(&'a [u8], Vec<u8>), Vec<usize>>,
}

impl<'a> MaskedBody<'a> {
    /// Creates an empty body.
    pub(super) fn new(keys: impl IntoIterator<Item = &'a str>) -> Self {
        Self {
            keys: keys.into_iter().map(str::as_bytes).collect(),
            bytes: Vec::new(),
            released: 0,
            searched: 0,
            key_starts_by_field: HashMap::new(),
        }
    }

    /// Returns the body so far. Its last line is masked only once [`Self::finish`] has been called.
    pub(super) fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Adds a chunk, and returns the bytes that can now be passed on.
    pub(super) fn push(&mut self, chunk: &[u8]) -> Bytes {
        let chunk_start = self.bytes.len();
        self.bytes.extend_from_slice(chunk);
        if self.keys.is_empty() {
            return self.release_up_to(self.bytes.len());
        }

        for line_break in memchr::memchr_iter(b'\n', chunk) {
            self.mask_up_to(chunk_start + line_break + 1);
        }
        // Some providers send spaces before a slow reply, so that the client does not give up.
        if self.bytes[self.searched..].iter().all(u8::is_ascii_whitespace) {
            self.searched = self.bytes.len();
        }

        let held = self.key_starts_by_field.values().filter(|start| start.len() >= MIN_HELD_BYTES);
        let first_held = held.map(|start| start[0]).min();
        self.release_up_to(first_held.unwrap_or(self.searched))
    }

    /// Returns the bytes that have not been passed on, when no more will arrive.
    pub(super) fn finish(&mut self) -> Bytes {
        self.mask_up_to(self.bytes.len());
        self.release_up_to(self.bytes.len())
    }

    fn release_up_to(&mut self, end: usize) -> Bytes {
        let start = self.released;
        self.released = end.max(start);
        Bytes::copy_from_slice(&self.bytes[start..self.released])
    }

    /// Masks the key in the line that ends at `end`.
    fn mask_up_to(&mut self, end: usize) {
        let start = std::mem::replace(&mut self.searched, end);
        for key in self.keys.clone() {
            self.mask_key_in_line(key, start..end);
        }
    }

    fn mask_key_in_line(&mut self, key: &'a [u8], Range { start, end }: Range<usize>) {
        let offsets: Vec<usize> = memmem::find_iter(&self.bytes[start..end], key).collect();
        for offset in offsets {
            self.bytes[start + offset..][..key.len()].fill(b'*');
        }

        if self.bytes[start..end].starts_with(b"data:") {
            for (name, text) in find_text_fields(&self.bytes[..end], start) {
                self.follow_field(key, name, text);
            }
        }
    }

    /// Joins the `text` of a field to the end of that field's earlier texts, and masks the key.
    fn follow_field(&mut self, key: &'a [u8], name: Range<usize>, text: Range<usize>) {
        let field = (key, self.bytes[name].to_vec());
        let earlier = self.key_starts_by_field.remove(&field);
        let mut positions = earlier.unwrap_or_default();
        positions.extend(text);
        let joined: Vec<u8> = positions.iter().map(|&position| self.bytes[position]).collect();

        let mut masked_end = 0;
        for offset in memmem::find_iter(&joined, key) {
            masked_end = offset + key.len();
            for &position in &positions[offset..masked_end] {
                self.bytes[position] = b'*';
            }
        }

        let earliest = joined.len().saturating_sub(key.len()).max(masked_end);
        let key_start = (earliest..joined.len()).find(|&offset| key.starts_with(&joined[offset..]));
        if let Some(offset) = key_start {
            self.key_starts_by_field.insert(field, positions.split_off(offset));
        }
    }
}

/// Returns where the name and the text of each `"name": "text"` are, in the JSON from `start` on.
///
/// A JSON parser would not do, because the key has to be overwritten in the original bytes.
fn find_text_fields(bytes: &[u8], start: usize) -> Vec<(Range<usize>, Range<usize>)> {
    let mut fields = Vec::new();
    let mut previous: Option<Range<usize>> = None;
    while let Some(string) =
        find_string(bytes, previous.as_ref().map_or(start, |last| last.end + 1))
    {
        if let Some(name) = previous
            && bytes[name.end + 1..string.start - 1].trim_ascii() == b":"
        {
            fields.push((name, string.clone()));
        }
        previous = Some(string);
    }
    fields
}

/// Returns where the text of the first JSON string from `start` on is, without its quotes.
fn find_string(bytes: &[u8], start: usize) -> Option<Range<usize>> {
    let text_start = start + memchr(b'"', bytes.get(start..)?)? + 1;
    let mut position = text_start;
    loop {
        position += memchr2(b'"', b'\\', bytes.get(position..)?)?;
        if bytes[position] == b'"' {
            return Some(text_start..position);
        }
        // A backslash escapes the byte after it.
        position += 2;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const KEY: &str = "sk-a1b2c3d4e5";

    /// Returns what the harness receives, and what is stored.
    fn pass_through<'a>(chunks: impl IntoIterator<Item = &'a [u8]>) -> (String, String) {
        let mut body = MaskedBody::new(Some(KEY));
        let mut sent = Vec::new();
        for chunk in chunks {
            sent.extend(body.push(chunk));
        }
        sent.extend(body.finish());
        (String::from_utf8(sent).unwrap(), String::from_utf8(body.bytes().to_vec()).unwrap())
    }

    fn event(text: &str) -> String {
        format!("data: {{\"type\": \"a \\\"delta\\\"\", \"delta\": {{\"text\": \"{text}\"}}}}\n\n")
    }

    #[test]
    fn a_key_is_masked_wherever_the_network_splits_it() {
        for body in [event(&format!("it is {KEY}.")), format!("{{\"error\": \"{KEY}\"}}")] {
            let masked = body.replace(KEY, &"*".repeat(KEY.len()));
            for size in 1..body.len() {
                assert_eq!(
                    pass_through(body.as_bytes().chunks(size)),
                    (masked.clone(), masked.clone())
                );
            }
        }
    }

    #[test]
    fn a_key_is_masked_wherever_events_split_it() {
        for size in 1..KEY.len() {
            let pieces: Vec<&str> =
                KEY.as_bytes().chunks(size).map(|piece| str::from_utf8(piece).unwrap()).collect();
            let events: Vec<String> = pieces.iter().map(|piece| event(piece)).collect();

            let (sent, stored) = pass_through(events.iter().map(String::as_bytes));

            let masked: String =
                pieces.iter().map(|piece| event(&"*".repeat(piece.len()))).collect();
            assert_eq!(stored, masked);
            assert!(sent.matches('*').count() > KEY.len() - MIN_HELD_BYTES, "{sent}");
        }
    }

    #[test]
    fn only_an_event_that_may_hold_the_start_of_the_key_waits() {
        let mut body = MaskedBody::new(Some(KEY));
        assert_eq!(body.push(event("two words").as_bytes()), event("two words"));

        let early = body.push(event("use sk-a1").as_bytes());
        assert!(early.ends_with(b"use "));
        let late = body.push(event("-example").as_bytes());
        assert_eq!([early, late].concat(), (event("use sk-a1") + &event("-example")).as_bytes());
    }
}
