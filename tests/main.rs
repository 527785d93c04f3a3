//! The integration tests, as one binary, because linking is slow.

mod combinators;
mod command_line;
mod data;
mod enumeration;
mod export;
mod files;
mod formats;
mod formulas;
mod gradients;
mod ir;
mod language;
mod learning;
mod library;
mod limits;
mod own_data;
mod paper;
mod plugins;
mod resuming;
mod rules;
mod runtimes;
mod strategies;
mod support;
mod totals;
mod upkeep;
