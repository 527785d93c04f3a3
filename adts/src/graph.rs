//! Directed and undirected graphs.

use houdini_lang::{Adt, ArrayRole, Example, Grouping, Plain, View, register};

/// The nodes that have an edge into each node, in order of their numbers.
fn neighbours(graph: &Example) -> Result<View, String> {
    let undirected =
        match graph.array("undirected") {
            [] => false,
            [flag] => *flag != 0,
            _ => return Err(
                "`undirected` must be one value for the whole file; to mix kinds, list an undirected edge both ways"
                    .into(),
            ),
        };
    let mut sources = vec![Vec::new(); graph.size];
    for (link, edge) in graph.array("edges").chunks_exact(2).enumerate() {
        let (from, to) = (edge[0] as usize, edge[1] as usize);
        sources[to].push((from, link));
        if undirected && from != to {
            sources[from].push((to, link));
        }
    }
    sources.iter_mut().for_each(|sources| sources.sort_unstable());
    Ok(View::linked(&sources))
}

register!(
    Adt::new("graph", "nodes joined by edges, perhaps with a root")
        .array("edges", ArrayRole::Links)
        .optional_array("roots", ArrayRole::Position)
        .optional_array("undirected", ArrayRole::Shared)
        .unordered()
        .assumed()
        .view("roots", Grouping::PerStructure, |graph| Ok(View::group(
            graph.array("roots").iter().map(|&root| root as usize)
        )))
        .view("neighbours", Grouping::PerElement, neighbours)
        .plain("roots", Plain::Single("roots".into()))
        .plain("neighbours", Plain::Links("edges".into()))
);
