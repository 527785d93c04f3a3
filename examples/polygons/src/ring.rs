//! `ring`: elements in a closed loop, such as the corners of a polygon.

use houdini_lang::{Adt, Example, Grouping, View, register};

/// For each element, the elements that stand these many steps further round.
fn round<const N: usize>(ring: &Example, steps: [isize; N]) -> Result<View, String> {
    if ring.size < 3 {
        return Err(format!("a ring needs three elements, and this has {}", ring.size));
    }
    let size = ring.size as isize;
    Ok(View::groups((0..size).map(|at| steps.map(|step| (at + step).rem_euclid(size) as usize))))
}

register!(
    Adt::new("ring", "elements in a closed loop").view("next", Grouping::PerElement, |ring| round(ring, [1])).view(
        "neighbours",
        Grouping::PerElement,
        |ring| round(ring, [-1, 1])
    )
);
