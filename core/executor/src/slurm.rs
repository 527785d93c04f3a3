//! Slurm's commands. Every argument goes as it is, and no shell reads one.

use std::{
    ffi::OsString,
    fs, io,
    num::NonZeroUsize,
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

const SCRIPT: &str = "worker.sh";
/// A worker's name is its job's, as `squeue --array` prints it.
const SCRIPT_TEXT: &str = "#!/bin/sh\nexec \"$@\" . \"${SLURM_ARRAY_JOB_ID}_${SLURM_ARRAY_TASK_ID}\"\n";

/// Why a cluster cannot go on.
#[derive(Clone, Debug, thiserror::Error)]
#[error("Slurm: {0}")]
pub struct ClusterError(pub String);

/// What Slurm is asked for.
#[derive(Clone, Debug)]
pub struct Slurm {
    /// The program and arguments that start a worker on a node. The queue's folder and the worker's name follow them.
    pub command: Vec<OsString>,
    /// A folder that every node sees at the same path. The queue is made inside it, and removed at the end.
    pub shared: PathBuf,
    /// The most workers at once.
    pub workers: NonZeroUsize,
    /// The cores of each worker.
    pub cpus: NonZeroUsize,
    /// The partition, if not the default one.
    pub partition: Option<String>,
    /// The GPUs of each worker, as `1` or `a100:1`.
    pub gpus: Option<String>,
    /// The time limit of each worker, if not the partition's. One that reaches it is replaced.
    pub time: Option<Duration>,
    /// Further arguments to `sbatch`.
    pub arguments: Vec<OsString>,
}

impl Default for Slurm {
    /// Eight workers of one core, which run the `houdini` on the path, with a queue in the current folder.
    fn default() -> Self {
        Self {
            command: ["houdini", "worker"].map(OsString::from).into(),
            shared: ".".into(),
            workers: NonZeroUsize::new(8).expect("8 is not 0"),
            cpus: NonZeroUsize::MIN,
            partition: None,
            gpus: None,
            time: None,
            arguments: Vec::new(),
        }
    }
}

/// A worker that Slurm is running, or will.
pub(crate) struct Listed {
    pub name: String,
    /// Why it has not started.
    pub waits_for: Option<String>,
}

/// The job arrays of one queue. They share the name of its folder.
pub(crate) struct Arrays {
    pub slurm: Slurm,
    folder: PathBuf,
    name: OsString,
    /// The path of each worker's log, as a pattern.
    logs: String,
}

impl Arrays {
    /// Fails if Slurm would refuse a worker.
    pub fn new(slurm: Slurm, folder: &Path) -> Result<Self, ClusterError> {
        let names_cluster =
            |it: &OsString| ["-M", "--cluster"].iter().any(|flag| it.to_string_lossy().starts_with(flag));
        if slurm.arguments.iter().any(names_cluster) {
            return Err(ClusterError("only sbatch would see that cluster; set SLURM_CLUSTERS instead".into()));
        }
        fs::write(folder.join(SCRIPT), SCRIPT_TEXT).map_err(in_folder(folder))?;
        // In a pattern, a backslash turns every other escape off.
        let plain = folder.to_str().filter(|path| !path.contains('\\'));
        let plain =
            plain.ok_or_else(|| in_folder(folder)(io::Error::other("Slurm needs a UTF-8 path with no backslash")))?;
        let logs = plain.replace('%', "%%") + "/%A_%a.log";
        let arrays = Self { slurm, logs, folder: folder.into(), name: folder.file_name().unwrap_or_default().into() };
        arrays.sbatch("--test-only").map(|()| arrays)
    }

    pub fn submit(&self, workers: usize) -> Result<(), ClusterError> {
        self.sbatch(&format!("--array=1-{workers}"))
    }

    fn sbatch(&self, what: &str) -> Result<(), ClusterError> {
        let Slurm { command, cpus, partition, gpus, time, arguments, .. } = &self.slurm;
        let mut sbatch = Command::new("sbatch");
        sbatch.arg(format!("--cpus-per-task={cpus}"));
        sbatch.args(partition.iter().map(|name| format!("--partition={name}")));
        sbatch.args(gpus.iter().map(|gpus| format!("--gres=gpu:{gpus}")));
        sbatch.args(time.iter().map(|time| format!("--time={}", time.as_secs().div_ceil(60).max(1))));
        sbatch.args(arguments).args([what, "--no-requeue", "--output", &self.logs, "--job-name"]).arg(&self.name);
        run(sbatch.arg("--chdir").arg(&self.folder).arg(self.folder.join(SCRIPT)).args(command)).map(drop)
    }

    pub fn list(&self) -> Result<Vec<Listed>, ClusterError> {
        let text = run(Command::new("squeue")
            .args(["--all", "--noheader", "--array", "--format=%i %t %r", "--name"])
            .arg(&self.name))?;
        let listed = |line: &str| match line.splitn(3, ' ').collect::<Vec<_>>()[..] {
            // On a node that is down, a job may go on completing for ever.
            [name, state, reason] if state != "CG" => {
                Some(Listed { name: name.into(), waits_for: (state == "PD").then(|| reason.into()) })
            }
            _ => None,
        };
        Ok(text.lines().filter_map(listed).collect())
    }

    pub fn cancel(&self, worker: &str) -> Result<(), ClusterError> {
        run(Command::new("scancel").arg(worker)).map(drop)
    }

    pub fn cancel_all(&self) -> Result<(), ClusterError> {
        run(Command::new("scancel").arg("--name").arg(&self.name)).map(drop)
    }

    /// The end of what a worker printed.
    pub fn last_words(&self, worker: &str) -> Option<String> {
        let log = fs::read(self.folder.join(worker).with_extension("log")).ok()?;
        String::from_utf8_lossy(&log).lines().rfind(|line| !line.trim().is_empty()).map(String::from)
    }

    /// Every worker that has started.
    pub fn started(&self) -> Vec<String> {
        let files = fs::read_dir(&self.folder).into_iter().flatten().flatten();
        files.filter_map(|file| Some(file.file_name().to_str()?.strip_suffix(".log")?.into())).collect()
    }
}

pub(crate) fn in_folder(folder: &Path) -> impl Fn(io::Error) -> ClusterError {
    move |error| ClusterError(format!("the shared folder {}: {error}", folder.display()))
}

fn run(command: &mut Command) -> Result<String, ClusterError> {
    let name = command.get_program().display().to_string();
    // A user's standing filters would hide workers from both commands.
    for (variable, _) in std::env::vars_os() {
        if ["SQUEUE_", "SCANCEL_"].iter().any(|prefix| variable.as_encoded_bytes().starts_with(prefix.as_bytes())) {
            command.env_remove(variable);
        }
    }
    // Ctrl-C must not kill an `sbatch` whose jobs would then be unknown, nor the `scancel` that follows it.
    let output =
        command.process_group(0).output().map_err(|error| ClusterError(format!("{name} cannot be run: {error}")))?;
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr).replace(&format!("{name}: error: "), "");
        return Err(ClusterError(format!("{name} failed: {}", said.trim().replace('\n', "; "))));
    }
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}
