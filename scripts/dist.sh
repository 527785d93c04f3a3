#!/usr/bin/env bash
# Packs the built binaries, with the native libraries that they load, into an archive that runs from any folder.
# `make dist` calls it with libtorch's folder and ONNX Runtime's file.
set -euo pipefail
cd "$(dirname "$0")/.."
torch=$(realpath "$1")
ort=$(realpath "$2")
target=${CARGO_TARGET_DIR:-target}

version=$("$target/release/houdini" --version | cut -d' ' -f2)
name=houdini-$version-$(uname -m)-linux
root=$target/dist/$name
rm -rf "$root"
mkdir -p "$root"/{bin,lib/houdini,share/houdini-lang,licences}

install -s "$target"/release/{houdini,houdini-run} "$root/bin"
cp "$ort" "$root/lib/houdini/libonnxruntime.so"
# Each of these looks for the others beside itself. The system's own libraries are left to the system.
ldd "$target/release/houdini" | sed -n 's/.* => \(.*\) (0x.*/\1/p' | while read -r library; do
    if [[ $(realpath "$library") == "$(dirname "$torch")"/* ]]; then
        cp "$library" "$root/lib/houdini"
    fi
done

# `houdini plugins new` builds against this copy.
cargo package --quiet --locked --offline --no-verify --allow-dirty --package houdini-lang
tar -xzf "$target/package/houdini-lang-$version.crate" -C "$root/share/houdini-lang" --strip-components 1

cp -r README.md CHANGELOG.md LICENSE-* docs "$root"
cp paper/assets/README.md "$root/licences/mnist.md"
shopt -s nullglob
for licences in "$(dirname "$torch")"/{torch-,nvidia_cuda_runtime-,nvidia_cuda_cupti-}*.dist-info/licenses; do
    cp -r "$licences" "$root/licences/$(basename "$(dirname "$licences")" .dist-info)"
done
for notice in "$(dirname "$ort")"/../{LICENSE*,ThirdPartyNotices*}; do
    install -D -m 644 "$notice" "$root/licences/onnxruntime/$(basename "$notice")"
done
cargo tree --locked --offline --edges normal --prefix none --format '{p}: {l}' --package houdini |
    grep -v '^houdini' | sed 's/ (\*)//' | sort -u >"$root/licences/crates.txt"

tar -czf "$root.tar.gz" -C "$target/dist" "$name"
echo "$root.tar.gz"
