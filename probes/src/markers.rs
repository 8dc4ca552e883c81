//! This module writes numbered markers, and counts those that arrive somewhere.
//!
//! A probe puts markers into a channel that feeds the model. The count of those that reach the model
//! shows a cut or a drop, however the harness words the text around them.

use std::collections::{BTreeMap, BTreeSet};

const PREFIX: &str = "CANARY-";
/// A marked line has this many bytes by default, with its line break.
const LINE_BYTES: usize = 50;
const FILLER: &str = " Keep the feeder full and the water fresh.";
/// The markers of one placeholder may have this many bytes in all.
const MAX_BYTES: usize = 4_000_000;

/// This records how many markers of each name a probe has laid out.
#[derive(Debug, Default)]
pub(crate) struct Markers(BTreeMap<String, usize>);

impl Markers {
    /// Returns the first marker called `name`, alone.
    pub(crate) fn write_one(&mut self, name: &str) -> String {
        self.record(name, 1);
        write_marker(name, 1)
    }

    /// Returns the marked lines that `request` asks for, as `NAME:COUNT` or `NAME:COUNT:BYTES`.
    pub(crate) fn write_lines(&mut self, request: &str) -> Result<String, String> {
        let (name, count, line_bytes) = parse_request(request).ok_or_else(|| {
            format!(
                "{{markers:{request}}} should be like {{markers:rules:400}}, and make at most {MAX_BYTES} bytes"
            )
        })?;
        self.record(name, count);

        let mut text = String::new();
        for number in 1..=count {
            let marker = write_marker(name, number);
            text.push_str(&marker);
            text.extend(FILLER.chars().cycle().take(line_bytes.saturating_sub(marker.len() + 2)));
            text.push_str(".\n");
        }
        Ok(text)
    }

    /// Notes that there are at least `count` markers called `name`.
    pub(crate) fn record(&mut self, name: &str, count: usize) {
        let total = self.0.entry(name.to_owned()).or_default();
        *total = count.max(*total);
    }

    /// Returns how many markers called `name` there are, or `None` if there are none.
    pub(crate) fn total(&self, name: &str) -> Option<usize> {
        self.0.get(name).copied()
    }
}

fn parse_request(request: &str) -> Option<(&str, usize, usize)> {
    let (name, count, line_bytes) = match request.split(':').collect::<Vec<_>>()[..] {
        [name, count] => (name, count.parse::<usize>().ok()?, LINE_BYTES),
        [name, count, line_bytes] => (name, count.parse().ok()?, line_bytes.parse().ok()?),
        _ => return None,
    };
    let bytes = count.checked_mul(line_bytes.max(write_marker(name, count).len()))?;
    (1..=MAX_BYTES).contains(&bytes).then_some((name, count, line_bytes))
}

/// The closing letter keeps a marker that is cut short from counting as one with a smaller number.
pub(crate) fn write_marker(name: &str, number: usize) -> String {
    format!("{PREFIX}{name}-{number}Z")
}

/// Returns the numbers of the markers called `name` that are in `text`. Letter case is ignored,
/// because some channels, such as the name of a skill, take only lower case.
pub(crate) fn find_markers(text: &str, name: &str) -> BTreeSet<usize> {
    let text = text.to_ascii_lowercase();
    let start = format!("{PREFIX}{name}-").to_ascii_lowercase();
    let rests = text.split(&start).skip(1);
    rests.filter_map(|rest| rest.split_once('z')?.0.parse().ok()).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_request_that_is_malformed_or_huge_is_refused() {
        for request in ["rules", "rules:many", "rules:0", "rules:9999999", "rules:9:9:9"] {
            assert!(Markers::default().write_lines(request).is_err(), "{request}");
        }
    }

    #[test]
    fn markers_of_a_longer_name_do_not_count() {
        let text = Markers::default().write_lines("rule-1:3").unwrap();
        assert_eq!(find_markers(&text, "rule"), BTreeSet::new());
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1),
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_cut_text_gives_exactly_its_whole_markers(count in 1..150usize, cut in 0..7500usize) {
            let text = Markers::default().write_lines(&format!("rule:{count}")).unwrap();
            prop_assert_eq!(text.len(), count * LINE_BYTES);

            let cut = cut.min(text.len());
            let ends = |number| (number - 1) * LINE_BYTES + write_marker("rule", number).len();
            let whole: BTreeSet<usize> = (1..=count).filter(|&number| ends(number) <= cut).collect();
            prop_assert_eq!(find_markers(&text[..cut], "rule"), whole);
        }
    }
}
