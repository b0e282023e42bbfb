"""Compiles a kernel's source for sm_90 as the library does, and reads the machine code."""

import ctypes
import hashlib
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

# Those of src/jit/nvrtc.cpp, then two that only add information.
FLAGS = [
    "--gpu-architecture=sm_90",
    "-std=c++17",
    "-default-device",
    "--device-int128",
    "-w",
    "--fmad=false",
    "--minimal",
    "--no-cache",
    "--ptxas-options=-v",
    "-lineinfo",
]


@dataclass(frozen=True)
class Instruction:
    opcode: str
    operands: str
    lines: frozenset[int]  # its own line of the source, and those that it was inlined at
    own_line: int
    target: int | None = None  # of a branch, as an index

    @property
    def bytes(self) -> int:
        """What a load or a store moves."""
        size = re.search(r"\.[US]?(8|16|64|128)\b", self.opcode)
        return int(size[1]) // 8 if size else 4


@dataclass
class Binary:
    registers: int
    local_bytes: int
    static_shared_bytes: int
    code: list[Instruction] = field(default_factory=list)


@dataclass(frozen=True)
class Compiler:
    nvrtc: Path
    nvdisasm: Path
    cache: Path

    def build(self, source: str) -> Binary:
        key = hashlib.sha256(f"{self.nvrtc.resolve()} {FLAGS} {source}".encode()).hexdigest()
        listing = self.cache / f"{key}.sass"
        if not listing.exists():
            self.cache.mkdir(parents=True, exist_ok=True)
            log, image = self._compile(source)
            cubin = listing.with_suffix(".cubin")
            cubin.write_bytes(image)
            listing.write_text(log + subprocess.check_output([self.nvdisasm, "-c", "-gi", cubin], text=True))
            cubin.unlink()
        return parse(listing.read_text())

    def _compile(self, source: str) -> tuple[str, bytes]:
        nvrtc = ctypes.CDLL(str(self.nvrtc))
        program = ctypes.c_void_p()

        def fetch(part: str) -> bytes:
            size = ctypes.c_size_t()
            getattr(nvrtc, f"nvrtcGet{part}Size")(program, ctypes.byref(size))
            buffer = ctypes.create_string_buffer(size.value)
            getattr(nvrtc, f"nvrtcGet{part}")(program, buffer)
            return buffer.raw

        nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.encode(), b"kernel.cu", 0, None, None)
        flags = (ctypes.c_char_p * len(FLAGS))(*(flag.encode() for flag in FLAGS))
        status = nvrtc.nvrtcCompileProgram(program, len(FLAGS), flags)
        log, image = fetch("ProgramLog").rstrip(b"\0").decode(), fetch("CUBIN")
        nvrtc.nvrtcDestroyProgram(ctypes.byref(program))
        if status != 0:
            raise RuntimeError(f"NVRTC failed:\n{log}")
        return log, image


def parse(listing: str) -> Binary:
    """Takes ptxas's report followed by nvdisasm's listing."""
    binary = Binary(
        registers=max(map(int, re.findall(r"Used (\d+) registers", listing))),
        local_bytes=max(map(int, re.findall(r"(\d+) bytes (?:stack frame|spill)", listing))),
        static_shared_bytes=max(map(int, re.findall(r"(\d+) bytes smem", listing)), default=0),
    )
    statements: list[tuple[str, str, list[int]]] = []
    labels: dict[str, int] = {}
    lines: list[int] = []
    lines_used = False
    for text in listing.splitlines():
        if "//## File" in text:
            lines = ([] if lines_used else lines) + [int(line) for line in re.findall(r'kernel\.cu", line (\d+)', text)]
            lines_used = False
        elif label := re.match(r"(\.L_x_\d+):", text):
            labels[label[1]] = len(statements)
        # After the kernel's own code come its copies for diverged warps, and the subroutines.
        elif "WARPSYNC.COLLECTIVE" in text or (text.startswith("$") and statements):
            break
        elif statement := re.match(r"\s+/\*[0-9a-f]+\*/\s+(?:@\S+\s+)?([A-Z][\w.]*)\s*(.*?)\s*;", text):
            lines_used = True
            if statement[1] != "NOP":
                statements.append((statement[1], statement[2], lines))

    for opcode, operands, lines in statements:
        label = re.search(r"\.L_x_\d+", operands) if opcode.startswith("BRA") else None
        target = labels.get(label[0]) if label else None
        binary.code.append(Instruction(opcode, operands, frozenset(lines), lines[0] if lines else 0, target))
    return binary
