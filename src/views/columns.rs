//! Rows of text in aligned columns, for standard output.

use console::{Alignment, Term, measure_text_width, pad_str};

use super::screen;
use crate::base::text::printable;

const GAP: &str = "  ";
/// A column is not wrapped to less than this.
const LEAST_WRAPPED: usize = 16;

/// Control characters become spaces, so that a user's text cannot drive the terminal.
pub fn columns<const N: usize>(header: [&str; N], rows: impl IntoIterator<Item = [String; N]>) -> String {
    let rows = std::iter::once(header.map(str::to_owned)).chain(rows);
    let rows: Vec<_> = rows.map(|row| row.map(|cell| printable(&cell))).collect();
    table(&rows, screen::width(&Term::stdout()).unwrap_or(usize::MAX))
}

fn table<const N: usize>(rows: &[[String; N]], room: usize) -> String {
    let widths = widths(rows, room);
    let mut text = String::new();
    for (number, row) in rows.iter().enumerate() {
        let cells =
            row.iter().zip(widths).filter_map(|(cell, width)| Some((screen::wrapped(cell, width?), width?)));
        let cells: Vec<_> = cells.collect();
        for line in 0..cells.iter().map(|(lines, _)| lines.len()).max().unwrap_or(0) {
            let padded = cells.iter().map(|(lines, width)| {
                pad_str(lines.get(line).map_or("", String::as_str), *width, Alignment::Left, None)
            });
            text += padded.collect::<Vec<_>>().join(GAP).trim_end();
            text.push('\n');
        }
        for column in
            (0..N).filter(|&column| number > 0 && widths[column].is_none() && !row[column].is_empty())
        {
            text += &format!("    {}: {}\n", rows[0][column].to_lowercase(), row[column]);
        }
    }
    text
}

/// A column that cannot be wrapped to fit has no width, and its cells go on lines of their own under their rows.
fn widths<const N: usize>(rows: &[[String; N]], room: usize) -> [Option<usize>; N] {
    let widest = |column: usize, measure: fn(&str) -> usize| {
        rows.iter().map(|row| measure(&row[column])).max().unwrap_or(0)
    };
    let whole: [usize; N] = std::array::from_fn(|column| widest(column, measure_text_width));
    let least: [usize; N] = std::array::from_fn(|column| {
        widest(column, screen::widest_piece).max(LEAST_WRAPPED).min(whole[column])
    });
    let total = |widths: &[Option<usize>; N]| {
        widths.iter().flatten().map(|width| width + GAP.len()).sum::<usize>().saturating_sub(GAP.len())
    };
    let mut widths = least.map(Some);
    // The first column names the row, so it stays.
    while total(&widths) > room
        && let Some(column) =
            (1..N).filter(|&column| widths[column].is_some()).max_by_key(|&column| whole[column])
    {
        widths[column] = None;
    }
    // Spare room goes, a letter at a time, to the column whose text takes the most lines.
    let letters: [usize; N] = std::array::from_fn(|column| rows.iter().map(|row| row[column].len()).sum());
    let crowding = |(column, width): (usize, Option<usize>)| {
        let width = width.filter(|width| *width < whole[column])?;
        Some((letters[column] * 100 / width, column, width))
    };
    while total(&widths) < room
        && let Some((_, column, width)) = widths.into_iter().enumerate().filter_map(crowding).max()
    {
        widths[column] = Some(width + 1);
    }
    widths
}

#[cfg(test)]
mod tests {
    use super::table;

    #[test]
    fn a_table_wraps_its_prose_and_then_moves_a_column_under_the_rows() {
        let rows = [["ID", "NAME", "SIZE"], ["a", "A name of some thirty letters", "1 KB"]];
        let rows = rows.map(|row| row.map(String::from));
        assert_eq!(table(&rows, usize::MAX).lines().nth(1), Some("a   A name of some thirty letters  1 KB"));
        assert_eq!(
            table(&rows, 28),
            "ID  NAME                SIZE\na   A name of some      1 KB\n    thirty letters\n"
        );
        assert_eq!(table(&rows, 20), "ID  SIZE\na   1 KB\n    name: A name of some thirty letters\n");
    }
}
