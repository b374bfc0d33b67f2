//! report.html, and the page of `invaract graph`. Each is one file, with its data, its script and its styles.
//!
//! Users' text enters the file only as JSON data, and the script shows it only as text nodes. The
//! page's policy lets nothing load, and nothing run but that script.

mod outcome;
mod run;

use base64::prelude::{BASE64_STANDARD, Engine};
use invaract_model::text::counted;
use serde::Serialize;
use sha2::{Digest, Sha256};

use self::outcome::Headline;
use self::run::Run;
use crate::fleet::graph::Graph;
use crate::fleet::status::Status;

const TEMPLATE: &str = include_str!("page.html");

const STYLE: &str = concat!(include_str!("style/page.css"), include_str!("style/graphs.css"));

/// The files share one scope, in this order.
const SCRIPT: &str = concat!(
    include_str!("script/dom.js"),
    include_str!("script/model.js"),
    include_str!("script/findings.js"),
    include_str!("script/facts.js"),
    include_str!("script/schema.js"),
    include_str!("script/lineage.js"),
    include_str!("script/layout.js"),
    include_str!("script/plan.js"),
    include_str!("script/fleet.js"),
    include_str!("script/main.js"),
);

const GRAPH_TEMPLATE: &str = include_str!("graph.html");

const GRAPH_SCRIPT: &str = concat!(
    include_str!("script/dom.js"),
    include_str!("script/layout.js"),
    include_str!("script/dependents.js"),
    include_str!("script/graph.js"),
);

/// `reports` are the texts of report.json files. Any of their strings may have been redacted.
pub fn of_reports(reports: &[&str], fleet: Option<&Status>) -> String {
    #[derive(Serialize)]
    struct Data<'a> {
        runs: &'a [Run<'a>],
        fleet: Option<&'a Status>,
    }

    let runs: Vec<Run<'_>> = reports.iter().map(|text| Run::read(text)).collect();
    let headline = Headline::of(&runs);
    let template = TEMPLATE
        .replace("{{outcome}}", headline.outcome.keyword())
        .replace("{{verdict}}", headline.outcome.verdict())
        .replace("{{summary}}", &headline.summary);
    filled(&template, SCRIPT, &Data { runs: &runs, fleet })
}

pub fn of_graph(graph: &Graph) -> String {
    let summary = format!(
        "{} and {}",
        counted(graph.jobs.len(), "job"),
        counted(graph.datasets.len(), "dataset")
    );
    filled(&GRAPH_TEMPLATE.replace("{{summary}}", &summary), GRAPH_SCRIPT, graph)
}

fn filled(template: &str, script: &str, data: &impl Serialize) -> String {
    // A browser drops carriage returns before it takes the hash.
    let (style, script) = (STYLE.replace('\r', ""), script.replace('\r', ""));
    // With no `<`, nothing can end the data's element. JSON has that character only in strings.
    let data = serde_json::to_string(data).unwrap_or_default().replace('<', "\\u003c");
    // The data goes in last, so that nothing in it is taken for a placeholder.
    template
        .replace("{{style-hash}}", &hash(&style))
        .replace("{{script-hash}}", &hash(&script))
        .replace("{{style}}", &style)
        .replace("{{script}}", &script)
        .replace("{{data}}", &data)
}

/// The verdict of the page of these reports, in one line.
pub fn headline(reports: &[&str]) -> String {
    let headline = Headline::of(&reports.iter().map(|text| Run::read(text)).collect::<Vec<_>>());
    format!("{}: {}", headline.outcome.verdict(), headline.summary)
}

fn hash(text: &str) -> String {
    format!("sha256-{}", BASE64_STANDARD.encode(Sha256::digest(text)))
}
