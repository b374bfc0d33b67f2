//! Reads the keys that rules and policies of the type `expression` share.

use super::{Keys, Reader};
use crate::diagnostic::{Code, Problem};
use crate::expression::views::{self, View};
use crate::expression::{self, Expression, Mistake};
use crate::source::Span;
use crate::yaml::Node;

pub(super) const KEYS: [&str; 4] = ["id", "expression", "message", "view"];

impl Reader<'_> {
    pub(super) fn expression(
        &mut self,
        keys: &Keys<'_>,
        view: &'static View,
    ) -> Option<Expression> {
        let [id, message] =
            ["id", "message"].map(|key| self.required(keys, key).and_then(|it| self.name(it)));
        if let Some(node) = keys.get("view")
            && let Some(version) = self.count(node).filter(|it| *it != views::VERSION)
        {
            let message =
                format!("this Invaract has view {}, and no view {version}", views::VERSION);
            return self.fail(Problem::error(Code::UnsupportedFormat, node.span, message));
        }
        let node = self.required(keys, "expression")?;
        let text = self.name(node)?;
        match expression::compile(&text, view) {
            Ok(program) => Some(Expression::new(id?, text, message?, program)),
            Err(mistakes) => {
                for Mistake { at, is_syntax, message, help } in mistakes {
                    let code = if is_syntax { Code::InvalidExpression } else { Code::UnknownName };
                    let span = self.place_in(node, &text, at).unwrap_or(node.span);
                    self.report(Problem::error(code, span, message).maybe_help(help));
                }
                None
            }
        }
    }

    /// Where a part of a scalar's text stands in the file. YAML folds lines and takes out quotes, so the
    /// part is found by how many like it come before.
    fn place_in(&self, node: &Node, text: &str, part: std::ops::Range<usize>) -> Option<Span> {
        let word = text.get(part.clone()).filter(|it| !it.is_empty())?;
        let written = self.source.slice(node.span);
        let start = match written.find(text) {
            Some(offset) => offset + part.start,
            None => {
                written.match_indices(word).nth(text.get(..part.start)?.matches(word).count())?.0
            }
        };
        Some(Span { start: node.span.start + start, end: node.span.start + start + word.len() })
    }
}
