//! `CREATE`, `ALTER`, `DROP`, `LOAD`, `EXPORT`, `GRANT` and their kin.

use super::types::TypeUse;
use super::*;
use crate::text::nearest;

const VERBS: &[(&str, Verb)] = &[
    ("CREATE OR REPLACE", Verb::CreateOrReplace),
    ("CREATE", Verb::Create),
    ("ALTER", Verb::Alter),
    ("DROP", Verb::Drop),
    ("UNDROP", Verb::Undrop),
    ("EXPORT", Verb::Export),
    ("LOAD DATA INTO", Verb::LoadInto),
    ("LOAD DATA OVERWRITE", Verb::LoadOverwrite),
];

/// Each comes before those that it starts with.
#[rustfmt::skip]
const OBJECTS: &[&str] = &[
    "TABLE FUNCTION", "TABLE METADATA", "TABLE", "VIEW", "MATERIALIZED VIEW", "EXTERNAL TABLE", "SNAPSHOT TABLE", "SCHEMA",
    "EXTERNAL SCHEMA", "FUNCTION", "AGGREGATE FUNCTION", "PROCEDURE", "ROW ACCESS POLICY", "ALL ROW ACCESS POLICIES",
    "SEARCH INDEX", "VECTOR INDEX", "MODEL", "DATA", "CAPACITY", "RESERVATION", "ASSIGNMENT", "PROJECT", "ORGANIZATION",
    "BI_CAPACITY",
];

/// A word that is nearly one of these is a slip, and no new feature of BigQuery.
const CLAUSE_WORDS: &[&str] = &["PARTITION", "CLUSTER", "OPTIONS", "RETURNS", "LANGUAGE", "SELECT"];

