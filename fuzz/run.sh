#!/usr/bin/env bash
# Fuzzes parsers with libFuzzer on stable Rust, one after another. An input that panics is saved in target/fuzz.
#
#     fuzz/run.sh SECONDS [PARSER ...]        # by default all of them; it needs NumPy for the seeds
set -euo pipefail
cd "$(dirname "$0")"
seconds=$1
shift
(($#)) || set -- program table brackets series json_lines graphs arrays library
out=$(realpath -m ../target/fuzz)
host=$(rustc -vV | sed -n 's/^host: //p')

# With --target, build scripts are not instrumented.
RUSTFLAGS="-Cpasses=sancov-module $(printf -- '-Cllvm-args=-sanitizer-coverage-%s ' level=4 inline-8bit-counters pc-table trace-compares)" \
    cargo build --release --locked --target "$host" --target-dir "$out"
python3 seeds.py "$out/corpus"
for parser; do
    scratch=$(mktemp -d -p /dev/shm)
    PARSER=$parser SCRATCH=$scratch RAYON_NUM_THREADS=1 "$out/$host/release/houdini-fuzz" "$out/corpus/$parser" \
        -max_total_time="$seconds" -max_len=6000 -timeout=10 -rss_limit_mb=4000 -artifact_prefix="$out/$parser-" \
        -verbosity=0 -print_final_stats=1 && status=0 || status=$?
    rm -r "$scratch"
    ((status == 0)) || exit "$status"
    echo "ok: $parser"
done
