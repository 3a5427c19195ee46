//! Finished images: their formats, their place in Images/, releases and flashing.

pub mod manifest;
pub mod store;

pub use manifest::Manifest;
pub use store::{Store, Stored};
