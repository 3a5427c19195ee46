//! Reads the `src` attributes of Yosys.

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Place<'a> {
    pub file: &'a str,
    pub line: u32,
}

/// Each place in `a.v:3.5-4.9|b.v:7.1-7.8` that is the user's, with the number of further lines that it spans.
pub fn places(attribute: &str) -> impl Iterator<Item = (Place<'_>, u32)> {
    attribute.split('|').filter_map(|entry| {
        let (file, range) = entry.rsplit_once(':')?;
        let mut lines = range.split('-').map(|end| end.split('.').next()?.parse::<u32>().ok());
        let line = lines.next()?.filter(|line| *line > 0)?;
        (!is_library(file))
            .then(|| (Place { file, line }, lines.next().flatten().unwrap_or(line).saturating_sub(line)))
    })
}

/// Yosys's own files, and the here-documents in which a synthesis script has its mapping rules.
/// Yosys 0.23 calls such a document `<<EOT`, and 0.71 calls it `<inlined>`.
fn is_library(file: &str) -> bool {
    file.contains("/share/yosys/") || ["/share/", "+/", "<"].iter().any(|start| file.starts_with(start))
}

/// A multiplexer names both its `case` statement and its branch, and the branch says more.
pub fn narrowest(attribute: &str) -> Option<Place<'_>> {
    places(attribute).min_by_key(|(_, span)| *span).map(|(place, _)| place)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_here_document_is_no_place_of_the_users() {
        for name in ["<<EOT", "<inlined>"] {
            let attribute = format!("top.v:4.56-5.66|{name}:13.5-13.103");
            assert_eq!(narrowest(&attribute), Some(Place { file: "top.v", line: 4 }));
        }
    }
}
