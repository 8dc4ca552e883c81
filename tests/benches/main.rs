//! canarygrid beside its peers. Each figure is a ratio taken in one run; `make bench` sets it up.

mod coordinator;
mod gateway;
mod pages;
mod scratch;
mod transcripts;
mod trials;

type Result<T = ()> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;
type Benchmark = fn(&scratch::Scratch) -> Result;

const BENCHMARKS: [(&str, Benchmark); 7] = [
    ("docker", trials::beside_docker),
    ("harbor", trials::beside_harbor),
    ("diff", trials::diff_beside_its_trials),
    ("gateway", gateway::beside_a_direct_call),
    ("transcripts", transcripts::beside_jq),
    ("coordinator", coordinator::at_two_sizes),
    ("pages", pages::at_two_sizes),
];

/// Runs the benchmarks that the arguments name, or all of them.
fn main() -> Result {
    let wanted = Vec::from_iter(std::env::args().skip(1).filter(|it| !it.starts_with('-')));
    for (name, benchmark) in BENCHMARKS {
        if wanted.is_empty() || wanted.iter().any(|it| it == name) {
            println!("{name}:");
            benchmark(&scratch::Scratch::new()?)?;
        }
    }
    Ok(())
}
