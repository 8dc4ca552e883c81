//! This module lists the built-in scenarios whose files have changed since release 0.1.0.
//!
//! Their checks were rewritten to hide their answers, and accept the same solutions as before. So
//! trials that were stored with the released files still compare with today's.

use crate::Digest;

/// A built-in scenario as it is today, and as it was released.
struct ReleasedScenario {
    #[cfg_attr(
        not(test),
        expect(dead_code, reason = "a copy under any name is the same scenario")
    )]
    name: &'static str,
    /// This is the digest of what today's files mean.
    meaning: &'static str,
    /// This is the digest of the released files.
    released_files: &'static str,
}

/// If you change what a scenario asks or accepts, remove its entry. For any other change, update
/// its `meaning`.
const RELEASED_SCENARIOS: [ReleasedScenario; 8] = [
    ReleasedScenario {
        name: "bug_fix",
        meaning: "2e8b3e439ab7dbfcbded6664892dfd94e8d1142aa933d45d8cebee184b1af82c",
        released_files: "dde5176c4826061da7f5a48373ed750d551ed80b3805b749c92ca52fe8567449",
    },
    ReleasedScenario {
        name: "long_context",
        meaning: "d8e81210aabd85a1fd5262225e27a63b1000a929110ad77601d97c8220aa2ef6",
        released_files: "e47fa6bb4bf9de327ab515dd54eb42d785774b5639dad2033570cbf22146de57",
    },
    ReleasedScenario {
        name: "multi_file_edit",
        meaning: "5070a86e2f977b915e28b6e39b9a50468876cf40eb14ea35ed7bc7ffa3f61d9f",
        released_files: "741596ae158a720feb87b13a48bca9f4bb23160a3cc157f0c4a1b2d2e30b5fd9",
    },
    ReleasedScenario {
        name: "refactor",
        meaning: "8a05d432b12b15ed13214a829a50e2e535fac25c7cf6e3a6b4eb9c1ac9113457",
        released_files: "e2b776f82ab86b86b6e7d68c6fda872dbc22223da859189969d6cf9cce1fbc8a",
    },
    ReleasedScenario {
        name: "single_function",
        meaning: "b84a6055324b642568024a5b19fa98414abbd1b1a2ab60dadcdf8d45aaaf063b",
        released_files: "b71930412b3d19de1caa0b7d809f3bfabf5cf75c8f01045d47574ad0a0ae9476",
    },
    ReleasedScenario {
        name: "tool_orchestration",
        meaning: "d67d2b5b63b4605eddae7f5c5a636a0504d02262b09f7f29414399904cc03684",
        released_files: "262b1796a8058bb3156cfd34795a19837021ae34373b40ad61d91e39c99f7789",
    },
    ReleasedScenario {
        name: "c_storage_engine",
        meaning: "d2af04a4a85f63655afe96323427f7aa6de1c68b86b8adba207aa81fc98d44a2",
        released_files: "549fcb039fc2097d51fef032e6b18be3dc5ab676c45ad5f76f7781371940c8e2",
    },
    ReleasedScenario {
        name: "js_rule_engine",
        meaning: "194a5435cd18fdec000474fcc64fe60949c029c9992b289f7f85c2d3e29093ae",
        released_files: "d5d3bc16b527ec65b1358828ef1716f972c367a1ea8e5f1b4d0538267229d5f0",
    },
];

/// Returns the digest of the released files of the built-in scenario with this meaning.
pub(crate) fn find_released_digest(meaning: &Digest) -> Option<Digest> {
    let meaning = meaning.to_string();
    let scenario = RELEASED_SCENARIOS.iter().find(|scenario| scenario.meaning == meaning)?;
    Digest::try_from(scenario.released_files.to_owned()).ok()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::builtin;

    #[test]
    fn each_entry_describes_todays_scenario() {
        for ReleasedScenario { name, meaning, released_files } in RELEASED_SCENARIOS {
            let aliases = builtin(name).unwrap().unwrap().digest_aliases().unwrap();

            assert_eq!(aliases[0].to_string(), meaning, "{name}");
            assert_eq!(aliases[1].to_string(), released_files, "{name}");
        }
    }
}
