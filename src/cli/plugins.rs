//! `plugins`, `plugins new` and `plugins check`.

use std::path::PathBuf;

use anyhow::ensure;
use clap::{Args, Subcommand};
use houdini::{
    PluginKind,
    conformance::{Verdict, check_plugins},
    lang::{OperatorKind, Plugin},
    new_plugin,
};
use serde::Serialize;
use serde_json::json;

use super::{Global, print::table};

#[derive(Args)]
pub struct Plugins {
    #[command(subcommand)]
    action: Option<Action>,
}

#[derive(Subcommand)]
enum Action {
    /// Write a crate with one plugin, which builds and passes its tests
    New {
        /// The plugin's name, and the new folder. A path puts the folder there
        name: PathBuf,
        /// What sort of plugin it is
        #[arg(long, value_enum)]
        kind: PluginKind,
    },
    /// Test plugins on generated inputs: types, gradients, batching, order, and all three runtimes
    Check {
        /// A shared library of plugins [default: the built-in ones]
        file: Option<PathBuf>,
    },
}

#[derive(Serialize, PartialEq, Eq, PartialOrd, Ord)]
struct Listed {
    kind: String,
    name: String,
    signature: String,
    summary: String,
    settings: Vec<String>,
    origin: String,
}

impl Plugins {
    pub fn run(self, global: &Global) -> anyhow::Result<()> {
        match self.action {
            None => list(global),
            Some(Action::New { name, kind }) => {
                let (folder, library) = (name.display().to_string(), new_plugin(&name, kind)?.display().to_string());
                global.print(&json!({"folder": folder, "library": library}), || {
                    format!("wrote {folder}; next:\n  (cd {folder} && cargo test && cargo build --release)\n  houdini plugins check {library}")
                })
            }
            Some(Action::Check { file }) => check(global, file),
        }
    }
}

fn describe(plugin: Plugin) -> Listed {
    let origin = plugin.origin().to_string();
    match plugin {
        Plugin::Adt(adt) => {
            let arrays: Vec<&str> = adt.arrays.iter().map(|array| array.name.as_str()).collect();
            let views: Vec<&str> = adt.views().map(|(view, _)| view).collect();
            let signature = format!("arrays [{}], views [{}]", arrays.join(", "), views.join(", "));
            Listed { kind: "adt".into(), name: adt.name, signature, summary: adt.summary, settings: Vec::new(), origin }
        }
        Plugin::Operator(operator) => Listed {
            kind: format!("{:?}", operator.kind).to_lowercase(),
            name: operator.usage(),
            signature: if operator.kind == OperatorKind::Family {
                "any type that it proposes".into()
            } else {
                operator.rule
            },
            summary: operator.summary,
            settings: operator.settings.iter().map(ToString::to_string).collect(),
            origin,
        },
    }
}

fn list(global: &Global) -> anyhow::Result<()> {
    let mut plugins: Vec<Listed> = global.open()?.registry().plugins().map(describe).collect();
    plugins.sort();
    let text = |Listed { kind, name, signature, summary, settings, origin }: &Listed| {
        let details = [summary, signature].into_iter().chain(settings).filter(|line| !line.is_empty());
        format!("{kind} {name}, from {origin}\n{}", details.map(|line| format!("    {line}\n")).collect::<String>())
    };
    global.print(&plugins, || plugins.iter().map(text).collect())
}

fn check(global: &Global, file: Option<PathBuf>) -> anyhow::Result<()> {
    let mut registry = global.open()?.registry().clone();
    let origin = file.map(|file| registry.load(&file)).transpose()?;
    let verdicts = check_plugins(&registry, |plugin| origin.as_ref().is_none_or(|origin| plugin.origin() == origin))?;
    let row = |verdict: &Verdict| {
        let outcome = if verdict.failure.is_some() { "FAILED" } else { "ok" };
        [
            verdict.plugin.clone(),
            outcome.into(),
            verdict.programs.len().to_string(),
            verdict.programs.last().cloned().unwrap_or_default(),
        ]
    };
    global.print(&verdicts, || table(["plugin", "", "programs", "the last of them"], verdicts.iter().map(row)))?;
    let failure = |verdict: &Verdict| {
        Some(format!("plugin `{}` failed its check: {}", verdict.plugin, verdict.failure.as_ref()?))
    };
    let failures: Vec<String> = verdicts.iter().filter_map(failure).collect();
    ensure!(failures.is_empty(), "{}", failures.join("\n  "));
    Ok(())
}
