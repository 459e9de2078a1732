//! Markdown tables, printed row by row so that a long run shows its progress.

use std::time::Duration;

/// Prints a heading and a table's header. Every column but the first holds numbers.
pub(crate) fn start(title: &str, columns: &[&str]) {
    println!("\n## {title}\n\n| {} |\n|---|{}", columns.join(" | "), "--:|".repeat(columns.len() - 1));
}

pub(crate) fn row(name: &str, cells: &[String]) {
    println!("| {} | {} |", name.replace('|', "\\|"), cells.join(" | "));
}

pub(crate) fn millis(time: Duration) -> String {
    format!("{:.2} ms", time.as_secs_f64() * 1e3)
}

pub(crate) fn megabytes(bytes: u64) -> String {
    format!("{:.1} MB", bytes as f64 / 1e6)
}

pub(crate) fn times(ratio: f64) -> String {
    format!("{ratio:.*}x", if ratio < 10.0 { 2 } else { 1 })
}
