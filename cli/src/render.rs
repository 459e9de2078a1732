//! Draws the engine's diagnostics with miette. The text has colour, which [`tell`](crate::terminal::tell) strips unless
//! it goes to a terminal.

use std::fmt::{self, Display, Write};

use compose_engine::{Diagnostic, Place};
use miette::{
    GraphicalReportHandler, GraphicalTheme, LabeledSpan, MietteError, MietteSpanContents, SourceCode, SourceSpan,
    SpanContents, ThemeCharacters, ThemeStyles,
};

pub use miette::Severity;

pub fn diagnostics(diagnostics: &[Diagnostic], severity: Severity) -> String {
    let theme = GraphicalTheme { characters: ThemeCharacters::unicode(), styles: ThemeStyles::ansi() };
    // Lines are not wrapped, so that a name or a path can be searched for and copied.
    let handler = GraphicalReportHandler::new_themed(theme).with_wrap_lines(false).with_context_lines(0);
    let mut text = String::new();
    for diagnostic in diagnostics {
        _ = handler.render_report(&mut text, &Drawn::new(diagnostic, severity));
        if diagnostic.hint.is_none() {
            trail(diagnostic).for_each(|line| _ = writeln!(text, "  {}", printable(&line)));
        }
        text.push('\n');
    }
    text
}

fn trail(diagnostic: &Diagnostic) -> impl Iterator<Item = String> {
    diagnostic.trail.iter().map(|place| format!("reached from {place}"))
}

/// A diagnostic as miette wants it. Its source is the quoted lines end to end, each of which knows its file and number.
#[derive(Debug)]
struct Drawn<'a> {
    diagnostic: &'a Diagnostic,
    severity: Severity,
    message: String,
    quoted: Vec<Quoted<'a>>,
}

#[derive(Debug)]
struct Quoted<'a> {
    place: &'a Place,
    line: String,
    start: usize,
    label: LabeledSpan,
}

impl<'a> Drawn<'a> {
    fn new(diagnostic: &'a Diagnostic, severity: Severity) -> Drawn<'a> {
        let mut drawn = Drawn { diagnostic, severity, message: printable(&diagnostic.message), quoted: Vec::new() };
        let related = diagnostic.related.iter().map(|(place, what)| (place, Some(printable(what))));
        for (place, what) in diagnostic.place.iter().map(|place| (place, None)).chain(related) {
            match &place.excerpt {
                Some((line, meant)) => {
                    // A gap keeps miette from taking two lines for neighbours.
                    let start = drawn.quoted.last().map_or(0, |last| last.start + last.line.len() + 2);
                    let label = LabeledSpan::new(what, start + meant.start, meant.len());
                    drawn.quoted.push(Quoted { place, line: printable(line), start, label });
                }
                None => _ = write!(drawn.message, "\nat {place}{}", what.map_or(String::new(), |w| format!(": {w}"))),
            }
        }
        drawn
    }
}

/// Spells out the control characters in users' text, so that it stays on its line and cannot drive the terminal.
pub fn escaped(text: &str) -> String {
    if text.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return text.to_owned();
    }
    text.chars()
        .map(|c| if c.is_control() && c != '\t' { c.escape_debug().to_string() } else { c.to_string() })
        .collect()
}

/// Blanks out control characters, byte for byte: text from a file must not drive the terminal.
pub fn printable(text: &str) -> String {
    let is_control = |character: char| character.is_control() && !matches!(character, '\n' | '\t');
    if !text.contains(is_control) {
        return text.to_owned();
    }
    text.chars().map(|c| if is_control(c) { "?".repeat(c.len_utf8()) } else { c.to_string() }).collect()
}

impl Display for Drawn<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.message)
    }
}

impl std::error::Error for Drawn<'_> {}

impl miette::Diagnostic for Drawn<'_> {
    fn code(&self) -> Option<Box<dyn Display + '_>> {
        let level = if self.severity == Severity::Error { "error" } else { "warning" };
        Some(Box::new(format!("{level}[{}]", self.diagnostic.code)))
    }

    fn severity(&self) -> Option<Severity> {
        Some(self.severity)
    }

    fn help(&self) -> Option<Box<dyn Display + '_>> {
        let lines: Vec<String> = [self.diagnostic.hint.clone()?].into_iter().chain(trail(self.diagnostic)).collect();
        Some(Box::new(printable(&lines.join("\n"))))
    }

    fn source_code(&self) -> Option<&dyn SourceCode> {
        Some(self)
    }

    fn labels(&self) -> Option<Box<dyn Iterator<Item = LabeledSpan> + '_>> {
        Some(Box::new(self.quoted.iter().map(|quoted| quoted.label.clone())))
    }
}

impl SourceCode for Drawn<'_> {
    /// Refuses a span over two of the lines, so that miette draws each in a frame of its own.
    fn read_span(&self, span: &SourceSpan, _: usize, _: usize) -> Result<Box<dyn SpanContents<'_> + '_>, MietteError> {
        let holds = |quoted: &&Quoted| {
            quoted.start <= span.offset() && span.offset() + span.len() <= quoted.start + quoted.line.len()
        };
        let Quoted { place, line, start, .. } = self.quoted.iter().find(holds).ok_or(MietteError::OutOfBounds)?;
        let (name, whole) = (printable(&place.file), (*start, line.len()).into());
        Ok(Box::new(MietteSpanContents::new_named(name, line.as_bytes(), whole, place.line - 1, place.column - 1, 1)))
    }
}