impl Parser<'_> {
    pub(super) fn ddl(&mut self) -> Option<StatementKind> {
        if let Some(word) = self.eat_any_keyword(&[K::GRANT, K::REVOKE]) {
            return Some(StatementKind::Grant(Box::new(self.grant(word == K::REVOKE))));
        }
        let verb = self.eat_choice(VERBS)?;
        let is_temporary = self.eat_any_keyword(&[K::TEMP, K::TEMPORARY]).is_some();
        let loads = matches!(verb, Verb::LoadInto | Verb::LoadOverwrite);
        let Some(object) = OBJECTS.iter().copied().find(|object| self.eat_phrase(object)).or(loads.then_some("TABLE"))
        else {
            self.unread_text();
            return Some(StatementKind::Unread);
        };
        let is_guarded = self.eat_phrase("IF NOT EXISTS") || self.eat_phrase("IF EXISTS");
        let has_name =
            !matches!(object, "DATA" | "ALL ROW ACCESS POLICIES" | "ORGANIZATION") && !self.at_keyword(K::SET);
        let name = if has_name { self.dotted_name("a name") } else { DottedName::new() };
        let elements = self.at(&T::LParen).then(|| self.elements());
        let mut ddl = Ddl { verb, is_temporary, object, is_guarded, name, elements, clauses: Vec::new() };
        while !self.at_end() {
            let clause = self.known_clause(&ddl).unwrap_or_else(|| self.unknown_clause());
            ddl.clauses.push(clause);
            if verb == Verb::Alter {
                self.eat(&T::Comma);
            }
        }
        Some(StatementKind::Ddl(Box::new(ddl)))
    }

    fn known_clause(&mut self, ddl: &Ddl) -> Option<DdlClause> {
        let action = (ddl.verb == Verb::Alter).then(|| self.alteration()).flatten().map(DdlClause::Action);
        let is_index = ddl.object.ends_with("INDEX");
        action
            .or_else(|| (is_index && self.at(&T::LParen)).then(|| self.index_columns()).flatten())
            .or_else(|| self.storage_clause())
            .or_else(|| self.access_clause())
            .or_else(|| self.routine_clause(ddl.object))
    }

    fn unknown_clause(&mut self) -> DdlClause {
        let start = self.start();
        if let Some(meant) = nearest(self.word(0), CLAUSE_WORDS) {
            self.expected(&if *meant == "SELECT" { "`AS`".to_owned() } else { format!("`{meant}`") });
        }
        self.unread_text();
        DdlClause::Unread(self.range_from(start))
    }

    fn storage_clause(&mut self) -> Option<DdlClause> {
        Some(if self.eat_keyword(K::LIKE) {
            DdlClause::Like(self.dotted_name("a table"))
        } else if self.eat_keyword(K::COPY) {
            DdlClause::Copy(self.dotted_name("a table"))
        } else if self.eat_keyword(K::CLONE) {
            DdlClause::Clone(self.dotted_name("a table"), self.system_time())
        } else if self.eat_phrase("DEFAULT COLLATE") {
            DdlClause::DefaultCollate(self.operand())
        } else if self.at_keyword(K::PARTITION) {
            DdlClause::PartitionBy(self.partition_by())
        } else if self.eat_phrase("CLUSTER BY") {
            DdlClause::ClusterBy(self.list(Self::expression))
        } else if self.eat_phrase("WITH PARTITION COLUMNS") {
            DdlClause::PartitionColumns(self.at(&T::LParen).then(|| self.elements()))
        } else if self.eat_phrase("FROM FILES") {
            DdlClause::FromFiles(self.settings())
        } else if self.eat_phrase("TRANSFORM") {
            DdlClause::Transform(self.parenthesized(Self::items))
        } else if self.eat_phrase("STORING") {
            DdlClause::Storing(self.column_list())
        } else if self.eat_keyword(K::CASCADE) {
            DdlClause::Cascade
        } else if self.eat_keyword(K::RESTRICT) {
            DdlClause::Restrict
        } else {
            DdlClause::Options(self.options()?)
        })
    }

    fn access_clause(&mut self) -> Option<DdlClause> {
        Some(if self.eat_keyword(K::ON) {
            DdlClause::On(self.dotted_name("a table"))
        } else if self.eat_phrase("GRANT TO") {
            DdlClause::GrantTo(self.bracketed_list(Self::expression))
        } else if self.eat_phrase("FILTER USING") {
            DdlClause::FilterUsing(self.parenthesized(Self::expression))
        } else if self.eat_phrase("WITH CONNECTION") {
            DdlClause::Connection((!self.eat_keyword(K::DEFAULT)).then(|| self.dotted_name("a connection")))
        } else {
            self.eat_phrase("REMOTE").then_some(DdlClause::Remote)?
        })
    }

    fn routine_clause(&mut self, object: &str) -> Option<DdlClause> {
        if self.eat_keyword(K::RETURNS) {
            Some(DdlClause::Returns(self.type_in(TypeUse::Definition)))
        } else if self.eat_keyword(K::LANGUAGE) {
            Some(DdlClause::Language(self.name("a language")))
        } else if self.at_keyword(K::BEGIN) {
            Some(DdlClause::Body(Box::new(self.statement())))
        } else if !self.at_keyword(K::AS) {
            self.eat_choice(&[("DETERMINISTIC", true), ("NOT DETERMINISTIC", false)]).map(DdlClause::Deterministic)
        } else if matches!(object, "FUNCTION" | "AGGREGATE FUNCTION" | "PROCEDURE") {
            self.advance();
            Some(DdlClause::AsExpr(self.operand()))
        } else {
            // A replica and some models are defined by what is no query.
            let is_other = self.is_word_among(1, &["REPLICA"]) || self.is_ahead(1, &T::LParen) && self.is_cte(2);
            (!is_other && self.eat_keyword(K::AS)).then(|| DdlClause::AsQuery(self.query()))
        }
    }

    /// Nothing for columns that have options of their own.
    fn index_columns(&mut self) -> Option<DdlClause> {
        let has_options = (0..self.closer_of(0)?).any(|ahead| matches!(self.keyword(ahead), K::OPTIONS));
        let columns = |parser: &mut Self| match parser.eat_phrase("ALL COLUMNS") {
            true => Vec::new(),
            false => parser.list(|parser| parser.name("a column name")),
        };
        (!has_options).then(|| DdlClause::IndexColumns(self.parenthesized(columns)))
    }

    fn alteration(&mut self) -> Option<Alteration> {
        Some(if self.eat_phrase("SET OPTIONS") {
            Alteration::SetOptions(self.settings())
        } else if self.eat_phrase("SET DEFAULT COLLATE") {
            Alteration::SetDefaultCollate(self.operand())
        } else if self.eat_phrase("ADD COLUMN") {
            Alteration::AddColumn { is_guarded: self.eat_phrase("IF NOT EXISTS"), column: self.column_definition() }
        } else if matches!(self.keyword(1), K::CONSTRAINT | K::PRIMARY | K::FOREIGN) && self.eat_keyword(K::ADD) {
            Alteration::AddConstraint(self.table_constraint()?)
        } else if self.eat_phrase("DROP COLUMN") {
            Alteration::DropColumn { is_guarded: self.eat_phrase("IF EXISTS"), name: self.name("a column name") }
        } else if self.eat_phrase("DROP PRIMARY KEY") {
            Alteration::DropConstraint { is_guarded: self.eat_phrase("IF EXISTS"), name: None }
        } else if self.eat_phrase("DROP CONSTRAINT") {
            Alteration::DropConstraint { is_guarded: self.eat_phrase("IF EXISTS"), name: Some(self.name("a name")) }
        } else if self.eat_phrase("RENAME TO") {
            Alteration::RenameTo(self.dotted_name("a name"))
        } else if self.eat_phrase("RENAME COLUMN") {
            let (is_guarded, old) = (self.eat_phrase("IF EXISTS"), self.name("a column name"));
            self.expect_keyword(K::TO);
            Alteration::RenameColumn { is_guarded, old, new: self.name("a new name") }
        } else {
            let is_guarded = self.eat_phrase("ALTER COLUMN").then(|| self.eat_phrase("IF EXISTS"))?;
            Alteration::AlterColumn { is_guarded, name: self.name("a column name"), change: self.column_change()? }
        })
    }

    fn column_change(&mut self) -> Option<ColumnChange> {
        if self.eat_phrase("SET OPTIONS") {
            Some(ColumnChange::SetOptions(self.settings()))
        } else if self.eat_phrase("SET DATA TYPE") {
            Some(ColumnChange::SetDataType(self.type_in(TypeUse::Definition)))
        } else if self.eat_phrase("SET DEFAULT") {
            Some(ColumnChange::SetDefault(self.expression()))
        } else if self.eat_phrase("DROP DEFAULT") {
            Some(ColumnChange::DropDefault)
        } else {
            self.eat_phrase("DROP NOT NULL").then_some(ColumnChange::DropNotNull)
        }
    }

    fn grant(&mut self, revokes: bool) -> Grant {
        let roles = self.list(|parser| parser.name("a role in backticks"));
        self.expect_keyword(K::ON);
        let object = OBJECTS.iter().copied().find(|object| self.eat_phrase(object)).unwrap_or_default();
        let name = self.dotted_name("a name");
        self.expect_keyword(if revokes { K::FROM } else { K::TO });
        Grant { revokes, roles, object, name, grantees: self.list(Self::expression) }
    }
}
