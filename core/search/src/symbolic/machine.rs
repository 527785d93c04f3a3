//! Runs IR whose values are all one number a row, with no back end.
//!
//! A call into libtorch costs more than the whole of such a program does on a small sample.

use std::{mem, rc::Rc};

use houdini_lang::ir::{Binary, Graph, Id, Kind, Layout, Op, Reduction, Table, Unary};

/// A run gives NaN after this much work: on a large graph, a loop that never settles would take hours.
const LONGEST_RUN: u64 = 200_000_000;

/// A tensor. Indices and masks are floats too.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Cell {
    pub numbers: Vec<f32>,
    /// The size of its first axis.
    pub rows: usize,
}

impl Cell {
    fn set(&mut self, rows: usize, numbers: impl Iterator<Item = f32>) {
        self.rows = rows;
        self.numbers.clear();
        self.numbers.extend(numbers);
    }

    fn copy(&mut self, numbers: &[f32]) {
        self.set(numbers.len(), numbers.iter().copied());
    }
}

struct Plan {
    graph: Graph,
    /// What is computed on each run: inside each loop, at its id, and last at the top level.
    blocks: Vec<Vec<Id>>,
    inputs: Vec<(usize, Id)>,
}

pub(super) struct Machine {
    plan: Rc<Plan>,
    cells: Vec<Cell>,
    /// For each scan, its states and then what it has emitted.
    carried: Vec<Vec<Cell>>,
    /// About how many nanoseconds the last run took. It is counted and not timed, so that a search repeats.
    pub work: u64,
}

impl Machine {
    /// Gets a graph ready, and works out all that does not depend on its inputs. There is none if a value is wider.
    pub fn new(graph: Graph, table: &dyn Fn(&Table) -> Option<Rc<Cell>>) -> Option<Self> {
        let count = graph.nodes().len();
        let (mut cells, mut blocks) = (vec![Cell::default(); count], vec![Vec::new(); count + 1]);
        let (mut inputs, mut varies) = (Vec::new(), vec![false; count]);
        let layers = graph.nodes().iter().filter(|node| node.form.kind == Kind::Structure).count();
        let is_edges = |id: Id| matches!(&graph[id].op, Op::Table(Table { layout: Layout::Features(_), .. }));
        let is_wide = |id: Id| graph[id].form.fixed_from(1).is_some_and(|row| row.iter().any(|&size| size != 1));
        for (id, node) in graph.nodes().iter().enumerate() {
            let picks_column = matches!(node.op, Op::Slice(_)) && is_edges(node.operands[0]);
            if is_wide(id) && !is_edges(id) || !picks_column && node.operands.iter().any(|&operand| is_wide(operand)) {
                return None;
            }
            varies[id] = matches!(node.op, Op::Loop { .. }) || node.operands.iter().any(|&operand| varies[operand]);
            match &node.op {
                Op::Input { .. } if node.form.kind == Kind::Structure => {}
                Op::Input { position, .. } => {
                    inputs.push((position - layers, id));
                    varies[id] = true;
                }
                Op::Table(wanted) => cells[id] = table(wanted)?.as_ref().clone(),
                Op::Constant(array) => cells[id].copy(array.values()),
                Op::Slice(columns) if picks_column => {
                    let (edges, width) = (&cells[node.operands[0]], graph[node.operands[0]].form.fixed_from(1)?[0]);
                    let column: Vec<f32> = edges.numbers.iter().skip(columns.start).step_by(width).copied().collect();
                    cells[id].copy(&column);
                }
                Op::Loop { .. } => {}
                Op::Parameter { .. } | Op::Linear | Op::Conv2d { .. } | Op::MaxPool(_) | Op::Softmax | Op::Convolve => {
                    return None;
                }
                Op::Calibrate(_) | Op::Encoder(_) | Op::Call { .. } => return None,
                _ if varies[id] => blocks[node.scope().unwrap_or(count)].push(id),
                op => {
                    let (earlier, rest) = cells.split_at_mut(id);
                    compute(op, &node.operands, earlier, &mut rest[0]);
                }
            }
        }
        Some(Self { plan: Plan { graph, blocks, inputs }.into(), cells, carried: vec![Vec::new(); count], work: 0 })
    }

