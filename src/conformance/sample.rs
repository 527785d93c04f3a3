//! Random data of any type. An ADT's arrays are drawn by their roles, until the ADT accepts them.

use houdini_data::{Arrays, DataError, Dataset, Examples, Expected, NdArray, Pool};
use houdini_lang::{Adt, ArrayRole, Atom, Example, Registry, Type};
use rand::{RngExt, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;

const ATTEMPTS: usize = 400;

/// Generated examples, as the arrays of a file.
#[derive(Clone, Debug)]
pub struct Sample {
    input: Type,
    /// The structures of each layer, outermost first, with their ADT's arrays.
    layers: Vec<Vec<Example>>,
    arrays: Arrays,
}

impl Sample {
    /// Examples of type `input`, with about these numbers of elements each.
    ///
    /// Among them are chains, stars and hubs. A size that the ADT refuses is replaced by the next that it takes.
    pub fn new(input: &Type, sizes: &[usize], registry: &Registry, random: &mut ChaCha8Rng) -> Result<Self, String> {
        let (mut sizes, mut layers, mut arrays, mut ty) = (sizes.to_vec(), Vec::new(), Arrays::default(), input);
        while let Type::Adt { name, element, edge } = ty {
            let adt = registry.adt(name).ok_or_else(|| format!("no plugin defines the structure `{name}`"))?;
            let shared = shared_arrays(adt, random);
            let structures =
                sizes.iter().map(|&size| draw(adt, size, &shared, random)).collect::<Result<Vec<_>, _>>()?;
            arrays = lay_out(adt, &structures, edge, &"outer_".repeat(element.layers().len()), arrays, random);
            let elements = structures.iter().map(|structure| structure.size).sum();
            sizes = (0..elements).map(|_| random.random_range(0..4)).collect();
            layers.push(structures);
            ty = element;
        }
        for (field, ty) in ty.fields().into_iter().enumerate() {
            arrays = arrays.with(&Pool::array_name(field), values(ty, sizes.len(), random));
        }
        Ok(Self { input: input.clone(), layers, arrays })
    }

    /// The same structures, filled with random items of `pool`.
    pub fn with_items_of(mut self, pool: &Pool, random: &mut ChaCha8Rng) -> Self {
        let rows: Vec<u32> = (0..self.items().rows())
            .filter(|_| !pool.is_empty())
            .map(|_| random.random_range(0..pool.len() as u32))
            .collect();
        for field in (0..pool.fields().len()).filter(|_| !pool.is_empty()) {
            let (shape, values) = pool.gather(field, &rows);
            self.arrays = self.arrays.with(&Pool::array_name(field), NdArray::new(&shape, values));
        }
        self
    }

    /// The sample with random targets of type `output`.
    pub fn with_targets(self, output: &Type, random: &mut ChaCha8Rng) -> Self {
        let rows = match self.layers.get(output.layers().len()) {
            Some(structures) => structures.len(),
            None => self.items().rows(),
        };
        let targets = match output.payload() {
            Type::Tensor(Atom::Real, _) => values(output.payload(), rows, random),
            Type::Tensor(Atom::Class, count) => values(&Type::Tensor(Atom::Token, count.clone()), rows, random),
            other => NdArray::new(
                &[rows, other.width()],
                (0..rows * other.width()).map(|_| random.random_bool(0.5)).collect(),
            ),
        };
        Self { arrays: self.arrays.with("target", targets), ..self }
    }

    /// The same structures of one layer, each numbered from its other end, and where each position went.
    ///
    /// There is none unless all the ADT's arrays are positions, since other numbers could mean anything.
    pub fn renumbered(&self, adt: &Adt) -> Option<(Self, Vec<usize>)> {
        let [structures] = &self.layers[..] else { return None };
        let mut places = Vec::new();
        structures.iter().for_each(|structure| places.extend((places.len()..places.len() + structure.size).rev()));
        let mut arrays =
            self.arrays.clone().with("index", NdArray::vector(places.iter().map(|&place| place as i64).collect()));
        for spec in adt.arrays.iter().filter(|spec| spec.role != ArrayRole::Shared) {
            let array =
                arrays.take(&spec.name).ok().filter(|_| matches!(spec.role, ArrayRole::Links | ArrayRole::Position))?;
            let moved =
                array.integers(&spec.name).ok()?.iter().map(|&position| places[position as usize] as i64).collect();
            arrays = arrays.with(&spec.name, NdArray::new(array.shape(), moved));
        }
        Some((Self { arrays, ..self.clone() }, places))
    }

    fn items(&self) -> &NdArray {
        self.arrays.get("items").ok().flatten().expect("a sample has items")
    }

    /// The examples. They have targets if `output` is given.
    pub fn read(&self, output: Option<&Type>, registry: &Registry) -> Result<Examples, DataError> {
        let expected = Expected { input: Some(&self.input), output, labelled: output.is_some() };
        Dataset::from_arrays("generated data", self.arrays.clone(), expected, registry).map(Examples::from)
    }
}

fn values(ty: &Type, rows: usize, random: &mut ChaCha8Rng) -> NdArray {
    let (atom, shape) = ty.tensors()[0];
    let mut values: Vec<f32> = (0..rows * ty.width()).map(|_| random.random_range(0.0..1.0)).collect();
    for row in values.chunks_mut(ty.width()) {
        let total: f32 = row.iter().sum();
        row.iter_mut().for_each(|value| match (atom, ty) {
            (Atom::Real, _) => *value = 2.0 * *value - 1.0,
            (Atom::Class, _) => *value /= total,
            (Atom::Token, Type::Tensor(_, count)) => *value = (*value * count[0] as f32).floor(),
            _ => {}
        });
    }
    NdArray::new(&[&[rows], shape].concat(), values)
}

/// The arrays that a whole file shares: those of one of the ADT's own examples, or else switches.
fn shared_arrays(adt: &Adt, random: &mut ChaCha8Rng) -> Example {
    let shared = adt.arrays.iter().filter(|spec| spec.role == ArrayRole::Shared);
    shared.fold(Example::default(), |example, spec| {
        let given = adt.examples.first().and_then(|example| example.arrays.get(&spec.name)).cloned();
        example.with(&spec.name, given.unwrap_or_else(|| vec![random.random_range(0..2)]))
    })
}

fn draw(adt: &Adt, size: usize, shared: &Example, random: &mut ChaCha8Rng) -> Result<Example, String> {
    let has_position = adt.arrays.iter().any(|spec| spec.role == ArrayRole::Position);
    let (mut first_refusal, least) = (None, size.max(has_position.into()));
    let drawn = (0..ATTEMPTS).map(|attempt| {
        let size = least + attempt / 40;
        let arrays = adt.arrays.iter().filter_map(|spec| Some((spec.name.clone(), array(spec.role, size, random)?)));
        Example { size, arrays: arrays.chain(shared.arrays.clone()).collect() }
    });
    for example in drawn.chain(adt.examples.iter().cycle().skip(size).take(1).cloned()) {
        match adt.look_at(&example) {
            Ok(_) => return Ok(example),
            // A refusal is the ADT's right, but a panic or a bad view is its fault.
            Err(cause) if cause.starts_with("plugin `") => return Err(format!("{cause}, given {example:?}")),
            Err(cause) => first_refusal = first_refusal.or(Some(cause)),
        }
    }
    let cause = first_refusal.unwrap_or_default();
    Err(format!("`{}` refuses every random example ({cause}); give it a good one with `Adt::example`", adt.name))
}

fn array(role: ArrayRole, size: usize, random: &mut ChaCha8Rng) -> Option<Vec<i64>> {
    let (size, style) = (size as i64, random.random_range(0..4));
    let mut numbering: Vec<i64> = (0..size).collect();
    numbering.shuffle(random);
    // The element that each is joined to comes before it: a chain, a star, or any.
    let mut earlier = |rank: i64| [rank - 1, 0, random.random_range(0..rank), random.random_range(0..rank)][style];
    let mut joins = vec![-1; size as usize];
    (1..size).for_each(|rank| joins[numbering[rank as usize] as usize] = numbering[earlier(rank) as usize]);
    let divisors: Vec<i64> =
        (0..=size).filter(|&divisor| divisor == size || divisor > 0 && size % divisor == 0).collect();
    Some(match role {
        ArrayRole::Shared => return None,
        ArrayRole::PerExample(width) => (0..width).map(|_| divisors[random.random_range(0..divisors.len())]).collect(),
        ArrayRole::PerElement(width) => (0..width as i64 * size).map(|_| random.random_range(0..size.min(4))).collect(),
        ArrayRole::Position => vec![numbering[0]],
        ArrayRole::Pointer => joins,
        ArrayRole::Links if style == 3 => {
            (0..2 * random.random_range(0..=2 * size)).map(|_| random.random_range(0..size)).collect()
        }
        ArrayRole::Links => (0..size).zip(joins).filter(|(_, to)| *to >= 0).flat_map(|(from, to)| [from, to]).collect(),
    })
}

/// Adds the arrays of one layer, with positions counted from the start of the file.
fn lay_out(
    adt: &Adt,
    structures: &[Example],
    edge: &Type,
    prefix: &str,
    mut arrays: Arrays,
    random: &mut ChaCha8Rng,
) -> Arrays {
    let mut offsets = vec![0];
    structures.iter().for_each(|structure| offsets.push(offsets[offsets.len() - 1] + structure.size as i64));
    for spec in
        adt.arrays.iter().filter(|spec| structures.iter().all(|structure| structure.arrays.contains_key(&spec.name)))
    {
        let (count, width, is_position) = match spec.role {
            ArrayRole::Shared => (1, 1, false),
            ArrayRole::PerExample(width) | ArrayRole::PerElement(width) => (structures.len(), width, false),
            ArrayRole::Position | ArrayRole::Pointer => (structures.len(), 1, true),
            ArrayRole::Links => (structures.len(), 2, true),
        };
        let shift = |value: i64, start: i64| if is_position && value >= 0 { value + start } else { value };
        let shares = structures.iter().zip(&offsets).take(count);
        let cells: Vec<i64> = shares
            .flat_map(|(it, &start)| it.array(&spec.name).iter().map(move |&value| shift(value, start)))
            .collect();
        if spec.role == ArrayRole::Links && *edge != Type::UNIT {
            arrays = arrays.with(&format!("{prefix}edge_features"), values(edge, cells.len() / 2, random));
        }
        arrays =
            arrays.with(&format!("{prefix}{}", spec.name), NdArray::new(&[cells.len() / width.max(1), width], cells));
    }
    arrays.with(&format!("{prefix}offsets"), NdArray::vector(offsets))
}
