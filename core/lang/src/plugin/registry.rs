//! The plugins in force.

use std::{fmt, path::PathBuf, str::FromStr};

use serde::{Deserialize, Serialize};

use super::guard::guarded;
use crate::{Adt, Choice, Choices, Head, Law, Literal, Operator, PluginError, Program, Type, types::comma_separated};

/// Where a plugin came from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Origin {
    /// A call of [`Registry::add`].
    #[default]
    Added,
    /// The crate of this name, which is linked in.
    Linked(&'static str),
    /// A shared library.
    File(PathBuf),
}

impl fmt::Display for Origin {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Added => f.write_str("the program itself"),
            Self::Linked(name) => f.write_str(name),
            Self::File(path) => path.display().fmt(f),
        }
    }
}

/// Anything that can be registered.
#[derive(Clone, Serialize, Deserialize)]
pub enum Plugin {
    /// A data structure.
    Adt(Adt),
    /// A combinator, primitive or module family.
    Operator(Operator),
}

impl Plugin {
    /// Its name in programs or in types.
    pub fn name(&self) -> &str {
        match self {
            Self::Adt(adt) => &adt.name,
            Self::Operator(operator) => &operator.name,
        }
    }

    /// Where it came from.
    pub fn origin(&self) -> &Origin {
        match self {
            Self::Adt(adt) => &adt.origin,
            Self::Operator(operator) => &operator.origin,
        }
    }

    pub(super) fn with_origin(mut self, origin: Origin) -> Self {
        match &mut self {
            Self::Adt(adt) => adt.origin = origin,
            Self::Operator(operator) => operator.origin = origin,
        }
        self
    }
}

impl From<Adt> for Plugin {
    fn from(adt: Adt) -> Self {
        Self::Adt(adt)
    }
}

impl From<Operator> for Plugin {
    fn from(operator: Operator) -> Self {
        Self::Operator(operator)
    }
}

/// What [`register!`](crate::register) leaves for [`Registry::linked`] to find: a crate's name, and a plugin of it.
pub struct Registration(pub &'static str, pub fn() -> Plugin);

inventory::collect!(Registration);

/// Registers an [`Adt`] or an [`Operator`]: with every program that links this crate, and with every
/// program that loads it as a `cdylib`.
#[macro_export]
macro_rules! register {
    ($plugin:expr) => {
        $crate::inventory::submit!($crate::Registration(env!("CARGO_PKG_NAME"), || $plugin.into()));
    };
}

/// Every plugin that is linked into this binary or shared library.
pub(super) fn registered() -> Result<Vec<Plugin>, PluginError> {
    let make = |Registration(name, make): &Registration| match guarded(make) {
        Ok(plugin) => Ok(plugin.with_origin(Origin::Linked(name))),
        Err(panic) => Err(PluginError::Registration(Origin::Linked(name), panic)),
    };
    inventory::iter::<Registration>().map(make).collect()
}

/// Which operators a search may use.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Language {
    /// Everything. A search never depends on how an unordered structure is numbered.
    #[default]
    Full,
    /// Only what the HOUDINI paper has. Every structure is read in the order of its elements.
    Paper,
}

impl FromStr for Language {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        match text {
            "full" => Ok(Self::Full),
            "paper" => Ok(Self::Paper),
            _ => Err("the languages are full and paper".into()),
        }
    }
}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::Full { "full" } else { "paper" })
    }
}

/// A set of plugins, sorted by name.
#[derive(Clone, Default)]
pub struct Registry {
    adts: Vec<Adt>,
    operators: Vec<Operator>,
    language: Language,
}

impl Registry {
    /// Every plugin that a linked crate has registered.
    pub fn linked() -> Result<Self, PluginError> {
        Self::default().with(registered()?)
    }

    pub(super) fn with(mut self, plugins: Vec<Plugin>) -> Result<Self, PluginError> {
        plugins.into_iter().try_for_each(|plugin| self.add(plugin)).map(|()| self)
    }

