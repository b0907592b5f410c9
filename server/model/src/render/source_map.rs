//! From rendered SQL back to what the author typed, and forth.
//!
//! The SQL is made of *runs*, each the value of one template, string literal or SQLX statement. A run is a row of
//! pieces, and a piece that is a `${…}` may hold further runs.

use crate::syntax::script::Quoting;
use crate::text::{TextRange, TextSize};

#[derive(Debug, Default)]
pub struct SourceMap {
    pub(super) runs: Vec<Run>,
    /// What to blame for text that no run explains.
    pub(super) fallback: TextRange,
}

#[derive(Debug)]
pub(super) struct Run {
    pub sql: TextRange,
    pub quoting: Quoting,
    pub pieces: Vec<Piece>,
}

#[derive(Debug)]
pub(super) struct Piece {
    pub sql: TextRange,
    pub source: TextRange,
    pub kind: PieceKind,
}

#[derive(Debug)]
pub(super) enum PieceKind {
    /// The same bytes on both sides.
    Text,
    /// An escape sequence or a CRLF, of which only the ends correspond.
    Escape,
    /// A `${…}`, or text that a call of `replace` swapped for another.
    Interpolation(Vec<Run>),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Mapped {
    pub range: TextRange,
    /// Whether the author typed this very text. If not, `range` holds the `${…}` that produced some of it.
    pub exact: bool,
}

/// Source text that an edit may replace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Editable {
    pub range: TextRange,
    pub quoting: Quoting,
}

/// The neighbour that an insertion stays next to, where an empty `${…}` leaves a choice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Side {
    Left,
    Right,
}

impl SourceMap {
    /// The narrowest source text that accounts for `sql`.
    pub fn to_source(&self, sql: TextRange) -> Mapped {
        if sql.is_empty() {
            let typed = self.runs_around(sql).find_map(|run| run.span(sql).filter(|_| run.is_typed(sql)));
            if let Some(range) = typed {
                return Mapped { range, exact: true };
            }
        }
        match self.runs_around(sql).last() {
            Some(run) => Mapped { range: run.cover(sql), exact: run.is_typed(sql) },
            None => Mapped { range: self.across_runs(sql), exact: false },
        }
    }

    /// The innermost source text that yields `sql` and nothing else. It may hold whole interpolations.
    pub fn editable(&self, sql: TextRange) -> Option<Editable> {
        self.editables(sql).last()
    }

    /// Every such text, outermost first: a whole `${…}` comes before the literal inside it that gave all its value.
    pub fn editables(&self, sql: TextRange) -> impl Iterator<Item = Editable> {
        self.runs_around(sql).filter_map(move |run| Some(Editable { range: run.span(sql)?, quoting: run.quoting }))
    }

    /// Where to type so that the text lands at `sql`. At the edge of a `${…}`, that is outside it.
    pub fn insertion_point(&self, sql: TextSize, side: Side) -> Option<Editable> {
        self.runs_around(TextRange::empty(sql))
            .find_map(|run| Some(Editable { range: TextRange::empty(run.point(sql, side)?), quoting: run.quoting }))
    }

    /// Where the text typed at `source` lands, in order. A helper may repeat its argument, and `when` may drop it.
    pub fn to_sql(&self, source: TextSize) -> Vec<TextSize> {
        let mut found = Vec::new();
        visit(&self.runs, &mut |piece| {
            let is_interpolation = matches!(piece.kind, PieceKind::Interpolation(_));
            if source == piece.source.end() {
                found.push(piece.sql.end());
            } else if source == piece.source.start() || (piece.source.contains(source) && !is_interpolation) {
                let is_text = matches!(piece.kind, PieceKind::Text);
                found.push(piece.sql.start() + if is_text { source - piece.source.start() } else { 0.into() });
            }
        });
        found.sort_unstable();
        found.dedup();
        found
    }

    /// Each stretch that has the same bytes in the SQL and in the source, as `(sql, source)`, in SQL order.
    pub fn verbatim(&self) -> Vec<(TextRange, TextRange)> {
        let mut found = Vec::new();
        visit(&self.runs, &mut |piece| {
            if matches!(piece.kind, PieceKind::Text) {
                found.push((piece.sql, piece.source));
            }
        });
        found
    }

