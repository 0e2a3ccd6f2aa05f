#!/usr/bin/env bash
# Runs one fuzz target from its seeds: fuzz.sh TARGET CORPUS [LIBFUZZER-FLAG...]
# New inputs go to the folder CORPUS. One that fails is kept as build/fuzz/TARGET-crash-*, for `build/fuzz/TARGET FILE`.
set -euo pipefail
cd "$(dirname "$0")/.."
target=$1 corpus=$2
shift 2

case $target in
edges) seeds=(tests/fuzz/seeds/edges tests/cases) words=table longest=1024 ;;
labels | features) seeds=("tests/fuzz/seeds/$target" tests/cases) words=table longest=1024 ;;
points) seeds=(tests/fuzz/seeds/points) words=table longest=1024 ;;
npy) seeds=(tests/fuzz/seeds/npy) words=npy longest=512 ;;
model) seeds=(tests/golden) words=model longest=16384 ;;
checkpoint) seeds=() words=model longest=16384 ;;
esac

mkdir -p "$corpus"
log=build/fuzz/$target.log
export OMP_NUM_THREADS=1 GEMBED_FUZZ_CORPUS=$corpus
"build/fuzz/$target" -dict="tests/fuzz/$words.dict" -max_len="$longest" -len_control=20 -timeout=60 \
    -artifact_prefix="build/fuzz/$target-" "$@" "$corpus" "${seeds[@]}" 2>"$log" || {
    tail -n 60 "$log"
    exit 1
}
echo "$target: $(grep DONE "$log")"
