//! What people and programs read. Nothing here decides anything.

pub mod columns;
pub mod compare;
pub mod diagnostic;
pub mod forecast;
pub mod html;
pub mod inspect;
pub mod junit;
pub mod markdown;
pub mod progress;
pub mod run_json;
pub mod run_markdown;
pub mod summary;
pub mod timing;
pub mod trials;

/// Names from reports and logs must not steer a terminal.
pub fn printable(text: &str) -> String {
    text.replace(|c: char| c.is_control() && c != '\n', " ")
}
