"""Each input that is over a limit must be refused within a second, with 4 GB of memory, by a message that says so.

python checks/limits.py        # it needs NumPy and pyarrow
"""

import gzip
import os
import struct
import tempfile
import time
import zipfile
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from support import passed, require, start

Case = tuple[str, tuple[object, ...], str]


def npy(header: str) -> bytes:
    return b"\x93NUMPY\x02\x00" + struct.pack("<I", len(header)) + header.encode()


def shaped(shape: str) -> bytes:
    return npy(f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}\n")


def png(width: int, height: int) -> bytes:
    def chunk(body: bytes) -> bytes:
        return struct.pack(">I", len(body) - 4) + body + struct.pack(">I", zlib.crc32(body))

    head = b"IHDR" + struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(head) + chunk(b"IDAT" + zlib.compress(bytes(width + 1))) + chunk(b"IEND")


def cases(folder: Path) -> Iterator[Case]:
    def write(name: str, contents: bytes = b"", size: int | None = None) -> str:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(contents)
        os.truncate(folder / name, size or len(contents))
        return name

    def learn(data: str) -> tuple[object, ...]:
        return "learn", write("task.toml", f'name = "task"\noutput = "real"\ntrain = "{data}"'.encode())

    yield "nested program", ("check", "map(" * 5000 + "mlp" + ")" * 5000), "limits"
    yield "long pipeline", ("check", " |> ".join(["mlp"] * 5000)), "limits"
    yield "long formula", ("check", "{x -> " + "x + " * 5000 + "x}"), "limits"
    yield "long program", ("check", "beside(" + "mlp, " * 20_000 + "mlp)"), "limits"
    yield "nested type", ("enumerate", "list<" * 5000 + "real" + ">" * 5000 + " -> real"), "limits"
    yield "large tensor", ("enumerate", "real[100000,100000] -> real"), "2^28"
    yield "many rounds", ("check", "repeat(1000000000, mlp)"), "65536"
    yield "large task file", ("learn", write("large.toml", size=1 << 30)), "limit"
    yield "nested task file", ("learn", write("deep.toml", b"name = " + b"[" * 100_000)), "recurs"
    yield "large table", learn(write("large.csv", size=17 << 30)), "limit"
    yield "nested JSON", learn(write("deep.jsonl", b'{"items": ' + b"[" * 100_000)), "limit"
    sparse = "".join(f'{{"key{row}": 1}}\n' for row in range(100_000))
    yield "sparse JSON", learn(write("sparse.jsonl", sparse.encode())), "limit"
    yield "large array", learn(write("large.npy", shaped("(100000, 100000)"))), "limit"
    yield "array that is not there", learn(write("short.npy", shaped("(1000000, 2000)"))), "cut short"
    yield "long array header", learn(write("long.npy", npy(" " * 100_000))), "limit"
    yield "nested array header", learn(write("deep.npy", npy("{'descr': " + "[(" * 2000))), "not numeric"
    with zipfile.ZipFile(folder / "bomb.npz", "w", zipfile.ZIP_DEFLATED) as archive:
        for name in ["items", "items2", "target"]:
            archive.writestr(f"{name}.npy", shaped("(2000000000,)"))
            archive.getinfo(f"{name}.npy").file_size = 8_000_000_100
    yield "archive that unpacks to 24 GB", learn("bomb.npz"), "limit"
    zeros = pa.table({f"x{column}": np.zeros(1 << 20, np.int32) for column in range(16)})
    with pq.ParquetWriter(folder / "bomb.parquet", zeros.schema) as writer:
        for _ in range(130):
            writer.write_table(zeros)
    yield "Parquet that unpacks to 17 GB", learn("bomb.parquet"), "limit"
    write("photos/a/large.png", png(100_000, 100_000))
    write("photos/b/large.png", png(100_000, 100_000))
    yield "large image", learn("photos"), "limit"
    write("data/mnist/train-images-idx3-ubyte.gz", gzip.compress(struct.pack(">4I", 0x803, 1 << 30, 28, 28)))
    yield "idx that unpacks to 840 GB", ("reproduce", "cs1"), "limit"
    yield "large model", ("predict", write("large.onnx", size=3 << 30), "none.npz"), "limit"
    yield "large encoder", ("library", "import", "large.onnx"), "limit"
    write("large/library.toml", size=1 << 30)
    yield "large library", ("library", "list", "--library", "large"), "limit"
    (folder / "endless").mkdir()
    (folder / "endless/library.toml").symlink_to("/dev/zero")
    yield "endless library", ("library", "list", "--library", "endless"), "not a regular file"
    os.mkfifo(folder / "pipe.csv")
    yield "pipe as data", learn("pipe.csv"), "not a regular file"


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for name, command, cause in cases(Path(scratch)):
            began = time.monotonic()
            process = start(Path(scratch), *command, before=("timeout", 10, "prlimit", "--as=4000000000"))
            log = process.communicate()[1]
            seconds = time.monotonic() - began
            require(process.returncode in (1, 2) and cause in log, f"{name}: status {process.returncode}\n{log[:2000]}")
            require(seconds < 1, f"{name} took {seconds:.2f} s")
            passed(f"{name}: refused in {seconds:.2f} s")


if __name__ == "__main__":
    main()
