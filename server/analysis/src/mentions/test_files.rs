//! The tables and columns that test files name.

use cortex_model::files::File;
use cortex_model::test_files::{TestFile, WrittenRows};
use cortex_model::text::{Location, TextRange};
use cortex_model::workspace::Snapshot;
use itertools::Itertools;

use super::{Product, Search, Stored, Subject};

pub struct TestMention {
    pub location: Location,
    pub subject: Subject,
    /// For a column of a CSV or XLSX file, that file. The location is then that of the file's name.
    pub sheet: Option<String>,
}

impl Search<'_> {
    pub fn in_tests(&self, snapshot: &Snapshot) -> Vec<TestMention> {
        let files = snapshot.test_files().filter(|_| !self.is_local());
        let mentions = files.flat_map(|file| test_mentions(snapshot, file, &|name| self.is_named(name)));
        mentions.filter(|mention| self.includes(&mention.subject)).unique_by(|it| it.location.clone()).collect()
    }
}

/// The tables under `given`, and the columns of rows. Each comes once for each table that it may mean.
pub fn test_mentions(snapshot: &Snapshot, file: &File, is_wanted: &dyn Fn(&str) -> bool) -> Vec<TestMention> {
    let may_name =
        |node: cortex_model::syntax::yaml::Node| is_wanted(node.scalar()) || !node.is_key() && is_sheet(node.scalar());
    let read =
        (snapshot.is_test_file(file) && file.yaml().nodes().any(may_name)).then(|| TestFile::read(snapshot, file));
    let Some(read) = read.flatten() else { return Vec::new() };
    let mention =
        |range: TextRange, subject, sheet| TestMention { location: Location::new(&file.path, range), subject, sheet };
    let columns = |rows: &WrittenRows, table: &Stored| {
        let cells = rows.rows.iter().flat_map(|row| row.cells.iter().map(move |cell| (row, cell)));
        let cells =
            cells.filter(|(_, cell)| is_wanted(&cell.column)).unique_by(|(_, cell)| (cell.column_range, &cell.column));
        let sheet = |place: &String| place.split(", row").next().unwrap_or_default().to_owned();
        cells
            .map(|(row, it)| {
                mention(
                    it.column_range,
                    Subject::column(table.clone(), &it.column),
                    row.place_in_sheet.as_ref().map(sheet),
                )
            })
            .collect_vec()
    };

    let mut found = Vec::new();
    for table in &read.tested {
        let (own, sources) = (Stored::Product(Product::of(table.view(snapshot))), table.sources(snapshot));
        for step in read.tests.iter().flat_map(|test| &test.steps) {
            found.extend(step.expect.iter().flat_map(|rows| columns(rows, &own)));
            for (rows, source) in
                step.given.iter().filter_map(|rows| Some((rows, sources.iter().find(|it| it.is_called(&rows.name))?)))
            {
                let source = Stored::of(&source.table);
                found.extend(columns(rows, &source));
                found.extend(is_wanted(&rows.name).then(|| mention(rows.range, Subject::Table(source), None)));
            }
        }
    }
    found
}

fn is_sheet(text: &str) -> bool {
    let extension = text.rsplit_once('.').map_or("", |(_, extension)| extension);
    cortex_model::project::layout::SHEET_EXTENSIONS.iter().any(|known| known.eq_ignore_ascii_case(extension))
}
