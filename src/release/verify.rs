//! Checks whatever is named as far as it can be checked: loose images, deposits and archives.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::archive::signature::{self, Signature};
use super::archive::{self, Archive};
use super::select::{Choice, only_archives_are_signed};
use crate::base::units::count;
use crate::base::{Error, IoContext, Result, paths};
use crate::bitstream::{self, Statement};
use crate::images::strays::{self, FolderContents};
use crate::images::{Deposit, LATEST, MANIFEST_FILE, RELEASES, name_of, proof};
use crate::timing::{Slack, Verdict};
use crate::workspace::{Board, Workspace};

/// From Images/ to `<action>/<board>/<id>/manifest.json`.
const MANIFEST_DEPTH: usize = 4;

#[derive(Clone, Debug, Default, Serialize)]
pub struct Verification {
    pub checked: Vec<Statement>,
    pub not_checked: Vec<Statement>,
    pub warnings: Vec<String>,
    #[serde(rename = "builds")]
    pub deposits: Vec<VerifiedDeposit>,
    pub archives: Vec<VerifiedArchive>,
}

#[derive(Clone, Debug, Serialize)]
pub struct VerifiedDeposit {
    pub action: String,
    pub board: String,
    pub id: String,
    pub verdict: Verdict,
    pub worst_slack_ns: Option<Slack>,
    pub waived: bool,
}

#[derive(Clone, Debug, Serialize)]
pub struct VerifiedArchive {
    pub path: String,
    pub signature: Signature,
    #[serde(flatten)]
    pub index: archive::Index,
}

pub fn verify(workspace: &Workspace, paths: &[PathBuf], choice: &Choice) -> Result<Verification> {
    let board = choice.board.map(|name| workspace.board(name)).transpose()?;
    let mut verifier = Verifier { workspace, board, findings: Verification::default() };
    let (mut archives, mut deposits, mut loose) = (Vec::new(), Vec::new(), Vec::new());
    let (mut unlisted, mut has_stray) = (Vec::new(), false);
    for path in paths {
        std::fs::metadata(path).reading(path)?;
        if archive::is_archive(path) {
            archives.push(path.clone());
        } else if choice.trust.allowed_signers.is_some() {
            return Err(only_archives_are_signed(path));
        } else if !path.is_dir() && !path.ends_with(MANIFEST_FILE) {
            has_stray |= Deposit::around(path)?.is_none();
            deposits.extend(Deposit::beside(path)?);
            loose.push((path.clone(), String::new()));
        } else if let Some(deposit) = Deposit::around(path)? {
            deposits.push(deposit);
        } else {
            let contents = folder_of_deposits(path)?;
            deposits
                .extend(contents.deposits.iter().map(|dir| Deposit::open(dir)).collect::<Result<Vec<_>>>()?);
            let (inner_archives, others) = split_off_archives(contents.files);
            archives.extend(inner_archives);
            unlisted.push(others);
        }
    }
    deposits.sort_by_key(|deposit| deposit.dir.clone());
    deposits.dedup_by_key(|deposit| deposit.dir.clone());

    // Files of sound deposits can still be named in the wrong order, or be halves of two deposits.
    let images = bitstream::verify(&loose, verifier.board.as_ref())?;
    if has_stray {
        if images.checked.is_empty() && images.not_checked.is_empty() {
            return Err(Error::bad_input(format!("{} is not an image", loose[0].0.display())));
        }
        verifier.findings.checked = images.checked;
        verifier.findings.not_checked = images.not_checked;
        let what = "timing and origin, as no manifest.json beside the image lists it".to_owned();
        verifier.findings.not_checked.push(Statement { subject: None, what });
    }
    // Every bad deposit is named, so that the user need not find them one run at a time.
    let faults = deposits.iter().filter_map(|deposit| verifier.folder(deposit).err());
    if let Some(all) = faults.reduce(|all, next| Error {
        exit: all.exit.max(next.exit),
        message: format!("{}\n{next}", all.message),
        ..all
    }) {
        return Err(all);
    }
    let mut seen = HashSet::new();
    verifier
        .findings
        .deposits
        .retain(|deposit| seen.insert([&deposit.action, &deposit.board, &deposit.id].map(String::clone)));
    for files in &unlisted {
        verifier.findings.warnings.extend(strays::judge(files.iter(), &deposits)?);
    }
    for path in &archives {
        let archive = Archive::open(path, choice.trust)?;
        verifier.archive(path, &archive).map_err(|error| archive::refused(path, error))?;
    }
    Ok(verifier.findings)
}

