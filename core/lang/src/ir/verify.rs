//! The shape rule of each operation.

use super::{Dim, Form, Graph, Id, IrError, Kind, Layout, Op, Table};
use crate::{ELEMENTS, Grouping, limits::tensor_size, types::comma_separated};

/// The form of `op`'s result, or an error with the op and its operands' forms.
pub(super) fn form_of(graph: &Graph, op: &Op, operands: &[Id]) -> Result<Form, IrError> {
    let forms: Vec<&Form> = operands.iter().map(|&operand| &graph[operand].form).collect();
    let form = control_form(graph, op, operands, &forms)
        .or_else(|| tensor_form(op, &forms))
        .ok_or_else(|| IrError(format!("{op:?} cannot take ({})", comma_separated(&forms))))?;
    match tensor_size(form.dims.iter().map(|dim| if let Dim::Fixed(size) = dim { *size } else { 1 })) {
        Some(_) => Ok(form),
        None => Err(IrError(format!("{form} is over the limit of 2^28 numbers"))),
    }
}

fn float(leading: &[Dim], fixed: &[usize]) -> Form {
    Form::new(Kind::Float, leading, fixed)
}

/// The fixed shape of each row of a float tensor.
fn row_shape(form: &Form) -> Option<Vec<usize>> {
    form.fixed_from(1).filter(|_| form.kind == Kind::Float)
}

fn columns(form: &Form) -> Option<usize> {
    <[usize; 1]>::try_from(row_shape(form)?).ok().map(|[columns]| columns)
}

fn weight_shape(form: &Form) -> Option<Vec<usize>> {
    form.fixed_from(0).filter(|_| form.kind == Kind::Float)
}

fn is_tensor(form: &Form) -> bool {
    matches!(form.kind, Kind::Float | Kind::Index | Kind::Mask) && !form.dims.is_empty()
}

fn broadcast(kind: Kind, forms: &[&Form]) -> Option<Form> {
    let rank = forms.iter().map(|form| form.dims.len()).max()?;
    let mut dims = vec![Dim::Fixed(1); rank];
    for form in forms {
        for (dim, other) in dims[rank - form.dims.len()..].iter_mut().zip(&form.dims) {
            if *dim == Dim::Fixed(1) {
                *dim = other.clone();
            } else if other != dim && *other != Dim::Fixed(1) {
                return None;
            }
        }
    }
    Some(Form { kind, dims })
}

fn tensor_form(op: &Op, forms: &[&Form]) -> Option<Form> {
    let all_float = |forms: &[&Form]| forms.iter().all(|form| form.kind == Kind::Float);
    match (op, forms) {
        (Op::Input { form, .. }, []) => {
            (is_tensor(form) || form.kind == Kind::Structure && form.dims.len() == 2).then(|| form.clone())
        }
        (Op::Table(table), [structure]) if structure.kind == Kind::Structure => {
            Some(table_form(table, &structure.dims))
        }
        (Op::Parameter { shape, .. }, []) => Some(float(&[], shape)),
        (Op::Constant(array), []) => {
            (tensor_size(array.shape().iter().copied())? == array.values().len()).then(|| float(&[], array.shape()))
        }
        (Op::Unary(_) | Op::Dropout(0..100), [x]) if all_float(forms) => Some((*x).clone()),
        (Op::Binary(_), [_, _]) if all_float(forms) => broadcast(Kind::Float, forms),
        (Op::Calibrate(_), [x, _, _] | [x, _, _, _]) if all_float(forms) => {
            broadcast(Kind::Float, forms).filter(|form| form == *x)
        }
        (Op::Less, [_, _]) if all_float(forms) => broadcast(Kind::Mask, forms),
        (Op::Present, [x]) if x.kind == Kind::Index => Some(Form::new(Kind::Mask, &x.dims, &[])),
        (Op::Select, [mask, _, _]) if mask.kind == Kind::Mask && all_float(&forms[1..]) => {
            broadcast(Kind::Float, forms)
        }
        (Op::ToFloat, [x]) if is_tensor(x) => Some(float(&x.dims, &[])),
        (Op::ToIndex, [x]) => (columns(x)? == 1).then(|| Form::new(Kind::Index, &x.dims[..1], &[])),
        (Op::Trim, [Form { kind: Kind::Index, dims }]) if dims.len() == 1 => {
            Some(Form::new(Kind::Index, &[Dim::Symbol(format!("{}_used", dims[0]).into())], &[]))
        }
        (Op::Scatter(_), [x, indices, rows]) if indices.kind == Kind::Index && indices.dims.len() == 1 => {
            (**rows == float(&indices.dims, &row_shape(x)?)).then(|| (*x).clone())
        }
        (Op::Linear, [x, weight, bias]) => {
            let [outputs, inputs] = weight_shape(weight)?.try_into().ok()?;
            (columns(x)? == inputs && weight_shape(bias)? == [outputs]).then(|| float(&x.dims[..1], &[outputs]))
        }
        (Op::Conv2d { padding }, [x, weight, bias]) => {
            let [channels, height, width] = row_shape(x)?.try_into().ok()?;
            let [outputs, inputs, kernel_height, kernel_width] = weight_shape(weight)?.try_into().ok()?;
            let side = |side: usize, kernel| {
                padding.checked_mul(2)?.checked_add(side + 1)?.checked_sub(kernel).filter(|&side| side > 0)
            };
            let shape = [outputs, side(height, kernel_height)?, side(width, kernel_width)?];
            (channels == inputs && weight_shape(bias)? == [outputs]).then(|| float(&x.dims[..1], &shape))
        }
        (Op::MaxPool(side), [x]) => {
            let [channels, height, width] = row_shape(x)?.try_into().ok()?;
            (1..=height.min(width))
                .contains(side)
                .then(|| float(&x.dims[..1], &[channels, height / side, width / side]))
        }
        (Op::Encoder(encoder), [x]) => encoder.accepts(&row_shape(x)?).then(|| float(&x.dims[..1], &[encoder.gives])),
        (Op::Convolve, [x, y]) if x.dims.first() == y.dims.first() => {
            Some(float(x.dims.get(..1)?, &[(columns(x)? + columns(y)?).checked_sub(1)?]))
        }
        (Op::Softmax, [x]) => columns(x).map(|_| (*x).clone()),
        (Op::Reduce(_), [x]) => columns(x).map(|_| float(&x.dims[..1], &[1])),
        (Op::Reshape(shape), [x]) if is_tensor(x) => (x.fixed_from(1)?.iter().product::<usize>()
            == tensor_size(shape.iter().copied())?)
        .then(|| Form::new(x.kind, &x.dims[..1], shape)),
        (Op::Slice(range), [x]) => {
            (range.end <= columns(x)? && !range.is_empty()).then(|| float(&x.dims[..1], &[range.len()]))
        }
        (Op::Concat, [first, ..]) => {
            let width = forms
                .iter()
                .map(|form| columns(form).filter(|_| form.dims.first() == first.dims.first()))
                .sum::<Option<usize>>()?;
            Some(float(&first.dims[..1], &[width]))
        }
        (Op::Transpose, [x]) if is_tensor(x) && x.dims.len() >= 2 => {
            let mut form = (*x).clone();
            form.dims.swap(0, 1);
            Some(form)
        }
        (Op::Expand, [x, like]) if is_tensor(like) && x.dims.first() == Some(&Dim::Fixed(1)) => {
            Some(float(&like.dims[..1], &row_shape(x)?))
        }
        (Op::Gather, [x, indices]) if indices.kind == Kind::Index => Some(float(&indices.dims, &row_shape(x)?)),
        (Op::Unpad, [x, places]) if x.kind == Kind::Float && places.kind == Kind::Index && places.dims.len() == 1 => {
            Some(float(&places.dims, &x.fixed_from(2)?))
        }
        (Op::SegmentReduce(_), [x, owners, like]) if owners.kind == Kind::Index && is_tensor(like) => {
            let shape = row_shape(x)?;
            (owners.dims == x.dims[..1]).then(|| float(&like.dims[..1], &shape))
        }
        _ => None,
    }
}

