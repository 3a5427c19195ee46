"""The Verilog of the third-party designs, and the small edits that make their revisions."""

import os
import random
import re
import string
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

Files = dict[str, str]

PORT = re.compile(r"\b(input|output)\s+(?:(?:reg|wire|signed)\s+)*(?:\[(\d+):0\]\s*)?((?:\w+, )*\w+)")


@dataclass(frozen=True)
class Edit:
    """A new length of reset, and a new name for an instance."""

    top_bit: int
    cycles: int
    instance: str

    @staticmethod
    def of(revision: int) -> "Edit":
        dice = random.Random(revision)
        top_bit = dice.randint(6, 11)
        cycles = dice.randrange(2**top_bit, 2 ** (top_bit + 1))
        return Edit(top_bit, cycles, "".join(dice.choices(string.ascii_lowercase, k=6)))


def package(name: str) -> Path:
    """The Verilog folder of a design, from the environment or else from its PyPI package."""
    given = os.environ.get(f"BITSWEEP_{name.upper()}")
    return Path(given or import_module(f"pythondata_cpu_{name}").data_location)


def read(*paths: Path) -> Files:
    return {path.name: path.read_text() for path in paths}


def edit(files: Files, name: str, old: str, new: str) -> None:
    if old not in files[name]:
        raise SystemExit(f"{name} no longer holds {old!r}")
    files[name] = files[name].replace(old, new)


def registered(verilog: str, module: str, change: Edit) -> Files:
    """Puts registers around a module, so that it needs three pins and all of it is timed."""
    header = re.search(rf"^module {module}\b.*?^\);", verilog, re.MULTILINE | re.DOTALL)
    if not header:
        raise SystemExit(f"there is no module {module}")
    fixed = {"clk": "clk", "sys_clk": "clk", "reset": "!ready", "sys_rst": "!ready", "resetn": "ready"}
    used, connections = {"input": 0, "output": 0}, []
    for direction, top_bit, names in PORT.findall(header[0]):
        for name in names.split(", "):
            width = 0 if name in fixed else int(top_bit or 0) + 1
            connections.append(f".{name}({fixed.get(name, f'{direction}s[{used[direction]} +: {width}]')})")
            used[direction] += width
    top = f"""module top (input clk, input uart_rx, output reg uart_tx);
  reg [{used["input"] - 1}:0] inputs;
  wire [{used["output"] - 1}:0] outputs;
  reg [{used["output"] - 1}:0] held;
  reg [{change.top_bit}:0] boot = 0;
  reg ready = 0;
  always @(posedge clk) begin
    boot <= boot + 1;
    if (boot == {change.cycles}) ready <= 1;
    inputs <= {{inputs, uart_rx}};
    held <= outputs ^ {{held, 1'b0}};
    uart_tx <= held[{used["output"] - 1}];
  end
  {module} {change.instance} ({", ".join(connections)});
endmodule
"""
    return {"core.v": verilog, "top.v": top}


def generated(module: Any, ports: list[Any], change: Edit) -> Files:
    """A Migen module, whose ports are these signals."""
    verilog = import_module("migen.fhdl.verilog").convert(module, ios=set(ports), name="core")
    return registered(verilog.main_source, "core", change) | dict[str, str](verilog.data_files)


def serv(change: Edit) -> Files:
    root = package("serv")
    core = [path for path in sorted(root.glob("rtl/*.v")) if "synth_wrapper" not in path.name]
    parts = ["servant_timer", "servant_gpio", "servant_arbiter", "servant_mux", "servant_ram", "servant"]
    files = read(*core, *(root / f"servant/{part}.v" for part in [*parts, "service_go_board"]))
    files |= read(root / "sw/blinky.hex") | {"pins.pcf": (root / "data/go_board.pcf").read_text()}
    edit(files, "service_go_board.v", "[6:0]      rst_count", f"[{change.top_bit}:0] rst_count")
    edit(files, "service_go_board.v", "rst_count[6]", f"(rst_count == {change.cycles})")
    edit(files, "service_go_board.v", "servant\n     (.wb_clk", f"{change.instance}\n     (.wb_clk")
    return files


def picorv32(change: Edit) -> Files:
    root = package("picorv32")
    files = read(root / "picorv32.v", root / "scripts/icestorm/example.v")
    files["pins.pcf"] = (root / "scripts/icestorm/example.pcf").read_text()
    words = random.Random(0)
    files["firmware.hex"] = "".join(f"{words.getrandbits(32):08x}\n" for _ in range(128))
    edit(files, "example.v", "[7:0] resetn_counter", f"[{change.top_bit}:0] resetn_counter")
    edit(files, "example.v", "&resetn_counter", f"resetn_counter == {change.cycles}")
    edit(files, "example.v", ") cpu (", f") {change.instance} (")
    return files


