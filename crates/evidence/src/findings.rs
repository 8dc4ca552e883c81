//! Some sides, with all that is concluded from them.

use canarygrid_analysis::{Comparison, Judgement, Leaderboard, Policy, Side, judge, leaderboard};

use crate::Pair;

#[derive(Debug, Clone)]
pub struct Findings {
    pub sides: Vec<Side>,
    pub judgement: Judgement,
    /// Present when two or more arms can be ranked.
    pub leaderboard: Option<Leaderboard>,
    /// For each comparison, the positions of its sides.
    pairs: Vec<[usize; 2]>,
}

impl Findings {
    /// The first side is the baseline for the others.
    pub fn of_arms(sides: Vec<Side>, policy: &Policy) -> Self {
        Self::new((1..sides.len()).map(|candidate| [0, candidate]).collect(), sides, policy)
    }

    /// Passes no judgement.
    pub fn of_sides(sides: Vec<Side>) -> Self {
        Self::new(Vec::new(), sides, &Policy::default())
    }

    /// Sides from two sources may share a name, and are then renamed for their role.
    pub fn of_pairs(pairs: &[Pair], policy: &Policy) -> Self {
        let mut sides: Vec<Side> = Vec::new();
        let mut place = |side: &Side, role: &str, rival: &Side| {
            let mut side = side.clone();
            if side.name == rival.name {
                side.name = format!("{} ({role})", side.name);
            }
            let known = sides.iter().position(|known| *known == side);
            known.unwrap_or_else(|| {
                sides.push(side);
                sides.len() - 1
            })
        };
        let positions = pairs.iter().map(|(baseline, candidate)| {
            [place(baseline, "baseline", candidate), place(candidate, "candidate", baseline)]
        });
        Self::new(positions.collect(), sides, policy)
    }

    fn new(pairs: Vec<[usize; 2]>, sides: Vec<Side>, policy: &Policy) -> Self {
        let paired = pairs.iter().map(|[ours, theirs]| (&sides[*ours], &sides[*theirs]));
        let leaderboard = Some(leaderboard(&sides)).filter(|board| board.standings.len() > 1);
        Self { judgement: judge(paired, policy), leaderboard, sides, pairs }
    }

    /// Each with its baseline and its candidate.
    pub fn comparisons(&self) -> impl Iterator<Item = (&Comparison, [&Side; 2])> {
        let sides = self.pairs.iter().map(|pair| pair.map(|side| &self.sides[side]));
        self.judgement.comparisons.iter().zip(sides)
    }
}
