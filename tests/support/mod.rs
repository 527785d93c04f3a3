//! What the tests share.

mod project;
mod shapes;

use std::{path::Path, sync::Arc};

use houdini::{
    Houdini, Learned, Options, Rules, Settings,
    data::{Arrays, Dataset, Examples, Expected, NdArray, Predictions, Task},
    lang::{
        Context, Lowered, Module, Operator, Registry, Scope, Type, Value, check,
        ir::{Array, Init, NO_LIMIT},
        lower,
    },
    run::{Model, Runtime},
};
pub use project::Project;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;
pub use shapes::{Shape, arrays_of};

pub fn random(seed: u64) -> ChaCha8Rng {
    ChaCha8Rng::seed_from_u64(seed)
}

pub fn numbers(count: usize, random: &mut ChaCha8Rng) -> Vec<f32> {
    (0..count).map(|_| random.random_range(-1.0..1.0)).collect()
}

pub fn ty(text: &str) -> Type {
    text.parse().unwrap()
}

/// A step for which order matters.
pub fn lean(state: f32, element: f32) -> f32 {
    0.5 * state - element
}

/// The built-in plugins, and `lean`.
pub fn registry() -> Registry {
    let lean = |cx: &Context| Value::from(cx.input(0).tensor() * 0.5 - cx.input(1).tensor());
    let mut registry = Registry::linked().unwrap();
    registry.add(Operator::primitive("lean", "(real, real) -> real", lean).into()).unwrap();
    registry
}

pub fn open(library: &Path) -> Houdini {
    Houdini::open(library, Settings::default()).unwrap()
}

pub fn unlabelled(arrays: Arrays) -> Examples {
    Dataset::from_arrays("test", arrays, Expected::default(), &registry()).unwrap().into()
}

pub fn labelled(arrays: Arrays, output: &str) -> Examples {
    Dataset::from_arrays("test", arrays, Expected { output: Some(&ty(output)), ..Expected::LABELLED }, &registry())
        .unwrap()
        .into()
}

pub fn lowered(program: &str, goal: &Type, registry: &Registry) -> Lowered {
    let scope = Scope::new(registry, &[]);
    let term = check(&program.parse().unwrap(), Some(goal), &scope).unwrap_or_else(|error| panic!("{error}"));
    lower(&term, &scope).unwrap()
}

/// A program with random weights, none of them zero, that turns `examples` into `output`.
pub fn untrained(program: &str, examples: &Examples, output: &str, registry: &Registry) -> Module {
    let (input, output) = (examples.data().input(), ty(output));
    let goal = Type::function(input.clone(), input.around(output.layers().len(), output.payload().clone()));
    let graph = lowered(program, &goal, registry).graph;
    let weight = |name: &str| {
        let (_, shape, init) = graph.parameters().find(|(other, ..)| *other == name)?;
        if name.ends_with(".limit") {
            return Some(Array::new(shape, vec![NO_LIMIT; shape[0]]));
        }
        let size = if init == Init::Zeros { 0.02 } else { (shape[1..].iter().product::<usize>() as f32).powf(-0.5) };
        let values = numbers(shape.iter().product(), &mut random(name.bytes().map(u64::from).sum()));
        Some(Array::new(shape, values.iter().map(|value| value * size).collect::<Vec<_>>()))
    };
    Module { name: program.into(), ty: goal, graph: Arc::new(graph.freeze(&weight).unwrap()) }
}

pub fn in_torch(program: &Module, examples: &Examples) -> Predictions {
    open(Path::new("no such library")).predict(program, examples).unwrap()
}

/// libtorch's answers for each set of examples, once ort and tract have been seen to give the same.
pub fn in_every_runtime(program: &Module, sets: &[Examples]) -> Vec<Vec<f32>> {
    let file = houdini::onnx::Export::new(program, &program.name, &registry()).write().unwrap();
    let expected: Vec<Predictions> = sets.iter().map(|examples| in_torch(program, examples)).collect();
    for runtime in [Runtime::Ort, Runtime::Tract] {
        let model =
            Model::from_bytes(&program.name, &file, runtime).unwrap_or_else(|error| panic!("{runtime}: {error}"));
        for (set, (examples, expected)) in sets.iter().zip(&expected).enumerate() {
            let found = model.predict(examples).unwrap_or_else(|error| panic!("{runtime}, set {set}: {error}"));
            assert_close(&found.values, &expected.values, &format!("{} in {runtime}, set {set}", program.name));
        }
    }
    expected.into_iter().map(|predictions| predictions.values).collect()
}

#[track_caller]
pub fn assert_close(found: &[f32], expected: &[f32], what: &str) {
    assert_eq!(found.len(), expected.len(), "{what}");
    for (at, (found, expected)) in found.iter().zip(expected).enumerate() {
        assert!(
            (found - expected).abs() <= 1e-4 * (1.0 + expected.abs()),
            "{what}, value {at}: {found}, not {expected}"
        );
    }
}

#[track_caller]
pub fn assert_mentions(message: impl ToString, parts: &[&str]) {
    let message = message.to_string();
    assert!(parts.iter().all(|part| message.contains(part)), "{message:?} lacks one of {parts:?}");
}

/// Points of three features, in lists of these lengths. The target counts the points that pass `test`.
pub fn counting(lengths: impl IntoIterator<Item = usize>, test: fn(&[f32]) -> bool, seed: u64) -> Arrays {
    let (mut random, mut items, mut offsets, mut targets) = (random(seed), Vec::new(), vec![0i64], Vec::new());
    for length in lengths {
        // Features keep clear of zero, so that a test of their signs can be learned exactly.
        let points: Vec<f32> =
            numbers(3 * length, &mut random).iter().map(|value| value + 0.3 * value.signum()).collect();
        targets.push(points.chunks(3).filter(|point| test(point)).count() as f32);
        items.extend(points);
        offsets.push(items.len() as i64 / 3);
    }
    Arrays::default()
        .with("items", NdArray::new(&[items.len() / 3, 3], items))
        .with("offsets", NdArray::vector(offsets))
        .with("target", NdArray::vector(targets))
}

/// Single points, labelled with `test`.
pub fn recognising(count: usize, test: fn(&[f32]) -> bool, seed: u64) -> Arrays {
    let mut arrays = counting(vec![1; count], test, seed);
    arrays.take("offsets").unwrap();
    arrays
}

pub fn short_lengths(count: usize) -> impl Iterator<Item = usize> {
    (0..count).map(|at| 2 + at % 4)
}

pub fn quick() -> Options {
    Options { steps: Some(300), ..Options::default() }
}

/// For tasks that a formula would otherwise solve outright.
pub fn neural() -> Options {
    Options { rules: Rules::Never, ..quick() }
}

pub fn sketched(sketch: &str) -> Options {
    Options { sketch: Some(sketch.parse().unwrap()), ..quick() }
}

pub fn learn(houdini: &mut Houdini, name: &str, train: Examples, options: &Options) -> Learned {
    let fitted = houdini.fit(&Task::new(name, train, None, None).unwrap(), options, &|_| ()).unwrap();
    houdini.keep(fitted).unwrap()
}
