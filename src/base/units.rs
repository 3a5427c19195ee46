//! Durations and sizes, as people type and read them.

use std::time::Duration;

const DURATION_UNITS: &[(&[&str], f64)] = &[
    (&["ms"], 0.001),
    (&["", "s", "sec", "secs", "second", "seconds"], 1.0),
    (&["m", "min", "mins", "minute", "minutes"], 60.0),
    (&["h", "hr", "hrs", "hour", "hours"], 3600.0),
    (&["d", "day", "days"], 86_400.0),
    (&["w", "week", "weeks"], 604_800.0),
];
const LONGEST_SECONDS: f64 = 100.0 * 365.0 * 86_400.0;
const SIZE_UNITS: [&str; 5] = ["B", "KB", "MB", "GB", "TB"];

fn split_number(text: &str) -> Option<(f64, &str)> {
    let end = text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len());
    Some((text[..end].parse().ok()?, text[end..].trim_start()))
}

/// "6h", "1h 30m", "2.5 days"; a bare number is seconds.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let wrong = || format!("`{text}` is not a duration such as 90s, 45m, 6h or 1h30m");
    let lower = text.to_lowercase();
    let mut rest = lower.trim();
    let mut seconds = 0.0;
    let mut first = true;
    while first || !rest.is_empty() {
        let (number, tail) = split_number(rest).ok_or_else(wrong)?;
        let (unit, tail) = tail.split_at(tail.find(|c: char| !c.is_alphabetic()).unwrap_or(tail.len()));
        // "1h30" could mean minutes or seconds.
        if unit.is_empty() && !(first && tail.is_empty()) {
            return Err(wrong());
        }
        let (_, scale) = DURATION_UNITS.iter().find(|(names, _)| names.contains(&unit)).ok_or_else(wrong)?;
        seconds += number * scale;
        (rest, first) = (tail.trim_start(), false);
    }
    if seconds > LONGEST_SECONDS {
        return Err(format!("`{text}` is longer than the limit of 100 years"));
    }
    Ok(Duration::from_secs_f64(seconds))
}

/// "32G", "512 MB", "1.5GiB". Every unit is a power of 1024, as it is in Slurm.
pub fn parse_size(text: &str) -> Result<u64, String> {
    let wrong = || format!("`{text}` is not a size such as 512M or 32G");
    let lower = text.to_lowercase();
    let (number, unit) = split_number(lower.trim()).ok_or_else(wrong)?;
    let prefix = unit.strip_suffix("ib").or(unit.strip_suffix('b')).unwrap_or(unit);
    let power = ["", "k", "m", "g", "t"].iter().position(|known| *known == prefix).ok_or_else(wrong)?;
    Ok((number * 1024_f64.powi(power as i32)) as u64)
}

pub fn show_seconds(seconds: f64) -> String {
    let whole = seconds.round() as u64;
    match whole {
        ..10 => format!("{seconds:.1}s"),
        10..60 => format!("{whole}s"),
        60..3600 => format!("{}m{:02}s", whole / 60, whole % 60),
        _ => format!("{}h{:02}m", whole / 3600, whole % 3600 / 60),
    }
}

pub fn show_size(bytes: u64) -> String {
    match (bytes.max(1).ilog(1024) as usize).min(SIZE_UNITS.len() - 1) {
        0 => format!("{bytes} B"),
        power => format!("{:.1} {}", bytes as f64 / 1024_f64.powi(power as i32), SIZE_UNITS[power]),
    }
}

/// "1 trial", "2 trials".
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations() {
        for (text, seconds) in [("6h", 21_600), ("1H 30min", 5400), ("90", 90), ("0.5 days", 43_200)] {
            assert_eq!(parse_duration(text), Ok(Duration::from_secs(seconds)), "{text}");
        }
        for text in ["", "h", "1h30", "6 parsecs", "-1s", "1 2", "999999999999999999999d"] {
            assert!(parse_duration(text).is_err(), "{text}");
        }
    }

    #[test]
    fn sizes() {
        assert_eq!(parse_size("1.5 GiB"), Ok(3 << 29));
        assert_eq!(parse_size("512m"), Ok(512 << 20));
        assert!(parse_size("12 furlongs").is_err());
        assert_eq!(show_size(3 << 29), "1.5 GB");
    }
}
