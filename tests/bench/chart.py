#!/usr/bin/env python3
"""Draws a scoreboard as SVG: tests/bench/run | tests/bench/chart.py > chart.svg

Each bar is fusevec's speed as a multiple of the fastest peer's, on a logarithmic scale.
"""

import math
import re
import sys
from dataclasses import dataclass
from html import escape

WIDTH, ROW_HEIGHT, TOP, BOTTOM = 760, 22, 64, 34
PLOT_LEFT, PLOT_RIGHT = 140, 620
INK, FAINT, FASTER, SLOWER = "#24292f", "#d0d7de", "#1f6feb", "#d1742f"


@dataclass
class Bar:
    workload: str
    peer: str
    ratio: float


def parse(lines: list[str]) -> list[Bar]:
    peers: list[str] = []
    bars: list[Bar] = []
    for line in lines:
        name, *cells = [cell.strip() for cell in line.strip().strip("|").split("|")]
        if name == "Workload":
            peers = cells
        ratios = [
            (float(match[1]), peer)
            for peer, cell in zip(peers, cells)
            if (match := re.fullmatch(r"[\d.]+ \(([\d.]+)x\)", cell))
        ]
        if ratios:
            ratio, peer = min(ratios)
            bars.append(Bar(name, peer, ratio))
    return bars


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" fill="{INK}"{attributes}>{escape(words)}</text>'


def draw(title: str, bars: list[Bar]) -> str:
    low = min(-1, math.floor(math.log2(min(bar.ratio for bar in bars))))
    high = max(1, math.ceil(math.log2(max(bar.ratio for bar in bars))))
    bottom = TOP + ROW_HEIGHT * len(bars)

    def position(ratio: float) -> float:
        return PLOT_LEFT + (math.log2(ratio) - low) / (high - low) * (PLOT_RIGHT - PLOT_LEFT)

    shapes = [
        '<rect width="100%" height="100%" fill="white"/>',
        text(16, 24, "Speed of fusevec as a multiple of the fastest peer's", ' font-size="15" font-weight="bold"'),
        text(16, 44, title),
    ]
    for power in range(low, high + 1):
        x = position(2.0**power)
        shapes.append(f'<path d="M{x:.1f} {TOP - 4}V{bottom}" stroke="{INK if power == 0 else FAINT}"/>')
        label = f"{2**power}x" if power >= 0 else f"1/{2**-power}"
        shapes.append(text(x, bottom + 18, label, ' text-anchor="middle"'))
    for row, bar in enumerate(bars):
        y = TOP + ROW_HEIGHT * row
        left, right = sorted((position(1), position(bar.ratio)))
        colour = FASTER if bar.ratio >= 1 else SLOWER
        shapes.append(text(PLOT_LEFT - 10, y + 14, bar.workload, ' text-anchor="end"'))
        shapes.append(f'<rect x="{left:.1f}" y="{y + 3}" width="{right - left:.1f}" height="14" fill="{colour}"/>')
        shapes.append(text(PLOT_RIGHT + 12, y + 14, f"{bar.ratio:.2f}x {bar.peer}"))
    size = f'width="{WIDTH}" height="{bottom + BOTTOM}" viewBox="0 0 {WIDTH} {bottom + BOTTOM}"'
    opening = f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
    return "\n".join([opening, *shapes, "</svg>"])


def main() -> None:
    lines = sys.stdin.read().splitlines()
    bars = parse(lines)
    if not bars:
        sys.exit("chart.py: the input holds no scoreboard. Pipe the output of tests/bench/run into it.")
    print(draw(next((line for line in lines if ", n = " in line), ""), bars))


if __name__ == "__main__":
    main()
