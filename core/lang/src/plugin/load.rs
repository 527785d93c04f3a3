//! Opening a shared library of plugins.

use std::{error::Error, ffi::c_void, path::Path, sync::Arc};

use libloading::Library;

use super::wire::{Channel, Receive, connect};
use crate::{ABI, Origin, Plugin, PluginError, Registry};

type Version = unsafe extern "C" fn() -> u32;
type Call = unsafe extern "C" fn(*const u8, usize, Receive, *mut c_void);

impl Registry {
    /// Adds every plugin of a shared library, or none. Loading a file again changes nothing.
    ///
    /// The library's code runs with this process's rights, so load only what you trust. It is never unloaded.
    pub fn load(&mut self, path: &Path) -> Result<Origin, PluginError> {
        let failed = |cause: String| PluginError::File(path.into(), cause);
        // A bare name would be looked for in the system's folders.
        let file = path.canonicalize().map_err(|error| failed(error.to_string()))?;
        let origin = Origin::File(file.clone());
        if !self.has_loaded(&file) {
            let plugins = open(&file).map_err(failed)?;
            *self =
                self.clone().with(plugins.into_iter().map(|plugin| plugin.with_origin(origin.clone())).collect())?;
        }
        Ok(origin)
    }

    /// Whether any of its plugins came from this file.
    pub fn has_loaded(&self, path: &Path) -> bool {
        path.canonicalize()
            .map(Origin::File)
            .is_ok_and(|origin| self.plugins().any(|plugin| *plugin.origin() == origin))
    }
}

fn open(file: &Path) -> Result<Vec<Plugin>, String> {
    // SAFETY: the user named this library, and so vouches for its initialisers.
    let library = unsafe { Library::new(file) }.map_err(|error| {
        let cause = error.source().unwrap_or(&error).to_string();
        let cause = cause.trim_start_matches(&format!("{}: ", file.display()));
        format!("this is not a plugin ({cause}); give the shared library that `cargo build` leaves in target/release")
    })?;
    let library: &Library = Box::leak(library.into());
    let foreign = |_| "this shared library is not a houdini plugin: it was not built with houdini-lang".to_owned();
    // SAFETY: this symbol has this type in every version.
    let version = unsafe { library.get::<Version>("houdini_plugin_abi").map_err(foreign)?() };
    if version != ABI {
        return Err(format!(
            "this plugin has ABI version {version}, and this houdini has {ABI}; build it again with this houdini-lang"
        ));
    }
    // SAFETY: this symbol has this type in this version.
    let call = *unsafe { library.get::<Call>("houdini_plugin_call") }.map_err(foreign)?;
    let channel: Channel = Arc::new(move |message| {
        let mut reply = Vec::<u8>::new();
        // SAFETY: both buffers outlive the call, and `receive` expects a `Vec<u8>`.
        unsafe { call(message.as_ptr(), message.len(), receive, (&raw mut reply).cast()) };
        reply
    });
    let plugins = connect(&channel)?;
    if plugins.is_empty() { Err("it has no plugins; register each with `register!`".into()) } else { Ok(plugins) }
}

/// # Safety
/// `receiver` must point to a `Vec<u8>`, and `reply` to `length` bytes.
unsafe extern "C" fn receive(receiver: *mut c_void, reply: *const u8, length: usize) {
    // SAFETY: the caller's promise.
    unsafe { (*receiver.cast::<Vec<u8>>()).extend_from_slice(std::slice::from_raw_parts(reply, length)) }
}
