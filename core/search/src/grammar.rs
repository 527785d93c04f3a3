//! The ways to fill a hole of a given type.

use std::collections::BTreeSet;

use houdini_lang::{
    Atom, Bound, Head, Language, Law, Literal, LiteralKind, Operator, OperatorKind, Scope, Type, Unifier,
};

/// The width of the one vector type that is always offered between stages.
const HIDDEN: usize = 16;
/// A fresh step may keep a state of its input's type, up to this width.
const WIDEST_STATE: usize = 64;

/// One way to fill a hole: a head, and the types of the holes that it leaves.
#[derive(Clone, Debug)]
pub struct Production {
    /// What goes in the hole.
    pub head: Head,
    /// Whether that is a new module.
    pub fresh: bool,
    /// The types of its arguments.
    pub arguments: Vec<Type>,
    /// Whether it would depend on how an unordered structure is numbered, whatever its arguments.
    pub reads_numbering: bool,
    /// Whether its first argument must be a reduction, by its own law or so as not to depend on a numbering.
    pub takes_reduction: bool,
    /// How many nodes more than one it counts as.
    pub rarity: usize,
}

/// The typed grammar for one goal. It is finite because values between stages come from a finite set of types.
#[derive(Clone)]
pub struct Grammar<'a> {
    scope: Scope<'a>,
    /// What may pass between stages, under any of the input's layers.
    payloads: BTreeSet<Type>,
    /// What a fresh module may output.
    learnable: BTreeSet<Type>,
    empty_views: Vec<String>,
    ceilings: Vec<Literal>,
    /// Whether a family that is a [`Law::Variant`] is listed even where another fits.
    with_variants: bool,
    /// Whether an operator may loop once for each element.
    with_size_loops: bool,
    /// Whether operators that are [`Law::Symbolic`] are listed.
    with_symbolic: bool,
    /// Whether an unordered structure may be read in the order of its numbering.
    with_numbering: bool,
    /// Whether every structure counts as unordered.
    is_order_free: bool,
    /// Whether fresh modules are listed.
    with_families: bool,
}

impl<'a> Grammar<'a> {
    /// The grammar of programs of type `goal`.
    pub fn new(scope: Scope<'a>, goal: &Type) -> Self {
        let mut learnable =
            BTreeSet::from([Type::real(1), Type::bool(), Type::real(HIDDEN), goal.output().payload().clone()]);
        let module_inputs = || scope.modules.iter().flat_map(|module| module.ty.inputs()).map(Type::payload);
        learnable.extend(
            module_inputs()
                .filter(|ty| matches!(ty, Type::Tensor(_, shape) if matches!(shape[..], [..=WIDEST_STATE])))
                .cloned(),
        );
        let module_outputs = scope.modules.iter().map(|module| module.ty.output().payload());
        let given = goal
            .inputs()
            .iter()
            .map(Type::payload)
            .chain(module_outputs)
            .filter(|ty| matches!(ty, Type::Tensor(_, shape) if shape.len() == 1));
        let makes_pairs =
            |operator: &Operator| matches!(operator.signature().result.output().payload(), Type::Tuple(_));
        let paired =
            [Type::real(1), Type::real(HIDDEN)].into_iter().chain(goal.inputs().iter().map(Type::payload).cloned());
        let pairs = paired
            .filter(|half| matches!(half, Type::Tensor(Atom::Real, shape) if shape.len() == 1))
            .filter(|_| scope.registry.operators().any(makes_pairs))
            .map(|half| Type::Tuple(vec![half.clone(), half]));
        Self {
            scope,
            with_variants: false,
            with_symbolic: false,
            with_size_loops: true,
            is_order_free: false,
            with_families: true,
            with_numbering: scope.registry.language() == Language::Paper,
            payloads: given.chain(&learnable).cloned().chain(pairs).collect(),
            learnable,
            empty_views: Vec::new(),
            ceilings: vec![Literal::Number(1)],
        }
    }

    /// Lets these payload types pass between stages too, and lets fresh modules output them.
    pub fn allow(&mut self, payloads: impl IntoIterator<Item = Type>) {
        for payload in payloads {
            self.learnable.insert(payload.clone());
            self.payloads.insert(payload);
        }
    }

