// A whole graph on a GPU: what the device makes itself, what crosses the bus, and the lengths of ranges.
#include <dlfcn.h>

#include "backends/harness.h"
#include "backends/reference.h"
#include "cudasim/include/cudasim/cudasim.h"
#include "support/files.h"

extern "C" {
#include "backend/cpu/cpu_backend.h"
#include "methods/sgd/rows.h"
}

namespace whole_test {

using Options = gembed_train_options;
using Trainer = std::unique_ptr<void, void (*)(void *)>;

class WholeJob : public OnBackend {
protected:
    Trainer Open(const train_job &job, const train_memory &memory) const {
        device_settings settings = {0, 2, 1};
        gembed_error err;
        void *opened = nullptr;
        const gembed_status status = backend_->train_open(&settings, &job, &memory, &opened, &err);
        Trainer trainer(opened, backend_->train_close);
        Require(status, err);
        return trainer;
    }

    // The steps that had been taken at each report, up to the `reports`-th.
    std::vector<uint64_t> Reports(const Graph &graph, Options options, size_t reports) const {
        struct Watch {
            size_t wanted;
            std::vector<uint64_t> done;
        } watch = {reports, {}};
        const gembed_monitor monitor = {sizeof monitor, &watch, nullptr,
                                        [](void *user, const gembed_progress *now) {
                                            auto *own = static_cast<Watch *>(user);
                                            own->done.push_back(now->done);
                                            return own->done.size() < own->wanted;
                                        }};
        options.device = Device();
        gembed_model *model = nullptr;
        gembed_error err = {};
        EXPECT_EQ(gembed_train(graph.get(), &options, &monitor, &model, nullptr, &err), GEMBED_CANCELLED)
            << err.message;
        return watch.done;
    }
};

TEST_P(WholeJob, FirstRowsAreTheHostsAndLieWhereTheyShould) {
    constexpr uint32_t kNodes = 131;
    const Graph graph = RandomGraph(kNodes, 300, true, false, 1);
    uint64_t seed = 0;
    for (gembed_space space : kAllSpaces)
        for (int32_t dim : {2, 7, 31, 32, 130}) {
            SCOPED_TRACE(testing::Message() << gembed_space_name(space) << " " << dim);
            Options options = DefaultOptions();
            options.space = space;
            options.dim = dim;
            options.seed = ++seed;
            options.context = seed % 2;
            if (seed % 3 == 0) options.radius = 0.5;
            const Problem problem(graph, options);
            const train_job &job = problem.plan.job;
            gembed_error err;
            gembed_model *created = nullptr;
            Require(model_create(&graph->names, &problem.plan.options, &created, &err), err);
            const Model expected(created, gembed_model_free);
            rows_start(created, 0, 1, 1);

            const Trainer trainer =
                Open(job, {node_tables_of(&job, options.context), nullptr, nullptr, 0, nullptr, nullptr});
            const first_rows rule = first_rows_of(&problem.plan.options);
            Require(backend_->train_start_rows(trainer.get(), &rule, &err), err);
            std::vector<float> rows(size_t{kNodes} * job.width), context(rows.size());
            std::vector<uint32_t> cache(size_t{kNodes} * job.cached_negatives);
            node_tables tables =
                MemoryOf(job, rows.data(), options.context ? context.data() : nullptr).tables;
            tables.rows[TABLE_NEGATIVE_CACHE] = cache.data();
            Require(train_read_tables(backend_, trainer.get(), &tables, kNodes, &err), err);

            for (size_t i = 0; i < rows.size(); i++)
                ASSERT_NEAR(rows[i], created->rows[i],
                            space == GEMBED_SPACE_SPHERE || i % job.width == 0 ? 1e-5 : 1e-8);
            EXPECT_TRUE(!options.context || context == rows);
            ASSERT_FALSE(cache.empty());
            for (size_t i = 0; i < cache.size(); i++) ASSERT_EQ(cache[i], i / job.cached_negatives);
            for (size_t node = 0; node < kNodes; node++) {
                const double depth = row_depth(space, &rows[node * job.width], job.width);
                if (space == GEMBED_SPACE_SPHERE)
                    ASSERT_LE(depth, problem.plan.options.radius + 1e-6);
                else
                    ASSERT_NEAR(depth, 1e-3, 1e-6);
            }
        }
}

// A pass of the `auto` sampler draws every arc of an undirected, unweighted graph. Many nodes have none.
TEST_P(WholeJob, TablesThatAreAddedOrWorkedOutGiveTheCpusDraws) {
    for (uint32_t seed = 0; seed < 8; seed++) {
        const uint32_t nodes = seed < 4 ? 90 : 2500;
        const Graph graph = RandomGraph(nodes, seed == 4 ? 1300 : 300, seed % 2, seed % 4 > 1, seed);
        Options options = DefaultOptions();
        options.dim = 2;
        options.negatives = 2;
        options.hard_negatives = seed == 6 ? 0 : 1; // from two hops away, and never from the cache
        if (seed == 6) options.window = 3;
        const Problem problem(graph, options);
        const train_plan &plan = problem.plan;
        std::vector<float> rows = RandomRows({options.space, 2}, nodes, 0.5, 1.39, seed);
        const train_range range = train_plan_range(&plan, plan.late_step, plan.size.arcs);
        const Steps expected = TakeSteps(cpu_backend, problem, rows, range.first, range.count, 1);

        train_job early = plan.job;
        early.tables = sampling_tables_borrowed(&graph->arcs);
        const Trainer trainer = Open(early, MemoryOf(early, rows.data()));
        sampling_tables built = plan.job.tables;
        built.sources = nullptr;
        gembed_error err;
        Require(backend_->train_add_tables(trainer.get(), &built, &err), err);
        Steps actual = {{}, expected.slots};
        train_totals totals;
        std::fill(actual.slots.begin(), actual.slots.end(), node_pair{nodes, nodes});
        Require(train_take_range(backend_, trainer.get(), &range, &totals, actual.slots.data(), &err), err);
        ExpectSameSlots(actual, expected);
    }
}

TEST_P(WholeJob, RowsComeBackUnchangedThroughManyChunks) {
    std::mt19937 random(1);
    for (int32_t dim : {1, 13, 64, 125})
        for (bool bf16 : {false, true}) {
            const uint32_t nodes = (dim == 125 ? 1200000 : 130000) / dim + random() % 50;
            const Graph graph = MakeGraph(nodes, {{0, 1}}, false);
            Options options = DefaultOptions();
            gembed_train_options_preset(&options, GEMBED_PRESET_LINE);
            options.dim = dim;
            options.precision = bf16 ? GEMBED_PRECISION_BF16 : GEMBED_PRECISION_FP32;
            const Problem problem(graph, options);
            std::vector<float> rows(size_t{nodes} * dim);
            for (float &value : rows) value = float(int(random() % 511) - 255) / 64; // exact in 8 bits
            const Trainer trainer = Open(problem.plan.job, MemoryOf(problem.plan.job, rows.data()));
            const uint32_t first = random() % 100, count = nodes - first - random() % 100;
            std::vector<float> back(size_t{count} * dim);
            gembed_error err;
            Require(backend_->train_copy(trainer.get(), {TABLE_VECTORS, first, count}, COPY_TO_HOST,
                                         back.data(), &err),
                    err);
            EXPECT_TRUE(std::equal(back.begin(), back.end(), rows.begin() + ptrdiff_t{first} * dim)) << dim;
        }
}

// It is large enough for the second threads, which copy the arcs and touch the pages.
TEST_P(WholeJob, ALargeRunGivesTheCpusModelAndNamesItsPhases) {
    const Graph graph = RandomGraph(5000, 40000, false, true, 1);
    Options options = DefaultOptions();
    gembed_train_options_preset(&options, GEMBED_PRESET_NODE2VEC);
    options.dim = 64;
    options.epochs = 0.01;
    options.threads = options.in_flight = 1;
    gembed_train_report report = {};
    report.struct_size = sizeof report;
    const Model actual = Train(graph, options, &report);
    options.device = "cpu";
    const Model expected = TryTraining(graph, options).model;
    for (size_t i = 0; i < size_t{5000} * 64; i++) {
        ASSERT_NEAR(actual->rows[i], expected->rows[i], 1e-5) << i;
        ASSERT_NEAR(actual->context[i], expected->context[i], 1e-5) << i;
    }
    for (int phase = GEMBED_PHASE_PLANNING; phase <= GEMBED_PHASE_FINISHING; phase++)
        EXPECT_GT(report.phase_seconds[phase], 0) << gembed_phase_name(phase);
}

TEST_P(WholeJob, LongSamplesStartWithAShortRange) {
    Options options = DefaultOptions();
    options.dim = 512;
    options.negatives = 200;
    options.in_flight = 1;
    EXPECT_THAT(Reports(RandomGraph(30, 100, false, false, 1), options, 1), testing::ElementsAre(64));
}

// The usual batch of this run has 16,000 steps.
TEST_P(WholeJob, TheBatchesOfLambdaAreShortAndEvenWithOneSampleInFlight) {
    Options options = DefaultOptions();
    options.space = GEMBED_SPACE_WIPS;
    options.dim = 512;
    options.negatives = 30;
    options.epochs = 1e5;
    options.in_flight = 1;
    EXPECT_THAT(Reports(RandomGraph(30, 100, false, false, 1), options, 2), testing::ElementsAre(256, 512));
}

// Short intervals between checkpoints make every range as short as it may be.
TEST_P(WholeJob, TheRowsDoNotDependOnTheLengthsOfRanges) {
    const Graph graph = RandomGraph(200, 600, true, false, 1);
    Options options = DefaultOptions();
    options.negatives = 3;
    options.hard_negatives = 0; // each call below starts with an empty cache
    for (uint32_t sync_batch : {0, 128}) {
        Problem problem(graph, options);
        problem.plan.job.sync_batch = sync_batch;
        const uint32_t in_flight = sync_batch ? sync_batch : 1;
        const auto start = RandomRows({options.space, problem.plan.job.width}, 200, 0, 2, 1);
        std::vector<float> cut = start;
        uint64_t first = 12800;
        for (uint64_t count : {128, 640, 256}) {
            cut = Take(problem, cut, first, count, in_flight).rows;
            first += count;
        }
        EXPECT_NE(cut, start);
        EXPECT_EQ(cut, Take(problem, start, 12800, 1024, in_flight).rows) << sync_batch;
    }
}

TEST_ON(WholeJob, "simulator", "gpu");

class WholeJobOnSimulator : public OnBackend {};

TEST_P(WholeJobOnSimulator, OnlyTheArcsAndTheBuiltTablesGoUpAndOnlyTheResultComesBack) {
    void *module = dlopen(std::getenv("GEMBED_CUDA_MODULE"), RTLD_NOW);
    const auto reset = reinterpret_cast<void (*)()>(dlsym(module, "cudasim_reset"));
    const auto copied = reinterpret_cast<cudasim_traffic (*)()>(dlsym(module, "cudasim_copied_bytes"));
    constexpr size_t kNodes = 2000, kTotals = 200; // each range's sums come back too
    const Graph graph = RandomGraph(kNodes, 20000, false, false, 1);
    const size_t lists = 8 * (kNodes + 1) + 4 * adjacency_arc_count(&graph->arcs), negatives = 8 * kNodes;
    for (size_t number : {4, 2}) {
        Options options = DefaultOptions();
        gembed_train_options_preset(&options, GEMBED_PRESET_LINE);
        options.precision = number == 2 ? GEMBED_PRECISION_BF16 : GEMBED_PRECISION_FP32;
        options.epochs = 0.001;
        reset();
        Train(graph, options);
        EXPECT_EQ(copied().to_device, lists + negatives);
        EXPECT_NEAR(copied().to_host, 2 * kNodes * 128 * number, kTotals);
    }
    Options options = DefaultOptions();
    options.hard_negatives = 4; // whose cache stays on the device
    options.epochs = 0.001;
    reset();
    Train(graph, options);
    EXPECT_EQ(copied().to_device, lists + negatives);
    EXPECT_NEAR(copied().to_host, kNodes * 10 * sizeof(float), kTotals);
    dlclose(module);
}

TEST_ON(WholeJobOnSimulator, "simulator");

} // namespace whole_test
