//! Which tasks use which, and keeping that true as versions come, go and move.
//!
//! A program names the newest version of a task with no `@`, and any other with one.

use std::collections::BTreeMap;

use houdini_lang::{Expr, Head, Program};

use crate::TaskRecord;

/// A task's name and version.
pub(crate) type Key = (String, usize);

/// The version in a mention of a task that was removed while the program that holds a copy of it was being learned.
pub(crate) const REMOVED: usize = 0;

/// The newest version of each task.
#[derive(Default)]
pub(crate) struct Newest(BTreeMap<String, usize>);

impl Newest {
    pub fn of<'a>(history: impl IntoIterator<Item = &'a TaskRecord>) -> Self {
        Self::default().with(history.into_iter().map(TaskRecord::key))
    }

    /// The newest versions once these are there too.
    pub fn with(mut self, keys: impl IntoIterator<Item = Key>) -> Self {
        for (name, version) in keys {
            let newest = self.0.entry(name).or_default();
            *newest = version.max(*newest);
        }
        self
    }

    /// It is 0 for a name that is not there.
    pub fn version(&self, name: &str) -> usize {
        self.0.get(name).copied().unwrap_or(0)
    }

    /// The task that a module's name means, and the part of that name after the task's own.
    pub fn resolve<'m>(&self, module: &'m str) -> (Key, &'m str) {
        let (bare, version) = module.split_once('@').map_or((module, None), |(bare, it)| (bare, it.parse().ok()));
        let task = task_of(bare);
        ((task.into(), version.unwrap_or(self.version(task))), &bare[task.len()..])
    }

    /// What programs call a part of a task. The whole of it is the empty part.
    pub fn spell(&self, (task, version): &Key, part: &str) -> String {
        if self.0.get(task) == Some(version) { format!("{task}{part}") } else { format!("{task}{part}@{version}") }
    }
}

/// The task that a module's name belongs to, at any version.
fn task_of(module: &str) -> &str {
    module.split(['.', '@']).next().unwrap_or(module)
}

/// `name`, and every task in `history` that holds a copy of something that it learned.
pub(crate) fn descendants<'a>(history: &'a [TaskRecord], name: &'a str) -> Vec<&'a str> {
    let mut names = vec![name];
    for task in history {
        if task.reused.iter().any(|module| names.contains(&task_of(module))) {
            names.push(&task.name);
        }
    }
    names
}

impl TaskRecord {
    pub(crate) fn key(&self) -> Key {
        (self.name.clone(), self.version)
    }

    /// Rewrites each mention of a task so that it means, among the versions `after`, what it meant among those `before`.
    ///
    /// `moved` gives the name and version that a task now has.
    pub(crate) fn retarget(&mut self, before: &Newest, moved: &dyn Fn(Key) -> Key, after: &Newest) {
        let own = self.key();
        let respell = |module: &mut String| {
            let (key, part) = before.resolve(module);
            let is_own = key.0 == own.0 && !module.contains('@');
            *module = after.spell(&moved(if is_own { own.clone() } else { key }), part);
        };
        self.reused.iter_mut().for_each(respell);
        for text in [&mut self.program, &mut self.frozen] {
            let Ok(mut program) = text.parse::<Program>() else { continue };
            let unchanged = program.to_string();
            each_module(&mut program.root, &respell);
            if program.to_string() != unchanged {
                *text = program.to_string();
            }
        }
    }
}

fn each_module(expr: &mut Expr, change: &impl Fn(&mut String)) {
    if let Head::Library(module) | Head::Tuned(module) = &mut expr.head {
        change(module);
    }
    expr.arguments.iter_mut().for_each(|argument| each_module(argument, change));
}
