//! The report as one file. The trials most worth a look are pages within it, shown by `:target`.

use std::cmp::Reverse;

use canarygrid_analysis::{Tier, TrialRow};
use canarygrid_evidence::{Alignment, Findings, TrialDetails};
use maud::{Markup, html};

use super::arms::name;
use super::findings::inside_id;
use super::links::Target;
use super::scenarios::{exhibits, worst_first};
use super::{Page, SideBySide, Window, findings, trial};
use crate::Ruling;
use crate::trials::problems;

/// No more pages are added to a file that has this many, or this many bytes of them.
const MAX_PAGES: usize = 40;
const MAX_BYTES: usize = 6 << 20;

/// What a page within the file shows.
#[derive(Clone, Copy)]
enum Exhibit<'a> {
    Pair { trials: [&'a TrialRow; 2], comparison: usize },
    Trial(&'a TrialRow),
}

/// `load` gives `None` for a trial of which only figures are known.
pub fn standalone<E>(
    report: &Findings,
    load: impl Fn(&TrialRow) -> Result<Option<TrialDetails>, E>,
) -> Result<String, E> {
    let (mut shown, mut pages, mut bytes) = (Vec::new(), Vec::new(), 0);
    for exhibit in by_interest(report) {
        if pages.len() == MAX_PAGES || bytes > MAX_BYTES {
            break;
        }
        let is_covered =
            matches!(exhibit, Exhibit::Trial(it) if place(&shown, Target::Trial(it)).is_some());
        if !is_covered && let Some(page) = exhibit.page(&id(pages.len()), &load)? {
            bytes += page.0.len();
            shown.push(exhibit);
            pages.push(page);
        }
    }
    let links = |target: Target| Some(format!("#{}", id(place(&shown, target)?)));
    let title = title(report);
    let content = html! {
        div.front { h1.unseen { (title) } (findings(report, &links)) }
        @for page in pages { (page) }
    };
    let navigation = html! { span.muted { "Report" } };
    Ok(Page { title, navigation, content, refresh_ms: None }.render())
}

/// Red scenarios, then trials that went wrong, and then the rest.
fn by_interest(report: &Findings) -> impl Iterator<Item = Exhibit<'_>> {
    let mut pairs = Vec::new();
    for (number, (comparison, sides)) in (1..).zip(report.comparisons()) {
        for scenario in worst_first(comparison).take(MAX_PAGES) {
            let pair = exhibits(scenario, sides)
                .map(|trials| Exhibit::Pair { trials, comparison: number });
            pairs.extend(pair.map(|pair| ((scenario.tier, Ruling::of(comparison)), pair)));
        }
    }
    pairs.sort_by_key(|(interest, _)| Reverse(*interest));
    let calm = pairs.split_off(pairs.partition_point(|((tier, _), _)| *tier == Tier::Red));
    let [red, calm] = [pairs, calm].map(|pairs| pairs.into_iter().map(|(_, pair)| pair));
    let trials =
        report.sides.iter().flat_map(|side| &side.trials).filter(|it| it.status.is_scored());
    red.chain(problems(&report.sides).map(Exhibit::Trial))
        .chain(calm)
        .chain(trials.map(Exhibit::Trial))
}

impl Exhibit<'_> {
    fn page<E>(
        self,
        id: &str,
        load: impl Fn(&TrialRow) -> Result<Option<TrialDetails>, E>,
    ) -> Result<Option<Markup>, E> {
        let page = |title: &str, onward: Markup, content: Markup| {
            html! {
                div.inner id=(id) {
                    p.onward { a href="#content" { "← Report" } (onward) }
                    h1 { (title) }
                    (content)
                }
            }
        };
        Ok(match self {
            Self::Trial(row) => load(row)?.map(|dossier| {
                let window = Window::around(0, dossier.events.len());
                page(&name(row), html! {}, trial(&dossier, window, &|_| None))
            }),
            Self::Pair { trials: [ours, theirs], comparison } => {
                load(ours)?.zip(load(theirs)?).map(|(baseline, candidate)| {
                    let trials = [&baseline, &candidate];
                    let alignment = &Alignment::of(trials);
                    let window =
                        Window::around(alignment.divergence.unwrap_or(0), alignment.rows.len());
                    let (id_prefix, links) = (&format!("{id}-"), &|_: Target| None);
                    let pair =
                        SideBySide { trials, alignment, window, changes: None, id_prefix, links };
                    let onward = html! {
                        a href={ "#" (inside_id(comparison)) } { "What changed inside the harness" }
                    };
                    page(&ours.scenario, onward, html! { (pair) })
                })
            }
        })
    }
}

fn place(shown: &[Exhibit], target: Target) -> Option<usize> {
    let same = |a: &TrialRow, b: &TrialRow| std::ptr::eq(a, b);
    shown.iter().position(|exhibit| match (exhibit, target) {
        (Exhibit::Pair { trials: [a, b], .. }, Target::Pair([c, d])) => same(a, c) && same(b, d),
        (Exhibit::Pair { trials: [a, b], .. }, Target::Trial(it)) => same(a, it) || same(b, it),
        (Exhibit::Trial(ours), Target::Trial(it)) => same(ours, it),
        _ => false,
    })
}

fn id(position: usize) -> String {
    format!("trials-{}", position + 1)
}

fn title(report: &Findings) -> String {
    Vec::from_iter(report.sides.iter().map(|side| side.name.as_str())).join(", ")
}