    /// The output for these columns.
    pub fn run(&mut self, columns: &[&[f32]]) -> &[f32] {
        let plan = self.plan.clone();
        self.work = 0;
        plan.inputs.iter().for_each(|&(position, id)| self.cells[id].copy(columns[position]));
        self.block(&plan, plan.blocks.len() - 1, &[], 0);
        let output = &mut self.cells[plan.graph.outputs()[0]].numbers;
        if self.work > LONGEST_RUN {
            output.fill(f32::NAN);
        }
        output
    }

    fn block(&mut self, plan: &Plan, scope: Id, states: &[Cell], step: usize) {
        for &id in &plan.blocks[scope] {
            let node = &plan.graph[id];
            if node.op == Op::Scan {
                self.scan(plan, id);
                continue;
            }
            let (earlier, rest) = self.cells.split_at_mut(id);
            match node.op {
                Op::Step(position) if position < states.len() => rest[0].copy(&states[position].numbers),
                Op::Step(position) => {
                    let sequence = &earlier[plan.graph[scope].operands[position]];
                    let width = sequence.numbers.len() / sequence.rows;
                    rest[0].copy(&sequence.numbers[step * width..][..width]);
                }
                Op::Result(position) => rest[0].copy(&self.carried[node.operands[0]][position].numbers),
                _ => self.work += compute(&node.op, &node.operands, earlier, &mut rest[0]) as u64,
            }
            self.work += 12;
        }
    }

    fn scan(&mut self, plan: &Plan, id: Id) {
        let (&open, returned) = plan.graph[id].operands.split_first().expect("a scan closes a loop");
        let (Op::Loop { states: count, settles }, given) = (&plan.graph[open].op, &plan.graph[open].operands) else {
            return;
        };
        let mut carried = mem::take(&mut self.carried[id]);
        carried.resize(returned.len(), Cell::default());
        let (states, emitted) = carried.split_at_mut(*count);
        states.iter_mut().zip(given).for_each(|(state, &start)| state.copy(&self.cells[start].numbers));
        emitted.iter_mut().for_each(|history| history.numbers.clear());
        for step in 0..self.cells[given[*count]].rows {
            self.block(plan, open, states, step);
            let next = |position: usize| &self.cells[returned[position]].numbers;
            if self.work > LONGEST_RUN
                || *settles
                    && emitted.is_empty()
                    && states.iter().enumerate().all(|(at, state)| state.numbers == *next(at))
            {
                break;
            }
            states.iter_mut().enumerate().for_each(|(at, state)| state.copy(next(at)));
            emitted.iter_mut().enumerate().for_each(|(at, history)| history.numbers.extend(next(count + at)));
        }
        self.carried[id] = carried;
    }
}

/// Applies an op that needs only its operands, and returns about how many nanoseconds that takes.
fn compute(op: &Op, operands: &[Id], cells: &[Cell], out: &mut Cell) -> usize {
    let operand = |position: usize| &cells[operands[position]];
    let x = operand(0);
    match op {
        Op::Unary(function) => return unary(*function, x, out),
        Op::Binary(Binary::Add) => pairwise(x, operand(1), out, |a, b| a + b),
        Op::Binary(Binary::Sub) => pairwise(x, operand(1), out, |a, b| a - b),
        Op::Binary(Binary::Mul) => pairwise(x, operand(1), out, |a, b| a * b),
        Op::Binary(Binary::Div) => pairwise(x, operand(1), out, |a, b| a / b),
        Op::Binary(Binary::Min) => pairwise(x, operand(1), out, |a, b| if b < a { b } else { a }),
        Op::Binary(Binary::Max) => pairwise(x, operand(1), out, |a, b| if a < b { b } else { a }),
        Op::Less => pairwise(x, operand(1), out, |a, b| f32::from(a < b)),
        Op::Present => out.set(x.rows, x.numbers.iter().map(|&index| f32::from(index >= 0.0))),
        Op::Select => select(x, operand(1), operand(2), out),
        Op::Expand => out.set(operand(1).rows, std::iter::repeat_n(x.numbers[0], operand(1).rows)),
        Op::Transpose => {
            let width = x.numbers.len().checked_div(x.rows).unwrap_or(1);
            out.set(width, (0..x.numbers.len()).map(|at| x.numbers[at % x.rows * width + at / x.rows]));
        }
        Op::Gather | Op::Unpad => {
            let read = |&index: &f32| x.numbers.get(index as u32 as usize).copied().unwrap_or(0.0);
            out.set(operand(1).rows, operand(1).numbers.iter().map(read));
            return out.numbers.len() * 3 / 2;
        }
        Op::Scatter(reduction) => {
            out.copy(&x.numbers);
            return scatter(*reduction, operand(1), operand(2), out);
        }
        Op::SegmentReduce(reduction) => {
            out.set(operand(2).rows, std::iter::repeat_n(reduction.identity(), operand(2).rows));
            return scatter(Some(*reduction), operand(1), x, out);
        }
        // The rest change nothing of one number a row.
        _ => out.set(x.rows, x.numbers.iter().copied()),
    }
    out.numbers.len() / 5
}

