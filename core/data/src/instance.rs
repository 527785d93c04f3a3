//! Examples that a Rust program has in memory.

use std::collections::BTreeMap;

use houdini_lang::{Registry, Type};

use crate::{Arrays, DataError, Dataset, Examples, Expected, NdArray, Numbers, Pool};

/// One example: a single item, or a list, grid, graph or tree of them. Elements count from 0 in each.
///
/// ```
/// use houdini_data::Instance;
///
/// let triangle = Instance::graph([[0.5, 1.0], [0.0, 2.0], [1.5, 1.0]], [[0, 1], [1, 2], [2, 0]]).labelled([3.0]);
/// let pixels = Instance::list([vec![0.0; 28 * 28], vec![1.0; 28 * 28]]).shaped(&[1, 28, 28]);
/// ```
#[derive(Clone, Debug, Default)]
pub struct Instance {
    /// The number of elements, unless it is a single item.
    size: Option<usize>,
    /// Rows of numbers, by the name of the array that they belong in.
    rows: BTreeMap<String, Rows>,
    item_shape: Option<Vec<usize>>,
}

#[derive(Clone, Debug, Default)]
struct Rows {
    widths: Vec<usize>,
    floats: Vec<f32>,
    integers: Vec<i64>,
    are_positions: bool,
}

impl Instance {
    /// A single item.
    pub fn item(numbers: impl AsRef<[f32]>) -> Self {
        Self::default().with_floats("items", [numbers])
    }

    /// A list, with a row of numbers for each element. With [`with_array`](Self::with_array), it is any other ADT too.
    pub fn list(items: impl IntoIterator<Item = impl AsRef<[f32]>>) -> Self {
        let list = Self::default().with_floats("items", items);
        Self { size: Some(list.rows["items"].widths.len()), ..list }
    }

    /// A grid, with its cells in row order.
    pub fn grid(items: impl IntoIterator<Item = impl AsRef<[f32]>>, rows: usize, columns: usize) -> Self {
        Self::list(items).with_array("shape", [[rows as i64, columns as i64]])
    }

    /// A graph, with directed edges `[from, to]`. An undirected edge is listed both ways.
    pub fn graph(
        items: impl IntoIterator<Item = impl AsRef<[f32]>>,
        edges: impl IntoIterator<Item = [usize; 2]>,
    ) -> Self {
        Self::list(items).with_positions("edges", edges.into_iter().map(|edge| edge.map(|end| end as i64)))
    }

    /// A tree, with each node's parent.
    pub fn tree(
        items: impl IntoIterator<Item = impl AsRef<[f32]>>,
        parents: impl IntoIterator<Item = Option<usize>>,
    ) -> Self {
        Self::list(items)
            .with_positions("parents", parents.into_iter().map(|parent| [parent.map_or(-1, |parent| parent as i64)]))
    }

    /// Gives each edge a row of features.
    pub fn with_edge_features(self, rows: impl IntoIterator<Item = impl AsRef<[f32]>>) -> Self {
        self.with_floats("edge_features", rows)
    }

    /// Marks a graph's or a grid's root.
    pub fn with_root(self, root: usize) -> Self {
        self.with_positions("roots", [[root as i64]])
    }

    /// Gives each element one more input, which makes it a tuple.
    pub fn and(self, rows: impl IntoIterator<Item = impl AsRef<[f32]>>) -> Self {
        let name = (1..).map(Pool::array_name).find(|name| !self.rows.contains_key(name)).unwrap_or_default();
        self.with_floats(&name, rows)
    }

    /// Says that each item's numbers have this shape, such as an image's `[channels, height, width]`.
    pub fn shaped(self, shape: &[usize]) -> Self {
        Self { item_shape: Some(shape.into()), ..self }
    }

    /// Gives it a target. A class is its number.
    pub fn labelled(self, target: impl AsRef<[f32]>) -> Self {
        self.with_floats("target", [target])
    }

    /// Gives each element a target. NaN is a target that is missing.
    pub fn labelled_each(self, targets: impl IntoIterator<Item = impl AsRef<[f32]>>) -> Self {
        self.with_floats("target", targets)
    }

    /// Adds rows of whole numbers to an array that an ADT reads.
    pub fn with_array<const N: usize>(mut self, name: &str, rows: impl IntoIterator<Item = [i64; N]>) -> Self {
        let integers: Vec<i64> = rows.into_iter().flatten().collect();
        self.rows.insert(name.into(), Rows { widths: vec![N; integers.len() / N.max(1)], integers, ..Rows::default() });
        self
    }

