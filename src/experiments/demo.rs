//! The demo: recognise two digits, count each, export a counter, and run it on long lists.

use std::path::Path;

use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use serde::Serialize;

use super::Watcher;
use crate::{
    Error, Houdini, Learned, Options,
    data::{DataError, Dataset, Examples, Expected},
    paper::{Corpus, Goal, Sizes, Source, TaskSpec, counting_lists},
    run::{Model, Runtime},
};

const DIGITS: [usize; 2] = [3, 7];
const SIZES: Sizes = Sizes { train: 8_000, held_out: 600 };
/// Half of what a full run would take, to keep the demo short.
const STEPS: usize = 600;
const LENGTHS: [usize; 4] = [10, 30, 100, 500];

/// What the demo did.
#[derive(Debug, Serialize)]
pub struct Demo {
    /// The four tasks.
    pub tasks: Vec<Learned>,
    /// The task that was exported.
    pub exported: String,
    /// Its answers on lists of test images, all longer than those it was trained on.
    pub long_lists: Vec<LongList>,
}

/// The count in one long list.
#[derive(Debug, Serialize)]
pub struct LongList {
    /// The number of images.
    pub length: usize,
    /// The true count.
    pub truth: f32,
    /// What libtorch says.
    pub torch: f32,
    /// What the exported model says in ONNX Runtime.
    pub ort: f32,
    /// What it says in tract.
    pub tract: f32,
}

/// Runs the demo on the built-in MNIST sample. The task files and the model are saved in `keep`, if it is given.
pub fn demo(houdini: &mut Houdini, keep: Option<&Path>, watcher: &impl Watcher) -> Result<Demo, Error> {
    crate::run::ort_library()?;
    houdini.library().check_writable()?;
    if let Some(folder) = keep {
        std::fs::create_dir_all(folder).map_err(|error| DataError::at(folder, error))?;
    }
    let (corpus, options, mut tasks) =
        (Corpus::mnist_sample(), Options { steps: Some(STEPS), ..Options::default() }, Vec::new());
    for goal in DIGITS.map(Goal::Recognise).into_iter().chain(DIGITS.map(Goal::Count)) {
        let generated = TaskSpec { source: Source::Mnist, goal }.generate(&corpus, SIZES, options.seed);
        keep.map(|folder| generated.save(folder)).transpose()?;
        let task = generated.task(houdini.registry())?;
        tasks.push(watcher.watch(task.name(), |observer| {
            houdini.fit(&task, &options, observer).and_then(|fitted| houdini.keep(fitted))
        })?);
    }

    let exported = tasks[tasks.len() - 1].name.clone();
    keep.map(|folder| houdini.export(&exported, &folder.join(format!("{exported}.onnx")), &Default::default()))
        .transpose()?;
    let (program, file) = (houdini.program(&exported)?, houdini.unchecked_onnx(&exported, false)?);
    let (ort, tract) =
        (Model::from_bytes(&exported, &file, Runtime::Ort)?, Model::from_bytes(&exported, &file, Runtime::Tract)?);
    let (mut random, mut long_lists) = (ChaCha8Rng::seed_from_u64(options.seed), Vec::new());
    for length in LENGTHS {
        let arrays = counting_lists(&corpus.test, DIGITS[1], 1, length..=length, &mut random);
        let list = Examples::from(Dataset::over_pool(
            "a long list",
            corpus.test.pool.clone(),
            &arrays,
            Expected::labelled_for(&program.ty),
            houdini.registry(),
        )?);
        let (truth, torch) = (list.batch().targets()[0], houdini.predict(&program, &list)?.values[0]);
        long_lists.push(LongList {
            length,
            truth,
            torch,
            ort: ort.predict(&list)?.values[0],
            tract: tract.predict(&list)?.values[0],
        });
    }
    Ok(Demo { tasks, exported, long_lists })
}
