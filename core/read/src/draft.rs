//! Drafting a task file from the data. Every guess is written out, for the user to correct.

use std::path::{Path, PathBuf};

use houdini_data::{Arrays, DataError, NdArray, Numbers};
use toml::Value;

use crate::{
    Source,
    cell::{number, truth},
    features::levels_of,
    formats::{self, Hints, entries, extension, is_image, is_tu_folder},
    roles::ends_of,
    table::{Column, Table},
};

const SPLITS: [(&str, &[&str]); 3] =
    [("train", &["train"]), ("validation", &["val", "valid", "validation", "dev"]), ("test", &["test"])];
const TABLES: [&str; 6] = ["csv", "tsv", "parquet", "jsonl", "txt", "ts"];
/// The words in a column's name that suggest each part, the likeliest first. Images are known by their paths.
const ROLES: [(&str, &[&str]); 6] = [
    ("image", &[]),
    ("parent", &["parent"]),
    ("node", &["node", "atom", "vertex"]),
    ("order", &["frame", "step", "time", "timestamp", "order", "position", "t"]),
    ("group", &["group", "animal", "mouse", "subject", "patient", "participant", "site"]),
    ("example", &["id", "example", "clip", "sequence", "series", "graph", "molecule", "tray", "video"]),
];
const TARGETS: [&str; 6] = ["target", "label", "class", "y", "total", "count"];

/// The text of a task file for the data at `path`, which is a file or a folder. The paths in it start from `base` if they can.
pub fn draft_task(path: &Path, name: &str, base: &Path) -> Result<String, DataError> {
    let is_whole = !path.is_dir() || is_tu_folder(path);
    let parts: Vec<PathBuf> = if is_whole { vec![path.into()] } else { entries(path)? };
    let is_split =
        |part: &Path| SPLITS.iter().any(|(_, names)| words(part).iter().any(|word| names.contains(&word.as_str())));
    let is_data = |part: &PathBuf| {
        part.is_dir() && (!has_tables(part) || is_split(part))
            || TABLES.iter().chain(&["npz", "npy"]).any(|&it| it == extension(part))
                && !words(part).contains(&"readme".into())
    };
    let of_split = |names: &[&str]| -> Vec<PathBuf> {
        let named = parts
            .iter()
            .filter(|part| is_data(part) && !is_whole && words(part).iter().any(|word| names.contains(&word.as_str())));
        named
            .flat_map(|part| if has_tables(part) { entries(part).unwrap_or_default() } else { vec![part.clone()] })
            .filter(is_data)
            .collect()
    };
    let mut splits: Vec<(&str, Vec<PathBuf>)> =
        SPLITS.iter().map(|(key, names)| (*key, of_split(names))).filter(|(_, files)| !files.is_empty()).collect();
    match splits.first_mut() {
        Some((key, _)) => *key = "train",
        None => {
            let (folders, files): (Vec<_>, Vec<_>) =
                parts.iter().filter(|part| is_whole || is_data(part)).cloned().partition(|part| part.is_dir());
            // Several folders, or loose images, are the examples themselves.
            let folders = if folders.len() > 1 || !is_whole && parts.iter().any(|part| is_image(part)) {
                vec![path.into()]
            } else {
                folders
            };
            splits.push(("train", [folders, files].concat()));
        }
    }
    let drafts = splits.iter().map(|(_, files)| Draft::of(files, path)).collect::<Result<Vec<_>, _>>()?;
    let mut lines = vec![format!("name = {}", Value::from(name))];
    lines.extend(drafts[0].types.iter().cloned());
    lines.extend(
        splits.iter().zip(&drafts).map(|((key, _), draft)| format!("{key} = {}", files_text(&draft.files, base))),
    );
    if splits.iter().all(|(key, _)| *key != "test") {
        lines.push("test = 0.2 # the share of `train` that only the winner is scored on".into());
    }
    Ok(lines.into_iter().chain(drafts[0].sections.iter().cloned()).map(|line| line + "\n").collect())
}

fn words(path: &Path) -> Vec<String> {
    split_words(&path.file_stem().unwrap_or_default().to_string_lossy())
}

fn split_words(name: &str) -> Vec<String> {
    name.split(|it: char| !it.is_alphanumeric()).map(str::to_lowercase).collect()
}

fn has_tables(folder: &Path) -> bool {
    !is_tu_folder(folder)
        && entries(folder).is_ok_and(|files| files.iter().any(|file| TABLES.contains(&extension(file).as_str())))
}

/// What is written for one split's files.
#[derive(Default)]
struct Draft {
    files: Source,
    types: Vec<String>,
    sections: Vec<String>,
}

