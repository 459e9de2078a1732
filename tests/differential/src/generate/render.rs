//! Writes a value as YAML or JSON in a random style. Every style keeps the value's meaning.

use std::fmt::Write;

use serde_json::{Map, Value};

use super::dice::Dice;

/// Starts a string that is written as it stands, so that a value can be `0755` or `!!str 1`.
const VERBATIM: char = '\0';

pub(super) fn verbatim(text: &str) -> Value {
    Value::String(format!("{VERBATIM}{text}"))
}

/// The text of a value that every reader takes for a string.
pub(super) fn as_text(value: &Value) -> Option<&str> {
    value.as_str().filter(|text| !text.starts_with(VERBATIM))
}

/// One YAML document, with a final newline.
pub(super) fn yaml(dice: &Dice, value: &Value) -> String {
    let mut writer = Writer::new(dice, dice.chance(15));
    writer.block(value, 0, false);
    writer.out
}

/// One YAML document for a reader that refuses a key which overrides a merged one. Few documents have such a key.
pub(super) fn strict_yaml(dice: &Dice, value: &Value) -> String {
    let mut writer = Writer { overrides_merged_keys: dice.chance(10), ..Writer::new(dice, dice.chance(15)) };
    writer.block(value, 0, false);
    writer.out
}

/// One YAML document without anchors.
pub(super) fn yaml_without_anchors(dice: &Dice, value: &Value) -> String {
    let mut writer = Writer::new(dice, false);
    writer.block(value, 0, false);
    writer.out
}

pub(super) fn json(dice: &Dice, value: &Value) -> String {
    let value = resolve_verbatim(value);
    if dice.chance(50) { format!("{value:#}\n") } else { format!("{value}\n") }
}

fn resolve_verbatim(value: &Value) -> Value {
    match value {
        Value::Array(items) => items.iter().map(resolve_verbatim).collect(),
        Value::Object(map) => map.iter().map(|(key, value)| (key, resolve_verbatim(value))).collect(),
        _ => match value.as_str().and_then(|text| text.strip_prefix(VERBATIM)) {
            Some(text) => serde_json::from_str(text).unwrap_or_else(|_| text.into()),
            None => value.clone(),
        },
    }
}

struct Writer<'a> {
    dice: &'a Dice,
    out: String,
    step: usize,
    flow_percent: u32,
    shuffles_keys: bool,
    uses_anchors: bool,
    overrides_merged_keys: bool,
    anchored: Vec<&'a Map<String, Value>>,
}

impl<'a> Writer<'a> {
    fn new(dice: &'a Dice, uses_anchors: bool) -> Self {
        let (step, flow_percent) = (dice.pick(&[2, 2, 2, 4]), dice.pick(&[0, 0, 10, 30]));
        let shuffles_keys = dice.chance(20);
        Self {
            dice,
            out: String::new(),
            step,
            flow_percent,
            shuffles_keys,
            uses_anchors,
            overrides_merged_keys: true,
            anchored: Vec::new(),
        }
    }

    /// Writes a collection at column `indent`. `continues` says that its first line is already indented.
    fn block(&mut self, value: &'a Value, indent: usize, mut continues: bool) {
        let mut start_line = |out: &mut String| {
            if !std::mem::take(&mut continues) {
                out.push_str(&" ".repeat(indent));
            }
        };
        match value {
            Value::Object(map) if !map.is_empty() => {
                let mut entries: Vec<_> = map.iter().collect();
                if self.shuffles_keys {
                    self.dice.shuffle(&mut entries);
                }
                for (key, value) in entries {
                    start_line(&mut self.out);
                    let key = if is_plain(key) { key.clone() } else { self.inline_string(key) };
                    self.out += &(key + ":");
                    self.child(value, indent, false);
                }
            }
            Value::Array(items) if !items.is_empty() => {
                for item in items {
                    start_line(&mut self.out);
                    self.out.push('-');
                    self.child(item, indent, true);
                }
            }
            _ => self.out += &(self.flow(value) + "\n"),
        }
    }

    /// Writes what follows a `key:` or `-` that stands at column `indent`.
    fn child(&mut self, value: &'a Value, indent: usize, in_list: bool) {
        let deeper = indent + if in_list { 2 } else { self.step };
        let is_block = match value {
            Value::Object(map) => !map.is_empty() && !self.dice.chance(self.flow_percent),
            Value::Array(items) => !items.is_empty() && !self.dice.chance(self.flow_percent),
            _ => false,
        };
        match value {
            Value::Object(map) if is_block && self.uses_anchors && !map.values().any(Value::is_array) => {
                self.shared_map(value, map, deeper);
            }
            _ if is_block && in_list => {
                self.out.push(' ');
                self.block(value, deeper, true);
            }
            _ if is_block => {
                self.end_line();
                let flush = value.is_array() && self.dice.chance(70);
                self.block(value, if flush { indent } else { deeper }, false);
            }
            _ => match as_text(value).and_then(|text| self.multi_line_string(text, indent)) {
                Some(lines) => self.out += &lines,
                None => {
                    self.out += format!(" {}", self.flow(value)).trim_end_matches(' ');
                    self.end_line();
                }
            },
        }
    }