    /// Adds a plugin. Operators may share a name only if their literals tell them apart.
    pub fn add(&mut self, plugin: Plugin) -> Result<(), PluginError> {
        let (name, origin) = (plugin.name().to_owned(), plugin.origin().clone());
        let malformed = |cause: &str| PluginError::Malformed(name.clone(), origin.clone(), cause.into());
        if let Some(taken) = self.rival_of(&plugin) {
            return Err(PluginError::Duplicate(name, taken.clone(), origin));
        }
        let spelled = |program: Program| program.root.head == Head::Operator(name.clone(), None);
        let is_word = name == name.to_lowercase() && name != "size" && name.parse().is_ok_and(spelled);
        match plugin {
            Plugin::Adt(adt) if is_word && format!("{name}<real>").parse::<Type>().is_ok() => {
                self.adts.push(adt);
                self.adts.sort_by(|a, b| a.name.cmp(&b.name));
            }
            Plugin::Operator(mut operator) if is_word => {
                operator.prepare().map_err(|cause| malformed(&cause))?;
                self.operators.push(operator);
                self.operators.sort_by_key(Operator::usage);
            }
            _ => return Err(malformed("a name is a small letter and more of them, digits or `_`, and is no keyword")),
        }
        Ok(())
    }

    /// Where the plugin that already has this one's name came from.
    fn rival_of(&self, plugin: &Plugin) -> Option<&Origin> {
        let rival = match plugin {
            Plugin::Adt(adt) => self.operators().find(|other| other.name == adt.name),
            Plugin::Operator(operator) => [None, Some(Literal::Size), Some(Literal::Number(1))]
                .into_iter()
                .find_map(|literal| self.operator(&operator.name, literal).filter(|_| operator.takes(literal))),
        };
        rival.map(|rival| &rival.origin).or(self.adt(plugin.name()).map(|adt| &adt.origin))
    }

    /// The registry with a task's switches and settings applied.
    pub fn configured(&self, choices: &Choices) -> Result<Self, PluginError> {
        let mut registry = self.clone();
        for (name, choice) in choices {
            let chosen = registry.choose(&name.to_lowercase(), choice);
            chosen.map_err(|cause| PluginError::Choice(format!("plugin `{name}`: {cause}")))?;
        }
        Ok(registry)
    }

    fn choose(&mut self, name: &str, choice: &Choice) -> Result<(), String> {
        if self.plugins().all(|plugin| plugin.name() != name) {
            let mut known: Vec<String> = self.plugins().map(|plugin| plugin.name().into()).collect();
            known.dedup();
            return Err(format!("there is none of that name; there are {}", comma_separated(&known)));
        }
        let named = self.operators.iter_mut().filter(|operator| operator.name == name);
        match choice {
            Choice::Switch(true) => named.for_each(|operator| {
                (operator.rarity, operator.in_paper) = (0, true);
                operator.laws.retain(|law| *law != Law::Variant);
            }),
            Choice::Switch(false) => {
                self.adts.retain(|adt| adt.name != name);
                self.operators.retain(|operator| operator.name != name);
            }
            Choice::Settings(values) => {
                let mut settings: Vec<_> = named.flat_map(|operator| &mut operator.settings).collect();
                for (key, value) in values {
                    let Some(setting) = settings.iter_mut().find(|setting| setting.name.eq_ignore_ascii_case(key))
                    else {
                        return Err(format!("it has no setting `{key}`; it has [{}]", comma_separated(&settings)));
                    };
                    setting.set(value.clone())?;
                }
            }
        }
        Ok(())
    }

    /// A copy of every plugin, ADTs first.
    pub fn plugins(&self) -> impl Iterator<Item = Plugin> {
        self.adts().cloned().map(Plugin::from).chain(self.operators().cloned().map(Plugin::from))
    }

    /// The part of this registry that `language` has.
    pub fn restricted_to(&self, language: Language) -> Self {
        let operators = self.operators().filter(|operator| language == Language::Full || operator.in_paper);
        Self { adts: self.adts.clone(), operators: operators.cloned().collect(), language }
    }

    /// The language that this registry was restricted to.
    pub fn language(&self) -> Language {
        self.language
    }

    /// Every ADT.
    pub fn adts(&self) -> impl Iterator<Item = &Adt> {
        self.adts.iter()
    }

    /// Every operator.
    pub fn operators(&self) -> impl Iterator<Item = &Operator> {
        self.operators.iter()
    }

    /// The ADT of this name.
    pub fn adt(&self, name: &str) -> Option<&Adt> {
        self.adts().find(|adt| adt.name == name)
    }

    /// The operator that a call with this name and literal means.
    pub fn operator(&self, name: &str, literal: Option<Literal>) -> Option<&Operator> {
        self.operators().find(|operator| operator.name == name && operator.takes(literal))
    }
}
