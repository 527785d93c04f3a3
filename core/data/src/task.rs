//! A named thing to learn.

use std::{collections::BTreeSet, path::PathBuf};

use houdini_lang::{Choices, Type};
use rand::{SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;

use crate::{Constraints, DataError, Examples, Metric, Schema};

const MAX_NAME: usize = 100;

/// A task's examples, split for one seed.
#[derive(Clone, Debug)]
pub struct Splits {
    /// Those to train on.
    pub train: Examples,
    /// Those to select on.
    pub validation: Examples,
    /// Those that only the winner is scored on.
    pub test: Option<Examples>,
}

/// Labelled examples under a name.
#[derive(Clone, Debug)]
pub struct Task {
    name: String,
    train: Examples,
    validation: Option<Examples>,
    test: Option<Examples>,
    choices: Choices,
    metric: Metric,
    /// What must hold of its program.
    pub constraints: Constraints,
    /// Without validation examples, the share of `train` that is set aside for them, in place of the usual one.
    pub validation_share: Option<f64>,
    /// Without test examples, the share of `train` that is set aside for them.
    pub test_share: Option<f64>,
    /// What the user should know of how its data was read.
    pub notes: Vec<String>,
    /// The task file that it was read from.
    pub source: Option<PathBuf>,
    /// How its data's columns were read.
    pub schema: Option<Schema>,
}

impl Task {
    /// A task. Without `validation`, some of `train` is set aside. `test` only ever scores the winner.
    pub fn new(
        name: &str,
        train: Examples,
        validation: Option<Examples>,
        test: Option<Examples>,
    ) -> Result<Self, DataError> {
        let signature = |examples: &Examples| match examples.data().targets() {
            Some(targets) => Ok(Type::function(examples.data().input(), targets.ty().clone())),
            None => Err(DataError::new(examples.data().origin(), "a task needs targets")),
        };
        Self::check_name(name).map_err(|cause| DataError::new(train.data().origin(), cause))?;
        let ty = signature(&train)?;
        for other in validation.iter().chain(&test) {
            if signature(other)? != ty || other.is_empty() {
                return Err(DataError::new(
                    other.data().origin(),
                    format!("it must have examples of the training data's type, {ty}"),
                ));
            }
        }
        for other in validation.iter().chain(&test) {
            if let Some(view) =
                other.data().absent_views().find(|view| !train.data().absent_views().any(|absent| absent == *view))
            {
                return Err(DataError::new(
                    other.data().origin(),
                    format!("it has no `{view}`, but the training data has"),
                ));
            }
        }
        let all = || std::iter::once(&train).chain(&validation).chain(&test);
        let mut notes: Vec<String> = all().flat_map(|examples| examples.data().notes()).cloned().collect();
        notes.extend(validation.iter().chain(&test).filter_map(|other| shared_groups(&train, other)));
        let mut labelled = |examples| with_a_target(examples, &mut notes);
        let (train, validation, test) = (labelled(train), validation.map(&mut labelled), test.map(&mut labelled));
        if train.len() < 1 + usize::from(validation.is_none() && !train.is_one_structure())
            || train.items().next().is_none()
        {
            return Err(DataError::new(
                train.data().origin(),
                "there is too little to learn from: a task needs an item, and an example each to train and validate on",
            ));
        }
        Ok(Self {
            name: name.into(),
            train,
            validation,
            test,
            choices: Choices::new(),
            metric: Metric::default(),
            constraints: Constraints::default(),
            validation_share: None,
            test_share: None,
            notes,
            source: None,
            schema: None,
        })
    }

    /// The task with some plugins switched on or off, or given settings.
    pub fn with_choices(self, choices: Choices) -> Self {
        Self { choices, ..self }
    }

    /// The task with programs compared by `metric`. Only whole numbers can be exactly right.
    pub fn judged_by(self, metric: Metric) -> Result<Self, DataError> {
        if metric == Metric::Error && !self.train.targets().are_whole() {
            return Err(DataError::new(
                self.train.data().origin(),
                "the metric `error` needs targets that are whole numbers",
            ));
        }
        Ok(Self { metric, ..self })
    }

    /// The same task under another name.
    pub fn renamed(self, name: &str) -> Result<Self, DataError> {
        Self::check_name(name).map_err(|cause| DataError::new(self.train.data().origin(), cause))?;
        Ok(Self { name: name.into(), ..self })
    }

    /// What it says of plugins.
    pub fn choices(&self) -> &Choices {
        &self.choices
    }

    /// Says why a name cannot follow `lib.` in a program, if it cannot.
    pub fn check_name(name: &str) -> Result<(), String> {
        let fit = (1..=MAX_NAME).contains(&name.len()) && name.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
        if fit { Ok(()) } else { Err(format!("the name {name:?} must be 1 to {MAX_NAME} letters, digits, `_` or `-`")) }
    }

    /// The name that the winner is stored under.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The type of the program to find.
    pub fn ty(&self) -> Type {
        Type::function(self.train.data().input(), self.train.targets().ty().clone())
    }

    /// The training, validation and test examples.
    pub fn split(&self, seed: u64) -> Splits {
        let (train, test) = match (&self.test, self.test_share) {
            (None, Some(share)) => {
                let (rest, test) = self.train.hold_out(share, seed);
                (rest, Some(test))
            }
            (test, _) => (self.train.clone(), test.clone()),
        };
        let (train, validation) = match &self.validation {
            Some(validation) => (train, validation.clone()),
            None => train.split(self.validation_share, seed),
        };
        Splits { train: train.judged_by(self.metric), validation: validation.judged_by(self.metric), test }
    }

    /// Like [`split`](Self::split), but fails if there is nothing to train or to validate on.
    pub fn checked_split(&self, seed: u64) -> Result<Splits, DataError> {
        let splits = self.split(seed);
        let has_targets = |examples: &Examples| examples.each_target().flatten().any(|target| !target.is_nan());
        if splits.train.items().next().is_none()
            || ![&splits.train, &splits.validation].into_iter().chain(&splits.test).all(has_targets)
        {
            return Err(DataError::new(
                self.train.data().origin(),
                "there are too few labelled examples, or groups, for each split to have one",
            ));
        }
        Ok(splits)
    }

    /// The tasks of a cross-validation over its training examples: each tests on one fold, and learns from the rest.
    pub fn folds(&self, count: usize, seed: u64) -> Vec<Self> {
        let fold = |(train, test)| Self { train, test: Some(test), ..self.clone() };
        self.train.folds(count, seed).into_iter().map(fold).collect()
    }

    /// The task with a random `percent` of its training and validation examples. A smaller share is part of a larger.
    pub fn with_share(&self, percent: usize, seed: u64) -> Self {
        let share = |examples: &Examples| {
            let mut rows = examples.rows().to_vec();
            rows.shuffle(&mut ChaCha8Rng::seed_from_u64(seed));
            rows.truncate((rows.len() * percent).div_ceil(100).max(2));
            rows.sort_unstable();
            examples.select(&rows)
        };
        Self { train: share(&self.train), validation: self.validation.as_ref().map(share), ..self.clone() }
    }
}

/// The examples but for those whose every target is missing.
fn with_a_target(examples: Examples, notes: &mut Vec<String>) -> Examples {
    let (origin, missing) =
        (examples.data().origin(), examples.each_target().flatten().filter(|target| target.is_nan()).count());
    if missing == 0 {
        return examples;
    }
    notes.push(format!(
        "{origin}: {missing} of {} targets are missing, and are neither trained on nor scored",
        examples.each_target().flatten().count()
    ));
    let rows = examples
        .rows()
        .iter()
        .zip(examples.each_target())
        .filter(|(_, targets)| targets.iter().any(|target| !target.is_nan()));
    examples.select(&rows.map(|(&row, _)| row).collect::<Vec<_>>())
}

fn shared_groups(train: &Examples, other: &Examples) -> Option<String> {
    let groups = |examples: &Examples| -> BTreeSet<String> {
        examples.rows().iter().filter_map(|&row| examples.data().names().groups.get(row as usize).cloned()).collect()
    };
    let shared: Vec<String> = groups(train).intersection(&groups(other)).cloned().collect();
    let (origin, first) = (other.data().origin(), shared.first()?);
    Some(format!(
        "{origin}: {} group(s), such as {first:?}, are also in the training data, so its score may be too good",
        shared.len()
    ))
}
