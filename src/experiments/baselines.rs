//! The paper's two baselines: a CNN, and an LSTM over the items if there are several.

use std::fmt;

use serde::Serialize;

use crate::{
    Options,
    data::Task,
    lang::{Language, ir::Weights},
};

/// A way to learn a task.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Method {
    /// A search, with the library of the earlier tasks.
    Houdini,
    /// The baseline network, from random weights.
    Standalone,
    /// The baseline network, from an earlier task's weights but for the output layer.
    LowLevelTransfer,
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Houdini => "houdini",
            Self::Standalone => "standalone",
            Self::LowLevelTransfer => "low-level transfer",
        })
    }
}

/// The baseline network for a task.
pub(super) fn network(task: &Task) -> String {
    let ty = task.ty();
    if ty.inputs()[0].is_flat() {
        format!("cnn<{}>", ty.output())
    } else {
        format!("map(cnn<real[16]>) |> lstm<{}>", ty.output())
    }
}

/// The options that train the baseline network, just as any candidate is trained, from `earlier` if given.
pub(super) fn options(task: &Task, like: &Options, earlier: Option<&Weights>) -> Options {
    let is_single = task.ty().inputs()[0].is_flat();
    let mut initial_weights = earlier.cloned().unwrap_or_default();
    let cnn_stays_inner = !is_single && initial_weights.contains_key("lstm.out.weight");
    initial_weights
        .retain(|name, _| !name.starts_with("lstm.out.") && (cnn_stays_inner || !name.starts_with("cnn.out.")));
    let sketch = Some(network(task).parse().expect("the baselines are well formed"));
    Options { sketch, initial_weights, language: Language::Paper, target_error: None, ..like.clone() }
}
