//! One program, with random weights, on generated data.

use std::sync::Arc;

use houdini_data::{Examples, Predictions};
use houdini_lang::{
    Atom, Law, Module, Operator, Registry, Scope, Term,
    ir::{Array, Binary, Form, Graph, Init, Kind, NO_LIMIT, Op, Unary, Weights},
    lower,
};
use houdini_onnx::Export;
use houdini_run::{Model, Runtime};
use houdini_search::{Job, Recipe, Trainer};
use houdini_torch::{Settings, Torch};
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

use super::Sample;

/// The sizes of the examples: ragged, with an empty one and a lone element.
const SIZES: [usize; 5] = [4, 0, 1, 9, 2];

/// A program and some data to test it on.
pub struct Trial<'a> {
    term: &'a Term,
    registry: &'a Registry,
    graph: Graph,
    program: Module,
    sample: Sample,
    examples: Examples,
    torch: Torch,
}

fn text(error: impl ToString) -> String {
    error.to_string()
}

impl<'a> Trial<'a> {
    /// Lowers the program, which checks each plugin's IR against its types, and draws weights and data.
    pub fn new(term: &'a Term, registry: &'a Registry, random: &mut ChaCha8Rng) -> Result<Self, String> {
        Self::with_sizes(term, &SIZES, registry, random)
    }

    /// Like [`new`](Self::new), with examples of about these sizes.
    pub fn with_sizes(
        term: &'a Term,
        sizes: &[usize],
        registry: &'a Registry,
        random: &mut ChaCha8Rng,
    ) -> Result<Self, String> {
        let graph = lower(term, &Scope::new(registry, &[])).map_err(text)?.graph;
        let mut draw = |(name, shape, init): (&str, &[usize], Init)| {
            let (middle, reach) = match init {
                Init::Calibrated if name.ends_with(".scale") => (1.0, 0.2),
                Init::Calibrated if name.ends_with(".limit") => {
                    (if random.random_bool(0.3) { 1.0 } else { NO_LIMIT }, 0.2)
                }
                Init::Uniform { fan_in } => (0.0, (fan_in as f32).powf(-0.5)),
                _ => (0.0, 0.1),
            };
            let values: Vec<f32> =
                (0..shape.iter().product()).map(|_: usize| middle + random.random_range(-reach..reach)).collect();
            (name.to_owned(), Array::new(shape, values))
        };
        let weights: Weights = graph.parameters().map(&mut draw).collect();
        let frozen = graph.freeze(&|name| weights.get(name).cloned()).map_err(text)?;
        let program = Module { name: "trial".into(), ty: term.ty.clone(), graph: Arc::new(frozen) };
        let sample = Sample::new(&term.ty.inputs()[0], sizes, registry, random)?.with_targets(term.ty.output(), random);
        let examples = sample.read(None, registry).map_err(text)?;
        let torch = Torch::new(Settings { jobs: std::num::NonZeroUsize::MIN, ..Settings::default() }).map_err(text)?;
        Ok(Self { term, registry, graph, program, sample, examples, torch })
    }

    /// Checks that the wire format changes nothing, that answers and gradients are finite, that a batch gives what its
    /// examples give alone, that an unordered structure's numbering does not matter, and that all runtimes agree.
    pub fn all(&mut self, wired: &Registry) -> Result<(), String> {
        let expected = self.in_torch(&self.examples.clone())?;
        if !expected.values.iter().all(|value| value.is_finite()) {
            return Err("an answer is not finite".into());
        }
        let remote = lower(self.term, &Scope::new(wired, &[])).map_err(text)?.graph;
        if remote.fingerprint() != self.graph.fingerprint() {
            return Err("the IR differs through the wire format; a meaning must give the same IR each time".into());
        }
        agree(&self.in_torch(&self.sample.read(None, wired).map_err(text)?)?, &expected, "through the wire format")?;
        self.gradients()?;
        self.batching(&expected)?;
        if self.claims_to_ignore_order() {
            self.numbering()?;
        }
        self.runtimes()
    }

    /// Checks that ort and tract give what libtorch does.
    pub fn runtimes(&mut self) -> Result<(), String> {
        let expected = self.in_torch(&self.examples.clone())?;
        let file = Export::new(&self.program, &self.term.to_string(), self.registry).write()?;
        [Runtime::Ort, Runtime::Tract].into_iter().try_for_each(|runtime| {
            let found =
                Model::from_bytes(&runtime.to_string(), &file, runtime).and_then(|model| model.predict(&self.examples));
            agree(&found.map_err(text)?, &expected, &format!("in {runtime}"))
        })
    }

