//! The options that put training on Slurm, and the worker that Slurm then runs.

use std::{ffi::OsString, num::NonZeroUsize, path::PathBuf, time::Duration};

use anyhow::{Context, ensure};
use clap::{Args, ValueEnum};
use houdini::{Device, Settings, Slurm, executor::serve, torch::Torch};

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Executor {
    /// On this machine
    Local,
    /// In workers that run as Slurm job arrays
    Slurm,
}

#[derive(Args)]
#[command(next_help_heading = "Cluster options")]
pub struct Cluster {
    /// Where candidates train
    #[arg(long, value_enum, default_value_t = Executor::Local)]
    executor: Executor,
    #[command(flatten)]
    request: Request,
}

#[derive(Args, Default, PartialEq)]
struct Request {
    /// The most workers at once [default: 8]
    #[arg(long, value_name = "N")]
    workers: Option<NonZeroUsize>,
    /// The cores of each worker [default: 1]
    #[arg(long, value_name = "N")]
    cpus: Option<NonZeroUsize>,
    /// The partition to run in
    #[arg(long, value_name = "NAME")]
    partition: Option<String>,
    /// Train on a GPU in each worker, asked for as 1 or a100:1
    #[arg(long, value_name = "[TYPE:]N")]
    gpus: Option<String>,
    /// Each worker's time limit, such as 2h. One that reaches it is replaced [default: the partition's]
    #[arg(long, value_name = "TIME", value_parser = humantime::parse_duration)]
    job_time: Option<Duration>,
    /// A folder that every node sees, for data and results on their way [default: the current one]
    #[arg(long, value_name = "DIR")]
    shared: Option<PathBuf>,
    /// Pass an option on to sbatch, as in --sbatch=--mem=8G. It may be given several times
    #[arg(long, value_name = "OPTION", allow_hyphen_values = true)]
    sbatch: Vec<OsString>,
}

impl Cluster {
    /// What Slurm is asked for, if it is used, so that workers train with these settings.
    pub fn slurm(&self, settings: Settings) -> anyhow::Result<Option<Slurm>> {
        let (request, default) = (&self.request, Slurm::default());
        if self.executor == Executor::Local {
            ensure!(*request == Request::default(), "the cluster options need --executor slurm");
            return Ok(None);
        }
        let cpus = request.cpus.unwrap_or(default.cpus);
        let gpus = request.gpus.clone().or_else(|| (settings.device == Device::Cuda).then(|| "1".into()));
        let gpus = gpus.filter(|count| count != "0");
        let device = if gpus.is_some() { Device::Cuda } else { Device::Cpu };
        let options = format!("worker --jobs={cpus} --device={device} --cache-bytes={}", settings.cache_bytes);
        let program = std::env::current_exe()?.into_os_string();
        Ok(Some(Slurm {
            command: std::iter::once(program).chain(options.split(' ').map(OsString::from)).collect(),
            shared: request.shared.clone().unwrap_or(default.shared),
            workers: request.workers.unwrap_or(default.workers),
            cpus,
            partition: request.partition.clone(),
            gpus,
            time: request.job_time,
            arguments: request.sbatch.clone(),
        }))
    }
}

#[derive(Args)]
pub struct Worker {
    /// The queue's folder
    queue: PathBuf,
    /// This worker's name in it
    name: String,
    /// How many cores to use
    #[arg(long, default_value_t = Settings::default().jobs)]
    jobs: NonZeroUsize,
    /// Where to train: cpu or cuda
    #[arg(long, default_value_t)]
    device: Device,
    /// How much memory may hold the results of frozen modules
    #[arg(long, default_value_t = Settings::default().cache_bytes)]
    cache_bytes: usize,
}

impl Worker {
    pub fn run(self) -> anyhow::Result<()> {
        let Self { queue, name, jobs, device, cache_bytes } = self;
        let torch = Torch::new(Settings { jobs, device, cache_bytes, ..Settings::default() })?;
        serve(&queue, &name, torch).with_context(|| format!("the queue {}", queue.display()))
    }
}
