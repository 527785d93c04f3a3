//! Files that are named by their hash, and written whole or not at all.

use std::{
    collections::HashMap,
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use houdini_lang::{ir::Blob, limits};

use crate::{LibraryError, error::at};

pub(crate) const MODULE: &str = "safetensors";
pub(crate) const ENCODER: &str = "onnx";
pub(crate) const SCHEMA: &str = "json";
pub(crate) const LOCK: &str = ".lock";
/// What a file's name starts with until it is whole.
const UNFINISHED: &str = ".tmp";

/// A file's hash and extension.
pub(crate) type Object = (String, &'static str);

#[derive(Debug)]
pub(crate) struct Objects {
    pub folder: PathBuf,
    /// Encoders are large, and many modules may share one.
    blobs: Mutex<HashMap<String, Blob>>,
}

impl Objects {
    pub fn under(library: &Path) -> Self {
        Self { folder: library.join("objects"), blobs: Mutex::default() }
    }

    /// Where a file is. Anything but a hash could lead out of the folder.
    pub fn path(&self, hash: &str, extension: &str) -> Option<PathBuf> {
        blake3::Hash::from_hex(hash).ok().map(|_| self.folder.join(hash).with_extension(extension))
    }

    /// Stores a file, unless it is there and intact, and returns its hash.
    pub fn write(&self, bytes: &[u8], extension: &str) -> Result<String, LibraryError> {
        let hash = blake3::hash(bytes).to_string();
        if self.read(&hash, extension, "").is_err() {
            let path = self.folder.join(&hash).with_extension(extension);
            limits::check_bytes("it would hold", bytes.len() as u64, limits::MODEL_BYTES)
                .and_then(|()| write_atomically(&path, bytes))
                .map_err(at(&path))?;
        }
        Ok(hash)
    }

    /// The path and contents of a file that belongs to `owner`, once its hash has been checked.
    pub fn read(&self, hash: &str, extension: &str, owner: &str) -> Result<(PathBuf, Vec<u8>), LibraryError> {
        let path = self.path(hash, extension);
        let path = path.ok_or_else(|| at(&self.folder)(format!("the object of `{owner}` is not a hash")))?;
        let bytes = limits::read(&path, limits::MODEL_BYTES)
            .map_err(|error| at(&path)(format!("the file of `{owner}` cannot be read: {error}")))?;
        if blake3::hash(&bytes).to_string() != hash {
            return Err(at(&path)(format!("the file of `{owner}` is damaged: its hash has changed")));
        }
        Ok((path, bytes))
    }

    pub fn blob(&self, hash: &str, owner: &str) -> Result<Blob, LibraryError> {
        let mut blobs = self.blobs.lock().unwrap_or_else(PoisonError::into_inner);
        if !blobs.contains_key(hash) {
            blobs.insert(hash.into(), Blob { hash: hash.into(), bytes: self.read(hash, ENCODER, owner)?.1.into() });
        }
        Ok(blobs[hash].clone())
    }

    /// Every file that is named as an object is.
    pub fn all(&self) -> Result<Vec<PathBuf>, LibraryError> {
        let is_object = |path: &PathBuf| {
            let hash = path.file_stem().unwrap_or_default().to_string_lossy();
            [MODULE, ENCODER, SCHEMA].iter().any(|extension| self.path(&hash, extension).as_ref() == Some(path))
        };
        Ok(entries(&self.folder)?.into_iter().filter(is_object).collect())
    }
}

/// What is in a folder, in order. One that does not exist is empty.
pub(crate) fn entries(folder: &Path) -> Result<Vec<PathBuf>, LibraryError> {
    let listed = match fs::read_dir(folder) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Vec::new()),
        listed => listed.map_err(at(folder))?,
    };
    let mut paths = listed.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>().map_err(at(folder))?;
    paths.sort();
    Ok(paths)
}

/// The files in a folder that a writer never finished.
pub(crate) fn unfinished(folder: &Path) -> Result<Vec<PathBuf>, LibraryError> {
    let is_unfinished = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        path.is_file() && name.strip_prefix(UNFINISHED).is_some_and(|random| random.len() == 6)
    };
    Ok(entries(folder)?.into_iter().filter(is_unfinished).collect())
}

/// A library may come from anyone, and a link in it would let a write land outside it.
pub(crate) fn refuse_link(path: &Path) -> Result<(), LibraryError> {
    if path.is_symlink() {
        return Err(at(path)("it is a link, which houdini does not write through; link the whole library instead"));
    }
    Ok(())
}

pub(crate) fn create_folder(path: &Path) -> Result<(), LibraryError> {
    refuse_link(path)?;
    fs::create_dir_all(path).map_err(at(path))
}

/// The file that stands for a folder's lock. It is not locked yet.
pub(crate) fn lock_file(folder: &Path) -> Result<File, LibraryError> {
    let path = folder.join(LOCK);
    refuse_link(&path)?;
    File::options().read(true).write(true).create(true).truncate(false).open(&path).map_err(at(&path))
}

/// Replaces `path` with `bytes`, or leaves it as it was, even if the machine stops.
pub fn write_atomically(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
    // A plain `create_new`, since a temporary file's default mode would hide a shared library from its group.
    let mut file = tempfile::Builder::new().prefix(UNFINISHED).make_in(folder, |path| File::create_new(path))?;
    file.as_file_mut().write_all(bytes)?;
    file.as_file().sync_all()?;
    file.persist(path)?;
    File::open(folder)?.sync_all()
}
