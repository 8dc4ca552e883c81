//! This module spreads many small reads over several threads. A bucket is slow to answer one
//! request, but it can answer many at the same time.

use std::{panic, thread};

const MAX_THREADS: usize = 16;

/// Calls `read` on every item, and returns the results in the order of the items.
pub(crate) fn read_in_parallel<Item: Sync, Output: Send>(
    items: &[Item],
    read: impl Fn(&Item) -> Output + Sync,
) -> Vec<Output> {
    let items_per_thread = items.len().div_ceil(MAX_THREADS).max(1);
    thread::scope(|scope| {
        let mut threads = Vec::new();
        for chunk in items.chunks(items_per_thread) {
            threads.push(scope.spawn(|| chunk.iter().map(&read).collect::<Vec<Output>>()));
        }

        let mut outputs = Vec::with_capacity(items.len());
        for thread in threads {
            match thread.join() {
                Ok(chunk_outputs) => outputs.extend(chunk_outputs),
                Err(payload) => panic::resume_unwind(payload),
            }
        }
        outputs
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_are_in_the_order_of_the_items() {
        for length in [0, 1, MAX_THREADS * 3 + 1] {
            let items: Vec<usize> = (0..length).collect();
            assert_eq!(read_in_parallel(&items, |item| *item), items);
        }
    }
}
