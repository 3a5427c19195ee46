//! Bitstreams for the iCE40 and the ECP5.

use std::io::{self, Read};

use super::source::{Source, cut_short, fault};
use super::{Target, Verified};

const ICE40_PREAMBLE: &[u8] = b"\x7E\xAA\x99\x7E";
const ECP5_PREAMBLE: &[u8] = b"\xFF\xFF\xBD\xB3";
/// Several times the largest part of either family.
const LARGEST: u64 = 64 << 20;

/// The width of an iCE40's configuration memory tells its die.
const ICE40_DIES: &[(usize, &[&str])] = &[
    (182, &["lp384"]),
    (332, &["hx1k", "lp1k"]),
    (692, &["up5k", "up3k", "u4k", "5lp"]),
    (872, &["hx8k", "lp8k", "hx4k", "lp4k"]),
];

/// Both families start with the preamble, or with a comment before it.
fn after(preamble: &[u8], source: &Source) -> Option<usize> {
    let at = memchr::memmem::find(&source.head, preamble)?;
    (at == 0 || (source.lead == 1 && source.head[0] == 0)).then_some(at + preamble.len())
}

pub fn is_ice40(source: &Source) -> bool {
    after(ICE40_PREAMBLE, source).is_some()
}

pub fn is_ecp5(source: &Source) -> bool {
    after(ECP5_PREAMBLE, source).is_some()
}

fn commands(preamble: &[u8], source: &mut Source) -> io::Result<Vec<u8>> {
    let start = after(preamble, source).unwrap_or_default();
    let mut bytes = Vec::new();
    if source.take(LARGEST).read_to_end(&mut bytes)? as u64 == LARGEST {
        return Err(fault("it is larger than the limit of 64 MB for a Lattice bitstream"));
    }
    Ok(bytes.split_off(start))
}

fn crc16(bytes: &[u8]) -> u16 {
    let step = |crc: u16, _| (crc << 1) ^ ((crc >> 15) * 0x1021);
    bytes.iter().fold(0xFFFF, |crc, byte| (0..8).fold(crc ^ u16::from(*byte) << 8, step))
}

pub fn check_ice40(source: &mut Source, target: Option<&Target>, found: &mut Verified) -> io::Result<()> {
    let bytes = commands(ICE40_PREAMBLE, source)?;
    let unfinished = || cut_short("it stops before its wake-up command");
    let (mut at, mut crc_start, mut crc_checked) = (0, 0, false);
    let (mut width, mut height, mut die) = (0, 0, None);
    loop {
        let command = *bytes.get(at).ok_or_else(unfinished)?;
        let operand = bytes.get(at + 1..at + 1 + usize::from(command & 0x0F)).ok_or_else(unfinished)?;
        let value = operand.iter().fold(0, |sum, byte| (sum << 8 | usize::from(*byte)) & 0xFFFF);
        at += 1 + operand.len();
        match (command >> 4, value) {
            (0, 1 | 3) => {
                die = die.or((value == 1).then_some(width));
                at += width * height / 8 + 2;
                crc_checked = false;
            }
            (0, 5) => crc_start = at,
            (0, 6) => break,
            (0, 8) => {
                found.not_checked.push("its content, as it holds several bitstreams".into());
                return Ok(());
            }
            (2, _) if crc16(&bytes[crc_start..at]) == 0 => crc_checked = true,
            (2, _) => return Err(fault("its CRC is wrong")),
            (6, _) => width = value + 1,
            (7, _) => height = value,
            (1 | 4 | 5 | 8 | 9, _) => {}
            _ => return Err(fault(format!("it is damaged: {command:02X} is not an iCE40 command"))),
        }
    }
    if crc_checked {
        found.checked.push("the CRC matches, and the stream runs to its wake-up command".into());
    } else {
        found.not_checked.push("its CRC, as it was built without one".into());
    }
    let Some(Target { id, part, .. }) = target else { return Ok(()) };
    let part = part.to_lowercase();
    let wanted = ICE40_DIES.iter().find(|(_, names)| names.iter().any(|name| part.contains(name)));
    match (ICE40_DIES.iter().find(|(width, _)| Some(*width) == die), wanted) {
        (Some(has), Some(wanted)) if has == wanted => found.checked.push(format!("its die is that of {id}")),
        (Some((_, names)), _) if wanted.is_some() || !part.contains("ice") => {
            return Err(fault(format!("it is for another part: an iCE40 {}, and {id} has {part}", names[0])));
        }
        _ => found.not_checked.push(format!("that it is for the part of {id}")),
    }
    Ok(())
}

pub fn check_ecp5(source: &mut Source, target: Option<&Target>, found: &mut Verified) -> io::Result<()> {
    const VERIFY_ID: [u8; 4] = [0xE2, 0, 0, 0];
    const DONE: [u8; 4] = [0x5E, 0, 0, 0];
    let bytes = commands(ECP5_PREAMBLE, source)?;
    let end = bytes.iter().rposition(|byte| *byte != 0xFF).map_or(0, |last| last + 1);
    if !bytes[..end].ends_with(&DONE) {
        return Err(cut_short("it stops before its closing command"));
    }
    found.checked.push("the stream ends with its closing command".into());
    found.not_checked.push("its frame CRCs, which the FPGA checks as it loads".into());
    let Some(target) = target else { return Ok(()) };
    let mut words = bytes.as_chunks().0.iter().take(16).skip_while(|word| **word != VERIFY_ID);
    // Here the top bits tell parts apart, so nothing is masked.
    match (words.nth(1).map(|word| u32::from_be_bytes(*word)), target.idcode) {
        (Some(has), Some(wanted)) if has != wanted => {
            let board = target.id;
            return Err(fault(format!(
                "it is for another part: its IDCODE is {has:#010X}, and {board} has {wanted:#010X}"
            )));
        }
        (Some(has), Some(_)) => found.checked.push(format!("IDCODE {has:#010X} is that of {}", target.id)),
        _ => found.not_checked.push(format!("that it is for the part of {}", target.id)),
    }
    Ok(())
}
