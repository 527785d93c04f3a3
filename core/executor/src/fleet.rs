//! Keeping enough workers alive, and noticing those that are not.

use std::{
    collections::HashMap,
    time::{Duration, Instant, SystemTime},
};

use houdini_search::{Event, Observer};

use crate::{
    ClusterError,
    queue::Claim,
    slurm::{Arrays, Listed},
};

/// Slurm is asked no more often than this, since its controller serves everyone.
const ROLL_CALL: Duration = Duration::from_secs(5);
/// A worker that is silent for this long is lost. Slurm takes minutes to give up on a node.
const SILENCE: Duration = Duration::from_secs(30);
/// One that leaves an order waiting for this long hangs too. It may be slow to start, from a network file system.
const IDLENESS: Duration = Duration::from_secs(90);
/// The search ends after this many arrays in a row that all left with no work taken.
const BARREN_ARRAYS: usize = 2;
/// And once Slurm's refusals, which count twice, outweigh its answers by this much.
const REFUSALS: usize = 12;

pub(crate) struct Fleet {
    pub arrays: Arrays,
    /// How many workers are running or queued.
    size: usize,
    last_roll_call: Option<Instant>,
    /// The last heartbeat of each order, and when it was first seen. Only changes count, since clocks differ.
    heartbeats: HashMap<u64, (Option<SystemTime>, Instant)>,
    /// The order that each idle worker leaves waiting, and since when.
    idlers: HashMap<(String, u64), Instant>,
    barren: usize,
    refusals: usize,
    has_told_of_wait: bool,
}

impl Fleet {
    pub fn new(arrays: Arrays) -> Self {
        let (heartbeats, idlers) = Default::default();
        Self {
            arrays,
            size: 0,
            last_roll_call: None,
            heartbeats,
            idlers,
            barren: 0,
            refusals: 0,
            has_told_of_wait: false,
        }
    }

    pub fn is_due(&self) -> bool {
        self.last_roll_call.is_none_or(|last| last.elapsed() >= ROLL_CALL)
    }

    /// A worker has taken an order, so workers do start.
    pub fn has_worked(&mut self) {
        self.barren = 0;
    }

    /// Asks Slurm who is there, and returns those of `claims` whose workers are gone or silent, each with the cause.
    pub fn roll_call(
        &mut self,
        claims: Vec<Claim>,
        oldest_waiting: Option<u64>,
        observer: &Observer<'_>,
    ) -> Result<Vec<(Claim, String)>, ClusterError> {
        self.last_roll_call = Some(Instant::now());
        let Some(listed) = self.tolerate(self.arrays.list())? else { return Ok(Vec::new()) };
        self.size = listed.len();
        let reasons: Option<Vec<&String>> = listed.iter().map(|worker| worker.waits_for.as_ref()).collect();
        if let Some(reason) = reasons.iter().flatten().next().filter(|_| !self.has_told_of_wait) {
            observer(Event::Notice(&format!("waiting for Slurm to start a worker ({reason})")));
            self.has_told_of_wait = true;
        }
        let is_idle = |it: &&Listed| it.waits_for.is_none() && claims.iter().all(|claim| claim.worker != it.name);
        let idle = listed.iter().filter(is_idle).filter_map(|worker| Some((worker.name.clone(), oldest_waiting?)));
        self.dismiss_idlers(idle.collect(), observer)?;
        let (earlier, mut lost) = (std::mem::take(&mut self.heartbeats), Vec::new());
        for claim in claims {
            self.has_worked();
            let beat = claim.renewed();
            let since =
                earlier.get(&claim.order).filter(|(last, _)| *last == beat).map_or_else(Instant::now, |it| it.1);
            self.heartbeats.insert(claim.order, (beat, since));
            if listed.iter().all(|worker| worker.name != claim.worker) {
                let cause = self.arrays.last_words(&claim.worker).unwrap_or_else(|| "its job ended".into());
                lost.push((claim, cause));
            } else if since.elapsed() >= SILENCE {
                self.tolerate(self.arrays.cancel(&claim.worker))?;
                self.size = self.size.saturating_sub(1);
                lost.push((claim, format!("it was silent for {} s", SILENCE.as_secs())));
            }
        }
        Ok(lost)
    }

    fn dismiss_idlers(&mut self, idle: Vec<(String, u64)>, observer: &Observer<'_>) -> Result<(), ClusterError> {
        let earlier = std::mem::take(&mut self.idlers);
        for idler in idle {
            let since = earlier.get(&idler).copied().unwrap_or_else(Instant::now);
            if since.elapsed() < IDLENESS {
                self.idlers.insert(idler, since);
            } else {
                observer(Event::Notice(&format!("the worker {} takes no work, and is replaced", idler.0)));
                self.tolerate(self.arrays.cancel(&idler.0))?;
                self.size = self.size.saturating_sub(1);
            }
        }
        Ok(())
    }

    /// Submits an array, if there are fewer workers than `orders` could keep busy.
    pub fn grow_to(&mut self, orders: usize) -> Result<(), ClusterError> {
        let missing = orders.min(self.arrays.slurm.workers.get()).saturating_sub(self.size);
        if self.size == 0 && self.barren >= BARREN_ARRAYS {
            let said = self.arrays.started().iter().find_map(|worker| self.arrays.last_words(worker));
            let cause = said.unwrap_or_else(|| "they left no log; check that every node sees --shared".into());
            return Err(ClusterError(format!("the workers end before they take any work: {cause}")));
        }
        // A limit on a user's jobs may refuse more workers while those that there are do the work.
        if missing > 0 && self.barren < BARREN_ARRAYS {
            match self.arrays.submit(missing) {
                Err(_) if self.size > 0 => self.size += missing,
                submitted => {
                    let added = self.tolerate(submitted)?;
                    (self.size, self.barren) = (self.size + missing, self.barren + usize::from(added.is_some()));
                }
            }
            self.last_roll_call.get_or_insert_with(Instant::now);
        }
        Ok(())
    }

    pub fn dismiss(&mut self) -> Result<(), ClusterError> {
        (self.size, self.barren) = (0, 0);
        self.last_roll_call.take().map_or(Ok(()), |_| self.arrays.cancel_all())
    }

    /// A busy controller drops a request now and then.
    fn tolerate<T>(&mut self, result: Result<T, ClusterError>) -> Result<Option<T>, ClusterError> {
        self.refusals = if result.is_ok() { self.refusals.saturating_sub(1) } else { self.refusals + 2 };
        if self.refusals >= REFUSALS { result.map(Some) } else { Ok(result.ok()) }
    }
}
