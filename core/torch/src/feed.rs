//! Supplying a graph's inputs from a batch.

use std::sync::{Arc, Mutex, PoisonError};

use houdini_data::{Batch, Dataset, NdArray};
use houdini_lang::ir::{Encoder, Graph, Id, Op};
use houdini_run::{Engine, Runtime};
use houdini_search::Failure;
use tch::{Device, Tensor};

use crate::{
    cache::Prefix,
    convert,
    interpreter::{Interpreter, Pass},
};

/// An encoder is given at most this many numbers at once, after resizing.
const ENCODED_NUMBERS: usize = 1 << 21;

/// The value of an input, or of an encoder that reads one, for the items at `rows`.
pub(crate) fn items(graph: &Graph, id: Id, data: &Dataset, rows: &[u32], device: Device) -> Result<Tensor, Failure> {
    let gather = |input: Id, rows: &[u32]| match graph[input].op {
        Op::Input { position, .. } => Ok(data.pool().gather(position - data.depth(), rows)),
        _ => Err(Failure("an imported encoder can only read the items as they come in".into())),
    };
    let Op::Encoder(encoder) = &graph[id].op else {
        return gather(id, rows).map(|(shape, values)| convert::tensor(&values, &shape, device));
    };
    let mut encoded = Vec::with_capacity(rows.len() * encoder.gives);
    for chunk in rows.chunks((ENCODED_NUMBERS / encoder.takes.iter().product::<usize>()).max(1)) {
        let (shape, values) = gather(graph[id].operands[0], chunk)?;
        let outputs = session(encoder, &shape[1..])?.run(vec![("items", NdArray::new(&shape, values))]);
        encoded.extend(outputs.map_err(Failure)?.concat());
    }
    Ok(convert::tensor(&encoded, &[rows.len(), encoder.gives], device))
}

/// ONNX Runtime with the encoder loaded. The last few stay, since loading takes longer than a batch.
fn session(encoder: &Encoder, shape: &[usize]) -> Result<Arc<dyn Engine>, Failure> {
    type Loaded = (String, Vec<usize>, Arc<dyn Engine>);
    static LOADED: Mutex<Vec<Loaded>> = Mutex::new(Vec::new());
    let mut loaded = LOADED.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((.., engine)) = loaded.iter().find(|(hash, other, _)| *hash == encoder.model.hash && other == shape) {
        return Ok(engine.clone());
    }
    let file = houdini_onnx::standalone(encoder, shape).map_err(Failure)?;
    let engine: Arc<dyn Engine> =
        Runtime::Ort.load("the encoder", &file).map_err(|error| Failure(error.to_string()))?.into();
    loaded.truncate(2);
    loaded.insert(0, (encoder.model.hash.clone(), shape.into(), engine.clone()));
    Ok(engine)
}

/// Runs a graph on a batch, reading frozen prefixes from the cache.
pub(crate) fn run_on(
    interpreter: &Interpreter<'_>,
    prefixes: &[Prefix],
    batch: &Batch<'_>,
    pass: Pass<'_>,
) -> Result<Tensor, Failure> {
    let (graph, device, rows) = (interpreter.graph(), interpreter.device(), batch.items());
    let feed = |id: Id| match (&graph[id].op, prefixes.iter().find(|prefix| prefix.node == id)) {
        (_, Some(prefix)) => Ok(prefix.gather(&rows)),
        (Op::Table(table), _) => Ok(convert::table(&batch.table(graph.layer_of(id), table).map_err(Failure)?, device)),
        _ => items(graph, id, batch.data(), &rows, device),
    };
    interpreter.run(feed, pass)
}