/// Images/, a part of it, or an unpacked archive. Any other folder is refused before it is searched.
fn folder_of_deposits(path: &Path) -> Result<FolderContents> {
    let mut near =
        walkdir::WalkDir::new(path).max_depth(MANIFEST_DEPTH).follow_links(true).into_iter().flatten();
    let has_manifest = near.any(|entry| entry.file_name() == MANIFEST_FILE);
    let contents = has_manifest.then(|| FolderContents::of(path)).transpose()?;
    contents.filter(|contents| !contents.deposits.is_empty()).ok_or_else(|| {
        Error::bad_input(format!("{} holds no build: it has no manifest.json", path.display()))
            .help("name the image files themselves")
    })
}

/// Returns the archives among `files`, and then the files that no release accounts for.
fn split_off_archives(files: Vec<PathBuf>) -> (Vec<PathBuf>, Vec<PathBuf>) {
    let (archives, mut others): (Vec<_>, Vec<_>) =
        files.into_iter().partition(|path| archive::starts_with_index(path));
    let signatures: Vec<_> = archives.iter().map(|path| signature::path_for(path)).collect();
    others.retain(|path| {
        let is_record =
            path.parent().is_some_and(|dir| dir.ends_with(RELEASES)) && paths::extension(path) == "json";
        !(is_record || signatures.contains(path) || archive::OWN_FILES.contains(&name_of(path).as_str()))
    });
    (archives, others)
}

struct Verifier<'a> {
    workspace: &'a Workspace,
    board: Option<Board>,
    findings: Verification,
}

impl Verifier<'_> {
    /// For a deposit that lies in a folder, and not in an archive.
    fn folder(&mut self, deposit: &Deposit) -> Result<()> {
        deposit.check_hashes()?;
        let files = count(deposit.manifest.files.len(), "file");
        let copy = if deposit.dir.ends_with(LATEST) { ", in the folder `latest`" } else { "" };
        let findings = &mut self.findings;
        findings.checked.push(Statement::about(
            &deposit.label(),
            format!("the hashes of its manifest and {files}{copy}"),
        ));
        findings.warnings.extend(strays::in_deposit(deposit)?);
        if !deposit.belongs_at(&deposit.dir) {
            findings.warnings.push(format!(
                "{} holds {}, which belongs elsewhere",
                deposit.dir.display(),
                deposit.label()
            ));
        }
        self.deposit(deposit, self.board.clone())
    }

    fn deposit(&mut self, deposit: &Deposit, board: Option<Board>) -> Result<()> {
        let board = board.map_or_else(|| proof::board_for(self.workspace, deposit), Ok)?;
        let proof = proof::examine(deposit, &board)?;
        let (label, manifest, timing) = (deposit.label(), &deposit.manifest, &proof.timing);
        if board.part != manifest.part {
            let (part, id) = (&manifest.part, &board.id);
            return Err(Error::failed(format!(
                "{label} is for the part {part}, and {id} has {}",
                board.part
            )));
        }
        let findings = &mut self.findings;
        let slack = timing.worst_slack().map(|slack| format!(", worst slack {slack}")).unwrap_or_default();
        findings.checked.extend(proof.images.checked);
        findings
            .checked
            .push(Statement::about(&label, format!("its reports, judged again: {}{slack}", timing.verdict)));
        findings.not_checked.extend(proof.images.not_checked);
        findings
            .not_checked
            .extend(manifest.timing.not_checked.iter().map(|what| Statement::about(&label, what)));
        if manifest.waiver.is_some() {
            findings.warnings.push(format!("{label} misses timing{slack}, and was waived for the lab"));
        }
        if board.id != manifest.board {
            findings.warnings.push(format!(
                "{label} was built for {}, whose pins may not be those of {}",
                manifest.board, board.id
            ));
        }
        findings.deposits.push(VerifiedDeposit {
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
        if let Signature::Trusted { signer, .. } = &archive.signature {
            self.findings.checked.push(Statement::about(&path, format!("signed by {signer}")));
        }
        self.findings
            .not_checked
            .extend(archive.signature.doubt().map(|doubt| Statement::about(&path, doubt)));
        self.findings.checked.push(Statement::about(
            &path,
            format!("the hashes of all {}", count(archive.file_count, "file")),
        ));
        // In an archive for several boards, --board asks only that one of them is that board.
        let is_served =
            |board: &Board| archive.deposits.iter().any(|deposit| deposit.manifest.board == board.id);
        let board = self.board.clone().filter(|board| !is_served(board));
        for (entry, deposit) in archive.index.images.iter().zip(&archive.deposits) {
            self.deposit(deposit, board.clone())?;
            self.findings
                .warnings
                .extend(entry.overrides.iter().map(|set_aside| format!("{}: {set_aside}", entry.folder)));
        }
        self.findings.archives.push(VerifiedArchive {
            path,
            signature: archive.signature.clone(),
            index: archive.index.clone(),
        });
        Ok(())
    }
}
