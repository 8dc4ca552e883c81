//! What all of a worker's trials share.

use std::collections::{BTreeSet, VecDeque};
use std::num::NonZero;
use std::sync::{Arc, Mutex};

use tokio::sync::Semaphore;

use crate::inputs::Inputs;
use crate::uplink::Uplink;
use crate::{Capabilities, Installer, locked};

/// How many runs' inputs are kept at hand.
const RECENT_RUNS: usize = 8;

/// A run, and which submission of it.
type Sitting = (String, u32);

pub(crate) struct Workshop {
    pub(crate) uplink: Uplink,
    pub(crate) installer: Arc<Installer>,
    pub(crate) grant: Capabilities,
    /// Paces sandbox starts, which would otherwise swamp the engine when slots outnumber cores.
    pub(crate) starts: Semaphore,
    /// The latest last.
    recent: Mutex<VecDeque<(Sitting, Arc<Inputs>)>>,
    installed: Mutex<BTreeSet<String>>,
}

impl Workshop {
    pub(crate) async fn new(
        uplink: Uplink,
        installer: Arc<Installer>,
        grant: Capabilities,
    ) -> Self {
        let inventory = installer.inventory().await.unwrap_or_default();
        let installed = inventory.iter().map(|it| format!("{}@{}", it.harness, it.version));
        Self {
            uplink,
            installer,
            grant,
            starts: Semaphore::new(
                2 * std::thread::available_parallelism().map_or(1, NonZero::get),
            ),
            recent: Mutex::default(),
            installed: Mutex::new(installed.collect()),
        }
    }

    /// Kept by sitting, so that what was pruned from Docker since the last one is made again.
    pub(crate) fn inputs(&self, run: &str, sitting: u32) -> Arc<Inputs> {
        let (mut recent, key) = (locked(&self.recent), (run.to_owned(), sitting));
        let known =
            recent.iter().position(|(other, _)| *other == key).and_then(|at| recent.remove(at));
        let inputs = known.map_or_else(
            || Arc::new(Inputs::new(run, self.uplink.clone(), Arc::clone(&self.installer))),
            |(_, inputs)| inputs,
        );
        recent.push_back((key, Arc::clone(&inputs)));
        if recent.len() > RECENT_RUNS {
            recent.pop_front();
        }
        inputs
    }

    pub(crate) fn installed(&self) -> Vec<String> {
        locked(&self.installed).iter().cloned().collect()
    }

    pub(crate) fn note_installed(&self, release: Option<String>) {
        locked(&self.installed).extend(release);
    }
}