    /// Like [`with_array`](Self::with_array), for an array of positions.
    pub fn with_positions<const N: usize>(self, name: &str, rows: impl IntoIterator<Item = [i64; N]>) -> Self {
        let mut this = self.with_array(name, rows);
        this.rows.entry(name.into()).or_default().are_positions = true;
        this
    }

    fn with_floats(mut self, name: &str, rows: impl IntoIterator<Item = impl AsRef<[f32]>>) -> Self {
        let array = self.rows.entry(name.into()).insert_entry(Rows::default()).into_mut();
        for row in rows {
            array.widths.push(row.as_ref().len());
            array.floats.extend(row.as_ref());
        }
        self
    }
}

impl Examples {
    /// The examples that some instances of one kind are.
    pub fn of(instances: &[Instance], expected: Expected<'_>, registry: &Registry) -> Result<Self, DataError> {
        const ORIGIN: &str = "the instances";
        let arrays = to_arrays(instances, expected).map_err(|cause| DataError::new(ORIGIN, cause))?;
        Dataset::from_arrays(ORIGIN, arrays, expected, registry).map(Self::from)
    }
}

fn to_arrays(instances: &[Instance], expected: Expected<'_>) -> Result<Arrays, String> {
    let first = instances.first().ok_or("there are none")?;
    let is_alike =
        |other: &Instance| other.size.is_some() == first.size.is_some() && other.rows.keys().eq(first.rows.keys());
    if let Some(at) = instances.iter().position(|other| !is_alike(other)) {
        return Err(format!("example {at} is not built in the same way as example 0"));
    }
    let mut offsets = vec![0];
    instances.iter().for_each(|instance| offsets.push(offsets[offsets.len() - 1] + instance.size.unwrap_or(1) as i64));
    let mut arrays = Arrays::default();
    for name in first.rows.keys() {
        let (mut all, mut width) = (Rows::default(), None);
        for (at, instance) in instances.iter().enumerate() {
            let (rows, size) = (&instance.rows[name], offsets[at + 1] - offsets[at]);
            if let Some(odd) = rows.widths.iter().find(|&&own| own != *width.get_or_insert(own)) {
                return Err(format!(
                    "example {at}, `{name}`: a row has {odd} numbers, and the first has {}",
                    width.unwrap_or(0)
                ));
            }
            if let Some(outside) = rows.integers.iter().find(|&&position| rows.are_positions && position >= size) {
                return Err(format!("example {at}, `{name}`: there is no element {outside}; it has {size}"));
            }
            all.widths.extend(&rows.widths);
            all.floats.extend(&rows.floats);
            all.integers.extend(
                rows.integers
                    .iter()
                    .map(|&value| if rows.are_positions && value >= 0 { value + offsets[at] } else { value }),
            );
        }
        let shape = [vec![all.widths.len()], row_shape(name, width, first, expected)?].concat();
        let numbers =
            if all.integers.is_empty() { Numbers::Floats(all.floats) } else { Numbers::Integers(all.integers) };
        arrays = arrays.with(name, NdArray { shape, numbers });
    }
    Ok(if first.size.is_some() { arrays.with("offsets", NdArray::vector(offsets)) } else { arrays })
}

/// The shape of an array's rows: the one that is stated or expected if they have that many numbers, or if there are none.
fn row_shape(name: &str, width: Option<usize>, first: &Instance, expected: Expected<'_>) -> Result<Vec<usize>, String> {
    let fits = |shape: &Vec<usize>| width.is_none_or(|width| width == shape.iter().product::<usize>());
    if let ("items", Some(shape)) = (name, &first.item_shape) {
        return Some(shape.clone())
            .filter(fits)
            .ok_or_else(|| format!("an item's numbers do not fill the shape {shape:?}"));
    }
    let fields = expected.input.map(|input| input.tensors()).unwrap_or_default();
    let wanted = match expected.input {
        Some(Type::Adt { edge, .. }) if name == "edge_features" => Some(vec![edge.width().max(1)]),
        _ => (0..fields.len()).find(|&field| Pool::array_name(field) == name).map(|field| fields[field].1.to_vec()),
    };
    Ok(wanted.filter(fits).unwrap_or(vec![width.unwrap_or(1)]))
}
