//! Adding one library's tasks to another.

use std::collections::{BTreeMap, BTreeSet};

use serde::Serialize;

use crate::{
    Library, LibraryError, TaskRecord,
    references::{Key, Newest},
};

/// What became of one of the other library's tasks.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Merged {
    /// What it is called there.
    pub from: String,
    /// What it is called here.
    pub to: String,
    /// Whether it was added, or was here already.
    pub is_new: bool,
}

impl Library {
    /// Adds every task of `other` that is not here yet, or nothing at all if one of them is damaged.
    ///
    /// Later versions of a task that both have follow on. A different task of the same name becomes `NAME_2`.
    pub fn merge(&mut self, other: &Self) -> Result<Vec<Merged>, LibraryError> {
        other.check_exists()?;
        for task in other.history() {
            task.all_modules().try_for_each(|module| other.load(module).map(drop))?;
            other.schema::<serde_json::Value>(task)?;
        }
        let lock = self.lock()?;
        let places = places(self.history(), other.history());
        let is_new = |task: &&TaskRecord| self.history().iter().all(|own| own.key() != places[&task.key()]);
        let arriving: Vec<&TaskRecord> = other.history().iter().filter(is_new).collect();
        let (before, after) = (Newest::of(other.history()), Newest::of(self.history()).with(places.values().cloned()));
        // Writing the files of tasks that are here too repairs any that are damaged.
        for task in other.history() {
            for (hash, extension) in other.files_of(task).0 {
                self.objects.write(&other.objects.read(&hash, extension, &task.name)?.1, extension)?;
            }
        }
        let mut added = Vec::new();
        for mut task in arriving.iter().map(|&task| task.clone()) {
            task.retarget(&before, &|key| places.get(&key).cloned().unwrap_or(key), &after);
            task.rename(&places[&task.key()]);
            added.push(task);
        }
        self.commit(&lock, |_| true, added)?;
        let report = |task: &TaskRecord| Merged {
            from: other.name_of(task),
            to: after.spell(&places[&task.key()], ""),
            is_new: arriving.contains(&task),
        };
        Ok(other.history().iter().map(report).collect())
    }
}

/// The name and version that each of `theirs` has, or is to have, among `ours`.
fn places(ours: &[TaskRecord], theirs: &[TaskRecord]) -> BTreeMap<Key, Key> {
    let mut taken: BTreeSet<Key> = ours.iter().map(TaskRecord::key).collect();
    let mut places = BTreeMap::new();
    for name in theirs.iter().map(|task| &task.name).collect::<BTreeSet<_>>() {
        let mut versions: Vec<&TaskRecord> = theirs.iter().filter(|task| task.name == *name).collect();
        versions.sort_by_key(|task| task.version);
        let twin = |task: &TaskRecord| {
            let twins = ours.iter().filter(|own| own.is_twin_of(task));
            twins.max_by_key(|own| (own.name == task.name, own.version == task.version)).map(TaskRecord::key)
        };
        let last_shared = versions.iter().rev().find_map(|task| Some((task.version, twin(task)?)));
        let is_free = |new: &String| {
            taken.iter().all(|(own, _)| own != new) && (new == name || theirs.iter().all(|task| task.name != *new))
        };
        let mut names = std::iter::once(name.clone()).chain((2..).map(|count| format!("{name}_{count}")));
        let spare = names.find(is_free).unwrap_or_default();
        for task in versions {
            let next = |line: &str| (line.to_owned(), 1 + Newest::default().with(taken.clone()).version(line));
            let place = twin(task).unwrap_or_else(|| match &last_shared {
                // An earlier version that was removed here comes back.
                Some((shared, (line, at)))
                    if task.version < *shared.min(at) && !taken.contains(&(line.clone(), task.version)) =>
                {
                    (line.clone(), task.version)
                }
                Some((shared, (line, at))) if task.version > *shared && Newest::of(ours).version(line) == *at => {
                    next(line)
                }
                _ => next(&spare),
            });
            taken.insert(place.clone());
            places.insert(task.key(), place);
        }
    }
    places
}

impl TaskRecord {
    /// Whether they are one task, though a merge may have renamed either. Two that were learned apart may be alike by chance.
    fn is_twin_of(&self, other: &Self) -> bool {
        let [own, theirs] = [self, other].map(|task| {
            let stem = task.name.trim_end_matches(|it: char| it.is_ascii_digit() || it == '_');
            (stem, task.seed, &task.source, &task.validation, &task.profile)
        });
        self.is_same_as(other) && (self.name == other.name || own == theirs)
    }

    fn rename(&mut self, (name, version): &Key) {
        for module in self.modules.iter_mut().chain(&mut self.elements) {
            module.name = module.name.replacen(&self.name, name, 1);
        }
        (self.name, self.version) = (name.clone(), *version);
    }
}