    /// Each `${…}` that is typed within `source`, as often as it was printed.
    pub fn interpolations_in(&self, source: TextRange) -> Vec<TextRange> {
        let mut found = Vec::new();
        visit(&self.runs, &mut |piece| {
            if matches!(piece.kind, PieceKind::Interpolation(_)) && source.contains_range(piece.source) {
                found.push(piece.source);
            }
        });
        found
    }

    /// The runs that hold all of `sql`, outermost first.
    fn runs_around(&self, sql: TextRange) -> impl Iterator<Item = &Run> {
        std::iter::successors(run_around(&self.runs, sql), move |run| {
            run.touching(sql).iter().find_map(|piece| match &piece.kind {
                PieceKind::Interpolation(runs) => run_around(runs, sql),
                PieceKind::Text | PieceKind::Escape => None,
            })
        })
    }

    /// Concatenated SQL has several outermost runs; the first that `sql` reaches stands for it.
    fn across_runs(&self, sql: TextRange) -> TextRange {
        let reached = self.runs.get(self.runs.partition_point(|run| run.sql.end() <= sql.start()));
        reached.and_then(|run| Some(run.cover(run.sql.intersect(sql)?))).unwrap_or(self.fallback)
    }
}

impl Run {
    /// The pieces that share a byte with `sql`, or an end if it is empty.
    fn touching(&self, sql: TextRange) -> &[Piece] {
        let slack = TextSize::from(u32::from(sql.is_empty()));
        let first = self.pieces.partition_point(|piece| piece.sql.end() + slack <= sql.start());
        let after = self.pieces.partition_point(|piece| piece.sql.start() < sql.end() + slack);
        &self.pieces[first..after.max(first)]
    }

    fn is_typed(&self, sql: TextRange) -> bool {
        let mut typed = self.touching(sql).iter().map(|piece| !matches!(piece.kind, PieceKind::Interpolation(_)));
        if sql.is_empty() { typed.any(|typed| typed) } else { typed.all(|typed| typed) && self.span(sql).is_some() }
    }

    fn point(&self, sql: TextSize, side: Side) -> Option<TextSize> {
        let mut points = self.touching(TextRange::empty(sql)).iter().filter_map(|piece| piece.point(sql, side));
        match side {
            Side::Left => points.next(),
            Side::Right => points.next_back(),
        }
    }

    fn span(&self, sql: TextRange) -> Option<TextRange> {
        if sql.is_empty() {
            return self.point(sql.start(), Side::Left).map(TextRange::empty);
        }
        // A SQLX block in the middle of a statement is in the source and in no piece; an edit must not swallow it.
        let is_unbroken = self.touching(sql).windows(2).all(|pair| pair[0].source.end() == pair[1].source.start());
        let (start, end) = (self.point(sql.start(), Side::Right)?, self.point(sql.end(), Side::Left)?);
        is_unbroken.then(|| TextRange::new(start, end))
    }

    /// Like `span`, but an end inside a piece that cannot be split takes all of that piece.
    fn cover(&self, sql: TextRange) -> TextRange {
        let touching = self.touching(sql);
        let (Some(first), Some(last)) = (touching.first(), touching.last()) else {
            return self.pieces.first().map_or_else(TextRange::default, |piece| piece.source);
        };
        let start = first.point(sql.start(), Side::Left).unwrap_or(first.source.start());
        let end = last.point(sql.end(), Side::Right).unwrap_or(last.source.end());
        TextRange::new(start, end.max(start))
    }
}

impl Piece {
    fn point(&self, sql: TextSize, side: Side) -> Option<TextSize> {
        match (sql == self.sql.start(), sql == self.sql.end(), side) {
            (true, false, _) | (true, true, Side::Left) => Some(self.source.start()),
            (_, true, _) => Some(self.source.end()),
            _ => matches!(self.kind, PieceKind::Text).then(|| self.source.start() + (sql - self.sql.start())),
        }
    }
}

fn run_around(runs: &[Run], sql: TextRange) -> Option<&Run> {
    runs.get(runs.partition_point(|run| run.sql.end() < sql.end())).filter(|run| run.sql.contains_range(sql))
}

fn visit(runs: &[Run], visitor: &mut impl FnMut(&Piece)) {
    for piece in runs.iter().flat_map(|run| &run.pieces) {
        visitor(piece);
        if let PieceKind::Interpolation(inner) = &piece.kind {
            visit(inner, visitor);
        }
    }
}
