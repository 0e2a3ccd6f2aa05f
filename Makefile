# Short commands over CMake. Each installs the Debian or Ubuntu packages that it lacks.

JOBS ?= $(shell nproc)
# For example, CMAKE_FLAGS=-DCMAKE_CUDA_ARCHITECTURES=90 compiles for one card only.
CMAKE_FLAGS ?=
PREFIX ?= /usr/local
export CMAKE_GENERATOR ?= Ninja

GEMBED = build/gembed-gpu
PYTHON = build/python/bin
BENCH_PYTHON = build/bench-python/bin

.PHONY: python wheel test-wheel all demo install package reference test test-all test-build test-threads test-sanitized lint lint-only format bench gpu-pack gpu-check clean
.NOTPARALLEL:

all:
	@scripts/install-packages.sh build
	cmake -S . -B build -DGEMBED_CUDA_HOPPER_ONLY=OFF $(CMAKE_FLAGS)
	cmake --build build -j $(JOBS) --target product

# Left to itself, --device auto would keep so small a graph on the CPU.
demo: DEVICE = $(shell $(GEMBED) info --json | grep -q '"cuda:0"' && echo cuda || echo cpu)
demo: all
	$(GEMBED) train data/mammals.tsv --directed --dim 5 --device $(DEVICE) -o build/mammals.safetensors
	$(GEMBED) eval build/mammals.safetensors data/mammals.tsv --directed --device $(DEVICE)
	$(if $(filter cuda,$(DEVICE)),$(GEMBED) check --device cuda --quiet)

install: all
	cmake --install build --prefix "$(PREFIX)"

package: all
	@scripts/install-packages.sh package
	cpack --config build/CPackConfig.cmake

reference: all
	cp build/reference/commands.md docs/commands.md

# A first build that is only for the tests, on a machine with no GPU, compiles for one kind of card.
FOR_TESTS_ALONE = $(if $(wildcard build/CMakeCache.txt)$(shell command -v nvidia-smi),,-DGEMBED_CUDA_HOPPER_ONLY=ON)

test-build:
	@scripts/install-packages.sh build test mpi
	cmake -S . -B build -DGEMBED_TESTS=ON $(FOR_TESTS_ALONE) $(CMAKE_FLAGS)
	cmake --build build -j $(JOBS)

# With Clang, since ThreadSanitizer cannot see how GCC's OpenMP runtime synchronises.
test-threads: build/python/installed
	@scripts/install-packages.sh build threads
	cmake -S . -B build/threads -DCMAKE_C_COMPILER=clang -DGEMBED_SANITIZE_THREADS=ON -DGEMBED_BASELINE_ONLY=ON \
		-DGEMBED_CUDA=OFF -DGEMBED_MPI=OFF
	cmake --build build/threads -j $(JOBS) --target gembed-gpu shared_handles
	$(PYTHON)/pytest tests/threads

# Idle threads would spin on cores that other tests are waiting for.
test test-sanitized: export OMP_WAIT_POLICY = passive
test test-sanitized: export OPENBLAS_THREAD_TIMEOUT = 4
test: test-build python
	@scripts/install-packages.sh package install-test
	ctest --test-dir build -j $(JOBS) --output-on-failure >build/ctest.log & \
		$(PYTHON)/pytest; python=$$?; wait $$!; c=$$?; cat build/ctest.log; exit $$((python | c))

test-all: test test-threads test-sanitized fuzz-briefly test-wheel

test-wheel: build/python/installed
	rm -rf build/wheel/tested
	$(MAKE) wheel WHEELS=build/wheel/tested WHEEL_BUILD=build/wheel/small CMAKE_FLAGS="-DGEMBED_CUDA=OFF -DGEMBED_BASELINE_ONLY=ON"
	$(PYTHON)/pytest tests/wheel

# The fault injection runs only in this build.
test-sanitized: test-build
	cmake -S . -B build/sanitize -DGEMBED_TESTS=ON -DGEMBED_SANITIZE=ON -DGEMBED_CUDA=OFF -DGEMBED_MPI=OFF \
		-DGEMBED_TEST_CODE_FROM=$(CURDIR)/build $(CMAKE_FLAGS)
	cmake --build build/sanitize -j $(JOBS)
	ctest --test-dir build/sanitize -j $(JOBS) --output-on-failure

