//! The demo and the paper's experiments. They use only the public API.

mod baselines;
mod demo;
mod reproduce;
mod table1;

pub use baselines::Method;
pub use demo::{Demo, LongList, demo};
pub use reproduce::{Plan, Point, Reproduced, reproduce};
pub use table1::{Table1Row, table1};

use crate::{Event, Learned};

/// Is told how a run of several tasks is going.
pub trait Watcher: Sync {
    /// A search begins.
    fn begin(&self, _title: &str) {}
    /// Something happened in it.
    fn event(&self, _event: Event<'_>) {}
    /// It ended.
    fn end(&self, _learned: &Learned) {}

    /// Runs `search` between [`begin`](Self::begin) and [`end`](Self::end).
    fn watch<T: AsRef<Learned>>(
        &self,
        title: &str,
        search: impl FnOnce(&crate::Observer<'_>) -> Result<T, crate::Error>,
    ) -> Result<T, crate::Error> {
        self.begin(title);
        search(&|event| self.event(event)).inspect(|result| self.end(result.as_ref()))
    }
}

/// Watches in silence.
impl Watcher for () {}

impl AsRef<Learned> for Learned {
    fn as_ref(&self) -> &Learned {
        self
    }
}

impl AsRef<Learned> for crate::Fitted {
    fn as_ref(&self) -> &Learned {
        &self.learned
    }
}
