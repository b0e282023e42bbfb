"""Prints the CPU's scoreboard with the times of NumPy and JAX beside it: beside_python.py SCOREBOARD [NAME...]"""

import statistics
import subprocess
import sys
import time
import timeit
from types import ModuleType

import jax_workloads
import numpy_workloads

PEERS = (numpy_workloads, jax_workloads)


def cell(peer: ModuleType, name: str, own_microseconds: float) -> str:
    if name not in peer.WORKLOADS:
        return ""
    work = peer.prepare(name)
    work()
    once = timeit.timeit(work, number=1)
    repeats = min(15, int(0.3 / once))
    microseconds = 1e6 * statistics.median([once, *timeit.repeat(work, number=1, repeat=repeats)])
    # The threads of a BLAS spin for a while after their work.
    time.sleep(0.2)
    return f"{microseconds:.1f} ({microseconds / own_microseconds:.2f}x)"


def main(scoreboard: str, *names: str) -> None:
    listed = names or subprocess.check_output([scoreboard, "--list"], text=True).split()
    for line in subprocess.check_output([scoreboard, *listed], text=True).splitlines():
        cells = [each.strip() for each in line.split("|")[1:-1]]
        if not cells:
            print(line)
        elif cells[0] in listed:
            print(line, *(f"{cell(peer, cells[0], float(cells[1]))} |" for peer in PEERS), flush=True)
        else:
            print(line, *({"W": f"{peer.TITLE} |", "-": "---: |"}.get(cells[0][0], "|") for peer in PEERS))


if __name__ == "__main__":
    main(*sys.argv[1:])
