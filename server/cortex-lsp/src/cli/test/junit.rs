//! JUnit XML, with a suite for each file.

use std::io;

use cortex_runner::Status;
use itertools::Itertools;
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

use super::report::TestEntry;

pub fn report(entries: &[TestEntry]) -> anyhow::Result<String> {
    let mut writer = Writer::new_with_indent(Vec::new(), b' ', 2);
    writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let totals = attributes(crate::NAME, entries);
    writer.create_element("testsuites").with_attributes(borrowed(&totals)).write_inner_content(|writer| {
        entries.chunk_by(|left, right| left.path == right.path).try_for_each(|entries| suite(writer, entries))
    })?;
    Ok(String::from_utf8(writer.into_inner())? + "\n")
}

fn suite(writer: &mut Writer<Vec<u8>>, entries: &[TestEntry]) -> io::Result<()> {
    let totals = attributes(&entries[0].path, entries);
    let suite = writer.create_element("testsuite").with_attributes(borrowed(&totals));
    suite.write_inner_content(|writer| entries.iter().try_for_each(|entry| case(writer, entry))).map(drop)
}

fn case(writer: &mut Writer<Vec<u8>>, entry: &TestEntry) -> io::Result<()> {
    let names = [("name", entry.name.as_str()), ("classname", &entry.table), ("file", &entry.path)]
        .map(|(key, it)| (key, legal(it)));
    let case = writer.create_element("testcase").with_attributes(borrowed(&names));
    let Some((tag, fault)) = tag(entry).zip(entry.fault()) else { return case.write_empty().map(drop) };
    let outcome = |writer: &mut Writer<Vec<u8>>| {
        let element = writer.create_element(tag).with_attribute(("message", legal(&fault.message).as_str()));
        element.write_text_content(BytesText::new(&legal(&entry.message))).map(drop)
    };
    case.write_inner_content(outcome).map(drop)
}

fn tag(entry: &TestEntry) -> Option<&'static str> {
    match entry.status {
        Status::Passed => None,
        _ if !entry.fails_command() => Some("skipped"),
        Status::Failed => Some("failure"),
        Status::NotRun => Some("error"),
    }
}

fn attributes(name: &str, entries: &[TestEntry]) -> Vec<(&'static str, String)> {
    let counts = entries.iter().filter_map(tag).counts();
    let tags = [("failures", "failure"), ("errors", "error"), ("skipped", "skipped")];
    let counts = tags.map(|(key, tag)| (key, counts.get(tag).copied().unwrap_or(0).to_string()));
    [("name", legal(name)), ("tests", entries.len().to_string())].into_iter().chain(counts).collect()
}

fn borrowed<'a>(attributes: &'a [(&'static str, String)]) -> impl Iterator<Item = (&'a str, &'a str)> {
    attributes.iter().map(|(key, value)| (*key, value.as_str()))
}

/// XML cannot hold most control characters, even escaped.
fn legal(text: &str) -> String {
    text.replace(|it: char| it.is_control() && it != '\n' || matches!(it, '\u{fffe}' | '\u{ffff}'), " ")
}
