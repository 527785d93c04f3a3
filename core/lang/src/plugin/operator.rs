//! Plugins that appear in programs: combinators, primitives and module families.

use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};

use super::guard::guarded;
use crate::{
    Context, Literal, Origin, Registry, Request, Setting, Signature, Template, Type, Unifier, Value, ir::Reduction,
};

/// The three kinds of operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum OperatorKind {
    /// Makes a program from other programs.
    Combinator,
    /// A fixed function or constant.
    Primitive,
    /// Makes a new neural module for any type that it proposes.
    Family,
}

/// What an operator's literal argument means.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum LiteralKind {
    /// The result is a `real[n]`, as in `zeros(3)`.
    Width,
    /// A number that does not affect types. A search tries the value of this setting; a sketch may name any.
    Count(String),
    /// A number on the scale of the output. A search tries one that is above every training target.
    Ceiling,
    /// The word `size`.
    Size,
}

impl LiteralKind {
    /// The largest that a width or a count may be.
    pub const MAX: usize = 1 << 16;
}

/// A fact about an operator, which lets a search skip programs or a lowering take a short cut.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Law {
    /// `op(f) |> op(g)` equals `op(f |> g)`.
    Fuses,
    /// Applies its argument over and over, which only pays if that argument mixes elements.
    Iterates,
    /// Using it inside itself adds nothing.
    DoesNotNest,
    /// Its result depends on the order of elements, unless its first argument [`Law::Reduces`].
    ReadsOrder,
    /// Its result depends on the order of elements, whatever its arguments are.
    NeedsOrder,
    /// A binary primitive that is this associative and commutative reduction.
    Reduces(Reduction),
    /// Its first argument must be a primitive that [`Law::Reduces`].
    TakesReduction,
    /// Swapping its last two arguments gives nothing new.
    Symmetric,
    /// It only moves elements about, which matters only beside a stage that depends on their order.
    Permutes,
    /// A family that a search tries in place of the modules of its best program, unless no other family fits.
    Variant,
    /// It is for formulas, sketches and the search for exact rules. Programs of neural modules are listed without it.
    Symbolic,
}

/// What an operator does. It runs in this process's own code, or in a shared library's.
pub(super) trait Behaviour: Send + Sync {
    fn propose(&self, ty: &Type) -> Result<bool, String>;
    fn lower(&self, request: &Request) -> Result<Template, String>;
}

struct Native<M> {
    propose: fn(&[Type], &Type) -> bool,
    meaning: M,
}

impl<M: Fn(&Context) -> Value + Send + Sync> Behaviour for Native<M> {
    fn propose(&self, ty: &Type) -> Result<bool, String> {
        guarded(|| (self.propose)(ty.inputs(), ty.output()))
    }

    fn lower(&self, request: &Request) -> Result<Template, String> {
        let cx = Context::new(request.clone());
        let result = guarded(|| (self.meaning)(&cx));
        cx.finish(result)
    }
}

/// A combinator, primitive or module family: its name, its types, and its meaning as IR.
#[derive(Clone, Serialize, Deserialize)]
pub struct Operator {
    /// The name in programs.
    pub name: String,
    /// Which kind it is.
    pub kind: OperatorKind,
    /// The type rule as written. A family has none.
    pub rule: String,
    /// One line for `houdini plugins`.
    pub summary: String,
    /// The literal that it takes first, if any.
    pub literal: Option<LiteralKind>,
    /// What holds of it.
    pub laws: Vec<Law>,
    /// Whether it belongs to [`Language::Paper`](crate::Language::Paper).
    pub in_paper: bool,
    /// How many nodes more than one it counts as, when a search orders programs.
    pub rarity: usize,
    /// What a task may set.
    pub settings: Vec<Setting>,
    /// Where it came from. The registry sets it.
    #[serde(skip)]
    pub origin: Origin,
    #[serde(skip)]
    signature: OnceLock<Signature>,
    #[serde(skip)]
    pub(super) behaviour: Option<Arc<dyn Behaviour>>,
}

impl Operator {
    fn new(name: &str, kind: OperatorKind, rule: &str, behaviour: impl Behaviour + 'static) -> Self {
        Self {
            name: name.into(),
            kind,
            rule: rule.into(),
            summary: String::new(),
            literal: None,
            laws: Vec::new(),
            in_paper: false,
            rarity: 0,
            settings: Vec::new(),
            origin: Origin::default(),
            signature: OnceLock::new(),
            behaviour: Some(Arc::new(behaviour)),
        }
    }

    /// A combinator with a type rule (see [`Signature`]) and a meaning.
    pub fn combinator(name: &str, rule: &str, meaning: impl Fn(&Context) -> Value + Send + Sync + 'static) -> Self {
        Self::new(name, OperatorKind::Combinator, rule, Native { propose: |_, _| true, meaning })
    }

    /// A primitive: like a combinator, but with no programs as arguments.
    pub fn primitive(name: &str, rule: &str, meaning: impl Fn(&Context) -> Value + Send + Sync + 'static) -> Self {
        Self { kind: OperatorKind::Primitive, ..Self::combinator(name, rule, meaning) }
    }

    /// A module family. `propose` says whether it has a module for these inputs and this output.
    pub fn family(
        name: &str,
        propose: fn(&[Type], &Type) -> bool,
        meaning: impl Fn(&Context) -> Value + Send + Sync + 'static,
    ) -> Self {
        Self::new(name, OperatorKind::Family, "a -> b", Native { propose, meaning })
    }

    /// Sets the one-line description.
    pub fn summary(self, summary: &str) -> Self {
        Self { summary: summary.into(), ..self }
    }

