//! Leads from failing paths to the lines of source that make them slow.

mod files;
