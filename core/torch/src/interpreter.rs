//! Runs a graph in libtorch.

use std::collections::HashMap;

use houdini_lang::{
    dense::is_image,
    ir::{Array, Graph, Id, NO_LIMIT, Op},
};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;
use tch::{Device, Kind, Tensor};

use crate::{convert, ops, warp::warp};

/// The value of each node that has one so far.
pub(crate) type Values = Vec<Option<Tensor>>;

type Hook<'a> = &'a mut dyn FnMut(Id, &mut Values);

/// What sets a training pass apart from a plain one.
#[derive(Default)]
pub(crate) struct Pass<'a> {
    /// The source of dropout masks. Without it nothing is dropped, and loops may stop early.
    pub random: Option<&'a mut ChaCha8Rng>,
    pub bf16: bool,
    /// Whether everything is computed in `f64`.
    pub exact: bool,
    /// Called before each `Calibrate`, to fill in its scale and shift.
    pub calibrate: Option<Hook<'a>>,
    /// Called after each node is computed.
    pub computed: Option<Hook<'a>>,
    /// Whether the images that come in are warped, at random.
    pub warps: bool,
}

/// A graph made ready to compute one node, again and again.
pub(crate) struct Interpreter<'g> {
    graph: &'g Graph,
    target: Id,
    device: Device,
    /// The nodes to compute at the top level, and at each step of each loop.
    schedule: HashMap<Option<Id>, Vec<Id>>,
    /// The nodes that each batch must supply.
    fed: Vec<Id>,
    /// Constants, and parameters once they are set.
    pub fixed: Values,
    /// The limits of `Calibrate` nodes that limit nothing.
    idle_limits: Vec<Id>,
}

impl<'g> Interpreter<'g> {
    /// Plans the computation of `target`, given the nodes in `known` along with inputs and tables.
    pub fn new(graph: &'g Graph, target: Id, known: &[Id], device: Device) -> Self {
        let is_fed =
            |id: Id| known.contains(&id) || matches!(graph[id].op, Op::Input { .. } | Op::Table(_) | Op::Encoder(_));
        let needed = graph.needed(&[target], is_fed);
        let mut this = Self {
            graph,
            target,
            device,
            schedule: HashMap::new(),
            fed: Vec::new(),
            idle_limits: Vec::new(),
            fixed: needed.iter().map(|_| None).collect(),
        };
        for id in (0..needed.len()).filter(|&id| needed[id]) {
            match &graph[id].op {
                _ if is_fed(id) => this.fed.push(id),
                Op::Constant(array) => this.fix(id, array),
                Op::Parameter { .. } | Op::Loop { .. } => {}
                _ => this.schedule.entry(graph[id].scope()).or_default().push(id),
            }
        }
        this
    }

    /// Sets a node to a value that training does not move.
    pub fn fix(&mut self, id: Id, array: &Array) {
        self.idle_limits.extend(array.values().iter().all(|&value| value == NO_LIMIT).then_some(id));
        self.fixed[id] = Some(convert::tensor(array.values(), array.shape(), self.device));
    }

    pub fn graph(&self) -> &'g Graph {
        self.graph
    }

    pub fn device(&self) -> Device {
        self.device
    }

    /// Computes the target. `feed` gives the value of each input, table and known node.
    pub fn run<E>(&self, mut feed: impl FnMut(Id) -> Result<Tensor, E>, mut pass: Pass<'_>) -> Result<Tensor, E> {
        let mut values: Values = self.fixed.iter().map(|value| value.as_ref().map(Tensor::shallow_clone)).collect();
        for &id in &self.fed {
            let (node, value) = (&self.graph[id], feed(id)?);
            let is_picture =
                matches!(node.op, Op::Input { .. }) && node.form.fixed_from(1).is_some_and(|it| is_image(&it));
            let random = pass.random.as_mut().filter(|_| pass.warps && is_picture);
            values[id] = Some(random.map(|random| warp(&value, random)).unwrap_or(value));
        }
        for value in values.iter_mut().flatten().filter(|value| pass.exact && value.kind() == Kind::Float) {
            *value = value.to_kind(Kind::Double);
        }
        let mut run = Run { interpreter: self, values, results: HashMap::new(), pass };
        run.block(None, &[]);
        Ok(ops::widened(run.value(self.target)))
    }
}

struct Run<'a, 'p> {
    interpreter: &'a Interpreter<'a>,
    values: Values,
    /// What each closed loop returned.
    results: HashMap<Id, Vec<Tensor>>,
    pass: Pass<'p>,
}