    /// Whether libtorch gives the same answers in `f32` as in `f64`. If not, rounding decides them, and runtimes may differ.
    pub fn is_well_conditioned(&mut self) -> Result<bool, String> {
        let exact = self.torch.predict_exactly(&self.program.graph, &self.examples).map_err(text)?;
        let rounded = self.in_torch(&self.examples.clone())?;
        Ok(rounded.disagreement(&Predictions::new(&rounded.ty, exact, &self.examples)).is_none())
    }

    /// Whether the program has a loop inside another.
    pub fn has_nested_loops(&self) -> bool {
        self.graph.nodes().iter().any(|node| node.op == Op::Scan && node.scope().is_some())
    }

    fn in_torch(&mut self, examples: &Examples) -> Result<Predictions, String> {
        let values = self.torch.predict(&[&self.program.graph], examples).remove(0).map_err(text)?;
        Ok(Predictions::new(self.term.ty.output(), values, examples))
    }

    /// The items are scaled by a weight first, so that a gradient must pass through even a program that has none.
    fn gradients(&self) -> Result<(), String> {
        let is_token = self.term.ty.inputs()[0].tensors()[0].0 == Atom::Token;
        let probed = self.graph.transform(&mut |graph, op, _| {
            let Op::Input { form: Form { kind: Kind::Float, .. }, .. } = op else { return Ok(None) };
            let probe = graph.add(Op::Parameter { name: "probe".into(), shape: vec![1], init: Init::Zeros }, &[])?;
            let [items, scale] = [graph.add(op.clone(), &[])?, graph.add(Op::Unary(Unary::Exp), &[probe])?];
            Ok(Some(vec![graph.add(Op::Binary(Binary::Mul), &[items, scale])?]))
        });
        let graph = if is_token { self.graph.clone() } else { probed.map_err(text)? };
        if graph.trained_weights() == 0 {
            return Ok(());
        }
        let examples = self.sample.read(Some(self.term.ty.output()), self.registry).map_err(text)?;
        let mut job = Job::new(Arc::new(graph), Recipe::choose(&examples, 0, false), 0, 0);
        let (loss, gradient) = match self.torch.gradient(&mut job, &examples) {
            // Its answer comes from the structure alone, or through a comparison.
            Err(_)
                if self.graph.trained_weights() == 0 || self.graph.nodes().iter().any(|node| node.op == Op::Less) =>
            {
                return Ok(());
            }
            result => result.map_err(text)?,
        };
        if loss.is_finite() && gradient.iter().all(|slope| slope.is_finite()) {
            Ok(())
        } else {
            Err("a gradient is not finite".into())
        }
    }

    fn batching(&mut self, expected: &Predictions) -> Result<(), String> {
        let (examples, mut alone) = (self.examples.clone(), Vec::new());
        for &row in examples.rows() {
            alone.extend(self.in_torch(&examples.select(&[row]))?.values);
        }
        agree(
            &Predictions::new(&expected.ty, alone, &examples),
            expected,
            "for one example at a time, and not a batch,",
        )
    }

    /// Whether the laws of its operators say that it does not depend on the order of elements.
    fn claims_to_ignore_order(&self) -> bool {
        let scope = Scope::new(self.registry, &[]);
        let obeys = |term: &Term, law| scope.operator(&term.head).is_some_and(|operator| operator.obeys(law));
        let reduces = |term: &Arc<Term>| scope.operator(&term.head).and_then(Operator::reduction).is_some();
        let reads_order = |node: &Term| {
            obeys(node, Law::NeedsOrder) || obeys(node, Law::ReadsOrder) && !node.arguments.first().is_some_and(reduces)
        };
        !self.term.nodes().into_iter().any(reads_order)
    }

    /// Checks that renumbering an unordered structure changes no answer.
    pub fn numbering(&mut self) -> Result<(), String> {
        let adt = self.term.ty.inputs()[0].layers().first().and_then(|name| self.registry.adt(name));
        let Some((sample, places)) = adt.filter(|adt| adt.unordered).and_then(|adt| self.sample.renumbered(adt)) else {
            return Ok(());
        };
        let expected = &self.in_torch(&self.examples.clone())?;
        let mut found = self.in_torch(&sample.read(None, self.registry).map_err(text)?)?;
        if !found.ty.is_flat() {
            found.values = places
                .iter()
                .flat_map(|&place| &found.values[place * found.ty.width()..][..found.ty.width()])
                .copied()
                .collect();
        }
        agree(&found, expected, "with the elements renumbered")
            .map_err(|cause| format!("{cause}; if that is meant, declare Law::ReadsOrder or Law::NeedsOrder"))
    }
}

fn agree(found: &Predictions, expected: &Predictions, how: &str) -> Result<(), String> {
    found.disagreement(expected).map_or(Ok(()), |difference| Err(format!("the answers {how} differ: {difference}")))
}