    /// Leaves out the operators that need any of these views, which the data has nothing in.
    pub fn without_views(self, empty_views: Vec<String>) -> Self {
        Self { empty_views, ..self }
    }

    /// Says whether operators may loop once for each element, which costs the square of an example's size.
    pub fn with_size_loops(self, with_size_loops: bool) -> Self {
        Self { with_size_loops, ..self }
    }

    /// Sets the numbers that are tried for a [`LiteralKind::Ceiling`].
    pub fn with_ceilings(self, ceilings: Vec<Literal>) -> Self {
        Self { ceilings, ..self }
    }

    /// Lists every family wherever it fits, also those that a search would only swap into its best program.
    pub fn with_variants(self) -> Self {
        Self { with_variants: true, ..self }
    }

    /// Lists the operators that are meant for formulas and exact rules too.
    pub fn with_symbolic(self) -> Self {
        Self { with_symbolic: true, ..self }
    }

    /// Lists programs that depend on how an unordered structure is numbered too, as a sketch may spell out.
    pub fn with_numbering(self) -> Self {
        Self { with_numbering: true, ..self }
    }

    /// Says whether every structure is to be read as if it had no order.
    pub fn order_free(self, is_order_free: bool) -> Self {
        Self { is_order_free, ..self }
    }

    /// Leaves out fresh modules, so that no program needs training.
    pub fn without_families(self) -> Self {
        Self { with_families: false, ..self }
    }

    /// The same grammar over other plugins or modules.
    pub fn within(self, scope: Scope<'a>) -> Self {
        Self { scope, ..self }
    }

