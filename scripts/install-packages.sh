#!/usr/bin/env bash
# Installs the Debian or Ubuntu packages that the named jobs need, if any is missing.
set -euo pipefail

declare -A packages=(
    [build]="gcc g++ make cmake ninja-build zlib1g-dev libdeflate-dev libjansson-dev libunistring-dev libmpfr-dev liblapacke-dev libopenblas-dev"
    [test]="libgtest-dev libgmock-dev googletest locales"
    [fuzz]="clang libclang-rt-dev"
    [mpi]="libopenmpi-dev openmpi-bin procps"
    [gpu-pack]="libblas3 liblapack3"
    [package]="dpkg-dev"
    [install-test]="pkg-config groff-base"
    [python]="python3 python3-dev python3-venv"
    [examples]="dataset-fashion-mnist"
    [browser]="chromium fonts-liberation"
    [threads]="clang libclang-rt-dev libomp-dev"
    [lint]="clang-format clang-tidy libomp-dev shellcheck"
)

wanted=()
for job in "$@"; do
    read -ra names <<<"${packages[$job]}"
    wanted+=("${names[@]}")
done

if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu; make sure that you have the equivalents of: ${wanted[*]}" >&2
    exit 0
fi

missing=()
for name in "${wanted[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$name" 2>/dev/null) == installed ]] || missing+=("$name")
done
((${#missing[@]})) || exit 0

echo "Installing ${missing[*]}" >&2
as_root=()
((EUID == 0)) || as_root=(sudo)
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}"
