//! This module applies an expectation's test to what was observed, and puts the result into words.

use canarygrid_analysis::{Direction, ProbeCheck, Score, Tolerance};
use regex::Regex;

use crate::expectation::{Expectation, Observation};
use crate::markers::{Markers, find_markers, write_marker};
use crate::observe::{Observed, Observer, name_observation, state_flag};
use crate::trial::quote;

/// A sentence quotes a value only if it has at most this many characters.
const SHORT_VALUE_CHARACTERS: usize = 60;

/// A judge is an expectation whose patterns and markers are known to be valid.
pub(crate) struct Judge {
    expectation: Expectation,
    only: Option<Regex>,
    count: Option<Regex>,
    matches: Option<Regex>,
    /// The probe lays out this many of the markers that the expectation names.
    marker_total: usize,
}

impl Judge {
    pub(crate) fn new(expectation: Expectation, markers: &Markers) -> Result<Self, String> {
        let compile = |pattern: &Option<String>| {
            let regex = pattern.as_deref().map(Regex::new).transpose();
            regex.map_err(|error| format!("a regular expression is broken: {error}"))
        };
        for observation in expectation.observations() {
            check_observation(observation)?;
        }
        let marker_total = match &expectation.markers {
            Some(name) => markers.total(name).ok_or_else(|| {
                format!("the probe has no markers called {name}; put {{marker:{name}}} somewhere")
            })?,
            None => 0,
        };
        Ok(Self {
            only: compile(&expectation.only)?,
            count: compile(&expectation.count)?,
            matches: compile(&expectation.matches)?,
            marker_total,
            expectation,
        })
    }

    pub(crate) fn check(&self, observer: &Observer) -> ProbeCheck {
        let whole = observer.observe(&self.expectation);
        let observed = self.narrow(whole.clone());

        let mut check = if let Some(name) = &self.expectation.markers {
            self.count_markers(name, &observed)
        } else if let Some(direction) = self.expectation.worse {
            self.measure(direction, &observed)
        } else {
            self.test(&observed, observer)
        };
        if let Some(reason) = observed.why_absent() {
            check.statement = reason;
        }
        check.evidence = self.gather_evidence(&whole, observer);
        check
    }

    /// Applies `only`, and then `count`.
    fn narrow(&self, mut observed: Observed) -> Observed {
        if observed.why_absent().is_some() {
            return observed;
        }
        if let Some(pattern) = &self.only {
            observed = Observed::List(list_matches(&observed, pattern));
        }
        match &self.count {
            Some(pattern) => Observed::count(list_matches(&observed, pattern).len()),
            None => observed,
        }
    }

    fn count_markers(&self, name: &str, observed: &Observed) -> ProbeCheck {
        let total = self.marker_total;
        let numbers = find_markers(&observed.to_text(), name);
        let found = numbers.range(1..=total).count();

        let goes_to_model = match self.expectation.observe {
            Observation::Received => true,
            Observation::Result(_) => self.expectation.called.is_none(),
            _ => false,
        };
        let called = self.expectation.called.as_deref();
        let text = called.unwrap_or("the marked text");
        let lines = called.map_or("lines".to_owned(), |called| format!("lines of {called}"));
        let statement = match (goes_to_model, total, found) {
            (true, 1, 0) => format!("{text} does not reach the model"),
            (true, 1, _) => format!("{text} reaches the model"),
            (true, ..) => format!("{found} of {total} {lines} reach the model"),
            (false, 1, 0) => format!("{} lacks the marked text", self.subject()),
            (false, 1, _) => format!("{} has the marked text", self.subject()),
            (false, ..) => format!("{} has {found} of {total} lines", self.subject()),
        };
        let mut check = ProbeCheck::new(statement, Score::Markers { found, total });
        if total > 1 {
            check.value = if found == total { "all".to_owned() } else { found.to_string() };
        }
        check
    }

    fn measure(&self, worse: Direction, observed: &Observed) -> ProbeCheck {
        // The kind of score follows from the expectation alone, so that both arms have the same.
        let is_number = self.count.is_some()
            || worse == Direction::Higher
            || self.expectation.beyond != Tolerance::default()
            || self.expectation.observe.is_number();
        let score = if is_number {
            Score::Number { value: observed.to_number(), worse, tolerance: self.expectation.beyond }
        } else if worse == Direction::Lower {
            Score::Items(list_items(observed).into_iter().collect())
        } else {
            Score::Text(list_items(observed).join("\n"))
        };

        let mut check = self.state_value(observed, score);
        if check.value.is_empty() {
            check.statement = format!("{} has changed", self.subject());
            check.value = format!("{} items", list_items(observed).len());
        }
        check
    }

