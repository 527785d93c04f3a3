//! What a plugin is asked for, what it gives, and the check between the two.

use serde::{Deserialize, Serialize};

use super::{input_forms, value::payload_forms};
use crate::{
    Literal, Setting, Type,
    ir::{Dim, Form, Graph, Kind, Op, Reduction},
    types::comma_separated,
};

/// What a combinator is told of an argument program.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Argument {
    /// Its type.
    pub ty: Type,
    /// The reduction that it is, if any. Folding it needs no loop.
    pub reduction: Option<Reduction>,
}

/// The use of an operator that IR is wanted for.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Request {
    /// The type at this use, with no variables.
    pub ty: Type,
    /// The literal argument, if the operator takes one.
    pub literal: Option<Literal>,
    /// The argument programs.
    pub arguments: Vec<Argument>,
    /// The operator's settings, as the task has them.
    pub settings: Vec<Setting>,
}

/// An operator's IR, in which [`Op::Call`] stands for the argument programs.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Template {
    /// The whole.
    pub graph: Graph,
    /// Parts that later programs may use alone, each with its name and output type.
    pub parts: Vec<(String, Type, Graph)>,
}

impl Template {
    /// Checks that it takes, calls and returns what the types say. The host trusts no plugin to have done so.
    pub(crate) fn verify(&self, request: &Request) -> Result<(), String> {
        let parts = self.parts.iter().map(|(_, ty, graph)| (graph, ty));
        parts.chain([(&self.graph, request.ty.output())]).try_for_each(|(graph, ty)| verify(graph, ty, request))
    }
}

fn verify(graph: &Graph, output: &Type, request: &Request) -> Result<(), String> {
    let forms = |ids: &[usize]| ids.iter().map(|&id| graph[id].form.clone()).collect::<Vec<_>>();
    let inputs = input_forms(request.ty.inputs());
    for node in graph.nodes() {
        match &node.op {
            Op::Input { position, form } if inputs.get(*position) != Some(form) => {
                return Err(format!("it reads an input {form} that {} does not have", request.ty));
            }
            Op::Encoder(_) => return Err("only `library import` may make an encoder".into()),
            Op::Call { argument, results } => {
                let ty = &request.arguments.get(*argument).ok_or("it calls an argument that it does not have")?.ty;
                let given = forms(&node.operands);
                if !carries(&given, ty.inputs()) || *results != result_forms(&given, ty.output()) {
                    return Err(format!("it passes ({}) to an argument of type {ty}", comma_separated(&given)));
                }
            }
            _ => {}
        }
    }
    if !request.ty.inputs().first().map(Type::layers).unwrap_or_default().starts_with(&output.layers()) {
        return Err("its result must have the structure of its first input, or none".into());
    }
    let (returned, expected) = (forms(graph.outputs()), result_forms(&inputs, output));
    if returned != expected {
        return Err(format!(
            "it returns {}, but {output} is {}",
            comma_separated(&returned),
            comma_separated(&expected)
        ));
    }
    Ok(())
}

/// Whether values of these forms are inputs of these types, whatever their axes are called.
fn carries(given: &[Form], types: &[Type]) -> bool {
    let expected = input_forms(types);
    let axes = || given.iter().zip(&expected).flat_map(|(given, expected)| given.dims.iter().zip(&expected.dims));
    let agrees = |(given, expected): (&Dim, &Dim)| match expected {
        Dim::Fixed(_) => given == expected,
        Dim::Symbol(_) => axes().all(|(other, like)| like != expected || other == given),
    };
    let outline = |form: &Form| (form.kind, form.dims.len());
    given.iter().map(outline).eq(expected.iter().map(outline)) && axes().all(agrees)
}

/// The payload forms of a function's result. No function makes a structure: it keeps its first input's.
pub(super) fn result_forms(inputs: &[Form], output: &Type) -> Vec<Form> {
    let layers = inputs.iter().take_while(|form| form.kind == Kind::Structure).take(output.layers().len());
    let rows =
        layers.last().map(|innermost| &innermost.dims[1]).or(inputs.first().and_then(|first| first.dims.first()));
    payload_forms(output, rows.unwrap_or(&Dim::Fixed(1)))
}
