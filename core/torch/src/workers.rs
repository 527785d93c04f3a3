//! Spreading independent tasks over the cores.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::Mutex,
};

use houdini_search::Failure;

/// Runs `work` on each task with up to `workers` at once, each with `threads` of libtorch's own.
///
/// Results come in the order of the tasks, and do not depend on which worker took which.
pub(crate) fn run_all<T: Send, R: Send>(
    tasks: Vec<T>,
    workers: usize,
    threads: usize,
    work: impl Fn(T) -> Result<R, Failure> + Sync,
) -> Vec<Result<R, Failure>> {
    let workers = workers.min(tasks.len());
    let (queue, results) = (Mutex::new(tasks.into_iter().enumerate()), Mutex::new(Vec::new()));
    let next = || queue.lock().expect("no one panics while holding the queue").next();
    std::thread::scope(|scope| {
        for _ in 0..workers {
            scope.spawn(|| {
                use_threads(threads);
                while let Some((position, task)) = next() {
                    let result = catch_unwind(AssertUnwindSafe(|| work(task)))
                        .unwrap_or_else(|_| Err(Failure("libtorch raised an error".into())));
                    results.lock().expect("no one panics while holding the results").push((position, result));
                }
            });
        }
    });
    let mut results = results.into_inner().expect("the workers have finished");
    results.sort_by_key(|(position, _)| *position);
    results.into_iter().map(|(_, result)| result).collect()
}

/// Sets how many threads libtorch uses for the calling thread's operations.
fn use_threads(threads: usize) {
    static SETTING: Mutex<()> = Mutex::new(());
    let _one_at_a_time = SETTING.lock();
    // Asking first triggers libtorch's lazy per-thread set-up, which would otherwise undo the setting.
    if tch::get_num_threads() != threads as i32 {
        tch::set_num_threads(threads as i32);
    }
}
