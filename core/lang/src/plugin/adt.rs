//! Plugins that describe a data structure, as index tables only.

use std::{collections::BTreeMap, sync::Arc};

use serde::{Deserialize, Serialize};

use super::guard::guarded;
use crate::{ELEMENTS, Grouping, NEIGHBOURS, ORDER, Origin, Plain, View};

/// How an array of whole numbers in a data file is shared out between examples.
///
/// Positions count from the start of the file. The reader checks their range and hands the ADT
/// positions that count from the start of the example.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ArrayRole {
    /// Every example sees all of it.
    Shared,
    /// A row of this many numbers for each example.
    PerExample(usize),
    /// A row of this many numbers for each element.
    PerElement(usize),
    /// One position for each example.
    Position,
    /// For each element, a position in the same example, or -1 for none.
    Pointer,
    /// Rows of two positions in the same example. `edge_features` has a row for each.
    Links,
}

/// An array that an ADT reads.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct ArraySpec {
    /// Its name in the data file.
    pub name: String,
    /// How it is shared out.
    pub role: ArrayRole,
    /// Whether a file must have it. A file that has all of an ADT's required arrays holds that ADT.
    pub required: bool,
}

/// One example's structure, as an ADT is given it.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Example {
    /// The number of elements.
    pub size: usize,
    /// This example's share of each array that the file has, flattened.
    pub arrays: BTreeMap<String, Vec<i64>>,
}

impl Example {
    /// An example of `size` elements, with no arrays yet.
    pub fn of_size(size: usize) -> Self {
        Self { size, arrays: BTreeMap::new() }
    }

    /// The example with one more array.
    pub fn with(mut self, name: &str, values: impl Into<Vec<i64>>) -> Self {
        self.arrays.insert(name.into(), values.into());
        self
    }

    /// This example's share of an array. It is empty if the file lacks the array.
    pub fn array(&self, name: &str) -> &[i64] {
        self.arrays.get(name).map_or(&[], Vec::as_slice)
    }
}

pub(super) type MakeView = dyn Fn(&Example) -> Result<View, String> + Send + Sync;

/// A data structure: the arrays that describe it and the views that it offers to combinators.
///
/// Every ADT can be mapped and folded. Unless it has views of those names, its `order` is the one that its
/// elements are stored in, and an element's `neighbours` are the one before it and the one after.
///
/// ```
/// use houdini_lang::{Adt, Example, Grouping, View};
///
/// let stack = Adt::new("stack", "read from the top").view("order", Grouping::PerStructure, |stack| {
///     Ok(View::group((0..stack.size).rev()))
/// });
/// let views = stack.look_at(&Example::of_size(3))?;
/// assert_eq!(views, [View::group([2, 1, 0]), View::groups([[1, 0], [2, 0], [2, 1]])]);
/// # Ok::<(), String>(())
/// ```
#[derive(Clone, Serialize, Deserialize)]
pub struct Adt {
    /// The name in types.
    pub name: String,
    /// One line for `houdini plugins`.
    pub summary: String,
    /// The arrays that it reads.
    pub arrays: Vec<ArraySpec>,
    /// Whether the order of its elements is an accident of numbering, as in a graph.
    pub unordered: bool,
    /// Whether data that fits other ADTs equally well is taken to be this one.
    pub assumed: bool,
    /// Well-formed examples, for `houdini plugins check` to use beside random ones.
    pub examples: Vec<Example>,
    /// Where it came from. The registry sets it.
    #[serde(skip)]
    pub origin: Origin,
    pub(super) declared: Vec<(String, Grouping)>,
    plain: BTreeMap<String, Plain>,
    #[serde(skip)]
    pub(super) makers: Vec<Arc<MakeView>>,
}

