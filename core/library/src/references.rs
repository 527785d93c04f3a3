//! Which tasks use which, and keeping that true when a name is learned again.

use houdini_lang::{Expr, Head, Program};

use crate::TaskRecord;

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
    /// Adds `@version` to each mention of the task `name` that has no version yet.
    pub(crate) fn pin(&mut self, name: &str, version: usize) {
        let pin = |module: &mut String| {
            if task_of(module) == name && !module.contains('@') {
                *module += &format!("@{version}");
            }
        };
        self.reused.iter_mut().for_each(pin);
        for text in [&mut self.program, &mut self.frozen] {
            if let Ok(mut program) = text.parse::<Program>() {
                each_module(&mut program.root, &pin);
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
