//! Learning from examples in memory, in one expression.

use houdini_data::{Examples, Expected, Instance, Metric, Task};
use houdini_lang::{Choices, Type};
use houdini_search::{Event, Observer, Options};

use crate::{Error, Houdini, Learned};

/// A task under construction. [`Houdini::task`] starts one.
#[must_use = "nothing happens until `learn` is called"]
pub struct TaskBuilder<'a> {
    houdini: &'a mut Houdini,
    name: &'a str,
    train: &'a [Instance],
    validation: Option<&'a [Instance]>,
    test: Option<&'a [Instance]>,
    input: Option<&'a str>,
    output: Option<&'a str>,
    choices: Choices,
    metric: Metric,
    options: Options,
    observer: Box<Observer<'a>>,
}

impl Houdini {
    /// Starts a task from labelled examples in memory.
    ///
    /// ```
    /// use houdini::{Event, Houdini, Instance};
    ///
    /// # let folder = tempfile::tempdir()?;
    /// let mut houdini = Houdini::open(folder.path(), Default::default())?;
    /// let largest = |list: &[f32]| Instance::list(list.chunks(1)).labelled([list.iter().copied().fold(0.0, f32::max)]);
    /// let lists = [&[1.0, 4.0][..], &[3.0], &[7.0, 2.0, 5.0], &[6.0, 6.0], &[2.0, 1.0, 9.0]].map(largest);
    ///
    /// let learned = houdini
    ///     .task("largest", &lists)
    ///     .output("real")
    ///     .on_progress(|event| {
    ///         if let Event::Scored { program, validation, .. } = event {
    ///             eprintln!("{program}: {validation}");
    ///         }
    ///     })
    ///     .learn()?;
    /// assert_eq!(learned.program, "fold(max, zeros(1))");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn task<'a>(&'a mut self, name: &'a str, train: &'a [Instance]) -> TaskBuilder<'a> {
        TaskBuilder {
            houdini: self,
            name,
            train,
            validation: None,
            test: None,
            input: None,
            output: None,
            choices: Choices::new(),
            metric: Metric::default(),
            options: Options::default(),
            observer: Box::new(|_| ()),
        }
    }
}

impl<'a> TaskBuilder<'a> {
    /// States the type of an example, such as `ring<real[2]>`, where it cannot be inferred.
    pub fn input(self, ty: &'a str) -> Self {
        Self { input: Some(ty), ..self }
    }

    /// States the type of a target, such as `class`. Whole numbers need it.
    pub fn output(self, ty: &'a str) -> Self {
        Self { output: Some(ty), ..self }
    }

    /// Gives the examples to select on, in place of some set aside.
    pub fn validation(self, examples: &'a [Instance]) -> Self {
        Self { validation: Some(examples), ..self }
    }

    /// Gives examples that only the winner is scored on.
    pub fn test(self, examples: &'a [Instance]) -> Self {
        Self { test: Some(examples), ..self }
    }

    /// Switches plugins on or off, or gives them settings.
    pub fn choices(self, choices: Choices) -> Self {
        Self { choices, ..self }
    }

    /// Sets what programs that give whole numbers are compared by.
    pub fn metric(self, metric: Metric) -> Self {
        Self { metric, ..self }
    }

    /// Sets the seed, the time, a sketch and so on.
    pub fn options(self, options: Options) -> Self {
        Self { options, ..self }
    }

    /// Has each step and score reported, from any thread.
    pub fn on_progress(self, observer: impl Fn(Event<'_>) + Sync + 'a) -> Self {
        Self { observer: Box::new(observer), ..self }
    }

    /// Searches, and adds the winner to the library, as [`Houdini::learn`] does.
    pub fn learn(self) -> Result<Learned, Error> {
        let [input, output] = [self.input, self.output].map(|text| text.map(str::parse::<Type>).transpose());
        let (input, output, registry) = (input?, output?, self.houdini.registry());
        let train = Examples::of(
            self.train,
            Expected { input: input.as_ref(), output: output.as_ref(), labelled: true },
            registry,
        )?;
        let ty = Type::function(train.data().input(), train.targets().ty().clone());
        let [validation, test] = [self.validation, self.test]
            .map(|other| other.map(|other| Examples::of(other, Expected::labelled_for(&ty), registry)).transpose());
        let task =
            Task::new(self.name, train, validation?, test?)?.with_choices(self.choices).judged_by(self.metric)?;
        self.houdini.learn(&task, &self.options, &self.observer)
    }
}
