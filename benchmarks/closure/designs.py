"""The designs with their devices, and the commands that build one by hand."""

import json
import shutil
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path

import sources
from sources import Edit, Files

Options = dict[str, list[str]]
"""A strategy's arguments by option group, and its lists of variables by name."""


def program(name: str) -> str:
    """The native build, or else YoWASP's, as bitsweep chooses."""
    found = [choice for choice in (name, f"yowasp-{name}") if shutil.which(choice)]
    if not found:
        raise SystemExit(f"neither {name} nor yowasp-{name} is on PATH")
    return found[0]


@dataclass(frozen=True)
class Family:
    name: str
    pins: str
    routed_flag: str
    packer: str


@dataclass(frozen=True)
class Board:
    name: str
    family: Family
    device: str
    pins: str = ""
    """For `clk`, `uart_rx` and `uart_tx`, where the design brings none."""


ICE40 = Family("ice40", "pcf", "--asc", "icepack")
ECP5 = Family("ecp5", "lpf", "--textcfg", "ecppack")
GO_BOARD = Board("go-board", ICE40, "--hx1k --package vq100")
ICESTICK = Board(
    "icestick", ICE40, "--hx1k --package tq144", "set_io clk 21\nset_io uart_rx 9\nset_io uart_tx 8\n"
)
HX8K = Board(
    "ice40-hx8k-breakout",
    ICE40,
    "--hx8k --package ct256",
    "set_io clk J3\nset_io uart_rx B10\nset_io uart_tx B12\n",
)
ORANGECRAB = Board(
    "orangecrab",
    ECP5,
    "--25k --package CSFBGA285 --speed 8",
    'LOCATE COMP "clk" SITE "A9";\nLOCATE COMP "uart_rx" SITE "N17";\nLOCATE COMP "uart_tx" SITE "M18";\n',
)


@dataclass(frozen=True)
class Design:
    name: str
    files: Callable[[Edit], Files]
    board: Board
    top: str = "top"
    clock: str = "clk"

    def write(self, revision: int, mhz: float, folder: Path) -> None:
        """Writes a revision with its action.toml."""
        pins = f"pins.{self.board.family.pins}"
        files = {pins: self.board.pins} | self.files(Edit.of(revision))
        verilog = [name for name in files if name.endswith(".v")]
        data = [name for name in files if name not in [*verilog, pins]]
        files["sources.ys"] = f"read_verilog -defer {' '.join(verilog)}\n"
        files["action.toml"] = (
            f'top = "{self.top}"\nboard = "{self.board.name}"\nsources = {json.dumps(verilog)}\n'
            f'data = {json.dumps(data)}\nconstraints = ["{pins}"]\n[clocks]\n{self.clock} = "{mhz} MHz"\n'
        )
        folder.mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (folder / name).write_text(text)

    def synthesis(self, options: Options, folder: Path, netlist: str = "netlist.json") -> list[str]:
        """Writes the script, and returns the command that runs it."""
        (folder / "synth.ys").write_text(f"{self.recipe(options)}write_json {netlist}\n")
        return [program("yosys"), "-q", "-s", "synth.ys"]

    def recipe(self, options: Options) -> str:
        synth = " ".join([f"synth_{self.board.family.name}", "-top", self.top, *options.get("synth", [])])
        commands = ["script sources.ys", *options.get("before_synthesis", [])]
        if "scratchpad" in options:
            commands.append(" ".join(["scratchpad", *options["scratchpad"]]))
        reached = ""
        for label in ("map_gates", "map_ffs"):
            if passes := options.get(f"before_{label}"):
                commands += [f"{synth} -run {reached}:{label}", *passes]
                reached = label
        commands.append(f"{synth} -run {reached}:" if reached else synth)
        return "".join(f"{command}\n" for command in commands)

    def implementation(self, seed: int, mhz: float, netlist: str = "netlist.json") -> list[str]:
        family = self.board.family
        files = [
            "--json",
            netlist,
            f"--{family.pins}",
            f"pins.{family.pins}",
            family.routed_flag,
            f"{seed}.routed",
        ]
        figures = ["--freq", str(mhz), "--seed", str(seed)]
        return [program(f"nextpnr-{family.name}"), *self.board.device.split(), *files, *figures]

    def packing(self, seed: int) -> list[str]:
        return [program(self.board.family.packer), f"{seed}.routed", "image.bin"]


TUNING = [
    Design("serv", sources.serv, GO_BOARD, "service_go_board", "i_clk"),
    Design("picorv32", sources.picorv32, HX8K),
    Design("spimemio", sources.spimemio, ICESTICK, "spi_top"),
    Design("divider", sources.divider, ICESTICK),
    Design("bridge", sources.bridge, ICESTICK),
    Design("uart", sources.uart, ICESTICK),
    Design("ecc", sources.ecc, ICESTICK),
    Design("gearbox", sources.gearbox, ICESTICK),
    Design("pwm", sources.pwm, ICESTICK),
    Design("tmds", sources.tmds, ICESTICK),
    Design("packets", sources.packets, HX8K),
    Design("sorter", sources.sorter, ICESTICK),
]
TUNING += [
    replace(design, name=f"{design.name}-ecp5", board=ORANGECRAB)
    for design in TUNING
    if design.board == ICESTICK
]
REPORTING = [
    Design("vexriscv", sources.vexriscv, HX8K),
    Design("crossbar", sources.crossbar, HX8K),
    Design("multiplier", sources.multiplier, ICESTICK),
    Design("link", sources.link, ICESTICK),
    Design("dma", sources.dma, HX8K),
    Design("quotient", sources.quotient, ICESTICK),
    Design("ethernet", sources.ethernet, ORANGECRAB),
    Design("spi", sources.spi, ORANGECRAB),
]
"""No choice, prior or constant of the search may rest on these, so `record` refuses them."""
DESIGNS = {design.name: design for design in TUNING + REPORTING}
