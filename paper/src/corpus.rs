//! Labelled images, from the publishers' files or from `.npz`.

use std::{
    collections::{BTreeMap, BTreeSet},
    fmt,
    io::Cursor,
    path::Path,
    str::FromStr,
    sync::Arc,
};

use houdini_data::{Arrays, DataError, NdArray, Pool};
use rand::{SeedableRng, seq::SliceRandom};
use rand_chacha::ChaCha8Rng;

use crate::sources::{gtsrb, idx, norb};

/// About one group in this many of each class is set aside for validation.
const VALIDATION_ONE_IN: usize = 10;

/// One of the paper's three data sets.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Source {
    /// Handwritten digits.
    Mnist,
    /// Toys of five kinds, from the left camera, at 28 by 28.
    Norb,
    /// The eight speed-limit signs, at 32 by 32 in colour.
    Gtsrb,
}

impl Source {
    /// How many classes it has.
    pub fn classes(self) -> usize {
        match self {
            Self::Mnist => 10,
            Self::Norb => 5,
            Self::Gtsrb => 8,
        }
    }
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Mnist => "mnist",
            Self::Norb => "smallnorb",
            Self::Gtsrb => "gtsrb",
        })
    }
}

impl FromStr for Source {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        [Self::Mnist, Self::Norb, Self::Gtsrb]
            .into_iter()
            .find(|source| source.to_string() == text)
            .ok_or("the data sets are mnist, smallnorb and gtsrb".into())
    }
}

/// One official split, as a reader returns it.
pub(crate) struct Split {
    pub images: NdArray,
    pub labels: Vec<i64>,
    /// Images of one physical object share a group. It is empty if every image stands alone.
    pub groups: Vec<i64>,
}

/// Some of a pool's images, by class.
#[derive(Clone, Debug)]
pub struct Images {
    /// All the images of the official split.
    pub pool: Arc<Pool>,
    /// The rows of the pool that have each label.
    pub by_class: Vec<Vec<u32>>,
}

/// A data set's official training and test images.
#[derive(Clone, Debug)]
pub struct Corpus {
    train: Images,
    /// The official test images.
    pub test: Images,
}

impl Corpus {
    /// Reads a data set from `folder/NAME`, or from `folder` itself.
    pub fn read(source: Source, folder: &Path) -> Result<Self, DataError> {
        let named = folder.join(source.to_string());
        let folder = if named.is_dir() { &named } else { folder };
        let origin = folder.display().to_string();
        let read = |test| {
            let npz = folder.join(if test { "test.npz" } else { "train.npz" });
            match source {
                _ if npz.exists() => Split::from_npz(Arrays::read(&npz)?).map_err(|cause| DataError::at(&npz, cause)),
                Source::Mnist => idx::read(folder, test),
                Source::Norb => norb::read(folder, test),
                Source::Gtsrb => gtsrb::read(folder, test),
            }
        };
        let hint = |error: DataError| DataError {
            cause: format!(
                "{}\n  name the folder with --data, or fetch the files with `houdini download {source}`",
                error.cause
            ),
            ..error
        };
        Self::new(source, read(false).map_err(hint)?, read(true).map_err(hint)?)
            .map_err(|cause| DataError::new(&origin, cause))
    }

    /// The 10,000 training and 2,000 test images of MNIST that are built in (LeCun, Cortes and Burges; CC BY-SA 3.0).
    pub fn mnist_sample() -> Self {
        let read = |file: &[u8]| Arrays::read_npz(Cursor::new(file)).and_then(Split::from_npz);
        let sample = || {
            Self::new(
                Source::Mnist,
                read(include_bytes!("../assets/mnist-train.npz"))?,
                read(include_bytes!("../assets/mnist-test.npz"))?,
            )
        };
        sample().expect("the built-in sample is well formed")
    }

    fn new(source: Source, train: Split, test: Split) -> Result<Self, String> {
        Ok(Self { train: train.by_class(source)?, test: test.by_class(source)? })
    }

