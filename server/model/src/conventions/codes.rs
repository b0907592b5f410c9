//! The places where a query tests a SAP field for a code.

use cortex_sql::resolve::ColumnId;
use cortex_sql::syntax::{Candidates, CaseParts, ExprId, ExprKind, Operator};
use smallvec::{SmallVec, smallvec};

use super::{SapField, SapQuery};

/// `field = value`, or one value of `field IN (…)` or of `CASE field WHEN …`.
pub struct CodeTest {
    pub column: ColumnId,
    pub field: SapField,
    pub value: ExprId,
}

impl SapQuery {
    /// The tests whose value `is_wanted`.
    pub fn code_tests(&self, is_wanted: impl Fn(ExprId) -> bool) -> impl Iterator<Item = CodeTest> {
        let pairs = self.tree.all_exprs().flat_map(|(expr, _)| self.tested_pairs(expr));
        let pairs = pairs.map(|(subject, value)| (subject, self.tree.unnested(value)));
        pairs.filter(move |(_, value)| is_wanted(*value)).filter_map(|(subject, value)| {
            let column = self.plain_column(subject)?;
            Some(CodeTest { column, field: self.sap_field(column)?, value })
        })
    }

    /// Each subject that an expression tests, with a value.
    fn tested_pairs(&self, expr: ExprId) -> SmallVec<[(ExprId, ExprId); 2]> {
        use Operator::{Distinct, Equal, NotDistinct, NotEqual};
        match (&self.tree[expr].kind, self.tree[expr].operands.as_slice()) {
            (ExprKind::Binary(Equal | NotEqual | Distinct | NotDistinct), &[left, right]) => {
                smallvec![(left, right), (right, left)]
            }
            (ExprKind::In { candidates: Candidates::List, .. }, [subject, values @ ..]) => {
                values.iter().map(|value| (*subject, *value)).collect()
            }
            (ExprKind::In { candidates: Candidates::Array, .. }, &[subject, array])
                if matches!(self.tree[array].kind, ExprKind::Array(_)) =>
            {
                self.tree[array].operands.iter().map(|value| (subject, *value)).collect()
            }
            (ExprKind::Case { has_subject: true }, &[subject, ..]) => {
                self.tree[expr].as_case().into_iter().flat_map(CaseParts::tests).map(|test| (subject, test)).collect()
            }
            _ => SmallVec::new(),
        }
    }
}
