//! Rooted trees whose children are in order.

use houdini_lang::{Adt, ArrayRole, Example, Grouping, Plain, View, register};

fn parent_of(tree: &Example, node: usize) -> Option<usize> {
    usize::try_from(tree.array("parents")[node]).ok()
}

/// Each node's children, in order of their numbers.
fn children(tree: &Example) -> Vec<Vec<usize>> {
    let mut children = vec![Vec::new(); tree.size];
    (0..tree.size).for_each(|node| parent_of(tree, node).into_iter().for_each(|parent| children[parent].push(node)));
    children
}

/// The one node with no parent, once every other has been seen to descend from it.
fn roots(tree: &Example) -> Result<View, String> {
    let roots: Vec<usize> = (0..tree.size).filter(|&node| parent_of(tree, node).is_none()).collect();
    if roots.len() != tree.size.min(1) {
        return Err(format!("a tree has one root, where `parents` is -1, but this has {}", roots.len()));
    }
    let (children, mut waiting, mut reached) = (children(tree), roots.clone(), 0);
    while let Some(node) = waiting.pop() {
        waiting.extend(&children[node]);
        reached += 1;
    }
    if reached < tree.size {
        return Err(format!("`parents` has a cycle: {} nodes do not descend from the root", tree.size - reached));
    }
    Ok(View::group(roots))
}

/// The parent and then the children. The root stands in for its own parent.
fn neighbours(tree: &Example) -> Result<View, String> {
    let around = |(node, children)| std::iter::once(parent_of(tree, node).unwrap_or(node)).chain(children);
    Ok(View::groups(children(tree).into_iter().enumerate().map(around)))
}

register!(
    Adt::new("tree", "nodes under one root, each with its children in order")
        .array("parents", ArrayRole::Pointer)
        .assumed()
        .view("roots", Grouping::PerStructure, roots)
        .view("children", Grouping::PerElement, |tree| Ok(View::groups(children(tree))))
        .view("neighbours", Grouping::PerElement, neighbours)
        .plain("roots", Plain::Orphans("parents".into()))
        .plain("children", Plain::Children("parents".into()))
        .plain("neighbours", Plain::Relatives("parents".into()))
);
