//! The built-in data structures. Each is only a set of views; see [`houdini_lang::Adt`].
//!
//! Linking this crate registers them: `use houdini_adts as _;`.

mod graph;
mod grid;
mod list;
mod tree;
