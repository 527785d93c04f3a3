//! What was read for a task, before any training.

use std::{
    collections::{BTreeMap, HashSet},
    hash::{DefaultHasher, Hash, Hasher},
};

use houdini_data::{Batch, Examples, Feature, Splits, Task};
use houdini_lang::{Grouping, NEIGHBOURS, Type};
use serde::Serialize;

/// A task's data at a glance.
#[derive(Debug, Serialize)]
pub struct Summary {
    /// The task's name.
    pub name: String,
    /// The type of the program to find.
    #[serde(rename = "type")]
    pub ty: Type,
    /// Each named input, and how it is read.
    pub features: Vec<String>,
    /// The training, validation and test examples.
    pub splits: Vec<Split>,
    /// What was imputed, masked or shared.
    pub notes: Vec<String>,
}

/// One split's examples.
#[derive(Debug, Serialize)]
pub struct Split {
    /// `train`, `validation` or `test`.
    pub name: &'static str,
    /// How many there are.
    pub examples: usize,
    /// The least, the median and the greatest number of items in one.
    pub sizes: [usize; 3],
    /// How many groups they are in, if groups are named.
    pub groups: usize,
    /// How often each class is a target.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub classes: Vec<(String, usize)>,
    /// The least, the median and the greatest target, for reals.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub targets: Option<[f32; 3]>,
    /// How many of its ids, of its groups, and of its examples by their contents, are also in the training examples.
    pub overlap: BTreeMap<&'static str, usize>,
}

impl Summary {
    /// The summary of a task, split as a search with this seed would split it.
    pub fn of(task: &Task, seed: u64) -> Self {
        let (Splits { train, validation, test }, schema) = (task.split(seed), task.schema.clone().unwrap_or_default());
        let describe = |feature: &Feature| match feature {
            Feature::Number { name, .. } => name.clone(),
            Feature::Category { name, levels } => format!("{name} ({} levels)", levels.len()),
            Feature::Token { name, levels } => format!("{name} ({} tokens)", levels.len()),
        };
        let picture = schema.image.map(|picture| format!("an image {:?}", picture.shape));
        let on_edges = schema.edge_features.iter().map(|feature| format!("{} on edges", describe(feature)));
        let features = picture.into_iter().chain(schema.features.iter().map(describe)).chain(on_edges).collect();
        let named = [("train", Some(&train)), ("validation", Some(&validation)), ("test", test.as_ref())];
        let splits =
            named.into_iter().filter_map(|(name, examples)| Some(Split::of(name, examples?, &train, &schema.classes)));
        Self { name: task.name().into(), ty: task.ty(), features, splits: splits.collect(), notes: task.notes.clone() }
    }
}

impl Split {
    fn of(name: &'static str, examples: &Examples, train: &Examples, classes: &[String]) -> Self {
        let mut sizes: Vec<usize> =
            examples.rows().iter().map(|&row| examples.data().items_of(row as usize).len()).collect();
        let mut targets: Vec<f32> =
            examples.each_target().flatten().copied().filter(|target| !target.is_nan()).collect();
        sizes.sort_unstable();
        targets.sort_unstable_by(f32::total_cmp);
        let counts = examples.class_counts().into_iter().enumerate();
        let classes: Vec<_> = counts
            .map(|(class, count)| (classes.get(class).cloned().unwrap_or_else(|| class.to_string()), count))
            .collect();
        let mut overlap = BTreeMap::new();
        // The splits of one large graph are the same graph, with other targets.
        if name != "train" && train.len() > 1 {
            let known: HashSet<_> = contents(train).collect();
            overlap.insert("ids", ids(examples).intersection(&ids(train)).count());
            overlap.insert("groups", groups(examples).intersection(&groups(train)).count());
            overlap.insert("examples", contents(examples).filter(|hash| known.contains(hash)).count());
        }
        let targets = spread(&targets).filter(|_| classes.is_empty());
        Self {
            name,
            examples: examples.len(),
            sizes: spread(&sizes).unwrap_or_default(),
            groups: groups(examples).len(),
            classes,
            targets,
            overlap,
        }
    }
}

fn spread<T: Copy>(sorted: &[T]) -> Option<[T; 3]> {
    Some([*sorted.first()?, sorted[sorted.len() / 2], sorted[sorted.len() - 1]])
}

fn pick<'a>(examples: &Examples, names: &'a [String]) -> HashSet<&'a String> {
    examples.rows().iter().filter_map(|&row| names.get(row as usize)).collect()
}

/// Ids that only count the rows of a file say nothing of another file's.
fn ids(examples: &Examples) -> HashSet<&String> {
    let all = &examples.data().names().examples;
    let are_counted = all
        .iter()
        .zip(0..)
        .all(|(id, row): (_, usize)| id.parse().is_ok_and(|number: usize| number.abs_diff(row) <= 1));
    if are_counted { HashSet::new() } else { pick(examples, all) }
}

fn groups(examples: &Examples) -> HashSet<&String> {
    pick(examples, &examples.data().names().groups)
}

/// A hash of each example's items, targets, and links between elements.
fn contents(examples: &Examples) -> impl Iterator<Item = u64> {
    examples.rows().iter().zip(examples.each_target()).map(|(&row, targets)| {
        let (data, mut hasher) = (examples.data(), DefaultHasher::new());
        let items =
            (0..data.pool().fields().len()).map(|field| data.pool().gather(field, data.items_of(row as usize)).1);
        items
            .chain([targets.to_vec()])
            .for_each(|numbers| numbers.into_iter().map(f32::to_bits).collect::<Vec<_>>().hash(&mut hasher));
        let links =
            (data.depth() > 0).then(|| Batch::new(data, &[row]).pairs(0, NEIGHBOURS, Grouping::PerElement).ok());
        links.flatten().map(|links| links.integers(NEIGHBOURS)).hash(&mut hasher);
        hasher.finish()
    })
}
