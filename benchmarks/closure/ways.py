"""The ways of getting an image, each timed in a new folder."""

import heapq
import json
import os
import random
import re
import statistics
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from designs import Design

CORES = sorted(os.sched_getaffinity(0))[:2]
FMAX = re.compile(r"Max frequency for clock .*: ([\d.]+) MHz")
ANY_MHZ = 1
"""nextpnr places and routes a design of one clock alike for every target."""
DRAWS = 20000


@dataclass(frozen=True)
class Routed:
    seed: int
    mhz: float
    seconds: float


@dataclass(frozen=True)
class Stock:
    """A run of the hand script."""

    seconds: float
    outside_the_race: float
    routed: list[Routed]

    def seconds_to_reach(self, mhz: float) -> float:
        """Of a script that stops at its first pass. One run is mostly luck, so many are drawn."""
        dice = random.Random(0)

        def race() -> float:
            free_at, passed_at = [0.0] * len(CORES), float("inf")
            while free_at[0] < passed_at:
                one = dice.choice(self.routed)
                ends_at = free_at[0] + one.seconds
                heapq.heapreplace(free_at, ends_at)
                passed_at = min(passed_at, ends_at) if one.mhz >= mhz else passed_at
            return passed_at

        return self.outside_the_race + statistics.mean(race() for _ in range(DRAWS))


@dataclass(frozen=True)
class Swept:
    seconds: float
    closed: bool
    mhz: float
    strategy: str


def script(design: Design, revision: int, seeds: int) -> Stock:
    """One synthesis, stock seeds on every core, and the packing of the best one."""
    with tempfile.TemporaryDirectory() as folder:
        design.write(revision, ANY_MHZ, Path(folder))

        def run(command: list[str]) -> str:
            return subprocess.run(command, cwd=folder, check=True, capture_output=True, text=True).stderr

        def route(seed: int) -> Routed:
            began = time.monotonic()
            log = run(design.implementation(seed, ANY_MHZ))
            return Routed(seed, float(FMAX.findall(log)[-1]), time.monotonic() - began)

        start = time.monotonic()
        run(design.synthesis({}, Path(folder)))
        race_start = time.monotonic()
        with ThreadPoolExecutor(len(CORES)) as cores:
            routed = list(cores.map(route, range(1, seeds + 1)))
        race = time.monotonic() - race_start
        run(design.packing(max(routed, key=lambda one: one.mhz).seed))
        seconds = time.monotonic() - start
    return Stock(seconds, seconds - race, routed)


def bitsweep(binary: Path, design: Design, revision: int, mhz: float, goal: str, budget: float) -> Swept:
    """With no cache and no history."""
    with tempfile.TemporaryDirectory() as workspace:
        design.write(revision, round(mhz, 2), Path(workspace, "actions", design.name))
        start = time.monotonic()
        ran = subprocess.run(
            [str(binary), "build", "--json", "--goal", goal, "--budget", f"{max(int(budget), 1)}s"],
            cwd=workspace,
            env=os.environ | {"BITSWEEP_CACHE": f"{workspace}/cache"},
            capture_output=True,
            text=True,
            check=False,
        )
        seconds = time.monotonic() - start
    if ran.returncode not in (0, 3):
        raise SystemExit(ran.stderr)
    build, closed = json.loads(ran.stdout)["builds"][0], ran.returncode == 0
    reached, strategy = (build["timing"] or {}).get("fmax_mhz"), (build["winner"] or {}).get("strategy")
    # Giving up early must not count as being quick.
    return Swept(seconds if closed else max(seconds, budget), closed, reached or 0, strategy or "")