impl Adt {
    /// An ADT with no arrays or views of its own yet.
    pub fn new(name: &str, summary: &str) -> Self {
        Self {
            name: name.into(),
            summary: summary.into(),
            arrays: Vec::new(),
            unordered: false,
            assumed: false,
            examples: Vec::new(),
            origin: Origin::default(),
            declared: Vec::new(),
            plain: BTreeMap::new(),
            makers: Vec::new(),
        }
    }

    /// Requires an array.
    pub fn array(mut self, name: &str, role: ArrayRole) -> Self {
        self.arrays.push(ArraySpec { name: name.to_lowercase(), role, required: true });
        self
    }

    /// Reads an array if the file has it.
    pub fn optional_array(mut self, name: &str, role: ArrayRole) -> Self {
        self.arrays.push(ArraySpec { name: name.to_lowercase(), role, required: false });
        self
    }

    /// Declares that the order of elements means nothing. It then has `neighbours` only if it says what they are.
    pub fn unordered(self) -> Self {
        Self { unordered: true, ..self }
    }

    /// Makes this the ADT that is inferred where others fit the arrays as well.
    pub fn assumed(self) -> Self {
        Self { assumed: true, ..self }
    }

    /// Gives a well-formed example. It is needed only if random arrays seldom are one.
    pub fn example(mut self, example: Example) -> Self {
        self.examples.push(example);
        self
    }

    /// Offers a view. `make` returns the reason if the example is malformed.
    pub fn view(
        mut self,
        name: &str,
        grouping: Grouping,
        make: impl Fn(&Example) -> Result<View, String> + Send + Sync + 'static,
    ) -> Self {
        let plugin = self.name.clone();
        self.declared.push((name.into(), grouping));
        self.makers.push(Arc::new(move |example| {
            guarded(|| make(example)).unwrap_or_else(|panic| Err(format!("plugin `{plugin}` failed: {panic}")))
        }));
        self
    }

    /// Says how an exported model can work out a view for itself.
    pub fn plain(mut self, view: &str, plain: Plain) -> Self {
        self.plain.insert(view.into(), plain);
        self
    }

    /// How an exported model can work out a view for itself, if it can.
    pub fn plain_form(&self, view: &str) -> Option<Plain> {
        match view {
            _ if self.declares(view) => self.plain.get(view).cloned(),
            ELEMENTS | ORDER => Some(Plain::Stored),
            NEIGHBOURS if self.plain_form(ORDER) == Some(Plain::Stored) => Some(Plain::Beside),
            _ => None,
        }
    }

    fn declares(&self, view: &str) -> bool {
        self.declared.iter().any(|(name, _)| name == view)
    }

    /// The views that it declares, and then those that it gets without asking.
    pub fn views(&self) -> impl Iterator<Item = (&str, Grouping)> {
        let given = [(ORDER, Grouping::PerStructure), (NEIGHBOURS, Grouping::PerElement)];
        let given = given.into_iter().take(if self.unordered { 1 } else { 2 }).filter(|(name, _)| !self.declares(name));
        self.declared.iter().map(|(name, grouping)| (name.as_str(), *grouping)).chain(given)
    }

    /// Whether combinators may ask for this view.
    pub fn offers(&self, view: &str) -> bool {
        view == ELEMENTS || self.views().any(|(name, _)| name == view)
    }

    /// Each of its [`views`](Self::views) of one example, checked against the example's size.
    pub fn look_at(&self, example: &Example) -> Result<Vec<View>, String> {
        let mut views: Vec<View> = Vec::new();
        for (position, (name, grouping)) in self.views().enumerate() {
            let order = self.views().position(|(name, _)| name == ORDER).and_then(|order| views.get(order));
            let view = match (self.makers.get(position), order) {
                (Some(make), _) => make(example)?,
                (None, Some(order)) => order.beside(),
                (None, None) => View::group(0..example.size),
            };
            view.check(name, grouping, example.size)
                .map_err(|cause| format!("plugin `{}` made a bad `{name}` view: {cause}", self.name))?;
            views.push(view);
        }
        Ok(views)
    }
}
