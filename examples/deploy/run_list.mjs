// node run_list.mjs MODEL.onnx. In a browser, give `create` the model's URL.
import { readFileSync } from "node:fs";
import * as ort from "onnxruntime-web";

const session = await ort.InferenceSession.create(readFileSync(process.argv[2]));
const lists = [[[0.1, 0.2], [0.9, 0.9], [-0.3, 0.0]], [[0.5, -0.5]]];
const { output } = await session.run({
  items: new ort.Tensor("float32", lists.flat(2), [lists.flat().length, 2]),
  lengths: new ort.Tensor("int64", lists.map((items) => items.length)),
});
console.log(JSON.stringify([...output.data]));
