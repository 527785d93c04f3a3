//! Data sets: from named arrays to typed examples.

use std::{ops::Range, path::Path, sync::Arc};

use houdini_lang::{Adt, Grouping, Registry, Type};
use serde::{Deserialize, Serialize};

use crate::{
    Arrays, DataError, NdArray, Pool, Targets,
    layer::{EDGE_FEATURES, Layer, OFFSETS, PREFIXES},
};

/// The types that data must have. What is left out is inferred.
#[derive(Clone, Copy, Debug, Default)]
pub struct Expected<'a> {
    /// The type of an example.
    pub input: Option<&'a Type>,
    /// The type of a target.
    pub output: Option<&'a Type>,
    /// Whether targets are read. If so they must be there.
    pub labelled: bool,
}

impl<'a> Expected<'a> {
    /// Data with targets, of whatever types it has.
    pub const LABELLED: Self = Self { input: None, output: None, labelled: true };

    /// Data that a program of type `ty` can run on.
    pub fn input_of(ty: &'a Type) -> Self {
        Self { input: ty.inputs().first(), output: None, labelled: false }
    }

    /// Data that a program of type `ty` can be scored on.
    pub fn labelled_for(ty: &'a Type) -> Self {
        Self { input: ty.inputs().first(), output: Some(ty.output()), labelled: true }
    }
}

/// What things are called in people's files. Each list is empty if they have no such names.
#[derive(Clone, Debug, Default)]
pub struct Names {
    /// Each example's id.
    pub examples: Vec<String>,
    /// The name of the element at each position.
    pub elements: Vec<String>,
    /// Each example's group, which no split divides.
    pub groups: Vec<String>,
}

/// Examples of one type, perhaps with targets. Everything in it has been checked.
///
/// Its serialised form has what training reads, for other processes of the same build. That is not checked again.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Dataset {
    #[serde(skip)]
    pub(crate) origin: String,
    pub(crate) pool: Arc<Pool>,
    pub(crate) index: Vec<u32>,
    /// Outermost first.
    pub(crate) layers: Vec<Layer>,
    pub(crate) targets: Option<Targets>,
    #[serde(skip)]
    pub(crate) names: Arc<Names>,
    #[serde(skip)]
    pub(crate) notes: Vec<String>,
}

impl Dataset {
    /// Reads an `.npz` file.
    pub fn read(path: &Path, expected: Expected<'_>, registry: &Registry) -> Result<Self, DataError> {
        Self::from_arrays(&path.display().to_string(), Arrays::read(path)?, expected, registry)
    }

    /// Reads the arrays that an `.npz` file would hold. Errors call them `origin`.
    pub fn from_arrays(
        origin: &str,
        mut arrays: Arrays,
        expected: Expected<'_>,
        registry: &Registry,
    ) -> Result<Self, DataError> {
        let pool = Pool::take(&mut arrays, expected.input);
        Self::over_pool(
            origin,
            Arc::new(pool.map_err(|cause| DataError::new(origin, cause))?),
            &arrays,
            expected,
            registry,
        )
    }

    /// Like [`from_arrays`](Self::from_arrays), with `pool` for `items`. Data sets that share a pool share frozen work.
    pub fn over_pool(
        origin: &str,
        pool: Arc<Pool>,
        arrays: &Arrays,
        expected: Expected<'_>,
        registry: &Registry,
    ) -> Result<Self, DataError> {
        let mut data = Self {
            origin: origin.into(),
            pool,
            index: Vec::new(),
            layers: Vec::new(),
            targets: None,
            names: Arc::default(),
            notes: Vec::new(),
        };
        data.fill(arrays, expected, registry).map_err(|cause| DataError::new(origin, cause))?;
        if !expected.labelled {
            return Ok(data);
        }
        let target = arrays.get("target").and_then(|target| target.ok_or_else(|| arrays.missing("target")));
        data.with_targets(target.map_err(|cause| DataError::new(origin, cause))?, expected.output)
    }

