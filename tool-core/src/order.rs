//! Sorting, through one instance of the standard sort. Each instance takes a noticeable time to compile.

use std::cmp::Ordering;

/// The positions of the items in sorted order. Equal items keep their order.
pub(crate) fn sorted_by<T>(items: &[T], compare: impl Fn(&T, &T) -> Ordering) -> Vec<usize> {
    positions(items.len(), &|a, b| compare(&items[a], &items[b]))
}

fn positions(len: usize, compare: &dyn Fn(usize, usize) -> Ordering) -> Vec<usize> {
    let mut positions: Vec<usize> = (0..len).collect();
    positions.sort_unstable_by(|&a, &b| compare(a, b).then(a.cmp(&b)));
    positions
}
