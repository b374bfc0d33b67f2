//! Texts that a fact never has, as the view spells them in another way.

use invaract_model::location::PathName;

use crate::TypeSpec;
use crate::wording::quoted;

#[derive(Debug, Clone, Copy)]
pub enum Spelling {
    LowerCase,
    /// That of a column, which has all its parameters.
    WrittenType,
    DeclaredType,
    /// A location as the engine has resolved it.
    Uri,
    /// A location as a contract declares it.
    Expanded,
}

/// What of a fact an expression compares with a text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Whole,
    Start,
    Any,
}

impl Spelling {
    /// What to write instead, if no fact of this spelling has `text` there.
    pub(super) fn correction(self, text: &str, part: Part) -> Option<String> {
        let instead = |right: String| (right != text).then(|| format!("write {}", quoted(&right)));
        match self {
            Self::LowerCase => instead(text.to_lowercase()),
            Self::Uri | Self::Expanded if text.contains("${") => {
                Some("write the variable's value, as it is not expanded here".to_owned())
            }
            Self::Uri if part != Part::Any && text.starts_with('/') => {
                Some("start it with its file system, as in `file:/data`".to_owned())
            }
            Self::Uri if part != Part::Any => {
                let (scheme, rest) = text.split_once(":/").filter(|it| !it.0.contains(':'))?;
                let root = PathName::local_root().resolve(&format!("{scheme}:/"));
                let rest = rest.strip_prefix("//").unwrap_or(rest);
                instead(format!("{}:/{rest}", root.segments().first()?))
            }
            Self::WrittenType | Self::DeclaredType if part == Part::Whole => {
                let spec: TypeSpec = text.parse().ok()?;
                let is_open = matches!(self, Self::WrittenType)
                    && spec.widest().to_string() != spec.to_string();
                match is_open && !text.contains('`') {
                    true => Some("give the type in full, or call `startsWith`".to_owned()),
                    false => instead(spec.to_string()),
                }
            }
            Self::WrittenType | Self::DeclaredType if part == Part::Start => {
                let usual = text.parse::<TypeSpec>().ok()?.to_string();
                (!usual.starts_with(text)).then(|| format!("write {}", quoted(&usual)))
            }
            _ => None,
        }
    }
}
