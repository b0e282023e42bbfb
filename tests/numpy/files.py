"""What NumPy and safetensors write, fusevec reads, and NumPy reads what it saves: files.py COPY_ARRAYS [--large]"""

import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
from numpy.typing import NDArray

TYPES = [
    "bool",
    "int8",
    "int16",
    "int32",
    "int64",
    "uint8",
    "uint16",
    "uint32",
    "uint64",
    "float16",
    "float32",
    "float64",
    "complex64",
    "complex128",
]
SHAPES = {"single": (), "empty": (0, 3), "vector": (7,), "block": (2, 3, 5)}
RANDOM = np.random.default_rng(1)


def any_bits(dtype: str, shape: tuple[int, ...]) -> NDArray[Any]:
    if dtype == "bool":
        return np.asarray(RANDOM.random(shape) < 0.5)
    return np.frombuffer(RANDOM.bytes(int(np.prod(shape)) * np.dtype(dtype).itemsize), dtype).reshape(shape)


def write_npy_files(folder: Path, large: bool) -> dict[Path, NDArray[Any]]:
    expected = {}

    def write(name: str, values: NDArray[Any], stored: NDArray[Any], version: int = 1) -> None:
        file_name = f"{values.dtype}.{name}.npy"
        with (folder / file_name).open("wb") as file:
            np.lib.format.write_array(file, stored, (version, 0))
        expected[folder / "npy" / file_name] = values

    for dtype in TYPES:
        for name, shape in SHAPES.items():
            values = any_bits(dtype, shape)
            write(name, values, values)
        swapped = values.byteswap().view(values.dtype.newbyteorder(">"))
        write("big_endian", values, swapped, 2)
        write("version_3", values, values, 3)
        if dtype in ("bool", "float32", "complex128"):
            write("fortran", values, np.asfortranarray(swapped))
    if large:
        values = any_bits("float32", (2001, 2500))
        write("several_pieces", values, np.asfortranarray(values))
    return expected


def write_safetensors(folder: Path) -> dict[Path, NDArray[Any]]:
    shared = [dtype for dtype in TYPES if dtype != "complex128"]
    arrays = {f"{dtype}.{name}": any_bits(dtype, shape) for dtype in shared for name, shape in SHAPES.items()}
    tensors = {name: {"dtype": str(x.dtype), "shape": x.shape, "data": x.tobytes()} for name, x in arrays.items()}
    arrays["bfloat16.x"] = np.array([1, -2.5, np.inf], np.float32)
    tensors["bfloat16.x"] = {
        "dtype": "bfloat16",
        "shape": [3],
        "data": arrays["bfloat16.x"].view(np.uint16)[1::2].tobytes(),
    }
    safetensors.serialize_file(tensors, str(folder / "all.safetensors"), {"format": "np"})
    return {folder / "safetensors" / f"{name}.npy": values for name, values in arrays.items()}


def main(program: str, *options: str) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for part in ("npy", "safetensors"):
            (folder / part).mkdir()
        expected = write_npy_files(folder, "--large" in options) | write_safetensors(folder)
        subprocess.run([program, folder], check=True)
        for path, values in expected.items():
            found = np.load(path)
            assert (found.dtype, found.shape, found.tobytes()) == (values.dtype, values.shape, values.tobytes()), path
            assert path.read_bytes()[6:8] == b"\1\0" and (path.stat().st_size - found.nbytes) % 64 == 0, path
        print(len(expected), "files agree")


if __name__ == "__main__":
    main(*sys.argv[1:])
