//! `invaract explain`: what a type of violation means, and how to put it right.

use std::io;

use invaract_checks::rules;
use invaract_model::suggest;
use invaract_model::violation_type::Explanation;

use crate::Response;
use crate::output::{self, Format};

#[derive(clap::Args)]
pub struct Args {
    /// A type of violation, such as MISSING_OUTPUT_FIELD; without one, every type is listed
    #[arg(value_name = "TYPE")]
    name: Option<String>,
    /// How to print it
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

pub fn run(args: &Args) -> io::Result<Response> {
    let names = || rules::violations().map(|kind| kind.name);
    let Some(typed) = &args.name else {
        output::print(&match args.format {
            Format::Text => names().flat_map(|name| [name, "\n"]).collect(),
            Format::Json => {
                format!("{:#}\n", rules::violations().map(as_json).collect::<serde_json::Value>())
            }
        })?;
        return Ok(Response::Fine);
    };
    // A refusal shows the type in brackets, and people paste it so.
    let name = typed.trim().trim_matches(['[', ']']).replace('-', "_");
    let Some(kind) = rules::violations().find(|kind| kind.name.eq_ignore_ascii_case(&name)) else {
        let nearest = suggest::nearest(&name, names()).unwrap_or_default();
        output::complain(&format_args!(
            "{typed:?} is not a type of violation. The nearest is {nearest}; `invaract explain` lists them all."
        ));
        return Ok(Response::CouldNotRun);
    };
    output::print(&match args.format {
        Format::Text => format!("{}\n\n{}\n\nFix: {}\n", kind.name, kind.meaning, kind.fix),
        Format::Json => format!("{:#}\n", as_json(kind)),
    })?;
    Ok(Response::Fine)
}

fn as_json(kind: &Explanation) -> serde_json::Value {
    serde_json::json!({ "type": kind.name, "meaning": kind.meaning, "fix": kind.fix })
}
