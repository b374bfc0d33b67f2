//! A serialiser that passes a value on to another, and edits its free text on the way.

use invaract_model::report::KEYWORD;
use serde::ser::{self, Serialize, Serializer};

/// Gives the replacement for a text, if it has one.
pub type Edit<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Wraps a value, a serialiser, or the state of one within a list or an object.
pub struct Edited<'a, T> {
    inner: T,
    edit: Edit<'a>,
}

impl<'a, T> Edited<'a, T> {
    pub fn new(inner: T, edit: Edit<'a>) -> Self {
        Self { inner, edit }
    }
}

impl<T: Serialize> Serialize for Edited<'_, T> {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        self.inner.serialize(Edited::new(out, self.edit))
    }
}

type Name = &'static str;

/// Methods for values that hold no free text.
macro_rules! unchanged {
    ($($method:ident($($argument:ident: $type:ty),*);)*) => {$(
        fn $method(self, $($argument: $type),*) -> Result<S::Ok, S::Error> {
            self.inner.$method($($argument),*)
        }
    )*};
}

/// Methods that start a list or an object, and the types of their states.
macro_rules! containers {
    ($($method:ident($($argument:ident: $type:ty),*) -> $state:ident;)*) => {$(
        type $state = Edited<'a, S::$state>;

        fn $method(self, $($argument: $type),*) -> Result<Self::$state, S::Error> {
            Ok(Edited::new(self.inner.$method($($argument),*)?, self.edit))
        }
    )*};
}

impl<'a, S: Serializer> Serializer for Edited<'a, S> {
    type Ok = S::Ok;
    type Error = S::Error;

    fn serialize_str(self, text: &str) -> Result<S::Ok, S::Error> {
        self.inner.serialize_str((self.edit)(text).as_deref().unwrap_or(text))
    }

    fn serialize_char(self, text: char) -> Result<S::Ok, S::Error> {
        self.collect_str(&text)
    }

    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Result<S::Ok, S::Error> {
        self.inner.serialize_some(&Edited::new(value, self.edit))
    }

    fn serialize_newtype_struct<T: Serialize + ?Sized>(
        self,
        name: Name,
        value: &T,
    ) -> Result<S::Ok, S::Error> {
        match name {
            // The text of a `Verbatim` is JSON, which the caller has to edit beforehand.
            KEYWORD | "Verbatim" => self.inner.serialize_newtype_struct(name, value),
            _ => self.inner.serialize_newtype_struct(name, &Edited::new(value, self.edit)),
        }
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        name: Name,
        index: u32,
        variant: Name,
        value: &T,
    ) -> Result<S::Ok, S::Error> {
        self.inner.serialize_newtype_variant(name, index, variant, &Edited::new(value, self.edit))
    }

    unchanged! {
        serialize_bool(value: bool);
        serialize_i8(value: i8);
        serialize_i16(value: i16);
        serialize_i32(value: i32);
        serialize_i64(value: i64);
        serialize_i128(value: i128);
        serialize_u8(value: u8);
        serialize_u16(value: u16);
        serialize_u32(value: u32);
        serialize_u64(value: u64);
        serialize_u128(value: u128);
        serialize_f32(value: f32);
        serialize_f64(value: f64);
        serialize_bytes(value: &[u8]);
        serialize_none();
        serialize_unit();
        serialize_unit_struct(name: Name);
        serialize_unit_variant(name: Name, index: u32, variant: Name);
    }

    containers! {
        serialize_seq(size: Option<usize>) -> SerializeSeq;
        serialize_tuple(size: usize) -> SerializeTuple;
        serialize_tuple_struct(name: Name, size: usize) -> SerializeTupleStruct;
        serialize_tuple_variant(name: Name, index: u32, variant: Name, size: usize) -> SerializeTupleVariant;
        serialize_map(size: Option<usize>) -> SerializeMap;
        serialize_struct(name: Name, size: usize) -> SerializeStruct;
        serialize_struct_variant(name: Name, index: u32, variant: Name, size: usize) -> SerializeStructVariant;
    }
}

/// The states, each by its trait, the method that takes a member, and any further items.
macro_rules! states {
    ($($state:ident::$method:ident($($key:ident)?) { $($more:item)* })*) => {$(
        impl<S: ser::$state> ser::$state for Edited<'_, S> {
            type Ok = S::Ok;
            type Error = S::Error;

            fn $method<T: Serialize + ?Sized>(&mut self, $($key: Name,)? value: &T) -> Result<(), S::Error> {
                self.inner.$method($($key,)? &Edited::new(value, self.edit))
            }

            fn end(self) -> Result<S::Ok, S::Error> {
                self.inner.end()
            }

            $($more)*
        }
    )*};
}

states! {
    SerializeSeq::serialize_element() {}
    SerializeTuple::serialize_element() {}
    SerializeTupleStruct::serialize_field() {}
    SerializeTupleVariant::serialize_field() {}
    SerializeStruct::serialize_field(key) {}
    SerializeStructVariant::serialize_field(key) {}
    SerializeMap::serialize_value() {
        fn serialize_key<T: Serialize + ?Sized>(&mut self, key: &T) -> Result<(), S::Error> {
            self.inner.serialize_key(key)
        }
    }
}
