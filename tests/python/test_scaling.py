"""Training in parts, by one process and by real MPI ranks."""

import os
import shutil
import signal
import subprocess
import time
from collections import Counter

import numpy as np
import pytest
from safetensors import safe_open
from safetensors.numpy import load_file
from support import SOURCE_DIR, result_of, run

MPI_VARIABLES = {
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "OMPI_MCA_mpi_yield_when_idle": "0",  # the module naps, which is far quicker on a busy machine
    "OMPI_MCA_pml": "ob1",  # with the next, spares a search for network cards
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
}


@pytest.fixture
def on_ranks(gembed, build_dir, monkeypatch, tmp_path):
    """Gives the start of a command that trains on that many ranks."""
    module = build_dir / "gembed/libgembed_mpi.so"
    if not module.exists() or not shutil.which("mpirun"):
        pytest.skip("needs MPI")
    for name, value in (MPI_VARIABLES | {"GEMBED_MPI_MODULE": str(module)}).items():
        monkeypatch.setenv(name, value)
    monkeypatch.chdir(tmp_path)
    return lambda ranks, binary=gembed: ["mpirun", "-n", ranks, "--bind-to", "none", binary, "train", "--mpi"]


def skewed_edges(nodes, count, seed):
    """With a few hubs, no loop, and no edge in both directions."""
    random = np.random.default_rng(seed)
    pairs = zip(
        random.integers(nodes, size=count), (nodes * random.random(count) ** 3).astype(int), strict=True
    )
    return {(max(a, b), min(a, b)): int(random.choice([1, 1, 4])) for a, b in pairs if a != b}


def write_edges(path, edges, weighted=True):
    path.write_text("".join(f"{a}\t{b}" + (f"\t{w}\n" if weighted else "\n") for (a, b), w in edges.items()))
    return path


def read_trace(folder, slots):
    """For each rank, its samples as names: sample, slot, end. A masked target is -1."""
    model = load_file(folder / "model")
    text, starts = model["names"].tobytes(), model["name_offsets"]
    names = np.array([int(text[a:b]) for a, b in zip(starts, starts[1:], strict=False)] + [-1])
    points = model["vectors"][:, :2].copy().view(np.complex64).ravel()
    for file in folder.glob("trace.*"):
        seen, places = np.unique(np.fromfile(file, np.complex64), return_inverse=True)
        gaps = np.abs(seen[:, None] - points[None, :])
        assert np.nanmax(gaps.min(axis=1)) < 1e-8
        yield names[np.where(np.isnan(seen), -1, gaps.argmin(axis=1))][places].reshape(-1, slots, 2)


