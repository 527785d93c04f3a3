//! Putting two sets of examples of one type together.

use std::sync::Arc;

use crate::{Dataset, Examples, layer::Layer};

impl Examples {
    /// These examples and then `other`'s, which must have the same type.
    pub fn join(&self, other: &Self) -> Self {
        if std::ptr::eq(self.data(), other.data()) {
            return self.select(&[self.rows(), other.rows()].concat());
        }
        let rows: Vec<u32> =
            self.rows().iter().copied().chain(other.rows().iter().map(|row| row + self.data().len() as u32)).collect();
        Self::from(self.data().join(other.data())).select(&rows)
    }
}

impl Dataset {
    fn join(&self, other: &Self) -> Self {
        let (pool, first_item) = if Arc::ptr_eq(&self.pool, &other.pool) {
            (self.pool.clone(), 0)
        } else {
            (Arc::new(self.pool.join(&other.pool)), self.pool.len() as u32)
        };
        let mut targets = self.targets.clone();
        targets.iter_mut().zip(&other.targets).for_each(|(targets, more)| targets.extend(more));
        Self {
            origin: format!("{} and {}", self.origin, other.origin),
            pool,
            index: self.index.iter().copied().chain(other.index.iter().map(|item| item + first_item)).collect(),
            layers: self.layers.iter().zip(&other.layers).map(|(layer, more)| layer.join(more)).collect(),
            targets,
            names: Arc::default(),
            notes: Vec::new(),
        }
    }
}

impl Layer {
    fn join(&self, other: &Self) -> Self {
        let mut joined = self.clone();
        let first_link = self.edges.as_ref().map_or(0, |(width, features)| features.len() / width) as u32;
        continue_offsets(&mut joined.offsets, &other.offsets);
        for (view, more) in joined.views.iter_mut().zip(&other.views) {
            continue_offsets(&mut view.starts, &more.starts);
            view.members.extend(&more.members);
            view.links.extend(more.links.iter().map(|link| link + first_link));
        }
        joined.kept.iter_mut().zip(&other.kept).for_each(|((_, values), (_, more))| values.extend(more));
        joined.edges.iter_mut().zip(&other.edges).for_each(|((_, features), (_, more))| features.extend(more));
        joined
    }
}

fn continue_offsets(offsets: &mut Vec<usize>, more: &[usize]) {
    let end = offsets[offsets.len() - 1];
    offsets.extend(more[1..].iter().map(|offset| offset + end));
}
