//! Reading and adding to a library's directory.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    sync::Arc,
};

use houdini_lang::Module;

use crate::{LibraryError, ModuleRecord, TaskRecord, error::at, manifest::Manifest, object, references::descendants};

const MANIFEST: &str = "library.toml";
const OBJECTS: &str = "objects";

/// A library. No module in it ever changes: learning a name again adds a version.
#[derive(Debug)]
pub struct Library {
    directory: PathBuf,
    manifest: Manifest,
}

impl Library {
    /// Opens a library. One that does not exist is empty, and is not created until something is added.
    pub fn open(directory: impl Into<PathBuf>) -> Result<Self, LibraryError> {
        let directory = directory.into();
        Ok(Self { manifest: read_manifest(&directory)?, directory })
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
        let path = self.object_path(&record.object);
        let bytes = fs::read(&path).map_err(at(&path))?;
        if blake3::hash(&bytes).to_hex().as_str() != record.object {
            return Err(at(&path)(format!("the file of `{}` is damaged: its hash has changed", record.name)));
        }
        let module = Module {
            name: record.name.clone(),
            ty: record.ty.clone(),
            graph: Arc::new(object::decode(&bytes).map_err(at(&path))?),
        };
        if !module.is_well_typed() {
            return Err(at(&path)(format!(
                "it does not have the type {} that {MANIFEST} gives `{}`",
                record.ty, record.name
            )));
        }
        Ok(module)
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

    /// Stores a task with its whole program and then its new modules. Other processes may be adding too.
    pub fn add(&mut self, mut task: TaskRecord, whole: &Module, parts: &[Module]) -> Result<(), LibraryError> {
        let objects = self.directory.join(OBJECTS);
        fs::create_dir_all(&objects).map_err(at(&objects))?;
        let lock_path = self.directory.join(".lock");
        let lock = File::create(&lock_path).map_err(at(&lock_path))?;
        lock.lock().map_err(at(&lock_path))?;
        task.name.clone_from(&whole.name);
        task.modules =
            std::iter::once(whole).chain(parts).map(|module| self.store(module)).collect::<Result<_, _>>()?;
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
        let object = blake3::hash(&bytes).to_hex().to_string();
        let path = self.object_path(&object);
        write_atomically(&path, &bytes).map_err(at(&path))?;
        Ok(ModuleRecord { name: module.name.clone(), ty: module.ty.clone(), weights, object })
    }

    fn object_path(&self, hash: &str) -> PathBuf {
        self.directory.join(OBJECTS).join(format!("{hash}.safetensors"))
    }
}

fn read_manifest(directory: &Path) -> Result<Manifest, LibraryError> {
    let path = directory.join(MANIFEST);
    match fs::read_to_string(&path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(Manifest::default()),
        text => Manifest::parse(&text.map_err(at(&path))?).map_err(at(&path)),
    }
}

/// Replaces `path` with `bytes`, or leaves it as it was, even if the machine stops.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // A plain `create_new`, since a temporary file's default mode would hide a shared library from its group.
    let mut file = tempfile::Builder::new().make_in(folder, |path| File::create_new(path))?;
    file.write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    File::open(folder)?.sync_all()
}
