//! The pieces of Markdown that reports share.

/// Users' text, made safe for the middle of a line or a table's cell.
pub fn escaped(text: &str) -> String {
    let letters: Vec<_> = text.chars().map(|letter| if letter.is_control() { ' ' } else { letter }).collect();
    let is_word = |index: usize| letters.get(index).is_some_and(|letter| letter.is_alphanumeric());
    let mut safe = String::new();
    for (index, letter) in letters.iter().enumerate() {
        // An underscore within a word is no emphasis.
        let is_inert = *letter == '_' && is_word(index.wrapping_sub(1)) && is_word(index + 1);
        if r"\`*_[]<>|&~#$".contains(*letter) && !is_inert {
            safe.push('\\');
        }
        safe.push(*letter);
    }
    safe
}

/// Writes a blank line and a table, or nothing if there are no rows.
pub fn table<const N: usize>(headings: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let body: String = rows.map(|cells| format!("| {} |\n", cells.join(" | "))).collect();
    if body.is_empty() {
        body
    } else {
        format!("\n| {} |\n|{}\n{body}", headings.join(" | "), "---|".repeat(N))
    }
}
