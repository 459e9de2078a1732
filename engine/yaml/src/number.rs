//! Floating-point numbers as Go writes them: the shortest digits that read back to the same number.

use std::fmt::{Display, LowerExp};

/// Go's `%g`, which go-yaml uses: `0.0001`, `1e-05`, `100000`, `1e+06`.
pub fn general(number: impl Display + LowerExp) -> String {
    let scientific = format!("{number:e}");
    match scientific.split_once('e').and_then(|(digits, exponent)| Some((digits, exponent.parse::<i32>().ok()?))) {
        Some((digits, exponent)) if !(-4..6).contains(&exponent) => format!("{digits}e{exponent:+03}"),
        _ => number.to_string(),
    }
}

/// Go's JSON form: `0.000001`, `1e-7`, `100000000000000000000`, `1e+21`.
pub(crate) fn json(number: f64) -> String {
    match number.abs() {
        1e21.. => general(number),
        size if size < 1e-6 && size != 0.0 => format!("{number:e}"),
        _ => number.to_string(),
    }
}

/// The string that a float becomes where kustomize wants one: a key, or a text field of a configuration.
pub fn float_as_string(number: f64) -> String {
    match number as f32 {
        f32::INFINITY => ".inf".to_owned(),
        f32::NEG_INFINITY => "-.inf".to_owned(),
        float if float.is_nan() => ".nan".to_owned(),
        float => general(float),
    }
}
