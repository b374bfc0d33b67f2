//! A contract means the same however it was saved or typed.

use invaract_contract::Code;

use crate::*;

fn utf16(text: &str, unit: fn(u16) -> [u8; 2]) -> Vec<u8> {
    text.encode_utf16().flat_map(unit).collect()
}

#[test]
fn encodings_and_line_ends_change_nothing() {
    let marked = format!("\u{feff}{ORDERS}");
    for (form, bytes) in [
        ("BOM", marked.clone().into_bytes()),
        ("CRLF", ORDERS.replace('\n', "\r\n").into()),
        ("CR", ORDERS.replace('\n', "\r").into()),
        ("UTF-16 LE", utf16(ORDERS, u16::to_le_bytes)),
        ("UTF-16 BE", utf16(ORDERS, u16::to_be_bytes)),
        ("UTF-16 LE with a BOM", utf16(&marked, u16::to_le_bytes)),
        ("UTF-16 BE with a BOM", utf16(&marked, u16::to_be_bytes)),
        ("no last line end", ORDERS.trim_end().into()),
        ("trailing spaces", ORDERS.replace('\n', " \t\n").into()),
        ("trailing ---", format!("{ORDERS}---\n# nothing\n").into()),
        ("trailing ...", format!("{ORDERS}...\n").into()),
        ("Ctrl-Z", format!("{ORDERS}\u{1a}").into()),
    ] {
        assert_eq!(valid(bytes), valid(ORDERS), "{form}");
    }
}

#[test]
fn keywords_ignore_case() {
    let words = "id: version: inputs: outputs: name: type: location: saveMode: fields: gte: sep: \
        columns: active csv delta overwrite dynamic hive long string decimal true range oneOf \
        merge_condition compatibility";
    let shouted = words.split(' ').fold(ORDERS.replace("SOURCE", "source"), |text, word| {
        text.replace(word, &word.to_uppercase())
    });
    assert_eq!(valid(shouted), valid(ORDERS));
}

#[test]
fn json_means_the_same_as_yaml() {
    let json = understood(&valid(ORDERS));
    for form in [
        json.replace("  ", "\t"),
        json.replace("  ", "\t").replace(": ", ":\t"),
        json.replace("  ", "").replace("\": ", "\":").replace('\n', ""),
        json.replace('/', "\\/").replace('€', "\\u20ac"),
    ] {
        assert_eq!(understood(&valid(form)), json);
    }
}

#[test]
fn another_encoding_is_refused_at_its_line() {
    for bytes in [&b"id: c\nowner: J\xfcrgen\n"[..], b"id: c\nowner: a\0\nrules: []"] {
        let reading = read(bytes);
        let found: Vec<_> = reading.diagnostics.iter().map(|it| (it.code, it.line)).collect();
        assert_eq!(found, [(Code::Encoding, 2)]);
    }
}
