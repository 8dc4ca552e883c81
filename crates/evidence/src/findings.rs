//! This module passes sides to `canarygrid-analysis` to be judged and ranked, and holds the results
//! together with the sides for a report to show.

use canarygrid_analysis::{
    Comparison, Judgement, Leaderboard, Policy, ProbesByArm, ROLE_ENDINGS, Ranking, Side, judge,
    rank_arms,
};

use crate::pairing::{Pair, choose_baseline};

/// This holds some sides, and everything that is concluded from them.
#[derive(Debug, Clone)]
pub struct Findings {
    /// Each side is listed once, however many comparisons it is in.
    pub sides: Vec<Side>,
    /// This holds the gate's verdict, and one comparison for each pair of sides.
    pub judgement: Judgement,
    /// There is a leaderboard only if two or more arms can be ranked.
    pub leaderboard: Option<Leaderboard>,
    /// This holds the same leaderboard, together with the ties that dollars broke.
    pub ranking: Option<Ranking>,
    /// There is one entry for each of the judgement's comparisons, in the same order.
    pairs: Vec<PairIndexes>,
    probes: ProbesByArm,
}

/// These are the positions of a comparison's two sides in [`Findings::sides`].
#[derive(Debug, Clone, Copy)]
struct PairIndexes {
    baseline: usize,
    candidate: usize,
}

impl Findings {
    /// Judges every other side against the first one. If that ran on both routes, each side is
    /// judged against it on its own route.
    pub fn of_arms(sides: Vec<Side>, policy: &Policy) -> Self {
        let all: Vec<&Side> = sides.iter().collect();
        let mut pairs = Vec::new();
        for (index, candidate) in sides.iter().enumerate().skip(1) {
            if let Some(baseline) = choose_baseline(&sides[0], candidate, &all, sides.len() == 2) {
                let position = sides.iter().position(|side| side.name == baseline.name);
                pairs.push(PairIndexes { baseline: position.unwrap_or(0), candidate: index });
            }
        }
        Self::new(sides, pairs, policy)
    }

    /// Ranks the sides, without judging any of them against another.
    pub fn of_sides(sides: Vec<Side>) -> Self {
        Self::new(sides, Vec::new(), &Policy::default())
    }

    /// Judges each candidate against its baseline.
    ///
    /// Sides from two sources may have the same name. Their roles are then added to their names.
    pub fn of_pairs(pairs: &[Pair], policy: &Policy) -> Self {
        let mut sides = Vec::new();
        let mut pair_indexes = Vec::new();
        for &(baseline, candidate) in pairs {
            let mut baseline = baseline.clone();
            let mut candidate = candidate.clone();
            if baseline.name == candidate.name {
                baseline.name.push_str(ROLE_ENDINGS[0]);
                candidate.name.push_str(ROLE_ENDINGS[1]);
            }
            pair_indexes.push(PairIndexes {
                baseline: find_or_add(&mut sides, baseline),
                candidate: find_or_add(&mut sides, candidate),
            });
        }
        Self::new(sides, pair_indexes, policy)
    }

    /// Lets the probes count in the verdict, where all the sides are from one source.
    #[must_use]
    pub fn with_probes(mut self, probes: &ProbesByArm, policy: &Policy) -> Self {
        let sides = &self.sides;
        let pairs = self.pairs.iter().map(|pair| (&sides[pair.baseline], &sides[pair.candidate]));
        self.judgement.add_probes(pairs, [probes, probes], policy);
        self.probes = probes.clone();
        self
    }

    /// Judges the pairs as [`Findings::of_pairs`] does, and lets the probes count. `probes` holds
    /// those of the baselines' source, and then those of the candidates'.
    pub fn of_probed_pairs(pairs: &[Pair], probes: [&ProbesByArm; 2], policy: &Policy) -> Self {
        let mut findings = Self::of_pairs(pairs, policy);
        findings.judgement.add_probes(pairs.iter().copied(), probes, policy);
        findings.probes = probes.into_iter().flat_map(ProbesByArm::clone).collect();
        findings
    }

    /// Returns what the probes found on each arm that was probed.
    pub fn probes(&self) -> &ProbesByArm {
        &self.probes
    }

    /// Returns each comparison with its baseline and its candidate.
    pub fn comparisons(&self) -> impl Iterator<Item = (&Comparison, [&Side; 2])> {
        let sides =
            self.pairs.iter().map(|pair| [&self.sides[pair.baseline], &self.sides[pair.candidate]]);
        self.judgement.comparisons.iter().zip(sides)
    }

    fn new(sides: Vec<Side>, pairs: Vec<PairIndexes>, policy: &Policy) -> Self {
        let paired_sides = pairs.iter().map(|pair| (&sides[pair.baseline], &sides[pair.candidate]));
        let judgement = judge(paired_sides, policy);

        let ranking =
            Some(rank_arms(&sides)).filter(|ranking| ranking.leaderboard.standings.len() > 1);
        let leaderboard = ranking.as_ref().map(|ranking| ranking.leaderboard.clone());
        Self { sides, judgement, leaderboard, ranking, pairs, probes: ProbesByArm::new() }
    }
}

/// Returns the position of `side` in `sides`, and appends it first if it is not there.
fn find_or_add(sides: &mut Vec<Side>, side: Side) -> usize {
    if let Some(index) = sides.iter().position(|known| *known == side) {
        return index;
    }
    sides.push(side);
    sides.len() - 1
}
