//! Checks whatever is named as far as it can be checked: loose images, builds and archives.

use std::path::{Path, PathBuf};

use serde::Serialize;

use super::archive::signature::Signature;
use super::archive::{self, Archive};
use super::select::{Choice, only_archives_are_signed};
use super::store::{Store, Stored};
use super::{formats, manifest, proof};
use crate::base::units::count;
use crate::base::{Error, IoContext, Result};
use crate::timing::{Slack, Verdict};
use crate::workspace::{Board, Workspace};

#[derive(Clone, Debug, Default, Serialize)]
pub struct Findings {
    pub checked: Vec<String>,
    pub not_checked: Vec<String>,
    pub warnings: Vec<String>,
    pub builds: Vec<ProvenBuild>,
    pub archives: Vec<ProvenArchive>,
}

#[derive(Clone, Debug, Serialize)]
pub struct ProvenBuild {
    pub action: String,
    pub board: String,
    pub id: String,
    pub verdict: Verdict,
    pub worst_slack_ns: Option<Slack>,
    pub waived: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct ProvenArchive {
    pub path: String,
    pub signature: Signature,
    #[serde(flatten)]
    pub index: archive::Index,
}

pub fn verify(workspace: &Workspace, paths: &[PathBuf], choice: &Choice) -> Result<Findings> {
    let board = choice.board.map(|name| workspace.board(name)).transpose()?;
    let mut verifier = Verifier { workspace, board, findings: Findings::default() };
    let (mut archives, mut builds, mut loose) = (Vec::new(), Vec::new(), Vec::new());
    let mut has_stray = false;
    for path in paths {
        std::fs::metadata(path).reading(path)?;
        if archive::is_archive(path) {
            archives.push(path);
        } else if choice.allowed_signers.is_some() {
            return Err(only_archives_are_signed(path));
        } else if path.is_dir() || path.ends_with(manifest::FILE_NAME) {
            builds.extend(builds_at(path)?);
        } else {
            let around = Stored::around(path)?;
            has_stray |= around.is_none();
            builds.extend(around);
            loose.push((path.clone(), String::new()));
        }
    }
    builds.sort_by_key(|stored| stored.dir.clone());
    builds.dedup_by_key(|stored| stored.dir.clone());

    // Files of sound builds can still be named in the wrong order, or be halves of two builds.
    let images = formats::verify(&loose, verifier.board.as_ref())?;
    if has_stray {
        if images.checked.is_empty() && images.not_checked.is_empty() {
            return Err(Error::bad_input(format!("{} is not an image", loose[0].0.display())));
        }
        verifier.findings.checked = images.checked;
        verifier.findings.not_checked = images.not_checked;
        verifier
            .findings
            .not_checked
            .push("timing and origin, as no manifest.json lies beside the image".into());
    }
    for stored in &builds {
        stored.check_hashes()?;
        let files = count(stored.manifest.files.len(), "file");
        verifier.findings.checked.push(format!("{}: the hashes of its manifest and {files}", stored.label()));
        verifier.build(stored, verifier.board.clone())?;
    }
    for path in archives {
        let archive = Archive::open(path, choice.allowed_signers, choice.size_limit)?;
        verifier.archive(path, &archive).map_err(|error| archive.blame(path, error))?;
    }
    Ok(verifier.findings)
}

/// One build, or all of those in Images/, in a part of it, or in an unpacked archive.
fn builds_at(path: &Path) -> Result<Vec<Stored>> {
    if let Some(stored) = Stored::around(path)? {
        return Ok(vec![stored]);
    }
    let store = Store::new(path);
    let depths = [
        store.folders("", ""),
        store.boards("").iter().flat_map(|board| store.folders("", board)).collect(),
        store.all_folders(),
    ];
    let has_builds =
        |folders: &Vec<PathBuf>| folders.iter().any(|dir| dir.join(manifest::FILE_NAME).exists());
    let folders = depths.into_iter().find(has_builds).ok_or_else(|| {
        Error::bad_input(format!("{} holds no build: it has no manifest.json", path.display()))
            .help("name the image files themselves")
    })?;
    folders.iter().map(|dir| Stored::open(dir)).collect()
}

struct Verifier<'a> {
    workspace: &'a Workspace,
    board: Option<Board>,
    findings: Findings,
}

impl Verifier<'_> {
    fn build(&mut self, stored: &Stored, board: Option<Board>) -> Result<()> {
        let board = board.map_or_else(|| proof::board_for(self.workspace, stored), Ok)?;
        let proof = proof::examine(stored, &board)?;
        let (label, manifest, timing) = (stored.label(), &stored.manifest, &proof.timing);
        if board.part != manifest.part {
            let (part, id) = (&manifest.part, &board.id);
            return Err(Error::failed(format!(
                "{label} is for the part {part}, and {id} has {}",
                board.part
            )));
        }
        let findings = &mut self.findings;
        let slack = timing.worst_slack().map(|slack| format!(", worst slack {slack}")).unwrap_or_default();
        findings.checked.extend(proof.checked);
        findings.checked.push(format!("{label}: its reports, judged again: {}{slack}", timing.verdict));
        findings.not_checked.extend(proof.not_checked);
        findings
            .not_checked
            .extend(manifest.timing.not_checked.iter().map(|what| format!("{label}: {what}")));
        if manifest.waiver.is_some() {
            findings.warnings.push(format!("{label} misses timing{slack}, and was waived for the lab"));
        }
        if board.id != manifest.board {
            findings.warnings.push(format!(
                "{label} was built for {}, whose pins may not be those of {}",
                manifest.board, board.id
            ));
        }
        findings.builds.push(ProvenBuild {
            action: manifest.action.clone(),
            board: manifest.board.clone(),
            id: manifest.id.clone(),
            verdict: timing.verdict,
            worst_slack_ns: timing.worst_slack(),
            waived: manifest.waiver.is_some(),
        });
        Ok(())
    }

    fn archive(&mut self, path: &Path, archive: &Archive) -> Result<()> {
        let path = path.display().to_string();
        if let Signature::Trusted { signer } = &archive.signature {
            self.findings.checked.push(format!("{path}: signed by {signer}"));
        }
        self.findings.not_checked.extend(archive.signature.doubt().map(|doubt| format!("{path}: {doubt}")));
        self.findings
            .checked
            .push(format!("{path}: the hashes of all {}", count(archive.file_count, "file")));
        // In an archive for several boards, --board asks only that one of them is that board.
        let is_served = |board: &Board| archive.builds.iter().any(|stored| stored.manifest.board == board.id);
        let board = self.board.clone().filter(|board| !is_served(board));
        for (entry, stored) in archive.index.images.iter().zip(&archive.builds) {
            self.build(stored, board.clone())?;
            self.findings
                .warnings
                .extend(entry.overrides.iter().map(|set_aside| format!("{}: {set_aside}", entry.folder)));
        }
        self.findings.archives.push(ProvenArchive {
            path,
            signature: archive.signature.clone(),
            index: archive.index.clone(),
        });
        Ok(())
    }
}
