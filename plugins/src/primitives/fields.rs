//! `first` and `second`.

use houdini_lang::{Context, Operator, register};

fn field(name: &str, output: &str, position: usize) -> Operator {
    let rule = format!("((a, b)) -> {output}");
    Operator::primitive(name, &rule, move |cx: &Context| cx.input(0).field(position))
        .summary(&format!("the {name} of a pair"))
        .rarity(1)
}

register!(field("first", "a", 0));
register!(field("second", "b", 1));
