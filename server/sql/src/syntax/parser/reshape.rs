//! `PIVOT`, `UNPIVOT` and `MATCH_RECOGNIZE`, each of which becomes a select over the tables before it.

use super::*;

impl Parser<'_> {
    pub(super) fn at_reshaping(&self) -> bool {
        matches!(self.keyword(0), K::PIVOT | K::UNPIVOT | K::MATCH_RECOGNIZE)
            && (self.is_ahead(1, &T::LParen) || matches!(self.keyword(1), K::INCLUDE | K::EXCLUDE))
    }

    /// Reads one of these operators and its alias.
    pub(super) fn reshaped(&mut self, input: From) -> FromItem {
        let (start, damage, operator) = (input.range.start(), self.recovery.damage, self.keyword(0));
        let keyword = self.advance_keyword();
        let mut items = Vec::new();
        if operator != K::MATCH_RECOGNIZE {
            items.push(Item::implied_star(keyword, Star::default()));
        }
        let form = match operator {
            K::PIVOT => self.parenthesized(|parser| parser.pivot(&mut items)),
            K::UNPIVOT => self.unpivot(),
            _ => self.parenthesized(|parser| parser.match_recognize(&mut items)),
        };
        let (range, incomplete) = (self.range_from(start), damage != self.recovery.damage);
        let select =
            self.add_select(Select { range, items, from: Some(input), incomplete, ..Select::new(keyword, form) });
        let query = self.add_query(Query::new(range, Body::Select(select)));
        let alias = self.table_alias();
        FromItem { alias, ..FromItem::new(self.range_from(start), TableSource::Reshaped(query)) }
    }

    fn pivot(&mut self, items: &mut Vec<Item>) -> Form {
        items.extend(self.list(Self::aliased_expression));
        self.expect_keyword(K::FOR);
        let key = self.arithmetic(0);
        self.expect_keyword(K::IN);
        let values = self.parenthesized(|parser| parser.list(|parser| (parser.expression(), parser.item_alias())));
        Form::Pivot(Box::new(Pivot { key, values }))
    }

    fn aliased_expression(&mut self) -> Item {
        let start = self.start();
        let kind = ItemKind::Expr { expr: self.expression(), alias: self.item_alias() };
        Item::new(self.range_from(start), kind)
    }

    fn unpivot(&mut self) -> Form {
        let includes_nulls = self.eat_any_keyword(&[K::INCLUDE, K::EXCLUDE]).map(|word| word == K::INCLUDE);
        if includes_nulls.is_some() {
            self.expect_keyword(K::NULLS);
        }
        self.parenthesized(|parser| {
            let values = parser.one_or_list(|parser| parser.name("a name for the values"));
            parser.expect_keyword(K::FOR);
            let label = parser.name("a name for the labels");
            parser.expect_keyword(K::IN);
            let groups = parser.parenthesized(|parser| parser.list(|parser| parser.unpivot_group(values.len())));
            Form::Unpivot(Box::new(Unpivot { includes_nulls, values, label, groups }))
        })
    }

    fn unpivot_group(&mut self, value_count: usize) -> UnpivotGroup {
        let start = self.start();
        let columns = self.one_or_list(Self::operand);
        let is_known = |column: &ExprId| !matches!(self.tree[*column].kind, ExprKind::Unknown);
        if columns.len() != value_count && columns.iter().all(is_known) {
            self.error(
                self.range_from(start),
                format!(
                    "each entry here needs as many columns as there are names before `FOR`, which is {value_count}"
                ),
            );
        }
        let needs_label = self.eat_keyword(K::AS);
        let label = self.literal();
        if needs_label && label.is_none() {
            self.expected("a string or a number");
        }
        UnpivotGroup { range: self.range_from(start), columns, label }
    }

    fn one_or_list<Node>(&mut self, mut element: impl FnMut(&mut Self) -> Node) -> Vec<Node> {
        if self.at(&T::LParen) { self.parenthesized(|parser| parser.list(element)) } else { vec![element(self)] }
    }

    fn match_recognize(&mut self, items: &mut Vec<Item>) -> Form {
        let keys = self.partition_by();
        items.extend(keys.iter().map(|&expr| Item::new(self.tree[expr].range, ItemKind::Expr { expr, alias: None })));
        let order_by = self.order_by();
        self.expect_phrase("MEASURES");
        items.extend(self.list(Self::aliased_expression));
        let overlaps =
            self.eat_choice(&[("AFTER MATCH SKIP TO NEXT ROW", true), ("AFTER MATCH SKIP PAST LAST ROW", false)]);
        self.expect_phrase("PATTERN");
        let pattern = self.parenthesized(Self::pattern);
        self.expect_phrase("DEFINE");
        let definitions = self.list(|parser| {
            let variable = parser.name("a variable of the pattern");
            parser.expect_keyword(K::AS);
            (variable, parser.expression())
        });
        let (partition_count, options) = (keys.len(), self.options());
        Form::MatchRecognize(Box::new(MatchRecognize {
            partition_count,
            order_by,
            overlaps,
            pattern,
            definitions,
            options,
        }))
    }
}
