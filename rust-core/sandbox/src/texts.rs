//! Makes texts that a regular expression matches.

use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, Hir, HirKind};

/// No generated text is longer, in characters.
pub const LONGEST: usize = 4_096;

/// Each repetition goes `extra` times beyond its least, and `row` picks among the choices.
/// `None` if the pattern has what only Java can read.
pub fn matching(pattern: &str, row: usize, extra: u32) -> Option<String> {
    let tree = ParserBuilder::new().unicode(false).utf8(false).build().parse(pattern).ok()?;
    let mut text = Vec::new();
    write(&tree, (row, extra), &mut text);
    String::from_utf8(text).ok()
}

fn write(tree: &Hir, choice @ (row, extra): (usize, u32), text: &mut Vec<u8>) {
    match tree.kind() {
        HirKind::Empty | HirKind::Look(_) => {}
        HirKind::Literal(literal) => text.extend_from_slice(&literal.0),
        HirKind::Class(class) => {
            let has = |it: &char| match class {
                Class::Bytes(all) => all.iter().any(|range| {
                    (char::from(range.start())..=char::from(range.end())).contains(it)
                }),
                Class::Unicode(all) => {
                    all.iter().any(|range| (range.start()..=range.end()).contains(it))
                }
            };
            let preferred =
                ('a'..='z').chain('A'..='Z').chain('1'..='9').chain(' '..='~').chain('\t'..='\r');
            let all = Vec::from_iter(preferred.filter(has).take(row + 1));
            text.extend(all.last().and_then(|it| u8::try_from(*it).ok()));
        }
        HirKind::Repetition(repetition) => {
            let count =
                repetition.min.saturating_add(extra).min(repetition.max.unwrap_or(u32::MAX));
            for _ in 0..count {
                let before = text.len();
                write(&repetition.sub, choice, text);
                if text.len() == before || text.len() > LONGEST {
                    break;
                }
            }
        }
        HirKind::Capture(group) => write(&group.sub, choice, text),
        HirKind::Concat(parts) => parts.iter().for_each(|it| write(it, choice, text)),
        HirKind::Alternation(all) => {
            all.iter().cycle().skip(row).take(1).for_each(|it| write(it, choice, text))
        }
    }
}
