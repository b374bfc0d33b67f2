//! Types that stand for a whole family, as the logical types of ODCS do.

use invaract_model::types::DataType;

use super::Family;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum TypeClass {
    Anything,
    Integer,
    Number,
    Timestamp,
    Temporal,
    Object,
}

impl TypeClass {
    pub const ALL: [Self; 6] = [
        Self::Anything,
        Self::Integer,
        Self::Number,
        Self::Timestamp,
        Self::Temporal,
        Self::Object,
    ];

    pub fn keyword(self) -> &'static str {
        match self {
            Self::Anything => "any",
            Self::Integer => "any_integer",
            Self::Number => "any_number",
            Self::Timestamp => "any_timestamp",
            Self::Temporal => "any_temporal",
            Self::Object => "any_object",
        }
    }

    pub fn has(self, member: &DataType) -> bool {
        use DataType as T;
        match (self, member) {
            // A precision of 0 is that of a decimal which does not state its scale.
            (Self::Integer, T::Decimal { precision, scale }) => *precision > 0 && *scale <= 0,
            (Self::Integer | Self::Number, T::Byte | T::Short | T::Integer | T::Long)
            | (Self::Number, T::Float | T::Double | T::Decimal { .. })
            | (Self::Timestamp | Self::Temporal, T::Timestamp | T::TimestampNtz)
            | (Self::Temporal, T::Date | T::Time { .. })
            | (Self::Object, T::Struct(_) | T::Map(..) | T::Json | T::Variant)
            | (Self::Anything, _) => true,
            _ => false,
        }
    }

    /// The members to try for the value in a folder's name. The first is the one to cast to.
    pub fn usual_members(self) -> &'static [DataType] {
        match self {
            Self::Anything => &[DataType::String],
            Self::Integer => &[DataType::Long],
            Self::Number => &[DataType::Double],
            Self::Timestamp => &[DataType::Timestamp],
            Self::Temporal => &[DataType::Date, DataType::Timestamp],
            Self::Object => &[],
        }
    }

    pub fn family(self) -> Family {
        match self {
            Self::Anything => Family::Other,
            Self::Integer => Family::Whole,
            Self::Number => Family::Fractional,
            Self::Timestamp | Self::Temporal => Family::Timestamp,
            Self::Object => Family::Struct,
        }
    }
}
