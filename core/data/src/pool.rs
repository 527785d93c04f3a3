//! The distinct items that examples are made of.

use houdini_lang::{Atom, Type};
use serde::{Deserialize, Serialize};

use crate::{Arrays, NdArray, Numbers};

const MAX_CHANNELS: usize = 4;

/// Items of one type: a tensor, or a tuple of them. Bytes stay bytes until they are batched.
#[derive(Debug, Serialize, Deserialize)]
pub struct Pool {
    ty: Type,
    fields: Vec<NdArray>,
    groups: Option<Vec<i64>>,
}

impl Pool {
    /// A pool of the rows of `items`, as `stated` if a type is stated.
    ///
    /// Images may be `[N,H,W]`, `[N,C,H,W]` or `[N,H,W,C]`. They all become `real[C,H,W]`.
    pub fn new(items: NdArray, stated: Option<&Type>) -> Result<Self, String> {
        Self::take(&mut Arrays::default().with("items", items), stated)
    }

    /// The name of the array, and of a model's input, that holds a field of each item: `items`, `items2` and so on.
    pub fn array_name(field: usize) -> String {
        if field == 0 { "items".into() } else { format!("items{}", field + 1) }
    }

    /// Takes `items`, and any further fields, out of `arrays`.
    pub fn take(arrays: &mut Arrays, stated: Option<&Type>) -> Result<Self, String> {
        let stated = stated.map(Type::fields);
        let present = (1..).take_while(|&field| arrays.has(&Self::array_name(field))).count() + 1;
        let (mut types, mut fields) = (Vec::new(), Vec::<NdArray>::new());
        for field in 0..stated.as_ref().map_or(present, |stated| stated.len().max(1)) {
            let name = Self::array_name(field);
            let (ty, items) =
                read_field(&name, arrays.take(&name)?, stated.as_ref().and_then(|stated| stated.get(field).copied()))?;
            if fields.first().is_some_and(|first| first.rows() != items.rows()) {
                return Err(format!("`{name}` has {} rows, but `items` has {}", items.rows(), fields[0].rows()));
            }
            types.push(ty);
            fields.push(items);
        }
        Ok(Self { ty: if types.len() == 1 { types.remove(0) } else { Type::Tuple(types) }, fields, groups: None })
    }

    /// Says which items come from one source, such as pictures of one object. They count as little more than one item of evidence.
    pub fn with_groups(self, groups: Vec<i64>) -> Result<Self, String> {
        if groups.len() != self.len() {
            return Err(format!("there are {} groups for {} items", groups.len(), self.len()));
        }
        Ok(Self { groups: Some(groups), ..self })
    }

    /// Each item's group, if groups were given.
    pub fn groups(&self) -> Option<&[i64]> {
        self.groups.as_deref()
    }

    /// This pool's items and then `other`'s.
    pub(crate) fn join(&self, other: &Self) -> Self {
        let join = |(first, second): (&NdArray, &NdArray)| {
            let numbers = match (&first.numbers, &second.numbers) {
                (Numbers::Bytes(first), Numbers::Bytes(second)) => [&first[..], second].concat().into(),
                _ => [first, second]
                    .map(|items| items.floats("items").expect("a pool's values are finite"))
                    .concat()
                    .into(),
            };
            NdArray { shape: [&[first.rows() + second.rows()], &first.shape[1..]].concat(), numbers }
        };
        Self { ty: self.ty.clone(), fields: self.fields.iter().zip(&other.fields).map(join).collect(), groups: None }
    }

    /// The type of one item.
    pub fn ty(&self) -> &Type {
        &self.ty
    }

    /// The number of items.
    pub fn len(&self) -> usize {
        self.fields[0].rows()
    }

    /// Whether there are no items.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Each field of all the items, images channels first.
    pub fn fields(&self) -> &[NdArray] {
        &self.fields
    }

    /// The shape and values of one field of the items at `rows`.
    pub fn gather(&self, field: usize, rows: &[u32]) -> (Vec<usize>, Vec<f32>) {
        let (items, width) = (&self.fields[field], self.fields[field].width());
        let mut gathered = Vec::with_capacity(rows.len() * width);
        for span in rows.iter().map(|&row| row as usize * width..(row as usize + 1) * width) {
            match &items.numbers {
                Numbers::Bytes(values) => gathered.extend(values[span].iter().map(|&value| f32::from(value))),
                Numbers::Floats(values) => gathered.extend_from_slice(&values[span]),
                _ => unreachable!("a pool holds bytes or floats"),
            }
        }
        ([&[rows.len()], &items.shape[1..]].concat(), gathered)
    }
}

/// The type of the array `name`'s rows, and the array in the form that a pool keeps.
fn read_field(name: &str, items: NdArray, stated: Option<&Type>) -> Result<(Type, NdArray), String> {
    if items.shape.is_empty() || items.width() == 0 {
        return Err(format!("`{name}` has shape {:?}, but needs a row of numbers for each item", items.shape));
    }
    items.check_finite(name)?;
    let (found, channels_last) = item_shape(&items.shape[1..]);
    let (atom, shape, channels_last) = match stated {
        None => (if let Numbers::Bools(_) = items.numbers { Atom::Bool } else { Atom::Real }, found, channels_last),
        Some(ty @ Type::Tensor(Atom::Token, count)) if found == [1] => {
            let tokens = items.integers(name)?;
            if let Some(row) = tokens.iter().position(|token| !(0..count[0] as i64).contains(token)) {
                return Err(format!(
                    "`{name}`, row {row}: {} is not a {ty}, which is from 0 to {}",
                    tokens[row],
                    count[0] - 1
                ));
            }
            return Ok((ty.clone(), NdArray::new(&[tokens.len(), 1], items.floats(name)?)));
        }
        Some(Type::Tensor(atom, shape)) if *atom != Atom::Token && item_shape(shape).0 == found => {
            (*atom, found, channels_last)
        }
        Some(Type::Tensor(atom, shape)) if matches!(items.shape[1..], [h, w, c] if *shape == [c, h, w]) => {
            (*atom, shape.clone(), true)
        }
        Some(stated) => {
            let found = Type::Tensor(Atom::Real, found);
            return Err(format!(
                "`{name}` has shape {:?}, so each item is a {found}, but {stated} is needed",
                items.shape
            ));
        }
    };
    let mut items = if channels_last { items.permuted(&[0, 3, 1, 2]) } else { items };
    if atom != Atom::Real || !matches!(items.numbers, Numbers::Bytes(_) | Numbers::Floats(_)) {
        let values = items.floats(name)?;
        if let Some(at) = values.iter().position(|value| atom != Atom::Real && !(0.0..=1.0).contains(value)) {
            return Err(format!(
                "`{name}`, row {}: {} is not a probability; a bool is from 0 to 1, and a class is one column a class",
                at / items.width(),
                values[at]
            ));
        }
        items.numbers = values.into();
    }
    items.shape = [&[items.rows()], &shape[..]].concat();
    Ok((Type::Tensor(atom, shape), items))
}

/// The shape that items of this shape are given, and whether their channels come last.
fn item_shape(shape: &[usize]) -> (Vec<usize>, bool) {
    match *shape {
        [] => (vec![1], false),
        [height, width] => (vec![1, height, width], false),
        [height, width, channels] if height > MAX_CHANNELS && channels <= MAX_CHANNELS => {
            (vec![channels, height, width], true)
        }
        _ => (shape.to_vec(), false),
    }
}
