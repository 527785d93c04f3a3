//! Loops as ONNX `Scan`, with the guards that tract needs.

use houdini_lang::ir::{Id, Kind, Op};

use crate::{emitter::Emitter, proto, writer::Writer};

impl Writer<'_> {
    /// Emits the loop that the node `id` closes, and returns the names of its results.
    pub(crate) fn scan(&mut self, out: &mut Emitter<'_>, id: Id) -> Vec<String> {
        let graph = self.graph;
        let (open, returned) = (graph[id].operands[0], &graph[id].operands[1..]);
        let Op::Loop { states, .. } = graph[open].op else { unreachable!("a scan closes a loop") };
        let mut operands: Vec<String> =
            graph[open].operands.iter().map(|&operand| self.names[operand][0].clone()).collect();

        let mut body = out.body();
        let mut current = Vec::new();
        for &operand in &graph[open].operands {
            current.push(body.name("step"));
            body.graph.input.push(proto::declare(&current[current.len() - 1], graph[operand].form.kind, None));
        }
        // Inside another Scan, tract carries the state over from the previous outer step. So the first
        // step takes the initial state afresh. This also gives tract a scanned input that is always read.
        let first = body.name("first");
        body.graph.input.push(proto::declare(&first, Kind::Mask, None));
        for (state, initial) in current.iter_mut().zip(&operands[..states]) {
            *state = body.op("Where", &[&first, initial, state]);
        }
        operands.push(first_step_flags(out, &operands[states]));

        self.names[open] = current;
        self.block(&mut body, Some(open));
        for &value in returned {
            let output = body.op("Identity", &[&self.names[value][0]]);
            body.graph.output.push(proto::declare(&output, Kind::Float, None));
        }
        let results: Vec<String> = returned.iter().map(|_| out.name("scan")).collect();
        let attributes =
            vec![proto::graph("body", body.graph), proto::int("num_scan_inputs", (operands.len() - states) as i64)];
        out.node("Scan", &operands.iter().map(String::as_str).collect::<Vec<_>>(), results.clone(), attributes);
        results
    }
}

/// A mask with a row for each row of `sequence`, that holds only in the first.
fn first_step_flags(out: &mut Emitter<'_>, sequence: &str) -> String {
    let (zeros, one) = (out.filled(sequence, &[1], 0.0), out.floats(&[1, 1], 1.0));
    let later = out.slice(&zeros, 0, 1, i64::MAX);
    let flags = out.concat(&[&one, &later], 0);
    out.op("Greater", &[&flags, &zeros])
}
