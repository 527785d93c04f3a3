//! Plugins that appear in programs: combinators, primitives and module families.

use std::{
    panic::{AssertUnwindSafe, catch_unwind},
    sync::{Arc, OnceLock},
};

use crate::{Context, Diagnostic, Literal, Request, Signature, Template, Type, Value, ir::Reduction};

/// The three kinds of operator.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum OperatorKind {
    /// Makes a program from other programs.
    Combinator,
    /// A fixed function or constant.
    Primitive,
    /// Makes a new neural module for any type that it proposes.
    Family,
}

/// What an operator's literal argument means.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum LiteralKind {
    /// The result is a `real[n]`, as in `zeros(3)`.
    Width,
    /// A number that does not affect types. A search tries these; a sketch may name any.
    Count(Vec<usize>),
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
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Law {
    /// `op(f) |> op(g)` equals `op(f |> g)`.
    Fuses,
    /// Applies its argument over and over, which only pays if that argument mixes elements.
    Iterates,
    /// Using it inside itself adds nothing.
    DoesNotNest,
    /// Its result depends on the order of elements, unless its first argument [`Law::Reduces`].
    ReadsOrder,
    /// A binary primitive that is this associative and commutative reduction.
    Reduces(Reduction),
}

/// A combinator, primitive or module family: its name, its types, and its meaning as IR.
#[derive(Clone)]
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
    signature: OnceLock<Signature>,
    propose: fn(&[Type], &Type) -> bool,
    meaning: Arc<dyn Fn(&Context) -> Value + Send + Sync>,
}

impl Operator {
    /// A combinator with a type rule (see [`Signature`]) and a meaning.
    pub fn combinator(name: &str, rule: &str, meaning: impl Fn(&Context) -> Value + Send + Sync + 'static) -> Self {
        Self {
            name: name.into(),
            kind: OperatorKind::Combinator,
            rule: rule.into(),
            summary: String::new(),
            literal: None,
            laws: Vec::new(),
            in_paper: false,
            signature: OnceLock::new(),
            propose: |_, _| false,
            meaning: Arc::new(meaning),
        }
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
        Self { kind: OperatorKind::Family, propose, ..Self::combinator(name, "a -> b", meaning) }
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

    /// Puts the operator in the paper's language as well as the full one.
    pub fn in_paper(self) -> Self {
        Self { in_paper: true, ..self }
    }

    /// The parsed type rule of a registered operator.
    pub fn signature(&self) -> &Signature {
        self.signature.get().expect("the registry parses each rule as it is added")
    }

    pub(crate) fn parse_rule(&mut self) -> Result<(), Diagnostic> {
        self.signature = OnceLock::from(self.rule.parse::<Signature>()?);
        Ok(())
    }

    /// How a call is written, such as `repeat(size, ..)`.
    pub fn usage(&self) -> String {
        let literal = self.literal.iter().map(|kind| if *kind == LiteralKind::Size { "size" } else { "N" });
        let arguments: Vec<&str> = literal.chain(self.signature().arguments.iter().map(|_| "..")).collect();
        if arguments.is_empty() { self.name.clone() } else { format!("{}({})", self.name, arguments.join(", ")) }
    }

    /// Whether this family has a module of type `ty`.
    pub fn proposes(&self, ty: &Type) -> bool {
        !ty.inputs().is_empty() && (self.propose)(ty.inputs(), ty.output())
    }

    /// The reduction that this primitive is, if it declares one.
    pub fn reduction(&self) -> Option<Reduction> {
        self.laws.iter().find_map(|law| if let Law::Reduces(reduction) = law { Some(*reduction) } else { None })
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
    pub fn template(&self, request: Request) -> Result<Template, String> {
        let cx = Context::new(request);
        let result = catch_unwind(AssertUnwindSafe(|| (self.meaning)(&cx)));
        cx.finish(result.ok())
    }
}
