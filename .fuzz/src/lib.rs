//! The notation that the targets' inputs share.

use bstr::ByteSlice;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

/// Stands for a made-up secret in inputs, so that no seed trips a scanner.
pub const SECRET: &str = "Q7wE9rT2yU4iO6pA8sD1fG3hJ5kL0zXcQ7wE9rT2yU4iO6pA8sD1fG3hJ5kL0zXc";

const ONE_GROWN_IN: u64 = 500;

/// The same for an input in every run, so that a finding can be replayed.
pub fn hash(input: &[u8]) -> u64 {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(input)
}

/// Inputs are too short for quadratic work to show. So now and then the text between each pair of `¦` is repeated,
/// with the copy's number for `§`, and the fuzzer's timeout catches what grows faster than that.
#[derive(Clone, Copy)]
pub struct Growth {
    copies: usize,
}

impl Growth {
    pub fn of(input: &[u8], grown_size: usize) -> Self {
        let repeated: usize = input.split_str("¦").skip(1).step_by(2).map(|piece| Self::copy(piece, 0).len()).sum();
        let is_grown = hash(input).is_multiple_of(ONE_GROWN_IN) || std::env::var_os("GROW_ALL").is_some();
        Self { copies: if is_grown { (grown_size / repeated.max(1)).max(1) } else { 1 } }
    }

    pub fn apply(self, input: &[u8]) -> Vec<u8> {
        let mut grown = Vec::new();
        for (piece, copies) in input.split_str("¦").zip([1, self.copies].into_iter().cycle()) {
            (0..copies).for_each(|number| grown.extend(Self::copy(piece, number)));
        }
        grown
    }

    fn copy(piece: &[u8], number: usize) -> Vec<u8> {
        if piece.is_ascii() { piece.to_vec() } else { piece.replace("§", number.to_string()).replace("¤", SECRET) }
    }
}

/// An input's first line, and the rest.
pub fn heading_and_body(input: &[u8]) -> (&[u8], &[u8]) {
    input.split_once_str("\n").unwrap_or((input, &[]))
}
