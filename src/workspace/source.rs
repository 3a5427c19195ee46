//! Source files, with their language, library and standard.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use schemars::JsonSchema;
use serde::de::{MapAccess, value::MapAccessDeserializer};
use serde::{Deserialize, Deserializer, Serialize};

use super::Pattern;
use super::document::Located;
use super::document::forms::{self, Scalar, ScalarOrTable};
use crate::base::{Location, Result};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    Verilog,
    SystemVerilog,
    Vhdl,
    C,
    Cpp,
    Opencl,
    Tcl,
    /// Anything else, such as IP: the flow goes by the file's extension.
    Other,
}

impl Language {
    pub fn of(path: &Path) -> Self {
        match path.extension().unwrap_or_default().to_string_lossy().to_lowercase().as_str() {
            "v" | "vh" | "vlg" => Self::Verilog,
            "sv" | "svh" => Self::SystemVerilog,
            "vhd" | "vhdl" => Self::Vhdl,
            "c" => Self::C,
            "cpp" | "cc" | "cxx" => Self::Cpp,
            "cl" => Self::Opencl,
            "tcl" => Self::Tcl,
            _ => Self::Other,
        }
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SourceTable {
    /// A file or a glob.
    path: String,
    /// By default, from the file's extension.
    language: Option<Language>,
    /// The VHDL library.
    library: Option<String>,
    /// The year of the language's standard: "93", "2008".
    #[serde(default, deserialize_with = "standard")]
    #[schemars(with = "Option<forms::TextOrNumber>")]
    standard: Option<String>,
}

/// Always four digits.
fn standard<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    const YEARS: &[&str] =
        &["1987", "1993", "1995", "2001", "2002", "2005", "2008", "2009", "2012", "2017", "2019"];
    let text = forms::text(deserializer)?;
    match YEARS.iter().find(|year| **year == text || year[2..] == text) {
        Some(year) => Ok(Some((*year).to_owned())),
        None => Err(serde::de::Error::unknown_variant(&text, YEARS)),
    }
}

/// One entry of `sources`.
#[derive(Clone, Debug, Serialize)]
pub struct SourceSet {
    pub path: Pattern,
    pub language: Option<Language>,
    pub library: Option<String>,
    pub standard: Option<String>,
}

struct SourceEntry(SourceTable);

impl ScalarOrTable for SourceEntry {
    const EXPECTED: &str = "a path, or a table with `path`";

    fn from_scalar(scalar: Scalar) -> Result<Self, String> {
        match scalar {
            Scalar::Text(path) => Ok(Self(SourceTable { path, ..SourceTable::default() })),
            _ => Err(format!("expected {}", Self::EXPECTED)),
        }
    }

    fn from_table<'de, A: MapAccess<'de>>(table: A) -> Result<Self, A::Error> {
        SourceTable::deserialize(MapAccessDeserializer::new(table)).map(Self)
    }
}

impl<'de> Deserialize<'de> for SourceEntry {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        forms::scalar_or_table(deserializer)
    }
}

impl<'de> Deserialize<'de> for SourceSet {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Located { value: SourceEntry(SourceTable { path, language, library, standard }), at } =
            Located::deserialize(deserializer)?;
        let path = Pattern::new(&path, at).map_err(serde::de::Error::custom)?;
        Ok(Self { path, language, library, standard })
    }
}

impl JsonSchema for SourceSet {
    fn schema_name() -> std::borrow::Cow<'static, str> {
        "Source".into()
    }

    fn json_schema(generator: &mut schemars::SchemaGenerator) -> schemars::Schema {
        schemars::json_schema!({"anyOf": [{"type": "string"}, SourceTable::json_schema(generator)]})
    }
}

#[derive(Clone, Debug, Serialize)]
pub struct Source {
    /// Absolute.
    #[serde(serialize_with = "lossy")]
    pub path: PathBuf,
    pub language: Language,
    pub library: Option<String>,
    /// A year of four digits.
    pub standard: Option<String>,
    #[serde(skip)]
    pub at: Location,
}

fn lossy<S: serde::Serializer>(path: &Path, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&path.display())
}

/// A file that is named twice for one library keeps its first place: `["pkg.sv", "*.sv"]` puts
/// the package first. What either entry says of its language and standard applies.
pub(super) fn expand<'a>(sets: impl IntoIterator<Item = &'a SourceSet>) -> Result<Vec<Source>> {
    let mut sources: Vec<Source> = Vec::new();
    let mut places = HashMap::new();
    for set in sets {
        for path in set.path.files()? {
            let place = *places.entry((path.as_os_str().to_owned(), &set.library)).or_insert(sources.len());
            if place == sources.len() {
                let (language, library) = (Language::of(&path), set.library.clone());
                sources.push(Source { path, language, library, standard: None, at: set.path.at.clone() });
            }
            let source = &mut sources[place];
            source.language = set.language.unwrap_or(source.language);
            source.standard = set.standard.clone().or(source.standard.take());
        }
    }
    Ok(sources)
}
