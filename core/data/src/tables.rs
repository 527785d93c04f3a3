//! A batch's view as index tables. All padding is here.

use houdini_lang::ir::{Layout, Side};

use crate::NdArray;

/// One hub pads every other node to its own degree, so a padded table can be far larger than its graph.
const MAX_CELLS: usize = 1 << 27;

/// The groups of a view, with elements numbered across a batch.
#[derive(Default)]
pub(crate) struct Entries {
    /// Where each group's members start, and where the last ends.
    pub starts: Vec<usize>,
    pub members: Vec<usize>,
    /// Each member's row of edge features, if the view follows links.
    pub links: Vec<u32>,
}

fn indices(values: impl IntoIterator<Item = usize>) -> NdArray {
    NdArray::vector(values.into_iter().map(|value| value as i64).collect())
}

impl Entries {
    fn groups(&self) -> impl ExactSizeIterator<Item = &[usize]> + Clone {
        self.starts.windows(2).map(|span| &self.members[span[0]..span[1]])
    }

    fn owners(&self) -> impl Iterator<Item = usize> {
        self.groups().enumerate().flat_map(|(group, members)| std::iter::repeat_n(group, members.len()))
    }

    pub fn pairs(&self) -> NdArray {
        let pairs = self.members.iter().zip(self.owners()).flat_map(|(&member, owner)| [member as i64, owner as i64]);
        NdArray::new(&[self.members.len(), 2], pairs.collect())
    }

    pub fn firsts(&self) -> NdArray {
        NdArray::vector(self.groups().map(|members| members.first().map_or(-1, |&first| first as i64)).collect())
    }

    /// The table of any layout but `Features`, for a batch with this many elements.
    pub fn lay_out(&self, layout: Layout, elements: usize) -> Result<NdArray, String> {
        let groups = self.groups().len();
        match layout {
            Layout::Sizes => Ok(indices(self.groups().map(<[usize]>::len))),
            Layout::Members => Ok(indices(self.members.iter().copied())),
            Layout::Owners => Ok(indices(self.owners())),
            Layout::Padded => padded(groups, self.owners().zip(self.members.iter().copied())),
            Layout::Slots => padded(groups, self.owners().zip(0..)),
            Layout::Places => self.by_element(elements, |group, _, rank| rank * groups + group),
            Layout::Shifted(offset) => self.by_element(elements, |_, members, rank| {
                members[rank.saturating_add_signed(offset as isize).min(members.len() - 1)]
            }),
            Layout::Mirrored => self.by_element(elements, |_, members, rank| members[members.len() - 1 - rank]),
            Layout::Rounds { side, in_turn } if groups == elements => {
                let rounds = self.rounds(in_turn)?;
                let sides = if side == Side::Owner { self.owners().collect() } else { self.members.clone() };
                padded(rounds.iter().max().map_or(1, |last| last + 1), rounds.into_iter().zip(sides))
            }
            Layout::Rounds { .. } | Layout::Features(_) => Err(format!("cannot be laid out as {layout:?}")),
        }
    }

    /// For each element, what `value` makes of its group's number, that group, and its rank there.
    fn by_element(&self, elements: usize, value: impl Fn(usize, &[usize], usize) -> usize) -> Result<NdArray, String> {
        let mut values = vec![None; elements];
        for (group, members) in self.groups().enumerate() {
            members.iter().enumerate().for_each(|(rank, &member)| values[member] = Some(value(group, members, rank)));
        }
        let values = values.into_iter().collect::<Option<Vec<_>>>().filter(|_| self.members.len() == elements);
        values.map(indices).ok_or_else(|| "must have each element in one group".into())
    }

    /// The earliest round for each entry. The walk keeps its own stack, since a tree can be very deep.
    fn rounds(&self, in_turn: bool) -> Result<Vec<usize>, String> {
        let groups = self.groups().len();
        // For each element: its next entry to place, and the first round in which its result can be read.
        let (mut next, mut ready) = (self.starts[..groups].to_vec(), vec![0; groups]);
        let (mut rounds, mut path) = (vec![0; self.members.len()], Vec::new());
        for start in 0..groups {
            path.push(start);
            while let Some(&element) = path.last() {
                let entry = next[element];
                if entry == self.starts[element + 1] {
                    path.pop();
                } else if path.len() > groups {
                    return Err("has a cycle, so it cannot be folded from the bottom up".into());
                } else if let member = self.members[entry]
                    && next[member] < self.starts[member + 1]
                {
                    path.push(member);
                } else {
                    rounds[entry] = ready[self.members[entry]].max(if in_turn { ready[element] } else { 0 });
                    ready[element] = ready[element].max(rounds[entry] + 1);
                    next[element] += 1;
                }
            }
        }
        Ok(rounds)
    }
}

/// A table with each value in the row beside it, in order, and then -1. It is at least 1 wide.
fn padded(rows: usize, cells: impl Iterator<Item = (usize, usize)>) -> Result<NdArray, String> {
    let (cells, mut filled): (Vec<_>, _) = (cells.collect(), vec![0; rows]);
    cells.iter().for_each(|&(row, _)| filled[row] += 1);
    let width = filled.iter().copied().fold(1, usize::max);
    if rows * width > MAX_CELLS {
        return Err(format!(
            "has {rows} groups of up to {width}, and a fold would pad them to over {MAX_CELLS} places; fold a reduction such as `add`"
        ));
    }
    let mut table = vec![-1; rows * width];
    for &(row, value) in cells.iter().rev() {
        filled[row] -= 1;
        table[row * width + filled[row]] = value as i64;
    }
    Ok(NdArray::new(&[rows, width], table))
}
