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
        ("UTF-16 LE with a BOM", utf16(&marked, u16::to_le_bytes)),
        ("UTF-16 BE with a BOM", utf16(&marked, u16::to_be_bytes)),
        ("no last line end", ORDERS.trim_end().into()),
        ("trailing spaces", ORDERS.replace('\n', " \t\n").into()),
        ("trailing ---", format!("{ORDERS}---\n# nothing\n").into()),
        ("trailing ...", format!("{ORDERS}...\n").into()),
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
fn what_is_not_text_is_refused_at_its_line_with_the_cause() {
    let cut_short = [utf16("\u{feff}id: c\r\n\r\n", u16::to_le_bytes), vec![b'a']].concat();
    for (bytes, line, cause) in [
        (b"id: c\nowner: J\xfcrgen\n".to_vec(), 2, "is not valid UTF-8"),
        (b"id: c\nowner: a\0\nrules: []".to_vec(), 2, "has a NUL character"),
        (utf16(ORDERS, u16::to_le_bytes), 1, "has a NUL character"),
        (utf16(ORDERS, u16::to_be_bytes), 1, "has a NUL character"),
        (cut_short, 3, "is not valid UTF-16LE"),
    ] {
        let diagnostics = read(bytes).diagnostics;
        let found: Vec<_> = diagnostics.iter().map(|it| (it.code, it.line, &*it.message)).collect();
        assert_eq!(found, [(Code::Encoding, line, &*format!("this line {cause}"))]);
    }
}
