"""Turns the public tables of Quartus compiles that benchmarks/README.md names into recordings."""

import csv
from collections.abc import Iterator
from dataclasses import astuple, fields
from pathlib import Path

from record import Row

PERIOD_NS = 20
"""The tables give slack, and a recording has frequencies."""
OPTION_COLUMNS = range(1, 61)
SEARCHED_OPTIONS = 3
"""A LAMDA table has one seed, so its other options stand in for seeds."""

Compile = tuple[str, float]
"""A strategy, and a slack that it gave."""


def lamda(table: Path) -> Iterator[Compile]:
    rows = list(csv.reader(table.read_text().splitlines()))
    varied = [column for column in OPTION_COLUMNS if len({row[column] for row in rows}) > 1]
    for row in rows:
        changed = [f"{at}is{row[at]}" for at in varied[:SEARCHED_OPTIONS] if row[at] != rows[0][at]]
        yield "+".join(changed) or "default", float(row[-4])


def seedy(table: Path) -> Iterator[Compile]:
    """The two versions of the design stand for two strategies."""
    rows = list(csv.DictReader(table.read_text().splitlines()))
    for row in rows:
        strategy = "default" if row["variant"] == rows[0]["variant"] else row["variant"]
        setup, hold = float(row["WC Slack: Setup"]), float(row["WC Slack: Hold"])
        yield strategy, min(setup, hold) if hold < 0 else setup


def convert(tables: Path, out: Path) -> None:
    """No estimate is known, and every compile is taken to cost the same."""
    found = [(path, lamda) for path in tables.glob("*_LUT.csv")]
    found += [(path, seedy) for path in tables.glob("*-seed-sweep.csv")]
    if not found:
        raise SystemExit(f"{tables} holds no *_LUT.csv and no *-seed-sweep.csv")
    for path, compiles in found:
        with (out / path.name).open("w") as file:
            writer = csv.writer(file)
            writer.writerow(field.name for field in fields(Row))
            for seed, (strategy, slack) in enumerate(compiles(path)):
                writer.writerow(
                    astuple(Row(1, strategy, seed, 1, 1000 / (PERIOD_NS - slack), 0.2, 0.5, 1, ""))
                )
