//! Testing plugins and programs on generated inputs.

mod cases;
mod fuzz;
mod sample;
mod trial;
mod writer;

pub use fuzz::{Tally, try_random_programs};
use std::sync::Arc;

use houdini_lang::{Choice, Choices, Origin, Plugin, Registry, Term};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
pub use sample::Sample;
use serde::Serialize;
pub use trial::Trial;
use writer::Writer;

use crate::Error;

/// How one plugin fared.
#[derive(Debug, Serialize)]
pub struct Verdict {
    /// The plugin, as a call is written.
    pub plugin: String,
    /// The programs that it was tested in, with their types, up to any that failed.
    pub programs: Vec<String>,
    /// What was wrong, if anything.
    pub failure: Option<String>,
}

/// Tests each plugin that is `chosen` in several programs, as [`Trial::all`] describes.
///
/// Only built-in operators and sound ADTs stand beside it, so that no plugin is blamed for another's fault.
pub fn check_plugins(registry: &Registry, chosen: impl Fn(&Plugin) -> bool) -> Result<Vec<Verdict>, Error> {
    let (mut writer, mut verdicts) = (Writer::new(registry), Vec::<Verdict>::new());
    let is_loaded = |plugin: &Plugin| matches!(plugin.origin(), Origin::File(_));
    for plugin in registry.plugins().filter(chosen) {
        let is_sound = |name: &str| verdicts.iter().all(|verdict| verdict.plugin != name || verdict.failure.is_none());
        let is_suspect = |other: &Plugin| {
            is_loaded(other)
                && other.name() != plugin.name()
                && !matches!(other, Plugin::Adt(adt) if is_sound(&adt.name))
        };
        let suspects: Choices =
            registry.plugins().filter(is_suspect).map(|it| (it.name().into(), Choice::Switch(false))).collect();
        let trusted = registry.configured(&suspects)?;
        let cases = if suspects.is_empty() {
            cases::of(&plugin, registry, &mut writer)
        } else {
            cases::of(&plugin, &trusted, &mut Writer::new(&trusted))
        };
        verdicts.push(judge(&plugin, cases, &trusted, &trusted.through_the_wire()?));
    }
    Ok(verdicts)
}

fn judge(plugin: &Plugin, cases: Result<Vec<Arc<Term>>, String>, registry: &Registry, wired: &Registry) -> Verdict {
    let name = if let Plugin::Operator(operator) = plugin { operator.usage() } else { plugin.name().into() };
    let (mut random, mut programs) = (ChaCha8Rng::seed_from_u64(0), Vec::new());
    let test = |term: Arc<Term>| {
        programs.push(format!("{term} : {}", term.ty));
        let outcome = Trial::new(&term, registry, &mut random).and_then(|mut trial| trial.all(wired));
        outcome.map_err(|cause| format!("in {term} : {}, {cause}", term.ty))
    };
    let failure = cases.and_then(|terms| terms.into_iter().try_for_each(test)).err();
    Verdict { plugin: name, programs, failure }
}