@pytest.mark.parametrize(
    ("ranks", "options"),
    [
        (1, ["--memory", "12K"]),
        (1, ["--memory", "16K", "--directed", "--hard-negatives", 4, "--unweighted"]),
        (1, ["--memory", "24K", "--dim", 32]),  # four resident parts
        (2, ["--memory", "12K", "--unweighted"]),
        (4, ["--directed", "--hard-negatives", 4, "--context"]),
    ],
)
def test_every_edge_gets_its_share_and_negatives_cross_the_parts(
    on_ranks, build_dir, tmp_path, ranks, options
):
    edges, epochs, directed = skewed_edges(300, 900, ranks), 60, "--directed" in options
    still = [
        "--space",
        "euclidean",
        "--dim",
        4,
        "--lr",
        1e-12,
        "--negatives",
        5,
        "--epochs",
        epochs,
        "-o",
        "model",
    ]
    command = [
        *on_ranks(ranks, build_dir / "tests/traced-gembed-gpu"),
        write_edges(tmp_path / "edges", edges),
    ]
    result = result_of(*command, *still, *options, "--device", "cpu", TRACE="trace")
    assert result["parts"] >= max(5, 2 * ranks)
    traces = list(read_trace(tmp_path, slots=6))
    samples = np.concatenate(traces)
    assert len(samples) == result["samples"] == epochs * len(edges)
    assert [len(each) for each in traces] == pytest.approx([len(samples) / ranks] * ranks, rel=0.1)

    arcs = edges if directed else edges | {(b, a): weight for (a, b), weight in edges.items()}
    weights = np.array([1 if "--unweighted" in options else weight for weight in arcs.values()], float)
    drawn = Counter(map(tuple, samples[:, 0]))
    assert drawn.keys() == arcs.keys()
    counts, expected = np.array([drawn[arc] for arc in arcs]), weights / weights.sum() * len(samples)
    if directed:  # for most of the run, hard negatives favour the rare targets
        in_degrees = np.bincount([b for _, b in arcs], weights)
        late = weights * in_degrees[[b for _, b in arcs]] ** -0.2
        expected = 0.3 * expected + 0.7 * late / late.sum() * len(samples)
    assert np.mean((counts - expected) ** 2 / expected) < 1.2  # as even as independent draws, or more so

    negatives = {tuple(pair) for pair in np.unique(samples[:, 1:].reshape(-1, 2), axis=0) if pair[1] >= 0}
    assert not negatives & arcs.keys()
    assert not any(a == b for a, b in negatives)
    busiest = np.bincount(samples[:, 0, 0]).argmax()
    assert sum(a == busiest for a, _ in negatives) > 0.6 * (300 - sum(a == busiest for a, _ in arcs))


@pytest.mark.parametrize("dim", [2, 32])
def test_a_lone_rank_trains_a_hierarchy_in_parts_as_a_process_does(on_ranks, gembed, source_dir, dim):
    options = source_dir / "data/mammals-tree.tsv", "--task", "hierarchy", "--dim", dim, "--epochs", 3
    options += "--memory", "100K", "--deterministic", "--device", "cpu", "-o"
    assert result_of(gembed, "train", *options, "alone")["parts"] > 1
    run(*on_ranks(1), *options, "together")
    expected, actual = load_file("alone"), load_file("together")
    assert all((expected[name] == actual[name]).all() for name in ("vectors", "roots"))


def metadata_of(path):
    with safe_open(path, "np") as model:
        return {key: value for key, value in model.metadata().items() if key != "checksum"}


@pytest.mark.parametrize("kind", ["large", "closure", "matrix"])
def test_ranks_read_the_graph_that_one_process_reads(on_ranks, gembed, source_dir, tmp_path, kind):
    """Equal first rows show that each node's row has reached its place in the file."""
    edges = skewed_edges(20_000 if kind == "large" else 100, 150_000 if kind == "large" else 300, 1)
    if kind == "large":
        graph = [write_edges(tmp_path / "edges", edges), "--threads", 2, "--dim", 60, "--context"]
        with graph[0].open("a") as file:
            file.write("5\t5\t1\n7\t8\t0\n9\t0\t2\n0\t9\t1\n")
    elif kind == "closure":
        graph = [source_dir / "data/mammals-tree.tsv", "--task", "hierarchy"]
    else:
        rows = "".join(f"{a + 1} {b + 1} {weight}\n" for (a, b), weight in edges.items())
        head = f"%%MatrixMarket matrix coordinate real symmetric\n120 120 {len(edges)}\n"
        (tmp_path / "edges").write_text(head + rows)
        graph = ["edges", "--directed", "--hard-negatives", 4]
    still = [*graph, "--epochs", 0.01, "--lr", 1e-12, "--device", "cpu", "-o"]
    alone, together = run(gembed, "train", *still, "alone"), run(*on_ranks(3), *still, "together")
    assert alone.stderr.splitlines()[0] == together.stderr.splitlines()[0]
    assert metadata_of("alone") == metadata_of("together")
    expected, actual = load_file("alone"), load_file("together")
    expected.pop("roots", None)  # no rank sees them all
    assert expected.keys() == actual.keys()
    assert all(np.allclose(expected[name], actual[name], rtol=0, atol=1e-6) for name in expected)


