#!/usr/bin/env bash
# Usage: scripts/gpu-run.sh RESULTS_FOLDER [--build] [--no-tests]
# Runs the back-end tests, compute-sanitizer and the benchmarks on this machine's GPU, from the source tree and
# what scripts/gpu-pack.sh left in build/gpu-pack. It builds here if asked to, or if those programs do not start.
# The benchmarks get what is left of GPU_SECONDS (default: 570), and their table comes last. GPU_PYTHON may name an
# interpreter that has PyTorch.
set -uo pipefail
mkdir -p "${1:?name a folder for the results}"
results=$(realpath "$1")
cd "$(dirname "$0")/.." || exit
pack=$PWD/build/gpu-pack
built=$pack
export LD_LIBRARY_PATH=$pack/deps/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}

summary=()
failed=0
step() {
    local name=$1 verdict=passed
    shift
    echo "== $name"
    "$@" >"$results/$name.log" 2>&1 || { verdict=FAILED; failed=1; }
    sed '/^Targets for/,$d' "$results/$name.log" | tail -n 60 # that table ends the summary
    summary+=("$name: $verdict")
}

# shellcheck disable=SC2317 # step calls it
build_here() {
    cmake -S . -B "$built" -DGEMBED_TESTS=ON -DCMAKE_CUDA_ARCHITECTURES="${GPU_ARCHITECTURES:-native}" \
        -DCMAKE_PREFIX_PATH="$pack/deps" -DGEMBED_GTEST_SOURCE="$pack/deps/googletest" &&
        cmake --build "$built" -j "$(nproc)" --target gembed_cuda gembed-gpu backend_tests
}

sanitize() {
    local probe tool
    probe=$(compute-sanitizer "$built/gembed-gpu" train data/karate.tsv --epochs 1 --device cuda -o /dev/null 2>&1)
    if grep -E 'not found|not supported' <<<"$probe"; then
        summary+=("compute-sanitizer: does not work on this host")
    else
        for tool in memcheck racecheck synccheck; do
            step $tool timeout 90 compute-sanitizer --tool $tool --error-exitcode 1 "$built/tests/backend_tests" \
                --gtest_brief=1 --gtest_filter='*LargeSteps*/gpu:*AgreesStepForStep*/gpu:*BruteForce*/gpu:*ExactValues*/gpu:*TheEmpirical*/gpu'
        done
    fi
}

libraries_resolve() {
    local listing
    listing=$(ldd "$built"/{gembed-gpu,gembed/libgembed_cuda.so,tests/backend_tests} 2>&1) && ! grep 'not found' <<<"$listing"
}

if grep -Eq 'libcu(blas|solver).*not found' <<<"$(ldd "$pack/gembed/libgembed_cuda.so")"; then
    # PyTorch's wheels bring cuBLAS and cuSOLVER, where the toolkit's are missing.
    for folder in /usr/local/cuda/lib64 $(python3 -c 'import glob, nvidia
print(*(f for p in nvidia.__path__ for f in glob.glob(p + "/*/lib")))'); do
        LD_LIBRARY_PATH+=:$folder
    done
fi
if [[ " ${*:2} " == *" --build "* ]] || ! libraries_resolve; then
    built=$PWD/build/gpu-host
    step build build_here
fi

# Without GEMBED_REQUIRE_GPU, a suite whose GPU tests all skip would pass.
export GEMBED_SOURCE_DIR=$PWD GEMBED_BUILD_DIR=$built GEMBED_REQUIRE_GPU=1
step devices "$built/gembed-gpu" info
if [[ " ${*:2} " != *" --no-tests "* ]]; then
    step tests env GEMBED_LARGE_TESTS=1 timeout 240 "$built/tests/backend_tests" --gtest_brief=1 --gtest_filter='*/gpu:*/avx*'
    sanitize
fi

nouns=()
[[ ! -e $pack/nouns ]] || nouns=(--nouns "$pack/nouns")
rm -f "$results/targets.txt"
step benchmarks "${GPU_PYTHON:-python3}" bench/gpu_targets.py --binary "$built/gembed-gpu" "${nouns[@]}" \
    --seconds $((${GPU_SECONDS:-570} - SECONDS)) --results "$results" --json "$results/targets.json"

printf '%s\n' "== summary" "${summary[@]}" ""
cat "$results/targets.txt"
exit $failed
