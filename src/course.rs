//! Learning tasks in turn, in such a way that the same call takes up a run that was stopped.

use std::sync::{Arc, atomic::Ordering};

use houdini_data::{Splits, Task};
use houdini_executor::{Journal, digest};
use houdini_library::SearchFolder;
use houdini_search::{Event, Observer, Options, SearchError, Tried};

use crate::{Error, Houdini, Learned, experiments::Watcher};

/// What a winner is measured against.
#[derive(Clone, Copy, Debug)]
pub struct Comparisons {
    /// Whether a plain neural network is trained on the same data. The default is to.
    pub baseline: bool,
    /// Into how many folds the training data is first cut, to judge the search by cross-validation.
    pub folds: Option<usize>,
}

impl Default for Comparisons {
    fn default() -> Self {
        Self { baseline: true, folds: None }
    }
}

/// What a journal keeps of a task that is in the library: its report, its ranking, and the hash of its program's file.
type Finished = (Learned, Vec<Tried>, String);

/// A watcher that only passes events on.
struct Relay<'a>(&'a Observer<'a>);

impl Watcher for Relay<'_> {
    fn event(&self, event: Event<'_>) {
        self.0(event);
    }
}

impl Houdini {
    /// Searches for a program, sets a plain network beside it, and adds it to the library. See [`learn_all`](Self::learn_all).
    pub fn learn(&mut self, task: &Task, options: &Options, observer: &Observer<'_>) -> Result<Learned, Error> {
        let mut learned =
            self.learn_all(std::slice::from_ref(task), options, Comparisons::default(), &Relay(observer))?;
        learned.pop().ok_or_else(|| Error::Search(task.name().into(), SearchError::Interrupted.into()))
    }

    /// Learns each task in turn, and adds it to the library. An interrupt keeps the best program so far, and skips the rest.
    ///
    /// Progress is saved in the library until the last task is done. After an interrupt, a kill or a failure, the same
    /// call goes on from there, and gives what an unbroken one would have.
    pub fn learn_all(
        &mut self,
        tasks: &[Task],
        options: &Options,
        comparisons: Comparisons,
        watcher: &impl Watcher,
    ) -> Result<Vec<Learned>, Error> {
        // A fault in the last task must not come after an hour's training.
        let splits = tasks.iter().map(|task| task.checked_split(options.seed)).collect::<Result<Vec<_>, _>>()?;
        self.library.check_writable()?;
        let Some(first) = tasks.first() else { return Ok(Vec::new()) };
        let folder = self.library.search_folder(first.name())?;
        let (journal, is_new) = (Arc::new(Journal::new(folder.path())), folder.is_empty());
        if !is_new {
            watcher.event(Event::Notice(&format!("resuming from {}", folder.path().display())));
        }
        let is_interrupted = || options.interrupt.load(Ordering::Relaxed);
        let (mut reports, mut may_skip) = (Vec::<Learned>::new(), true);
        let mut entry = format!("{:?}", (Options { interrupt: Arc::default(), ..options.clone() }, comparisons));
        for (task, splits) in tasks.iter().zip(&splits).take_while(|_| !is_interrupted()) {
            entry = digest(&(entry, name_of(task, splits, &journal)));
            if let Some(report) = journal.get(&entry).filter(|_| may_skip).and_then(|it| self.still_holds(it)) {
                watcher.event(Event::Notice(&format!("{} is in the library already", task.name())));
                reports.push(report);
                continue;
            }
            (may_skip, self.executor.journal) = (false, Some(journal.clone()));
            let result = self.learn_one(task, options, comparisons, watcher);
            self.executor.journal = None;
            match (result, reports.last()) {
                (Ok(report), _) => reports.push(report),
                (Err(error), Some(last)) => return Err(Error::After(error.into(), last.name.clone())),
                (Err(error), None) => return Err(abandon(folder, is_new, error)),
            }
            if let Some(report) = reports.last().filter(|_| !is_interrupted() && reports.len() < tasks.len()) {
                let object = &self.library.find(task.name())?.1.object;
                journal.put(&entry, &(report, &report.ranking, object), &|event| watcher.event(event));
            }
        }
        if !is_interrupted() || folder.is_empty() {
            folder.discard();
        }
        Ok(reports)
    }

    fn learn_one(
        &mut self,
        task: &Task,
        options: &Options,
        comparisons: Comparisons,
        watcher: &impl Watcher,
    ) -> Result<Learned, Error> {
        let validate = |folds: usize| {
            watcher.begin(&format!("{} on each of {folds} folds", task.name()));
            self.cross_validate(task, folds, options, &|event| watcher.event(event))
        };
        let cross_validation = comparisons.folds.map(validate).transpose()?;
        let fit = if comparisons.baseline { Self::fit_beside_baseline } else { Self::fit };
        let fitted = watcher.watch(task.name(), |observer| fit(self, task, options, observer))?;
        Ok(Learned { cross_validation, ..self.keep(fitted)? })
    }

    /// The report on a finished task, if its program is still the library's newest of that name.
    fn still_holds(&self, (report, ranking, object): Finished) -> Option<Learned> {
        let is_kept = self.library.find(&report.name).is_ok_and(|(_, module)| module.object == object);
        is_kept.then_some(Learned { ranking, ..report })
    }
}

/// All of a task that bears on its search.
fn name_of(task: &Task, Splits { train, validation, test }: &Splits, journal: &Journal) -> String {
    let data: Vec<String> = [train, validation].into_iter().chain(test).map(|part| journal.name_of(part)).collect();
    format!("{:?}", (task.name(), data, task.choices(), task.constraints, train.metric(), &task.schema))
}

/// Keeps a folder only if it holds progress that a second try could use. A search that failed would fail again.
fn abandon(folder: SearchFolder, is_new: bool, error: Error) -> Error {
    let would_recur =
        matches!(&error, Error::Search(_, cause) if !matches!(**cause, SearchError::Interrupted | SearchError::NoTime));
    if folder.is_empty() || is_new && would_recur {
        folder.discard();
    }
    error
}
