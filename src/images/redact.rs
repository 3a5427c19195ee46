//! Keeps the site's set-up out of reports, which go into releases. A console log can be a report.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::Path;

use regex::bytes::Regex;

use crate::workspace::Settings;

const MARK: &[u8] = b"[withheld]";
/// Shorter values, such as "1" or "true", also occur in reports by chance.
const SHORTEST_VALUE: usize = 8;

pub struct Redactor {
    values: Vec<String>,
}

impl Redactor {
    pub fn new(settings: &Settings) -> Self {
        let is_licence = |name: &str| name.contains("LICENSE") || name.contains("LICENCE");
        let inherited = std::env::vars_os().filter(|(name, _)| is_licence(&name.to_string_lossy()));
        let mut values: Vec<_> = inherited.map(|(_, value)| value.to_string_lossy().into_owned()).collect();
        for tool in settings.tools.values() {
            values.extend(tool.env.values().cloned());
            values
                .extend(tool.setup.iter().flat_map(|setup| setup.lines()).map(|line| line.trim().to_owned()));
        }
        values.retain(|value| value.len() >= SHORTEST_VALUE);
        values.sort_by_key(|value| std::cmp::Reverse(value.len()));
        Self { values }
    }

    /// Rewrites a text file if it holds such a value or a licence server, and says whether it did.
    pub fn apply(&self, path: &Path) -> io::Result<bool> {
        let mut reader = BufReader::new(File::open(path)?);
        if reader.fill_buf()?.contains(&0) {
            return Ok(false);
        }
        let mut copy = BufWriter::new(tempfile::NamedTempFile::new_in(path.parent().unwrap_or(path))?);
        let mut line = Vec::new();
        let mut is_changed = false;
        while reader.read_until(b'\n', &mut line)? > 0 {
            let clean = self.clean(&line);
            is_changed |= clean.is_some();
            copy.write_all(clean.as_deref().unwrap_or(&line))?;
            line.clear();
        }
        if is_changed {
            let copy = copy.into_inner()?;
            copy.as_file().set_permissions(std::fs::metadata(path)?.permissions())?;
            copy.persist(path)?;
        }
        Ok(is_changed)
    }

    fn clean(&self, line: &[u8]) -> Option<Vec<u8>> {
        static SERVER: std::sync::LazyLock<Regex> = std::sync::LazyLock::new(|| {
            Regex::new(r#"(?-u)(^|[\s=:;,'"(])\d{4,5}@(?:[A-Za-z][\w.-]*|\d+(?:\.\d+){3})"#).expect("valid")
        });
        let mut text = std::borrow::Cow::Borrowed(line);
        for value in &self.values {
            let mut from = 0;
            while let Some(offset) = memchr::memmem::find(&text[from..], value.as_bytes()) {
                let start = from + offset;
                text.to_mut().splice(start..start + value.len(), MARK.iter().copied());
                from = start + MARK.len();
            }
        }
        if memchr::memchr(b'@', &text).is_some() {
            text = SERVER.replace_all(&text, [b"${1}", MARK].concat()).into_owned().into();
        }
        (*text != *line).then(|| text.into_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn servers_and_values_go_but_netlist_names_stay() {
        let redactor = Redactor { values: vec!["/site/secret".into()] };
        let clean = |line: &str| redactor.clean(line.as_bytes()).map(|text| String::from_utf8(text).unwrap());
        assert_eq!(
            clean("License path: 1800@flex.example:27000@192.0.2.1").unwrap(),
            "License path: [withheld]:[withheld]"
        );
        assert_eq!(clean("read /site/secret/a, /site/secret").unwrap(), "read [withheld]/a, [withheld]");
        assert_eq!(clean("Net $abc$12345@q rise@0.000ns"), None);
    }
}
