//! Files that are named by their hash, and written whole or not at all.

use std::{
    collections::HashMap,
    fs::{self, File},
    io::{self, Write},
    path::{Path, PathBuf},
    sync::{Mutex, PoisonError},
};

use houdini_lang::ir::Blob;

use crate::{LibraryError, error::at};

pub(crate) const MODULE: &str = "safetensors";
pub(crate) const ENCODER: &str = "onnx";
pub(crate) const SCHEMA: &str = "json";

#[derive(Debug)]
pub(crate) struct Objects {
    folder: PathBuf,
    /// Encoders are large, and many modules may share one.
    blobs: Mutex<HashMap<String, Blob>>,
}

impl Objects {
    pub fn under(library: &Path) -> Self {
        Self { folder: library.join("objects"), blobs: Mutex::default() }
    }

    pub fn create(&self) -> Result<(), LibraryError> {
        fs::create_dir_all(&self.folder).map_err(at(&self.folder))
    }

    /// Stores a file, unless it is there and intact, and returns its hash.
    pub fn write(&self, bytes: &[u8], extension: &str) -> Result<String, LibraryError> {
        let hash = blake3::hash(bytes).to_string();
        if self.read(&hash, extension, "").is_err() {
            let path = self.folder.join(&hash).with_extension(extension);
            write_atomically(&path, bytes).map_err(at(&path))?;
        }
        Ok(hash)
    }

    /// The path and contents of a file that belongs to `owner`, once its hash has been checked.
    pub fn read(&self, hash: &str, extension: &str, owner: &str) -> Result<(PathBuf, Vec<u8>), LibraryError> {
        let wanted = blake3::Hash::from_hex(hash)
            .map_err(|_| at(&self.folder)(format!("the object of `{owner}` is not a hash")))?;
        let path = self.folder.join(hash).with_extension(extension);
        let bytes = fs::read(&path).map_err(at(&path))?;
        if blake3::hash(&bytes) != wanted {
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
