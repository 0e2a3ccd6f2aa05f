"""What the simulator cannot see of the kernels: their architectures, registers and cache hints."""

import re
import sysconfig
from pathlib import Path

import pytest
from support import run

HOPPER = "sm_90"
# The most at which 32, 32, 20 and 16 warps fit a multiprocessor.
MOST_REGISTERS = {
    r"TrainSkipgram<\(gembed_space\)3, 2u, true, false>": 64,
    r"TrainSkipgram<\(gembed_space\)3, 2u, true, true>": 64,
    r"TrainSkipgram<\(gembed_space\)0, 2u, false, false>": 64,
    r"TrainAuto<NarrowRows<\(gembed_space\)\d, [23]u>": 96,
    r"TrainAuto<WideRows<": 128,
    r"TrainSamples<\(gembed_space\)[03], 32u, 1u, true>": 64,
}


@pytest.fixture(scope="module")
def setting(build_dir):
    cache = (build_dir / "CMakeCache.txt").read_text()
    return lambda name: next(iter(re.findall(rf"^{name}:\w+=(.*)$", cache, re.MULTILINE)), "")


@pytest.fixture(scope="module")
def dump(build_dir):
    module = build_dir / "gembed/libgembed_cuda.so"
    tool = next(Path(sysconfig.get_path("purelib")).glob("nvidia/*/bin/cuobjdump"), None)
    if not module.exists() or not tool:
        pytest.skip("needs the CUDA module, and `make build/python/disassembler`")
    return lambda *words: run(tool, *words, module, NVDISASM_PATH=tool.parent).stdout


@pytest.fixture(scope="module")
def kernels(dump, tmp_path_factory):
    """Gives what cuobjdump says of each of Hopper's kernels, by its readable name."""
    if HOPPER not in dump("-lelf"):
        pytest.skip("this build has no code for Hopper")

    def listing(*words):
        parts = re.split(r"Function ?:? (_Z\w+):?", dump(*words, "-arch", HOPPER))
        names = run("c++filt", *parts[1::2]).stdout.replace("(anonymous namespace)::", "").splitlines()
        return dict(zip(names, parts[2::2], strict=True))

    return listing


def test_a_default_build_has_machine_code_from_turing_to_blackwell(dump, setting):
    if setting("CMAKE_CUDA_ARCHITECTURES") != "OFF" or setting("GEMBED_CUDA_HOPPER_ONLY") == "ON":
        pytest.skip("this build names its own architectures")
    known = run(setting("CUDAToolkit_NVCC_EXECUTABLE"), "--list-gpu-code").stdout.split()
    wanted = [name for name in ("sm_75", "sm_80", "sm_90", "sm_100", "sm_120") if name in known]
    sources = len(re.findall(r"\.sm_90\.ptx", dump("-lptx")))  # for the cards that come later
    assert sources > 0
    assert sorted(re.findall(r"(sm_\d+)\.cubin", dump("-lelf"))) == sorted(wanted * sources)


def test_the_main_kernels_keep_their_occupancy(kernels):
    usage = kernels("-res-usage")
    for pattern, most in MOST_REGISTERS.items():
        counts = [
            int(re.search(r"REG:(\d+)", text)[1]) for name, text in usage.items() if re.search(pattern, name)
        ]
        assert counts and max(counts) <= most, (pattern, counts)
    assert not [name for name, text in usage.items() if "STACK:0 " not in text]


def test_rows_bypass_l1_and_added_steps_wait_for_no_result(kernels):
    training = {name: code for name, code in kernels("-sass").items() if name.startswith("void Train")}
    assert {name.split("<")[0].split()[1] for name in training} == {
        "TrainAuto",
        "TrainSkipgram",
        "TrainSamples",
        "TrainTriples",
    }
    for name, code in training.items():
        assert not re.search(r" ATOMG?\.E\.ADD", code), name
        if re.match(r"void TrainSkipgram<.*, true>\(", name):  # bf16 rows, whose four numbers take 64 bits
            assert {"LDG.E.64.STRONG.GPU", "STG.E.64.STRONG.GPU"} <= set(code.split()), name
            assert re.search(r" REDG?\.E\.ADD\.BF16x2\.RN", code) and ".CAS" not in code, name
            continue
        # Nothing but a row, or a form that no kernel writes, is read or written four numbers at a time.
        allowed = {"LDG.E.128.STRONG.GPU", "STG.E.128.STRONG.GPU"}
        form = {"LDG.E.128.CONSTANT"} if "(gembed_space)6" in name else set()
        assert set(re.findall(r" ((?:LDG?|STG?)\.E\S*\.128\S*)", code)) == allowed | form, name