    /// The training images in two parts, for training and for validation. No object is in both.
    pub fn split(&self, seed: u64) -> [Images; 2] {
        let mut random = ChaCha8Rng::seed_from_u64(seed);
        let group = |row: u32| self.train.pool.groups().map_or(row.into(), |groups| groups[row as usize]);
        let split_class = |rows: &Vec<u32>| {
            let mut groups: Vec<i64> =
                rows.iter().map(|&row| group(row)).collect::<BTreeSet<_>>().into_iter().collect();
            groups.shuffle(&mut random);
            let held_out: BTreeSet<i64> =
                groups.iter().copied().take(groups.len().div_ceil(VALIDATION_ONE_IN)).collect();
            let parts: (Vec<u32>, Vec<u32>) = rows.iter().partition(|&&row| !held_out.contains(&group(row)));
            // A class with one object cannot be split, and stands on both sides.
            if parts.0.is_empty() { (rows.clone(), rows.clone()) } else { parts }
        };
        let (train, validation) = self.train.by_class.iter().map(split_class).unzip();
        [train, validation].map(|by_class| Images { pool: self.train.pool.clone(), by_class })
    }

    /// Grey images with a border of zeros, repeated over three channels, at `side` by `side`.
    pub fn widened(&self, side: usize) -> Self {
        let widen = |images: &Images| {
            let (shape, pixels) = images.pool.gather(0, &(0..images.pool.len() as u32).collect::<Vec<_>>());
            let (height, width) = (shape[2].min(side), shape[3].min(side));
            let mut wide = vec![0u8; shape[0] * 3 * side * side];
            for (plane, target) in wide.chunks_exact_mut(side * side).enumerate() {
                let image = &pixels[plane / 3 * shape[1..].iter().product::<usize>()..];
                for (row, column) in (0..height).flat_map(|row| (0..width).map(move |column| (row, column))) {
                    target[(row + (side - height) / 2) * side + column + (side - width) / 2] =
                        image[row * shape[3] + column] as u8;
                }
            }
            let pool =
                Pool::new(NdArray::new(&[shape[0], 3, side, side], wide), None).expect("bytes are always finite");
            Images { pool: Arc::new(pool), by_class: images.by_class.clone() }
        };
        Self { train: widen(&self.train), test: widen(&self.test) }
    }
}

impl Split {
    fn from_npz(mut arrays: Arrays) -> Result<Self, String> {
        let groups = ["track", "instance"].into_iter().find(|name| arrays.has(name));
        let groups = groups.map(|name| arrays.take(name)?.integers(name)).transpose()?.unwrap_or_default();
        Ok(Self { images: arrays.take("images")?, labels: arrays.take("labels")?.integers("labels")?, groups })
    }

    fn by_class(self, source: Source) -> Result<Images, String> {
        if self.images.shape().len() < 3 || self.images.rows() != self.labels.len() {
            return Err(format!(
                "there are {} labels for images of shape {:?}",
                self.labels.len(),
                self.images.shape()
            ));
        }
        let mut by_class = BTreeMap::<i64, Vec<u32>>::new();
        self.labels.iter().zip(0..).for_each(|(&label, row)| by_class.entry(label).or_default().push(row));
        if !by_class.keys().copied().eq(0..source.classes() as i64) {
            return Err(format!(
                "the labels are {:?}, but {source} has each of 0 to {}",
                by_class.keys(),
                source.classes() - 1
            ));
        }
        let mut pool = Pool::new(self.images, None)?;
        if !self.groups.is_empty() {
            // Tracks and instances are numbered within each class.
            let classes = source.classes() as i64;
            pool = pool.with_groups(
                self.groups
                    .iter()
                    .zip(self.labels.iter().cycle())
                    .map(|(group, label)| group.wrapping_mul(classes).wrapping_add(*label))
                    .collect(),
            )?;
        }
        Ok(Images { pool: Arc::new(pool), by_class: by_class.into_values().collect() })
    }
}