@pytest.mark.parametrize("ranks", [2, 4])
def test_ranks_predict_links_as_well_as_one_process(on_ranks, gembed, ranks):
    run(gembed, "generate", "sbm", "--nodes", 3000, "--edges", 15000, "--blocks", 30, "-o", "edges")
    run(gembed, "split", "edges", "--train", "train", "--test", "test")
    scores = []
    for command in ([gembed, "train"], on_ranks(ranks)):
        run(*command, "train", "--epochs", 40, "--device", "cpu", "-o", "model")
        scores.append(result_of(gembed, "eval", "model", "test", "--known", "train")["auc"])
    assert scores[0] > 0.8
    assert scores[1] > scores[0] - 0.01


def test_each_rank_sends_less_as_ranks_are_added(on_ranks, gembed):
    nodes, dim = 17_000, 64
    run(gembed, "generate", "sbm", "--nodes", nodes, "--edges", 3 * nodes, "--blocks", 30, "-o", "edges")
    job = ["edges", "--dim", dim, "--epochs", 0.1, "--threads", 1, "--device", "cpu", "-o", os.devnull]
    results = [result_of(*on_ranks(ranks), *job) for ranks in (2, 4, 8)]
    models = [each["traffic"]["sent_bytes"] / each["sweeps"] / (4 * dim * nodes) for each in results]
    assert models[0] > 1.1 * models[1] > 1.5 * models[2]
    assert 0.9 < models[2] < 1.3  # by way of their owners, the parts alone would come to 1.75


def test_ranks_take_a_gpu_each_and_swap_as_the_cpu_does(on_ranks, gembed, build_dir, tmp_path):
    simulator = build_dir / "libgembed_cudasim.so"
    if not simulator.exists():
        pytest.skip("needs the CUDA toolkit's headers")
    edges = write_edges(tmp_path / "edges", skewed_edges(300, 600, 1))
    job = [edges, "--space", "sphere", "--dim", 31, "--sampler", "skipgram", "--negatives", 2, "--epochs", 2]
    job += ["--lr", 0.02, "--temperature", 1, "--in-flight", 1]
    variables = {"GEMBED_CUDA_MODULE": simulator, "CUDASIM_DEVICES": 2, "CUDASIM_AUDIT": 1}
    on_gpus = result_of(*on_ranks(2), *job, "--device", "cuda", "--memory", "36K", "-o", "gpu", **variables)
    on_cpus = result_of(*on_ranks(2), *job, "--device", "cpu", "--memory", "18K", "-o", "cpu")
    assert on_gpus["parts"] == on_cpus["parts"] == 8
    assert np.allclose(load_file("gpu")["vectors"], load_file("cpu")["vectors"], atol=1e-4)

    one_card = variables | {"CUDASIM_DEVICES": 1, "CUDASIM_MEMORY_BYTES": 76_000}
    shared = run(*on_ranks(2), *job, "--device", "cuda", "-o", "gpu", **one_card).stderr
    assert "2 ranks share cuda:0" in shared
    assert "in 8 parts" in shared
    assert "share" not in run(*on_ranks(2), *job, "--device", "cuda", "-o", "gpu", **variables).stderr

    def with_devices(count):
        return [
            "-n",
            1,
            "env",
            f"CUDASIM_DEVICES={count}",
            gembed,
            "train",
            "--mpi",
            *job,
            "--device",
            "cuda",
            "-o",
            "m",
        ]

    refusal = run("mpirun", *with_devices(1), ":", *with_devices(0), status=1, **variables).stderr
    assert "gembed-gpu: rank 1: cannot use cuda:0" in refusal


