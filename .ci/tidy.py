#!/usr/bin/env python3
"""Runs clang-tidy over every C++ source of a build: tidy.py BUILD JOBS [PATH...]

Most of clang-tidy's time goes to library headers, so sources are checked several to a translation unit. A
batch that does not compile as one, as when two files have the same private name, is checked again in halves.
"""

import json
import re
import shlex
import subprocess
import sys
import tempfile
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FOLDERS = ("include", "src", "tests", "examples")
BATCH_SIZE = 8
WRAPPED_BATCH_SIZE = 24


@dataclass
class Batch:
    flags: tuple[str, ...]
    sources: list[Path]


def portable_flags(command: str) -> tuple[str, ...]:
    """Keeps the flags that decide what the code means; the others may be for g++ alone."""
    words = shlex.split(command)
    return tuple(
        word
        for previous, word in pairwise(words)
        if previous == "-isystem" or word.startswith(("-I", "-isystem", "-D", "-std=", "-fopenmp"))
    )


def can_be_wrapped(source: Path) -> bool:
    """A test or a program that adds to no named namespace can stand in one of its own, where it meets no other."""
    return not re.search(r"^(namespace \w|template <>|extern |#if|#define)", source.read_text(), re.MULTILINE)


def inclusion(source: Path, number: int) -> str:
    text = f'#include "{source}"  // NOLINT\n'
    if not can_be_wrapped(source):
        return text
    headers = [
        f'#include "{source.parent / name[1:-1]}"\n' if (source.parent / name[1:-1]).is_file() else f"#include {name}\n"
        for name in re.findall(r"^#include (\S+)", source.read_text(), re.MULTILINE)
        if not name.endswith('.inc"')
    ]
    return "".join(headers) + f"namespace source_{number} {{\n{text}}}\n"


def make_batches(build: Path, selected: list[Path]) -> list[Batch]:
    flags_of = {
        Path(entry["file"]).resolve(): portable_flags(entry["command"])
        for entry in json.loads((build / "compile_commands.json").read_text())
    }
    batches: list[Batch] = []
    groups: dict[tuple[tuple[str, ...], bool], list[Path]] = defaultdict(list)
    for source, flags in sorted(flags_of.items()):
        if source.suffix != ".cpp" or not any(source.is_relative_to(path) for path in selected):
            continue
        if source.is_relative_to(ROOT / "tests/compile_errors"):
            continue
        wrapped = can_be_wrapped(source)
        if not wrapped and re.search(r"^int main\(", source.read_text(), re.MULTILINE):
            batches.append(Batch(flags, [source]))
        else:
            groups[flags, wrapped].append(source)
    for (flags, wrapped), sources in groups.items():
        # Dealt out in turn, because neighbours share a namespace and are the likeliest to clash.
        count = -(-len(sources) // (WRAPPED_BATCH_SIZE if wrapped else BATCH_SIZE))
        batches += [Batch(flags, sources[first::count]) for first in range(count)]
    return sorted(batches, key=lambda batch: -len(batch.sources))


def check(batch: Batch) -> bool:
    *others, last = batch.sources
    with tempfile.NamedTemporaryFile("w", suffix=".h") as prefix:
        prefix.writelines(inclusion(source, number) for number, source in enumerate(others))
        prefix.flush()
        own_files = f"^{re.escape(str(ROOT))}/({'|'.join(FOLDERS)})/.*\\.[ch]pp$"
        result = subprocess.run(
            ["clang-tidy", "--quiet", f"--header-filter={own_files}", str(last), "--"]
            + [*batch.flags, "-w", "-include", prefix.name],
            capture_output=True,
            text=True,
            check=False,
        )
    if others and "[clang-diagnostic-error]" in result.stdout:
        middle = len(batch.sources) // 2
        passed = [check(Batch(batch.flags, half)) for half in (batch.sources[:middle], batch.sources[middle:])]
        return all(passed)
    names = " ".join(str(source.relative_to(ROOT)) for source in batch.sources)
    findings = "" if result.returncode == 0 else result.stdout + result.stderr
    print(f"clang-tidy {names}\n{findings}", end="", flush=True)
    return result.returncode == 0


def main(arguments: list[str]) -> int:
    if len(arguments) < 2 or not arguments[1].isdigit():
        sys.exit(__doc__)
    selected = [Path(path).resolve() for path in arguments[2:]] or [ROOT / folder for folder in FOLDERS]
    batches = make_batches(Path(arguments[0]), selected)
    if not batches:
        sys.exit("The build compiles no source under these paths.")
    with ThreadPoolExecutor(int(arguments[1])) as pool:
        passed = list(pool.map(check, batches))
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