impl Run<'_, '_> {
    fn value(&self, id: Id) -> &Tensor {
        self.values[id].as_ref().expect("operands are computed first")
    }

    fn copies(&self, ids: &[Id]) -> Vec<Tensor> {
        ids.iter().map(|&id| ops::widened(self.value(id))).collect()
    }

    /// Computes the nodes of one scope. `current` has the loop's states and rows at this step.
    fn block(&mut self, scope: Option<Id>, current: &[Tensor]) {
        let interpreter = self.interpreter;
        for &id in interpreter.schedule.get(&scope).into_iter().flatten() {
            let node = &interpreter.graph[id];
            if let (Op::Calibrate(_), Some(calibrate)) = (&node.op, &mut self.pass.calibrate) {
                calibrate(id, &mut self.values);
            }
            self.values[id] = Some(match &node.op {
                Op::Step(position) => current[*position].shallow_clone(),
                Op::Result(position) => self.results[&node.operands[0]][*position].shallow_clone(),
                Op::Scan => {
                    let results = self.scan(node.operands[0], &node.operands[1..]);
                    self.results.insert(id, results);
                    continue;
                }
                Op::ToFloat if self.pass.exact => self.value(node.operands[0]).to_kind(Kind::Double),
                // Most features have no outliers, and limiting them would cost each step three more operations.
                Op::Calibrate(_)
                    if node.operands.get(3).is_some_and(|limit| interpreter.idle_limits.contains(limit)) =>
                {
                    ops::apply(&node.op, &[0, 1, 2].map(|operand| self.value(node.operands[operand])))
                }
                Op::Dropout(percent) => self.dropout(node.operands[0], *percent),
                Op::Conv2d { .. } if self.pass.bf16 => {
                    let images = self.value(node.operands[0]).to_kind(Kind::BFloat16);
                    ops::apply(&node.op, &[&images, self.value(node.operands[1]), self.value(node.operands[2])])
                }
                op => ops::apply(op, &node.operands.iter().map(|&operand| self.value(operand)).collect::<Vec<_>>()),
            });
            if let Some(computed) = &mut self.pass.computed {
                computed(id, &mut self.values);
            }
        }
    }

    fn scan(&mut self, open: Id, returned: &[Id]) -> Vec<Tensor> {
        let opening = &self.interpreter.graph[open];
        let Op::Loop { states: count, settles } = opening.op else { unreachable!("a scan closes a loop") };
        let mut states = self.copies(&opening.operands[..count]);
        let mut sequences: Vec<_> =
            self.copies(&opening.operands[count..]).iter().map(|sequence| sequence.unbind(0).into_iter()).collect();
        let mut emitted: Vec<Vec<Tensor>> = returned[count..].iter().map(|_| Vec::new()).collect();
        // A learned step may change nothing and still have a gradient. And asking would make a GPU wait.
        let graph = self.interpreter.graph;
        let is_plain = || {
            let traits = graph.traits();
            let is_weight = |&id: &Id| traits[id].trained && !traits[id].items && graph[id].scope().is_none();
            let body = graph.nodes().iter().filter(|node| node.scope().is_some());
            self.interpreter.device == Device::Cpu && !{ body }.any(|node| node.operands.iter().any(is_weight))
        };
        let may_stop = settles && emitted.is_empty() && (self.pass.random.is_none() || is_plain());
        while let Some(rows) = sequences.iter_mut().map(Iterator::next).collect::<Option<Vec<_>>>() {
            states.extend(rows);
            self.block(Some(open), &states);
            let before = std::mem::replace(&mut states, self.copies(&returned[..count]));
            emitted.iter_mut().zip(self.copies(&returned[count..])).for_each(|(history, value)| history.push(value));
            if may_stop && states.iter().zip(&before).all(|(now, before)| now.equal(before)) {
                break;
            }
        }
        states.into_iter().chain(emitted.iter().map(|history| Tensor::stack(history, 0))).collect()
    }

    /// The mask comes from the job's own stream, since libtorch's generator is shared by all threads.
    fn dropout(&mut self, operand: Id, percent: u8) -> Tensor {
        let x = ops::widened(self.value(operand));
        let Some(random) = &mut self.pass.random else { return x };
        let kept = 100.0 / f32::from(100 - percent);
        let mask: Vec<f32> =
            (0..x.numel()).map(|_| if random.random_ratio(percent.into(), 100) { 0.0 } else { kept }).collect();
        &x * convert::tensor(&mask, &[mask.len()], x.device()).view_as(&x)
    }
}