    /// The examples with these targets, of the type `output` if that is stated. NaN is a target that is missing.
    pub fn with_targets(self, target: &NdArray, output: Option<&Type>) -> Result<Self, DataError> {
        let rows: Vec<usize> = (0..=self.layers.len()).map(|depth| self.span(0..self.len(), depth).len()).collect();
        let targets =
            Targets::read(target, &self.input(), &rows, output).map_err(|cause| DataError::new(&self.origin, cause))?;
        Ok(Self { targets: Some(targets), ..self })
    }

    /// The examples with the names that their files give them, and notes on what the reader made of those files.
    pub fn described(self, names: Names, notes: Vec<String>) -> Self {
        Self { names: Arc::new(names), notes, ..self }
    }

    /// What things are called.
    pub fn names(&self) -> &Arc<Names> {
        &self.names
    }

    /// What the user should know of how the files were read, such as how many values were imputed.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    fn fill(&mut self, arrays: &Arrays, expected: Expected<'_>, registry: &Registry) -> Result<(), String> {
        refuse_near_misses(arrays, expected.labelled, registry)?;
        self.index = read_index(arrays, self.pool.len())?;
        for (adt, prefix) in layer_kinds(arrays, expected.input, registry)?.into_iter().zip(PREFIXES) {
            self.layers.insert(0, Layer::read(adt, arrays, prefix, self.len())?);
        }
        let found = self.input();
        if let Some(needed) = expected.input
            && found != needed.around(usize::MAX, found.payload().clone())
        {
            return Err(format!("it holds {found}, but {needed} is needed"));
        }
        if self.is_empty() {
            return Err("it holds no examples".into());
        }
        let groups = arrays.indices("groups")?.unwrap_or_default();
        if ![0, self.len()].contains(&groups.len()) {
            return Err(format!(
                "`groups` has {} rows, but needs one for each of the {} examples",
                groups.len(),
                self.len()
            ));
        }
        self.names = Arc::new(Names { groups: groups.iter().map(i64::to_string).collect(), ..Names::default() });
        Ok(())
    }

    /// The file or name that the data came from.
    pub fn origin(&self) -> &str {
        &self.origin
    }

    /// The number of examples.
    pub fn len(&self) -> usize {
        self.layers.first().map_or(self.index.len(), Layer::len)
    }

    /// Whether there are no examples.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// How many layers of structure an example has.
    pub fn depth(&self) -> usize {
        self.layers.len()
    }

    /// The distinct items.
    pub fn pool(&self) -> &Arc<Pool> {
        &self.pool
    }

    /// The type of an example.
    pub fn input(&self) -> Type {
        self.layers.iter().rev().fold(self.pool.ty().clone(), |element, layer| layer.ty(element))
    }

    /// The targets, if they were read.
    pub fn targets(&self) -> Option<&Targets> {
        self.targets.as_ref()
    }

    /// The views that are empty in every example, such as `roots` for graphs that have none.
    pub fn empty_views(&self) -> Vec<String> {
        self.layers
            .iter()
            .flat_map(|layer| &layer.views)
            .filter(|view| view.members.is_empty())
            .map(|view| view.name.clone())
            .collect()
    }

    /// The views with a group for each structure, such as `roots`, that no example has anything in.
    pub(crate) fn absent_views(&self) -> impl Iterator<Item = &str> {
        let views = self
            .layers
            .iter()
            .filter(|layer| !layer.elements_of(0..layer.len()).is_empty())
            .flat_map(|layer| &layer.views);
        views
            .filter(|view| view.grouping == Grouping::PerStructure && view.members.is_empty())
            .map(|view| view.name.as_str())
    }

    /// The item at each position of an example.
    pub fn items_of(&self, example: usize) -> &[u32] {
        &self.index[self.span(example..example + 1, self.layers.len())]
    }

    /// What `examples` hold, `depth` layers down.
    pub fn span(&self, examples: Range<usize>, depth: usize) -> Range<usize> {
        self.layers[..depth].iter().fold(examples, |structures, layer| layer.elements_of(structures))
    }
}