FUZZ_TARGETS ?= edges labels features npy model checkpoint points
FUZZ_SECONDS ?= 600
.PHONY: fuzz fuzz-briefly fuzz-build

fuzz-build:
	@scripts/install-packages.sh build test fuzz
	cmake -S . -B build -DGEMBED_TESTS=ON $(CMAKE_FLAGS)
	cmake --build build -j $(JOBS) --target gembed_archive gembed_cpu_kernels
	cmake -S tests/fuzz -B build/fuzz -DCMAKE_C_COMPILER=clang -DGEMBED_BUILD=$(CURDIR)/build
	cmake --build build/fuzz -j $(JOBS)

# Each run goes on from the corpus of the last.
fuzz: fuzz-build
	printf '%s\n' $(FUZZ_TARGETS) | xargs -P $(JOBS) -I @ \
		scripts/fuzz.sh @ build/fuzz/corpus/@ -max_total_time=$(FUZZ_SECONDS)

fuzz-briefly: fuzz-build
	rm -rf build/fuzz/brief
	printf '%s\n' $(FUZZ_TARGETS) | xargs -P $(JOBS) -I @ scripts/fuzz.sh @ build/fuzz/brief/@ -seed=1 -runs=4000

build/python/installed: requirements-dev.txt
	@scripts/install-packages.sh python
	python3 -m venv build/python
	$(PYTHON)/pip install --quiet --no-compile -r requirements-dev.txt
	touch $@

# The package in build/site, as the tests import it.
python: build/python/installed
	@scripts/install-packages.sh build
	cmake -S . -B build -DGEMBED_PYTHON=ON -DPython_EXECUTABLE=$(CURDIR)/$(PYTHON)/python $(CMAKE_FLAGS)
	cmake --build build -j $(JOBS) --target _core

# auditwheel copies in the system's libraries, and tags the wheel with the oldest glibc that they allow.
WHEELS ?= dist
WHEEL_BUILD ?= build/wheel/cmake
wheel: build/python/installed
	@scripts/install-packages.sh build
	rm -rf build/wheel/plain
	CMAKE_ARGS="$(CMAKE_FLAGS)" $(PYTHON)/pip wheel --quiet --no-deps --no-build-isolation \
		-C build-dir=$(WHEEL_BUILD) -w build/wheel/plain .
	PATH="$(CURDIR)/$(PYTHON):$$PATH" auditwheel repair -w "$(WHEELS)" build/wheel/plain/*.whl

build/python/disassembler: build/python/installed
	$(PYTHON)/pip install --quiet nvidia-cuda-cuobjdump nvidia-cuda-nvdisasm
	touch $@

C_FILES = $(shell find bench docs include host kernels python tests -regex '.*\.\(c\|h\|cpp\|cu\|cuh\)')

lint: test-build python
	@scripts/install-packages.sh lint
	@$(MAKE) --no-print-directory lint-only

lint-only:
	@clang-format --dry-run --Werror $(C_FILES)
	$(PYTHON)/ruff format --check .
	$(PYTHON)/ruff check .
	$(PYTHON)/mypy
	shellcheck .ci/run scripts/*.sh
	$(PYTHON)/python scripts/tidy.py build

format: reference build/python/installed
	@clang-format -i $(C_FILES)
	$(PYTHON)/ruff format .

build/bench-python/installed: bench/requirements.txt
	@scripts/install-packages.sh python
	python3 -m venv build/bench-python
	$(BENCH_PYTHON)/pip install --quiet -r bench/requirements.txt
	touch $@

# NOUNS may name the closure of WordNet's nouns, here and for gpu-check.
bench: all build/bench-python/installed
	$(GEMBED) bench --device cpu
	$(BENCH_PYTHON)/python bench/against_gensim.py $(if $(NOUNS),--nouns "$(NOUNS)")
	$(BENCH_PYTHON)/python bench/against_word2vec.py
	$(BENCH_PYTHON)/python bench/against_torch.py

gpu-pack:
	@scripts/install-packages.sh build test gpu-pack
	scripts/gpu-pack.sh

gpu-check: gpu-pack
	scripts/gpu-run.sh build/gpu-results

clean:
	rm -rf build
