//! Supplying a graph's inputs from a batch.

use houdini_data::{Batch, Pool};
use houdini_lang::ir::{Id, Op};
use houdini_search::Failure;
use tch::{Device, Tensor};

use crate::{
    cache::Prefix,
    convert,
    interpreter::{Interpreter, Pass},
};

pub(crate) fn items(pool: &Pool, rows: &[u32], device: Device) -> Tensor {
    let (shape, values) = pool.gather(rows);
    convert::tensor(&values, &shape, device)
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
        _ => Ok(items(batch.data().pool(), &rows, device)),
    };
    interpreter.run(feed, pass)
}
