//! `invaract export`: writes a contract in another form.

use std::io;
use std::path::{Path, PathBuf};

use invaract_checks::rules;
use invaract_model::suggest;
use invaract_model::text::one_line;

use crate::{Response, contracts, diff, infer, output};

#[derive(clap::Subcommand)]
pub enum Target {
    /// As the Open Data Contract Standard, v3.1. What that cannot say is listed on standard error
    Odcs {
        file: PathBuf,
        /// The file to write, instead of standard output
        #[arg(short, long, value_name = "FILE")]
        output: Option<PathBuf>,
        /// Replace that file if it exists
        #[arg(long)]
        force: bool,
    },
    /// The columns of one input or output, as the JSON of a Spark schema
    Spark {
        file: PathBuf,
        /// The name of the input or output
        dataset: String,
    },
}

pub fn run(target: &Target) -> io::Result<Response> {
    crate::print_result(match target {
        Target::Odcs { file, output, force } => odcs(file, output.as_deref(), *force),
        Target::Spark { file, dataset } => spark(file, dataset),
    })
}

fn odcs(file: &Path, target: Option<&Path>, replaces: bool) -> Result<String, String> {
    let contract = contracts::read_one(file)?;
    if contract.is_odcs {
        return Err(format!("{} is ODCS already", file.display()));
    }
    let (text, losses) =
        invaract_contract::export_odcs(&rules::types(), &contract).map_err(|mistakes| {
            output::print_aside(mistakes.trim_end());
            format!("ODCS cannot describe the outputs of {}", file.display())
        })?;
    if !losses.is_empty() {
        output::print_aside(
            "ODCS cannot say all of it. Read as a contract, the export differs in these:",
        );
        losses
            .iter()
            .for_each(|it| output::print_aside(&format!("  {}", one_line(&diff::sentence(it)))));
    }
    let Some(path) = target else { return Ok(text) };
    match infer::save(path, &text, replaces)? {
        true => Ok(format!("Wrote {}.\n", path.display())),
        false => Err(format!("{} exists: --force replaces it", path.display())),
    }
}

fn spark(file: &Path, name: &str) -> Result<String, String> {
    let contract = contracts::read_one(file)?;
    let all = || contract.outputs.iter().chain(&contract.inputs);
    let dataset = all().find(|it| it.name == name).ok_or_else(|| {
        let nearest = suggest::nearest(name, all().map(|it| it.name.as_str())).unwrap_or_default();
        format!(
            "{} has no input or output named `{name}`: the nearest is `{nearest}`",
            file.display()
        )
    })?;
    match dataset.fields.as_slice() {
        [] => Err(format!("{}:{}: `{name}` has no schema", file.display(), dataset.line)),
        fields => Ok(format!("{:#}\n", invaract_sandbox::spark_schema(fields))),
    }
}
