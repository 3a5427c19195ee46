#!/usr/bin/env python3
"""Times `bitsweep timing` on a 500 MB Vivado timing summary. Exits 1 under 200 MB/s or at 64 MB of memory.

Usage: benchmarks/read_report.py target/release/bitsweep
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

MB = 1 << 20
REPORT_BYTES = 500 * MB
LEAST_MB_PER_SECOND = 200
LIMIT_MEMORY = 64 * MB
RUNS = 5
SAMPLE = Path(__file__).resolve().parent.parent / "tests/fixtures/reports/vivado/timing_summary.rpt"
# Real paths list a cell and a net for each level of logic and of the clock tree.
NETS_IN_A_PATH = 20


def write_report(path: Path) -> None:
    """Every path is violated and differs from the rest, and the worst comes last: no reader can skip."""
    head, rest = SAMPLE.read_text().split("Slack (MET)", 1)
    body, tail = rest.split("\n\n\n", 1)
    levels = "".join(
        line + "\n" for line in body.splitlines() if "LUT4" in line and "SLICE" in line or "net (" in line
    )
    body = "Slack (VIOLATED)" + body.replace("0.250ns", "@SLACK@", 1).replace(levels, levels * NETS_IN_A_PATH)
    with path.open("w") as file:
        size = file.write(head)
        number = 0
        while size < REPORT_BYTES:
            number += 1
            size += file.write(
                body.replace("@SLACK@", "-0.100ns").replace("sum_reg", f"sum{number}_reg") + "\n\n\n"
            )
        file.write(body.replace("@SLACK@", "-7.777ns") + "\n\n\n" + tail)


def measure(command: list[str]) -> tuple[float, int]:
    """Wall time and peak memory. GNU time measures it, since a child of Python starts at Python's size."""
    start = time.perf_counter()
    ran = subprocess.run(["/usr/bin/time", "-f", "%M", *command], capture_output=True, text=True, check=False)
    seconds = time.perf_counter() - start
    if ran.returncode != 3 or json.loads(ran.stdout)["wns_ns"] != -7.777:
        sys.exit(f"the report was not read to its end:\n{ran.stdout}{ran.stderr}")
    return seconds, int(ran.stderr.split()[-1]) * 1024


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("bitsweep", type=Path)
    binary = parser.parse_args().bitsweep.resolve()
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder) / "timing_summary.rpt"
        write_report(report)
        size = report.stat().st_size / MB
        results = [measure([str(binary), "timing", "--json", str(report)]) for _ in range(RUNS)]
    speed = size / statistics.median(seconds for seconds, _ in results)
    memory = max(memory for _, memory in results)
    print(f"{size:.0f} MB report: {speed:.0f} MB/s (median of {RUNS}), {memory / MB:.1f} MB at peak")
    return int(speed < LEAST_MB_PER_SECOND or memory >= LIMIT_MEMORY)


if __name__ == "__main__":
    sys.exit(main())
