//! Each job's progress, kept under the name of what it was asked to do.

use std::{
    io,
    path::PathBuf,
    sync::atomic::{AtomicBool, Ordering},
};

use houdini_data::Examples;
use houdini_search::{Checkpoints, Event, Job, Observer};
use serde::{Serialize, de::DeserializeOwned};

use crate::{
    digest,
    wire::{self, DataNames},
};

/// Jobs leave this many bytes of the disk free, so that the winner can still be stored.
const RESERVE: u64 = 256 << 20;

/// A folder of progress. An entry's name covers the data, the program, the recipe and the weights that it started from,
/// so an entry that does not belong to a search is never found by it.
#[derive(Debug)]
pub struct Journal {
    folder: PathBuf,
    data: DataNames,
    has_warned: AtomicBool,
}

impl Journal {
    /// The journal in a folder that exists, with whatever is in it.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), data: DataNames::default(), has_warned: AtomicBool::new(false) }
    }

    /// A name for some examples, which covers all that training reads of them.
    pub fn name_of(&self, examples: &Examples) -> String {
        digest(&(self.data.of(examples.shared_data()), examples.rows()))
    }

    /// The value under a [`digest`], if it is there and whole.
    pub fn get<T: DeserializeOwned>(&self, name: &str) -> Option<T> {
        wire::read(&self.folder.join(name)).ok()
    }

    /// Keeps a value under a [`digest`]. Work can go on without it, so a failure is only a notice, given once.
    pub fn put(&self, name: &str, value: &impl Serialize, observer: &Observer<'_>) {
        self.report(wire::write(&self.folder.join(name), value), observer);
    }

    fn check_room(&self) -> io::Result<()> {
        let disk = rustix::fs::statvfs(&self.folder)?;
        let is_full = disk.f_blocks > 0 && disk.f_bavail.saturating_mul(disk.f_frsize) < RESERVE;
        if is_full { Err(io::Error::other("the disk is nearly full")) } else { Ok(()) }
    }

    fn report(&self, written: io::Result<()>, observer: &Observer<'_>) {
        if let Err(error) = written
            && !self.has_warned.swap(true, Ordering::Relaxed)
        {
            observer(Event::Notice(&format!("progress is not being saved in {}: {error}", self.folder.display())));
        }
    }

    pub(crate) fn round<'a>(
        &'a self,
        jobs: &[(&mut Job, usize)],
        examples: &Examples,
        observer: &'a Observer<'a>,
    ) -> Round<'a> {
        let examples = self.name_of(examples);
        let entry =
            |(job, until): &(&mut Job, usize)| (digest(&(&examples, job.graph.fingerprint(), job, until)), *until);
        Round { journal: self, entries: jobs.iter().map(entry).collect(), observer }
    }
}

pub(crate) struct Round<'a> {
    journal: &'a Journal,
    /// Each job's name, and the step that it is to reach.
    entries: Vec<(String, usize)>,
    observer: &'a Observer<'a>,
}

impl Checkpoints for Round<'_> {
    fn restore(&self, place: usize, job: &mut Job) {
        let (name, until) = &self.entries[place];
        let saved = self.journal.get(name).and_then(|saved: Job| saved.with_graph(job.graph.clone()));
        if let Some(saved) =
            saved.filter(|saved| (job.step..=*until).contains(&saved.step) && saved.recipe == job.recipe)
        {
            *job = saved;
        }
    }

    fn save(&self, place: usize, job: &Job) {
        match self.journal.check_room() {
            Ok(()) => self.journal.put(&self.entries[place].0, job, self.observer),
            full => self.journal.report(full, self.observer),
        }
    }
}
