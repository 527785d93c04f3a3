//! Plugins that are each wrong in one way, for the tests of `--plugin` and `plugins check`.

use houdini_lang::{Adt, Context, Grouping, Operator, Tensor, Value, View, ir::Reduction, register};

fn on_vectors(name: &str, meaning: fn(Tensor) -> Tensor) -> Operator {
    Operator::primitive(name, "real[3] -> real[3]", move |cx| meaning(cx.input(0).tensor()).into())
}

/// The length of the longest structure in the batch shows through.
fn leaky(cx: &Context) -> Value {
    let (structure, elements) = cx.input(0).peel();
    let padded = structure.per_structure("order").presence();
    let start = Value::from(structure.elements().reduce(&elements.tensor(), Reduction::Sum));
    start.iterate(&padded, |state, _| (state.tensor() + 1.0).into())
}

fn last(cx: &Context) -> Value {
    let (structure, elements) = cx.input(0).peel();
    let order = structure.per_structure("order");
    order.fold(&order.broadcast(&cx.constant(&[1, 3], 0.0).into()), &elements, |_, element| element)
}

register!(on_vectors("panics", |_| panic!("on purpose")));
register!(on_vectors("misshapen", |x| &x + x.slice(0..2)));
register!(on_vectors("narrow", |x| x.mean()));
register!(on_vectors("steep", |x| (x * 0.0).sqrt()));
register!(Operator::primitive("leaky", "list<real[3]> -> real[3]", leaky));
register!(Operator::primitive("last", "graph<real[3]> -> real[3]", last));
register!(Operator::combinator("miscalls", "(real[3] -> real) => real[3] -> real", |cx| {
    cx.call(0, &[cx.input(0).tensor().mean().into()])
}));
register!(Operator::family("undecided", |inputs, _| inputs[5].is_flat(), |cx| cx.input(0)));
register!(Adt::new("overrun", "").view("order", Grouping::PerStructure, |it| Ok(View::group(0..=it.size))));
register!(Adt::new("crashes", "").view("order", Grouping::PerStructure, |_| panic!("on purpose")));
