"""Programs that were written against each release in tests/released still work."""

import re
from pathlib import Path

import pytest
from released import flags_of, joined_header, result_keys
from support import SOURCE_DIR, run

RELEASES = sorted(header.parent for header in SOURCE_DIR.glob("tests/released/*/gembed.h"))
pytestmark = pytest.mark.parametrize("release", RELEASES, ids=lambda folder: folder.name)

TODAYS_HEADER = ["-I", SOURCE_DIR / "include", "-include", "gembed/gembed.h"]


def linking_to(build_dir: Path) -> list[str]:
    return [f"-L{build_dir}", f"-Wl,-rpath,{build_dir}", "-lgembed"]


def output_of(source: str, folder: Path, *flags: object) -> str:
    (folder / "probe.c").write_text(source)
    run("cc", "-Werror", "probe.c", "-o", "probe", *flags, cwd=folder)
    return run(folder / "probe").stdout


def members_of(header: str) -> dict[str, list[str]]:
    structs = re.findall(r"typedef struct \{([^}]*)\} (\w+);", header)
    assert len(structs) == header.count("struct {")
    member = r"\(\*(\w+)\)\([^)]*\)|(\w+)(?:\[[^]]*\])*[,;]"
    return {name: ["".join(found) for found in re.findall(member, body)] for body, name in structs}


def layout_of(header: str, folder: Path, *flags: object) -> dict[str, int]:
    """The value of each enumerator, the size of each struct, and the offset and size of each member."""
    facts = re.findall(r"GEMBED_\w+", " ".join(re.findall(r"enum \{[^}]*\}", header)))
    for struct, members in members_of(header).items():
        facts.append(f"sizeof({struct})")
        for member in members:
            facts += [f"offsetof({struct}, {member})", f"sizeof((({struct} *)0)->{member})"]
    prints = "".join(f'printf("%lld\\n", (long long){fact});\n' for fact in facts)
    values = output_of(f"#include <stdio.h>\nint main(void) {{\n{prints}}}", folder, *flags).split()
    return dict(zip(facts, map(int, values), strict=True))


def test_its_program_runs_with_todays_library(release: Path, build_dir: Path, tmp_path: Path) -> None:
    program = release / "program.c"
    run("cc", "-Wall", "-Wextra", "-Werror", program, "-o", "program", *linking_to(build_dir), cwd=tmp_path)
    golden = sorted((SOURCE_DIR / "tests/golden").glob("*.safetensors"))
    done = run("./program", SOURCE_DIR / "data/karate.tsv", *golden, cwd=tmp_path)
    assert done.stdout == f"opened {len(golden)} models\n"


def test_its_functions_are_exported_with_the_same_types(
    release: Path, build_dir: Path, tmp_path: Path
) -> None:
    declarations = re.findall(r"^GEMBED_API [^;]*;", (release / "gembed.h").read_text(), re.MULTILINE)
    names = [re.findall(r"(gembed_\w+)\(", declaration)[0] for declaration in declarations]
    assert "gembed_train" in names
    # The addresses need today's declarations and symbols; declaring them again compares the types.
    source = f"void *all[] = {{{', '.join(names)}}};\n{''.join(declarations)}\nint main(void) {{ return 0; }}"
    output_of(source, tmp_path, *TODAYS_HEADER, *linking_to(build_dir))


def test_its_values_and_members_stay_where_they_were(release: Path, tmp_path: Path) -> None:
    old_header, new_header = (release / "gembed.h").read_text(), joined_header("gembed/gembed.h", set())
    old = layout_of(old_header, tmp_path, "-include", release / "gembed.h")
    new = layout_of(new_header, tmp_path, *TODAYS_HEADER)
    old_members, new_members = members_of(old_header), members_of(new_header)
    growing = {f"sizeof({struct})" for struct, members in old_members.items() if members[0] == "struct_size"}
    assert [fact for fact in old if fact not in growing and new.get(fact) != old[fact]] == []
    for struct, members in old_members.items():
        for added in set(new_members[struct]) - set(members):  # an older program leaves its padding unset
            assert new[f"offsetof({struct}, {added})"] >= old[f"sizeof({struct})"], f"{struct}.{added}"


def table_in(path: Path) -> dict[str, set[str]]:
    rows = [line.split("\t") for line in path.read_text().splitlines()]
    return {key: set(words.split()) for key, words in rows}


def test_its_commands_keep_their_flags(release: Path, gembed: Path) -> None:
    for command, flags in table_in(release / "flags.tsv").items():
        assert flags - set(flags_of(gembed, command)) == set(), command


def test_its_results_keep_their_keys(release: Path, gembed: Path) -> None:
    promised = table_in(release / "keys.tsv")
    for line, keys in result_keys(gembed, list(promised)).items():
        assert promised[line] - set(keys) == set(), line
