//! Takes a command line as kustomize's parser does, and spells it as clap wants it.
//!
//! In Go a flag may come before its command, a value may start with a dash, and a switch takes `=1` or `=False`. These
//! rules read clap's definitions, so they hold for every command. A word that they do not know is left for clap to refuse.

use std::ffi::{OsStr, OsString};

use clap::error::ErrorKind;
use clap::{Arg, Command};

/// The flags for which kustomize takes an empty value to mean the default.
const MAY_BE_EMPTY: [&str; 3] = ["behavior", "load-restrictor", "output"];

/// A command line, without the program's name.
pub struct Line {
    /// The words that name the command, such as `edit set image`.
    pub names: Vec<OsString>,
    rest: Vec<OsString>,
    flags: Vec<Arg>,
}

/// A word for clap, with the flag that it gives.
type Spelled<'a> = (Option<&'a Arg>, OsString);

impl Line {
    pub fn new(mut command: Command, mut rest: Vec<OsString>) -> Line {
        let mut flags: Vec<Arg> = command.get_arguments().cloned().collect();
        let mut names = Vec::new();
        while let Some(index) = first_operand(&rest, &flags)
            && let Some(inner) = command.find_subcommand(&rest[index])
        {
            command = inner.clone();
            command.build();
            names.push(rest.remove(index));
        }
        flags.extend(command.get_arguments().cloned());
        Line { names, rest, flags }
    }

    /// Puts those of `COMPOSE_FLAGS` first that the command takes.
    pub fn with_environment(mut self) -> Result<Line, clap::Error> {
        if self.flags.iter().any(|flag| flag.get_long() == Some("load-restrictor")) {
            let mut words = super::environment::words()?;
            words.retain(|word| word.to_str().is_some_and(|word| self.flags_in(word).is_some()));
            self.rest.splice(..0, words);
        }
        Ok(self)
    }

    /// The command's names, and then its arguments.
    pub fn words(&self) -> Result<Vec<OsString>, clap::Error> {
        let mut spelled: Vec<Spelled> = Vec::new();
        let mut rest = self.rest.iter();
        while let Some(word) = rest.next() {
            if word == "--" {
                spelled.extend([word].into_iter().chain(rest).map(|word| (None, word.clone())));
                break;
            }
            let Some(flags) = word.to_str().and_then(|word| self.flags_in(word)) else {
                spelled.push((None, word.clone()));
                continue;
            };
            for (flag, name, value) in flags {
                let word = match flag.get_action().takes_values() {
                    true => option(flag, name, value.map(OsStr::new).or_else(|| rest.next().map(OsString::as_os_str))),
                    false => is_on(&name, value)?.then(|| name.into()),
                };
                match word {
                    Some(word) => spelled.push((Some(flag), word)),
                    None => spelled.retain(|(earlier, _)| *earlier != Some(flag)),
                }
            }
        }
        Ok(self.names.iter().cloned().chain(spelled.into_iter().map(|(_, word)| word)).collect())
    }

    /// The flags in one word, such as `-qo=FILE`, each with its name and any value that is joined to it.
    fn flags_in<'w>(&self, word: &'w str) -> Option<Vec<(&Arg, String, Option<&'w str>)>> {
        if let Some(long) = word.strip_prefix("--") {
            let (name, value) = long.split_once('=').map_or((long, None), |(name, value)| (name, Some(value)));
            let flag = self.flags.iter().find(|flag| flag.get_long() == Some(name))?;
            return Some(vec![(flag, format!("--{name}"), value)]);
        }
        let (mut letters, mut found) = (word.strip_prefix('-')?.chars(), Vec::new());
        loop {
            let letter = letters.next()?;
            let flag = self.flags.iter().find(|flag| flag.get_short() == Some(letter))?;
            let after = letters.as_str();
            let value = match after.strip_prefix('=') {
                Some(value) if !value.is_empty() => Some(value),
                _ => Some(after).filter(|after| !after.is_empty() && flag.get_action().takes_values()),
            };
            found.push((flag, format!("-{letter}"), value));
            if value.is_some() || after.is_empty() {
                return Some(found);
            }
        }
    }
}

/// The first word that is neither a flag nor its value. The command is not known yet, so any flag but the `global` ones
/// is taken to have a value.
fn first_operand(words: &[OsString], global: &[Arg]) -> Option<usize> {
    let mut words = words.iter().map(|word| word.to_string_lossy()).enumerate();
    while let Some((index, word)) = words.next() {
        let is_followed_by_value = match word.strip_prefix("--") {
            Some("") => return None,
            Some(name) => global.iter().all(|flag| flag.get_long() != Some(name)),
            None if word.starts_with('-') => word.len() == 2,
            None => return Some(index),
        };
        if is_followed_by_value && !word.contains('=') {
            words.next();
        }
    }
    None
}

/// A flag with its value, or `None` if that asks for the default.
fn option(flag: &Arg, name: String, value: Option<&OsStr>) -> Option<OsString> {
    let Some(value) = value else { return Some(name.into()) };
    let is_default = value.is_empty() && flag.get_long().is_some_and(|long| MAY_BE_EMPTY.contains(&long));
    (!is_default).then(|| [name.as_ref(), value].join(OsStr::new("=")))
}

fn is_on(name: &str, value: Option<&str>) -> Result<bool, clap::Error> {
    match value {
        None | Some("1" | "t" | "T" | "true" | "True" | "TRUE") => Ok(true),
        Some("0" | "f" | "F" | "false" | "False" | "FALSE") => Ok(false),
        Some(value) => {
            let message = format!("invalid value '{value}' for '{name}': write 'true' or 'false'\n");
            Err(clap::Error::raw(ErrorKind::InvalidValue, message))
        }
    }
}
