//! Reads the SQL text from which a table computes a column, as far as lineage needs it: the columns
//! that it names, and the functions around each.

use std::iter::Peekable;
use std::str::Chars;

use invaract_model::ir::{Expr, ExprId, ExprKind, Literal, Plan};

#[derive(Debug, PartialEq, Eq)]
enum Token {
    Name(String),
    Dot,
    Open,
    Close,
    Other,
}

/// An expression that uses what `text` does. `column` gives the value that is written under a name.
pub(super) fn expression(
    plan: &mut Plan,
    text: &str,
    column: impl Fn(&str) -> Option<ExprId>,
) -> ExprId {
    let mut tokens = tokens(text).into_iter().peekable();
    // The calls that are open, each with the values that came before it.
    let mut around: Vec<(Option<String>, Vec<ExprId>)> = Vec::new();
    let mut values = Vec::new();
    while let Some(token) = tokens.next() {
        match token {
            Token::Name(first) => {
                let mut fields = Vec::new();
                while tokens.next_if_eq(&Token::Dot).is_some()
                    && let Some(Token::Name(name)) =
                        tokens.next_if(|it| matches!(it, Token::Name(_)))
                {
                    fields.push(name);
                }
                if tokens.next_if_eq(&Token::Open).is_some() {
                    let function = fields.pop().unwrap_or(first).to_lowercase();
                    around.push((Some(function), std::mem::take(&mut values)));
                } else if let Some(whole) = column(&first) {
                    values.push(fields.into_iter().fold(whole, |inner, name| {
                        plan.add_expr(Expr::new(
                            ExprKind::Field { name, nullable: true },
                            vec![inner],
                        ))
                    }));
                }
            }
            Token::Open => around.push((None, std::mem::take(&mut values))),
            Token::Close => {
                let Some((function, before)) = around.pop() else { continue };
                let args = std::mem::replace(&mut values, before);
                match function {
                    Some(name) => values.push(call(plan, name, args)),
                    None => values.extend(args),
                }
            }
            Token::Dot | Token::Other => {}
        }
    }
    values.extend(around.into_iter().flat_map(|(_, before)| before));
    if values.is_empty() {
        // No literal is kept, as one could be a key.
        return plan
            .add_expr(Expr::new(ExprKind::Literal(Literal::Withheld { identity: 0 }), values));
    }
    call(plan, "GENERATED ALWAYS AS".to_owned(), values)
}

/// Its arguments are not those of the real call, so nothing may be concluded from their places.
pub(super) fn call(plan: &mut Plan, name: String, args: Vec<ExprId>) -> ExprId {
    plan.add_expr(Expr::new(ExprKind::UserFunction { name, identity: 0, runs_once: false }, args))
}

fn tokens(text: &str) -> Vec<Token> {
    let is_letter = |it: &char| it.is_alphanumeric() || *it == '_';
    let (mut rest, mut all) = (text.chars().peekable(), Vec::new());
    while let Some(next) = rest.next() {
        all.push(match next {
            '(' => Token::Open,
            ')' => Token::Close,
            '.' => Token::Dot,
            '`' => Token::Name(quoted(&mut rest, next, false)),
            // A setting makes this a name.
            '"' => Token::Name(quoted(&mut rest, next, true)),
            '\'' => {
                quoted(&mut rest, next, true);
                Token::Other
            }
            'r' | 'R' if matches!(rest.peek(), Some('\'' | '"')) => {
                let quote = rest.next();
                rest.find(|it| Some(*it) == quote);
                Token::Other
            }
            '-' if rest.next_if_eq(&'-').is_some() => {
                rest.find(|it| matches!(it, '\n' | '\r'));
                continue;
            }
            '/' if rest.next_if_eq(&'*').is_some() => {
                skip_comment(&mut rest);
                continue;
            }
            _ if next.is_whitespace() => continue,
            _ if is_letter(&next) => {
                let others = std::iter::from_fn(|| rest.next_if(is_letter));
                Token::Name([next].into_iter().chain(others).collect())
            }
            _ => Token::Other,
        });
    }
    all
}

/// Reads up to the closing quote. A doubled one stands for itself.
fn quoted(rest: &mut Peekable<Chars<'_>>, quote: char, has_escapes: bool) -> String {
    let mut text = String::new();
    while let Some(next) = rest.next() {
        match next {
            '\\' if has_escapes => text.extend(rest.next()),
            _ if next == quote && rest.next_if_eq(&quote).is_none() => break,
            _ => text.push(next),
        }
    }
    text
}

/// Comments nest.
fn skip_comment(rest: &mut Peekable<Chars<'_>>) {
    let mut depth = 1_usize;
    while depth > 0
        && let Some(next) = rest.next()
    {
        match next {
            '/' if rest.next_if_eq(&'*').is_some() => depth += 1,
            '*' if rest.next_if_eq(&'/').is_some() => depth -= 1,
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(text: &str) -> String {
        fn spelt(plan: &Plan, id: ExprId) -> String {
            let args = Vec::from_iter(plan[id].args.iter().map(|arg| spelt(plan, *arg))).join(" ");
            match &plan[id].kind {
                ExprKind::Call(column) => column.clone(),
                ExprKind::Field { name, .. } => format!("{args}/{name}"),
                ExprKind::UserFunction { name, .. } if name.contains(' ') => args,
                ExprKind::UserFunction { name, .. } => format!("{name}({args})"),
                _ => "constant".to_owned(),
            }
        }
        let mut plan = Plan::default();
        let columns = ["email", "addr", "date", "a`b c", "r"]
            .map(|it| (it, plan.add_expr(Expr::new(ExprKind::Call(it.to_owned()), Vec::new()))));
        let column = |name: &str| columns.iter().find(|it| it.0 == name).map(|it| it.1);
        let root = expression(&mut plan, text, column);
        spelt(&plan, root)
    }

    #[test]
    fn finds_each_column_and_the_functions_around_it() {
        for (text, expected) in [
            ("SHA2(lower(email), 256)", "sha2(lower(email))"),
            ("sha2(r, 256) || (email)", "sha2(r) email"),
            ("date (addr . city) + date", "date(addr/city) date"),
            ("CAST(`a``b c` AS DECIMAL(9, 2))", "cast(a`b c decimal())"),
            ("CASE WHEN 1.=email THEN 1. END", "email"),
            ("CASE WHEN r THEN 1. ELSE email END", "r email"),
            ("md5(') email') || addr", "md5() addr"),
            (r"md5('\'') || email || r'\' || addr", "md5() email addr"),
            ("md5(r /* ' /* ( */ email */) || addr -- ' email\n || date", "md5(r) addr date"),
            ("md5(\"email\")", "md5(email)"),
            ("addr || md5(email", "email addr"),
            ("'email'", "constant"),
        ] {
            assert_eq!(read(text), expected, "{text}");
        }
    }
}