    /// Makes the operator take a literal as its first argument.
    pub fn literal(self, kind: LiteralKind) -> Self {
        Self { literal: Some(kind), ..self }
    }

    /// Declares a law.
    pub fn law(mut self, law: Law) -> Self {
        self.laws.push(law);
        self
    }

    /// Declares a setting.
    pub fn setting(mut self, setting: Setting) -> Self {
        self.settings.push(setting);
        self
    }

    /// Has a search reach it later, as if it were this many nodes larger.
    pub fn rarity(self, rarity: usize) -> Self {
        Self { rarity, ..self }
    }

    /// Puts the operator in the paper's language as well as the full one.
    pub fn in_paper(self) -> Self {
        Self { in_paper: true, ..self }
    }

    /// The parsed type rule of a registered operator.
    pub fn signature(&self) -> &Signature {
        self.signature.get().expect("the registry parses each rule as it is added")
    }

    /// Parses the type rule, and checks that the rest of the description fits it.
    pub(super) fn prepare(&mut self) -> Result<(), String> {
        let signature: Signature = self.rule.parse().map_err(|error| format!("in its type rule, {error}"))?;
        if signature.arguments.is_empty() == (self.kind == OperatorKind::Combinator) {
            return Err("a combinator's rule has programs before `=>`, and a primitive's has none".into());
        }
        self.settings.iter_mut().try_for_each(|setting| setting.set(setting.value.clone()))?;
        if let (Some(LiteralKind::Count(setting)), None) = (&self.literal, self.count()) {
            return Err(format!("its literal comes from `{setting}`, which is not one of its number settings"));
        }
        self.signature = signature.into();
        Ok(())
    }

    /// Whether it declares this law.
    pub fn obeys(&self, law: Law) -> bool {
        self.laws.contains(&law)
    }

    /// Whether its result can depend on the order of elements.
    pub fn reads_order(&self) -> bool {
        self.obeys(Law::ReadsOrder) || self.obeys(Law::NeedsOrder)
    }

    /// The number that a search tries for a [`LiteralKind::Count`].
    pub fn count(&self) -> Option<usize> {
        let Some(LiteralKind::Count(name)) = &self.literal else { return None };
        Some(self.settings.iter().find(|setting| setting.name == *name)?.number()? as usize)
    }

    /// How a call is written, such as `repeat(size, ..)`.
    pub fn usage(&self) -> String {
        let literal = self.literal.iter().map(|kind| if *kind == LiteralKind::Size { "size" } else { "N" });
        let arguments: Vec<&str> = literal.chain(self.signature().arguments.iter().map(|_| "..")).collect();
        if arguments.is_empty() { self.name.clone() } else { format!("{}({})", self.name, arguments.join(", ")) }
    }

    /// Whether this family has a module of type `ty`. One that fails to say is reported when it is lowered.
    pub fn proposes(&self, ty: &Type) -> bool {
        !ty.inputs().is_empty() && self.behaviour().and_then(|behaviour| behaviour.propose(ty)).unwrap_or(true)
    }

    pub(super) fn behaviour(&self) -> Result<&dyn Behaviour, String> {
        self.behaviour.as_deref().ok_or_else(|| "it is only a description".into())
    }

    /// The reduction that this primitive is, if it declares one.
    pub fn reduction(&self) -> Option<Reduction> {
        self.laws.iter().find_map(|law| if let Law::Reduces(reduction) = law { Some(*reduction) } else { None })
    }

    /// Its type if a formula may call it on these arguments: as a primitive that makes one number of them.
    pub fn type_in_formula(&self, given: &[Type], registry: &Registry) -> Option<Type> {
        let mut unifier = Unifier::default();
        let (_, ty) = unifier.instantiate(self.signature());
        let mut takes = |(expected, given): (&Type, &Type)| {
            unifier.accept(expected, given) || *expected == Type::bool() && given.width() == 1
        };
        let is_callable =
            self.kind == OperatorKind::Primitive && self.literal.is_none() && ty.inputs().len() == given.len();
        let fits =
            is_callable && ty.inputs().iter().zip(given).all(&mut takes) && unifier.broken_bound(registry).is_none();
        Some(unifier.resolve(&ty)).filter(|ty| fits && [Type::real(1), Type::bool()].contains(ty.output()))
    }

    /// Whether a call with this literal, or with none, means this operator.
    pub(crate) fn takes(&self, literal: Option<Literal>) -> bool {
        matches!(
            (&self.literal, literal),
            (None, None)
                | (Some(LiteralKind::Size), Some(Literal::Size))
                | (Some(LiteralKind::Width | LiteralKind::Count(_)), Some(Literal::Number(_)))
                | (Some(LiteralKind::Ceiling), Some(Literal::Number(_) | Literal::Decimal(_)))
        )
    }

    /// The operator's meaning at one type, as verified IR.
    pub fn template(&self, request: &Request) -> Result<Template, String> {
        let behaviour = self.behaviour()?;
        if self.kind == OperatorKind::Family && !behaviour.propose(&request.ty)? {
            return Err("it has no module of this type".into());
        }
        if self.obeys(Law::TakesReduction) && request.arguments.first().is_none_or(|first| first.reduction.is_none()) {
            return Err("its first argument must be a reduction, such as add, min or max".into());
        }
        let template = behaviour.lower(request)?;
        if (self.kind == OperatorKind::Family) != template.graph.parameters().next().is_some() {
            return Err("only a module family may have weights, and it must have some".into());
        }
        template.verify(request).map(|()| template)
    }
}
