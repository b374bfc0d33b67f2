//! The one dispatch behind JNI and the C ABI: a request in JSON, and its answer. What is bulky, such as
//! the table of a Spark plan, follows its request after a NUL.

#![forbid(unsafe_code)]

mod beam;
#[cfg(test)]
mod poisoning;
mod setup;
mod spark;

use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock};

use invaract_gate::draft::Draft;
use invaract_gate::holds::Reply;
use invaract_gate::pipelines::{Count, Jobs};
use invaract_gate::publishing::{
    Attempt, Delivery, Filter, NextStep, Publishing, Routing, SinkFailure,
};
use invaract_gate::redaction::{Document, FreeText, Replacements};
use invaract_gate::remote::{self, Fetch};
use invaract_gate::run_log::JobFacts;
use invaract_gate::settings::pinned::Resolved;
use invaract_gate::settings::{Deadline, notify};
use invaract_gate::{Cause, Gate, Problem, Reading, RefusedStart, page};
use invaract_model::ending::Ending;
use invaract_model::engine::Engine;
use invaract_model::violation::Refusal;
use serde::{Deserialize, Serialize};

use self::setup::Setup;

/// Changes whenever a shim built for an earlier value could misread an answer.
const PROTOCOL: u32 = 4;

const POISONED: &str = "an earlier panic left its record of this application half written, so it can verify nothing until the application restarts";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
enum Request {
    Hello {},
    /// Comes first, as it has to hold for the files that the next asks for.
    Deadline(Setup),
    /// For what a shim reads of the settings itself, if the job has a pinned file.
    Pin(Setup),
    Open(Setup),
    RefusedStart {
        #[serde(flatten)]
        setup: Setup,
        cause: Cause,
        #[serde(default)]
        job: JobFacts,
    },
    /// With the files as they are now.
    Reread {
        gate: u64,
        #[serde(flatten)]
        setup: Setup,
    },
    Adopt {
        gate: u64,
    },
    Check(invaract_spark::Check),
    CheckPipeline(beam::Check),
    /// A guard has stopped the pipeline that passed.
    GuardFailed {
        gate: u64,
        failure: usize,
    },
    /// What the guards of a dry run have counted.
    Sighted {
        gate: u64,
        counters: Vec<Count>,
    },
    DescribeJob {
        gate: u64,
        job: JobFacts,
    },
    Ended {
        gate: u64,
        ending: Ending,
    },
    Observe {
        gate: u64,
        observation: spark::Observation,
    },
    Holds {
        gate: u64,
        event: spark::HoldEvent,
        replies: Vec<Reply>,
    },
    /// A job in a sandbox is about to use a place that has nothing yet.
    StandIn {
        gate: u64,
        want: invaract_sandbox::Want,
    },
    /// This and the next are answered with the JSON itself, which saves escaping megabytes.
    Report {
        gate: u64,
    },
    Draft {
        gate: u64,
    },
    /// The next four are about the document that follows the request.
    FreeText(Document),
    Redact {
        document: Document,
        replacements: Replacements,
    },
    Page {},
    DraftText {},
    /// For a built-in sink that a user's code configures itself.
    Sink {
        class: String,
        properties: BTreeMap<String, String>,
    },
    Route {
        filters: Vec<Filter>,
        event: String,
    },
    Posted(Attempt),
    SinkFailure(SinkFailure),
    Refusal(Vec<Problem>),
    Close {
        gate: u64,
    },
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum Answer {
    Hello {
        version: &'static str,
        protocol: u32,
    },
    /// Open again with up to `limit` bytes of each of these files.
    Read {
        locations: Vec<String>,
        fetches: Vec<Fetch>,
        limit: usize,
    },
    Opened {
        gate: u64,
        guide: Guide,
        warnings: Vec<String>,
        /// For the shim to write.
        copies: Vec<remote::Copy>,
        /// Absent if nothing is published of the job.
        #[serde(skip_serializing_if = "Option::is_none")]
        publish: Option<Publishing>,
        /// When to read the files again, if ever.
        #[serde(rename = "rereadMs", skip_serializing_if = "Option::is_none")]
        reread_ms: Option<u64>,
    },
    Reread(Reading),
    #[serde(rename_all = "camelCase")]
    Adopt {
        guide: Guide,
        warnings: Vec<String>,
        source_changes: u64,
    },
    Described {
        /// As in `opened`, now with the job's own paths.
        #[serde(skip_serializing_if = "Option::is_none")]
        publish: Option<Publishing>,
    },
    Pin {
        settings: BTreeMap<String, String>,
    },
    Noted {},
    GuardFailed {
        events: Vec<String>,
    },
    Observed(spark::Observed),
    Holds(Box<spark::HoldAnswer>),
    StandIn(invaract_sandbox::Answer),
    FreeText(FreeText),
    Sink(Delivery),
    Route(Routing),
    Posted(NextStep),
    SinkFailure {
        cause: String,
    },
    Deadline(Deadline),
    RefusedStart(RefusedStart),
    Refuse(Refusal),
    Closed {},
    #[serde(skip)]
    Bare(String),
    /// The request could not be served. A shim has to treat that as a refusal.
    Error(String),
    #[serde(untagged)]
    Checked(spark::Answer),
    #[serde(untagged)]
    CheckedPipeline(beam::Answer),
}

#[derive(Serialize)]
#[serde(untagged)]
enum Guide {
    Spark(Box<invaract_spark::SerializationSpec>),
    Beam(invaract_beam::Guide),
}

/// What the core cannot find out for itself.
pub struct Host<'a> {
    /// The variables that a contract's locations name.
    pub env: &'a dyn Fn(&str) -> Option<String>,
    /// Milliseconds since the epoch.
    pub now_ms: u64,
}

