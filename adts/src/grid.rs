//! Rectangular grids.

use houdini_lang::{Adt, ArrayRole, Example, Grouping, Plain, View, register};

/// Up, left, right and down.
const STEPS: [[i64; 2]; 4] = [[-1, 0], [0, -1], [0, 1], [1, 0]];

/// The cells that are one step away, where there are any.
fn neighbours(grid: &Example) -> Result<View, String> {
    let (rows, columns) = (grid.array("shape")[0], grid.array("shape")[1]);
    if rows < 0 || columns < 0 || rows.checked_mul(columns) != Some(grid.size as i64) {
        return Err(format!("`shape` says {rows} by {columns}, but the example has {} positions", grid.size));
    }
    let beside = |cell: i64| {
        let (row, column) = (cell / columns, cell % columns);
        STEPS
            .map(|[down, across]| (row + down, column + across))
            .into_iter()
            .filter(|(row, column)| (0..rows).contains(row) && (0..columns).contains(column))
            .map(|(row, column)| (row * columns + column) as usize)
    };
    Ok(View::groups((0..rows * columns).map(beside)))
}

/// The top-left cell, unless the data names another.
fn roots(grid: &Example) -> Result<View, String> {
    let root = grid.array("roots").first().map_or(0, |&root| root as usize);
    Ok(View::group((grid.size > 0).then_some(root)))
}

register!(
    Adt::new("grid", "cells in rows and columns, each joined to the four beside it")
        .array("shape", ArrayRole::PerExample(2))
        .optional_array("roots", ArrayRole::Position)
        .assumed()
        .view("roots", Grouping::PerStructure, roots)
        .view("neighbours", Grouping::PerElement, neighbours)
        .plain("roots", Plain::Single("roots".into()))
        .plain("neighbours", Plain::Stencil("shape".into(), STEPS.into()))
);
