//! Fits lines to a terminal, which would break them in mid-word. A pipe gets them whole, for `grep`.

use console::{Term, measure_text_width};
use textwrap::core::Word;
use textwrap::{Options, WordSeparator, WordSplitter};

use crate::base::pattern;

/// Narrower than this, nothing reads well however it is broken.
const LEAST_WIDTH: usize = 30;
/// Each stays with the number before it.
const UNITS: [&str; 2] = ["ns", "MHz"];

/// `None` where the stream is no terminal.
pub fn width(stream: &Term) -> Option<usize> {
    stream.size_checked().map(|(_, columns)| usize::from(columns)).filter(|columns| *columns >= LEAST_WIDTH)
}

pub fn fitted(text: &str, stream: &Term) -> String {
    let Some(width) = width(stream) else { return text.to_owned() };
    text.split('\n').map(|line| hanging(line, width)).collect::<Vec<_>>().join("\n")
}

/// The rest of a line goes under its last column or after its label, and otherwise a little further in.
fn hanging(line: &str, width: usize) -> String {
    // An excerpt of source must stay in line with the caret under it.
    if measure_text_width(line) <= width || pattern!(r"^ *\d* \| ").is_match(&console::strip_ansi_codes(line))
    {
        return line.to_owned();
    }
    let text = line.trim_start_matches(' ');
    let margin = line.len() - text.len();
    let stops = pattern!(r"  +(fix: )?|^(error|warning|help|fix|next): ").find_iter(text);
    let stops = stops.map(|stop| margin + measure_text_width(&text[..stop.end()]));
    let hang = stops.filter(|stop| *stop <= width / 3).last().unwrap_or(margin + 2);
    let hang = " ".repeat(hang);
    textwrap::wrap(text, options(width).initial_indent(&line[..margin]).subsequent_indent(&hang)).join("\n")
}

/// The lines of one cell of a table.
pub fn wrapped(text: &str, width: usize) -> Vec<String> {
    textwrap::wrap(text, options(width)).into_iter().map(String::from).collect()
}

pub fn widest_piece(text: &str) -> usize {
    pieces(text).map(|piece| measure_text_width(piece.word)).max().unwrap_or(0)
}

fn options<'a>(width: usize) -> Options<'a> {
    Options::new(width)
        .word_separator(WordSeparator::Custom(pieces))
        .word_splitter(WordSplitter::NoHyphenation)
        .break_words(false)
}

/// Splits at spaces, but keeps whole what a reader would copy: a path, quoted text, and a run of options.
fn pieces(line: &str) -> Box<dyn Iterator<Item = Word<'_>> + '_> {
    let words: Vec<_> = pattern!(r#"(`[^`]*`|"[^"]*"|[^ ])+"#).find_iter(line).collect();
    let is_option = |word: &str| word.starts_with("--");
    let may_part = |before: &str, after: &str| {
        !is_option(before)
            && !is_option(after)
            && !UNITS.contains(&after.trim_end_matches([',', '.', ';', ')']))
    };
    let breaks = words.windows(2).filter(|pair| may_part(pair[0].as_str(), pair[1].as_str()));
    let bounds: Vec<usize> =
        [0].into_iter().chain(breaks.map(|pair| pair[1].start())).chain([line.len()]).collect();
    let pieces: Vec<_> = bounds.windows(2).map(|pair| Word::from(&line[pair[0]..pair[1]])).collect();
    Box::new(pieces.into_iter())
}

#[cfg(test)]
mod tests {
    use super::hanging;

    #[test]
    fn a_long_line_hangs_under_its_label_or_its_last_column() {
        assert_eq!(
            hanging("  help: one two three four five", 24),
            "  help: one two three\n        four five"
        );
        assert_eq!(
            hanging("  ok  disk  one two three four five six", 36),
            "  ok  disk  one two three four five\n            six"
        );
        assert_eq!(hanging("  one two three four five six", 24), "  one two three four\n    five six");
    }

    #[test]
    fn what_a_reader_would_copy_stays_whole() {
        for whole in
            ["`bitsweep explain top`", "a/long-path/to/the/log/of-it", "x --seed 3 --router r2", "-1.250 ns"]
        {
            let fitted = hanging(&format!("the next thing is: {whole} then more"), 26);
            assert!(fitted.contains(whole) && fitted.contains('\n'), "{fitted}");
        }
        let excerpt = " 12 | assign sum = one + two + three + four;";
        assert_eq!(hanging(excerpt, 24), excerpt);
    }
}
