//! Strategies: the ways in which programs are looked for. Each is a plugin, written against [`Lab`] alone.

mod auto;
mod breed;
mod dpads;
mod evolve;
mod near;
mod unfold;

use std::{fmt, str::FromStr};

use crate::Lab;

/// A way to look for programs. [`register_strategy!`](crate::register_strategy) offers one by name.
///
/// ```
/// use houdini_search::{Lab, Strategy, register_strategy};
///
/// fn first_three(lab: &mut Lab<'_>) {
///     let plans = lab.simplest().take(3).collect();
///     lab.enter(plans);
/// }
///
/// register_strategy!(Strategy { name: "three", summary: "tries the three simplest programs", explore: first_three });
/// assert!("three".parse::<Strategy>().is_ok());
/// ```
#[derive(Clone, Copy)]
pub struct Strategy {
    /// What `--strategy` calls it.
    pub name: &'static str,
    /// One line on what it does.
    pub summary: &'static str,
    /// Tries programs until [`Lab::is_over`], or without a time limit until its gains level off.
    pub explore: fn(&mut Lab<'_>),
}

inventory::collect!(Strategy);

/// Registers a [`Strategy`] with every program that links this crate.
#[macro_export]
macro_rules! register_strategy {
    ($strategy:expr) => {
        $crate::inventory::submit!($strategy);
    };
}

register_strategy!(Strategy {
    name: "enumerate",
    summary: "races every program, the simplest first",
    explore: |lab| while lab.enumerate() {},
});

impl Strategy {
    /// Every strategy that is linked in, by name.
    pub fn all() -> Vec<Self> {
        let mut all: Vec<Self> = inventory::iter::<Self>().copied().collect();
        all.sort_by_key(|strategy| strategy.name);
        all
    }
}

impl Default for Strategy {
    fn default() -> Self {
        auto::AUTO
    }
}

impl FromStr for Strategy {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let names = || Self::all().iter().map(|strategy| strategy.name).collect::<Vec<_>>().join(", ");
        Self::all().into_iter().find(|it| it.name == name).ok_or_else(|| format!("the strategies are {}", names()))
    }
}

impl fmt::Display for Strategy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}

impl fmt::Debug for Strategy {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name)
    }
}
