"""The tables of a live run."""

import math
import statistics
from dataclasses import dataclass

TITLES = {
    "hard": "Seconds to a passing image, at a clock that one stock seed in twenty reaches; and the speed-up",
    "fmax": "MHz in the time of 60 stock seeds; and the ratio to the best of those",
    "easy": "Seconds at a clock that stock seed 1 meets; and the ratio to running it by hand",
}
STUDENTS_T = [12.71, 4.30, 3.18, 2.78, 2.57, 2.45, 2.36, 2.31, 2.26]
"""At 95%, from one degree of freedom. The last is a little wide for any more."""


@dataclass(frozen=True)
class Pair:
    """One measure on one revision."""

    script: float
    bitsweep: float
    closed: bool
    strategy: str


def with_interval(ratios: list[float]) -> str:
    """The geometric mean, with its 95% interval."""
    mean = statistics.geometric_mean(ratios)
    if len(ratios) < 2:
        return f"{mean:.2f}"
    error = statistics.stdev(map(math.log, ratios)) / math.sqrt(len(ratios))
    factor = math.exp(error * STUDENTS_T[: len(ratios) - 1][-1])
    return f"{mean:.2f} ({mean / factor:.2f} to {mean * factor:.2f})"


def summarise(name: str, results: dict[str, list[Pair]]) -> None:
    print(f"\n{TITLES[name]}\n\n| Design | Revisions | Script | bitsweep | Ratio |\n|---|---|---|---|---|")
    means = []
    for design, pairs in results.items():
        ratios = [(one.bitsweep / one.script) ** (-1 if name == "hard" else 1) for one in pairs]
        means.append(statistics.geometric_mean(ratios))
        script = f"{statistics.geometric_mean(one.script for one in pairs):.1f}"
        ours = f"{statistics.geometric_mean(one.bitsweep for one in pairs):.1f}"
        if still_open := sum(not one.closed for one in pairs):
            ours += f" ({still_open} not closed)"
        print(f"| {design} | {len(pairs)} | {script} | {ours} | {with_interval(ratios)} |")
    print(f"| Geometric mean | | | | {with_interval(means)} |")