/// The gates that are open in one process. Shims hold numbers, so a stale handle is only an error.
#[derive(Default)]
pub struct Service {
    gates: Mutex<HashMap<u64, Arc<RwLock<Gate>>>>,
    last_id: AtomicU64,
    jobs: Mutex<Jobs>,
}

impl Service {
    pub fn dispatch(&self, request: &[u8], host: &Host<'_>) -> String {
        let mut parts = request.splitn(2, |byte| *byte == 0);
        let [request, attached] = [(); 2].map(|()| parts.next().unwrap_or_default());
        // One pass over the whole costs less than one for each string in it.
        let Ok(request) = std::str::from_utf8(request) else {
            return error("the request is malformed (it is not UTF-8)");
        };
        let answer = match serde_json::from_str(request) {
            Err(error) => malformed(error),
            Ok(Request::Hello {}) => {
                Answer::Hello { version: env!("CARGO_PKG_VERSION"), protocol: PROTOCOL }
            }
            Ok(Request::Deadline(setup)) => Answer::Deadline(setup.deadline()),
            Ok(Request::Pin(setup)) => setup.load((host, None), |config| {
                Ok(Answer::Pin { settings: Resolved::of(config)?.values })
            }),
            Ok(Request::Open(setup)) => {
                setup.load((host, None), |config| Ok(self.add(Gate::open(config)?)))
            }
            Ok(Request::RefusedStart { setup, cause, job }) => setup.load((host, None), |config| {
                RefusedStart::of(config, cause, job).map(Answer::RefusedStart)
            }),
            Ok(Request::Reread { gate, setup }) => self.with_gate(gate, |gate| {
                setup.load((host, Some(gate)), |config| gate.reread(config).map(Answer::Reread))
            }),
            Ok(Request::Adopt { gate }) => self.with_lock(gate, |lock| {
                let gate = &mut lock.write().unwrap_or_else(PoisonError::into_inner);
                let warnings = gate.adopt();
                let guide = Guide::Spark(spark::serialization_spec(gate).into());
                Answer::Adopt { guide, warnings, source_changes: gate.source_changes() }
            }),
            Ok(Request::Check(check)) => self.with_sound_gate(check.gate, |gate| {
                Answer::Checked(spark::check(gate, &check, attached, host.now_ms))
            }),
            Ok(Request::CheckPipeline(check)) => self.with_sound_gate(check.gate, |gate| {
                Answer::CheckedPipeline(beam::check(gate, &check, host.now_ms))
            }),
            Ok(Request::GuardFailed { gate, failure }) => {
                self.with_gate(gate, |gate| Answer::GuardFailed {
                    events: Vec::from_iter(gate.fail_guard(failure, host.now_ms)),
                })
            }
            Ok(Request::Sighted { gate, counters }) => self.with_gate(gate, |gate| {
                gate.add_sightings(&counters);
                Answer::Noted {}
            }),
            Ok(Request::DescribeJob { gate, job }) => self.with_gate(gate, |gate| {
                gate.describe_job(job);
                Answer::Described { publish: Publishing::of(gate) }
            }),
            Ok(Request::Ended { gate, ending }) => self.with_gate(gate, |gate| {
                gate.end(&ending);
                Answer::Noted {}
            }),
            Ok(Request::Observe { gate, observation }) => self.with_gate(gate, |gate| {
                Answer::Observed(spark::observe(gate, observation, host.now_ms))
            }),
            Ok(Request::Holds { gate, event, replies }) => self.with_gate(gate, |gate| {
                match spark::tell_holds(gate, &event, &replies, host.now_ms) {
                    Ok(answer) => Answer::Holds(answer.into()),
                    Err(_) => Answer::Error("the ticket is malformed".to_owned()),
                }
            }),
            Ok(Request::StandIn { gate, want }) => {
                self.with_gate(gate, |gate| Answer::StandIn(spark::stand_in(gate, &want, host)))
            }
            Ok(Request::Report { gate }) => self.with_gate(gate, |gate| written(gate.report())),
            Ok(Request::Draft { gate }) => self.with_gate(gate, |gate| {
                written(serde_json::to_string(&gate.draft().unwrap_or_default()))
            }),
            Ok(Request::FreeText(document)) => {
                document.free_text(attached).map_or_else(malformed, Answer::FreeText)
            }
            Ok(Request::Redact { document, replacements }) => {
                document.redact(attached, &replacements).map_or_else(malformed, Answer::Bare)
            }
            Ok(Request::Page {}) => {
                Answer::Bare(page::of_reports(&[&String::from_utf8_lossy(attached)], None))
            }
            Ok(Request::DraftText {}) => serde_json::from_slice(attached)
                .map_or_else(malformed, |draft: Draft| Answer::Bare(draft.render(None))),
            Ok(Request::Sink { class, properties }) => {
                match notify::of_properties(class, properties, host.env) {
                    Ok(sinks) => Answer::Sink(Delivery::to(&sinks)),
                    Err(refusal) => Answer::Refuse(*refusal),
                }
            }
            Ok(Request::Route { filters, event }) => {
                Routing::of(&event, &filters).map_or_else(malformed, Answer::Route)
            }
            Ok(Request::Posted(attempt)) => Answer::Posted(attempt.next_step(host.now_ms)),
            Ok(Request::SinkFailure(failure)) => Answer::SinkFailure { cause: failure.cause() },
            Ok(Request::Refusal(problems)) => Answer::Refuse(Problem::refusal(problems)),
            Ok(Request::Close { gate }) => {
                self.gates().remove(&gate);
                Answer::Closed {}
            }
        };
        match answer {
            Answer::Bare(text) => text,
            _ => serde_json::to_string(&answer).unwrap_or_else(|it| error(&it.to_string())),
        }
    }

