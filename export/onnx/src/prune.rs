//! Dropping whatever no output needs, inputs included.

use std::collections::HashSet;

use tract_onnx::pb::GraphProto;

pub(crate) fn prune(graph: &mut GraphProto) {
    let needed = keep_needed(graph);
    graph.input.retain(|input| needed.contains(&input.name));
}

/// Returns every name that the graph still reads.
fn keep_needed(graph: &mut GraphProto) -> HashSet<String> {
    let mut needed: HashSet<String> = graph.output.iter().map(|output| output.name.clone()).collect();
    graph.node.reverse();
    graph.node.retain_mut(|node| {
        let is_needed = node.output.iter().any(|output| needed.contains(output));
        if is_needed {
            needed.extend(node.input.iter().cloned());
            node.attribute
                .iter_mut()
                .filter_map(|attribute| attribute.g.as_mut())
                .for_each(|body| needed.extend(keep_needed(body)));
        }
        is_needed
    });
    graph.node.reverse();
    graph.initializer.retain(|constant| needed.contains(&constant.name));
    needed
}
