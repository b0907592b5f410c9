//! Dataform's SQLX, for tree-sitter. `grammar.js` describes the nodes.

use tree_sitter_language::LanguageFn;

unsafe extern "C" {
    fn tree_sitter_sqlx() -> *const ();
}

// SAFETY: the tree-sitter CLI generated this function.
pub const LANGUAGE: LanguageFn = unsafe { LanguageFn::from_raw(tree_sitter_sqlx) };

#[cfg(test)]
mod tests {
    use tree_sitter::{InputEdit, Node, Parser, Point, Tree};

    #[test]
    fn any_text_parses_without_errors() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..3000 {
            let text = random_text(&mut random, 30);
            let tree = parse(&text, None);
            assert!(!tree.root_node().has_error(), "{text:?}");
            assert_eq!(tree.root_node().end_byte(), text.len(), "{text:?}");
        }
    }

    #[test]
    fn reparsing_equals_parsing_afresh() {
        let mut random = fastrand::Rng::with_seed(2);
        for _ in 0..3000 {
            let [before, removed, inserted, after] = [15, 2, 2, 15].map(|pieces| random_text(&mut random, pieces));
            let (old, new) = (format!("{before}{removed}{after}"), format!("{before}{inserted}{after}"));
            let (old_end, new_end) = (old.len() - after.len(), new.len() - after.len());
            let mut tree = parse(&old, None);
            tree.edit(&InputEdit {
                start_byte: before.len(),
                old_end_byte: old_end,
                new_end_byte: new_end,
                start_position: end_of(&before),
                old_end_position: end_of(&old[..old_end]),
                new_end_position: end_of(&new[..new_end]),
            });
            let [reparsed, fresh] = [Some(&tree), None].map(|tree| outline(parse(&new, tree).root_node()));
            assert_eq!(reparsed, fresh, "{old:?} became {new:?}");
        }
    }

    #[test]
    fn deep_nesting_stays_flat() {
        let text = format!("SELECT {}1{} AS a", "${`".repeat(50_000), "`}".repeat(50_000));
        assert_eq!(
            parse(&text, None).root_node().to_sexp(),
            "(source_file (sql_text) (interpolation (javascript)) (sql_text))"
        );
    }

    fn parse(text: &str, old: Option<&Tree>) -> Tree {
        let mut parser = Parser::new();
        parser.set_language(&super::LANGUAGE.into()).unwrap();
        parser.parse(text, old).unwrap()
    }

    fn random_text(random: &mut fastrand::Rng, most_pieces: usize) -> String {
        let pieces = "config {|js {|pre_operations {|input \"a\"|, \"b\"| {|${|$|{|}|}|'|\"|'''|\"\"\"|`|\\|-|--|---\
                      |/*|*/|//|\n|\r\n| |a|é|\0";
        let pieces: Vec<_> = pieces.split('|').collect();
        (0..random.usize(..=most_pieces)).map(|_| pieces[random.usize(..pieces.len())]).collect()
    }

    fn end_of(text: &str) -> Point {
        let line_start = text.rfind('\n').map_or(0, |index| index + 1);
        Point::new(text.matches('\n').count(), text.len() - line_start)
    }

    fn outline(node: Node) -> String {
        let children: String = node.children(&mut node.walk()).map(outline).collect();
        format!("({} {:?} {children})", node.kind(), node.byte_range())
    }
}
