//! The task sequences of the paper's Figure 3, and two more.

use std::{fmt, str::FromStr};

use crate::{
    Goal::{Classify, Count, Recognise, Regress, ShortestPath, Sum, Sum15},
    Source::{Gtsrb, Mnist, Norb},
    TaskSpec,
};

const DIGIT_PAIRS: [(usize, usize); 5] = [(0, 1), (3, 4), (5, 7), (2, 9), (6, 8)];
const DIGITS_AND_TOYS: [(usize, usize); 5] = [(0, 1), (3, 2), (5, 3), (2, 0), (9, 4)];

/// Tasks that are learned in order, into one library.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Sequence {
    /// Recognise two digits, then count each.
    Cs1,
    /// Recognise and count one digit; count another, then recognise it.
    Cs2,
    /// Recognise and count a digit; count a toy, then recognise it.
    Cs3,
    /// Classify digits, then sum them.
    Ss,
    /// Read speed limits, then find shortest paths over them.
    Gs1,
    /// Read digits and find shortest paths over them; then over speed limits.
    Gs2,
    /// The nine tasks of the paper's conference version.
    Ls,
    /// Sums of 15 digits, from the sums alone.
    Sum15,
}

impl Sequence {
    /// Every sequence.
    pub const ALL: [Self; 8] = [Self::Cs1, Self::Cs2, Self::Cs3, Self::Ss, Self::Gs1, Self::Gs2, Self::Ls, Self::Sum15];

    /// Its tasks. The seed chooses one of five pairs of classes.
    pub fn tasks(self, seed: u64) -> Vec<TaskSpec> {
        let ((first, second), (digit, toy)) = (DIGIT_PAIRS[seed as usize % 5], DIGITS_AND_TOYS[seed as usize % 5]);
        let tasks = match self {
            Self::Cs1 => vec![
                (Mnist, Recognise(first)),
                (Mnist, Recognise(second)),
                (Mnist, Count(first)),
                (Mnist, Count(second)),
            ],
            Self::Cs2 => vec![
                (Mnist, Recognise(first)),
                (Mnist, Count(first)),
                (Mnist, Count(second)),
                (Mnist, Recognise(second)),
            ],
            Self::Cs3 => {
                vec![(Mnist, Recognise(digit)), (Mnist, Count(digit)), (Norb, Count(toy)), (Norb, Recognise(toy))]
            }
            Self::Ss => vec![(Mnist, Classify), (Mnist, Sum)],
            Self::Gs1 => vec![(Gtsrb, Regress), (Gtsrb, ShortestPath)],
            Self::Gs2 => vec![(Mnist, Regress), (Mnist, ShortestPath), (Gtsrb, ShortestPath)],
            Self::Ls => vec![
                (Mnist, Count(7)),
                (Norb, Count(4)),
                (Norb, Recognise(0)),
                (Mnist, Recognise(9)),
                (Norb, Count(2)),
                (Mnist, Count(9)),
                (Norb, Count(0)),
                (Mnist, Recognise(7)),
                (Mnist, Count(2)),
            ],
            Self::Sum15 => vec![(Mnist, Sum15)],
        };
        tasks.into_iter().map(|(source, goal)| TaskSpec { source, goal }).collect()
    }
}

impl fmt::Display for Sequence {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&format!("{self:?}").to_lowercase())
    }
}

impl FromStr for Sequence {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let known = || format!("the sequences are {}", Self::ALL.map(|sequence| sequence.to_string()).join(", "));
        Self::ALL.into_iter().find(|sequence| sequence.to_string().eq_ignore_ascii_case(text)).ok_or_else(known)
    }
}
