//! A formula as IR: the templates of its primitives, spliced together.

use std::ops::Range;

use crate::{
    Column, Formula, Part, Request, Scope, Type,
    ir::{Array, Binary, Dim, Graph, Id, Init, IrError, Op, Weights},
    kit::input_forms,
    types::comma_separated,
};

/// How far one unit of its weight moves a learned number that starts here.
fn reach(start: f32) -> f32 {
    if start == 0.0 { 1.0 } else { start.abs() }
}

impl Formula {
    /// Its meaning at a type with no variables, or why it does not have that type.
    pub fn lower(&self, ty: &Type, scope: &Scope<'_>) -> Result<Graph, String> {
        let (inputs, output) = (ty.inputs(), ty.output());
        if let Some(structure) = inputs.iter().chain([output]).find(|ty| !ty.is_flat()) {
            return Err(format!("a formula works on numbers, and not on a {structure}; put it inside map(..)"));
        }
        if output.width() != self.results.len() {
            return Err(format!("it gives {} number(s), but {output} has {}", self.results.len(), output.width()));
        }
        let mut graph = Graph::default();
        let forms = input_forms(inputs).into_iter().enumerate();
        let ids = forms.map(|(position, form)| graph.add(Op::Input { position, form }, &[]));
        let ids = ids.collect::<Result<Vec<_>, _>>().map_err(|error| error.0)?;
        let fields = inputs.iter().flat_map(Type::fields).zip(ids).collect();
        let mut inliner = Inliner { formula: self, scope, graph, fields, spans: self.spans(inputs)?, learned: 0 };
        inliner.results(output).map_err(|error| error.0)
    }

    /// The same formula with each learned number fixed where training left it. `label` starts the names of its weights.
    pub fn settled(&self, label: &str, weights: &Weights) -> Self {
        let mut moves =
            (0..).map(|count| weights.get(&format!("{label}.number{count}")).map_or(0.0, |it| it.values()[0]));
        self.map(&mut |part| match part {
            Part::Learned(bits) => {
                let start = f32::from_bits(bits);
                (start + reach(start) * moves.next().unwrap_or_default()).into()
            }
            other => other,
        })
    }

    /// The fields that each parameter stands for.
    fn spans(&self, inputs: &[Type]) -> Result<Vec<Range<usize>>, String> {
        let mut counts: Vec<usize> = inputs.iter().map(|input| input.fields().len()).collect();
        if self.parameters.len() != inputs.len() {
            counts = vec![1; counts.iter().sum()];
        }
        if self.parameters.len() != counts.len() {
            return Err(format!(
                "it has {} parameter(s), but is given ({})",
                self.parameters.len(),
                comma_separated(inputs)
            ));
        }
        Ok(counts.into_iter().scan(0, |end, count| Some(std::mem::replace(end, *end + count)..*end)).collect())
    }
}

struct Inliner<'a> {
    formula: &'a Formula,
    scope: &'a Scope<'a>,
    graph: Graph,
    /// Each tensor of the inputs.
    fields: Vec<(&'a Type, Id)>,
    spans: Vec<Range<usize>>,
    /// How many learned numbers have been met.
    learned: usize,
}

