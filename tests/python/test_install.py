"""The installed product, away from the checkout and from the place where it was installed."""

import re
import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

import pytest
from support import SOURCE_DIR, code_blocks, command_names, result_of, run

DOCS = "share/doc/gembed-gpu"
MODULE = "gembed/libgembed_cuda.so"


@pytest.fixture(scope="module", autouse=True)
def keep_the_manifest(build_dir: Path) -> Iterator[None]:
    """Installing and packing overwrite the list of files by which a real installation is removed."""
    manifest = build_dir / "install_manifest.txt"
    earlier = manifest.read_bytes() if manifest.exists() else None
    yield
    if earlier is None:
        manifest.unlink(missing_ok=True)
    else:
        manifest.write_bytes(earlier)


@pytest.fixture(scope="module")
def installed(build_dir: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    folder = tmp_path_factory.mktemp("install")
    run("cmake", "--install", build_dir, "--prefix", folder / "first")
    return (folder / "first").rename(folder / "moved")


def pack(generator: str, build_dir: Path, folder: Path) -> Path:
    run("cpack", "--config", build_dir / "CPackConfig.cmake", "-G", generator, "-B", folder)
    (package,) = folder.glob("gembed-gpu*")
    return package


@pytest.fixture(scope="module")
def unpacked(build_dir: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    archive = pack("TGZ", build_dir, tmp_path_factory.mktemp("archive"))
    folder = tmp_path_factory.mktemp("with a space")
    run("tar", "-xf", archive, "-C", folder)
    (prefix,) = folder.iterdir()
    return prefix


def library_dir(prefix: Path) -> Path:
    return next(prefix.rglob("libgembed.so")).parent


def exported_symbols(library: Path) -> set[str]:
    return {line.split()[-1] for line in run("nm", "-D", "--defined-only", library).stdout.splitlines()}


@pytest.mark.parametrize("tree", ["installed", "unpacked"])
def test_it_trains_scores_and_finds_its_module(
    request: pytest.FixtureRequest, tmp_path: Path, tree: str
) -> None:
    prefix: Path = request.getfixturevalue(tree)
    program = tmp_path / "linked"
    program.symlink_to(prefix / "bin/gembed-gpu")
    karate = prefix / DOCS / "data/karate.tsv"
    run(program, "train", karate, "-o", "model", cwd=tmp_path)
    assert result_of(program, "eval", "model", karate, cwd=tmp_path)["map"] > 0.9

    assert f"libgembed.so.0 => {prefix}/" in run("ldd", program.resolve()).stdout
    build = result_of(program, "info", cwd=tmp_path)
    assert build["cuda_module"] == (str(library_dir(prefix) / MODULE) if build["built_with_cuda"] else None)
    assert (prefix / DOCS / "LICENSE").read_text() == (SOURCE_DIR / "LICENSE").read_text()


def test_the_build_tree_finds_its_module(gembed: Path, build_dir: Path) -> None:
    build = result_of(gembed, "info")
    assert build["cuda_module"] == (str(build_dir / MODULE) if build["built_with_cuda"] else None)


def test_the_module_loads_without_cublas_and_cusolver_and_knows_where_to_look(installed: Path) -> None:
    module = library_dir(installed) / MODULE
    if not module.exists():
        pytest.skip("this build is CPU-only")
    dynamic = run("readelf", "--dynamic", "--dyn-syms", "--wide", module).stdout
    assert "(NEEDED)" in dynamic and not re.search(r"\[libcu(blas|solver)| cu(blas|solver)[A-Z]", dynamic)
    # Unlike an RPATH, a RUNPATH comes after LD_LIBRARY_PATH.
    (search_path,) = re.findall(r"\(RUNPATH\).*\[(.*)\]", dynamic)
    assert list(Path(search_path.split(":")[0]).glob("libcublas.so.*"))
    assert search_path.endswith(":/opt/cuda/lib64")
    assert exported_symbols(module) == {"gembed_cuda_backend"}


def test_it_loads_the_module_from_its_own_folder(installed: Path, build_dir: Path, tmp_path: Path) -> None:
    """The simulator stands in for the module, and an empty library for the driver."""
    if not (library_dir(installed) / MODULE).exists():
        pytest.skip("this build is CPU-only")
    prefix = Path(shutil.copytree(installed, tmp_path / "copy", symlinks=True))
    module = library_dir(prefix) / MODULE
    shutil.copy(build_dir / "libgembed_cudasim.so", module)
    run("cc", "-shared", "-x", "c", "-", "-o", tmp_path / "libcuda.so.1")
    karate = SOURCE_DIR / "data/karate.tsv"
    train = [prefix / "bin/gembed-gpu", "train", karate, "--epochs", 1, "--device", "cuda", "-o", "model"]
    assert result_of(*train, cwd=tmp_path, LD_LIBRARY_PATH=tmp_path)["device"] == "cuda:0"
    module.unlink()
    assert f"{module}: No such file" in run(*train, cwd=tmp_path, status=1, LD_LIBRARY_PATH=tmp_path).stderr


def test_the_library_exports_what_the_headers_declare(installed: Path) -> None:
    headers = "".join(header.read_text() for header in (installed / "include/gembed").iterdir())
    declared = re.findall(r"^GEMBED_API [^(]*?(gembed_\w+)\(", headers, re.MULTILINE)
    assert exported_symbols(library_dir(installed) / "libgembed.so") == set(declared)


@pytest.mark.skipif(not Path("/etc/debian_version").exists(), reason="needs dpkg")
def test_the_deb_needs_the_libraries_but_not_cuda(build_dir: Path, tmp_path: Path) -> None:
    package = pack("DEB", build_dir, tmp_path)
    depends = run("dpkg-deb", "--field", package, "Depends", "Recommends").stdout
    assert all(name in depends for name in ("libc6", "libgomp1", "libjansson", "libunistring", "zlib1g"))
    assert "liblapacke" in depends
    assert not re.search("cublas|cusolver|cuda|nvidia|gembed", depends)
    assert "./usr/bin/gembed-gpu\n" in run("dpkg-deb", "--contents", package).stdout


@pytest.mark.parametrize("tool", ["pkg-config", "cmake"])
def test_the_c_example_builds_as_documented(installed: Path, tmp_path: Path, tool: str) -> None:
    shutil.copy(installed / DOCS / "docs/example.c", tmp_path)
    if tool == "cmake":
        (tmp_path / "CMakeLists.txt").write_text(code_blocks("docs/c-api.md", "cmake")[0])
        run("cmake", ".", f"-DCMAKE_PREFIX_PATH={installed}", cwd=tmp_path, CFLAGS="-std=c99 -Wall -Werror")
        run("cmake", "--build", ".", cwd=tmp_path)
    else:
        command = code_blocks("docs/c-api.md", "sh")[0]
        run("sh", "-ec", command, cwd=tmp_path, PKG_CONFIG_PATH=library_dir(installed) / "pkgconfig")
    done = run("./example", installed / DOCS / "data/karate.tsv", "model", cwd=tmp_path)
    score, first_node = done.stdout.splitlines()
    assert float(score.removeprefix("MAP ")) > 0.8
    exported = run(installed / "bin/gembed-gpu", "export", tmp_path / "model").stdout
    assert first_node.split() == exported.splitlines()[0].split()


def test_the_example_of_arrays_builds_as_documented(installed: Path, tmp_path: Path) -> None:
    shutil.copy(installed / DOCS / "docs/example_arrays.c", tmp_path / "example.c")
    command = code_blocks("docs/c-api.md", "sh")[0].strip() + " -std=c99 -Wall -Werror"
    run("sh", "-ec", command, cwd=tmp_path, PKG_CONFIG_PATH=library_dir(installed) / "pkgconfig")
    rows = [line.split() for line in run("./example", cwd=tmp_path).stdout.splitlines()]
    norms = {name: abs(complex(float(x), float(y))) for name, x, y in rows}
    assert list(norms) == ["animal", "mammal", "bird", "cat", "dog", "owl"]
    assert norms["animal"] < norms["cat"] < 1


def flags_of(gembed: Path, command: str) -> list[str]:
    return re.findall(r"^  (?:-\w, )?(--[\w-]+)", run(gembed, command, "--help").stdout, re.MULTILINE)


def test_the_man_page_renders_with_every_flag(installed: Path, gembed: Path) -> None:
    page = run("groff", "-man", "-ww", "-Tutf8", "-P-cbou", installed / "share/man/man1/gembed-gpu.1")
    assert not page.stderr
    sections = re.split(r"^THE (\w+) COMMAND$", page.stdout, flags=re.MULTILINE)
    assert [name.lower() for name in sections[1::2]] == command_names(gembed)
    for name, section in zip(command_names(gembed), sections[2::2], strict=True):
        assert set(flags_of(gembed, name)) <= set(re.findall(r"--[\w-]+", section))


def completions(prefix: Path, typed: str) -> list[str] | None:
    """What the last word completes to, or None where bash is left to offer file names."""
    words = [
        "gembed-gpu",
        *typed.replace("=", " = ").removesuffix(" " if typed.endswith("=") else "").split(" "),
    ]
    script = f"""source "$0"; compopt() {{ echo no-files; }}
        COMP_WORDS=({shlex.join(words)}); COMP_CWORD={len(words) - 1}
        $(complete -p gembed-gpu | grep -o '_gembed_gpu'); echo "${{COMPREPLY[@]}}" """
    offers = run(
        "bash", "-uc", script, prefix / "share/bash-completion/completions/gembed-gpu"
    ).stdout.split()
    return offers[1:] if offers else None


def test_bash_completes_commands_flags_and_choices(installed: Path, gembed: Path) -> None:
    expected: dict[str, list[str] | None] = {
        "": [*command_names(gembed), "help", "--help", "--version"],
        "tra": ["train"],
        "help expo": ["export"],
        "train g.tsv --spa": ["--space"],
        "train --space ": ["hyperbolic", "euclidean", "sphere", "inner", "sips", "ipds", "wips"],
        "export --format=w": ["word2vec", "word2vec-bin"],
        "export --coords=": ["poincare", "lorentz", "tangent", "half-space"],
        "eval --device c": ["cpu", "cuda"],
        "train --power ": ["1", "2"],
        "train --dim ": [],
        "train --directed ": None,
        "train -o ": None,
        "eval --known=da": None,
    }
    expected |= {f"{name} --": flags_of(gembed, name) for name in command_names(gembed)}
    assert {typed: completions(installed, typed) for typed in expected} == expected
