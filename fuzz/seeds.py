"""Writes a few sound inputs for each parser into a folder, for the fuzzer to start from."""

import io
import json
import struct
import sys
from pathlib import Path
from typing import Any

import numpy as np

FIXTURES = Path(__file__).resolve().parent.parent / "tests/fixtures"


def arrays(**named: Any) -> bytes:
    def file(name: str) -> bytes:
        buffer = io.BytesIO()
        np.save(buffer, named[name])
        return name.encode() + buffer.getvalue()

    return b"\f".join(map(file, named))


def ir(module: Path) -> str:
    file = module.read_bytes()
    return str(json.loads(file[8 : 8 + struct.unpack("<Q", file[:8])[0]])["__metadata__"]["houdini.ir"])


POINTS = {"items": np.ones((6, 2), "f4"), "offsets": [0, 2, 6], "target": [0.5, 1.5]}
SEEDS: dict[str, list[str | bytes]] = {
    "program": [
        "map(cnn<bool>) |> fold(add, zeros(1))\nlist<real[1,8,8]> -> real",
        "map(mlp<real>) |> propagate(min, add, zeros(1))\ngraph<real[3]> -> graph<real>",
        "scan({s, x -> s * x + max(x, 0.5)}, zeros(1)) |> fold(max, zeros(1))\nlist<real> -> real",
        "repeat(3, aggregate(add, mlp)) |> mean |> linear<class[3]>\ngraph<real[2], real[1]> -> class[3]",
        "map({x -> (x[0] > 1) * -x[1] / 2 + exp(x[1])}) |> ~lib.a.b@1 |> ?\n(a -> b) => F<a> -> F<b> where a: real",
        "map(embedding<real[4]>) |> fold_up(add, mlp) |> both(mean, gru)\ntree<token[9]> -> (real[4], bool)",
    ],
    "table": [
        "id,time,x,kind,label\na,1,0.5,u,1\na,2,,v,1\nb,1,NA,u,0\nb,2,3,v,0\nc,1,2,u,1\n",
        'A title\n\nid;x;y\r\n1;0,5;"yes"\r\n2;1,5;no\r\n3;2;no\r\n\foutput = "bool"\n[columns]\ntarget = "y"\n',
        (
            "g\tn\tp\tx\tt\n1\ta\t\t1\t2.5\n1\tb\ta\t2\t2.5\n2\ta\t\t3\t1\n\f"
            '[columns]\nexample = "g"\nnode = "n"\nparent = "p"\ntarget = "t"\norder = "x"\ngroup = "g"\n'
        ),
    ],
    "brackets": ["(3 (2 It) (4 (2 does) (4 work)))\n(1 (1 no) (2 way))\n", '(1 (0 a))\n(0 b)\n\foutput = "class"'],
    "series": [
        "# note\n@problemName p\n@classLabel true a b\n@data\n1,2,3:4,5,?:a\n2,3:4,5:b\n1:2:a\n",
        '@targetLabel true\n@data\n1,2:0.5\n3,4:1.5\n\foutput = "real"',
    ],
    "json_lines": [
        (
            '{"id": "a", "items": [[1, 2], [3, 4]], "edges": [[0, 1]], "edge_features": [1], "root": 0, "target": 0.5}\n'
            '{"id": "b", "items": [[5, 6]], "edges": [], "edge_features": [], "root": 0, "target": 2, "group": 1}\n'
        ),
        (
            '{"items": [{"x": 1, "k": "u"}, {"x": null}], "parents": [null, 0], "target": [1, 0]}\n'
            '{"items": [{"x": 2, "k": "v"}], "parents": [null], "target": [true]}\n'
        ),
        '{"x": 1, "y": {"a": 2}, "label": "p"}\n{"x": 2, "y": {"a": 3}, "label": "q"}\n',
    ],
    "graphs": ["1, 2\n2, 1\n3, 4\n\f1\n1\n2\n2\n3\n\f1\n-1\n1\n\f0\n1\n2\n0\n1\n\f0.5\n0.5\n1\n"],
    "arrays": [
        arrays(**POINTS),
        arrays(**POINTS, edges=[[0, 1], [2, 3]], edge_features=[1.0, 2.0], roots=[0, 2], groups=[1, 2]),
        arrays(**POINTS, parents=[-1, 0, -1, 2, 2, 3], index=[0, 1, 2, 3, 4, 4]),
        arrays(**POINTS, shape=[[1, 2], [2, 2]]),
        arrays(items=np.ones((2, 5, 5, 3), "u1", "F"), offsets=[0, 1, 2], outer_offsets=[0, 2], target=[True]),
    ],
    "library": [
        *(file.read_text() for file in sorted(FIXTURES.rglob("library.toml"))),
        *(ir(file) for file in sorted(FIXTURES.rglob("*.safetensors"))),
    ],
}

for parser, seeds in SEEDS.items():
    folder = Path(sys.argv[1], parser)
    folder.mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds):
        (folder / f"seed{number}").write_bytes(seed.encode() if isinstance(seed, str) else seed)
