//! Checking every file, and clearing away what no task needs.

use std::{collections::BTreeSet, fs, path::PathBuf};

use houdini_lang::Program;
use serde::Serialize;

use crate::{
    Library, LibraryError,
    error::at,
    files::{ENCODER, unfinished},
    store::MANIFEST,
};

/// What a check of the whole library found.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Audit {
    /// How many tasks it has, counting each version.
    pub tasks: usize,
    /// How many modules they have.
    pub modules: usize,
    /// Each thing that is missing or has changed. A sound library has none.
    pub damage: Vec<String>,
    /// Files that no task needs, such as a writer leaves if it is killed.
    pub unused: Vec<PathBuf>,
    /// The folders of searches that were stopped, and can be resumed.
    pub unfinished_searches: Vec<PathBuf>,
}

impl Library {
    /// Checks the hash of every file of every version, and each module's IR and type. It changes nothing.
    pub fn verify(&self) -> Result<Audit, LibraryError> {
        self.check_exists()?;
        // Encoders that were read before must be read again.
        let fresh = Self::open(self.directory())?;
        let mut audit = Audit { tasks: fresh.history().len(), ..Audit::default() };
        for task in fresh.history() {
            audit.modules += task.modules.len();
            let program = task.frozen.parse::<Program>().map_err(|error| error.message);
            let faults = task.all_modules().filter_map(|module| fresh.load(module).err());
            let faults = faults.chain(fresh.schema::<serde_json::Value>(task).err());
            let faults = faults.chain(program.map_err(at(&self.directory().join(MANIFEST))).err());
            audit.damage.extend(faults.map(|fault| format!("{}: {fault}", fresh.name_of(task))));
        }
        audit.damage.dedup();
        (audit.unused, audit.unfinished_searches) = (fresh.leftovers()?, self.unfinished_searches()?);
        Ok(audit)
    }

    /// Deletes the files that no task needs, and the searches that are not running. Returns what it deleted.
    pub fn clean(&mut self) -> Result<Vec<PathBuf>, LibraryError> {
        self.check_exists()?;
        let _lock = self.lock()?;
        let mut deleted = self.leftovers()?;
        deleted.iter().try_for_each(|path| fs::remove_file(path).map_err(at(path)))?;
        deleted.extend(self.discard_searches()?);
        Ok(deleted)
    }

    fn leftovers(&self) -> Result<Vec<PathBuf>, LibraryError> {
        Ok([self.unused_objects()?, unfinished(&self.objects.folder)?, unfinished(self.directory())?].concat())
    }

    /// While a module is damaged, any encoder may be one of its own.
    pub(crate) fn unused_objects(&self) -> Result<Vec<PathBuf>, LibraryError> {
        let (mut used, mut knows_encoders) = (BTreeSet::new(), true);
        for (files, is_complete) in self.history().iter().map(|task| self.files_of(task)) {
            used.extend(files.iter().filter_map(|(hash, extension)| self.objects.path(hash, extension)));
            knows_encoders &= is_complete;
        }
        let is_unused = |path: &PathBuf| {
            !used.contains(path) && (knows_encoders || path.extension().is_some_and(|it| it != ENCODER))
        };
        Ok(self.objects.all()?.into_iter().filter(is_unused).collect())
    }
}
