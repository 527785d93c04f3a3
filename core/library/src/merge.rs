//! Adding one library's tasks to another.

use std::collections::BTreeMap;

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
        let mut places = BTreeMap::<Key, Key>::new();
        for name in other.tasks().map(|task| &task.name) {
            let (theirs, ours) = (versions(other.history(), name), self.history());
            let is_free = |new: &String| new == name || versions(other.history(), new).is_empty();
            let names = std::iter::once(name.clone()).chain((2..).map(|count| format!("{name}_{count}")));
            let place = |new: String| {
                let versions = fit(&theirs, &versions(ours, &new))?;
                Some(theirs.iter().zip(versions).map(|(task, at)| (task.key(), (new.clone(), at))).collect::<Vec<_>>())
            };
            places.extend(names.filter(is_free).find_map(place).into_iter().flatten());
        }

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

fn versions<'a>(history: &'a [TaskRecord], name: &str) -> Vec<&'a TaskRecord> {
    let mut versions: Vec<&TaskRecord> = history.iter().filter(|task| task.name == name).collect();
    versions.sort_by_key(|task| task.version);
    versions
}

/// The version that each of `theirs` has among `ours`, if either history holds the other, with anything new at its end.
fn fit(theirs: &[&TaskRecord], ours: &[&TaskRecord]) -> Option<Vec<usize>> {
    let (mut rest, mut found) = (ours, Vec::new());
    for task in theirs {
        let Some(at) = rest.iter().position(|own| own.is_same_as(task)) else { break };
        found.push(rest[at].version);
        rest = &rest[at + 1..];
    }
    let (last, missing) = (ours.last().map_or(0, |own| own.version), theirs.len() - found.len());
    (missing == 0 || rest.is_empty()).then(|| found.into_iter().chain((last + 1..).take(missing)).collect())
}

impl TaskRecord {
    /// Whether they hold the same functions, and read data alike.
    fn is_same_as(&self, other: &Self) -> bool {
        let contents =
            |task: &Self| task.modules.iter().map(|it| (it.ty.clone(), it.object.clone())).collect::<Vec<_>>();
        contents(self) == contents(other) && self.schema == other.schema
    }

    fn rename(&mut self, (name, version): &Key) {
        for module in self.modules.iter_mut().chain(&mut self.elements) {
            module.name = module.name.replacen(&self.name, name, 1);
        }
        (self.name, self.version) = (name.clone(), *version);
    }
}
