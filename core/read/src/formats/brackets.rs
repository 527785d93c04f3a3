//! Labelled trees in brackets, such as `(3 (2 It) (4 works))`.

use std::path::Path;

use houdini_data::DataError;

use super::{Hints, Tables, error_at, lines};
use crate::table::Table;

/// The word of a node that has none. No real word has brackets in it.
const INNER: &str = "()";

#[derive(Default)]
struct Node {
    line: usize,
    parent: Option<usize>,
    label: Option<String>,
    words: Vec<String>,
}

pub(super) fn read(path: &Path, text: &str, hints: Hints) -> Result<Tables, DataError> {
    let is_per_element = hints.is_per_element != Some(false);
    let mut items = Table::new(path, &["@example", "@parent", "word", "@target"][..3 + usize::from(is_per_element)]);
    let mut roots = Table::new(path, &["@example", "@target"][..2 - usize::from(is_per_element)]);
    let (mut nodes, mut open) = (Vec::<Node>::new(), Vec::new());
    for (line, text) in lines(text) {
        for token in text.replace('(', " ( ").replace(')', " ) ").split_whitespace() {
            match (token, open.last().copied()) {
                ("(", parent) => {
                    open.push(nodes.len());
                    nodes.push(Node { line, parent, ..Node::default() });
                }
                (_, None) => return Err(error_at(path, line, format!("{token:?} is outside any tree"))),
                (")", _) => drop(open.pop()),
                (label, Some(node)) if nodes[node].label.is_none() => nodes[node].label = Some(label.into()),
                (word, Some(node)) => nodes[node].words.push(word.into()),
            }
            if open.is_empty() {
                let id = roots.len().to_string();
                roots.push(nodes[0].line, [id.clone(), nodes[0].label.clone().unwrap_or_default()]);
                for Node { line, parent, label, words } in nodes.drain(..) {
                    let word = if words.is_empty() { INNER.into() } else { words.join(" ") };
                    items.push(
                        line,
                        [
                            id.clone(),
                            parent.map(|parent| parent.to_string()).unwrap_or_default(),
                            word,
                            label.unwrap_or_default(),
                        ],
                    );
                }
            }
        }
    }
    if let Some(root) = nodes.first() {
        return Err(error_at(path, root.line, "the tree that starts here is never closed"));
    }
    items.columns.iter_mut().chain(&mut roots.columns).for_each(|column| column.is_categorical = true);
    Ok(Tables { targets: Some(roots), is_structured: Some(true), ..items.into() })
}