impl Inliner<'_> {
    fn results(&mut self, output: &Type) -> Result<Graph, IrError> {
        let (mut results, mut outputs) = (self.formula.results.iter(), Vec::new());
        for (_, shape) in output.tensors() {
            let mut columns = Vec::new();
            for result in results.by_ref().take(shape.iter().product()) {
                let column = self.scalar(result)?;
                columns.push(self.with_rows(column)?);
            }
            let joined = if let [only] = columns[..] { only } else { self.graph.add(Op::Concat, &columns)? };
            outputs.push(self.shaped(joined, shape)?);
        }
        self.graph.with_outputs(&outputs)
    }

    fn scalar(&mut self, part: &Part) -> Result<Id, IrError> {
        let (ty, id) = self.value(part)?;
        match part {
            Part::Input(position, _) if ty.width() > 1 => {
                let name = &self.formula.parameters[*position];
                Err(IrError(format!("`{name}` is a {ty}; pick one of its numbers, as in {name}[0]")))
            }
            _ => self.shaped(id, &[1]),
        }
    }

    fn value(&mut self, part: &Part) -> Result<(Type, Id), IrError> {
        let id = match part {
            Part::Number(bits) => self.number(f32::from_bits(*bits))?,
            Part::Learned(bits) => self.learn(f32::from_bits(*bits))?,
            Part::Input(position, column) => match (column, &self.fields[self.spans[*position].clone()]) {
                (Column::Whole, [(ty, id)]) if ty.width() > 1 => return Ok(((*ty).clone(), *id)),
                _ => self.column(*position, column)?,
            },
            Part::Call(name, arguments) => self.call(name, arguments)?,
        };
        Ok((Type::real(1), id))
    }

    fn number(&mut self, value: f32) -> Result<Id, IrError> {
        self.graph.add(Op::Constant(Array::new(&[1, 1], [value])), &[])
    }

    fn learn(&mut self, start: f32) -> Result<Id, IrError> {
        let name = format!("number{}", self.learned);
        self.learned += 1;
        let weight = self.graph.add(Op::Parameter { name, shape: vec![1, 1], init: Init::Zeros }, &[])?;
        let [reach, start] = [self.number(reach(start))?, self.number(start)?];
        let moved = self.graph.add(Op::Binary(Binary::Mul), &[weight, reach])?;
        self.graph.add(Op::Binary(Binary::Add), &[moved, start])
    }

    fn column(&mut self, position: usize, column: &Column) -> Result<Id, IrError> {
        let (fields, parameter) = (&self.fields[self.spans[position].clone()], &self.formula.parameters[position]);
        let width: usize = fields.iter().map(|(ty, _)| ty.width()).sum();
        let lacks = |cause: String| IrError(format!("there is no `{parameter}{column}`: {cause}"));
        let (ty, id, at) = match column {
            Column::Named(name) => {
                let lists = [&self.scope.names.items, &self.scope.names.edges];
                let vector = |names: &Vec<String>| fields.iter().rfind(|(ty, _)| *ty == &Type::real(names.len()));
                let found =
                    lists.into_iter().find_map(|names| vector(names).zip(names.iter().position(|it| it == name)));
                let known: Vec<&String> = lists.into_iter().filter(|names| vector(names).is_some()).flatten().collect();
                found.map(|(&(ty, id), at)| (ty, id, at)).ok_or_else(|| match known[..] {
                    [] => lacks(format!("its numbers have no names; write {parameter}[0] for the first")),
                    _ => lacks(format!("its features are {}", comma_separated(&known))),
                })?
            }
            Column::Whole if width > 1 => {
                return Err(lacks(format!("it has {width} numbers; pick one, as in {parameter}[0]")));
            }
            _ => {
                let wanted = if let Column::At(at) = column { *at } else { 0 };
                let columns = fields.iter().flat_map(|&(ty, id)| (0..ty.width()).map(move |at| (ty, id, at)));
                { columns }.nth(wanted).ok_or_else(|| lacks(format!("it has {width} number(s), counted from 0")))?
            }
        };
        let flat = self.shaped(id, &[ty.width()])?;
        if ty.width() == 1 { Ok(flat) } else { self.graph.add(Op::Slice(at..at + 1), &[flat]) }
    }

    fn call(&mut self, name: &str, arguments: &[Part]) -> Result<Id, IrError> {
        let registry = self.scope.registry;
        let (types, mut ids): (Vec<Type>, Vec<Id>) =
            arguments.iter().map(|argument| self.value(argument)).collect::<Result<Vec<_>, _>>()?.into_iter().unzip();
        let operator = registry.operator(name, None).ok_or_else(|| {
            IrError(format!("the language has no primitive `{name}`; `houdini plugins` lists what it has"))
        })?;
        let Some(ty) = operator.type_in_formula(&types, registry) else {
            arguments.iter().try_for_each(|argument| self.scalar(argument).map(drop))?;
            return Err(IrError(format!("`{name}` does not make one number of ({})", comma_separated(&types))));
        };
        let request = Request { ty, literal: None, arguments: Vec::new(), settings: operator.settings.clone() };
        let template = operator
            .template(&request)
            .map_err(|cause| IrError(format!("plugin `{name}`, from {}, failed: {cause}", operator.origin)))?;
        let broadcasts = |op: &Op| {
            matches!(
                op,
                Op::Input { .. } | Op::Constant(_) | Op::Unary(_) | Op::Binary(_) | Op::Less | Op::Select | Op::ToFloat
            )
        };
        if !template.graph.nodes().iter().all(|node| broadcasts(&node.op)) {
            ids = ids.into_iter().map(|id| self.with_rows(id)).collect::<Result<_, _>>()?;
        }
        let given = &mut |_: &mut Graph, op: &Op, _: &[Id]| {
            Ok(if let Op::Input { position, .. } = op { Some(vec![ids[*position]]) } else { None })
        };
        Ok(template.graph.rewrite(&mut self.graph, given)?[0])
    }

    /// A value that may be one constant row, with a row for each of the inputs'.
    fn with_rows(&mut self, id: Id) -> Result<Id, IrError> {
        match self.fields.first() {
            Some(&(_, like)) if self.graph[id].form.dims[0] == Dim::Fixed(1) => self.graph.add(Op::Expand, &[id, like]),
            _ => Ok(id),
        }
    }

    fn shaped(&mut self, id: Id, shape: &[usize]) -> Result<Id, IrError> {
        let is_so = self.graph[id].form.fixed_from(1).is_some_and(|own| own == shape);
        if is_so { Ok(id) } else { self.graph.add(Op::Reshape(shape.into()), &[id]) }
    }
}
