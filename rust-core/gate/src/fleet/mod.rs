//! What the reports and the contracts of many applications say together.

pub(crate) mod digest;
pub mod drafts;
pub mod graph;
pub mod status;