fn read_index(arrays: &Arrays, items: usize) -> Result<Vec<u32>, String> {
    let Some(index) = arrays.indices("index")? else { return Ok((0..items as u32).collect()) };
    match index.iter().position(|item| !(0..items as i64).contains(item)) {
        Some(row) => Err(format!("`index`, row {row}: there is no item {}; `items` has {items} rows", index[row])),
        None => Ok(index.into_iter().map(|item| item as u32).collect()),
    }
}

/// The ADT of each layer, innermost first: as stated, or else the one that explains most arrays.
fn layer_kinds<'a>(arrays: &Arrays, stated: Option<&Type>, registry: &'a Registry) -> Result<Vec<&'a Adt>, String> {
    let required = |adt: &'a Adt| adt.arrays.iter().filter(|spec| spec.required);
    let fitting = |prefix: &str| {
        let rank = |adt: &&'a Adt| (required(adt).count(), adt.assumed);
        let fits = |adt: &&'a Adt| required(adt).all(|spec| arrays.has(&format!("{prefix}{}", spec.name)));
        let best = registry.adts().filter(fits).map(|adt| rank(&adt)).max();
        registry.adts().filter(|adt| fits(adt) && Some(rank(adt)) == best).collect::<Vec<_>>()
    };
    let is_there = |prefix: &&str| {
        arrays.has(&format!("{prefix}{OFFSETS}")) || fitting(prefix).iter().any(|adt| required(adt).count() > 0)
    };
    let depth = PREFIXES.iter().rposition(is_there).map_or(0, |outermost| outermost + 1);
    let Some(stated) = stated else {
        let infer = |prefix: &&str| match fitting(prefix)[..] {
            [only] => Ok(only),
            ref several => {
                let names: Vec<&str> = several.iter().map(|adt| adt.name.as_str()).collect();
                Err(format!("its arrays fit the structures [{}]; state `input` in the task file", names.join(", ")))
            }
        };
        return PREFIXES[..depth].iter().map(infer).collect();
    };
    if stated.layers().len() != depth {
        let have = [
            "no `offsets`, so each item is an example",
            "`offsets`, so each example is a structure",
            "`outer_offsets`, so examples are nested",
        ];
        return Err(format!("it has {}, but {stated} is needed", have[depth]));
    }
    let known = |name: &&str| {
        registry
            .adt(name)
            .ok_or_else(|| format!("no plugin defines the structure `{name}`; load its library with --plugin"))
    };
    stated.layers().iter().rev().map(known).collect()
}

/// Other arrays are ignored, but `edge` for `edges` would silently turn graphs into lists.
fn refuse_near_misses(arrays: &Arrays, labelled: bool, registry: &Registry) -> Result<(), String> {
    const SYNONYMS: [(&str, &str); 4] =
        [("indice", "index"), ("edgeindex", "edge"), ("edgeattr", "edgefeature"), ("edgeweight", "edgefeature")];
    let of_adts = registry.adts().flat_map(|adt| &adt.arrays).map(|spec| spec.name.as_str());
    let of_structures = of_adts.chain([EDGE_FEATURES]).filter(|_| arrays.has(OFFSETS));
    let known = ["index", "groups", OFFSETS, "outer_offsets"]
        .into_iter()
        .chain(labelled.then_some("target"))
        .chain(of_structures);
    let stem = |name: &str| {
        let stem = name.trim_end_matches('s').replace(['_', '-', ' '], "");
        SYNONYMS.iter().find(|(other, _)| *other == stem).map_or(stem, |&(_, usual)| usual.into())
    };
    for missing in known.filter(|name| !arrays.has(name)) {
        if let Some(similar) = arrays.by_name.keys().find(|name| stem(name) == stem(missing)) {
            return Err(format!("there is an array `{similar}` but no `{missing}`; rename it, or leave it out"));
        }
    }
    Ok(())
}
