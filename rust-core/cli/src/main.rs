//! The `invaract` command.

#![forbid(unsafe_code)]

mod atomic;
mod check;
mod ci;
mod contracts;
mod diff;
mod explain;
mod export;
mod files;
mod graph;
mod http;
mod import;
mod index;
mod infer;
mod launch;
mod lint;
mod output;
mod preflight;
mod publish;
mod report;
mod reports;
mod run;
mod sandbox;
mod status;

use std::io;
use std::process::ExitCode;
use std::time::{SystemTime, UNIX_EPOCH};

use clap::{CommandFactory, Parser, Subcommand};

/// Works with the data contracts that Invaract enforces.
#[derive(Parser)]
#[command(name = "invaract", version)]
#[command(
    after_help = "Exit status: 0 if all is fine, 1 for findings, 2 if it could not run.\n`run` exits with 65 if the job was refused, and otherwise as the job does."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run a job under the gate, and sum up its verdicts
    Run(run::Args),
    /// Run a job in a sandbox, with no data, and give the verdicts that its real run would get
    Preflight(preflight::Args),
    /// Check contract files and report every mistake in them
    Lint(lint::Args),
    /// Say what changed in a contract or a folder of them, whom that breaks, and whether its version says so
    Diff(diff::Args),
    /// Replay recorded jobs against a contract, to see which of them it would stop
    Check(check::Args),
    /// Say what a type of violation means and how to put it right
    Explain(explain::Args),
    /// Draft a contract, or one for each application, from the reports of any number of runs
    Infer(infer::Args),
    /// Make one results page from the reports of any number of runs
    Report(report::Args),
    /// Say where each application stands, and whether it is ready to enforce
    Status(status::Args),
    /// Draw the datasets and jobs of a folder of contracts as one page
    Graph(graph::Args),
    /// Store a version of a contract in a registry, for good
    Publish(publish::Args),
    /// Make contracts from what another tool knows
    #[command(subcommand)]
    Import(import::Source),
    /// Write a contract in another form
    #[command(subcommand)]
    Export(export::Target),
    /// Print the path of the jar for Spark
    Jar,
    /// Prepare a sandbox for the pytest fixture, and print its variables
    #[command(hide = true)]
    Sandbox(sandbox::Args),
    /// Index a folder of contracts, so that jobs start as quickly as under one
    Index(index::Args),
    /// Print the JSON Schema of a contract or of a policy file, for editors
    Schema {
        #[arg(value_enum, default_value_t, ignore_case = true)]
        of: FileKind,
    },
    /// Print a script that completes this command in a shell
    Completions {
        /// The shell that will read it
        #[arg(value_enum, ignore_case = true)]
        shell: clap_complete::Shell,
    },
}

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum FileKind {
    #[default]
    Contract,
    Policy,
}

/// How a command ended, as its exit status. clap also exits with 2 on bad arguments.
#[derive(Clone, Copy)]
enum Response {
    Fine = 0,
    Findings = 1,
    CouldNotRun = 2,
}

fn main() -> ExitCode {
    let result = match Cli::parse().command {
        Command::Run(args) => return run::run(&args),
        Command::Preflight(args) => preflight::run(&args),
        Command::Sandbox(args) => sandbox::run(&args),
        Command::Import(source) => import::run(&source),
        Command::Export(target) => export::run(&target),
        Command::Jar => print_result(launch::jar().map(|it| it + "\n")),
        Command::Lint(args) => lint::run(&args),
        Command::Diff(args) => diff::run(&args),
        Command::Schema { of } => print_schema(of),
        Command::Completions { shell } => print_completions(shell),
        Command::Check(args) => check::run(&args),
        Command::Explain(args) => explain::run(&args),
        Command::Index(args) => index::run(&args),
        Command::Infer(args) => infer::run(&args),
        Command::Report(args) => report::run(&args),
        Command::Status(args) => status::run(&args),
        Command::Graph(args) => graph::run(&args),
        Command::Publish(args) => publish::run(&args),
    };
    let outcome = result.unwrap_or_else(|error| {
        output::complain(&format_args!("cannot write the output: {error}"));
        Response::CouldNotRun
    });
    ExitCode::from(outcome as u8)
}

/// An error is one line, and users' text in it need not be escaped.
fn print_result(result: Result<String, String>) -> io::Result<Response> {
    match result {
        Ok(text) => output::print(&text).map(|()| Response::Fine),
        Err(cause) => {
            output::complain(&cause);
            Ok(Response::CouldNotRun)
        }
    }
}

fn print_schema(of: FileKind) -> io::Result<Response> {
    let schema = match of {
        FileKind::Contract => invaract_contract::json_schema,
        FileKind::Policy => invaract_contract::policy_schema,
    };
    output::print(&format!("{:#}\n", schema(&invaract_checks::rules::types())))?;
    Ok(Response::Fine)
}

fn print_completions(shell: clap_complete::Shell) -> io::Result<Response> {
    // Straight to a closed pipe, it would panic.
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "invaract", &mut script);
    output::print(&String::from_utf8_lossy(&script))?;
    Ok(Response::Fine)
}

fn now_ms() -> u64 {
    let now = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default();
    u64::try_from(now.as_millis()).unwrap_or(u64::MAX)
}
