//! Removing tasks.

use std::fs;

use crate::{
    Library, LibraryError, TaskRecord,
    error::at,
    references::{Key, Newest},
};

impl Library {
    /// Removes tasks, each as `NAME` or `NAME@1`, with the files that only they use. Returns what they were called.
    ///
    /// Nothing is removed if a program that stays uses one of them. A name with several versions needs `all_versions`.
    pub fn remove(&mut self, names: &[impl AsRef<str>], all_versions: bool) -> Result<Vec<String>, LibraryError> {
        self.check_exists()?;
        let lock = self.lock()?;
        let keys = names.iter().map(|name| self.versions(name.as_ref(), all_versions));
        let keys = keys.collect::<Result<Vec<_>, _>>()?.concat();
        let (keeps, newest) = (|task: &TaskRecord| !keys.contains(&task.key()), Newest::of(self.history()));
        for key in &keys {
            let uses = |task: &&TaskRecord| keeps(task) && task.reused.iter().any(|it| newest.resolve(it).0 == *key);
            let users: Vec<String> = self.history().iter().filter(uses).map(|task| self.name_of(task)).collect();
            if !users.is_empty() {
                return Err(LibraryError::InUse { name: newest.spell(key, ""), users });
            }
        }
        let leaving = || self.history().iter().filter(|task| !keeps(task));
        let removed = leaving().map(|task| self.name_of(task)).collect();
        let files = leaving().flat_map(|task| self.files_of(task).0);
        let files: Vec<_> = files.filter_map(|(hash, extension)| self.objects.path(&hash, extension)).collect();
        self.commit(&lock, keeps, Vec::new())?;
        for path in self.unused_objects()?.iter().filter(|path| files.contains(path)) {
            fs::remove_file(path).map_err(at(path))?;
        }
        Ok(removed)
    }

    fn versions(&self, name: &str, all: bool) -> Result<Vec<Key>, LibraryError> {
        let (task, module) = self.find(name)?;
        let refuse = |cause: String| Err(at(self.directory())(cause));
        let keys: Vec<Key> = self.history().iter().filter(|it| it.name == task.name).map(TaskRecord::key).collect();
        if module.name != task.name {
            refuse(format!("`{name}` is a part of `{}`, and only a whole task can be removed", self.name_of(task)))
        } else if name.contains('@') {
            Ok(vec![task.key()])
        } else if keys.len() > 1 && !all {
            let (count, last) = (keys.len(), task.version);
            refuse(format!("`{name}` has {count} versions; name one, as in {name}@{last}, or add --all-versions"))
        } else {
            Ok(keys)
        }
    }
}
