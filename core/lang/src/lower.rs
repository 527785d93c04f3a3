//! From a typed program to one IR graph.

use std::{ops::RangeFrom, sync::Arc};

use crate::{
    Argument, Head, Module, Registry, Request, Scope, Template, Term, Type, check,
    ir::{Array, Graph, Id, IrError, Op, Weights},
    kit::input_forms,
};

/// Why a program has no IR.
#[derive(Debug, thiserror::Error)]
pub enum LowerError {
    /// The program is not complete, or names something that is not in scope.
    #[error("`{0}` is a hole, is unknown, or has a type that is left open")]
    Incomplete(String),
    /// A plugin panicked or emitted IR that does not verify.
    #[error("plugin {0} failed at type {1}: {2}")]
    Plugin(String, Type, String),
    /// A formula does not have the type that it is given.
    #[error("in {0}, {1}")]
    Formula(String, String),
    /// A copy of a module is to be fine-tuned, and has nothing that could be.
    #[error("lib.{0} has no dense or convolutional layer to fine-tune")]
    NoLayers(String),
    /// The pieces do not fit together.
    #[error(transparent)]
    Ir(#[from] IrError),
}

/// A program as IR, with what is needed to take its fresh modules out again once they are trained.
#[derive(Clone, Debug)]
pub struct Lowered {
    /// The whole program.
    pub graph: Graph,
    /// Its fresh modules, in the order of [`Term::nodes`].
    pub fresh: Vec<FreshModule>,
    /// If the result is not one for each element: the last part of the program that gives a tensor for each, and its type.
    pub per_element: Option<(Graph, Type)>,
    /// Where each node of the program is applied. A step may be applied in several places.
    pub sites: Vec<Site>,
}

/// One place in a graph where a node of its program is applied.
#[derive(Clone, Debug)]
pub struct Site {
    /// The node's position in [`Term::nodes`].
    pub node: usize,
    /// The fingerprints of the values that go in.
    pub inputs: Vec<u64>,
    /// Those of the values that come out.
    pub outputs: Vec<u64>,
}

impl Lowered {
    /// Why the program, though well typed, is not one to train.
    pub fn flaw(&self) -> Option<&'static str> {
        let owns = |module: &FreshModule, name: &str| name.split('.').next() == Some(&module.label);
        let is_used = |module| self.graph.parameters().any(|(name, ..)| owns(module, name));
        let mut encoders = self.graph.nodes().iter().filter(|node| matches!(node.op, Op::Encoder(_)));
        if !self.fresh.iter().all(is_used) {
            Some("it never uses one of its modules")
        } else if !encoders.all(|node| matches!(self.graph[node.operands[0]].op, Op::Input { .. })) {
            Some("an imported encoder can only read the items as they come in")
        } else {
            None
        }
    }
}

/// An untrained module inside a program.
#[derive(Clone, Debug)]
pub struct FreshModule {
    /// Its family's name, `formula` or `tuned`, numbered if the program has the family twice: `mlp`, `mlp2`.
    pub label: String,
    ty: Type,
    template: Template,
}

impl FreshModule {
    /// The trained module under `name`, then each reusable part of it under `name.PART`.
    pub fn freeze(&self, name: &str, weights: &Weights) -> Result<Vec<Module>, IrError> {
        let module = |name: String, output: &Type, graph: &Graph| {
            // An output that the program threw away was never trained, and gives zeros.
            let weight = |wanted: &str| {
                let (_, shape, _) = graph.parameters().find(|(name, ..)| *name == wanted)?;
                Some(weights.get(&format!("{}.{wanted}", self.label)).cloned().unwrap_or_else(|| Array::zeros(shape)))
            };
            let graph = graph.freeze(&weight)?;
            Ok(Module {
                name,
                ty: Type::Function(self.ty.inputs().to_vec(), output.clone().into()),
                graph: Arc::new(graph),
            })
        };
        let parts = self.template.parts.iter().map(|(part, ty, graph)| module(format!("{name}.{part}"), ty, graph));
        std::iter::once(module(name.into(), self.ty.output(), &self.template.graph)).chain(parts).collect()
    }
}

/// Asks each plugin in `term` for its IR, and splices the pieces into one verified graph.
pub fn lower(term: &Term, scope: &Scope<'_>) -> Result<Lowered, LowerError> {
    let mut fresh = Vec::new();
    let piece = Piece::of(term, scope, &mut fresh, &mut (0..))?;
    let mut graph = Graph::default();
    let inputs = input_forms(term.ty.inputs()).into_iter().enumerate();
    let inputs: Vec<Id> =
        inputs.map(|(position, form)| graph.add(Op::Input { position, form }, &[])).collect::<Result<_, _>>()?;
    let (mut results, mut sites) = (Vec::new(), Vec::new());
    let outputs = piece.splice(&mut graph, &inputs, &mut results, &mut sites)?;
    let elements = inputs.last().map(|&items| &graph[items].form.dims[0]);
    let is_per_element =
        |id: Id| graph[id].form.dims.first() == elements && graph[id].scope().is_none() && !inputs.contains(&id);
    let last = results.into_iter().rfind(|&(id, _)| is_per_element(id)).filter(|_| !is_per_element(outputs[0]));
    let per_element = last.and_then(|(id, ty)| {
        let input = &term.ty.inputs()[0];
        Some((graph.with_outputs(&[id]).ok()?, Type::function(input.clone(), input.around(usize::MAX, ty))))
    });
    Ok(Lowered { graph: graph.with_outputs(&outputs)?, fresh, per_element, sites })
}

