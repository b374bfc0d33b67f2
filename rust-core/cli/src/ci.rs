//! Findings in the forms that CI systems read: JUnit XML, and GitHub's workflow commands.

use invaract_model::text::one_line;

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

pub fn junit(suite: &str, cases: &[Case]) -> String {
    let is_error = |finding: &&Finding| finding.level == Level::Error;
    let failures = cases.iter().filter(|case| case.findings.iter().any(|it| is_error(&it))).count();
    let totals = format!(r#"name="{suite}" tests="{}" failures="{failures}""#, cases.len());
    let mut text = format!(
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites {totals}>\n  <testsuite {totals} errors=\"0\">\n"
    );
    let attribute = |value: &str| xml(&one_line(value));
    let content = |all: &[&Finding]| xml(&all.iter().map(|it| it.paragraph()).collect::<String>());
    for Case { group, name, findings } in cases {
        let (group, name) = (attribute(group), attribute(name));
        text += &format!("    <testcase classname=\"{group}\" name=\"{name}\">\n");
        let (errors, others): (Vec<_>, Vec<_>) = findings.iter().partition(is_error);
        // Most readers show only one failure of a case.
        if let Some(first) = errors.first() {
            text += &format!(
                "      <failure type=\"{}\" message=\"{}\">{}</failure>\n",
                attribute(&first.title),
                attribute(first.lines.first().map_or("", String::as_str)),
                content(&errors),
            );
        }
        if !others.is_empty() {
            text += &format!("      <system-out>{}</system-out>\n", content(&others));
        }
        text += "    </testcase>\n";
    }
    text + "  </testsuite>\n</testsuites>\n"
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

/// `text` has no control character but the line feed.
fn xml(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for character in text.chars() {
        match character {
            '&' => escaped += "&amp;",
            '<' => escaped += "&lt;",
            '>' => escaped += "&gt;",
            '"' => escaped += "&quot;",
            // XML has no way to write these two.
            '\u{fffe}' | '\u{ffff}' => escaped.extend(character.escape_default()),
            _ => escaped.push(character),
        }
    }
    escaped
}
