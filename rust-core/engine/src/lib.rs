//! Checks the plan of a data pipeline against a data contract.
//!
//! The crate does no I/O: callers hand it file contents, the environment and plans.

#![forbid(unsafe_code)]

pub mod contract;
pub mod location;
pub mod suggest;
pub mod types;
