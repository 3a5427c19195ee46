//! Quartus's tables: `; cell ; cell ;` between borders, under a title of one cell.

use crate::reports::text;

#[derive(Default)]
pub(super) struct Panels {
    title: String,
    header: Vec<String>,
}

pub(super) struct Row<'a> {
    pub title: &'a str,
    /// The panel's first row, which is its header where it has one.
    pub header: &'a [String],
    /// Untrimmed, because an indent can carry meaning.
    pub cells: Vec<&'a str>,
}

impl Panels {
    /// Every row of a panel, its first too: panels of keys and values have no header.
    pub fn row<'a>(&'a mut self, line: &'a str) -> Option<Row<'a>> {
        if !line.starts_with([';', '+']) {
            self.header.clear();
            return None;
        }
        let cells = text::cells(line, ';')?;
        if let [title] = cells[..] {
            title.trim().clone_into(&mut self.title);
            self.header.clear();
            return None;
        }
        if self.header.is_empty() {
            self.header = cells.iter().map(|cell| cell.trim().to_owned()).collect();
        }
        Some(Row { title: &self.title, header: &self.header, cells })
    }
}

impl<'a> Row<'a> {
    pub fn first(&self) -> &'a str {
        self.at(0)
    }

    pub fn at(&self, index: usize) -> &'a str {
        self.cells.get(index).map_or("", |cell| cell.trim())
    }

    pub fn is_header(&self) -> bool {
        self.header.iter().enumerate().all(|(index, title)| title == self.at(index))
    }

    /// Columns differ between editions, so they are found by their titles.
    pub fn get(&self, title: &str) -> Option<&'a str> {
        Some(self.at(self.header.iter().position(|known| known == title)?))
    }
}

pub(super) fn is_failing_clocks_header(line: &str) -> bool {
    line.starts_with("; Slack") && line.contains("; End Point TNS") && line.contains("; Timing analysis")
}
