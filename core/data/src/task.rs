//! A named thing to learn.

use std::path::PathBuf;

use houdini_lang::{Choices, Type};
use rand::{SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;

use crate::{DataError, Examples, Schema};

const MAX_NAME: usize = 100;

/// Labelled examples under a name.
#[derive(Clone, Debug)]
pub struct Task {
    name: String,
    train: Examples,
    validation: Option<Examples>,
    test: Option<Examples>,
    choices: Choices,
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
        if train.len() < 1 + usize::from(validation.is_none()) || train.items().next().is_none() {
            return Err(DataError::new(
                train.data().origin(),
                "there is too little to learn from: a task needs an item, and an example each to train and validate on",
            ));
        }
        Ok(Self { name: name.into(), train, validation, test, choices: Choices::new(), source: None, schema: None })
    }

    /// The task with some plugins switched on or off, or given settings.
    pub fn with_choices(self, choices: Choices) -> Self {
        Self { choices, ..self }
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

    /// The training and validation examples.
    pub fn split(&self, seed: u64) -> (Examples, Examples) {
        self.validation.clone().map_or_else(|| self.train.split(seed), |validation| (self.train.clone(), validation))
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

    /// The test examples, if there are any.
    pub fn test(&self) -> Option<&Examples> {
        self.test.as_ref()
    }
}
