"""Records real trials, costed in processor time so that a busy machine does not spoil them."""

import csv
import os
import re
import resource
import statistics
import subprocess
import tempfile
import tomllib
from dataclasses import astuple, dataclass, fields
from pathlib import Path
from typing import Any

from designs import Design, Options
from ways import FMAX

TEMPLATES = Path(__file__).resolve().parents[2] / "templates"
MOST_CPU_SECONDS = 300
CLOCK_MHZ = 100


@dataclass(frozen=True)
class Row:
    revision: int
    strategy: str
    seed: int
    placed_mhz: float
    routed_mhz: float
    synthesis_seconds: float
    placing_seconds: float
    seconds: float
    hinted: str
    """The choices whose `hint` the log matches, joined by +."""


@dataclass(frozen=True)
class Ran:
    log: str
    seconds: float
    figures: list[tuple[float, float]]
    """Each frequency that the tool logged, with its processor time by then."""


def seconds_so_far(process: int) -> float:
    """Of all its threads, since a YoWASP build does not work in its first."""
    status = Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()
    user, system = status[11:13]
    return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")


def run_tool(command: list[str], folder: Path) -> Ran:
    tool = subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    resource.prlimit(tool.pid, resource.RLIMIT_CPU, (MOST_CPU_SECONDS, MOST_CPU_SECONDS))
    figures, lines = [], []
    for line in tool.stdout or []:
        lines.append(line)
        if match := FMAX.search(line):
            figures.append((float(match[1]), seconds_so_far(tool.pid)))
    _, status, usage = os.wait4(tool.pid, 0)
    if status != 0:
        raise ChildProcessError(f"{' '.join(command)} failed:\n{''.join(lines[-5:])}")
    return Ran("".join(lines), round(usage.ru_utime + usage.ru_stime, 2), figures)


def choices_of(flow: str) -> dict[str, Any]:
    names = ("common/mappers.toml", f"{flow}/synthesis.toml", f"{flow}/placement.toml")
    files = (tomllib.loads((TEMPLATES / name).read_text()) for name in names)
    return {one["name"]: one for file in files for one in file["choices"]}


def options_of(strategy: str, choices: dict[str, Any]) -> Options:
    options: Options = {}
    for name in [] if strategy == "default" else strategy.split("+"):
        if name not in choices:
            raise SystemExit(f"`{name}` is none of the choices {', '.join(choices)}")
        for group, arguments in (choices[name].get("options", {}) | choices[name].get("vars", {})).items():
            options.setdefault(group, []).extend(arguments)
    return options


def record(design: Design, revision: int, strategies: list[str], seeds: int, out: Path) -> None:
    choices = choices_of(design.board.family.name)
    if not out.exists():
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_text(",".join(field.name for field in fields(Row)) + "\n")
    known = {(row["revision"], row["strategy"], row["seed"]) for row in read(out)}
    wanted = [(strategy, seed) for strategy in strategies for seed in range(1, seeds + 1)]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        design.write(revision, CLOCK_MHZ, folder)
        netlists: dict[str, tuple[str, float]] = {}
        for strategy, seed in (one for one in wanted if (str(revision), one[0], str(one[1])) not in known):
            options = options_of(strategy, choices)
            recipe = design.recipe(options)
            if recipe not in netlists:
                netlist = f"netlist{len(netlists)}.json"
                try:
                    made = run_tool(design.synthesis(options, folder, netlist), folder)
                    netlists[recipe] = (netlist, made.seconds)
                except ChildProcessError as error:
                    # ABC fails on some carry chains, and the search would pass over that netlist too.
                    print(error)
                    continue
            netlist, synthesis = netlists[recipe]
            further = ["--timing-allow-fail", *options.get("implement", [])]
            ran = run_tool(design.implementation(seed, CLOCK_MHZ, netlist) + further, folder)
            (placed, placing), (routed, _) = ran.figures[0], ran.figures[-1]
            hinted = [
                name for name, one in choices.items() if "hint" in one and re.search(one["hint"], ran.log)
            ]
            row = Row(
                revision, strategy, seed, placed, routed, synthesis, placing, ran.seconds, "+".join(hinted)
            )
            with out.open("a") as file:
                csv.writer(file, lineterminator="\n").writerow(astuple(row))
    summarise(out)


def read(recording: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(recording.read_text().splitlines()))


def summarise(recording: Path) -> None:
    rows = read(recording)
    print(recording.stem)
    for strategy in dict.fromkeys(row["strategy"] for row in rows):
        own = [row for row in rows if row["strategy"] == strategy]
        routed = [float(row["routed_mhz"]) for row in own]
        seconds = statistics.mean(float(row["seconds"]) for row in own)
        spread = f"{statistics.mean(routed):6.1f} ± {statistics.pstdev(routed):4.1f} MHz"
        print(f"  {spread} of {len(own):3} trials, {seconds:5.2f} s a seed: {strategy}")
