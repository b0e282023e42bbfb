"""Checks the example gpt2 against NumPy, token by token, and prints the speed of both."""

import argparse
import json
import re
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from gpt2_model import Model, tensor_shapes
from safetensors.numpy import load_file, save_file

PROMPT = "the cat's on  the mat, 12 times"
PRINTABLE = [byte for byte in range(256) if 32 < byte < 127 or (byte > 160 and byte != 173)]
SPARE = [byte for byte in range(256) if byte not in PRINTABLE]
LETTERS = [chr(byte if byte in PRINTABLE else 256 + SPARE.index(byte)) for byte in range(256)]


def write_tiny_model(folder: Path) -> None:
    merges = ["t h", "th e", "a t", "\u0120 the", "\u0120 c", "' s"]
    vocabulary = LETTERS + [merge.replace(" ", "") for merge in merges]
    width, positions = 16, 400
    shapes = {"wte.weight": (len(vocabulary), width), "wpe.weight": (positions, width)}
    shapes |= {"ln_f.weight": (width,), "ln_f.bias": (width,)}
    shapes |= {f"h.{k}.{name}": shape for k in range(2) for name, shape in tensor_shapes(width).items()}
    random = np.random.default_rng(1)
    weights = {name: random.normal(0, 0.4, shape).astype(np.float32) for name, shape in shapes.items()}
    save_file(weights, folder / "model.safetensors")
    config = {"n_layer": 2, "n_head": 2, "n_embd": width, "n_positions": positions}
    (folder / "config.json").write_text(json.dumps(config))
    (folder / "vocab.json").write_text(json.dumps({token: k for k, token in enumerate(vocabulary)}))
    (folder / "merges.txt").write_text("\r\n".join(["#version: 0.2", *merges, ""]), "utf-8-sig")


def encode(text: str, folder: Path, vocabulary: dict[str, int]) -> list[int]:
    """Of ASCII text."""
    merges = [line.split() for line in (folder / "merges.txt").read_text("utf-8").splitlines()[1:]]
    tokens = []
    for word in re.findall(r"'(?:[stmd]|re|ve|ll)| ?[A-Za-z]+| ?\d+| ?[^\sA-Za-z\d]+|\s+(?!\S)|\s+", text):
        spaced = " " + "  ".join(LETTERS[byte] for byte in word.encode()) + " "
        for first, second in merges:
            spaced = spaced.replace(f" {first}  {second} ", f" {first}{second} ")
        tokens += [vocabulary[piece] for piece in spaced.split()]
    return tokens


def compare(program: str, folder: Path, count: int, scratch: Path) -> None:
    done = subprocess.run(
        [program, folder, PROMPT, str(count), scratch / "logits.npy"], capture_output=True, check=False
    )
    assert done.returncode == 0, done.stderr
    ours = np.load(scratch / "logits.npy")
    vocabulary = json.loads((folder / "vocab.json").read_text("utf-8"))
    config = json.loads((folder / "config.json").read_text())
    model = Model(config, load_file(folder / "model.safetensors"))
    chosen = ours.argmax(1).tolist()
    theirs = [model.read(encode(PROMPT, folder, vocabulary)), model.read(chosen[:1])]
    start = time.perf_counter()
    theirs += [model.read([token]) for token in chosen[1:-1]]
    speed = (len(theirs) - 2) / (time.perf_counter() - start)

    error = np.abs(ours - theirs).max() / np.abs(theirs).max()
    print(f"{len(ours)} tokens; the logits differ by {error:.1e} of the largest")
    print(f"fusevec: {done.stderr.decode().strip()}\nNumPy: {speed:.4g} tokens a second")
    assert error < 1e-4
    spellings = {number: token for token, number in vocabulary.items() if number != config.get("eos_token_id")}
    text = bytes(LETTERS.index(letter) for token in chosen for letter in spellings.get(token, ""))
    assert done.stdout == PROMPT.encode() + text + b"\n", done.stdout
    assert int(done.stderr.split()[-2]) <= 60, "the kernels multiply as the cache grows"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program")
    parser.add_argument("--folder", type=Path, help="of a real model; without it, a tiny one is made")
    parser.add_argument("--tokens", type=int, default=100, help="at least 3")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        if options.folder is None:
            write_tiny_model(Path(name))
        compare(options.program, options.folder or Path(name), options.tokens, Path(name))


if __name__ == "__main__":
    main()
