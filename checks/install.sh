#!/usr/bin/env bash
# Installs the last commit both ways, takes the checkout away, and runs the demo from each with no variable set.
# It builds twice. CARGO_TARGET_DIR may name a folder of earlier builds, which is taken away too.
set -euo pipefail
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
git clone --quiet "$(dirname "$0")/.." "$scratch/checkout"
cd "$scratch"
export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$scratch/target}

make -C checkout dist
mkdir "an archive"
tar -xzf "$CARGO_TARGET_DIR"/dist/*.tar.gz -C "an archive" --strip-components 1

# The libraries that `cargo install` needs are those that the checkout has just fetched.
mv checkout/.native native
LIBTORCH=$scratch/native/torch ORT_DYLIB_PATH=$scratch/native/libonnxruntime \
    cargo install --locked --root installed --git "file://$scratch/checkout" houdini houdini-run
rm -rf checkout "$CARGO_TARGET_DIR"

try() {
    env -i "$1/bin/houdini" demo --out demo
    env -i "$1/bin/houdini" doctor
    env -i "$1/bin/houdini-run" demo/*.onnx demo/count_digit_7*test.npz >/dev/null
    rm -r demo
    echo "ok: $1"
}
try installed
rm -rf native
try "an archive"
"an archive/bin/houdini" plugins new twice --kind primitive
(cd twice && env -u CARGO_TARGET_DIR cargo build --quiet --release)
"an archive/bin/houdini" plugins check twice/target/release/libhoudini_twice.so