fn table_form(table: &Table, structure: &[Dim]) -> Form {
    let elements = structure[1].clone();
    let groups = structure[usize::from(table.grouping == Grouping::PerElement)].clone();
    let symbol = |what: &str| Dim::Symbol(format!("{elements}_{}_{what}", table.view).into());
    let entries = if table.view == ELEMENTS { elements.clone() } else { symbol("entries") };
    match table.layout {
        Layout::Sizes => Form::new(Kind::Index, &[groups], &[]),
        Layout::Members | Layout::Owners => Form::new(Kind::Index, &[entries], &[]),
        Layout::Padded | Layout::Slots => Form::new(Kind::Index, &[groups, symbol("width")], &[]),
        Layout::Places | Layout::Shifted(_) | Layout::Mirrored => Form::new(Kind::Index, &[elements], &[]),
        Layout::Rounds { in_turn, .. } => {
            let kind = if in_turn { "turn" } else { "level" };
            Form::new(Kind::Index, &[symbol(&format!("{kind}s")), symbol(&format!("{kind}_width"))], &[])
        }
        Layout::Features(width) => float(&[entries], &[width]),
    }
}

fn control_form(graph: &Graph, op: &Op, operands: &[Id], forms: &[&Form]) -> Option<Form> {
    let control = Form::new(Kind::Control, &[], &[]);
    let form = |id: Id| &graph[id].form;
    let opened = |id: Id| {
        if let Op::Loop { states, .. } = graph[id].op { Some(graph[id].operands.split_at(states)) } else { None }
    };
    match (op, operands) {
        (Op::Call { .. }, _) => Some(control),
        (Op::Loop { states, .. }, _) => {
            let (states, sequences) = forms.split_at_checked(*states)?;
            let steps = sequences.first()?.dims.first();
            let in_step =
                sequences.iter().all(|form| is_tensor(form) && form.dims.len() >= 2 && form.dims.first() == steps);
            (in_step && states.iter().all(|form| form.kind == Kind::Float)).then_some(control)
        }
        (Op::Step(position), &[open]) => {
            let (states, _) = opened(open)?;
            let whole = form(*graph[open].operands.get(*position)?);
            Some(Form::new(whole.kind, &whole.dims[usize::from(*position >= states.len())..], &[]))
        }
        (Op::Scan, [open, results @ ..]) => {
            let (states, _) = opened(*open)?;
            let (next, emitted) = results.split_at_checked(states.len())?;
            let steady = states.iter().zip(next).all(|(&state, &next)| form(state) == form(next));
            (steady && emitted.iter().all(|&id| form(id).kind == Kind::Float)).then_some(control)
        }
        (Op::Result(position), &[source]) => match &graph[source].op {
            Op::Call { results, .. } => results.get(*position).cloned(),
            Op::Scan => {
                let (states, sequences) = opened(graph[source].operands[0])?;
                let result = form(*graph[source].operands.get(position.checked_add(1)?)?);
                let steps = &form(sequences[0]).dims[..usize::from(*position >= states.len())];
                Some(float(&[steps, &result.dims].concat(), &[]))
            }
            _ => None,
        },
        _ => None,
    }
}
