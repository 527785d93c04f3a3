//! How people's named columns, categories and image files become numbers.

use serde::{Deserialize, Serialize};

/// What was learned of the training data's files. It travels with a program, so that later files are read the same way.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Schema {
    /// The part that each column plays.
    pub columns: Columns,
    /// How an element's picture is read. It is the first field of an item.
    pub image: Option<Picture>,
    /// An element's other inputs. Numbers and categories make one vector, and then each token is a field of its own.
    pub features: Vec<Feature>,
    /// An edge's inputs, which make one vector.
    pub edge_features: Vec<Feature>,
    /// What is done about missing features.
    pub missing: Missing,
    /// The name of each class, or of false and true.
    pub classes: Vec<String>,
}

/// What is done about a feature that is missing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Missing {
    /// It counts as the training data's median, and a note says how many there were.
    #[default]
    Impute,
    /// It is an error that names the row.
    Refuse,
}

/// The names of the columns that play a part. Letter case and spaces at the ends do not matter.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Columns {
    /// Says which example a row belongs to, and joins the tables.
    pub example: Option<String>,
    /// An element's inputs. The default is every column that plays no other part.
    pub features: Option<Vec<String>>,
    /// Features that are categories, though they look like numbers.
    pub categorical: Vec<String>,
    /// Columns that are not features.
    pub ignore: Vec<String>,
    /// Holds the path of an element's image.
    pub image: Option<String>,
    /// What is to be predicted: one column, or several.
    #[serde(deserialize_with = "one_or_more")]
    pub target: Vec<String>,
    /// Sorts an example's rows.
    pub order: Option<String>,
    /// Examples with the same value stay on one side of every split.
    pub group: Option<String>,
    /// Names an element within its example, for edges, parents and targets to refer to.
    pub node: Option<String>,
    /// Holds the `node` of an element's parent, and is empty at the root.
    pub parent: Option<String>,
    /// Is true at a graph's root.
    pub root: Option<String>,
    /// The edge table's column for where an edge starts.
    pub from: Option<String>,
    /// The edge table's column for where an edge ends.
    pub to: Option<String>,
    /// An edge's inputs. The default is every other column of the edge table.
    pub edge_features: Option<Vec<String>>,
    /// Whether each edge also leads back.
    pub undirected: bool,
}

fn one_or_more<'de, D: serde::Deserializer<'de>>(names: D) -> Result<Vec<String>, D::Error> {
    #[derive(Deserialize)]
    #[serde(untagged, expecting = "a column's name, or a list of names")]
    enum Names {
        One(String),
        More(Vec<String>),
    }
    Ok(match Names::deserialize(names)? {
        Names::One(name) => vec![name],
        Names::More(names) => names,
    })
}

/// The form that every image is brought to.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Picture {
    /// Channels, height and width. Pixels run from 0 to 255.
    pub shape: [usize; 3],
    /// If one photo holds all of an example's elements: its rows and columns of tiles.
    pub tiles: Option<[usize; 2]>,
    /// The value in a 16-bit file that counts as 255. Cameras often use only the lowest 10 or 12 bits.
    pub white: u16,
}

/// One input column.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Feature {
    /// One number.
    Number {
        /// The column.
        name: String,
        /// What stands for a missing value: the training data's median.
        fill: f32,
    },
    /// A 1 for the level that the cell has, and a 0 for each other. An unseen level is all 0.
    Category {
        /// The column.
        name: String,
        /// The levels, in order.
        levels: Vec<String>,
    },
    /// The level's number, counting from 1. An unseen level is 0.
    Token {
        /// The column.
        name: String,
        /// The levels, in order.
        levels: Vec<String>,
    },
}

impl Feature {
    /// The column.
    pub fn name(&self) -> &str {
        let (Self::Number { name, .. } | Self::Category { name, .. } | Self::Token { name, .. }) = self;
        name
    }

    /// The name of each number that it adds to the vector of features.
    pub fn vector_names(&self) -> Vec<String> {
        match self {
            Self::Number { name, .. } => vec![name.clone()],
            Self::Category { name, levels } => levels.iter().map(|level| format!("{name}={level}")).collect(),
            Self::Token { .. } => Vec::new(),
        }
    }
}
