//! One quoting function for each language. Every result is a single line.

use std::fmt::Write;

/// Text that means itself, as part of a word, in the shell, Tcl, Make and Yosys alike.
pub fn is_plain(text: &str) -> bool {
    text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_./+-:=,@".contains(&byte))
}

fn is_plain_word(text: &str) -> bool {
    !text.is_empty() && is_plain(text)
}

/// One word for bash.
pub fn sh(text: &str) -> String {
    if is_plain_word(text) {
        return text.to_owned();
    }
    if !text.contains(|c: char| c.is_ascii_control()) {
        return format!("'{}'", text.replace('\'', r"'\''"));
    }
    format!("$'{}'", octal_escaped(text, b"'"))
}

/// One bash word within a recipe.
pub fn make(text: &str) -> String {
    sh(text).replace('$', "$$")
}

/// One Tcl word. Accents are escaped, so that the encoding in which a tool reads scripts does not matter.
pub fn tcl(text: &str) -> String {
    if is_plain_word(text) {
        return text.to_owned();
    }
    let mut word = String::from('"');
    for c in text.chars() {
        match c {
            // Braces too: the word may stand in a braced body.
            '\\' | '"' | '$' | '[' | ']' | '{' | '}' => word.extend(['\\', c]),
            // Tcl 8 has no escape beyond 16 bits.
            ' '..='~' | '\u{10000}'.. => word.push(c),
            _ => drop(write!(word, "\\u{:04x}", c as u32)),
        }
    }
    word + "\""
}

/// One argument in a Yosys script, which has quotes but no escapes.
pub fn yosys(text: &str) -> Result<String, String> {
    if text.contains(|c: char| c == '"' || c.is_control()) {
        return Err(format!("Yosys cannot take {text:?} as an argument: its scripts have no escapes"));
    }
    // A backslash at the end of a line would join the next to it.
    let bare = !text.is_empty() && !text.contains([' ', '#', ';', '\\']);
    Ok(if bare { text.to_owned() } else { format!("\"{text}\"") })
}

/// A backtick would start a macro in some preprocessors, even here.
pub fn verilog_string(text: &str) -> String {
    format!("\"{}\"", octal_escaped(text, b"\"`"))
}

/// Question marks could form trigraphs.
pub fn c_string(text: &str) -> String {
    format!("\"{}\"", octal_escaped(text, b"\"?"))
}

pub fn vhdl_string(text: &str) -> Result<String, String> {
    if text.contains(|c: char| c.is_control() || c > '\u{ff}') {
        return Err(format!("a VHDL string cannot hold {text:?}: only printable Latin-1 fits"));
    }
    Ok(format!("\"{}\"", text.replace('"', "\"\"")))
}

/// Always with a decimal point, which VHDL needs even before an exponent.
pub fn real(number: f64) -> String {
    let text = format!("{number:?}");
    if text.contains('.') { text } else { text.replacen('e', ".0e", 1) }
}

/// Three-digit octal escapes mean the same in bash's `$'...'`, Verilog and C.
fn octal_escaped(text: &str, special: &[u8]) -> String {
    let mut escaped = String::new();
    for byte in text.bytes() {
        match byte {
            b'\\' => escaped += r"\\",
            b'"' if special.contains(&byte) => escaped += "\\\"",
            b' '..=b'~' if !special.contains(&byte) => escaped.push(byte.into()),
            _ => drop(write!(escaped, "\\{byte:03o}")),
        }
    }
    escaped
}

#[cfg(test)]
#[path = "quote_tests.rs"]
mod tests;