    /// Writes a map as an alias of an earlier one, as a merge of one, or with an anchor of its own.
    fn shared_map(&mut self, value: &'a Value, map: &'a Map<String, Value>, indent: usize) {
        let fits =
            |(key, old): (&String, &Value)| map.get(key).is_some_and(|new| new == old || self.overrides_merged_keys);
        let earlier = self.anchored.iter().position(|earlier| earlier.iter().all(fits));
        let Some(index) = earlier else {
            let anchorable = map.values().all(|value| !value.is_object());
            if anchorable {
                self.out += &format!(" &a{}", self.anchored.len());
                self.anchored.push(map);
            }
            self.end_line();
            return self.block(value, indent, false);
        };
        let (earlier, margin) = (self.anchored[index], " ".repeat(indent));
        if earlier == map && self.dice.chance(60) {
            self.out += &format!(" *a{index}\n");
            return;
        }
        let merged = if self.dice.chance(25) { format!("[*a{index}]") } else { format!("*a{index}") };
        self.out += &format!("\n{margin}<<: {merged}\n");
        for (key, value) in map.iter().filter(|&(key, value)| earlier.get(key) != Some(value)) {
            self.out += &format!("{margin}{}:", self.inline_string(key));
            self.child(value, indent, false);
        }
    }

    fn end_line(&mut self) {
        let decorated = self.dice.chance(6) && self.dice.awkward();
        self.out += if decorated { self.dice.pick(&[" # note\n", "  \n", "\n\n", "\n# note: é\n"]) } else { "\n" };
    }

    fn flow(&self, value: &Value) -> String {
        match value {
            Value::Object(map) => {
                let entry = |(key, value): (&String, _)| format!("{}: {}", self.inline_string(key), self.flow(value));
                format!("{{{}}}", map.iter().map(entry).collect::<Vec<_>>().join(", "))
            }
            Value::Array(items) => {
                let item = |item| Some(self.flow(item)).filter(|text| !text.is_empty()).unwrap_or("~".to_owned());
                format!("[{}]", items.iter().map(item).collect::<Vec<_>>().join(", "))
            }
            Value::String(text) => text.strip_prefix(VERBATIM).map_or_else(|| self.inline_string(text), str::to_owned),
            _ => value.to_string(),
        }
    }

    fn inline_string(&self, text: &str) -> String {
        if is_plain(text) && self.dice.chance(92) {
            return text.to_owned();
        }
        if text.chars().all(is_printable) && self.dice.chance(50) {
            return format!("'{}'", text.replace('\'', "''"));
        }
        let escapes_unicode = self.dice.chance(25);
        let mut quoted = String::from('"');
        for c in text.chars() {
            let _ = match c {
                '"' | '\\' => write!(quoted, "\\{c}"),
                '\n' => write!(quoted, "\\n"),
                '\t' => write!(quoted, "\\t"),
                _ if is_printable(c) && (c.is_ascii() || !escapes_unicode) => write!(quoted, "{c}"),
                '\u{10000}'.. => write!(quoted, "\\U{:08X}", u32::from(c)),
                _ => write!(quoted, "\\u{:04x}", u32::from(c)),
            };
        }
        quoted + "\""
    }

    /// A block scalar, or a flow scalar folded over lines, if the dice and the text allow one.
    fn multi_line_string(&self, text: &str, indent: usize) -> Option<String> {
        let wanted = if text.contains('\n') || text.len() > 60 { 75 } else { u32::from(self.dice.awkward()) * 4 };
        let writable = text.chars().all(|c| is_printable(c) || c == '\n' || c == '\t') && !text.trim().is_empty();
        if !writable || !self.dice.chance(wanted) {
            return None;
        }
        let margin = " ".repeat(indent + 2);
        let body = text.trim_end_matches('\n');
        let foldable = !body.contains(['\n', '\t']) && body.split(' ').all(|word| !word.is_empty());
        let fold = |line: &str| {
            let words: Vec<_> = line.split(' ').collect();
            words.chunks(7).map(|chunk| chunk.join(" ")).collect::<Vec<_>>().join(&format!("\n{margin}"))
        };
        if foldable && body == text && self.dice.chance(40) {
            return Some(format!(" {}\n", fold(&self.inline_string(text))));
        }
        let breaks = text.len() - body.len();
        let (chomping, kept) = (["-", "", "+"][breaks.min(2)], "\n".repeat(breaks.max(1)));
        if foldable && self.dice.chance(50) {
            return Some(format!(" >{chomping}\n{margin}{}{kept}", fold(body)));
        }
        let width = if body.starts_with([' ', '\t', '\n']) { "2" } else { "" };
        Some(format!(" |{width}{chomping}\n{margin}{}{kept}", body.replace('\n', &format!("\n{margin}"))))
    }
}

fn is_printable(c: char) -> bool {
    !c.is_control() && !matches!(c, '\u{2028}' | '\u{2029}' | '\u{feff}')
}

/// Whether the text is a string without quotes in any context and any version of YAML.
fn is_plain(text: &str) -> bool {
    const RESERVED: [&str; 9] = ["y", "n", "yes", "no", "on", "off", "true", "false", "null"];
    text.starts_with(|c: char| c.is_alphabetic() || c == '/' || c == '$')
        && !text.ends_with(' ')
        && text.chars().all(|c| c.is_alphanumeric() || " ./_=-$()".contains(c))
        && !RESERVED.iter().any(|word| text.eq_ignore_ascii_case(word))
}
