//! A round of training on a cluster: pack the jobs, post them, and post again what is lost.

use std::{
    collections::BTreeMap,
    io,
    sync::atomic::Ordering,
    time::{Duration, Instant},
};

use houdini_data::Examples;
use houdini_search::{Budget, Event, Failure, Job};
use tempfile::TempDir;

use crate::{
    ClusterError, Slurm, digest,
    fleet::Fleet,
    queue::{Order, Queue, pause},
    slurm::{Arrays, in_folder},
    wire::DataNames,
};

/// A round is cut into at most this many orders a worker: enough to even out the load, and few enough to cost little.
const ORDERS_A_WORKER: usize = 4;
/// A job fails once this many workers have been lost with it.
const ATTEMPTS: usize = 4;
/// How long workers have to hand in part-trained jobs, once they are told to stop.
const GRACE: Duration = Duration::from_secs(2);

/// Workers on Slurm. They start with the first round and stay for the next, so a search queues once. Dropping it cancels them.
pub struct Cluster {
    fleet: Fleet,
    queue: Queue,
    data: DataNames,
    orders: u64,
    fault: Option<ClusterError>,
    _folder: TempDir,
}

impl Cluster {
    /// Makes the queue, and checks that Slurm would accept a worker.
    pub fn new(slurm: Slurm) -> Result<Self, ClusterError> {
        let create = || {
            let folder = tempfile::Builder::new().prefix("houdini-").tempdir_in(slurm.shared.canonicalize()?)?;
            Queue::create(folder.path()).map(|queue| (folder, queue))
        };
        let (folder, queue) = create().map_err(in_folder(&slurm.shared))?;
        let fleet = Fleet::new(Arrays::new(slurm, folder.path())?);
        Ok(Self { fleet, queue, data: DataNames::default(), orders: 0, fault: None, _folder: folder })
    }

    /// Fails if the cluster has. It then interrupted the search, whose result must not be used.
    pub fn check(&self) -> Result<(), ClusterError> {
        self.fault.clone().map_or(Ok(()), Err)
    }

    pub(crate) fn train(
        &mut self,
        jobs: &mut [(&mut Job, usize)],
        examples: &Examples,
        budget: Budget<'_>,
    ) -> Vec<Result<(), Failure>> {
        let (results, losses) = (vec![Ok(()); jobs.len()], vec![0; jobs.len()]);
        let mut round = Round { cluster: self, jobs, examples, budget, posted: BTreeMap::new(), results, losses };
        let outcome = round.cluster.check().and_then(|()| round.run());
        let mut results = round.results;
        if let Err(fault) = outcome {
            results.fill(Err(Failure(fault.to_string())));
            budget.deadline.interrupt.inspect(|flag| flag.store(true, Ordering::Relaxed));
            self.fault = Some(fault);
        }
        if budget.deadline.is_interrupted()
            && let Err(error) = self.fleet.dismiss()
        {
            (budget.observer)(Event::Notice(&format!("{error}; the workers will leave once they are idle")));
        }
        results
    }
}

impl Drop for Cluster {
    fn drop(&mut self) {
        // If Slurm cannot be reached, the workers still leave when the queue goes.
        let _ = self.fleet.dismiss();
    }
}

struct Round<'a, 'j> {
    cluster: &'a mut Cluster,
    jobs: &'a mut [(&'j mut Job, usize)],
    examples: &'a Examples,
    budget: Budget<'a>,
    /// The places of the jobs in each order that is not answered yet.
    posted: BTreeMap<u64, Vec<usize>>,
    results: Vec<Result<(), Failure>>,
    losses: Vec<usize>,
}

impl Round<'_, '_> {
    fn run(&mut self) -> Result<(), ClusterError> {
        let (folder, start) = (self.cluster.queue.0.clone(), Instant::now());
        self.pack().iter().try_for_each(|places| self.post(places)).map_err(in_folder(&folder))?;
        while !self.posted.is_empty() && !self.budget.deadline.has_passed() {
            self.cluster.fleet.grow_to(self.posted.len())?;
            pause(start.elapsed());
            let mut lost = Vec::new();
            if self.cluster.fleet.is_due() {
                let claims = self.cluster.queue.claims().map_err(in_folder(&folder))?;
                let waiting = self.cluster.queue.oldest_waiting().map_err(in_folder(&folder))?;
                lost = self.cluster.fleet.roll_call(claims, waiting, self.budget.observer)?;
            }
            // A worker may have answered just before it left.
            self.collect().map_err(in_folder(&folder))?;
            for (claim, cause) in lost {
                claim.release();
                let places = self.posted.remove(&claim.order).unwrap_or_default();
                self.retry(&places, &format!("the worker {} was lost ({cause})", claim.worker))
                    .map_err(in_folder(&folder))?;
            }
        }
        self.wind_up().map_err(in_folder(&folder))
    }