def vexriscv(change: Edit) -> Files:
    return registered((package("vexriscv") / "VexRiscv_Min.v").read_text(), "VexRiscv", change)


def spimemio(change: Edit) -> Files:
    files = read(package("picorv32") / "picosoc/spimemio.v", Path(__file__).with_name("spi_top.v"))
    edit(files, "spi_top.v", "[3:0] boot", f"[{change.top_bit}:0] boot")
    edit(files, "spi_top.v", "&boot", f"boot == {change.cycles}")
    edit(files, "spi_top.v", "spimemio flash (", f"spimemio {change.instance} (")
    return files


def coprocessor(module: str, change: Edit) -> Files:
    text = (package("picorv32") / "picorv32.v").read_text()
    start = text.index(f"module {module} ")
    return registered(text[start : text.index("endmodule", start)] + "endmodule\n", module, change)


def divider(change: Edit) -> Files:
    return coprocessor("picorv32_pcpi_div", change)


def multiplier(change: Edit) -> Files:
    return coprocessor("picorv32_pcpi_mul", change)


def crossbar(change: Edit) -> Files:
    wishbone = import_module("litex.soc.interconnect.wishbone")
    buses = [wishbone.Interface(data_width=16, adr_width=12) for _ in range(6)]
    slaves = [(lambda address, n=n: address[10:12] == n, bus) for n, bus in enumerate(buses[3:])]
    return generated(
        wishbone.Crossbar(buses[:3], slaves), [s for bus in buses for s in bus.flatten()], change
    )


def link(change: Edit) -> Files:
    code = import_module("litex.soc.cores.code_8b10b")
    both, ends = import_module("migen").Module(), [code.StreamEncoder(4), code.StreamDecoder(4)]
    both.submodules += ends
    return generated(both, [s for end in ends for s in end.sink.flatten() + end.source.flatten()], change)


def bridge(change: Edit) -> Files:
    uart = import_module("litex.soc.cores.uart")
    pads = uart.UARTPads()
    core = uart.UARTBone(uart.RS232PHY(pads, 48e6), 48e6)
    return generated(core, [pads.rx, pads.tx, *core.wishbone.flatten()], change)


def ethernet(change: Edit) -> Files:
    layout = import_module("liteeth.common").eth_phy_description(32)
    core = import_module("liteeth.mac.crc").LiteEthMACCRC32Inserter(layout)
    return generated(core, core.sink.flatten() + core.source.flatten(), change)


def packets(change: Edit) -> Files:
    core = import_module("liteeth.core.ip").LiteEthIPRX(0x10E2D5000000, 0xC0A80132)
    return generated(core, core.sink.flatten() + core.source.flatten(), change)


def sorter(change: Edit) -> Files:
    core = import_module("migen.genlib.sort").BitonicSort(4, 16)
    return generated(core, core.i + core.o, change)


def dma(change: Edit) -> Files:
    bus = import_module("litex.soc.interconnect.wishbone").Interface(data_width=32, adr_width=30)
    core = import_module("litex.soc.cores.dma").WishboneDMAReader(bus)
    core.add_ctrl()
    control = [core.base, core.length, core.enable, core.done, core.loop]
    return generated(core, control + bus.flatten() + core.source.flatten(), change)


def quotient(change: Edit) -> Files:
    core = import_module("migen.genlib.divider").Divider(32)
    ports = [core.start_i, core.dividend_i, core.divisor_i, core.ready_o, core.quotient_o, core.remainder_o]
    return generated(core, ports, change)


def spi(change: Edit) -> Files:
    core = import_module("litex.soc.cores.spi").SPIMaster(None, 32, 48e6, 12e6, with_csr=False)
    core.pads.clk.name_override = "sck"
    control = [core.start, core.length, core.done, core.mosi, core.miso, core.cs, core.clk_divider]
    return generated(core, control + core.pads.flatten(), change)


def uart(change: Edit) -> Files:
    text = (package("picorv32") / "picosoc/simpleuart.v").read_text()
    return registered(text, "simpleuart", change)


def ecc(change: Edit) -> Files:
    core = import_module("litex.soc.cores.ecc").ECCDecoder(32)
    return generated(core, [core.enable, core.i, core.o, core.sec, core.ded], change)


def gearbox(change: Edit) -> Files:
    core = import_module("litex.soc.interconnect.stream").Gearbox(20, 16)
    return generated(core, core.sink.flatten() + core.source.flatten(), change)


def pwm(change: Edit) -> Files:
    core = import_module("litex.soc.cores.pwm").PWM(with_csr=False)
    return generated(core, [core.pwm, core.enable, core.width, core.period], change)


def tmds(change: Edit) -> Files:
    core = import_module("litex.soc.cores.code_tmds").TMDSEncoder()
    return generated(core, [core.d, core.c, core.de, core.out], change)
