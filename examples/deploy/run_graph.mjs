// node run_graph.mjs MODEL.onnx. In a browser, give `create` the model's URL.
import { readFileSync } from "node:fs";
import * as ort from "onnxruntime-web";

const session = await ort.InferenceSession.create(readFileSync(process.argv[2]));
const nodes = [[[0.1, 0.2], [0.9, 0.9], [-0.3, 0.0]], [[0.5, -0.5], [0.0, 1.0]]];
const edges = [[[0, 1], [1, 2], [2, 0]], [[1, 0]]];
const ends = edges.flatMap((own, graph) => own.flat().map((node) => node + nodes.slice(0, graph).flat().length));
const { output } = await session.run({
  items: new ort.Tensor("float32", nodes.flat(2), [nodes.flat().length, 2]),
  edges: new ort.Tensor("int64", ends, [ends.length / 2, 2]),
  lengths: new ort.Tensor("int64", nodes.map((items) => items.length)),
});
console.log(JSON.stringify([...output.data]));
