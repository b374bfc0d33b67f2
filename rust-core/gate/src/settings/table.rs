//! Every setting. The parser reads this table, and `make generate` writes docs/settings.md and the
//! options of both Beam SDKs from it.

use invaract_checks::UndeclaredOutputs;

use super::Mode;
use super::setting::{Engines, Kind, Setting};

pub const SETTINGS: &[Setting] = &[
    Setting {
        name: "contract",
        kind: Kind::Text(|it| &mut it.contract),
        default: None,
        engines: Engines::All,
        summary: "The contract's file, or a folder of contracts. Only a dry run needs none.",
        details: "Give a path or a URI that Hadoop, or Beam's file systems, can open. On Spark, a \
                  path with no scheme is tried on the driver's disk first, and then on the default \
                  file system. See also [A folder of contracts](rollout.md#a-folder-of-contracts) and \
                  [`registry://`](registry.md).",
    },
    Setting {
        name: "mode",
        kind: Kind::Choice(&["enforce", "warn", "off"], |it, word| {
            it.mode = match word {
                "warn" => Mode::Warn,
                "off" => Mode::Off,
                _ => Mode::Enforce,
            };
        }),
        default: Some("enforce"),
        engines: Engines::All,
        summary: "Whether a violation stops the job: enforce, warn or off.",
        details: "[`warn`](rollout.md#2-warn) checks and reports, and stops nothing. `off` loads \
                  nothing, and on Spark logs one line that says so.",
    },
    Setting {
        name: "dryRun",
        kind: Kind::Switch(|it| &mut it.dry_run),
        default: Some("false"),
        engines: Engines::All,
        summary: "Stop nothing, and draft a contract from what the job does.",
        details: "A dry run needs no contract. See [Drafts](drafts.md).",
    },
    Setting {
        name: "draftPath",
        kind: Kind::Text(|it| &mut it.draft_path),
        default: None,
        engines: Engines::All,
        summary: "The file to which a dry run writes its draft.",
        details: "Without it, the draft goes to the log. It takes [`{app}` and `{run}`](fleet.md#a-folder-for-each-run).",
    },
    Setting {
        name: "waivers",
        kind: Kind::Text(|it| &mut it.waivers),
        default: None,
        engines: Engines::All,
        summary: "A YAML file of violations that are excused until a date.",
        details: "The file is found as `contract` is. See \
                  [waivers](rollout.md#4-enforce-with-a-way-out).",
    },
    Setting {
        name: "orgPolicy",
        kind: Kind::Text(|it| &mut it.org_policy),
        default: None,
        engines: Engines::All,
        summary: "A YAML file of policies that every contract has to keep.",
        details: "The file is found as `contract` is. See [Organisation policy](policy.md).",
    },
    Setting {
        name: "orgPolicyOverlays",
        kind: Kind::List(|it| &mut it.org_policy_overlays),
        default: None,
        engines: Engines::All,
        summary: "Comma list of further policy files, which only add.",
        details: "See [Layers](policy.md#layers).",
    },
    Setting {
        name: "staticDataQuality",
        kind: Kind::Switch(|it| it.static_data_quality.get_or_insert_default()),
        default: None,
        engines: Engines::All,
        summary: "Prove the contract's constraints from the plan.",
        details: "If neither this nor `runtimeDataQuality` is set, both are on. Once either is set, \
                  only one that is `true` is on. See [Data quality](data-quality.md#settings).",
    },
    Setting {
        name: "runtimeDataQuality",
        kind: Kind::Switch(|it| it.runtime_data_quality.get_or_insert_default()),
        default: None,
        engines: Engines::All,
        summary: "Check on the rows what the plan does not prove.",
        details: "If neither this nor `staticDataQuality` is set, both are on. Once either is set, \
                  only one that is `true` is on. See [Row checks](row-checks.md). On Beam, `true` also \
                  [checks the columns that Beam does not state](beam-rows.md).",
    },
    Setting {
        name: "rejectUndeclaredInputs",
        kind: Kind::Switch(|it| &mut it.reject_undeclared_inputs),
        default: Some("false"),
        engines: Engines::All,
        summary: "Refuse a write that reads something which the contract does not name.",
        details: "",
    },
    Setting {
        name: "rejectUndeclaredFields",
        kind: Kind::Switch(|it| &mut it.reject_undeclared_fields),
        default: Some("false"),
        engines: Engines::All,
        summary: "Refuse columns that a dataset's schema does not name.",
        details: "It does not apply to a dataset that has no schema. Without this setting or \
                  `additionalFields: forbid`, such a column is only a notice.",
    },
    Setting {
        name: "roleConsistency",
        kind: Kind::Switch(|it| &mut it.role_consistency),
        default: Some("false"),
        engines: Engines::All,
        summary: "Refuse a write that takes values from an input of the type CONTROL.",
        details: "See [Control inputs](policy.md#control-inputs).",
    },
    Setting {
        name: "scratch",
        kind: Kind::List(|it| &mut it.scratch),
        default: None,
        engines: Engines::All,
        summary: "Comma list of locations under which anything may be written or dropped.",
        details: "These [locations](locations.md) are added to the contract's own `scratch`.",
    },
    Setting {
        name: "undeclaredOutputs",
        kind: Kind::Choice(&["refuse", "warn", "allow"], |it, word| {
            it.undeclared_outputs = match word {
                "warn" => UndeclaredOutputs::Warn,
                "allow" => UndeclaredOutputs::Allow,
                _ => UndeclaredOutputs::Refuse,
            };
        }),
        default: Some("refuse"),
        engines: Engines::All,
        summary: "Whether to refuse, warn of or allow a write that the contract does not name.",
        details: "`warn` and `allow` let through a write or a removal at a location that the \
                  contract does not name. `warn` logs it at WARN, and `allow` at INFO.",
    },
    Setting {
        name: "allowCommands",
        kind: Kind::List(|it| &mut it.allow_commands),
        default: None,
        engines: Engines::All,
        summary: "Comma list of commands, procedures and IO classes that may run unverified.",
        details: "See [Making room for a job](fail-closed.md#making-room-for-a-job).",
    },
    Setting {
        name: "server",
        kind: Kind::Text(|it| &mut it.server),
        default: None,
        engines: Engines::All,
        summary: "Which of an ODCS contract's servers to use.",
        details: "See [Servers](odcs.md#servers).",
    },
    Setting {
        name: "locationMap",
        kind: Kind::Text(|it| &mut it.location_map),
        default: None,
        engines: Engines::All,
        summary: "A properties file of id=location, which resolves ref://id in a contract.",
        details: "",
    },
    Setting {
        name: "locationUrl",
        kind: Kind::Text(|it| &mut it.location_url),
        default: None,
        engines: Engines::All,
        summary: "A service that resolves each ref://id that locationMap does not.",
        details: "See [Locations from a service](registry.md#locations-from-a-service).",
    },
    Setting {
        name: "locationTokenEnv",
        kind: Kind::Text(|it| &mut it.location_token_env),
        default: None,
        engines: Engines::All,
        summary: "The environment variable that holds a bearer token for locationUrl.",
        details: "",
    },
    Setting {
        name: "registryUrl",
        kind: Kind::Text(|it| &mut it.registry_url),
        default: None,
        engines: Engines::All,
        summary: "The registry's URI or HTTP(S) URL, for contract=registry://id@version.",
        details: "See [Published versions](registry.md).",
    },
    Setting {
        name: "registryTokenEnv",
        kind: Kind::Text(|it| &mut it.registry_token_env),
        default: None,
        engines: Engines::All,
        summary: "The environment variable that holds a bearer token for registryUrl.",
        details: "",
    },
    Setting {
        name: "registryCache",
        kind: Kind::Text(|it| &mut it.registry_cache),
        default: None,
        engines: Engines::All,
        summary: "The folder for last good copies from registryUrl and locationUrl.",
        details: "Unless you set it, that is `invaract` in `$XDG_CACHE_HOME`, or else in `~/.cache`. See \
                  [When the registry is down](registry.md#when-the-registry-is-down).",
    },
    Setting {
        name: "readTimeoutSeconds",
        kind: Kind::Seconds(1, |it| &mut it.read_timeout_seconds),
        default: None,
        engines: Engines::All,
        summary: "How long a file system, a catalog or a database has to answer the gate.",
        details: "Unless you set it, that is 60 seconds, or 15 in warn mode and in a dry run. See \
                  [A store that does not answer](servers.md#a-store-that-does-not-answer).",
    },
    Setting {
        name: "reloadSeconds",
        kind: Kind::Seconds(0, |it| &mut it.reload_seconds),
        default: Some("20"),
        engines: Engines::IgnoredByBeam,
        summary: "How often a Spark application looks for edits of its contracts and waivers.",
        details: "With 0 it never does. See [Edits](servers.md#edits).",
    },
    Setting {
        name: "notifyConfig",
        kind: Kind::Text(|it| &mut it.notify_config),
        default: None,
        engines: Engines::All,
        summary: "A properties file that names the sinks for the job's events.",
        details: "The file is found as `contract` is. See [sinks](notification-sinks.md) and \
                  [Spark's events](events.md).",
    },
    Setting {
        name: "report",
        kind: Kind::Text(|it| &mut it.report),
        default: None,
        engines: Engines::All,
        summary: "A folder for report.json and report.html.",
        details: "On Spark, a path with no scheme is on the default file system. On Beam, the \
                  pipelines of one process share the files, and the folder can be on any of Beam's file systems, \
                  although only local ones are tested. It takes [`{app}` and `{run}`](fleet.md#a-folder-for-each-run). \
                  See [Results](results.md).",
    },
    Setting {
        name: "jobId",
        kind: Kind::Text(|it| &mut it.job_id),
        default: None,
        engines: Engines::All,
        summary: "An id for the job, which is copied into each event and the report.",
        details: "",
    },
    Setting {
        name: "jobAttributes",
        kind: Kind::Pairs(|it| &mut it.job_attributes),
        default: None,
        engines: Engines::All,
        summary: "Pairs such as team=sales,tier=1, which are copied into each event and the report.",
        details: "",
    },
    Setting {
        name: "failOnMissingOutput",
        kind: Kind::Switch(|it| &mut it.fail_on_missing_output),
        default: Some("false"),
        engines: Engines::IgnoredByBeam,
        summary: "Fail a Spark job that never writes a declared output.",
        details: "`spark-submit` then exits with 1 at [the end of the \
                  application](events.md#the-end-of-the-application). On Beam the setting has \
                  no effect, as a pipeline that lacks an output is always refused.",
    },
    Setting {
        name: "delegate",
        kind: Kind::Text(|it| &mut it.delegate),
        default: Some("DirectRunner"),
        engines: Engines::Beam,
        summary: "The runner that runs a pipeline once it has passed.",
        details: "Under `checkOnly` its name is not looked up.",
    },
    Setting {
        name: "checkOnly",
        kind: Kind::Switch(|it| &mut it.check_only),
        default: Some("false"),
        engines: Engines::Beam,
        summary: "Check the pipeline and stop, without running it.",
        details: "CI then needs no data and no credentials. Beam's own validation can still want \
                  them, in [Java](beam-java.md#limits) and in [Python](beam-python.md#limits).",
    },
    Setting {
        name: "trustedSteps",
        kind: Kind::List(|it| &mut it.trusted_steps),
        default: None,
        engines: Engines::Beam,
        summary: "Comma list of the names of steps that write nothing.",
        details: "`*` matches any text, and a composite's name covers its steps. Each use is \
                  logged, and so is a name that matches nothing. A contract has \
                  [a list of its own](beam.md#steps-of-your-own).",
    },
];
