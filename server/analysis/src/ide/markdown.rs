//! Users' text, written into Markdown so that it comes out unchanged.

/// Prose, on one line.
pub(super) fn text(plain: &str) -> String {
    let mut escaped = String::new();
    for character in plain.trim().chars() {
        if "\\`*_[]<>&#|~".contains(character) {
            escaped.push('\\');
        }
        escaped.push(if character.is_control() { ' ' } else { character });
    }
    escaped
}

/// A name or expression within a sentence.
pub(super) fn code(plain: &str) -> String {
    let longest_run = longest_run(plain);
    let (fence, gap) = ("`".repeat(longest_run + 1), if longest_run > 0 { " " } else { "" });
    format!("{fence}{gap}{}{gap}{fence}", plain.replace(char::is_control, " "))
}

pub(super) fn code_block(language: &str, plain: &str) -> String {
    let fence = "`".repeat(longest_run(plain).max(2) + 1);
    format!("{fence}{language}\n{plain}\n{fence}")
}

/// The most backticks in a row.
fn longest_run(plain: &str) -> usize {
    plain.split(|character| character != '`').map(str::len).max().unwrap_or(0)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn markup_in_users_text_is_inert() {
        assert_eq!(text("<b>[a](x)\n*b*"), r"\<b\>\[a\](x) \*b\*");
        assert_eq!(code("a`b"), "`` a`b ``");
    }
}
