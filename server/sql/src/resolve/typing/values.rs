//! Columns, casts, subqueries, and the values that are built from others or taken apart.

use super::{Declarations, Judged, LiteralKind, Site, Term, TypeFault, Typer, TypingFault};
use crate::functions::{self, INTERVAL_PARTS};
use crate::resolve::{Binding, ColumnId, Output};
use crate::syntax::{DatePart, ExprId, Ident, ItemKind, QueryId, RowForm, SubqueryKind, Subscript, TypeName};
use crate::text::{Name, TextRange};
use crate::types::{Operand, Property, Type, is_literal_of};

impl Typer<'_> {
    pub(super) fn path(&mut self, declarations: &Declarations, id: ExprId, parts: &[Ident]) -> Type {
        let binding = self.query.binding(id);
        let (start, fields) = match (binding, parts) {
            (Binding::Column { column, part, .. }, _) => (self.column_type(column), usize::from(part) + 1),
            (Binding::Alias(column), _) => (self.column_type(column), 1),
            (Binding::Row(table), [_]) => {
                (self.query.inner_query(table).map_or(Type::Unknown, |it| self.row(it, true)), 1)
            }
            (Binding::None, [first, ..]) => (self.believed(declarations.value(first)), 1),
            _ => return Type::Unknown,
        };
        let mut column = binding.column();
        parts.iter().skip(fields).fold(start, |of, name| self.field(of, name, column.take()))
    }

    /// `column` is the one that has the type `of`, if the field is read straight from a column.
    pub(super) fn field(&mut self, of: Type, name: &Ident, column: Option<ColumnId>) -> Type {
        if name.is_unknown() {
            return Type::Unknown;
        }
        let mut named = of.fields().into_iter().flatten().filter(|field| name.is(&field.name));
        match (&of, named.next(), named.next()) {
            (_, Some(field), None) => field.of.clone(),
            (Type::Json, ..) => Type::Json,
            (Type::Struct(_) | Type::Unknown, ..) if of.fields().is_none() => Type::Unknown,
            // The resolver has said so, if it knows the struct's fields.
            _ if self.query.problems.last().is_some_and(|problem| problem.range == name.range) => Type::Unknown,
            _ => self.report(
                name.range,
                TypingFault::Type(TypeFault::Field { of: of.clone(), name: name.name.clone(), column }),
            ),
        }
    }

    pub(super) fn subscript(&mut self, subscript: Subscript, value: ExprId, index: ExprId) -> Type {
        let (indexed, position) = (self.term(value), self.term(index));
        match indexed.operand.own_type() {
            _ if indexed.operand == Operand::Null => Type::Unknown,
            Type::Array(element) => {
                self.expect(&position, &Type::Int, || Site::Subscript);
                (*element).clone()
            }
            Type::Json if subscript == Subscript::Plain => {
                if !position.operand.coerces_to(&Type::Int) && !position.operand.coerces_to(&Type::String) {
                    self.mismatch(&position, [Type::Int, Type::String], Site::Subscript);
                }
                Type::Json
            }
            Type::Struct(fields) if !fields.is_empty() && !self.tree.has_hole_among(&[index]) => {
                let first = f64::from(matches!(subscript, Subscript::Ordinal | Subscript::SafeOrdinal));
                let offset = self.number(index).filter(|_| position.operand == Operand::Of(Type::Int));
                match offset.filter(|offset| *offset >= first).and_then(|offset| fields.get((offset - first) as usize))
                {
                    Some(field) => field.of.clone(),
                    None => self.report_value(position.value, TypeFault::FieldPosition { of: Type::Struct(fields) }),
                }
            }
            Type::Struct(_) | Type::Unknown => Type::Unknown,
            _ => self.mismatch(&indexed, [Type::array(Type::Unknown)], Site::Subscript),
        }
    }

    pub(super) fn array(&mut self, written: Option<&TypeName>, elements: &[ExprId]) -> Type {
        let terms = self.terms(elements.iter().copied());
        if let Some(written) = written {
            let of = self.written_type(written);
            let element = of.element().unwrap_or(&Type::Unknown);
            terms.iter().for_each(|term| self.expect(term, element, || Site::ArrayElement));
            return of;
        }
        terms.iter().for_each(|term| self.require(term, Property::NoArray, || Site::ArrayElement));
        let element = self.unify(&terms, || Site::ArrayElement);
        if self.error.is_some() { Type::Unknown } else { Type::array(element) }
    }

    pub(super) fn structure(&mut self, id: ExprId, written: Option<&TypeName>, values: &[ExprId]) -> Type {
        let Some(written) = written else {
            return self.written_fields(id).map_or(Type::structure([]), |fields| Operand::Fields(fields).own_type());
        };
        let of = self.written_type(written);
        if let Some(fields) = of.fields().filter(|_| !self.tree.has_hole_among(values)) {
            if fields.len() != values.len() {
                let fault =
                    TypeFault::Count { found: values.len(), expected: fields.len(), site: Site::Words("STRUCT") };
                self.report_value(Judged::Expr(id), fault);
            }
            for (field, value) in fields.iter().zip(values) {
                let term = self.term(*value);
                let site =
                    || if field.name.is_empty() { Site::Words("STRUCT") } else { Site::Target(field.name.clone()) };
                self.expect(&term, &field.of, site);
            }
        }
        of
    }

    /// `clauses` are the expressions after `FORMAT` and `AT TIME ZONE`.
    pub(super) fn cast(&mut self, value: ExprId, to: &TypeName, clauses: &[ExprId], is_safe: bool) -> Type {
        let (term, to) = (self.term(value), self.written_type(to));
        if !term.operand.casts_to(&to) {
            self.report_value(term.value, TypeFault::Cast { found: term.typed(), to: to.clone() });
        }
        if clauses.is_empty() && !is_safe {
            self.check_converted(value, &to);
        }
        let from = term.operand.own_type();
        let has_format = |of: &Type| of.is_date_or_time() || *of == Type::Bytes;
        let takes_format =
            from == Type::String && has_format(&to) || to == Type::String && (has_format(&from) || from.is_number());
        let takes_zone = from == Type::Timestamp || to == Type::Timestamp;
        for (&clause, (words, is_taken)) in clauses.iter().zip([("FORMAT", takes_format), ("AT TIME ZONE", takes_zone)])
        {
            if !is_taken && from.is_known() && to.is_known() && term.operand != Operand::Null {
                self.report_value(
                    Judged::Expr(clause),
                    TypeFault::CastClause { words, found: term.typed(), to: to.clone() },
                );
            }
            self.expect_expr(clause, &Type::String, words);
        }
        if let ([_, zone], false) = (clauses, is_safe) {
            self.check_time_zone(*zone);
        }
        to
    }

    pub(super) fn extract(&mut self, id: ExprId, part: &DatePart, value: ExprId, zone: Option<ExprId>) -> Type {
        let term = self.term(value);
        let of = if term.operand == Operand::Null { Type::Unknown } else { term.operand.own_type() };
        let sources = [Type::Timestamp, Type::Date, Type::Datetime, Type::Time, Type::Interval];
        let (sources, words) = if zone.is_some() { (&sources[..1], "AT TIME ZONE") } else { (&sources[..], "EXTRACT") };
        if of != Type::Unknown && !sources.contains(&of) {
            self.mismatch(&term, sources.iter().cloned(), Site::Words(words));
        }
        let head = TextRange::new(self.tree[id].range.start(), self.tree[value].range.start());
        let suitable = functions::extracted_parts(&of);
        self.check_part(head, &part.name, of, suitable, || Site::Words("EXTRACT"));
        if let Some(zone) = zone {
            self.expect_expr(zone, &Type::String, "AT TIME ZONE");
            self.check_time_zone(zone);
        }
        Type::from_name(&part.name).unwrap_or(Type::Int)
    }

    /// `has_span` is for `YEAR TO MONTH` and its kin, which are read from text.
    pub(super) fn interval(&mut self, id: ExprId, count: ExprId, part: &Name, has_span: bool) -> Type {
        let unit = if part == "SECOND" { Type::Numeric } else { Type::Int };
        match self.text(count) {
            Some(text) if !has_span && !is_literal_of(&unit, text) => {
                self.report_literal(count, text, LiteralKind::Value(unit), false);
            }
            Some(_) => {}
            None => self.expect_expr(count, if has_span { &Type::String } else { &Type::Int }, "INTERVAL"),
        }
        self.check_part(self.tree[id].range, part, Type::Unknown, INTERVAL_PARTS.to_vec(), || Site::Words("INTERVAL"));
        Type::Interval
    }

    pub(super) fn subquery(&mut self, id: ExprId, query: QueryId, kind: SubqueryKind) -> Type {
        match kind {
            SubqueryKind::Exists => return Type::Bool,
            SubqueryKind::Table => return Type::Unknown,
            SubqueryKind::Scalar | SubqueryKind::In | SubqueryKind::Array => {}
        }
        let output = self.query.output_of(query);
        if self.row_form(query) == RowForm::Columns && output.columns.len() > 1 && !output.has_unknown_items {
            let fault = TypeFault::Count { found: output.columns.len(), expected: 1, site: Site::Subquery };
            let keyword = self.query.selects_of(query).first().map(|select| self.tree[*select].keyword);
            return self.report(keyword.unwrap_or(self.tree[id].range), TypingFault::Type(fault));
        }
        let row = Term { value: Judged::Expr(id), operand: Operand::Of(self.row(query, false)) };
        if kind != SubqueryKind::Array {
            return row.operand.own_type();
        }
        self.require(&row, Property::NoArray, || Site::ArrayElement);
        if self.error.is_some() { Type::Unknown } else { Type::array(row.operand.own_type()) }
    }

    /// The type of one row of a query. `is_whole` makes a struct even of a single plain column.
    fn row(&mut self, query: QueryId, is_whole: bool) -> Type {
        let output = self.query.output_of(query);
        match (self.row_form(query), &output.columns[..]) {
            (RowForm::Value, _) => match &self.query.selects_of(query)[..] {
                [select] => match self.tree[*select].items.first().map(|item| &item.kind) {
                    Some(ItemKind::Expr { expr, .. }) => self.type_of(*expr),
                    _ => Type::Unknown,
                },
                _ => Type::Unknown,
            },
            _ if !output.complete => Type::Unknown,
            (RowForm::Columns, [column]) if !is_whole => self.column_type(*column),
            _ => self.struct_of(output),
        }
    }

    fn struct_of(&mut self, output: &Output) -> Type {
        Type::structure(
            output.columns.iter().map(|column| (self.query[*column].name.clone(), self.column_type(*column))),
        )
    }

    fn row_form(&self, query: QueryId) -> RowForm {
        self.query.selects_of(query).first().map_or(RowForm::Columns, |select| self.tree[*select].row)
    }

    /// Reads a written type, which BigQuery may not have.
    pub(super) fn written_type(&mut self, written: &TypeName) -> Type {
        let of = type_named(written);
        let mut pending = vec![written];
        while let Some(part) = pending.pop() {
            let element = part.elements.first().map_or("", |(_, element)| element.name.as_str());
            let is_date = matches!(element, "" | "DATE" | "DATETIME" | "TIMESTAMP");
            if part.name == "ARRAY" && element == "ARRAY" || part.name == "RANGE" && !is_date {
                return self.report(part.range, TypingFault::Type(TypeFault::ImpossibleType(type_named(part))));
            }
            pending.extend(part.elements.iter().map(|(_, inner)| inner));
        }
        of
    }
}

pub(super) fn type_named(written: &TypeName) -> Type {
    let element = || written.elements.first().map_or(Type::Unknown, |(_, element)| type_named(element));
    match written.name.as_str() {
        "ARRAY" => Type::array(element()),
        "RANGE" => Type::range(element()),
        "STRUCT" => Type::structure(
            written
                .elements
                .iter()
                .map(|(name, of)| (name.as_ref().map(|name| name.name.clone()).unwrap_or_default(), type_named(of))),
        ),
        name => Type::from_name(name).unwrap_or(Type::Unknown),
    }
}
