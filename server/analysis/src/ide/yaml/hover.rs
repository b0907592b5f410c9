use cortex_model::path::FilePath;
use cortex_model::project::schema::{Expected, Requirement, Shape};
use cortex_model::text::TextSize;
use cortex_model::workspace::Snapshot;
use itertools::Itertools;

use super::Place;
use crate::ide::{Hover, markdown};

pub(in crate::ide) fn hover(snapshot: &Snapshot, path: &FilePath, offset: TextSize) -> Option<Hover> {
    let place = Place::at(snapshot, path, offset)?;
    let markdown = known_key(place).or_else(|| choice(place)).or_else(|| name(place))?;
    Some(Hover { range: place.node.range(), markdown })
}

fn known_key(place: Place) -> Option<String> {
    let entry = place.node.owning_entry().filter(|_| place.node.is_key())?;
    let Expected { key, shape, .. } = place.expected()?.value(entry)?;
    let key = key?;
    let facts = [
        (!matches!(shape, Shape::Any | Shape::Forbidden(_))).then(|| shape.description()),
        (key.presence == Requirement::Required).then_some("required"),
    ];
    let heading = std::iter::once(format!("**{}**", key.name).as_str()).chain(facts.into_iter().flatten()).join(" · ");
    let shape = if let Shape::List(item) = shape { item } else { shape };
    let choices = shape.choices().iter().map(|choice| format!("- `{}`: {}", choice.value, choice.meaning)).join("\n");
    Some(format!("{heading}\n\n{}\n\n{choices}", key.meaning).trim_end().to_owned())
}

fn choice(place: Place) -> Option<String> {
    let choice = place.expected()?.shape.choices().iter().find(|choice| choice.value == place.node.scalar())?;
    Some(format!("`{}`: {}", choice.value, choice.meaning))
}

fn name(place: Place) -> Option<String> {
    let described = place.meanings().into_iter().find_map(|meaning| Some((meaning.name, meaning.description?)));
    described.map(|(name, description)| format!("{}: {}", markdown::code(&name), markdown::text(&description)))
}