def disturb(command, checkpoint, how):
    """Signals the last rank once there is a new checkpoint, and gives the job's status and errors."""
    before = checkpoint.stat().st_mtime_ns if checkpoint.exists() else None
    with subprocess.Popen(
        list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as job:
        while job.poll() is None and (not checkpoint.exists() or checkpoint.stat().st_mtime_ns == before):
            time.sleep(0.005)
        os.kill(max(map(int, run("pgrep", "-P", job.pid).stdout.split())), how)
        errors = job.communicate(timeout=120)[1]
        return job.returncode, errors


@pytest.mark.parametrize("ranks", [2, 4])
def test_a_dead_rank_ends_the_job_and_its_checkpoint_resumes(on_ranks, gembed, source_dir, tmp_path, ranks):
    job = [
        source_dir / "data/mammals.tsv",
        "--directed",
        "--space",
        "wips",
        "--epochs",
        40,
        "--deterministic",
        "--device",
        "cpu",
    ]
    run(*on_ranks(ranks), *job, "-o", "unbroken")
    job += ["--resume", "-o", "model"]
    often, checkpoint = [*on_ranks(ranks), *job, "--checkpoint-every", 1e-6], tmp_path / "model.checkpoint"

    assert disturb(often, checkpoint, signal.SIGKILL)[0] != 0
    assert not (tmp_path / "model").exists()
    done = result_of(gembed, "info", checkpoint)["samples"]
    status, errors = disturb(often, checkpoint, signal.SIGTERM)
    assert status == 128 + signal.SIGTERM
    assert errors.count("gembed-gpu: interrupted; repeat the command with --resume") == 1
    saved = checkpoint.read_bytes()

    assert result_of(*on_ranks(ranks), *job)["resumed_samples"] > done
    assert (tmp_path / "model").read_bytes() == (tmp_path / "unbroken").read_bytes()
    assert sorted(os.listdir(tmp_path)) == ["model", "unbroken"]
    finished = result_of(*on_ranks(ranks), *job)
    assert (finished["nodes"], finished["resumed_samples"], finished["device"]) == (
        1182,
        finished["samples"],
        None,
    )

    checkpoint.write_bytes(saved)
    assert result_of(*([gembed, "train"] if ranks == 2 else on_ranks(3)), *job)["resumed_samples"] > done


def test_a_refusal_is_said_once_and_ends_every_rank(on_ranks, gembed, source_dir):
    karate = source_dir / "data/karate.tsv"
    other_seed = [":", "-n", 1, gembed, "train", "--mpi", karate, "--seed", 1, "-o", "model"]
    for ranks, words, status, message in [
        (2, [source_dir / "tests/cases/bad-weight.txt", "-o", "model"], 2, "bad-weight.txt:3"),
        (2, [karate, "-o", "missing/model"], 1, "its folder does not exist"),
        (2, [karate, "--window", 3, "-o", "model"], 2, "--window needs the whole graph"),
        (2, [source_dir / "tests/cases/triangle.txt", "-o", "model"], 2, "2 ranks need a graph of 8 nodes"),
        (1, [karate, "-o", "model", *other_seed], 2, "ranks 0 and 1 do not have the same edges and options"),
    ]:
        assert run(*on_ranks(ranks), *words, status=status).stderr.count(message) == 1
        assert not os.listdir()


def test_only_the_flag_needs_mpi(gembed, source_dir, tmp_path):
    assert "mpi" not in run("ldd", gembed).stdout.replace(str(gembed.parent), "")
    train = [gembed, "train", source_dir / "data/karate.tsv", "--epochs", 1, "-o", tmp_path / "model"]
    run(*train, GEMBED_MPI_MODULE="/missing")
    assert (
        "the MPI module does not load" in run(*train, "--mpi", status=1, GEMBED_MPI_MODULE="/missing").stderr
    )


@pytest.mark.parametrize(
    ("size", "bytes_"),
    [
        ("900", 900),
        ("1k", 1024),
        ("1 KB", 1000),
        ("0.5KiB", 512),
        ("1e-3M", 1048),
        ("2e-7gb", 200),
        ("700B", 700),
    ],
)
def test_sizes_have_the_units_of_gnu_tools(gembed, source_dir, tmp_path, size, bytes_):
    train = [
        gembed,
        "train",
        source_dir / "data/mammals.tsv",
        "--device",
        "cpu",
        "-o",
        tmp_path / "model",
        "--memory",
    ]
    refusal = run(*train, size, status=2).stderr
    assert f" and {bytes_} (" in refusal
    assert "give more --memory" in refusal
    for wrong in ("0", "-" + size, size + "x"):
        assert "a size such as 512M" in run(*train, wrong, status=2).stderr


def test_parts_turn_on_when_the_padded_rows_would_not_fit_the_host(gembed, tmp_path):
    (tmp_path / "pairs").write_text("".join(f"{node} {node + 1}\n" for node in range(0, 400_000, 2)))
    job = "train pairs --dim 101 --epochs 0.01 --threads 1 --device cpu -o /dev/null"
    capped = f"ulimit -v 307200; exec '{gembed}' {job}"
    assert "training in" in run("sh", "-c", capped, cwd=tmp_path).stderr
    assert "training needs" in run("sh", "-c", capped + " --samples 100", cwd=tmp_path, status=1).stderr


@pytest.mark.parametrize("options", [[], ["--deterministic"]])
def test_a_gpu_stops_within_a_round_that_would_take_days(gembed, simulator, tmp_path, options):
    command = [gembed, "train", SOURCE_DIR / "data" / "mammals.tsv", "--device", "cuda", "--memory", "100K"]
    with subprocess.Popen(
        [*command, "--epochs", "1e9", *options, "-o", tmp_path / "model"],
        env=os.environ | {"GEMBED_CUDA_MODULE": str(simulator())},
        stderr=subprocess.PIPE,
        text=True,
    ) as training:
        assert any("training in" in line for line in training.stderr)
        training.send_signal(signal.SIGINT)
        try:
            assert training.wait(timeout=300) == 128 + signal.SIGINT
        finally:
            training.kill()


def test_inner_products_keep_their_precision_in_parts(gembed, tmp_path):
    """AUC hardly shows a long last sweep, which costs MAP about 8% here."""
    graph = ["sbm", "--nodes", 3000, "--edges", 12000, "--blocks", 300]
    run(gembed, "generate", *graph, "-o", "edges", cwd=tmp_path)
    run(gembed, "split", "edges", "--train", "train", "--test", "test", cwd=tmp_path)

    def mean_map(*options):
        scores = []
        for seed in range(4):
            job = ["--space", "inner", "--epochs", 100, "--threads", 1, "--device", "cpu", "--seed", seed]
            run(gembed, "train", "train", *job, *options, "-o", "model", cwd=tmp_path)
            scores.append(result_of(gembed, "eval", "model", "test", "--known", "train", cwd=tmp_path)["map"])
        return np.mean(scores)

    assert mean_map("--memory", "70K") > 0.955 * mean_map()


@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_triples_are_learned_in_parts(gembed, on_ranks, tmp_path, ranks):
    """Each of 300 nodes has the next in its ring of 15, and the one after that."""
    steps = [(node, step) for node in range(300) for step in (1, 2)]
    lines = [f"n{node}\tplus{step}\tn{node - node % 15 + (node + step) % 15}\n" for node, step in steps]
    (tmp_path / "rings").write_text("".join(lines))
    options = (
        "--relations",
        "--dim",
        16,
        "--negatives",
        15,
        "--epochs",
        200,
        "--threads",
        1,
        "--memory",
        "24K",
    )
    train = [*on_ranks(ranks), "rings", *options, "--resume", "-o", "model"]
    assert result_of(*train)["parts"] > 1
    assert result_of(gembed, "eval", "model", "rings")["mrr"] > 0.9
    assert result_of(*train)["device"] is None
