//! Where a job's events, report and draft go, and what becomes of an event that a sink does not take.
//! The shims only send.

mod retry;
mod routes;
mod targets;

pub use self::retry::{Attempt, NextStep, RetryPolicy};
pub use self::routes::{Delivery, Filter, Routing, SinkFailure};
pub use self::targets::Publishing;
pub(crate) use self::targets::ReportTarget;
