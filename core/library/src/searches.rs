//! The folders in which searches keep their progress until they end.

use std::{
    fs::{self, File},
    path::{Path, PathBuf},
};

use crate::{
    Library, LibraryError,
    error::at,
    files::{LOCK, create_folder, entries, lock_file, refuse_link, unfinished},
};

/// The folder for a task's search. While this is held, no other process deletes it.
#[derive(Debug)]
pub struct SearchFolder {
    path: PathBuf,
    lock: File,
}

impl SearchFolder {
    fn open(path: PathBuf) -> Result<Self, LibraryError> {
        create_folder(&path)?;
        Ok(Self { lock: lock_file(&path)?, path })
    }

    /// Where it is.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether nothing has been saved in it.
    pub fn is_empty(&self) -> bool {
        self.saved().is_empty()
    }

    /// A search names its files by hashes. Any other is the user's, and is left alone.
    fn saved(&self) -> Vec<PathBuf> {
        let is_saved =
            |path: &PathBuf| blake3::Hash::from_hex(path.file_name().unwrap_or_default().as_encoded_bytes()).is_ok();
        entries(&self.path).into_iter().flatten().filter(is_saved).collect()
    }

    /// Deletes it, unless another process is using it, and says whether it did.
    pub fn discard(self) -> bool {
        let files = || [self.saved(), unfinished(&self.path).unwrap_or_default(), vec![self.path.join(LOCK)]].concat();
        let is_deleted = self.lock.try_lock().is_ok()
            && files().iter().all(|file| fs::remove_file(file).is_ok())
            && fs::remove_dir(&self.path).is_ok();
        // This fails, rightly, while another search has a folder.
        let _ = self.path.parent().map(fs::remove_dir);
        is_deleted
    }
}

impl Library {
    pub(crate) fn searches_folder(&self) -> PathBuf {
        self.directory().join("searches")
    }

    /// The folder for a search under a task's name, with whatever an earlier one left in it.
    pub fn search_folder(&self, task: &str) -> Result<SearchFolder, LibraryError> {
        refuse_link(&self.searches_folder())?;
        let open = || SearchFolder::open(self.searches_folder().join(task));
        // A search that ends just now may take the empty parent with it.
        let folder = open().or_else(|_| open())?;
        folder.lock.lock_shared().map_err(at(&folder.path))?;
        Ok(folder)
    }

    pub(crate) fn unfinished_searches(&self) -> Result<Vec<PathBuf>, LibraryError> {
        let mut folders = entries(&self.searches_folder())?;
        folders.retain(|folder| folder.join(LOCK).is_file() && !folder.is_symlink());
        Ok(folders)
    }

    pub(crate) fn discard_searches(&self) -> Result<Vec<PathBuf>, LibraryError> {
        refuse_link(&self.searches_folder())?;
        let mut folders = self.unfinished_searches()?;
        folders.retain(|path| SearchFolder::open(path.clone()).is_ok_and(SearchFolder::discard));
        Ok(folders)
    }
}
