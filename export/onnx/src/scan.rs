//! Loops: as ONNX `Scan` with the guards that tract needs, or step by step if sizes are fixed.

use houdini_lang::ir::{Dim, Id, Kind, Op};

use crate::{
    emitter::{Emitter, Wire},
    proto,
    writer::Writer,
};

/// Past this many nodes, runtimes take minutes to load a model.
const MAX_UNROLLED: usize = 200_000;

impl Writer<'_> {
    /// Emits the loop that the node `id` closes, and returns the names of its results.
    pub(crate) fn scan<'e>(&mut self, out: &'e Emitter<'e>, id: Id) -> Result<Vec<String>, String> {
        let graph = self.graph;
        let (open, returned) = (graph[id].operands[0], &graph[id].operands[1..]);
        let Op::Loop { states, .. } = graph[open].op else { unreachable!("a scan closes a loop") };
        let mut operands: Vec<Wire<'e>> = graph[open].operands.iter().map(|&operand| self.wire(out, operand)).collect();
        let spared: Vec<usize> = (0..states).filter(|&state| self.has_spare_row(returned[state])).collect();
        for &state in &spared {
            operands[state] = operands[state].then_row(&self.row_shape(returned[state]), 0.0);
        }
        let mut results = match &graph[graph[open].operands[states]].form.dims[0] {
            Dim::Fixed(steps) if self.is_fixed() => self.unroll(out, id, operands, *steps)?,
            steps if self.is_fixed() => self.unroll(out, id, operands, self.sizes[steps])?,
            steps => self.loop_node(out, id, operands, steps)?,
        };
        spared.iter().for_each(|&state| results[state] = results[state].slice(0, 0, -1));
        Ok(results.into_iter().map(|result| result.name).collect())
    }

    /// Whether a node is a loop's state that is only gathered from and scattered into, or its next value.
    ///
    /// Such a state gets its row for padding once, outside the loop, where any other is copied at each use.
    pub(crate) fn has_spare_row(&self, id: Id) -> bool {
        let graph = self.graph;
        let state = if let Op::Scatter(_) = graph[id].op { graph[id].operands[0] } else { id };
        let Op::Step(position) = graph[state].op else { return false };
        let is_next_state = |next: Id| {
            self.readers(next).all(|(_, node)| {
                node.op == Op::Scan
                    && node.operands[0] == graph[state].operands[0]
                    && node.operands.iter().rposition(|&it| it == next) == Some(position + 1)
            })
        };
        let is_by_row = |(reader, node): (Id, &houdini_lang::ir::Node)| {
            !node.operands[1..].contains(&state)
                && (node.op == Op::Gather || matches!(node.op, Op::Scatter(_)) && is_next_state(reader))
        };
        self.readers(state).all(is_by_row) && self.readers(state).any(|(_, node)| node.op != Op::Gather)
    }

    fn loop_node<'e>(
        &mut self,
        out: &'e Emitter<'e>,
        id: Id,
        mut operands: Vec<Wire<'e>>,
        steps: &Dim,
    ) -> Result<Vec<Wire<'e>>, String> {
        let (graph, body) = (self.graph, out.body());
        let (open, returned) = (graph[id].operands[0], &graph[id].operands[1..]);
        let Op::Loop { states, settles } = graph[open].op else { unreachable!("a scan closes a loop") };
        let declare = |kind: Kind| {
            let name = body.name("step");
            body.graph.borrow_mut().input.push(proto::declare(&name, kind, None));
            body.wire(&name)
        };
        let mut current: Vec<Wire<'_>> =
            graph[open].operands.iter().map(|&operand| declare(graph[operand].form.kind)).collect();
        // Inside another Scan, tract carries the state over from the previous outer step. So the first
        // step takes the initial state afresh. This also gives tract a scanned input that is always read.
        let reads_a_row = graph
            .nodes()
            .iter()
            .any(|node| matches!(node.op, Op::Step(at) if at >= states && node.operands[0] == open));
        if graph[id].scope().is_some() || !reads_a_row {
            let is_first = declare(Kind::Mask);
            (0..states).for_each(|state| current[state] = is_first.op("Where", &[&operands[state], &current[state]]));
            let ticks = self.ticks.get(steps).map_or_else(|| operands[states].rows().range(), |ticks| out.wire(ticks));
            operands.push(ticks.less(&ticks.number(1)).column());
        }
        self.names[open] = current.iter().map(|wire| wire.name.clone()).collect();
        self.block(&body, Some(open))?;
        for (position, &value) in returned.iter().enumerate() {
            let (name, mut next) = (body.name("next"), self.wire(&body, value));
            // tract fails on a state that is never read, and a repeated program need not read all of its input.
            if settles && position < states {
                next = next.op("Max", &[&next.op("Min", &[&current[position]])]);
            }
            body.node("Identity", &[&next.name], vec![name.clone()], Vec::new());
            body.graph.borrow_mut().output.push(proto::declare(&name, Kind::Float, None));
        }
        let results: Vec<String> = returned.iter().map(|_| out.name("scan")).collect();
        let attributes = vec![
            proto::graph("body", body.graph.take()),
            proto::int("num_scan_inputs", (operands.len() - states) as i64),
        ];
        out.node(
            "Scan",
            &operands.iter().map(|wire| wire.name.as_str()).collect::<Vec<_>>(),
            results.clone(),
            attributes,
        );
        Ok(results.iter().map(|name| out.wire(name)).collect())
    }

    fn unroll<'e>(
        &mut self,
        out: &'e Emitter<'e>,
        id: Id,
        mut states: Vec<Wire<'e>>,
        steps: usize,
    ) -> Result<Vec<Wire<'e>>, String> {
        let (open, returned) = (self.graph[id].operands[0], &self.graph[id].operands[1..]);
        let Op::Loop { states: count, .. } = self.graph[open].op else { unreachable!("a scan closes a loop") };
        let (sequences, mut histories) = (states.split_off(count), vec![Vec::new(); returned.len() - count]);
        for step in 0..steps {
            let rows = sequences.iter().map(|sequence| sequence.gather(&out.int(step as i64)));
            self.names[open] = states.iter().cloned().chain(rows).map(|wire| wire.name).collect();
            self.block(out, Some(open))?;
            states = returned.iter().map(|&value| self.wire(out, value)).collect();
            histories
                .iter_mut()
                .zip(states.split_off(count))
                .for_each(|(history, value)| history.push(value.along("Unsqueeze", &[0])));
            if out.graph.borrow().node.len() > MAX_UNROLLED {
                return Err(format!("with no Scan it would have over {MAX_UNROLLED} nodes; fix smaller sizes"));
            }
        }
        let stacked = histories
            .iter()
            .map(|history: &Vec<Wire<'e>>| history[0].concat(&history[1..].iter().collect::<Vec<_>>(), 0));
        Ok(states.into_iter().chain(stacked).collect())
    }
}
