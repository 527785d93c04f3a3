//! Drawing examples from labelled images.

use std::ops::RangeInclusive;

use houdini_data::{Arrays, NdArray};
use rand::{
    RngExt,
    seq::{IndexedRandom, SliceRandom},
};
use rand_chacha::ChaCha8Rng;

use crate::Images;

/// Examples as they are drawn.
#[derive(Default)]
struct Drawn {
    index: Vec<i64>,
    ends: Vec<i64>,
    target: Vec<f32>,
}

impl Drawn {
    fn push(&mut self, items: impl IntoIterator<Item = u32>, target: impl IntoIterator<Item = f32>) {
        self.index.extend(items.into_iter().map(i64::from));
        self.ends.push(self.index.len() as i64);
        self.target.extend(target);
    }

    fn singles(self) -> Arrays {
        Arrays::default().with("index", NdArray::vector(self.index)).with("target", NdArray::vector(self.target))
    }

    fn structures(self) -> Arrays {
        let offsets = NdArray::vector([&[0], &self.ends[..]].concat());
        self.singles().with("offsets", offsets)
    }
}

impl Images {
    fn draw(&self, class: usize, random: &mut ChaCha8Rng) -> u32 {
        *self.by_class[class].choose(random).expect("every class has images")
    }

    /// An image of `class` if it is `wanted`, and otherwise of any other class.
    fn draw_where(&self, wanted: bool, class: usize, random: &mut ChaCha8Rng) -> u32 {
        let shift = if wanted { 0 } else { random.random_range(1..self.by_class.len()) };
        self.draw((class + shift) % self.by_class.len(), random)
    }
}

pub(crate) fn recognition(images: &Images, class: usize, count: usize, random: &mut ChaCha8Rng) -> Arrays {
    let mut drawn = Drawn::default();
    for _ in 0..count {
        let wanted = random.random();
        drawn.push([images.draw_where(wanted, class, random)], [f32::from(wanted)]);
    }
    drawn.singles()
}

/// Every image of the classes in `values`, with its class's value for a target.
pub(crate) fn every_image(images: &Images, values: &[(usize, f32)]) -> Arrays {
    let mut drawn = Drawn::default();
    for &(class, value) in values {
        images.by_class[class].iter().for_each(|&row| drawn.push([row], [value]));
    }
    drawn.singles()
}

/// `count` lists whose target is how many of their images are of `class`, which is uniform from none to all.
///
/// The arrays lack `items`, which is the pool of `images`.
pub fn counting_lists(
    images: &Images,
    class: usize,
    count: usize,
    lengths: RangeInclusive<usize>,
    random: &mut ChaCha8Rng,
) -> Arrays {
    let mut drawn = Drawn::default();
    for _ in 0..count {
        let length = random.random_range(lengths.clone());
        let hits = random.random_range(0..=length);
        let mut items: Vec<u32> = (0..length).map(|at| images.draw_where(at < hits, class, random)).collect();
        items.shuffle(random);
        drawn.push(items, [hits as f32]);
    }
    drawn.structures()
}

pub(crate) fn summing_lists(
    images: &Images,
    count: usize,
    lengths: RangeInclusive<usize>,
    random: &mut ChaCha8Rng,
) -> Arrays {
    let mut drawn = Drawn::default();
    for _ in 0..count {
        let digits: Vec<usize> =
            (0..random.random_range(lengths.clone())).map(|_| random.random_range(0..images.by_class.len())).collect();
        drawn.push(digits.iter().map(|&digit| images.draw(digit, random)), [digits.iter().sum::<usize>() as f32]);
    }
    drawn.structures()
}

/// Lists of `length` that use each image at most once, labelled with their sums.
pub(crate) fn summing_each_once(images: &Images, length: usize, random: &mut ChaCha8Rng) -> Arrays {
    let mut all: Vec<(u32, usize)> = images
        .by_class
        .iter()
        .enumerate()
        .flat_map(|(digit, rows)| rows.iter().map(move |&row| (row, digit)))
        .collect();
    all.shuffle(random);
    let mut drawn = Drawn::default();
    for list in all.chunks_exact(length) {
        drawn.push(list.iter().map(|&(row, _)| row), [list.iter().map(|&(_, digit)| digit as f32).sum()]);
    }
    drawn.structures()
}

/// Square grids, with the least cost of reaching each cell from the top left. A step costs the cell entered.
pub(crate) fn grids(
    images: &Images,
    costs: &[(usize, f32)],
    count: usize,
    sides: RangeInclusive<usize>,
    random: &mut ChaCha8Rng,
) -> Arrays {
    let (mut drawn, mut shapes) = (Drawn::default(), Vec::new());
    for _ in 0..count {
        let side = random.random_range(sides.clone());
        let (classes, cells): (Vec<usize>, Vec<f32>) =
            (0..side * side).map(|_| costs[random.random_range(0..costs.len())]).unzip();
        drawn.push(classes.into_iter().map(|class| images.draw(class, random)), distances(&cells, side));
        shapes.extend([side as i64; 2]);
    }
    drawn.structures().with("shape", NdArray::new(&[count, 2], shapes))
}

fn distances(costs: &[f32], side: usize) -> Vec<f32> {
    let mut best = vec![f32::INFINITY; costs.len()];
    best[0] = 0.0;
    let beside = |cell: usize| {
        [(cell % side + 1 < side).then_some(cell + 1), (cell + side < costs.len()).then_some(cell + side)]
    };
    loop {
        let before = best.clone();
        for (a, b) in
            (0..costs.len()).flat_map(|cell| beside(cell).into_iter().flatten().map(move |other| (cell, other)))
        {
            (best[a], best[b]) = (best[a].min(best[b] + costs[a]), best[b].min(best[a] + costs[b]));
        }
        if best == before {
            return best;
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_path_may_double_back_around_costly_cells() {
        let costs = [5., 9., 1., 1., 99., 1., 1., 1., 1.];
        assert_eq!(super::distances(&costs, 3), [0., 9., 6., 1., 100., 5., 2., 3., 4.]);
    }
}