    fn test(&self, observed: &Observed, observer: &Observer) -> ProbeCheck {
        let expectation = &self.expectation;
        let exists = observed.why_absent().is_none() && *observed != Observed::List(Vec::new());
        if let Some(should_exist) = expectation.exists {
            let statement = match observed {
                Observed::List(_) => self.state_value(observed, Score::Met(true)).statement,
                _ => format!("{} exists", self.subject()),
            };
            return ProbeCheck::new(statement, Score::Met(exists == should_exist));
        }
        if observed.why_absent().is_some() {
            return ProbeCheck::new(String::new(), Score::Met(false));
        }

        if let Some(text) = expectation.contains.as_ref().or(expectation.lacks.as_ref()) {
            let is_present = match (&expectation.observe, observed) {
                // One name may be a part of another, as `Edit` is of `NotebookEdit`.
                (Observation::Tools | Observation::EventFields, Observed::List(names)) => {
                    names.contains(text)
                }
                _ => observed.to_text().contains(text),
            };
            let verb = if is_present { "has" } else { "lacks" };
            let statement = format!("{} {verb} {}", self.subject(), quote(text));
            return ProbeCheck::new(
                statement,
                Score::Met(is_present == expectation.contains.is_some()),
            );
        }
        if let Some(other) = &expectation.same_as {
            let is_same = *observed == self.observe_other(other, observer);
            let verb = if is_same { "equals" } else { "differs from" };
            let statement = format!("{} {verb} {}", self.subject(), name_observation(other));
            return ProbeCheck::new(statement, Score::Met(is_same));
        }

        let number = observed.to_number();
        let is_met = expectation.is.as_ref().is_some_and(|value| observed.equals(value))
            || expectation.is_not.as_ref().is_some_and(|value| !observed.equals(value))
            || self.matches.as_ref().is_some_and(|pattern| pattern.is_match(&observed.to_text()))
            || expectation.at_least.zip(number).is_some_and(|(limit, number)| number >= limit)
            || expectation.at_most.zip(number).is_some_and(|(limit, number)| number <= limit);
        self.state_value(observed, Score::Met(is_met))
    }

    fn observe_other(&self, other: &Observation, observer: &Observer) -> Observed {
        let expectation = Expectation { observe: other.clone(), ..self.expectation.clone() };
        self.narrow(observer.observe(&expectation))
    }

    /// Returns a check that says what the value is, if that can be said briefly.
    fn state_value(&self, observed: &Observed, score: Score) -> ProbeCheck {
        let subject = self.subject();
        let value = match observed {
            Observed::Flag(flag) => {
                return ProbeCheck::new(state_flag(&self.expectation.observe, *flag), score);
            }
            Observed::Missing(_) | Observed::DoesNotApply(_) => "none".to_owned(),
            Observed::Number(number) => number.to_string(),
            Observed::List(items) if items.is_empty() => "empty".to_owned(),
            Observed::List(_) => list_items(observed).join(", "),
            Observed::Text(_) => quote(&observed.to_text()),
        };
        if value.chars().count() > SHORT_VALUE_CHARACTERS {
            return ProbeCheck::new(format!("{subject} is not what it should be"), score);
        }
        let mut check = ProbeCheck::new(format!("{subject} is {value}"), score);
        check.value = value;
        check
    }

    fn subject(&self) -> String {
        let name = name_observation(&self.expectation.observe);
        match (&self.expectation.called, &self.count) {
            (Some(called), _) => called.clone(),
            (None, Some(pattern)) => format!("the count of {} in {name}", quote(pattern.as_str())),
            (None, None) => name,
        }
    }

    fn gather_evidence(&self, observed: &Observed, observer: &Observer) -> String {
        let observation = &self.expectation.observe;
        let name = name_observation(observation);
        let mut lines = Vec::new();
        match (observation, observed) {
            // The whole of these would be mostly the vendor's prompt.
            (Observation::Received | Observation::SystemPrompt, _) => {
                lines.extend(self.quote_last_marker(&observed.to_text()));
            }
            (_, Observed::Text(_) | Observed::List(_)) => {
                lines.push(format!("{name}: {}", quote(&observed.to_text())));
            }
            _ => {}
        }
        if let Some(other) = &self.expectation.same_as {
            let text = self.observe_other(other, observer).to_text();
            lines.push(format!("{}: {}", name_observation(other), quote(&text)));
        }
        if lines.is_empty() || observer.trial.attempt.exit_code != Some(0) {
            lines.extend(observer.trial.describe_course());
        }
        lines.join("\n")
    }

    /// Quotes the end of what arrived, since a harness often says there why it cut the rest.
    fn quote_last_marker(&self, text: &str) -> Option<String> {
        let name = self.expectation.markers.as_ref()?;
        let last = write_marker(name, *find_markers(text, name).last()?);
        let from_last: String = text[text.rfind(&last)?..].chars().take(200).collect();
        Some(format!("from the last marker that arrives: {}", quote(&from_last)))
    }
}

fn check_observation(observation: &Observation) -> Result<(), String> {
    match observation {
        Observation::Result(0) | Observation::Failed(0) => {
            Err("calls are counted from 1".to_owned())
        }
        Observation::Field(pointer) | Observation::Events(pointer) if !pointer.starts_with('/') => {
            Err(format!("{pointer:?} is not a JSON pointer; start it with a slash"))
        }
        _ => Ok(()),
    }
}

/// Returns the items of a list that match, or the parts of a text that do.
fn list_matches(observed: &Observed, pattern: &Regex) -> Vec<String> {
    match observed {
        Observed::List(items) => {
            items.iter().filter(|item| pattern.is_match(item)).cloned().collect()
        }
        other => pattern.find_iter(&other.to_text()).map(|part| part.as_str().to_owned()).collect(),
    }
}

/// Returns the different items of a list, or the different lines of a text, sorted.
fn list_items(observed: &Observed) -> Vec<String> {
    let mut items: Vec<String> = observed.to_text().lines().map(str::to_owned).collect();
    items.sort();
    items.dedup();
    items
}
