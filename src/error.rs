//! The one error type of the facade.

/// Anything that can go wrong. Each message names the place and the cause.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A task file, data file or output file is at fault.
    #[error(transparent)]
    Data(#[from] houdini_data::DataError),
    /// A program or type does not parse or check.
    #[error(transparent)]
    Program(#[from] houdini_lang::Diagnostic),
    /// A plugin was refused.
    #[error(transparent)]
    Plugin(#[from] houdini_lang::PluginError),
    /// IR did not verify.
    #[error(transparent)]
    Ir(#[from] houdini_lang::ir::IrError),
    /// The library could not be read or changed.
    #[error(transparent)]
    Library(#[from] houdini_library::LibraryError),
    /// A search gave no program.
    #[error("task `{0}`: {1}")]
    Search(String, Box<houdini_search::SearchError>),
    /// There are too many programs to list.
    #[error(transparent)]
    TooMany(#[from] houdini_search::TooMany),
    /// The device cannot be used.
    #[error(transparent)]
    Device(#[from] houdini_torch::DeviceError),
    /// A cluster cannot go on.
    #[error(transparent)]
    Cluster(#[from] houdini_executor::ClusterError),
    /// A task failed, after others had been learned. The name is that of the last of those.
    #[error("{0}\n  the tasks up to `{1}` are in the library")]
    After(Box<Self>, String),
    /// An exported model did not run.
    #[error(transparent)]
    Run(#[from] houdini_run::RunError),
    /// A stored function did not run, or cannot be used in this way.
    #[error("`{0}`: {1}")]
    Module(String, String),
}