    /// The plugins and modules that it draws on.
    pub fn scope(&self) -> Scope<'a> {
        self.scope
    }

    /// The payload types that may pass between stages.
    pub fn payloads(&self) -> impl Iterator<Item = &Type> {
        self.payloads.iter()
    }

    /// Every way to fill a hole of type `hole`.
    pub fn productions(&self, hole: &Type) -> Vec<Production> {
        let modules = self.scope.modules.iter().filter(|module| fits(&mut Unifier::default(), &module.ty, hole));
        let leaf = |name: &String| Production {
            head: Head::Library(name.clone()),
            fresh: false,
            arguments: Vec::new(),
            reads_numbering: false,
            takes_reduction: false,
            rarity: 0,
        };
        let needs_empty_view = |operator: &Operator| {
            operator
                .signature()
                .bounds
                .iter()
                .any(|(_, bound)| matches!(bound, Bound::View(view) if self.empty_views.contains(view)))
        };
        let is_listed = |operator: &Operator| {
            !needs_empty_view(operator)
                && (self.with_symbolic || !operator.obeys(Law::Symbolic))
                && (self.with_families || operator.kind != OperatorKind::Family)
        };
        let operators = self.scope.registry.operators().filter(|operator| is_listed(operator));
        let (variants, usual): (Vec<_>, Vec<_>) = operators.partition(|operator| operator.obeys(Law::Variant));
        let uses = |operators: Vec<&'a Operator>| {
            operators.into_iter().flat_map(|operator| self.uses_of(operator, None, hole))
        };
        let mut productions: Vec<Production> = modules.map(|module| leaf(&module.name)).chain(uses(usual)).collect();
        if self.with_variants || productions.iter().all(|production| !production.fresh) {
            productions.extend(uses(variants));
        }
        productions
    }

    /// The ways in which one operator fills a hole, with the literal that a sketch has `spelled_out` if any.
    pub(crate) fn uses_of(&self, operator: &Operator, spelled_out: Option<Literal>, hole: &Type) -> Vec<Production> {
        let fresh = operator.kind == OperatorKind::Family;
        let argument_lists = match fresh {
            true if self.may_learn(hole) && operator.proposes(hole) => vec![Vec::new()],
            true => Vec::new(),
            false => self.argument_types(operator, hole),
        };
        let literals: Vec<Option<Literal>> = match (&operator.literal, spelled_out) {
            (None, _) => vec![None],
            (Some(LiteralKind::Width), _) => {
                let width = hole.output().width();
                (*hole.output() == Type::real(width)).then_some(Some(Literal::Number(width))).into_iter().collect()
            }
            (_, Some(literal)) => vec![Some(literal)],
            (Some(LiteralKind::Size), _) => self.with_size_loops.then_some(Some(Literal::Size)).into_iter().collect(),
            (Some(LiteralKind::Count(_)), _) => vec![operator.count().map(Literal::Number)],
            (Some(LiteralKind::Ceiling), _) => self.ceilings.iter().copied().map(Some).collect(),
        };
        let (reads_numbering, takes_reduction) = self.demands(operator, hole);
        let production = |literal, arguments: &Vec<Type>| Production {
            head: Head::Operator(operator.name.clone(), literal),
            fresh,
            arguments: arguments.clone(),
            reads_numbering,
            takes_reduction,
            rarity: operator.rarity,
        };
        literals
            .into_iter()
            .flat_map(|literal| argument_lists.iter().map(move |arguments| production(literal, arguments)))
            .collect()
    }

    /// Whether an operator in this hole would read a numbering, and whether its first argument must be a reduction.
    pub(crate) fn demands(&self, operator: &Operator, hole: &Type) -> (bool, bool) {
        let outermost = hole.inputs().first().and_then(|input| self.scope.registry.adt(input.layers().first()?));
        let is_unordered = outermost.is_some_and(|adt| self.is_order_free || adt.unordered && !self.with_numbering);
        (
            is_unordered && operator.obeys(Law::NeedsOrder),
            operator.obeys(Law::TakesReduction) || is_unordered && operator.obeys(Law::ReadsOrder),
        )
    }

    fn may_learn(&self, hole: &Type) -> bool {
        let output = hole.output().payload();
        self.learnable.contains(output)
            || output.width() <= WIDEST_STATE && hole.inputs().iter().any(|input| input.payload() == output)
    }

    /// The argument types of each instance of an operator's rule that has type `hole`.
    fn argument_types(&self, operator: &Operator, hole: &Type) -> Vec<Vec<Type>> {
        let mut unifier = Unifier::default();
        let (arguments, result) = unifier.instantiate(operator.signature());
        let matches =
            if arguments.is_empty() { fits(&mut unifier, &result, hole) } else { unifier.unify(&result, hole) };
        let mut instances = Vec::new();
        if matches {
            self.close(&unifier, &arguments, &self.intermediates(hole), &mut instances);
        }
        instances
    }

    /// Tries each intermediate type for each variable that the hole's type left open.
    fn close(&self, unifier: &Unifier, arguments: &[Type], choices: &[Type], instances: &mut Vec<Vec<Type>>) {
        if unifier.broken_bound(self.scope.registry).is_some() {
            return;
        }
        let arguments: Vec<Type> = arguments.iter().map(|argument| unifier.resolve(argument)).collect();
        let Some(variable) = arguments.iter().find_map(first_variable) else {
            instances.extend(arguments.iter().all(Type::is_ground).then(|| arguments.clone()));
            return;
        };
        for choice in choices {
            let mut unifier = unifier.clone();
            unifier.unify(variable, choice);
            self.close(&unifier, &arguments, choices, instances);
        }
    }

    /// No function makes structure, so a value inside a hole has some of its input's outer layers.
    fn intermediates(&self, hole: &Type) -> Vec<Type> {
        let input = hole.inputs().first().unwrap_or(hole);
        let own_tuple = Some(input.payload())
            .filter(|payload| matches!(payload, Type::Tuple(_)) && !self.payloads.contains(payload));
        let payloads = || self.payloads.iter().chain(own_tuple);
        (0..=input.layers().len())
            .flat_map(|depth| payloads().map(move |payload| input.around(depth, payload.clone())))
            .collect()
    }
}

/// Whether a leaf of type `leaf` may stand in a hole, where a `bool` that comes in may be read as a `real`.
fn fits(unifier: &mut Unifier, leaf: &Type, hole: &Type) -> bool {
    leaf.inputs().len() == hole.inputs().len()
        && leaf.inputs().iter().zip(hole.inputs()).all(|(expected, given)| unifier.accept(expected, given))
        && unifier.unify(leaf.output(), hole.output())
}

fn first_variable(ty: &Type) -> Option<&Type> {
    if let Type::Variable(_) = ty { Some(ty) } else { ty.parts().into_iter().find_map(first_variable) }
}