    fn add(&self, mut gate: Gate) -> Answer {
        self.jobs.lock().unwrap_or_else(PoisonError::into_inner).admit(&mut gate);
        let (engine, publish) = (gate.settings.engine, Publishing::of(&gate));
        // Only a warning gets through the log level of Spark's shells.
        let start = (engine == Engine::Spark).then(|| gate.start_line());
        let warnings = start.into_iter().chain(gate.warnings()).collect();
        let id = self.last_id.fetch_add(1, Ordering::Relaxed) + 1;
        let guide = match engine {
            Engine::Spark => Guide::Spark(spark::serialization_spec(&gate).into()),
            Engine::BeamJava | Engine::BeamPython => Guide::Beam(invaract_beam::Guide::of(engine)),
        };
        let (reread_ms, copies) = (gate.settings.reload_ms(), gate.take_copies());
        self.gates().insert(id, Arc::new(gate.into()));
        Answer::Opened { gate: id, guide, warnings, copies, publish, reread_ms }
    }

    fn with_gate(&self, id: u64, serve: impl FnOnce(&Gate) -> Answer) -> Answer {
        self.with_lock(id, |lock| serve(&lock.read().unwrap_or_else(PoisonError::into_inner)))
    }

    /// Only the adoption of an edit takes a gate for itself.
    fn with_lock(&self, id: u64, serve: impl FnOnce(&RwLock<Gate>) -> Answer) -> Answer {
        let gate = self.gates().get(&id).cloned();
        gate.map_or_else(|| Answer::Error(format!("gate {id} is not open")), |gate| serve(&gate))
    }

    /// Another thread can panic while this one decides, so the gate is tested afterwards too.
    fn with_sound_gate(&self, id: u64, decide: impl FnOnce(&Gate) -> Answer) -> Answer {
        self.with_lock(id, |lock| {
            let gate = &*lock.read().unwrap_or_else(PoisonError::into_inner);
            let is_sound =
                || !gate.is_poisoned() && !lock.is_poisoned() && !self.gates.is_poisoned();
            let answer = is_sound().then(|| decide(gate)).filter(|_| is_sound());
            answer.unwrap_or_else(|| Answer::Error(POISONED.to_owned()))
        })
    }

    fn gates(&self) -> MutexGuard<'_, HashMap<u64, Arc<RwLock<Gate>>>> {
        self.gates.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn written(json: serde_json::Result<String>) -> Answer {
    json.map_or_else(|problem| Answer::Error(problem.to_string()), Answer::Bare)
}

/// The parser's own message could quote a secret.
fn malformed(error: serde_json::Error) -> Answer {
    let (kind, column) = (error.classify(), error.column());
    Answer::Error(format!("the request is malformed ({kind:?} error at column {column})"))
}

/// The answer for a request that could not be served.
pub fn error(cause: &str) -> String {
    serde_json::json!({ "error": cause }).to_string()
}
