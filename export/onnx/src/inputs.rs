//! A model's inputs. Each is declared when something first asks for it.

use std::cell::RefCell;

use houdini_card::{Input, Source};
use houdini_data::{Pool, Schema};
use houdini_lang::{
    Atom, ELEMENTS, Grouping, Type,
    ir::{Dim, Kind, Layout, Table},
};
use tract_onnx::pb::tensor_proto::DataType;

use crate::{
    emitter::{Emitter, Wire},
    proto,
};

pub(crate) struct Inputs<'a> {
    pub out: &'a Emitter<'a>,
    /// The type of an example.
    pub ty: &'a Type,
    pub schema: Option<&'a Schema>,
    /// How many items there are, if that is fixed.
    pub fixed_items: Option<usize>,
    pub declared: RefCell<Vec<Input>>,
}

impl<'a> Inputs<'a> {
    pub fn layers(&self) -> usize {
        self.ty.layers().len()
    }

    /// The name of the axis that has a row for each thing at this depth, where the examples are at 0.
    pub fn axis(&self, depth: usize) -> Dim {
        match (depth == self.layers(), self.fixed_items) {
            (true, Some(items)) => Dim::Fixed(items),
            _ if depth == 0 => Dim::Symbol("examples".into()),
            (true, _) => Dim::Symbol("elements".into()),
            _ => Dim::Symbol("inner_structures".into()),
        }
    }

    /// The name of an array or axis of this layer.
    pub fn prefixed(&self, layer: usize, name: &str) -> String {
        format!("{}{name}", "outer_".repeat(self.layers() - 1 - layer))
    }

    pub fn declare(&self, name: &str, source: Source, kind: Kind, dims: &[Dim], holds: &str) -> Wire<'a> {
        let mut declared = self.declared.borrow_mut();
        if declared.iter().all(|input| input.name != name) {
            let (numbers, axes) =
                (if kind == Kind::Float { "float32" } else { "int64" }, dims.iter().map(Dim::to_string));
            let holds = format!("{numbers} [{}]: {holds}", axes.collect::<Vec<_>>().join(", "));
            declared.push(Input { name: name.into(), holds, source });
            self.out.graph.borrow_mut().input.push(proto::declare(name, kind, Some(dims)));
        }
        self.out.wire(name)
    }

    /// One field of the items, as it comes in.
    pub fn raw_items(&self, field: usize) -> Wire<'a> {
        let ((atom, shape), rows) = (self.ty.tensors()[field], self.axis(self.layers()));
        let (name, source) = (Pool::array_name(field), if field == 0 { Source::Items } else { Source::Field(field) });
        let names: Vec<String> =
            self.schema.iter().flat_map(|schema| &schema.features).flat_map(|feature| feature.vector_names()).collect();
        let what = match (atom, shape) {
            (Atom::Token, _) => format!("the number of a {}", self.ty.fields()[field]),
            (_, [_, _, _]) => "an image's raw pixels, channels first".into(),
            _ if names.is_empty() => "raw features".into(),
            _ => format!("the raw features ({})", names.join(", ")),
        };
        let holds = if self.layers() == 0 {
            format!("{what}, for each example")
        } else {
            format!("{what}, for each element, with the examples end to end")
        };
        if atom == Atom::Token {
            return self.declare(&name, source, Kind::Index, &[rows], &holds);
        }
        let dims: Vec<Dim> = std::iter::once(rows).chain(shape.iter().map(|&size| Dim::Fixed(size))).collect();
        self.declare(&name, source, Kind::Float, &dims, &holds)
    }

    /// One field of the items, as the IR has it.
    pub fn items(&self, field: usize) -> Wire<'a> {
        let raw = self.raw_items(field);
        if self.ty.tensors()[field].0 == Atom::Token { raw.column().cast(DataType::Float) } else { raw }
    }

    pub fn lengths(&self, layer: usize) -> Wire<'a> {
        let table = Table { view: ELEMENTS.into(), grouping: Grouping::PerStructure, layout: Layout::Sizes };
        let holds = format!("how many elements each {} has", self.ty.layers()[layer]);
        self.declare(
            &self.prefixed(layer, "lengths"),
            Source::Table { layer, table },
            Kind::Index,
            &[self.axis(layer)],
            &holds,
        )
    }
}
