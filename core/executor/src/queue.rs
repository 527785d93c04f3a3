//! The shared folder through which a search and its workers talk. Each step is one rename, so none needs a lock.
//!
//! An order goes from `waiting/ID` to `running/ID@WORKER`, and its reply appears as `done/ID`. A worker keeps touching
//! the file in `running`, and stops once that is gone. Data and programs are written once each, in `inputs`.

use std::{
    fs::{self, File},
    io,
    path::{Path, PathBuf},
    time::{Duration, SystemTime},
};

use houdini_search::{Failure, Job};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use crate::wire;

const INPUTS: &str = "inputs";
const WAITING: &str = "waiting";
const RUNNING: &str = "running";
const DONE: &str = "done";
const PROGRESS: &str = "progress";

/// Some jobs of one round.
#[derive(Serialize, Deserialize)]
pub(crate) struct Order {
    pub data: String,
    pub rows: Vec<u32>,
    /// The name of each job's program, the job, and the step that it is to reach.
    pub jobs: Vec<(String, Job, usize)>,
}

pub(crate) type Reply = Vec<Result<Job, Failure>>;

/// An order that a worker has taken.
pub(crate) struct Claim {
    pub order: u64,
    pub worker: String,
    path: PathBuf,
}

impl Claim {
    pub fn read(&self) -> io::Result<Order> {
        wire::read(&self.path)
    }

    /// Shows that the worker is alive, and says whether the order still stands.
    pub fn renew(&self) -> bool {
        let touched =
            File::options().write(true).open(&self.path).and_then(|file| file.set_modified(SystemTime::now()));
        !touched
            .is_err_and(|error| matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::StaleNetworkFileHandle))
    }

    /// When it was last renewed, by the worker's clock.
    pub fn renewed(&self) -> Option<SystemTime> {
        File::open(&self.path).and_then(|file| file.metadata()?.modified()).ok()
    }

    /// Either side may get here first.
    pub fn release(&self) {
        let _ = fs::remove_file(&self.path);
    }
}

pub(crate) struct Queue(pub PathBuf);

impl Queue {
    pub fn create(folder: &Path) -> io::Result<Self> {
        [INPUTS, WAITING, RUNNING, DONE, PROGRESS].iter().try_for_each(|part| fs::create_dir(folder.join(part)))?;
        Ok(Self(folder.into()))
    }

    pub fn exists(&self) -> bool {
        self.0.join(WAITING).exists()
    }

    /// The workers' journal, from which a retried job goes on.
    pub fn progress(&self) -> PathBuf {
        self.0.join(PROGRESS)
    }

    pub fn forget_progress(&self) -> io::Result<()> {
        self.names(PROGRESS)?.iter().try_for_each(|name| fs::remove_file(self.progress().join(name)))
    }

    pub fn share(&self, name: &str, input: &impl Serialize) -> io::Result<()> {
        let path = self.0.join(INPUTS).join(name);
        if path.exists() { Ok(()) } else { wire::write(&path, input) }
    }

    pub fn input<T: DeserializeOwned>(&self, name: &str) -> io::Result<T> {
        wire::read(&self.0.join(INPUTS).join(name))
    }

    pub fn post(&self, id: u64, order: &Order) -> io::Result<()> {
        wire::write(&self.path(WAITING, id), order)
    }

    /// Takes an order back, and says whether that was before any worker had taken it.
    pub fn withdraw(&self, id: u64) -> bool {
        fs::remove_file(self.path(WAITING, id)).is_ok()
    }

    /// Takes the oldest order that no other worker gets first.
    pub fn claim(&self, worker: &str) -> io::Result<Option<Claim>> {
        Ok(self.ids(WAITING)?.into_iter().find_map(|order| {
            let claim = self.claim_of(order, worker);
            fs::rename(self.path(WAITING, order), &claim.path).ok().map(|()| claim)
        }))
    }

    pub fn oldest_waiting(&self) -> io::Result<Option<u64>> {
        Ok(self.ids(WAITING)?.first().copied())
    }

    pub fn claims(&self) -> io::Result<Vec<Claim>> {
        let claim = |name: &String| name.split_once('@').and_then(|(id, by)| Some(self.claim_of(id.parse().ok()?, by)));
        Ok(self.names(RUNNING)?.iter().filter_map(claim).collect())
    }

    pub fn reply(&self, id: u64, reply: &Reply) -> io::Result<()> {
        wire::write(&self.path(DONE, id), reply)
    }

    /// Takes the replies that have come.
    pub fn replies(&self) -> io::Result<Vec<(u64, Reply)>> {
        let take = |id| {
            let reply = wire::read(&self.path(DONE, id))?;
            fs::remove_file(self.path(DONE, id)).map(|()| (id, reply))
        };
        self.ids(DONE)?.into_iter().map(take).collect()
    }

    fn claim_of(&self, order: u64, worker: &str) -> Claim {
        Claim { order, worker: worker.into(), path: self.0.join(RUNNING).join(format!("{order}@{worker}")) }
    }

    fn path(&self, part: &str, id: u64) -> PathBuf {
        self.0.join(part).join(id.to_string())
    }

    fn ids(&self, part: &str) -> io::Result<Vec<u64>> {
        let mut ids: Vec<u64> = self.names(part)?.iter().filter_map(|name| name.parse().ok()).collect();
        ids.sort_unstable();
        Ok(ids)
    }

    /// Files that are still being written start with a dot.
    fn names(&self, part: &str) -> io::Result<Vec<String>> {
        let names = fs::read_dir(self.0.join(part))?.map(|entry| Ok(entry?.file_name().to_string_lossy().into_owned()));
        names.filter(|name: &io::Result<String>| !name.as_ref().is_ok_and(|name| name.starts_with('.'))).collect()
    }
}

/// Sleeps before the next look at a queue: briefly at first, and longer as a wait goes on, to spare the file server.
pub(crate) fn pause(waited: Duration) {
    std::thread::sleep((waited / 50).clamp(Duration::from_millis(2), Duration::from_millis(250)));
}
