"""Wall time to a passing image, from an empty cache, for the three ways of getting one."""

import json
import math
import os
import random
import shutil
import signal
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from designs import Design

CORES = sorted(os.sched_getaffinity(0))[:2]
POLL_SECONDS = 0.005
RESAMPLES = 2000
WAYS = ("fusesoc", "script", "bitsweep")


@dataclass(frozen=True)
class Timed:
    seconds: float
    trials: int
    closed: bool


def race(command: Callable[[int], list[str]], folder: Path, deadline: float) -> tuple[int, int | None]:
    """Runs one seed on each core until one succeeds. Returns how many ended, and the winner."""
    running: dict[int, subprocess.Popen[bytes]] = {}
    ended = 0
    try:
        while time.monotonic() < deadline:
            while len(running) < len(CORES):
                seed = ended + len(running) + 1
                running[seed] = subprocess.Popen(
                    command(seed),
                    cwd=folder,
                    stdout=subprocess.DEVNULL,
                    stderr=subprocess.DEVNULL,
                    start_new_session=True,
                )
            time.sleep(POLL_SECONDS)
            for seed in [seed for seed, tool in running.items() if tool.poll() is not None]:
                ended += 1
                if running.pop(seed).returncode == 0:
                    return ended, seed
        return ended, None
    finally:
        for tool in running.values():
            os.killpg(tool.pid, signal.SIGKILL)
            tool.wait()


def script(design: Design, sources: list[str], folder: Path, limit: float) -> tuple[Timed, float]:
    """One synthesis, then stock seeds on every core. Also returns the seconds of the synthesis."""
    start = time.monotonic()
    subprocess.run(design.synthesis(sources, []), cwd=folder, check=True, capture_output=True)
    synthesis = time.monotonic() - start
    trials, winner = race(lambda seed: design.implementation([], seed), folder, start + limit)
    if winner is not None:
        subprocess.run(["icepack", f"{winner}.asc", "image.bin"], cwd=folder, check=True)
    return Timed(time.monotonic() - start, trials, winner is not None), synthesis


def fusesoc(design: Design, folder: Path, limit: float) -> Timed:
    def command(seed: int) -> list[str]:
        options = f"--nextpnr_options={' '.join(design.place_options(seed))}"
        return ["fusesoc", "--cores-root", ".", "run", f"--build-root=build{seed}", "design", options]

    start = time.monotonic()
    trials, winner = race(command, folder, start + limit)
    return Timed(time.monotonic() - start, trials, winner is not None)


def fusesoc_at_best(raced: Timed, synthesis: float) -> Timed:
    """The script's own seeds with a synthesis before each, and no charge for FuseSoC itself."""
    further_rounds = max(math.ceil(raced.trials / len(CORES)) - 1, 0)
    return Timed(raced.seconds + further_rounds * synthesis, raced.trials, raced.closed)


def bitsweep(binary: Path, workspace: Path, limit: float) -> Timed:
    cache = workspace / "cache"
    shutil.rmtree(cache, ignore_errors=True)
    command = [str(binary), "build", "--json", "--budget", f"{limit}s"]
    start = time.monotonic()
    ran = subprocess.run(
        command,
        cwd=workspace,
        env=os.environ | {"BITSWEEP_CACHE": str(cache)},
        capture_output=True,
        text=True,
        check=False,
    )
    seconds = time.monotonic() - start
    if ran.returncode not in (0, 3):
        raise SystemExit(ran.stderr)
    trials = len(json.loads(ran.stdout)["builds"][0]["trials"])
    # Giving up early must not count as being quick.
    return Timed(seconds if ran.returncode == 0 else max(seconds, limit), trials, ran.returncode == 0)


def measure(
    designs: list[Design], revisions: range, binary: Path, limit: float, minutes: float, run_fusesoc: bool
) -> None:
    """Takes the designs in turn for each revision, so that stopping on time leaves them equally sampled."""
    os.sched_setaffinity(0, CORES)
    stop = time.monotonic() + 60 * minutes
    results: dict[str, list[dict[str, Timed]]] = {design.name: [] for design in designs}
    print(f"load average at the start: {os.getloadavg()[0]:.2f}")
    with tempfile.TemporaryDirectory() as scratch:
        for revision in revisions:
            if time.monotonic() > stop:
                break
            for design in designs:
                by_hand, workspace = Path(scratch, f"{design.name}-{revision}"), Path(scratch, design.name)
                raced, synthesis = script(design, design.write(revision, by_hand), by_hand, limit)
                retried = fusesoc(design, by_hand, 5 * limit) if run_fusesoc else None
                design.write(revision, workspace / "actions" / design.name)
                times = (
                    retried or fusesoc_at_best(raced, synthesis),
                    raced,
                    bitsweep(binary, workspace, limit),
                )
                results[design.name].append(dict(zip(WAYS, times, strict=True)))
                cells = (
                    f"{way} {'' if one.closed else '>'}{one.seconds:.1f} s ({one.trials} trials)"
                    for way, one in zip(WAYS, times, strict=True)
                )
                print(f"{design.name} revision {revision}: {', '.join(cells)}", flush=True)
                shutil.rmtree(by_hand)
    summarise(results, "run" if run_fusesoc else "computed from the script's trials")


def speedup(samples: list[list[dict[str, Timed]]], rival: str) -> str:
    """The geometric mean over designs of the ratio of mean times, with a bootstrap 95 % interval."""

    def ratio(designs: list[list[dict[str, Timed]]]) -> float:
        return statistics.geometric_mean(
            sum(one[rival].seconds for one in revisions) / sum(one["bitsweep"].seconds for one in revisions)
            for revisions in designs
        )

    dice = random.Random(0)
    drawn = sorted(ratio([dice.choices(one, k=len(one)) for one in samples]) for _ in range(RESAMPLES))
    return f"{ratio(samples):.2f} ({drawn[RESAMPLES // 40]:.2f} to {drawn[-1 - RESAMPLES // 40]:.2f})"


def summarise(results: dict[str, list[dict[str, Timed]]], fusesoc_method: str) -> None:
    print(f"\nMean seconds; FuseSoC was {fusesoc_method}. A run that did not close counts as the limit.\n")
    print("| Design | Revisions | FuseSoC | Script | bitsweep | Against FuseSoC | Against the script |")
    print("|---|---|---|---|---|---|---|")
    for name, revisions in results.items():
        means = []
        for way in WAYS:
            open_runs = sum(not one[way].closed for one in revisions)
            mean = statistics.mean(one[way].seconds for one in revisions)
            means.append(f"{mean:.1f}" + (f" ({open_runs} not closed)" if open_runs else ""))
        ratios = [speedup([revisions], rival) for rival in WAYS[:2]]
        print(f"| {' | '.join([name, str(len(revisions)), *means, *ratios])} |")
    overall = [speedup(list(results.values()), rival) for rival in WAYS[:2]]
    print(f"| Geometric mean | | | | | {' | '.join(overall)} |")
