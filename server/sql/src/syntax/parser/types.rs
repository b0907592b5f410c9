//! Type names and date parts.

use smol_str::StrExt;

use super::*;
use crate::keywords;
use crate::text::{Name, nearest};
use crate::types::Type;

const WEEKDAYS: &[&str] = &["SUNDAY", "MONDAY", "TUESDAY", "WEDNESDAY", "THURSDAY", "FRIDAY", "SATURDAY"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum TypeUse {
    Value,
    /// Of a table's column or a routine's parameter, which may say more.
    Definition,
}

impl Parser<'_> {
    pub(super) fn data_type(&mut self) -> TypeName {
        self.type_in(TypeUse::Value)
    }

    pub(super) fn type_in(&mut self, usage: TypeUse) -> TypeName {
        let start = self.start();
        let mut written = TypeName { name: self.word(0).to_ascii_uppercase_smolstr(), ..TypeName::default() };
        // A table's schema may say `FLOAT` or `RECORD`, but SQL may not.
        let is_known = || Type::from_name(&written.name).is_some() && !self.is_word_among(0, &["FLOAT", "RECORD"]);
        let is_table = usage == TypeUse::Definition && written.name == "TABLE";
        if is_table || matches!(written.name.as_str(), "ARRAY" | "STRUCT" | "RANGE") {
            written.elements = self.nested(|parser| parser.element_types(is_table || written.name == "STRUCT", usage));
        } else if is_known() {
            written.parameters = self.type_parameters();
        } else if usage == TypeUse::Definition && self.eat_phrase("ANY TYPE") {
            written.name = "ANY TYPE".into();
        } else {
            written.name = Name::default();
            self.unknown_type();
        }
        if self.eat_keyword(K::COLLATE) {
            written.collation = Some(self.word_or_string());
        }
        TypeName { range: self.range_from(start), ..written }
    }

    /// Reads the name of a plain type, and gives the numbers in the brackets after it.
    fn type_parameters(&mut self) -> Vec<Name> {
        let first = self.position();
        if self.is_ahead(1, &T::LParen) {
            self.parameterized_type();
        } else {
            self.advance_keyword();
        }
        let inside = self.lexemes[first..self.position()].iter().skip(1).filter(|it| it.kind != TokenKind::Punctuation);
        inside.map(|parameter| Name::new(&self.text[parameter.range])).collect()
    }

    fn unknown_type(&mut self) {
        if !self.is_name(0) {
            return self.expected("a type");
        }
        let range = self.lexeme(0).range;
        let advice = type_for(self.word(0)).map(|name| format!("; use `{name}`")).unwrap_or_default();
        self.error(range, format!("BigQuery has no type {}{advice}", self.excerpt(range)));
        self.advance();
    }

    fn word_or_string(&mut self) -> Name {
        let range = self.advance();
        Name::new(self.text[range].trim_matches(['\'', '"']))
    }

    fn element_types(&mut self, has_fields: bool, usage: TypeUse) -> Vec<(Option<Ident>, TypeName)> {
        self.advance_keyword();
        if has_fields && self.eat(&T::Neq) {
            return Vec::new();
        }
        if !self.eat(&T::Lt) {
            self.expected("`<`");
            return Vec::new();
        }
        let element = |parser: &mut Self| {
            let name = (has_fields && parser.is_name(0) && !parser.word(1).is_empty()).then(|| parser.any_word());
            let mut of = parser.type_in(usage);
            if usage == TypeUse::Definition {
                of.attributes = parser.column_attributes();
            }
            (name, of)
        };
        let elements = match has_fields {
            true if self.at(&T::Gt) => Vec::new(),
            true => self.list(element),
            false => vec![element(self)],
        };
        self.expect(&T::Gt);
        elements
    }

    /// Reads `MONTH` or `WEEK(MONDAY)`.
    pub(super) fn date_part(&mut self) -> DatePart {
        let name = self.word(0).to_ascii_uppercase_smolstr();
        if !keywords::is_date_part(&name) {
            let likely = nearest(&name, keywords::DATE_PARTS).unwrap_or(&"DAY");
            self.expected(&format!("a date part such as `{likely}`"));
        }
        if self.is_name(0) {
            self.advance_keyword();
        }
        let has_start = name == "WEEK" && self.at(&T::LParen);
        DatePart { name, week_start: has_start.then(|| self.parenthesized(Self::weekday)).flatten() }
    }

    fn weekday(&mut self) -> Option<&'static str> {
        let day = WEEKDAYS.iter().copied().find(|day| self.eat_phrase(day));
        if day.is_none() {
            self.expected("a day of the week");
        }
        day
    }
}

/// The BigQuery type that another database's name, or a misspelling, stands for.
fn type_for(name: &str) -> Option<Type> {
    match name.to_ascii_uppercase().as_str() {
        "VARCHAR" | "NVARCHAR" | "CHAR" | "TEXT" => Some(Type::String),
        "FLOAT" | "DOUBLE" | "REAL" => Some(Type::Float),
        "NUMBER" => Some(Type::Numeric),
        _ => nearest(name, ["STRING", "INT64", "FLOAT64", "NUMERIC", "BOOL", "DATE", "DATETIME", "TIMESTAMP"])
            .and_then(Type::from_name),
    }
}
