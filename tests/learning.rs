//! Searches, from data to a stored program.

use std::{num::NonZeroUsize, time::Duration};

use houdini::{
    Houdini, Options, Settings,
    data::{Arrays, NdArray, Task},
    lang::{Language, Operator},
    paper::{Corpus, Goal, Sizes, Source, TaskSpec},
    search::Stop,
};
use tempfile::tempdir;

use crate::support::{
    assert_close, assert_mentions, counting, labelled, learn, neural, numbers, open, quick, random, recognising,
    short_lengths, sketched,
};

const FIRST: fn(&[f32]) -> bool = |point| point[0] > 0.0;
const SECOND: fn(&[f32]) -> bool = |point| point[1] > 0.0;
const THIRD: fn(&[f32]) -> bool = |point| point[2] > 0.0;

#[test]
fn a_later_process_picks_the_right_recogniser_and_counts_lists_100_times_as_long() {
    let folder = tempdir().unwrap();
    for (name, test) in [("first", FIRST), ("second", SECOND)] {
        learn(&mut open(folder.path()), name, labelled(recognising(600, test, 0), "bool"), &quick());
    }
    let mut houdini = open(folder.path());
    let learned = learn(&mut houdini, "count", labelled(counting(short_lengths(400), SECOND, 1), "real"), &quick());
    assert_eq!(
        (learned.program.as_str(), learned.reused),
        ("map(lib.second) |> fold(add, zeros(1))", vec!["second".into()])
    );
    let metrics =
        houdini.eval(&houdini.program("count").unwrap(), &labelled(counting([500; 10], SECOND, 2), "real")).unwrap();
    assert_eq!(metrics.error, Some(0.0));
}

#[test]
fn a_fresh_module_wins_when_nothing_fits_and_earlier_answers_stay_bit_identical() {
    let folder = tempdir().unwrap();
    let points = labelled(recognising(600, FIRST, 0), "bool");
    learn(&mut open(folder.path()), "first", points.clone(), &quick());
    let answers = || {
        let mut houdini = open(folder.path());
        houdini
            .predict(&houdini.program("first").unwrap(), &points)
            .unwrap()
            .values
            .iter()
            .map(|value| value.to_bits())
            .collect::<Vec<_>>()
    };
    let before = answers();
    let unrelated =
        learn(&mut open(folder.path()), "third", labelled(counting(short_lengths(400), THIRD, 1), "real"), &quick());
    assert!(unrelated.reused.is_empty() && unrelated.validation.headline() < 0.1, "{unrelated:?}");
    learn(&mut open(folder.path()), "count_first", labelled(counting(short_lengths(400), FIRST, 2), "real"), &quick());
    assert_eq!(answers(), before);
}

#[test]
fn a_frozen_counter_teaches_a_new_recogniser_that_then_stands_alone() {
    let folder = tempdir().unwrap();
    let mut houdini = open(folder.path());
    let paper = |options| Options { language: Language::Paper, ..options };
    learn(&mut houdini, "first", labelled(recognising(600, FIRST, 0), "bool"), &quick());
    learn(
        &mut houdini,
        "count",
        labelled(counting(short_lengths(400), FIRST, 1), "real"),
        &paper(sketched("map(lib.first) |> fold(?, ?)")),
    );
    learn(
        &mut houdini,
        "other",
        labelled(counting(short_lengths(400), THIRD, 2), "real"),
        &paper(sketched("map(mlp) |> fold(lib.count.mlp, ?)")),
    );
    let metrics =
        houdini.eval(&houdini.program("other.mlp").unwrap(), &labelled(recognising(300, THIRD, 3), "bool")).unwrap();
    assert_eq!(metrics.error, Some(0.0));
}

#[test]
fn the_same_seed_gives_the_same_weights_and_another_seed_does_not() {
    let task = TaskSpec { source: Source::Mnist, goal: Goal::Count(3) }.generate(
        &Corpus::mnist_sample(),
        Sizes { train: 200, held_out: 40 },
        0,
    );
    let fit = |seed| {
        let mut houdini = open("no such library".as_ref());
        let fitted = houdini
            .fit(
                &task.task(houdini.registry()).unwrap(),
                &Options { seed, steps: Some(12), ..sketched("map(cnn) |> fold(add, ?)") },
                &|_| (),
            )
            .unwrap();
        (fitted.learned.program, fitted.learned.test, fitted.weights)
    };
    assert_eq!(fit(1), fit(1));
    assert_ne!(fit(1).2, fit(2).2);
}

#[test]
fn a_cnn_learns_digits_in_f32_and_in_bf16_and_the_cache_changes_no_answer() {
    let generated = TaskSpec { source: Source::Mnist, goal: Goal::Recognise(1) }.generate(
        &Corpus::mnist_sample(),
        Sizes { train: 600, held_out: 100 },
        0,
    );
    for bf16 in [false, true] {
        let mut houdini = Houdini::open("no such library", Settings { bf16, ..Settings::default() }).unwrap();
        let task = generated.task(houdini.registry()).unwrap();
        let fitted = houdini.fit(&task, &Options { steps: Some(20), ..sketched("cnn") }, &|_| ()).unwrap();
        assert!(fitted.learned.test.unwrap().headline() < 0.1, "{:?}", fitted.learned);
        let mut uncached = Houdini::open(
            "no such library",
            Settings { cache_bytes: 0, jobs: NonZeroUsize::MIN, ..Settings::default() },
        )
        .unwrap();
        let answers =
            |houdini: &mut Houdini| houdini.predict(&fitted.program, &task.split(0).test.unwrap()).unwrap().values;
        assert_close(&answers(&mut houdini), &answers(&mut uncached), "with and without the cache");
        let mut as_on_a_gpu =
            Houdini::open("no such library", Settings { bf16, caches_items: true, ..Settings::default() }).unwrap();
        let again = as_on_a_gpu.fit(&task, &Options { steps: Some(20), ..sketched("cnn") }, &|_| ()).unwrap();
        assert_eq!(again.weights, fitted.weights);
    }
}

