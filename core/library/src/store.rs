//! Reading and adding to a library's directory.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    sync::Arc,
};

use houdini_lang::{
    Module,
    ir::{Encoder, Op},
};
use serde::de::DeserializeOwned;

use crate::{
    LibraryError, ModuleRecord, TaskRecord,
    error::at,
    files::{ENCODER, MODULE, Objects, SCHEMA},
    manifest::Manifest,
    object,
    references::descendants,
    write_atomically,
};

const MANIFEST: &str = "library.toml";

/// What is stored of a task, besides its record.
#[derive(Clone, Debug)]
pub struct Contents {
    /// The whole program, under the task's name.
    pub whole: Module,
    /// The modules that were trained in it.
    pub parts: Vec<Module>,
    /// The part of it that gives a value for each element.
    pub elements: Option<Module>,
    /// How its data's columns are read.
    pub schema: Option<serde_json::Value>,
}

impl From<Module> for Contents {
    fn from(whole: Module) -> Self {
        Self { whole, parts: Vec::new(), elements: None, schema: None }
    }
}

/// A library. No module in it ever changes: learning a name again adds a version.
#[derive(Debug)]
pub struct Library {
    directory: PathBuf,
    manifest: Manifest,
    objects: Objects,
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
        let mut damage = None;
        let filled = object::decode(&bytes).map_err(at(&path))?.transform(&mut |graph, op, operands| {
            let Op::Encoder(encoder) = op else { return Ok(None) };
            let model = self.objects.blob(&encoder.model.hash, &record.name).unwrap_or_else(|error| {
                damage = Some(error);
                encoder.model.clone()
            });
            Ok(Some(vec![graph.add(Op::Encoder(Encoder { model, ..encoder.clone() }), operands)?]))
        });
        let graph = Arc::new(damage.map_or_else(|| filled.map_err(at(&path)), Err)?);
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
        let nearest = self.directory.ancestors().find(|folder| folder.exists()).unwrap_or(Path::new("."));
        tempfile::tempfile_in(nearest).map(drop).map_err(at(&self.directory))
    }

    /// Stores a task. Other processes may be adding too.
    pub fn add(&mut self, mut task: TaskRecord, contents: &Contents) -> Result<(), LibraryError> {
        let Contents { whole, parts, elements, schema } = contents;
        self.objects.create()?;
        let lock_path = self.directory.join(".lock");
        let lock = File::create(&lock_path).map_err(at(&lock_path))?;
        lock.lock().map_err(at(&lock_path))?;
        task.name.clone_from(&whole.name);
        task.modules =
            std::iter::once(whole).chain(parts).map(|module| self.store(module)).collect::<Result<_, _>>()?;
        task.elements = elements.as_ref().map(|module| self.store(module)).transpose()?;
        task.schema =
            schema.as_ref().map(|schema| self.objects.write(schema.to_string().as_bytes(), SCHEMA)).transpose()?;
        let mut manifest = read_manifest(&self.directory)?;
        task.version = 1 + manifest
            .tasks
            .iter()
            .filter(|other| other.name == task.name)
            .map(|other| other.version)
            .max()
            .unwrap_or(0);
        if task.version > 1 {
            manifest.tasks.iter_mut().for_each(|earlier| earlier.pin(&task.name, task.version - 1));
        }
        manifest.tasks.push(task);
        let path = self.directory.join(MANIFEST);
        write_atomically(&path, toml::to_string(&manifest).map_err(at(&path))?.as_bytes()).map_err(at(&path))?;
        self.manifest = manifest;
        Ok(())
    }

    fn store(&self, module: &Module) -> Result<ModuleRecord, LibraryError> {
        let (bytes, weights) = object::encode(&module.graph).map_err(at(&self.directory))?;
        for node in module.graph.nodes() {
            if let Op::Encoder(encoder) = &node.op {
                self.objects.write(&encoder.model.bytes, ENCODER)?;
            }
        }
        Ok(ModuleRecord {
            name: module.name.clone(),
            ty: module.ty.clone(),
            weights,
            object: self.objects.write(&bytes, MODULE)?,
        })
    }
}

fn read_manifest(directory: &Path) -> Result<Manifest, LibraryError> {
    let path = directory.join(MANIFEST);
    match fs::read_to_string(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Manifest::default()),
        text => Manifest::parse(&text.map_err(at(&path))?).map_err(at(&path)),
    }
}
