//! The dates and times that go-yaml recognises in a plain scalar.

use std::fmt;

/// A valid date and time. It displays as Go's JSON encoder writes it.
pub(crate) struct Timestamp<'a> {
    date: [u32; 3],
    time: [u32; 3],
    fraction: &'a str,
    /// Minutes east of UTC.
    offset: i32,
}

impl<'a> Timestamp<'a> {
    pub(crate) fn parse(text: &'a str) -> Option<Timestamp<'a>> {
        if text.as_bytes().get(4) != Some(&b'-') {
            return None;
        }
        let mut rest = text;
        let date = [field(&mut rest, "", 4, 4)?, field(&mut rest, "-", 1, 2)?, field(&mut rest, "-", 1, 2)?];
        if !(1..=days_in_month(date[0], date[1])?).contains(&date[2]) {
            return None;
        }
        if rest.is_empty() {
            return Some(Timestamp { date, time: [0; 3], fraction: "", offset: 0 });
        }

        let zoned = !rest.starts_with(' ');
        rest = if zoned { rest.strip_prefix(['T', 't'])? } else { rest.trim_start_matches(' ') };
        let time = [field(&mut rest, "", 1, 2)?, field(&mut rest, ":", 1, 2)?, field(&mut rest, ":", 1, 2)?];
        let mut fraction = "";
        if let Some(tail) = rest.strip_prefix(['.', ',']) {
            let digits = tail.bytes().take_while(u8::is_ascii_digit).count();
            if digits == 0 {
                return None;
            }
            fraction = tail[..digits.min(9)].trim_end_matches('0');
            rest = &tail[digits..];
        }
        let offset = if zoned { zone(rest)? } else { rest.is_empty().then_some(0)? };
        (time[0] < 24 && time[1] < 60 && time[2] < 60).then_some(Timestamp { date, time, fraction, offset })
    }

    /// Go reads an offset of a whole day, but refuses to write one.
    pub(crate) fn is_writable(&self) -> bool {
        self.offset.abs() < 24 * 60
    }
}

/// Takes `prefix` and a number of `min` to `max` digits off the front of `rest`.
fn field(rest: &mut &str, prefix: &str, min: usize, max: usize) -> Option<u32> {
    let text = rest.strip_prefix(prefix)?;
    let digits = text.bytes().take(max).take_while(u8::is_ascii_digit).count();
    *rest = &text[digits..];
    text[..digits].parse().ok().filter(|_| digits >= min)
}

fn zone(mut rest: &str) -> Option<i32> {
    if rest == "Z" {
        return Some(0);
    }
    let (prefix, sign) = if rest.starts_with('-') { ("-", -1) } else { ("+", 1) };
    let (hours, minutes) = (field(&mut rest, prefix, 2, 2)?, field(&mut rest, ":", 2, 2)?);
    (rest.is_empty() && hours <= 24 && minutes <= 60).then_some(sign * (hours * 60 + minutes) as i32)
}

fn days_in_month(year: u32, month: u32) -> Option<u32> {
    let leap = year.is_multiple_of(4) && (!year.is_multiple_of(100) || year.is_multiple_of(400));
    match month {
        2 => Some(28 + u32::from(leap)),
        4 | 6 | 9 | 11 => Some(30),
        1..=12 => Some(31),
        _ => None,
    }
}

impl fmt::Display for Timestamp<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let ([year, month, day], [hour, minute, second]) = (self.date, self.time);
        write!(f, "{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}")?;
        if !self.fraction.is_empty() {
            write!(f, ".{}", self.fraction)?;
        }
        let (sign, minutes) = (if self.offset < 0 { '-' } else { '+' }, self.offset.abs());
        if minutes == 0 { f.write_str("Z") } else { write!(f, "{sign}{:02}:{:02}", minutes / 60, minutes % 60) }
    }
}
