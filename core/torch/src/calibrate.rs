//! Measuring the scales and shifts of a program's `Calibrate` nodes, before it trains.

use houdini_lang::ir::{Array, Calibration, Graph, Id, NO_LIMIT, Op, Traits, Weights};

use crate::{convert, interpreter::Values, scales::Scales, train::Round};

pub(crate) struct Calibrator<'a> {
    graph: &'a Graph,
    traits: Vec<Traits>,
    round: &'a Round<'a>,
    pub measured: Weights,
}

impl<'a> Calibrator<'a> {
    pub fn new(graph: &'a Graph, round: &'a Round<'a>) -> Self {
        Self { graph, traits: graph.traits(), round, measured: Weights::new() }
    }

    /// Sets the scale and shift of the node `id`, unless they are frozen or already set.
    pub fn visit(&mut self, id: Id, values: &mut Values) {
        let node = &self.graph[id];
        let (&[x, scale, shift, ..], Op::Calibrate(direction)) = (&node.operands[..], &node.op) else { return };
        let (None, Some(data)) = (&values[scale], &values[x]) else { return };
        let columns = self.graph[scale].form.fixed_from(0).unwrap_or_default().iter().product();
        let uniform = |scale: f32| (vec![scale; columns], vec![0.0; columns]);
        let targets = &self.round.targets;
        let sample = || Scales::of_rows(columns, [convert::floats(data)].into_iter());
        let mut limits = vec![NO_LIMIT; columns];
        let (scales, shifts) = match direction {
            Calibration::Input if self.ever_reads(scale, |traits| traits.recurrent) => uniform(1.0 / targets.unit()),
            // A sum over many elements starts far larger than what each module gives.
            Calibration::Input if self.ever_reads(scale, |traits| traits.trained) => {
                uniform(1.0 / sample().unit().max(targets.unit()))
            }
            Calibration::Input => match self.input_behind(x).filter(|_| data.size()[1..] == [columns as i64]) {
                Some(input) => {
                    limits.clone_from(&self.round.items(input).limit);
                    standardise(self.round.items(input))
                }
                // A network's features share one spread, so that a unit that is silent in the sample is not blown up.
                None if self.traits[x].neural => standardise(&sample().pooled().divisible()),
                None => standardise(&sample().divisible()),
            },
            Calibration::Output if self.is_the_answer(id) && targets.mean.len() == columns => {
                (targets.spread.clone(), targets.mean.clone())
            }
            Calibration::Output => uniform(targets.unit()),
        };
        let device = data.device();
        for (parameter, numbers) in
            [(scale, scales), (shift, shifts)].into_iter().chain(node.operands.get(3).map(|&limit| (limit, limits)))
        {
            if let Op::Parameter { name, shape, .. } = &self.graph[parameter].op {
                values[parameter] = Some(convert::tensor(&numbers, shape, device));
                self.measured.insert(name.clone(), Array::new(shape, numbers));
            }
        }
    }

    /// Whether anything that a scale applies to has this trait.
    fn ever_reads(&self, scale: Id, has: fn(&Traits) -> bool) -> bool {
        let mut uses = self.graph.nodes().iter().filter(|node| node.operands.get(1) == Some(&scale));
        uses.any(|node| has(&self.traits[node.operands[0]]))
    }

    /// The position of the input that each row of a node is a row of, if there is one.
    fn input_behind(&self, id: Id) -> Option<usize> {
        let node = &self.graph[id];
        match node.op {
            Op::Input { position, .. } => Some(position),
            Op::Reshape(_) | Op::Gather => self.input_behind(node.operands[0]),
            Op::Step(position) => self.input_behind(self.graph[node.operands[0]].operands[position]),
            _ => None,
        }
    }

    fn is_the_answer(&self, id: Id) -> bool {
        let output = self.graph.outputs()[0];
        output == id || matches!(self.graph[output].op, Op::Reshape(_)) && self.graph[output].operands[0] == id
    }
}

/// The scales and shifts that give each column mean 0 and spread 1.
fn standardise(columns: &Scales) -> (Vec<f32>, Vec<f32>) {
    columns.mean.iter().zip(&columns.spread).map(|(mean, spread)| (1.0 / spread, -mean / spread)).unzip()
}
