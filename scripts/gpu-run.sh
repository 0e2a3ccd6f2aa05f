#!/usr/bin/env bash
# Usage: scripts/gpu-run.sh RESULTS_FOLDER [--build] [--no-tests] [--only STEP] [OPTION of bench/gpu_targets.py]...
# Tests and times this machine's GPU, from the source tree and what scripts/gpu-pack.sh left in build/gpu-pack (or
# GPU_PACK). It builds here if asked to, or if those programs do not start. It stops after GPU_SECONDS (default: 570).
# GPU_PYTHON may name an interpreter that has PyTorch. docs/contributing/gpu-run.md describes the steps and the results.
set -euo pipefail
[[ ${1:--} != -* ]] || { echo "usage: $0 RESULTS_FOLDER [--build] [--no-tests] [--only STEP]" >&2; exit 2; }
mkdir -p "$1"
results=$(realpath "$1")
shift
root=$(realpath "$(dirname "$0")/..")
pack=$(realpath -m "${GPU_PACK:-$root/build/gpu-pack}")
python=${GPU_PYTHON:-python3}
built=$pack

build=false
options=()
for word in "$@"; do
    if [[ $word == --build ]]; then build=true; else options+=("$word"); fi
done

# The tools of a toolkit that is not on the path; and the libraries in PyTorch's wheels, where the toolkit's are missing.
export PATH=$PATH:/usr/local/cuda/bin
export LD_LIBRARY_PATH=$pack/deps/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}:/usr/local/cuda/lib64
LD_LIBRARY_PATH+=$("$python" -c 'import glob, sys
print(*(":" + folder for path in sys.path if path for folder in glob.glob(path + "/nvidia/*/lib")), sep="")')

programs_start() {
    local listing
    listing=$(ldd "$built"/{gembed-gpu,gembed/libgembed_cuda.so,tests/backend_tests} 2>&1) && ! grep 'not found' <<<"$listing"
}

build_here() {
    local card
    card=$(nvidia-smi --query-gpu=compute_cap --format=csv,noheader | head -n 1 | tr -cd 0-9)
    cmake -S "$root" -B "$built" -DGEMBED_TESTS=ON -DCMAKE_CUDA_ARCHITECTURES="${GPU_ARCHITECTURES:-${card:-90}}" \
        -DCMAKE_PREFIX_PATH="$pack/deps" -DGEMBED_GTEST_SOURCE="$pack/deps/googletest" &&
        cmake --build "$built" -j "$(nproc)" --target gembed_cuda gembed-gpu backend_tests
}

if $build || ! programs_start; then
    built=$root/build/gpu-host
    echo "== build"
    build_here >"$results/build.log" 2>&1 || { tail -n 60 "$results/build.log"; exit 1; }
fi

brought=()
[[ ! -e $pack/nouns ]] || brought+=(--nouns "$pack/nouns")
[[ ! -e $pack/bench-cpu.json ]] || brought+=(--cpu-figures "$pack/bench-cpu.json")
[[ " $* " != *" --simulator "* ]] || export GEMBED_CUDA_MODULE=$built/libgembed_cudasim.so

# With exec, a signal reaches the program that can stop the running command and save.
exec "$python" "$root/bench/gpu_targets.py" --binary "$built/gembed-gpu" --seconds $((${GPU_SECONDS:-570} - SECONDS)) \
    --archive "$results" --json "$results/targets.json" "${brought[@]}" "${options[@]}"
