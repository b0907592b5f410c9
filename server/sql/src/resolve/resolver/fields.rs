//! Follows structs and whole rows through expressions, so that a field leads back to the column that it holds.

use smallvec::SmallVec;

use super::Resolver;
use super::offers::Offer;
use crate::resolve::{Binding, Column, ColumnId, Fields, Origin, Output, ProblemKind, typing};
use crate::syntax::{ExprId, ExprKind, Ident, Literal, QueryId, RowForm, StructFields, SubqueryKind};
use crate::text::Name;

/// The functions that give back their first argument, some of its values, or an array of them.
#[rustfmt::skip]
const PICKING_FUNCTIONS: &[&str] = &[
    "any_value", "array_agg", "array_concat_agg", "array_filter", "array_first", "array_last", "array_reverse",
    "array_slice", "first_value", "last_value", "max_by", "min_by", "nth_value",
];

impl Resolver<'_> {
    /// Notes which fields an expression reads, and which its own value has. Its operands must be resolved by now.
    pub(super) fn follow_fields(&mut self, id: ExprId) {
        let expr = &self.tree[id];
        let of_first = expr.operands.first().and_then(|first| self.query.fields_of(*first));
        let fields = match (&expr.kind, self.query.binding(id)) {
            (ExprKind::Path(parts), Binding::Row(table)) if parts.len() == 1 => {
                if !self.query.structs.rows.contains_key(&table) {
                    let (columns, _) = self.all_columns(table);
                    self.query.structs.rows.insert(table, columns);
                }
                Some(Fields::Row(table))
            }
            (ExprKind::Path(parts), binding) => {
                let names = &parts[parts.len() - self.query.field_names(id).len()..];
                self.read_fields(id, binding.column().and_then(|column| self.query.fields_of_column(column)), names)
            }
            (ExprKind::Field(name), _) => self.read_fields(id, of_first, std::slice::from_ref(name)),
            (ExprKind::Struct(fields), _) => Some(self.build_struct(id, fields)),
            (ExprKind::Subquery { query, kind: SubqueryKind::Scalar | SubqueryKind::Array }, _) => {
                self.fields_of_rows(*query)
            }
            (ExprKind::Nested | ExprKind::Subscript(_), _) => of_first,
            (ExprKind::Array(None), _) => of_first.filter(|_| expr.operands.len() == 1),
            (ExprKind::Call(_), _) => self.fields_of_call(id),
            _ => None,
        };
        self.query.structs.of_exprs.extend(fields.map(|fields| (id, fields)));
    }

    /// The fields that some names lead to, one inside the other, as far as they are known.
    pub(super) fn nested_fields(&mut self, mut fields: Option<Fields>, names: &[Ident]) -> SmallVec<[ColumnId; 1]> {
        let step = |name| {
            let field = self.field(fields?, name)?;
            fields = self.query.fields_of_column(field);
            Some(field)
        };
        names.iter().map_while(step).collect()
    }

    /// Every field that is known, and whether that is all of them.
    pub(super) fn all_fields(&mut self, fields: Fields) -> (Vec<ColumnId>, bool) {
        match fields {
            Fields::Row(table) => self.all_columns(table),
            Fields::Struct(_) | Fields::Query(_) => {
                let listed = self.listed_fields(fields);
                (listed.columns.clone(), listed.complete)
            }
        }
    }

    /// `key` is the field's name in lower case.
    pub(super) fn offer_field(&mut self, fields: Fields, key: &Name) -> Offer {
        match fields {
            Fields::Row(table) => self.offer(table, key),
            Fields::Struct(_) | Fields::Query(_) => Offer::among(self.listed_fields(fields), key),
        }
    }

    fn listed_fields(&self, fields: Fields) -> &Output {
        match fields {
            Fields::Struct(expr) => &self.query.structs.built[&expr],
            Fields::Query(query) => self.query.output_of(query),
            Fields::Row(_) => Output::unknown(),
        }
    }

    /// Gives the fields of the value that the names end at.
    fn read_fields(&mut self, expr: ExprId, fields: Option<Fields>, names: &[Ident]) -> Option<Fields> {
        if names.is_empty() {
            return fields;
        }
        let reads = self.nested_fields(Some(fields?), names);
        let last = reads.get(names.len() - 1).and_then(|field| self.query.fields_of_column(*field));
        self.query.structs.reads.insert(expr, reads);
        last
    }

    fn field(&mut self, fields: Fields, name: &Ident) -> Option<ColumnId> {
        let key = Some(name.key()).filter(|_| !name.is_unknown())?;
        let problem = match (self.offer_field(fields, &key), fields) {
            (Offer::Has(field), _) => return Some(field),
            (Offer::Maybe, Fields::Row(table)) => return Some(self.assumed_column(table, &key)),
            (Offer::Maybe, _) => return None,
            (Offer::Lacks, Fields::Row(table)) => ProblemKind::UnknownColumn { tables: vec![table] },
            (Offer::Lacks, _) => {
                let names = self.query.field_columns(fields).iter().map(|field| self.query[*field].name.clone());
                ProblemKind::UnknownField { fields: names.filter(|name| !name.is_empty()).collect() }
            }
        };
        self.report(self.frames.last()?.place.select, name, problem);
        None
    }

    fn build_struct(&mut self, of: ExprId, fields: &StructFields) -> Fields {
        let values = &self.tree[of].operands;
        let mut output = Output::with_capacity(values.len());
        for (position, &expr) in values.iter().enumerate() {
            let name = fields.name(self.tree, position, expr);
            output.complete &= !name.map_or(matches!(self.tree[expr].kind, ExprKind::Unknown), Ident::is_unknown);
            let name = name.filter(|name| !name.is_unknown()).map(|name| name.name.clone()).unwrap_or_default();
            let value_type = match &fields.of {
                Some(written) => written.elements.get(position).and_then(|(_, of)| typing::value_type_named(of)),
                None => self.query.type_of(expr).cloned(),
            };
            let origin = Origin::Field { of, position, expr };
            output.push(&name, self.add_column(Column { name: name.clone(), origin, value_type }));
        }
        self.query.structs.built.insert(of, output);
        Fields::Struct(of)
    }

    /// The fields of what a subquery gives for each row.
    fn fields_of_rows(&self, query: QueryId) -> Option<Fields> {
        match self.tree[*self.query.selects_of(query).first()?].row {
            RowForm::Columns => self.query.fields_of_column(self.query.scalar_column(query)?),
            RowForm::Struct | RowForm::Value => {
                (!self.query.output_of(query).columns.is_empty()).then_some(Fields::Query(query))
            }
        }
    }

    fn fields_of_call(&self, id: ExprId) -> Option<Fields> {
        let (call, arguments) = self.tree.builtin_call(id).filter(|_| !self.query.structs.of_exprs.is_empty())?;
        let is_null = |expr: ExprId| matches!(self.tree[expr].kind, ExprKind::Literal(Literal::Null));
        let picked = match (call.name.key().as_str(), arguments) {
            ("if", &[_, value, other] | &[_, other, value]) if is_null(other) => value,
            ("lag" | "lead", &[value] | &[value, _]) => value,
            (name, &[value, ..]) if PICKING_FUNCTIONS.contains(&name) => value,
            _ => return None,
        };
        self.query.fields_of(picked)
    }
}