/// The IR of a program's root, from the plugins that are linked in. It is for a plugin's own tests, where holes
/// may stand for the arguments: `template_of("twice(?)", "real -> real")`.
pub fn template_of(program: &str, ty: &str) -> Result<Template, Box<dyn std::error::Error>> {
    let registry = Registry::linked()?;
    let scope = Scope::new(&registry, &[]);
    Ok(root_template(&check(&program.parse()?, Some(&ty.parse()?), &scope)?, &scope)?.1)
}

fn root_template<'a>(term: &Term, scope: &Scope<'a>) -> Result<(&'a str, Template), LowerError> {
    let (Head::Operator(_, literal), Some(operator), true) =
        (&term.head, scope.operator(&term.head), term.ty.is_ground())
    else {
        return Err(LowerError::Incomplete(term.to_string()));
    };
    let describe = |argument: &Arc<Term>| Argument {
        ty: argument.ty.clone(),
        reduction: scope.operator(&argument.head).and_then(|operator| operator.reduction()),
    };
    let request = Request {
        ty: term.ty.clone(),
        literal: *literal,
        arguments: term.arguments.iter().map(describe).collect(),
        settings: operator.settings.clone(),
    };
    let failed = |cause| {
        LowerError::Plugin(format!("`{}`, from {},", operator.name, operator.origin), request.ty.clone(), cause)
    };
    Ok((&operator.name, operator.template(&request).map_err(failed)?))
}

/// The IR of one node, and of its arguments. A piece that is called twice shares its weights.
struct Piece {
    node: usize,
    graph: Arc<Graph>,
    output: Type,
    label: String,
    arguments: Vec<Piece>,
}

impl Piece {
    fn of(
        term: &Term,
        scope: &Scope<'_>,
        fresh: &mut Vec<FreshModule>,
        numbers: &mut RangeFrom<usize>,
    ) -> Result<Self, LowerError> {
        let (node, output) = (numbers.next().unwrap_or_default(), term.ty.output().payload().clone());
        if let Head::Library(name) = &term.head {
            let graph = scope.module(name).ok_or_else(|| LowerError::Incomplete(term.to_string()))?.graph.clone();
            return Ok(Self { node, graph, output, label: String::new(), arguments: Vec::new() });
        }
        let arguments = term
            .arguments
            .iter()
            .map(|argument| Self::of(argument, scope, fresh, numbers))
            .collect::<Result<_, _>>()?;
        let (name, template) = match &term.head {
            Head::Formula(formula) if term.ty.is_ground() => {
                let graph =
                    formula.lower(&term.ty, scope).map_err(|cause| LowerError::Formula(term.to_string(), cause))?;
                ("formula", Template { graph, parts: Vec::new() })
            }
            Head::Tuned(name) => {
                let module = scope.module(name).ok_or_else(|| LowerError::Incomplete(term.to_string()))?;
                let graph = module.tunable()?.ok_or_else(|| LowerError::NoLayers(name.clone()))?;
                ("tuned", Template { graph, parts: Vec::new() })
            }
            _ => root_template(term, scope)?,
        };
        let labels = (1..).map(|count| if count == 1 { name.to_owned() } else { format!("{name}{count}") });
        let label = labels
            .into_iter()
            .find(|label| fresh.iter().all(|other| other.label != *label))
            .expect("numbers do not run out");
        let graph = Arc::new(template.graph.clone());
        if term.fresh {
            fresh.push(FreshModule { label: label.clone(), ty: term.ty.clone(), template });
        }
        Ok(Self { node, graph, output, label, arguments })
    }

    /// Adds each piece's result to `results` as it is completed, if it is one tensor.
    fn splice(
        &self,
        into: &mut Graph,
        inputs: &[Id],
        results: &mut Vec<(Id, Type)>,
        sites: &mut Vec<Site>,
    ) -> Result<Vec<Id>, IrError> {
        let outputs = self.graph.rewrite(into, &mut |into, op, operands| {
            Ok(Some(match op {
                Op::Input { position, .. } => vec![inputs[*position]],
                Op::Call { argument, .. } => self.arguments[*argument].splice(into, operands, results, sites)?,
                Op::Parameter { name, shape, init } => {
                    let name = format!("{}.{name}", self.label);
                    vec![into.add(Op::Parameter { name, shape: shape.clone(), init: *init }, &[])?]
                }
                _ => return Ok(None),
            }))
        })?;
        if let [only] = outputs[..] {
            results.push((only, self.output.clone()));
        }
        let fingerprints = |ids: &[Id]| ids.iter().map(|&id| into[id].fingerprint).collect();
        sites.push(Site { node: self.node, inputs: fingerprints(inputs), outputs: fingerprints(&outputs) });
        Ok(outputs)
    }
}