impl Draft {
    fn of(files: &[PathBuf], path: &Path) -> Result<Self, DataError> {
        let (arrays, others): (Vec<&PathBuf>, Vec<_>) =
            files.iter().partition(|file| extension(file).starts_with("np"));
        if !arrays.is_empty() {
            return Self::of_arrays(arrays);
        }
        let hints = Hints { has_targets: others.len() > 1, ..Hints::default() };
        let mut all = others
            .into_iter()
            .map(|file| Ok((file, formats::read(file, hints)?)))
            .collect::<Result<Vec<_>, DataError>>()?;
        let edges = all
            .iter()
            .position(|(_, tables)| all.len() > 1 && ends_of(&tables.items).is_some())
            .map(|at| all.remove(at));
        // A table that names the images is a better guide to them than their folder.
        if all.iter().any(|(_, tables)| tables.items.own_columns().any(|column| names_images(&tables.items, column))) {
            all.retain(|(file, _)| !file.is_dir());
        }
        all.sort_by_key(|(file, tables)| {
            (!file.is_dir(), std::cmp::Reverse((tables.items.len(), tables.items.columns.len())))
        });
        let ((items, tables), targets) = match &all[..] {
            [items] => (items, None),
            [items, targets] => (items, Some(targets)),
            _ => {
                return Err(DataError::at(
                    path,
                    format!(
                        "it has {} data files or folders, and a task takes items and perhaps targets and edges; name one",
                        all.len()
                    ),
                ));
            }
        };
        let mut draft = Self {
            files: Source {
                items: (*items).clone(),
                targets: targets.map(|(file, _)| (*file).clone()),
                edges: edges.as_ref().map(|(file, _)| (*file).clone()),
            },
            ..Self::default()
        };
        let labels = targets.map(|(_, tables)| &tables.items).or(tables.targets.as_ref());
        draft.guess_columns(&tables.items, labels, edges.as_ref().map(|(_, tables)| &tables.items));
        if tables.items.find("@image").is_some() && labels.is_some() && tables.is_structured != Some(true) {
            draft.sections.extend(
                ["", "[images]", "# tiles = [4, 6] # rows and columns, if each photo is to be cut up"]
                    .map(String::from),
            );
        }
        Ok(draft)
    }

    fn of_arrays(mut files: Vec<&PathBuf>) -> Result<Self, DataError> {
        files.sort_by_key(|file| std::cmp::Reverse(file.metadata().map_or(0, |metadata| metadata.len())));
        let npy = |file: &Path| NdArray::read(file).map_err(|error| DataError::at(file, error));
        let mut draft = Self { files: files[0].into(), ..Self::default() };
        let target = if extension(files[0]) == "npz" {
            Arrays::read(files[0])?.take("target").map_err(|cause| DataError::at(files[0], cause))?
        } else {
            let targets = files
                .get(1)
                .ok_or_else(|| DataError::at(files[0], "an .npy file has no targets; give the folder that has both"))?;
            draft.files.targets = Some((*targets).clone());
            if let (&[_, length, width], Numbers::Floats(_)) = (npy(files[0])?.shape(), npy(files[0])?.numbers()) {
                draft.types.push(format!(
                    "input = \"list<real[{width}]>\" # a guess: remove it if these are {length} by {width} images"
                ));
            }
            npy(targets)?
        };
        let mut table = Table::new(files[0], ["target"]);
        target.floats("target").unwrap_or_default().iter().for_each(|value| table.push(0, [value.to_string()]));
        draft
            .types
            .extend(output_of(&table, &table.columns[0]).filter(|_| !matches!(target.numbers(), Numbers::Bools(_))));
        Ok(draft)
    }

