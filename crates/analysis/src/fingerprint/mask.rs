//! Hides what varies between two runs of one harness.

use std::sync::LazyLock;

use regex::{NoExpand, Regex};

const MONTHS: &str =
    "January|February|March|April|May|June|July|August|September|October|November|December";

static IDS: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new("[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|[0-9a-f]{16,}").ok());
/// Only such lines lose their dates: a knowledge cutoff that moves is news.
static ABOUT_TODAY: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"(?i)today|current|latest|\bdate\b|\byear\b").ok());
static DATES: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(&format!(r"\b((Mon|Tues|Wednes|Thurs|Fri|Satur|Sun)day,? )?(({MONTHS}) (\d\d?, )?)?20\d\d(-\d\d-\d\d)?\b")).ok()
});
static TIMES: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r"\b20\d\d-\d\d-\d\d[T ]?|\d\d:\d\d(:\d\d(\.\d+)?)?|\b\d+(\.\d+)? ?(ms|s|seconds)\b|0x[0-9a-f]{8,}|/tmp/\S+").ok()
});

#[derive(Debug, Clone, Default)]
pub struct Mask {
    patterns: Vec<Regex>,
    version: Option<Regex>,
}

impl Mask {
    /// Text that matches one of `patterns` is dropped. Those that do not compile are ignored.
    pub fn new<'a>(patterns: impl IntoIterator<Item = &'a String>, version: Option<&str>) -> Self {
        // A bare number would match far more than a version stamp.
        let version = version.filter(|version| version.contains('.'));
        Self {
            patterns: patterns.into_iter().filter_map(|pattern| Regex::new(pattern).ok()).collect(),
            version: version
                .and_then(|version| Regex::new(&format!(r"{}\b", regex::escape(version))).ok()),
        }
    }

    pub(crate) fn value(&self, text: &str) -> String {
        let text = self
            .patterns
            .iter()
            .fold(text.to_owned(), |text, pattern| replace(Some(pattern), &text, ""));
        replace(IDS.as_ref(), &replace(self.version.as_ref(), &text, "<version>"), "<id>")
    }

    /// The lines that are not blank.
    pub(crate) fn prose(&self, text: &str) -> Vec<String> {
        let undated = |line: &str| {
            let is_about_today = ABOUT_TODAY.as_ref().is_some_and(|about| about.is_match(line));
            replace(DATES.as_ref().filter(|_| is_about_today), line, "<date>")
        };
        self.value(text)
            .lines()
            .map(str::trim_end)
            .filter(|line| !line.is_empty())
            .map(undated)
            .collect()
    }

    /// Tool output also holds times, addresses and temporary names.
    pub fn output(&self, text: &str) -> Vec<String> {
        self.prose(text).iter().map(|line| replace(TIMES.as_ref(), line, "<varies>")).collect()
    }
}

fn replace(pattern: Option<&Regex>, text: &str, with: &str) -> String {
    pattern.map_or_else(
        || text.to_owned(),
        |pattern| pattern.replace_all(text, NoExpand(with)).into_owned(),
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn noise_goes_and_news_stays() {
        let mask = Mask::new(&["nonce=.*".to_owned()], Some("2.1.9"));
        let text = "nonce=7\nToday is Friday, December 25, 2026.\nThe current month is May 2027.\n\n\
                    Knowledge cutoff: May 2025\ncli/2.1.9, not 2.1.92\nuser_0abce95a5607bef28648";
        let expected = [
            "Today is <date>.",
            "The current month is <date>.",
            "Knowledge cutoff: May 2025",
            "cli/<version>, not 2.1.92",
            "user_<id>",
        ];
        assert_eq!(mask.prose(text), expected);
        assert_eq!(mask.output("Ran 3 tests in 0.001s"), ["Ran 3 tests in <varies>"]);
    }
}
