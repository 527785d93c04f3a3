//! Reading a library's directory, and the one way to change it.

use std::{
    fs::File,
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use houdini_lang::{Module, limits};
use serde::de::DeserializeOwned;

use crate::{
    LibraryError, ModuleRecord, TaskRecord,
    error::at,
    files::{ENCODER, LOCK, MODULE, Object, Objects, SCHEMA, create_folder, lock_file, refuse_link},
    manifest::Manifest,
    object,
    references::{Newest, descendants},
    write_atomically,
};

pub(crate) const MANIFEST: &str = "library.toml";

/// A library. No module in it ever changes: learning a name again adds a version.
#[derive(Debug)]
pub struct Library {
    directory: PathBuf,
    manifest: Manifest,
    pub(crate) objects: Objects,
}

impl Library {
    /// Opens a library. One that does not exist is empty, and is not created until something is added.
    pub fn open(directory: impl Into<PathBuf>) -> Result<Self, LibraryError> {
        let directory = directory.into();
        Ok(Self { manifest: read_manifest(&directory)?, objects: Objects::under(&directory), directory })
    }

    /// Where it is.
    pub fn directory(&self) -> &Path {
        &self.directory
    }

    /// Every version of every task, oldest first.
    pub fn history(&self) -> &[TaskRecord] {
        &self.manifest.tasks
    }

    /// The newest version of each task, oldest first.
    pub fn tasks(&self) -> impl Iterator<Item = &TaskRecord> {
        let all = self.history();
        all.iter().filter(|task| !all.iter().any(|other| other.name == task.name && other.version > task.version))
    }

    /// What a version of a task is called: `NAME` if it is the newest, and otherwise `NAME@1`.
    pub fn name_of(&self, task: &TaskRecord) -> String {
        Newest::of(self.history()).spell(&task.key(), "")
    }

    /// The newest version of each task that owes nothing to the task `name`.
    pub fn tasks_apart_from<'a>(&'a self, name: &'a str) -> impl Iterator<Item = &'a TaskRecord> {
        let descendants = descendants(self.history(), name);
        self.tasks().filter(move |task| !descendants.contains(&task.name.as_str()))
    }

    /// The task or module `NAME`, or an earlier version `NAME@1`, with the task that it came from.
    pub fn find(&self, name: &str) -> Result<(&TaskRecord, &ModuleRecord), LibraryError> {
        let (bare, tasks): (_, Vec<&TaskRecord>) = match name.split_once('@') {
            Some((bare, version)) => {
                (bare, self.history().iter().filter(|task| task.version.to_string() == version).collect())
            }
            None => (name, self.tasks().collect()),
        };
        let mut modules = tasks.into_iter().flat_map(|task| task.modules.iter().map(move |module| (task, module)));
        modules.find(|(_, module)| [Some(bare), bare.strip_prefix("lib.")].contains(&Some(&module.name))).ok_or_else(
            || LibraryError::Unknown {
                library: self.directory.clone(),
                name: name.into(),
                known: self.tasks().map(|task| task.name.clone()).collect(),
            },
        )
    }

    /// Reads a module, and checks its hash and its IR.
    pub fn load(&self, record: &ModuleRecord) -> Result<Module, LibraryError> {
        let (path, bytes) = self.objects.read(&record.object, MODULE, &record.name)?;
        let graph = object::decode(&bytes).map_err(at(&path))?;
        let graph = Arc::new(graph.with_encoders(|hash| self.objects.blob(hash, &record.name))?);
        let module = Module { name: record.name.clone(), ty: record.ty.clone(), graph };
        if !module.is_well_typed() {
            return Err(at(&path)(format!(
                "it does not have the type {} that {MANIFEST} gives `{}`",
                record.ty, record.name
            )));
        }
        Ok(module)
    }

    /// Reads a task's schema, if it has one.
    pub fn schema<T: DeserializeOwned>(&self, task: &TaskRecord) -> Result<Option<T>, LibraryError> {
        let Some(hash) = &task.schema else { return Ok(None) };
        let (path, bytes) = self.objects.read(hash, SCHEMA, &task.name)?;
        serde_json::from_slice(&bytes).map_err(at(&path))
    }

    /// Reads the modules of the newest version of each task.
    pub fn modules(&self) -> Result<Vec<Module>, LibraryError> {
        self.tasks().flat_map(|task| &task.modules).map(|record| self.load(record)).collect()
    }

    /// Fails if something could not be added, so that a search need not run to find that out.
    pub fn check_writable(&self) -> Result<(), LibraryError> {
        self.check_manifest()?;
        refuse_link(&self.objects.folder)?;
        if self.directory.join(LOCK).symlink_metadata().is_ok() {
            lock_file(&self.directory)?;
        }
        [&self.directory, &self.objects.folder].into_iter().try_for_each(|folder| {
            let nearest = folder.ancestors().find(|folder| folder.exists()).unwrap_or(Path::new("."));
            tempfile::tempfile_in(nearest).map(drop).map_err(at(folder))
        })
    }

    /// Fails if there are objects but no manifest. A first write makes the manifest first, so it has been lost.
    ///
    /// A new one would make those objects look unused.
    fn check_manifest(&self) -> Result<(), LibraryError> {
        let path = self.directory.join(MANIFEST);
        if !self.objects.all()?.is_empty() && !path.exists() {
            return Err(at(&path)(
                "it is missing, but the library has modules; put it back from a copy, or use another folder",
            ));
        }
        Ok(())
    }

    /// Fails if nothing was ever stored here, which for upkeep is most likely a mistyped path.
    pub(crate) fn check_exists(&self) -> Result<(), LibraryError> {
        self.check_manifest()?;
        if !self.directory.join(MANIFEST).exists() && self.unfinished_searches()?.is_empty() {
            return Err(at(&self.directory)(format!("there is no library here: it has no {MANIFEST}")));
        }
        Ok(())
    }

    /// The files that a task needs, and whether that is all of them. A damaged module does not show its encoders.
    pub(crate) fn files_of(&self, task: &TaskRecord) -> (Vec<Object>, bool) {
        let mut files: Vec<Object> = task.schema.iter().map(|hash| (hash.clone(), SCHEMA)).collect();
        let mut is_complete = true;
        for module in task.all_modules() {
            files.push((module.object.clone(), MODULE));
            let read = self.objects.read(&module.object, MODULE, &module.name);
            match read.ok().and_then(|(_, bytes)| object::decode(&bytes).ok()) {
                Some(graph) => files.extend(graph.encoders().map(|model| (model.hash.clone(), ENCODER))),
                None => is_complete = false,
            }
        }
        (files, is_complete)
    }

    /// Waits for other writers, and reads what they wrote. None writes again until the result is dropped.
    pub(crate) fn lock(&mut self) -> Result<File, LibraryError> {
        create_folder(&self.objects.folder)?;
        let lock = lock_file(&self.directory)?;
        lock.lock().map_err(at(&self.directory))?;
        self.manifest = read_manifest(&self.directory)?;
        if !self.directory.join(MANIFEST).exists() {
            self.check_manifest()?;
            self.commit(&lock, |_| true, Vec::new())?;
        }
        Ok(lock)
    }

    /// Makes the tasks that pass `keeps`, and then `added`, the whole library. Their files must be there.
    pub(crate) fn commit(
        &mut self,
        _lock: &File,
        keeps: impl Fn(&TaskRecord) -> bool,
        added: Vec<TaskRecord>,
    ) -> Result<(), LibraryError> {
        let mut tasks: Vec<TaskRecord> = self.history().iter().filter(|task| keeps(task)).cloned().collect();
        let (before, after) = (Newest::of(self.history()), Newest::of(tasks.iter().chain(&added)));
        tasks.iter_mut().for_each(|task| task.retarget(&before, &|key| key, &after));
        tasks.extend(added);
        let (manifest, path) = (Manifest { tasks, ..Manifest::default() }, self.directory.join(MANIFEST));
        let text = toml::to_string(&manifest).map_err(at(&path))?;
        // What could not be read again must not replace what can.
        limits::check_bytes("it would hold", text.len() as u64, limits::TOML_BYTES)
            .and_then(|()| write_atomically(&path, text.as_bytes()))
            .map_err(at(&path))?;
        self.manifest = manifest;
        Ok(())
    }
}

fn read_manifest(directory: &Path) -> Result<Manifest, LibraryError> {
    let path = directory.join(MANIFEST);
    match limits::open(&path, limits::TOML_BYTES).and_then(io::read_to_string) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Manifest::default()),
        text => Manifest::parse(&text.map_err(at(&path))?).map_err(at(&path)),
    }
}
