#include "faults/workspace.h"

#include <fcntl.h>
#include <getopt.h>
#include <gmock/gmock.h>
#include <sys/mman.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <iterator>
#include <sstream>

// NOLINTBEGIN(clang-diagnostic-reserved-*): the linker's names
extern "C" int __real_main(int argc, char **argv);
extern "C" void omp_set_num_threads(int);

extern "C" int __wrap_main(int argc, char **argv) {
    omp_set_num_threads(1);
    setenv("OPENBLAS_NUM_THREADS", "1", 1);
    testing::InitGoogleMock(&argc, argv);
    return RUN_ALL_TESTS();
}

namespace workspace {

int CallMain(const std::string &command, const Fault &fault, const char **failed_call) {
    std::istringstream line("gembed-gpu " + command + " --quiet");
    std::vector<std::string> words(std::istream_iterator<std::string>(line), {});
    std::vector<char *> argv(words.size() + 1);
    for (size_t i = 0; i < words.size(); i++) argv[i] = words[i].data();
    optind = 1;
    rlimit usual = {};
    getrlimit(RLIMIT_FSIZE, &usual);
    const rlimit lowered = {std::min(usual.rlim_cur, fault.max_file_bytes), usual.rlim_max};
    setrlimit(RLIMIT_FSIZE, &lowered);
    faults_start(fault.kind, fault.n);
    const int status = __real_main(static_cast<int>(words.size()), argv.data());
    *failed_call = faults_stop();
    setrlimit(RLIMIT_FSIZE, &usual);
    return status;
}
// NOLINTEND(clang-diagnostic-reserved-*)

int OpenDescriptors() {
    int count = 0;
    for (int descriptor = 0; descriptor < 32; descriptor++) count += fcntl(descriptor, F_GETFD) >= 0;
    return count;
}

// Descriptor 2 is left alone, for the sanitizers' reports.
Attempt Capture(const std::string &command, const Fault &fault) {
    FILE *const real_out = stdout, *const real_err = stderr;
    fflush(stdout);
    const int saved = dup(STDOUT_FILENO), captured = memfd_create("out", 0);
    dup2(fault.standard_output < 0 ? captured : fault.standard_output, STDOUT_FILENO);
    char *errors = nullptr;
    size_t error_bytes = 0;
    stdout = faulty_stream(STDOUT_FILENO);
    stderr = open_memstream(&errors, &error_bytes);

    Attempt attempt;
    const int descriptors = OpenDescriptors();
    attempt.status = CallMain(command, fault, &attempt.failed_call);
    attempt.leaked_descriptors = OpenDescriptors() - descriptors;

    fclose(std::exchange(stdout, real_out));
    fclose(std::exchange(stderr, real_err));
    attempt.err.assign(errors, error_bytes);
    free(errors);
    attempt.out = ReadFile("/proc/self/fd/" + std::to_string(captured));
    dup2(saved, STDOUT_FILENO);
    close(saved);
    close(captured);
    return attempt;
}

void WriteTables(const ScratchFolder &folder) {
    std::ostringstream graph, tree, labels, left, right, sparse, links, triples;
    triples << "head,relation,tail\n";
    graph << "source,target,weight\n";
    left << "name\ta\tb\tc\n";
    for (int i = 0; i < 24; i++) {
        graph << "n" << i << ",n" << (i + 1) % 24 << ",1\nn" << i << ",n" << (i + 6) % 24 << ",2\n";
        if (i > 0) tree << "n" << i << "\tn" << (i - 1) / 3 << "\n";
        triples << "n" << i << (i % 3 ? ",next,n" : ",twice,n") << (i % 3 ? i + 1 : 2 * i) % 24 << "\n";
        labels << "n" << i << "\tclass" << i % 3 << "\n";
        left << "n" << i << "\t" << i % 5 << "\t" << i % 7 << "\t" << i * i % 11 << "\n";
        right << "m" << i << "\t" << i % 5 + i % 2 << "\t" << i % 3 << "\n";
        sparse << "n" << i << " " << 1 + i % 5 << ":1 " << 6 + i % 3 << ":2\n";
        links << "n" << i << "\tm" << i << "\nn" << i << "\ttag" << i % 4 << "\n";
    }
    folder.Write("graph.csv", graph.str());
    folder.Write("more.csv", graph.str() + "n0,new,1\n");
    folder.Write("tree.tsv", tree.str());
    folder.Write("labels.tsv", labels.str());
    folder.Write("left.tsv", left.str());
    folder.Write("right.tsv", right.str());
    folder.Write("sparse.txt", sparse.str());
    folder.Write("links.tsv", links.str());
    folder.Write("new.tsv", "name\tC\ta\tb\nnew\t1\t2\t3\n");
    folder.Write("terms.obo", "[Term]\nid: n1\nname: One\nis_a: n0\nrelationship: part_of n2\n[Term]\nid: "
                              "n2\nname: Two\nis_a: n0\n");
    folder.Write("triples.csv", triples.str());
    folder.Write("facts.nt", "<n1> <next> <n3> .\n<n1> <other> <new> .\n<n1> "
                             "<http://www.w3.org/2000/01/rdf-schema#label> \"One\" .\n");
    folder.Write("paths.csv", "id,path\n1,A > B\n2,A > B > C\n3,A > D\n");
    folder.Write("graph.mtx", "%%MatrixMarket matrix coordinate pattern general\n3 3 2\n1 2\n2 3\n");
}

void MakeInputs(const ScratchFolder &folder) {
    WriteTables(folder);
    std::filesystem::create_directory(folder.Path("work"));
    std::filesystem::current_path(folder.Path("."));
    for (const char *command :
         {"train graph.csv --dim 3 --epochs 2 --device cpu -o model",
          "train graph.csv --dim 2 --sampler simple --negatives 1 --epochs 1 --device cpu -o simple",
          "train graph.csv --task links --dim 2 --epochs 1 --guarantee --device cpu -o ranker",
          "train tree.tsv --task hierarchy --features left.tsv --dim 2 --epochs 1 --device cpu -o placer",
          "train tree.tsv --closure --dim 2 --epochs 2 --device cpu -o taxonomy",
          "train tree.tsv --names labels.tsv --dim 2 --epochs 1 --device cpu -o named",
          "train graph.csv --features left.tsv --dim 2 --hidden 4 --epochs 1 --device cpu -o encoder",
          ("train links.tsv --features left.tsv --features right.tsv --dim 2 --hidden none --epochs 1 "
           "--device cpu -o views"),
          "train triples.csv --relations --dim 3 --negatives 2 --epochs 1 --device cpu -o typed",
          "generate tree --arity 2 --depth 3 -o tree.gz",
          "train tree.tsv --task hierarchy --dim 3 --epochs 2 --device cpu -o hierarchy",
          "tree tree.gz --coords tangent -o points.tsv",
          "generate sbm --nodes 200 --edges 400 --blocks 2 -o blocks.tsv",
          "bench --size quick --device cpu --workload ranking-10 --json"}) {
        const Attempt attempt = Capture(command, {});
        if (attempt.status != 0) throw std::runtime_error(attempt.err);
        folder.Write("bench.json", attempt.out);
    }
}

} // namespace workspace

Workspace::Workspace() : earlier_folder_(std::filesystem::current_path()) {
    static const ScratchFolder folder;
    if (!std::filesystem::exists(folder.Path("work"))) workspace::MakeInputs(folder);
    std::filesystem::current_path(folder.Path("work"));
}

Workspace::~Workspace() {
    (void)!chdir(earlier_folder_.c_str());
}

Attempt Workspace::Run(const std::string &command, const Files &files, const Fault &fault) const {
    for (const auto &[name, content] : files) std::ofstream(name, std::ios::binary) << content;
    Attempt attempt = workspace::Capture(command, fault);
    for (const auto &entry : std::filesystem::directory_iterator(".")) {
        attempt.files[entry.path().filename()] = ReadFile(entry.path());
        std::filesystem::remove(entry.path());
    }
    return attempt;
}

std::string Workspace::FirstCheckpoint(const std::string &command) const {
    for (int n = 1;; n++) {
        const Attempt attempt = Run(command, {}, {FAULT_FILE_CALL, n});
        if (attempt.files.count("out.checkpoint")) return attempt.files.at("out.checkpoint");
        if (!attempt.failed_call) throw std::runtime_error("no checkpoint was written: " + attempt.err);
    }
}
