//! The txtar format: a comment, then sections that each open with a line `-- NAME --`.

use std::fmt::{self, Display};

#[derive(Clone, Default)]
pub struct Archive {
    pub comment: String,
    pub sections: Vec<(String, String)>,
}

impl Archive {
    pub fn parse(text: &str) -> Archive {
        let mut archive = Archive::default();
        for line in text.split_inclusive('\n') {
            match line.trim_end().strip_prefix("-- ").and_then(|rest| rest.strip_suffix(" --")) {
                Some(name) => archive.sections.push((name.trim().to_owned(), String::new())),
                None => archive.sections.last_mut().map_or(&mut archive.comment, |last| &mut last.1).push_str(line),
            }
        }
        archive
    }

    pub fn get(&self, name: &str) -> Option<&str> {
        self.sections.iter().find(|section| section.0 == name).map(|section| section.1.as_str())
    }

    /// The sections whose names start with `prefix`, without it.
    pub fn below(&self, prefix: &str) -> Vec<(&str, &str)> {
        self.sections.iter().filter_map(|(name, text)| Some((name.strip_prefix(prefix)?, text.as_str()))).collect()
    }
}

impl Display for Archive {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str(&self.comment)?;
        self.sections.iter().try_for_each(|(name, text)| write!(formatter, "-- {name} --\n{}", terminated(text)))
    }
}

/// A section cannot end in the middle of a line.
pub fn terminated(text: &str) -> String {
    if text.is_empty() || text.ends_with('\n') { text.to_owned() } else { format!("{text}\n") }
}
