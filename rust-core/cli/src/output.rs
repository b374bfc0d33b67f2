//! Standard output and standard error.

use std::fmt::Display;
use std::io::{self, Write};

use anstream::{AutoStream, ColorChoice};
use anstyle::{AnsiColor, Style};
pub use invaract_model::text::counted;
use invaract_model::text::one_line;

pub const BAD: Style = AnsiColor::Red.on_default().bold();
pub const DOUBTFUL: Style = AnsiColor::Yellow.on_default().bold();
pub const GOOD: Style = AnsiColor::Green.on_default().bold();

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

/// The formats of a command that has findings.
#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum FindingsFormat {
    #[default]
    Text,
    Json,
    Junit,
    Github,
}

/// On a terminal or with CLICOLOR_FORCE, and never with NO_COLOR.
pub fn wants_colour() -> bool {
    AutoStream::choice(&io::stdout()) != ColorChoice::Never
}

pub fn paint(style: Style, text: &str) -> String {
    if wants_colour() { format!("{style}{text}{style:#}") } else { text.to_owned() }
}

/// A reader that has seen enough, such as `head`, is no failure: the command keeps its outcome.
pub fn print(text: &str) -> io::Result<()> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        result => result,
    }
}

pub fn complain(error: &dyn Display) {
    print_aside(&format!("error: {}", one_line(&error.to_string())));
}

pub fn warn(warning: &dyn Display) {
    print_aside(&format!("warning: {}", one_line(&warning.to_string())));
}

/// Prints on standard error lines in which users' text has been escaped already.
pub fn print_aside(lines: &str) {
    // If standard error is closed too, the exit status is all that is left to say it with.
    let _ = writeln!(io::stderr(), "{lines}");
}