fn unary(function: Unary, x: &Cell, out: &mut Cell) -> usize {
    let numbers = x.numbers.iter();
    match function {
        Unary::Neg => out.set(x.rows, numbers.map(|a| -a)),
        Unary::Abs => out.set(x.rows, numbers.map(|a| a.abs())),
        Unary::Relu => out.set(x.rows, numbers.map(|a| a.max(0.0))),
        Unary::Sqrt => out.set(x.rows, numbers.map(|a| a.sqrt())),
        Unary::Exp => out.set(x.rows, numbers.map(|a| a.exp())),
        Unary::Log => out.set(x.rows, numbers.map(|a| a.ln())),
        Unary::Tanh => out.set(x.rows, numbers.map(|a| a.tanh())),
        Unary::Sigmoid => out.set(x.rows, numbers.map(|a| 1.0 / (1.0 + (-a).exp()))),
    }
    if matches!(function, Unary::Neg | Unary::Abs | Unary::Relu | Unary::Sqrt) {
        x.numbers.len() / 4
    } else {
        x.numbers.len() * 4
    }
}

fn pairwise(x: &Cell, y: &Cell, out: &mut Cell, combine: impl Fn(f32, f32) -> f32) {
    match (&x.numbers[..], &y.numbers[..]) {
        (all, &[b]) => out.set(x.rows, all.iter().map(|&a| combine(a, b))),
        (&[a], all) => out.set(y.rows, all.iter().map(|&b| combine(a, b))),
        (first, second) => out.set(x.rows, first.iter().zip(second).map(|(&a, &b)| combine(a, b))),
    }
}

fn select(mask: &Cell, yes: &Cell, no: &Cell, out: &mut Cell) {
    let (masks, pick) = (mask.numbers.iter(), |holds: f32, a: f32, b: f32| if holds != 0.0 { a } else { b });
    match (&mask.numbers[..], &yes.numbers[..], &no.numbers[..]) {
        (&[holds], ..) => pairwise(yes, no, out, |a, b| pick(holds, a, b)),
        (_, &[a], _) => pairwise(mask, no, out, |holds, b| pick(holds, a, b)),
        (_, _, &[b]) => pairwise(mask, yes, out, |holds, a| pick(holds, a, b)),
        (_, yes, no) => out.set(mask.rows, masks.zip(yes).zip(no).map(|((&holds, &a), &b)| pick(holds, a, b))),
    }
}

fn scatter(reduction: Option<Reduction>, indices: &Cell, rows: &Cell, out: &mut Cell) -> usize {
    for (&index, &row) in indices.numbers.iter().zip(&rows.numbers).filter(|(index, _)| **index >= 0.0) {
        let place = &mut out.numbers[index as u32 as usize];
        *place = match reduction {
            None => row,
            Some(Reduction::Sum) => *place + row,
            Some(Reduction::Min) => place.min(row),
            Some(Reduction::Max) => place.max(row),
        };
    }
    indices.numbers.len() * 5 / 2
}
