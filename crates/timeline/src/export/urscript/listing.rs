//! The program's text as it grows, and the warnings about it.

use super::UrScript;

#[derive(Default)]
pub struct Listing {
    text: String,
    depth: usize,
    /// Whether the innermost block has no statement yet.
    is_bare: bool,
    warnings: Vec<String>,
    /// What warnings are about.
    pub step: Option<String>,
}

impl Listing {
    fn write(&mut self, line: &str) {
        self.text += &format!("{}{line}\n", "  ".repeat(self.depth));
    }

    pub fn line(&mut self, statement: impl AsRef<str>) {
        self.write(statement.as_ref());
        self.is_bare = false;
    }

    /// Only printable ASCII gets through, so no text can end the comment.
    pub fn comment(&mut self, text: &str) {
        let plain = |letter| if matches!(letter, ' '..='~') && letter != '\\' { letter } else { '?' };
        self.write(&format!("# {}", text.chars().map(plain).collect::<String>()));
    }

    /// A warning is a comment too, for whoever has only the program.
    pub fn warn(&mut self, text: &str) {
        let warning = self.blame(text);
        if self.warnings.last() != Some(&warning) {
            self.comment(&format!("Warning: {text}"));
            self.warnings.push(warning);
        }
    }

    pub fn blame(&self, text: &str) -> String {
        self.step.as_ref().map_or_else(|| text.to_owned(), |step| format!("step {step:?}: {text}"))
    }

    pub fn open(&mut self, heading: impl AsRef<str>) {
        self.line(heading);
        (self.depth, self.is_bare) = (self.depth + 1, true);
    }

    /// Opens one arm of an if-chain, which a single [`Self::close`] ends.
    pub fn branch(&mut self, is_first: bool, condition: Option<&str>) {
        if !is_first {
            self.leave();
        }
        self.open(match (is_first, condition) {
            (true, _) => format!("if {}:", condition.unwrap_or("True")),
            (false, Some(condition)) => format!("elif {condition}:"),
            (false, None) => "else:".into(),
        });
    }

    pub fn close(&mut self) {
        self.leave();
        self.line("end");
    }

    fn leave(&mut self) {
        if self.is_bare {
            self.line("sync()");
        }
        self.depth -= 1;
    }

    pub fn finish(self) -> UrScript {
        UrScript { script: self.text, warnings: self.warnings }
    }
}
