//! Tables into a data set.

use std::{
    collections::HashMap,
    path::{Path, PathBuf},
    sync::Arc,
};

use houdini_data::{Arrays, Columns, DataError, Dataset, Expected, Missing, Names, NdArray, Pool, Schema};
use houdini_lang::{Atom, Registry, Type};

use crate::{
    Images, features,
    formats::Tables,
    images,
    labels::{Labels, groups},
    layout::Layout,
    roles,
    table::Column,
};

/// What a task says of how its tables and images are read.
#[derive(Clone, Debug, Default)]
pub struct Reading {
    /// The parts that columns play.
    pub columns: Columns,
    /// The form of its images.
    pub images: Images,
    /// What is done about missing features.
    pub missing: Missing,
}

/// Some tables, and what is expected of them.
pub(crate) struct Assembly<'a> {
    pub tables: &'a Tables,
    pub expected: Expected<'a>,
    pub registry: &'a Registry,
}

impl Assembly<'_> {
    /// Reads training data, and returns how it did so.
    pub fn fit(&self, reading: &Reading) -> Result<(Dataset, Schema), DataError> {
        let (items, columns) = (&self.tables.items, roles::resolve(reading.columns.clone(), self.tables)?);
        let choose = |table, names: &Option<Vec<String>>, has_tokens| {
            features::choose(table, names.as_deref().unwrap_or_default(), &columns.categorical, has_tokens)
        };
        let rows: Vec<usize> = (0..items.len()).collect();
        let picture = |column| {
            reading.images.choose(&self.paths(column, &rows)?).map_err(|(row, cause)| items.error_at(row, cause))
        };
        let mut schema = Schema {
            image: items.role("image", columns.image.as_ref())?.map(picture).transpose()?,
            features: choose(items, &columns.features, true)?,
            edge_features: self
                .tables
                .edges
                .as_ref()
                .map(|edges| choose(edges, &columns.edge_features, false))
                .transpose()?
                .unwrap_or_default(),
            missing: reading.missing,
            classes: Vec::new(),
            columns,
        };
        let (data, classes) = self.build(&schema, true)?;
        schema.classes = classes;
        Ok((data, schema))
    }

    /// Reads data in the way that the training data was read.
    pub fn apply(&self, schema: &Schema) -> Result<Dataset, DataError> {
        self.build(schema, false).map(|(data, _)| data)
    }

    fn build(&self, schema: &Schema, is_training: bool) -> Result<(Dataset, Vec<String>), DataError> {
        let (Self { tables, expected, registry }, roles) = (self, &schema.columns);
        let (items, tiles) = (&tables.items, schema.image.and_then(|picture| picture.tiles));
        let is_per_element = expected.output.map(|output| !output.is_flat());
        let is_structured = expected
            .input
            .map(|input| !input.is_flat())
            .or(is_per_element.filter(|&it| it))
            .filter(|_| tiles.is_none());
        let layout = Layout::new(tables, roles, is_structured)?;
        let mut notes = Vec::from_iter(roles::unused(tables, roles).filter(|_| is_training));
        roles::refuse_extra(tables, roles)?;
        let (pool, arrays) = self.items(schema, &layout, &mut notes)?;
        let arrays = self.structure(schema, &layout, arrays, &mut notes)?;
        let (elements, groups) = (self.element_names(schema, &layout)?, groups(tables, &layout, roles)?);
        let unlabelled = Expected { labelled: false, ..*expected };
        let data = Dataset::over_pool(&items.origin, Arc::new(pool), &arrays, unlabelled, registry);
        let mut data = data.map_err(|error| name_the_example(error, &layout.ids))?;
        let mut classes = schema.classes.clone();
        if expected.labelled {
            let labels = Labels::join(tables, &layout, roles, is_per_element)?;
            let mut payload = expected.output.map(|output| output.payload().clone());
            if is_training {
                (payload, classes) = labels.choose_type(expected.output).map(|(ty, classes)| (Some(ty), classes))?;
            }
            let payload = payload.unwrap_or(Type::real(1));
            let targets = labels.encode(payload.tensors().first().map_or(Atom::Real, |(atom, _)| *atom), &classes)?;
            if is_per_element == Some(true) && !labels.is_per_element {
                return Err(items.error(
                    "the output is one for each element, but the targets have no `node` or `order` column to say which",
                ));
            }
            let output = data.input().around(labels.is_per_element.into(), payload);
            data = data.with_targets(&targets, Some(&output))?;
        }
        Ok((data.described(Names { examples: layout.ids, elements, groups }, notes), classes))
    }

    fn paths(&self, column: &Column, rows: &[usize]) -> Result<Vec<PathBuf>, DataError> {
        let items = &self.tables.items;
        // A folder's paths are whole. A table's start from where it is, and may have been written on Windows.
        let base = Path::new(&items.origin).parent().filter(|_| column.name != "@image");
        let path = |&row: &usize| match (column.text(row), base) {
            (text, _) if text.is_empty() => Err(items.error_at(row, format!("`{}` is empty", column.name))),
            (text, Some(base)) => Ok(base.join(text.replace('\\', "/"))),
            (text, None) => Ok(PathBuf::from(&*text)),
        };
        rows.iter().map(path).collect()
    }

    /// The pool, and the `index` into it if a file is used twice.
    fn items(
        &self,
        schema: &Schema,
        layout: &Layout<'_>,
        notes: &mut Vec<String>,
    ) -> Result<(Pool, Arrays), DataError> {
        let (items, mut index) = (&self.tables.items, Arrays::default());
        let tiles = schema.image.and_then(|picture| picture.tiles).map_or(1, |[rows, columns]| rows * columns);
        let rows: Vec<usize> = layout.rows.iter().flat_map(|&row| std::iter::repeat_n(row, tiles)).collect();
        let mut fields = features::encode(items, &schema.features, &rows, schema.missing, notes)?;
        if let Some(picture) = schema.image {
            let column = items
                .role("image", schema.columns.image.as_ref())?
                .ok_or_else(|| items.error("the program reads images; give a folder of them"))?;
            let (mut paths, mut rows) = (self.paths(column, &layout.rows)?, layout.rows.clone());
            if fields.is_empty() && tiles == 1 {
                let (mut known, mut distinct) = (HashMap::new(), (Vec::new(), Vec::new()));
                let place = |(path, row): (PathBuf, usize)| {
                    *known.entry(path).or_insert_with_key(|path| {
                        distinct.extend([(path.clone(), row)]);
                        distinct.1.len() as i64 - 1
                    })
                };
                index = index.with("index", NdArray::vector(paths.into_iter().zip(rows).map(place).collect()));
                (paths, rows) = distinct;
            }
            let refuse = |(position, cause): images::Refusal| {
                rows.get(position).map_or_else(|| items.error(&cause), |&row| items.error_at(row, &cause))
            };
            fields.insert(
                0,
                (Type::Tensor(Atom::Real, picture.shape.into()), images::load(&paths, picture).map_err(refuse)?),
            );
        }
        if fields.is_empty() && !layout.is_structured {
            return Err(items.error("no column is left to be a feature"));
        }
        // With no features, a structure's shape is all that there is to learn from.
        fields.extend(fields.is_empty().then(|| (Type::real(1), NdArray::vector(vec![1.0f32; rows.len()]))));
        let (types, fields): (Vec<Type>, Vec<NdArray>) = fields.into_iter().unzip();
        let mut arrays = fields
            .into_iter()
            .enumerate()
            .fold(Arrays::default(), |arrays, (field, array)| arrays.with(&Pool::array_name(field), array));
        let pool = Pool::take(&mut arrays, Some(self.expected.input.unwrap_or(&Type::Tuple(types))));
        Ok((pool.map_err(|cause| items.error(cause))?, index))
    }

    /// Adds the arrays that make lists, grids, graphs or trees of the positions.
    fn structure(
        &self,
        schema: &Schema,
        layout: &Layout<'_>,
        mut arrays: Arrays,
        notes: &mut Vec<String>,
    ) -> Result<Arrays, DataError> {
        let (items, roles) = (&self.tables.items, &schema.columns);
        let tiles = schema.image.and_then(|picture| picture.tiles);
        if layout.is_structured || tiles.is_some() {
            let each = tiles.map_or(1, |[rows, columns]| rows * columns);
            arrays = arrays.with(
                "offsets",
                NdArray::vector(layout.offsets.iter().map(|&offset| (offset * each) as i64).collect()),
            );
        }
        if let Some(tiles) = tiles.filter(|_| !layout.is_structured) {
            arrays = arrays.with(
                "shape",
                NdArray::new(&[layout.ids.len(), 2], tiles.map(|side| side as i64).repeat(layout.ids.len())),
            );
        }
        if let Some(parent) = items.role("parent", roles.parent.as_ref())? {
            arrays = arrays.with("parents", NdArray::vector(layout.parents(parent)?));
        }
        if let Some(root) = items.role("root", roles.root.as_ref())? {
            arrays = arrays.with("roots", NdArray::vector(layout.roots(root)?));
        }
        let Some(edges) = &self.tables.edges else {
            return if roles.edge_features.is_some() {
                Err(items.error("the program reads graphs, and this has no edges; a table of them goes with --edges"))
            } else {
                Ok(arrays)
            };
        };
        let features = features::encode(
            edges,
            &schema.edge_features,
            &(0..edges.len()).collect::<Vec<_>>(),
            schema.missing,
            notes,
        )?;
        arrays = features.into_iter().fold(arrays, |arrays, (_, features)| arrays.with("edge_features", features));
        Ok(arrays
            .with("edges", NdArray::new(&[edges.len(), 2], layout.edges(edges)?))
            .with("undirected", NdArray::vector(vec![roles.undirected])))
    }

    /// What each position is called: its node, its place in the order, or its file.
    fn element_names(&self, schema: &Schema, layout: &Layout<'_>) -> Result<Vec<String>, DataError> {
        let (items, roles) = (&self.tables.items, &schema.columns);
        let parts = [("node", &roles.node), ("order", &roles.order), ("image", &roles.image)];
        let column =
            parts.into_iter().find_map(|(role, name)| items.role(role, name.as_ref()).transpose()).transpose()?;
        let column =
            column.filter(|_| layout.is_structured && schema.image.is_none_or(|picture| picture.tiles.is_none()));
        let name = |column: &Column, row: usize| match column.text(row) {
            path if column.name == "@image" => {
                Path::new(&*path).file_name().unwrap_or_default().to_string_lossy().into()
            }
            text => text.into(),
        };
        Ok(column.iter().flat_map(|column| layout.rows.iter().map(|&row| name(column, row))).collect())
    }
}

/// An ADT knows an example only by its number, and people know it by its id.
fn name_the_example(error: DataError, ids: &[String]) -> DataError {
    let numbered = error.cause.strip_prefix("example ").and_then(|rest| rest.split_once(": "));
    let named = numbered
        .and_then(|(number, cause)| Some(format!("example {:?}: {cause}", ids.get(number.parse::<usize>().ok()?)?)));
    DataError { cause: named.unwrap_or(error.cause), origin: error.origin }
}
