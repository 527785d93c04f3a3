//! Values as files, for other processes of the same build.

use std::{
    fs::File,
    io::{self, BufWriter, Write},
    path::Path,
    sync::{Arc, Mutex, PoisonError, Weak},
};

use houdini_data::Dataset;
use houdini_lang::limits;
use serde::{Serialize, de::DeserializeOwned};

/// A name for a value, which any different value has another of.
pub fn digest(value: &impl Serialize) -> String {
    let mut hasher = BufWriter::with_capacity(1 << 16, blake3::Hasher::new());
    rmp_serde::encode::write(&mut hasher, &(env!("CARGO_PKG_VERSION"), value))
        .ok()
        .and_then(|()| hasher.into_inner().ok())
        .expect("plain data can be hashed")
        .finalize()
        .to_string()
}

/// A reader sees all of the file or none. It is not synced, so a checksum shows if the machine stopped too soon.
pub(crate) fn write(path: &Path, value: &impl Serialize) -> io::Result<()> {
    let bytes = rmp_serde::to_vec_named(value).map_err(io::Error::other)?;
    let mut file = tempfile::Builder::new().make_in(path.with_file_name(""), |path| File::create_new(path))?;
    file.write_all(blake3::hash(&bytes).as_bytes())?;
    file.write_all(&bytes)?;
    // A network file system sends a file on when it is closed, which must come before its new name shows.
    Ok(file.into_temp_path().persist(path)?)
}

pub(crate) fn read<T: DeserializeOwned>(path: &Path) -> io::Result<T> {
    match limits::read(path, u64::MAX)?.split_first_chunk() {
        Some((sum, bytes)) if blake3::hash(bytes) == *sum => rmp_serde::from_slice(bytes).map_err(io::Error::other),
        _ => Err(io::Error::other(format!("{} is damaged", path.display()))),
    }
}

/// The digest of each data set that is in use, so that none is hashed twice.
#[derive(Debug, Default)]
pub(crate) struct DataNames(Mutex<Vec<(Weak<Dataset>, String)>>);

impl DataNames {
    pub fn of(&self, data: &Arc<Dataset>) -> String {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        known.retain(|(other, _)| other.strong_count() > 0);
        if let Some((_, name)) = known.iter().find(|(other, _)| other.as_ptr() == Arc::as_ptr(data)) {
            return name.clone();
        }
        let name = digest(data);
        known.push((Arc::downgrade(data), name.clone()));
        name
    }
}
