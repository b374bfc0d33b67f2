//! Data contracts: what they hold, and how a file becomes one.

mod model;
mod type_spec;

pub use model::*;
pub use type_spec::TypeSpec;
