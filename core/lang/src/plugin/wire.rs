//! The wire format: the one call, carrying JSON, by which a host uses plugins that it is not linked with.
//!
//! Rust has no stable ABI, so no Rust value crosses. Both symbols are defined here, and a `cdylib` exports them
//! by depending on this crate. That is why a plugin needs no export macro, and why two can be linked together.

use std::{
    ffi::c_void,
    sync::{Arc, LazyLock},
};

use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{adt::MakeView, guard::guarded, operator::Behaviour, registry::registered};
use crate::{Example, Plugin, PluginError, Registry, Request, Template, Type};

/// The version of the wire format. A shared library loads only if it was built with the same one.
pub const ABI: u32 = 1;

/// Is handed the reply, which it must copy: each side frees what it allocated.
pub(super) type Receive = unsafe extern "C" fn(receiver: *mut c_void, reply: *const u8, length: usize);

/// Sends one message, and returns the reply.
pub(super) type Channel = Arc<dyn Fn(&[u8]) -> Vec<u8> + Send + Sync>;

/// A plugin or a view is named by its position in the reply to `Describe`.
#[derive(Serialize, Deserialize)]
enum Message {
    Describe,
    Propose(usize, Type),
    Lower(usize, Request),
    View(usize, usize, Example),
}

#[unsafe(no_mangle)]
extern "C" fn houdini_plugin_abi() -> u32 {
    ABI
}

/// # Safety
/// `message` must point to `length` bytes, and `receive` must be safe to call with `receiver`.
#[unsafe(no_mangle)]
unsafe extern "C" fn houdini_plugin_call(message: *const u8, length: usize, receive: Receive, receiver: *mut c_void) {
    static PLUGINS: LazyLock<Result<Vec<Plugin>, PluginError>> = LazyLock::new(registered);
    // SAFETY: the caller's promise.
    let message = unsafe { std::slice::from_raw_parts(message, length) };
    let reply = match &*PLUGINS {
        Ok(plugins) => serve(plugins, message),
        Err(error) => encode::<()>(Err(error.to_string())),
    };
    // SAFETY: the caller's promise, and `reply` outlives the call.
    unsafe { receive(receiver, reply.as_ptr(), reply.len()) }
}

fn encode<T: Serialize>(reply: Result<T, String>) -> Vec<u8> {
    serde_json::to_vec(&reply).unwrap_or_default()
}

/// The plugins' side. Nothing may unwind out of it.
fn serve(plugins: &[Plugin], message: &[u8]) -> Vec<u8> {
    let operator = |position: usize| match plugins.get(position) {
        Some(Plugin::Operator(operator)) => operator.behaviour(),
        _ => Err("it is no operator".into()),
    };
    let reply = || match serde_json::from_slice(message) {
        Ok(Message::Describe) => encode(Ok(plugins)),
        Ok(Message::Propose(position, ty)) => encode(operator(position).and_then(|it| it.propose(&ty))),
        Ok(Message::Lower(position, request)) => encode(operator(position).and_then(|it| it.lower(&request))),
        Ok(Message::View(position, view, example)) => encode(match plugins.get(position) {
            Some(Plugin::Adt(adt)) => adt.makers[view](&example),
            _ => Err("it is no ADT".into()),
        }),
        Err(error) => encode::<()>(Err(format!("it cannot read the request: {error}"))),
    };
    guarded(reply).unwrap_or_else(|panic| encode::<()>(Err(panic)))
}

fn ask<T: DeserializeOwned>(channel: &Channel, message: &Message) -> Result<T, String> {
    let reply = channel(&serde_json::to_vec(message).map_err(|error| error.to_string())?);
    serde_json::from_slice(&reply).map_err(|error| format!("its reply cannot be used: {error}"))?
}

struct Remote(Channel, usize);

impl Behaviour for Remote {
    fn propose(&self, ty: &Type) -> Result<bool, String> {
        ask(&self.0, &Message::Propose(self.1, ty.clone()))
    }

    fn lower(&self, request: &Request) -> Result<Template, String> {
        ask(&self.0, &Message::Lower(self.1, request.clone()))
    }
}

/// The host's side: the plugins at the other end of `channel`, made to look like its own.
pub(super) fn connect(channel: &Channel) -> Result<Vec<Plugin>, String> {
    let mut plugins: Vec<Plugin> = ask(channel, &Message::Describe)?;
    for (position, plugin) in plugins.iter_mut().enumerate() {
        let maker = |view: usize| -> Arc<MakeView> {
            let channel = channel.clone();
            Arc::new(move |example| ask(&channel, &Message::View(position, view, example.clone())))
        };
        match plugin {
            Plugin::Adt(adt) => adt.makers = (0..adt.declared.len()).map(maker).collect(),
            Plugin::Operator(operator) => operator.behaviour = Some(Arc::new(Remote(channel.clone(), position))),
        }
    }
    Ok(plugins)
}

impl Registry {
    /// The same plugins, each reached only through the wire format, as if it came from a shared library.
    pub fn through_the_wire(&self) -> Result<Self, PluginError> {
        let plugins: Vec<Plugin> = self.plugins().collect();
        let channel: Channel = Arc::new(move |message| serve(&plugins, message));
        let remote = connect(&channel).map_err(|cause| PluginError::Registration(Default::default(), cause))?;
        let origins = self.plugins().map(|plugin| plugin.origin().clone());
        Self::default()
            .with(remote.into_iter().zip(origins).map(|(plugin, origin)| plugin.with_origin(origin)).collect())
    }
}
