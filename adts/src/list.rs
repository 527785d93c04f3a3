//! Lists.

use houdini_lang::{Adt, Example, Grouping, View, register};

/// The element before and the element after. At an end, the end itself stands in.
fn neighbours(list: &Example<'_>) -> Result<View, String> {
    Ok(View::groups((0..list.size).map(|at| [at.saturating_sub(1), (at + 1).min(list.size - 1)])))
}

register!(
    Adt::new("list", "elements in a row")
        .view("order", Grouping::PerStructure, |list| Ok(View::group(0..list.size)))
        .view("neighbours", Grouping::PerElement, neighbours)
);
