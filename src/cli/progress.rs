//! Progress, on standard error: a bar on a terminal, and a line for each task anywhere.

use std::sync::Mutex;

use houdini::{Event, Learned, experiments::Watcher};
use indicatif::{ProgressBar, ProgressStyle};

pub struct Progress {
    bar: ProgressBar,
    best: Mutex<f64>,
    /// Whether each score gets a line.
    verbose: bool,
}

impl Progress {
    pub fn new(verbose: bool) -> Self {
        let style = ProgressStyle::with_template("{elapsed:>4} {bar:24} {prefix} {wide_msg}")
            .expect("the template is well formed");
        Self { bar: ProgressBar::new(0).with_style(style), best: Mutex::new(f64::INFINITY), verbose }
    }

    fn say(&self, line: &str) {
        self.bar.suspend(|| houdini::run::say(line));
    }

    fn best(&self) -> std::sync::MutexGuard<'_, f64> {
        self.best.lock().expect("no one panics while holding the best score")
    }
}

impl Watcher for Progress {
    fn begin(&self, title: &str) {
        self.say(&format!("learning {title}"));
        *self.best() = f64::INFINITY;
        self.bar.reset();
        self.bar.set_message("");
    }

    fn event(&self, event: Event<'_>) {
        match event {
            Event::Round { candidates, steps } => {
                self.bar.set_length(steps as u64);
                self.bar.set_position(0);
                self.bar.set_prefix(format!("training {candidates};"));
            }
            Event::Steps(steps) => self.bar.inc(steps as u64),
            Event::Notice(notice) => self.say(&format!("note: {notice}")),
            Event::Scored { program, steps, validation } => {
                if self.verbose {
                    self.say(&format!(
                        "  {:6.1} s {steps:>6} steps  {validation}  {program}",
                        self.bar.elapsed().as_secs_f64()
                    ));
                }
                if validation.headline() < *self.best() {
                    *self.best() = validation.headline();
                    self.bar.set_message(format!("best {validation}: {program}"));
                }
            }
        }
    }

    fn end(&self, learned: &Learned) {
        self.bar.finish_and_clear();
        self.say(&format!("  {}  (validation {}, {:.1} s)", learned.program, learned.validation, learned.seconds));
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.finish_and_clear();
    }
}
