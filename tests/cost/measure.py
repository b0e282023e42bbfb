"""What a kernel costs on an H100 or H200, from its machine code.

Only the path of a whole tile counts. The skeletons mark the rest: whatever is inlined at a call of a function named
`rarely_...` is left out. A loop `for (...; ... < Fused::a; ... += Fused::b)` counts a / b times, and any other once.
"""

import re
from dataclasses import dataclass

from sass import Binary, Instruction

THREADS_PER_MULTIPROCESSOR = 2048
BLOCKS_PER_MULTIPROCESSOR = 32
REGISTERS_PER_QUARTER = 16384
SHARED_BYTES_PER_MULTIPROCESSOR = 228 * 1024
RESERVED_SHARED_BYTES_PER_BLOCK = 1024


@dataclass(frozen=True)
class Cost:
    registers: int
    local_bytes: int
    resident: int  # threads on a multiprocessor
    load_width: int  # bytes of the average load of global memory, and likewise of the average store
    store_width: int
    in_flight: int  # kilobytes that a multiprocessor's threads ask for before they wait
    waits: int  # for loads, one after another
    instructions: float  # for each element
    calls: int
    slow_atomics: int  # that swap in a loop, or fetch what nobody reads


def round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple


def resident_threads(threads: int, registers: int, shared_bytes: int) -> int:
    warps = 4 * (REGISTERS_PER_QUARTER // (32 * round_up(registers, 8)))
    by_shared = SHARED_BYTES_PER_MULTIPROCESSOR // round_up(shared_bytes + RESERVED_SHARED_BYTES_PER_BLOCK, 128)
    by_threads = min(32 * warps, THREADS_PER_MULTIPROCESSOR) // threads
    return threads * min(BLOCKS_PER_MULTIPROCESSOR, by_threads, by_shared)


def is_load(instruction: Instruction) -> bool:
    """Polls and other volatile accesses are marked strong, and move no elements."""
    return instruction.opcode.startswith("LDG") and "STRONG" not in instruction.opcode


def is_store(instruction: Instruction) -> bool:
    return instruction.opcode.startswith("STG") and "STRONG" not in instruction.opcode


@dataclass
class Batch:
    """The loads between one wait and the next."""

    bytes: int = 0
    repeats: int = 0


def batches_of_loads(path: list[tuple[Instruction, int]]) -> list[Batch]:
    batches = [Batch()]
    awaited: set[int] = set()
    for instruction, repeats in path:
        named = re.findall(r"\bR(\d+)(\.64)?", instruction.operands)
        loads = is_load(instruction)
        read = {int(number) + part for number, pair in named[loads:] for part in range(2 if pair else 1)}
        if read & awaited or (awaited and instruction.opcode.startswith("BAR")):
            batches.append(Batch())
            awaited.clear()
        if loads and named:
            awaited.update(range(int(named[0][0]), int(named[0][0]) + max(1, instruction.bytes // 4)))
            batches[-1].bytes += instruction.bytes
            batches[-1].repeats = repeats
    return [batch for batch in batches if batch.bytes]


def repeats_on_hot_path(source: str, constants: dict[str, int], code: list[Instruction]) -> list[int]:
    """How often a thread runs each instruction for one tile."""
    text = dict(enumerate(source.splitlines(), 1))
    rare = {number for number, line in text.items() if re.search(r"\brarely_\w+(<.*>)?\(", line)}
    repeats = [0 if instruction.lines & rare else 1 for instruction in code]
    for end, branch in enumerate(code):
        if branch.target is None or branch.target > end or not repeats[end]:
            continue
        head = text.get(branch.own_line, "")
        if counted := re.search(r"for \(.*< Fused::(\w+); \w+ \+= Fused::(\w+)\)", head):
            for index in range(branch.target, end + 1):
                repeats[index] *= constants[counted[1]] // constants[counted[2]]
        elif re.search(r"for \(.*; (begin \+= step|number \+= Fused::batch)\)", head):
            # A resident grid, or a walk down columns, runs this loop so often that nothing outside it matters.
            repeats = [count if branch.target <= index <= end else 0 for index, count in enumerate(repeats)]
    return repeats


def average_width(accesses: list[Instruction]) -> int:
    return sum(access.bytes for access in accesses) // max(1, len(accesses))


def measure(source: str, binary: Binary) -> Cost:
    generated = source[source.rindex("struct Fused {") :]
    constants = {name: int(value) for name, value in re.findall(r"static constexpr int (\w+) = (\d+);", generated)}
    shared_bytes = constants["tile_bytes"] + binary.static_shared_bytes
    resident = resident_threads(constants["threads"], binary.registers, shared_bytes)

    repeats = repeats_on_hot_path(source, constants, binary.code)
    path = [instruction for instruction, count in zip(binary.code, repeats) if count]
    batches = batches_of_loads([(instruction, count) for instruction, count in zip(binary.code, repeats) if count])
    elements = constants["packs"] * constants["width"] * (constants["batch"] if "run_columns" in generated else 1)
    return Cost(
        registers=binary.registers,
        local_bytes=binary.local_bytes,
        resident=resident,
        load_width=average_width([each for each in path if is_load(each)]),
        store_width=average_width([each for each in path if is_store(each)]),
        in_flight=max((batch.bytes for batch in batches), default=0) * resident // 1024,
        waits=sum(batch.repeats for batch in batches),
        instructions=round(sum(repeats) / elements, 1),
        calls=sum(each.opcode.startswith("CALL") for each in path),
        slow_atomics=sum(bool(re.match(r"ATOM.*CAS|ATOMG?\.E\.ADD", each.opcode)) for each in path),
    )
