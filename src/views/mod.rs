//! What people and programs read: text, JSON, JUnit, Markdown and HTML. Nothing here decides anything.

pub mod changes;
mod clocks;
mod columns;
pub mod compare;
pub mod diagnostic;
pub mod doctor;
pub mod explain;
pub mod forecast;
pub mod html;
pub mod images;
pub mod inspect;
pub mod junit;
pub mod lists;
pub mod logs;
mod next_step;
pub mod progress;
pub mod run_json;
pub mod run_markdown;
pub mod screen;
pub mod status;
pub mod summary;
pub mod timing;
mod trials;
mod words;
