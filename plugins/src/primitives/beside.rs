//! `previous` and `next`.

use houdini_lang::{Context, Law, Operator, register};

fn beside(name: &str, offset: i32) -> Operator {
    let meaning = move |cx: &Context| {
        let (structure, elements) = cx.input(0).peel();
        structure.wrap(structure.per_structure("order").shifted(&elements, offset))
    };
    Operator::primitive(name, "F<a> -> F<a> where F: order, a: flat", meaning).law(Law::NeedsOrder).law(Law::Symbolic)
}

register!(beside("previous", -1).summary("at each element, the value before it; the first keeps its own"));
register!(beside("next", 1).summary("at each element, the value after it; the last keeps its own"));
