//! What every command shares: colour, the formats of CI systems, and completions.
#![cfg(test)]

#[allow(dead_code, reason = "the engine's own tests use the rest")]
#[path = "../../gate/tests/gate/job.rs"]
mod job;
mod support;

use support::Folder;

/// In YAML's escapes: markup, a line of its own for GitHub, a colour, and what XML cannot hold.
const ODD: &str = r#""<b>&]]>\"%0A\n::error::x\r\e[31m\uffff""#;
const FILE: &str = "a,b:<&>\n::error::x.yaml";

fn folder() -> Folder {
    let old = job::contract("c", &[], "/o");
    let new = old.replace("name: id", &format!("name: {ODD}"));
    let broken = format!("{old}    {ODD}: 1\n");
    let gate = job::open(&["contract=c", "report=/r"], &[("c", &old)]).unwrap();
    job::copy("/raw", "/o").run(&gate);
    let (report, in_folder) = (gate.report().unwrap(), format!("d/{FILE}"));
    Folder::of(&[("old", &old), (FILE, &new), (&in_folder, &broken), ("report.json", &report)])
}

fn commands() -> [String; 3] {
    [
        "lint d".to_owned(),
        format!("diff old {FILE}"),
        format!("check --contract {FILE} report.json"),
    ]
}

#[test]
fn users_text_stays_text_in_every_format() {
    let folder = folder();
    for command in commands() {
        let print = |format| {
            folder.run(&format!("{command} --format {format}")).expect(1, &[]).stdout.clone()
        };
        let (text, junit, github) = (print("text"), print("junit"), print("github"));
        for printed in [&text, &junit, &github] {
            assert!(printed.contains("::error::x"), "{printed}");
            assert!(!printed.contains(['\u{1b}', '\r']), "{printed}");
            assert!(
                !printed.lines().any(|it| it.trim_start().starts_with("::error::")),
                "{printed}"
            );
        }
        let document = roxmltree::Document::parse(&junit).unwrap();
        let count = |tag| document.descendants().filter(|it| it.has_tag_name(tag)).count();
        assert_eq!((count("b"), count("failure")), (0, 1), "{junit}");
        assert_eq!(document.root_element().attribute("failures"), Some("1"));
        assert!(document.descendants().filter_map(|it| it.text()).any(|it| it.contains("<b>&]]>")));

        assert!(github.contains(r"a%2Cb%3A<&>\n%3A%3Aerror%3A%3Ax.yaml,"), "{github}");
        assert!(
            github.contains("%250A") && github.lines().all(|it| it.starts_with("::")),
            "{github}"
        );
        serde_json::from_str::<serde_json::Value>(&print("json")).unwrap();
    }
}

#[test]
fn no_color_outranks_a_wish_for_colour() {
    let folder = folder();
    let (force, forbid) = (("CLICOLOR_FORCE", "1"), ("NO_COLOR", "1"));
    for command in commands() {
        let is_coloured = |variables: &[_], flags: &str| {
            folder.run_with(variables, &format!("{command} {flags}")).stdout.contains('\u{1b}')
        };
        assert!(is_coloured(&[force], ""), "{command}");
        assert!(!is_coloured(&[force, forbid], "") && !is_coloured(&[], ""), "{command}");
        assert!(!is_coloured(&[force], "--format github"), "{command}");
    }
}

#[test]
fn completions_complete() {
    let folder = Folder::of(&[]);
    for shell in ["bash", "zsh", "fish", "elvish", "powershell"] {
        let ran = folder.run(&format!("completions {shell}"));
        folder.write(shell, &ran.expect(0, &["location-map"]).stdout);
    }
    let script = "source ./bash; COMP_WORDS=(invaract diff --format ju); COMP_CWORD=3; \
        _invaract invaract ju --format; echo $COMPREPLY";
    let mut bash = std::process::Command::new("bash");
    assert_eq!(
        bash.args(["-c", script]).current_dir(&folder.0).output().unwrap().stdout,
        b"junit\n"
    );
}
