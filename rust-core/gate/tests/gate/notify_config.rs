//! The `notifyConfig` file.

use invaract_gate::settings::notify;
use serde_json::{Value, json};

/// In `text`, `~` stands for `sink.property.`.
fn read(text: &str) -> Result<Value, Vec<String>> {
    let env = |name: &str| (name == "TOKEN").then(|| "hunter2\n".to_owned());
    match notify::read("n", text.replace('~', "sink.property.").as_bytes(), &env) {
        Ok(sinks) => Ok(serde_json::to_value(sinks).unwrap()),
        Err(problems) => {
            Err(problems.iter().map(|it| format!("{} | {}", it.message, it.remediation)).collect())
        }
    }
}

#[test]
fn the_leaves_of_a_tree_come_with_their_defaults() {
    let sinks = read(
        "sink.enabled = true
         sink.class = com.invaract.verification.notification.FanOutNotificationSink
         sink.statuses = failed
         ~sinks = hook, own
         ~hook.class = HttpNotificationSink
         ~hook.property.url = HTTPS://[::1]/a?b=c
         ~hook.property.bearerTokenEnv = TOKEN
         ~hook.property.deadLetter.path = file:///dead
         ~own.class = com.example.Sink
         ~own.statuses = PASSED,FAILED
         ~own.property.any.key = a b",
    );
    let hook = json!({
        "name": "hook", "kind": "http", "statuses": ["FAILED"], "deadLetter": "/dead",
        "url": "https://[::1]/a?b=c", "timeoutMs": 5000,
        "retry": {"maxAttempts": 3, "initialBackoffMs": 500},
        "headers": {"Authorization": "Bearer hunter2", "Content-Type": "application/json"},
    });
    let own = json!({
        "name": "own", "kind": "custom", "statuses": ["FAILED"], "deadLetter": null,
        "class": "com.example.Sink", "properties": {"any.key": "a b"}, "origin": "n:9",
    });
    assert_eq!(sinks.unwrap(), json!([hook, own]));
}

#[test]
fn a_file_that_is_switched_off_names_no_sink() {
    assert_eq!(read("sink.enabled=false\nsink.class=HttpNotificationSink"), Ok(json!([])));
}

#[test]
fn each_mistake_is_named_and_no_secret_is() {
    let http =
        |line: &str| format!("sink.class=HttpNotificationSink\n~url=http://me:hunter2@h\n{line}");
    let url = |url: &str| format!("sink.class=HttpNotificationSink\n~url={url}");
    let fan_out = |lines: &str| format!("sink.class=FanOutNotificationSink\n{lines}");
    let nested: String = (0..9)
        .map(|level| format!("sink.{}", "property.a.".repeat(level)))
        .map(|at| format!("{at}class=FanOutNotificationSink\n{at}property.sinks=a\n"))
        .collect();
    let cases = [
        (String::new(), "n: `sink.class` is required"),
        ("sink.class=HtpNotificationSink\n~url=x".into(), "notification.HttpNotificationSink?"),
        ("sink.class=http://hunter2".into(), "n:1: `sink.class` is not the name of a class"),
        ("sink.class=FileNotificationSink".into(), "`sink.property.path` is required"),
        ("sink.class=FileNotificationSink\n~path=s3://k:hunter2@b/x".into(), "a local file"),
        (http("sink.enabled=yes please"), "n:3: `sink.enabled` is neither true nor false"),
        (http("~timeoutMS=5"), "Did you mean `sink.property.timeoutMs`?"),
        (http("~timeoutMs=0"), "is not a whole number from 1 to"),
        (http("~retry.maxAttempts=hunter2"), "leave it out for 3"),
        (http("~url=http://hunter2"), "n:3: line 2 gives this key another value"),
        (http("hunter2"), "n:3: there is no `=`"),
        (http("hunter2=="), "n:3: the key does not start with `sink.`"),
        (http("~header.X=hunter2\\n"), "holds a character that a header cannot"),
        (http("~header.Host=hunter2"), "that the HTTP client sets"),
        (
            http("~header.authorization=hunter2"),
            "n:2: `sink.property.url` gives a second credential",
        ),
        (http("~bearerTokenEnv=GONE"), "the variable GONE, which is not set"),
        (http("~bearerTokenEnv=hunter2"), "a variable that is not set"),
        (http("sink.statuses=FAIL"), "PASSED, FAILED"),
        (url("ftp://hunter2"), "does not start with http://"),
        (url("http://me:hunter2/x@h"), "has no host, or a bad port"),
        (url("http://h/${hunter2}"), "a character that a URL cannot"),
        (fan_out("~sinks=a,a\n~a.class=x.Y"), "is not a list of distinct names"),
        (fan_out("~sinks=a,b\n~a.class=x.Y"), "`sink.property.b.class` is required"),
        (fan_out("~sinks=a\n~a.class=x.Y\n~b.class=x.Y"), "List its name in a fan-out's `sinks`"),
        (fan_out("sink.statuses=PASSED\n~sinks=a\n~a.class=x.Y\n~a.statuses=FAILED"), "no status"),
        (nested, "nests fan-outs more than 4 deep"),
    ];
    for (text, expected) in cases {
        let problems = read(&text).unwrap_err();
        assert!(
            matches!(&problems[..], [only] if only.contains(expected) && !only.contains("hunter2")),
            "{text}\n{problems:?}"
        );
    }
}

#[test]
fn all_mistakes_come_at_once_in_the_order_of_their_lines() {
    let problems =
        read("sink.enabld=true\nsink.class=HttpNotificationSink\n~timeoutMs=x\n~ulr=http://h")
            .unwrap_err();
    let places: Vec<&str> = problems.iter().map(|it| it.split(' ').next().unwrap()).collect();
    assert_eq!(places, ["n:1:", "n:3:", "n:4:", "n:"]);
}

#[test]
fn quotes_round_a_value_are_dropped_unless_a_users_sink_gets_it() {
    let plain = read("sink.class=FileNotificationSink\n~path=/events").unwrap();
    assert_eq!(read("sink.class='FileNotificationSink'\n~path=\"/events\"").unwrap(), plain);
    assert_eq!(read("sink.class=x.Y\n~a='b'").unwrap()[0]["properties"]["a"], "'b'");
}
