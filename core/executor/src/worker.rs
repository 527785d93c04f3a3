//! A worker: it trains what a queue asks for, until nothing has come for a while.

use std::{
    io,
    path::Path,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
        mpsc::{RecvTimeoutError, channel},
    },
    thread,
    time::{Duration, Instant},
};

use houdini_data::{Dataset, Examples};
use houdini_lang::ir::{Blob, Graph};
use houdini_search::{Budget, Deadline, Failure, Job, Trainer};
use serde_bytes::ByteBuf;

use crate::{
    Executor, Journal,
    queue::{Claim, Order, Queue, Reply, pause},
};

/// A worker outlasts the pauses of a search, but not for long a search that was killed.
const IDLE: Duration = Duration::from_secs(120);
const HEARTBEAT: Duration = Duration::from_millis(250);

/// Trains the orders of the queue in `folder`, as the worker `name`.
pub fn serve(folder: &Path, name: &str, trainer: impl Trainer) -> io::Result<()> {
    let queue = Queue(folder.into());
    let executor = Executor { journal: Some(Journal::new(queue.progress()).into()), ..Executor::new(trainer) };
    let (mut worker, mut since) = (Worker { queue: &queue, executor, data: None }, Instant::now());
    while since.elapsed() < IDLE && queue.exists() {
        match queue.claim(name)? {
            Some(claim) => {
                worker.fulfil(&claim)?;
                since = Instant::now();
            }
            None => pause(since.elapsed()),
        }
    }
    Ok(())
}

struct Worker<'a, T> {
    queue: &'a Queue,
    executor: Executor<T>,
    /// The last data set, by name. While it is held, so is the trainer's frozen work on it.
    data: Option<(String, Examples)>,
}

impl<T: Trainer> Worker<'_, T> {
    fn fulfil(&mut self, claim: &Claim) -> io::Result<()> {
        let (is_revoked, (working, ended)) = (&AtomicBool::new(false), channel::<()>());
        thread::scope(|scope| {
            scope.spawn(move || {
                while ended.recv_timeout(HEARTBEAT) == Err(RecvTimeoutError::Timeout) {
                    is_revoked.fetch_or(!claim.renew(), Ordering::Relaxed);
                }
            });
            let _working = working;
            let reply = match claim.read() {
                Ok(order) => self.train(order, Deadline { at: None, interrupt: Some(is_revoked) })?,
                Err(_) if !claim.renew() => Vec::new(),
                Err(error) => return Err(error),
            };
            self.queue.reply(claim.order, &reply).map(|()| claim.release())
        })
    }

    fn train(&mut self, order: Order, deadline: Deadline<'_>) -> io::Result<Reply> {
        let all = match self.data.take().filter(|(name, _)| *name == order.data) {
            Some((_, all)) => all,
            None => self.queue.input::<Dataset>(&order.data)?.into(),
        };
        let examples = self.data.insert((order.data, all)).1.select(&order.rows);
        let mut jobs = Vec::new();
        for (program, job, until) in order.jobs {
            let job = job.with_graph(self.graph(&program)?);
            jobs.push((job.ok_or_else(|| io::Error::other("a job's weights are not its program's"))?, until));
        }
        let mut due: Vec<(&mut Job, usize)> = jobs.iter_mut().map(|(job, until)| (job, *until)).collect();
        let results = self.executor.train(&mut due, &examples, Budget { deadline, ..Budget::UNLIMITED });
        let trained = |(result, (job, _)): (Result<(), Failure>, (Job, usize))| result.map(|()| job);
        Ok(results.into_iter().zip(jobs).map(trained).collect())
    }

    fn graph(&self, name: &str) -> io::Result<Arc<Graph>> {
        let file = |hash: &str| {
            self.queue.input(hash).map(|bytes: ByteBuf| Blob { hash: hash.into(), bytes: bytes.into_vec().into() })
        };
        self.queue.input::<Graph>(name)?.with_encoders(file).map(Arc::new)
    }
}
