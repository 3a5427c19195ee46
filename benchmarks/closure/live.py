"""Takes each measure on each revision. Results are kept, so a run that is stopped goes on where it was."""

import hashlib
import itertools
import json
import math
import os
import statistics
import subprocess
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import ways
from designs import Design, program
from summary import Pair, summarise
from ways import Routed, Stock

STOCK_SEEDS = 60
ONE_IN = 20
FIRST_FRESH_REVISION = 1001
"""Recordings, on which the search is tuned, stay below this."""
LOGGED_TO_MHZ = 0.01
EASY_SHARE = 0.95
EASY_REPEATS = 3
PATIENCE = 2
"""bitsweep is given up after this many times what the stock seeds took."""


def hard_clock(stock: Stock) -> float:
    """Many seeds of a small design can tie, so the third best is not always the nearest to one in twenty."""
    reached = [one.mhz for one in stock.routed]

    def distance(mhz: float) -> float:
        return abs(math.log(ONE_IN * statistics.mean(other >= mhz for other in reached)))

    period_ps = 1e6 / (min(sorted(reached), key=distance) - LOGGED_TO_MHZ)
    # nextpnr rounds a period down to whole picoseconds, and fails a path of just that length.
    return 1e6 / (period_ps + 1)


def hard(design: Design, revision: int, stock: Stock, binary: Path) -> Pair:
    mhz = hard_clock(stock)
    ours = ways.bitsweep(binary, design, revision, mhz, "first", PATIENCE * stock.seconds)
    return Pair(stock.seconds_to_reach(mhz), ours.seconds, ours.closed, ours.strategy)


def fmax(design: Design, revision: int, stock: Stock, binary: Path) -> Pair:
    reached = [one.mhz for one in stock.routed]
    ours = ways.bitsweep(binary, design, revision, min(reached), "fmax", stock.seconds)
    return Pair(max(reached), ours.mhz, ours.closed, ours.strategy)


def easy(design: Design, revision: int, stock: Stock, binary: Path) -> Pair:
    mhz = EASY_SHARE * next(one.mhz for one in stock.routed if one.seed == 1)
    by_hand, ours = [], []
    for _ in range(EASY_REPEATS):
        by_hand.append(ways.script(design, revision, 1).seconds)
        ours.append(ways.bitsweep(binary, design, revision, mhz, "first", PATIENCE * stock.seconds))
    seconds = statistics.mean(one.seconds for one in ours)
    return Pair(statistics.mean(by_hand), seconds, all(one.closed for one in ours), ours[0].strategy)


MEASURES: dict[str, Callable[[Design, int, Stock, Path], Pair]] = {"hard": hard, "fmax": fmax, "easy": easy}


def stock_seeds(design: Design, revision: int, kept: Path) -> Stock:
    if not kept.exists():
        kept.write_text(json.dumps(asdict(ways.script(design, revision, STOCK_SEEDS))))
    fields = json.loads(kept.read_text())
    return Stock(**fields | {"routed": [Routed(**one) for one in fields["routed"]]})


def read(results: Path) -> list[Pair]:
    return [Pair(**json.loads(line)) for line in results.read_text().splitlines()] if results.exists() else []


def tools_of(design: Design) -> str:
    asked = [[program("yosys"), "-V"], [program(f"nextpnr-{design.board.family.name}"), "--version"]]
    answers = (subprocess.run(command, capture_output=True, text=True, check=True) for command in asked)
    return "; ".join((answer.stdout + answer.stderr).strip() for answer in answers)


def short_hash(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:12]


def measure(designs: list[Design], names: list[str], revisions: int, binary: Path, out: Path) -> None:
    os.sched_setaffinity(0, ways.CORES)
    print(f"Results go to {out}. The load average is {os.getloadavg()[0]:.2f}.")
    folders, version = {}, short_hash(binary.read_bytes())
    for design in designs:
        tools = tools_of(design)
        print(f"{design.name}: {tools}")
        folders[design] = out / f"{design.name}-{short_hash(tools.encode())}" / version
        folders[design].mkdir(parents=True, exist_ok=True)
    # Revision by revision, so that a run that is cut short has measured every design alike.
    for index, design, name in itertools.product(range(revisions), designs, names):
        results, revision = folders[design] / f"{name}.jsonl", FIRST_FRESH_REVISION + index
        if len(read(results)) == index:
            stock = stock_seeds(design, revision, folders[design].parent / f"stock-{revision}.json")
            pair = MEASURES[name](design, revision, stock, binary)
            with results.open("a") as file:
                file.write(json.dumps(asdict(pair)) + "\n")
            print(f"{design.name}, {name} {index + 1}: {pair}", flush=True)
    for name in names:
        summarise(name, {design.name: read(folders[design] / f"{name}.jsonl") for design in designs})