    fn guess_columns(&mut self, items: &Table, targets: Option<&Table>, edges: Option<&Table>) {
        let (labels, mut roles) = (targets.unwrap_or(items), Vec::<(&str, &Column)>::new());
        let is_free =
            |column: &&Column, roles: &[(&str, &Column)]| roles.iter().all(|(_, taken)| taken.name != column.name);
        let is_shared =
            |column: &Column| [targets, edges].into_iter().flatten().any(|other| other.find(&column.name).is_some());
        for (role, clues) in ROLES.into_iter().filter(|(role, _)| items.find(&format!("@{role}")).is_none()) {
            let free = || {
                items
                    .own_columns()
                    .chain(labels.own_columns().filter(|_| role == "group"))
                    .filter(|column| is_free(column, &roles))
            };
            let is_named = |column: &Column, clue: &str| {
                split_words(&column.name).iter().filter(|word| clue == "id" || *word != "id").eq([clue])
            };
            let found = clues.iter().find_map(|clue| free().find(|column| is_named(column, clue)));
            let found = match role {
                "image" => free().find(|column| names_images(items, column)),
                "example" => free()
                    .find(|column| is_shared(column))
                    .or(found)
                    .or_else(|| free().find(|column| split_words(&column.name).contains(&"id".into()))),
                _ => found,
            };
            roles.extend(found.map(|column| (role, column)));
        }
        if items.find("@example").is_some() && labels.find("@example").is_none() {
            roles.extend(labels.own_columns().next().map(|column| ("example", column)));
        }
        let given = [labels, items].into_iter().find_map(|table| Some((table, table.find("@target")?)));
        let free = || labels.own_columns().filter(|column| is_free(column, &roles));
        let named = free()
            .find(|column| TARGETS.contains(&column.name.to_lowercase().as_str()))
            .or(free().filter(|column| !is_label(labels, column)).last());
        if let Some((table, target)) = given.or(named.map(|column| (labels, column))) {
            self.types.extend(output_of(table, target));
            roles.extend(given.is_none().then_some(("target", target)));
        }
        let ignored: Vec<&str> = items
            .own_columns()
            .filter(|column| is_free(column, &roles))
            .filter(|column| is_label(items, column))
            .map(|column| column.name.as_str())
            .collect();
        if !roles.is_empty() {
            self.sections
                .extend(["", "[columns] # guesses from the names; every other column is a feature"].map(String::from));
            self.sections.extend(
                roles.iter().rev().map(|(role, column)| format!("{role} = {}", Value::from(column.name.as_str()))),
            );
            self.sections.extend((!ignored.is_empty()).then(|| format!("ignore = {}", Value::from(ignored))));
            self.sections.extend(
                edges.map(|edges| {
                    format!("undirected = {} # whether each edge also leads back", !lists_both_ways(edges))
                }),
            );
        }
    }
}

/// Whether a column is text that differs in most rows, such as names.
fn is_label(table: &Table, column: &Column) -> bool {
    let levels = levels_of(table, column);
    levels.len() > 64 && 2 * levels.len() >= table.len() && number(&levels[0]).is_none() && !column.is_categorical
}

fn names_images(table: &Table, column: &Column) -> bool {
    table.len() > 0 && is_image(Path::new(&*column.text(0)))
}

/// Whether each edge is also there the other way.
fn lists_both_ways(edges: &Table) -> bool {
    let Some([Some(from), Some(to)]) = ends_of(edges).map(|ends| ends.map(|end| edges.find(end))) else { return false };
    let pairs: std::collections::HashSet<_> = (0..edges.len()).map(|row| (from.text(row), to.text(row))).collect();
    pairs.iter().all(|(from, to)| pairs.contains(&(to.clone(), from.clone())))
}

fn files_text(Source { items, targets, edges }: &Source, base: &Path) -> String {
    let quoted = |path: &Path| {
        let path = path.strip_prefix(base).unwrap_or(path).display().to_string();
        Value::from(if path.is_empty() { "." } else { &path }).to_string()
    };
    let beside = [("targets", targets), ("edges", edges)]
        .into_iter()
        .filter_map(|(key, path)| Some(format!(", {key} = {}", quoted(path.as_ref()?))));
    match beside.collect::<String>() {
        none if none.is_empty() => quoted(items),
        beside => format!("{{ items = {}{beside} }}", quoted(items)),
    }
}

/// The `output` line, where the targets are whole numbers and so leave a doubt.
fn output_of(table: &Table, target: &Column) -> Option<String> {
    let levels = levels_of(table, target);
    let numbers: Vec<f64> = levels.iter().filter_map(|level| number(level)).filter(|number| !number.is_nan()).collect();
    if target.is_categorical
        || numbers.is_empty()
        || levels.iter().any(|level| truth(level).is_some())
        || numbers.iter().any(|number| number.fract() != 0.0)
    {
        return None;
    }
    let is_counted =
        split_words(&target.name).iter().any(|word| ["count", "total", "sum", "n", "number"].contains(&word.as_str()));
    let guess = match numbers[..] {
        _ if is_counted => "real",
        [0.0, 1.0] => "bool",
        _ if numbers.len() > 20 => "real",
        _ => "class",
    };
    Some(format!(
        "output = \"{guess}\" # a guess: whole numbers may be \"real\", \"class\" or \"bool\". For one on each element, write \"list<{guess}>\""
    ))
}