#[test]
fn features_and_targets_may_come_in_any_units() {
    let values = numbers(1_000, &mut random(0));
    let features = values.chunks(2).flat_map(|point| [1e5 + 1e3 * point[0], 1e-4 * point[1]]).collect::<Vec<f32>>();
    let targets = values.chunks(2).map(|point| 2e6 + 1e4 * (point[0] - point[1])).collect::<Vec<f32>>();
    let arrays =
        Arrays::default().with("items", NdArray::new(&[500, 2], features)).with("target", NdArray::vector(targets));
    let learned = learn(&mut open(tempdir().unwrap().path()), "units", labelled(arrays, "real"), &quick());
    assert!(learned.validation.headline() < 0.05 * learned.constant.headline(), "{learned:?}");
}

#[test]
fn a_rare_large_feature_and_a_small_target_column_are_both_scaled() {
    let values = numbers(6_000, &mut random(0));
    let rows = || values.chunks(2).enumerate();
    let features: Vec<f32> =
        rows().flat_map(|(row, point)| [point[0], point[1], if row % 1_000 == 7 { 1e6 } else { 0.0 }]).collect();
    let targets: Vec<f32> = rows().flat_map(|(_, point)| [1e20 * point[0], 1e-2 * point[1]]).collect();
    let arrays = Arrays::default()
        .with("items", NdArray::new(&[3_000, 3], features))
        .with("target", NdArray::new(&[3_000, 2], targets.clone()));
    let (examples, mut houdini) = (labelled(arrays, "real[2]"), open("no such library".as_ref()));
    for seed in 0..3 {
        let task = Task::new("scales", examples.clone(), None, None).unwrap();
        let program = houdini.fit(&task, &Options { seed, ..sketched("mlp") }, &|_| ()).unwrap().program;
        let answers = houdini.predict(&program, &examples).unwrap().values;
        for (column, unit) in [1e20, 1e-2].into_iter().enumerate() {
            let errors = answers
                .iter()
                .zip(&targets)
                .skip(column)
                .step_by(2)
                .map(|(answer, target)| ((answer - target) / unit).powi(2));
            assert!(errors.sum::<f32>() / 3_000.0 < 0.02, "seed {seed}, column {column}");
        }
    }
}

#[test]
fn an_output_for_each_element_is_learned_with_a_window() {
    let mut arrays = counting([6; 200], FIRST, 0);
    let items = arrays.take("items").unwrap();
    let first: Vec<f32> = items.floats("items").unwrap().into_iter().step_by(3).collect();
    let next_is_larger = (0..first.len()).map(|at| at % 6 < 5 && first[at + 1] > 0.0).collect::<Vec<bool>>();
    let lists = labelled(arrays.with("items", items).with("target", NdArray::vector(next_is_larger)), "list<bool>");
    let learned = learn(&mut open(tempdir().unwrap().path()), "ahead", lists, &neural());
    assert!(learned.program.contains("conv") && learned.validation.headline() < 0.1, "{learned:?}");
}

#[test]
fn a_search_stops_for_its_target_or_its_time() {
    let task = Task::new("count", labelled(counting(short_lengths(200), FIRST, 0), "real"), None, None).unwrap();
    let fit = |options| open("no such library".as_ref()).fit(&task, &options, &|_| ()).map(|fitted| fitted.learned);
    let reached = fit(Options { target_error: Some(0.5), ..neural() }).unwrap();
    assert!(reached.stop == Stop::TargetReached && reached.validation.headline() <= 0.5);
    assert_mentions(fit(Options { time: Some(Duration::ZERO), ..quick() }).unwrap_err(), &["time ran out"]);
}

#[test]
fn a_candidate_that_gives_nan_is_reported_and_the_rest_go_on() {
    let folder = tempdir().unwrap();
    let mut houdini = open(folder.path());
    houdini
        .registry_mut()
        .add(Operator::primitive("logs", "a -> a where a: real", |cx| cx.input(0).tensor().log().into()).into())
        .unwrap();
    let task = Task::new("first", labelled(recognising(200, FIRST, 0), "bool"), None, None).unwrap();
    assert_mentions(
        houdini.learn(&task, &sketched("logs |> mlp"), &|_| ()).unwrap_err(),
        &["every candidate failed", "not finite"],
    );
    assert_eq!(folder.path().read_dir().unwrap().count(), 0);
    let learned = houdini.learn(&task, &neural(), &|_| ()).unwrap();
    assert!(
        learned.program == "mlp<bool>" && learned.failures.iter().any(|(program, _)| program.starts_with("logs")),
        "{learned:?}"
    );
}

#[test]
fn test_data_changes_no_choice() {
    let train = labelled(counting(short_lengths(100), FIRST, 0), "real");
    let weights = |test| {
        let task = Task::new("count", train.clone(), None, Some(labelled(counting([7; 20], test, 1), "real"))).unwrap();
        open("no such library".as_ref()).fit(&task, &Options { steps: Some(60), ..quick() }, &|_| ()).unwrap().weights
    };
    assert_eq!(weights(FIRST), weights(SECOND));
}
