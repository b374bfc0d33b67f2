//! Findings in the forms that CI systems read: JUnit XML, and GitHub's workflow commands.

use std::io;

use invaract_model::text::one_line;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};

/// One thing that was looked at. It fails if any of its findings is an error.
pub struct Case {
    pub group: String,
    pub name: String,
    pub findings: Vec<Finding>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Level {
    Error,
    Warning,
    Notice,
}

pub struct Finding {
    pub level: Level,
    pub title: String,
    pub lines: Vec<String>,
    pub file: Option<String>,
    pub line: Option<u32>,
    pub column: Option<u32>,
}

impl Finding {
    pub fn new(level: Level, title: &str, lines: impl IntoIterator<Item = String>) -> Self {
        let (title, lines) = (title.to_owned(), lines.into_iter().collect());
        Self { level, title, lines, file: None, line: None, column: None }
    }

    pub fn at(self, file: &str, line: Option<u32>) -> Self {
        Self { file: Some(file.to_owned()).filter(|it| !it.is_empty()), line, ..self }
    }

    fn body(&self) -> String {
        invaract_model::text::join(&self.lines)
    }

    fn paragraph(&self) -> String {
        let numbers = [self.line, self.column].into_iter().flatten();
        let numbers: String = numbers.map(|number| format!(":{number}")).collect();
        let place = self.file.as_ref().map_or(String::new(), |file| format!("{file}{numbers}: "));
        format!("{}: {}\n", one_line(&(place + &self.title)), self.body())
    }
}

pub fn junit(name: &str, cases: &[Case]) -> io::Result<String> {
    let mut suite = TestSuite::new(name);
    suite.add_test_cases(cases.iter().map(test_case));
    let xml = Report::new(name).add_test_suite(suite).to_string().map_err(io::Error::other)?;
    // XML has no way to write these two, and the library lets them through.
    Ok(xml.replace('\u{fffe}', "\\u{fffe}").replace('\u{ffff}', "\\u{ffff}"))
}

fn test_case(Case { group, name, findings }: &Case) -> TestCase {
    let text = |all: &[&Finding]| all.iter().map(|it| it.paragraph()).collect::<String>();
    let (errors, others): (Vec<_>, Vec<_>) =
        findings.iter().partition(|it| it.level == Level::Error);
    let mut case = TestCase::new(one_line(name), TestCaseStatus::success());
    case.set_classname(one_line(group));
    // Most readers show only one failure of a case.
    if let Some(first) = errors.first() {
        case.status = TestCaseStatus::non_success(NonSuccessKind::Failure);
        case.status
            .set_type(one_line(&first.title))
            .set_message(one_line(first.lines.first().map_or("", String::as_str)))
            .set_description(text(&errors));
    }
    if !others.is_empty() {
        case.set_system_out(text(&others));
    }
    case
}

pub fn github(cases: &[Case]) -> String {
    let data = |text: &str| text.replace('%', "%25").replace('\n', "%0A");
    let property = |text: &str| data(&one_line(text)).replace(':', "%3A").replace(',', "%2C");
    let command = |finding: &Finding| {
        let level = match finding.level {
            Level::Error => "error",
            Level::Warning => "warning",
            Level::Notice => "notice",
        };
        let properties = [
            finding.file.as_ref().map(|it| format!("file={}", property(it))),
            finding.line.map(|it| format!("line={it}")),
            finding.column.map(|it| format!("col={it}")),
            Some(format!("title={}", property(&finding.title))),
        ];
        let properties: Vec<String> = properties.into_iter().flatten().collect();
        format!("::{level} {}::{}\n", properties.join(","), data(&finding.body()))
    };
    cases.iter().flat_map(|case| &case.findings).map(command).collect()
}
