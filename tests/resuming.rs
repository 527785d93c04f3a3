//! A search that was stopped goes on to the result that it would have had.

use std::{
    fs,
    path::Path,
    sync::atomic::{AtomicUsize, Ordering},
};

use houdini::{Comparisons, Event, Learned, Options, data::Task, experiments::Watcher, library::Library};
use tempfile::tempdir;

use crate::support::{counting, labelled, neural, open, short_lengths};

/// Counts the steps that are really taken, and interrupts after some.
struct Meter<'a> {
    steps: AtomicUsize,
    limit: usize,
    options: &'a Options,
}

impl Watcher for Meter<'_> {
    fn event(&self, event: Event<'_>) {
        if matches!(event, Event::Steps(1)) && self.steps.fetch_add(1, Ordering::Relaxed) >= self.limit {
            self.options.interrupt.store(true, Ordering::Relaxed);
        }
    }
}

fn tasks(seed: u64) -> [Task; 2] {
    let tests: [fn(&[f32]) -> bool; 2] = [|point| point[0] * point[1] > 0.0, |point| point[2] > point[1]];
    [0, 1].map(|at| {
        Task::new(["first", "second"][at], labelled(counting(short_lengths(80), tests[at], seed), "real"), None, None)
            .unwrap()
    })
}

/// The reports, and how many steps they took.
fn run(library: &Path, tasks: &[Task], limit: usize) -> (Vec<Learned>, usize) {
    let options = Options { steps: Some(120), candidates: Some(12), ..neural() };
    let meter = Meter { steps: AtomicUsize::new(0), limit, options: &options };
    let reports = open(library).learn_all(tasks, &options, Comparisons { baseline: false, folds: None }, &meter);
    (reports.unwrap(), meter.steps.into_inner())
}

/// The hash of each task's newest program, with its weights.
fn stored(library: &Path) -> Vec<String> {
    Library::open(library).unwrap().tasks().map(|task| task.modules[0].object.clone()).collect()
}

#[test]
fn a_resumed_run_repeats_no_step_and_ends_as_an_unbroken_one() {
    let (whole, broken, tasks) = (tempdir().unwrap(), tempdir().unwrap(), tasks(0));
    let (expected, all) = run(whole.path(), &tasks, usize::MAX);
    let (reports, first) = run(broken.path(), &tasks, all / 5);
    assert_eq!(reports.len(), 1);
    let (reports, second) = run(broken.path(), &tasks, 3 * all / 5);
    assert_eq!(reports.len(), 2);
    let (reports, third) = run(broken.path(), &tasks, usize::MAX);

    // A restored job of one step looks like a step that was taken.
    assert!(third > 0 && (all..all + 4).contains(&(first + second + third)), "{first} + {second} + {third}, of {all}");
    let figures = |reports: &[Learned]| format!("{:?}", reports.iter().map(|it| &it.ranking).collect::<Vec<_>>());
    assert_eq!((figures(&reports), stored(broken.path())), (figures(&expected), stored(whole.path())));
    assert!(!broken.path().join("searches").exists());
}

#[test]
fn progress_that_is_damaged_or_from_other_data_is_not_used() {
    let whole = tempdir().unwrap();
    let (_, all) = run(whole.path(), &tasks(0)[..1], usize::MAX);
    for seed in [0, 1] {
        let broken = tempdir().unwrap();
        run(broken.path(), &tasks(seed)[..1], all / 2);
        for entry in broken.path().join("searches/first").read_dir().unwrap().filter(|_| seed == 0) {
            let (path, mut bytes) = entry.map(|it| (it.path(), fs::read(it.path()).unwrap())).unwrap();
            bytes.iter_mut().rev().take(100).for_each(|byte| *byte ^= 1);
            fs::write(path, bytes).unwrap();
        }
        assert_eq!(run(broken.path(), &tasks(0)[..1], usize::MAX).1, all);
        assert_eq!(stored(broken.path()), stored(whole.path()));
    }
}