    /// The places of the jobs that the journal does not already have, dealt into orders.
    fn pack(&mut self) -> Vec<Vec<usize>> {
        let mut due = Vec::new();
        for (place, (job, until)) in self.jobs.iter_mut().enumerate() {
            let start = job.step;
            self.budget.checkpoints.restore(place, job);
            (self.budget.observer)(Event::Steps(job.step - start));
            // Even a job of no steps has its scales measured.
            due.extend((job.step < *until || job.step == start).then_some(place));
        }
        let Slurm { workers, cpus, .. } = self.cluster.fleet.arrays.slurm;
        let orders = due.len().div_ceil(cpus.get()).min(ORDERS_A_WORKER * workers.get());
        (0..orders).map(|order| due.iter().copied().skip(order).step_by(orders).collect()).collect()
    }

    fn post(&mut self, places: &[usize]) -> io::Result<()> {
        let Cluster { queue, data, orders, .. } = self.cluster;
        let (data, mut jobs) = (data.of(self.examples.shared_data()), Vec::new());
        queue.share(&data, self.examples.data())?;
        for (job, until) in places.iter().map(|&place| &self.jobs[place]) {
            let program = digest(&job.graph.fingerprint());
            job.graph.encoders().try_for_each(|file| queue.share(&file.hash, &serde_bytes::Bytes::new(&file.bytes)))?;
            queue.share(&program, &job.graph)?;
            jobs.push((program, (**job).clone(), *until));
        }
        *orders += 1;
        self.posted.insert(*orders, places.to_vec());
        queue.post(*orders, &Order { data, rows: self.examples.rows().to_vec(), jobs })
    }

    fn collect(&mut self) -> io::Result<()> {
        for (order, reply) in self.cluster.queue.replies()? {
            self.cluster.fleet.has_worked();
            let mut places = self.posted.remove(&order).unwrap_or_default();
            for (&place, result) in places.iter().zip(reply) {
                let (job, misfit) = (&mut *self.jobs[place].0, || Failure("its worker ran another program".into()));
                let trained = result.and_then(|trained| trained.with_graph(job.graph.clone()).ok_or_else(misfit));
                self.results[place] = trained.map(|trained| {
                    (self.budget.observer)(Event::Steps(trained.step.saturating_sub(job.step)));
                    self.budget.checkpoints.save(place, &trained);
                    *job = trained;
                });
            }
            let is_short = |&place: &usize| self.results[place].is_ok() && self.jobs[place].0.step < self.jobs[place].1;
            places.retain(|place| is_short(place) && !self.budget.deadline.has_passed());
            self.retry(&places, "a worker stopped early")?;
        }
        Ok(())
    }

    /// Posts each job alone, so that one which kills its worker takes no other with it.
    fn retry(&mut self, places: &[usize], cause: &str) -> io::Result<()> {
        if !places.is_empty() {
            (self.budget.observer)(Event::Notice(&format!("{cause}, with {} candidate(s)", places.len())));
        }
        for &place in places {
            self.losses[place] += 1;
            if self.losses[place] < ATTEMPTS {
                self.post(&[place])?;
            } else {
                self.results[place] = Err(Failure(format!("it was tried {ATTEMPTS} times, and {cause}")));
            }
        }
        Ok(())
    }

    /// Takes back what has not started, and gathers what has, as far as it got.
    fn wind_up(&mut self) -> io::Result<()> {
        let start = Instant::now();
        self.posted.retain(|&order, _| !self.cluster.queue.withdraw(order));
        self.cluster.queue.claims()?.iter().for_each(|claim| claim.release());
        while !self.posted.is_empty() && start.elapsed() < GRACE {
            pause(start.elapsed());
            self.collect()?;
        }
        self.cluster.queue.forget_progress()
    }
}
