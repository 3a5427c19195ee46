"""How soon timing closes, and how high: bitsweep against a hand-written sweep. See docs/performance.md."""

import argparse
import os
import subprocess
import tempfile
from pathlib import Path

from designs import DESIGNS, REPORTING, TUNING
from live import MEASURES, measure
from record import record
from tables import convert

HERE = Path(__file__).resolve().parent
REPOSITORY = HERE.parent.parent
NATIVE_TOOLS = ("yosys", "nextpnr-ice40", "nextpnr-ecp5", "icepack", "ecppack")


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python3 benchmarks/closure", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    live = commands.add_parser("live", help="time bitsweep and the script; needs an idle machine")
    live.add_argument("--designs", nargs="+", choices=DESIGNS, default=[one.name for one in REPORTING])
    live.add_argument("--measures", nargs="+", choices=MEASURES, default=list(MEASURES))
    live.add_argument("--revisions", type=int, default=4, help="how many of each design")
    live.add_argument("--bitsweep", type=Path, default=REPOSITORY / "target/release/bitsweep")
    live.add_argument("--out", type=Path, default=REPOSITORY / "target/closure")
    recording = commands.add_parser("record", help="add trials of the tuning designs to the recordings")
    tuning = [one.name for one in TUNING]
    recording.add_argument("--designs", nargs="+", choices=tuning, default=tuning)
    recording.add_argument("--strategies", nargs="+", required=True, help="`default`, or choices joined by +")
    recording.add_argument("--revision", type=int, default=1)
    recording.add_argument("--seeds", type=int, default=4)
    replay = commands.add_parser("replay", help="run the search on the recordings, in virtual time")
    replay.add_argument("--tables", type=Path, help="a folder of public Quartus tables, to replay instead")
    for command in (recording, replay):
        command.add_argument("--recordings", type=Path, default=HERE / "recordings")
    for command in (live, recording):
        command.add_argument("--yowasp", action="store_true", help="use the YoWASP builds of every tool")
    return parser.parse_args()


def hide_native_tools(folder: Path) -> None:
    """Makes `folder` the whole search path, with every program of the old one but those."""
    for entry in os.get_exec_path():
        for path in Path(entry).absolute().glob("*"):
            if path.name not in NATIVE_TOOLS and not (folder / path.name).is_symlink():
                (folder / path.name).symlink_to(path)
    os.environ["PATH"] = str(folder)


def replay(given: argparse.Namespace) -> int:
    test = ["cargo", "test", "--quiet", "--bin", "bitsweep", "search::replay", "--", "--nocapture"]
    with tempfile.TemporaryDirectory() as converted:
        if given.tables:
            convert(given.tables, Path(converted))
        environment = os.environ | {
            "BITSWEEP_RECORDINGS": converted if given.tables else str(given.recordings.resolve())
        }
        return subprocess.run(test, cwd=REPOSITORY, env=environment, check=False).returncode


def main() -> None:
    given = arguments()
    if given.command == "replay":
        raise SystemExit(replay(given))
    # Where `bitsweep doctor --install` puts the YoWASP builds.
    data = Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share")
    os.environ["PATH"] += f"{os.pathsep}{data / 'bitsweep/tools/bin'}"
    designs = [DESIGNS[name] for name in given.designs]
    with tempfile.TemporaryDirectory() as programs:
        if given.yowasp:
            hide_native_tools(Path(programs))
        if given.command == "live":
            measure(designs, given.measures, given.revisions, given.bitsweep.resolve(), given.out.resolve())
            return
        for design in designs:
            out = (
                given.recordings
                / design.board.family.name
                / f"{design.name}{'-yowasp' if given.yowasp else ''}.csv"
            )
            record(design, given.revision, given.strategies, given.seeds, out)


main()
