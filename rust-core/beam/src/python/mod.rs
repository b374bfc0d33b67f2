//! The transforms of Beam's Python SDK that have a meaning here.
//!
//! The grammar of a probe is in the shim's `probes.py`.

mod cloud;
mod external;
mod fileio;
mod files;
mod pandas;

pub use external::CROSS_LANGUAGE;

use super::facts::Facts;
use super::role::{Known, Role, Sdk};

pub const SDK: Sdk = Sdk {
    known: &[
        GENERAL,
        files::TRANSFORMS,
        fileio::TRANSFORMS,
        pandas::TRANSFORMS,
        cloud::TRANSFORMS,
        external::TRANSFORMS,
    ],
    io_packages: &["apache_beam.io."],
};

/// A class whose role does not depend on its settings.
const fn fixed(class: &'static str, role: fn(&Facts<'_>) -> Role) -> Known {
    Known { class, probes: &[], role }
}

const GENERAL: &[Known] = &[
    fixed("apache_beam.transforms.core.Create", |_| Role::Local),
    fixed("apache_beam.transforms.core.Impulse", |_| Role::Local),
    fixed("apache_beam.transforms.periodicsequence.PeriodicImpulse", |_| Role::Local),
    fixed("apache_beam.testing.test_stream.TestStream", |_| Role::Local),
    fixed("apache_beam.io.external.generate_sequence.GenerateSequence", |_| Role::Local),
    fixed("apache_beam.transforms.core.Flatten", |_| Role::Plumbing),
    fixed("apache_beam.transforms.core.GroupByKey", |_| Role::Plumbing),
    fixed("apache_beam.transforms.core.WindowInto", |_| Role::Plumbing),
    fixed("apache_beam.transforms.util.BatchElements", |_| Role::Plumbing),
    fixed("apache_beam.transforms.util.CoGroupByKey", |_| Role::Plumbing),
    fixed("apache_beam.transforms.util.GroupIntoBatches", |_| Role::Plumbing),
    fixed("apache_beam.transforms.util.Reshuffle", |_| Role::Plumbing),
    fixed("apache_beam.transforms.util.ReshufflePerKey", |_| Role::Plumbing),
    // Not an assertion: a DoFn that writes somewhere often has its results logged.
    fixed("apache_beam.transforms.util.LogElements", |_| Role::Plumbing),
    fixed("apache_beam.transforms.util.WaitOn", |_| Role::Wait),
    fixed("apache_beam.testing.util.assert_that.<locals>.AssertThat", |_| Role::Assertion),
    // With a threshold, it has a branch of its own that only counts the failures.
    fixed("apache_beam.transforms.core._ExceptionHandlingWrapper", |_| Role::Whole),
    // These call the job's own code, as a DoFn does. A cache that they write is an unknown IO.
    fixed("apache_beam.io.requestresponse.RequestResponseIO", |_| Role::Ordinary),
    fixed("apache_beam.io.requestresponse._Call", |_| Role::Ordinary),
    Known {
        class: "apache_beam.transforms.ptransform._PTransformFnPTransform",
        probes: &["_fn|name"],
        role: |facts| match facts.text("_fn|name", "its function") {
            Ok("apache_beam.yaml.yaml_provider.YamlProviders.log_for_testing") => Role::Plumbing,
            _ => Role::Ordinary,
        },
    },
];
