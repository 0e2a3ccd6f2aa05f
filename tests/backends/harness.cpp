#include "backends/harness.h"

#include <dlfcn.h>
#include <filesystem>

#include "backends/reference.h"
#include "support/files.h"

extern "C" {
#include "backend/device.h"
#include "methods/sgd/defaults.h"
#include "model/model.h"
}

void Require(gembed_status status, const gembed_error &err) {
    if (status != GEMBED_OK) throw std::runtime_error(err.message);
}

Graph MakeGraph(uint32_t nodes, const std::vector<Edge> &edges, bool directed) {
    gembed_error err;
    name_table names = {};
    edge_list list = {};
    for (uint32_t node = 0, number = 0; node < nodes; node++) {
        const std::string name = std::to_string(node);
        Require(name_table_intern(&names, name.data(), name.size(), &number, &err), err);
    }
    for (const Edge &e : edges)
        Require(e.weight == 1 ? edge_list_add(&list, e.source, e.target, &err)
                              : edge_list_add_weighted(&list, e.source, e.target, e.weight, &err),
                err);
    gembed_graph *graph = nullptr;
    Require(graph_from_edges(&names, &list, directed, &graph, &err), err);
    return {graph, gembed_graph_free};
}

Graph RandomGraph(uint32_t nodes, uint32_t edges, bool directed, bool weighted, uint32_t seed) {
    std::mt19937 random(seed);
    std::vector<Edge> list;
    while (list.size() < edges) {
        const uint32_t source = random() % nodes, limit = 1 + random() % nodes;
        const uint32_t target = random() % limit; // low numbers are hubs
        if (source != target)
            list.push_back({source, target, weighted ? 0.25 * double(1 + random() % 20) : 1});
    }
    return MakeGraph(nodes, list, directed);
}

Graph ReadBundled(const std::string &name, bool directed, bool closure) {
    gembed_read_options options;
    gembed_read_options_init(&options, sizeof options);
    options.directed = directed;
    options.closure = closure;
    gembed_graph *graph = nullptr;
    gembed_error err;
    Require(gembed_graph_read(SourcePath(name).c_str(), &options, nullptr, &graph, &err), err);
    return {graph, gembed_graph_free};
}

gembed_train_options DefaultOptions() {
    gembed_train_options options;
    gembed_train_options_init(&options, sizeof options);
    return options;
}

Model CrowdedModel(gembed_space kind, int32_t dim, uint32_t nodes, uint32_t seed) {
    const Graph graph = MakeGraph(nodes, {{0, 1}}, false);
    gembed_train_options options = DefaultOptions();
    options.space = kind;
    options.dim = dim;
    train_resolve_defaults(&options, &graph->info);
    gembed_model *model = nullptr;
    gembed_error err;
    Require(model_create(&graph->names, &options, &model, &err), err);
    const Space space = {kind, model->width};
    std::copy_n(std::begin(space.lambda), space.lambda.size(), model->lambda);
    std::mt19937 random(seed);
    const Point centre = space.RandomAt(space.Origin(), 0.95 * options.radius, random);
    std::vector<float> rows;
    for (uint32_t node = 0; node < nodes; node++) {
        const double spread = std::pow(
            10, -std::uniform_real_distribution<double>(0, kind == GEMBED_SPACE_HYPERBOLIC ? 1 : 6)(random));
        space.AppendRow(node % 4 ? space.RandomAt(centre, spread, random)
                                 : space.RandomAt(space.Origin(), 1 + spread, random),
                        rows);
        if (node % 5 == 4)
            std::copy_n(&rows[random() % node * model->width], model->width, rows.end() - model->width);
    }
    std::copy(rows.begin(), rows.end(), model->rows);
    return {model, gembed_model_free};
}

void AddContext(const Model &model, uint32_t seed) {
    const Model other = CrowdedModel(model->options.space, model->options.dim, model->names.count, seed);
    std::swap(model->context, other->rows);
    model->options.context = true;
}

// Random directed graphs get a hierarchy's hard negatives, so that the tests reach that code.
static gembed_train_options WithHardNegatives(const Graph &graph, gembed_train_options options) {
    if (options.task != GEMBED_TASK_NONE || options.init ||
        gembed_train_options_check(&options, nullptr) != GEMBED_OK)
        return options;
    gembed_train_options resolved = options;
    train_resolve_defaults(&resolved, &graph->info);
    if (resolved.hard_negatives > 0) options.hard_negatives = resolved.hard_negatives;
    return options;
}

Attempt TryTraining(const Graph &graph, const gembed_train_options &options, uint64_t steps) {
    const gembed_train_options filled = WithHardNegatives(graph, options);
    struct Watch {
        uint64_t end;
        std::string notes;
    } watch = {steps, ""};
    const gembed_monitor monitor = {
        sizeof monitor, &watch,
        [](void *user, const char *line) { static_cast<Watch *>(user)->notes += line; },
        [](void *user, const gembed_progress *now) { return now->done < static_cast<Watch *>(user)->end; }};
    gembed_model *model = nullptr;
    gembed_train_report report = {};
    report.struct_size = sizeof report;
    gembed_error err = {};
    const gembed_status status = gembed_train(graph.get(), &filled, &monitor, &model, &report, &err);
    return {status, err.message, watch.notes, {model, gembed_model_free}, report};
}

std::string ModelBytes(const Model &model) {
    const ScratchFolder folder;
    gembed_error err;
    Require(gembed_model_save(model.get(), folder.Path("model").c_str(), &err), err);
    return ReadFile(folder.Path("model"));
}

Problem::Problem(const Graph &graph, gembed_train_options options) {
    gembed_error err;
    Require(gembed_train_options_check(&options, &err), err);
    train_resolve_defaults(&options, &graph->info);
    Require(train_plan_build(&graph->arcs, graph->info.edges, &options, nullptr, &plan, &err), err);
}

Problem::~Problem() {
    train_plan_free(&plan);
}

void OnBackend::SetUp() {
    if (GetParam() == "wide") {
        void *module = dlopen(BuildPath("libgembed_wide_lanes.so").c_str(), RTLD_NOW);
        ASSERT_TRUE(module) << dlerror();
        backend_ = *static_cast<const backend *const *>(dlsym(module, "wide_lanes_backend"));
        return;
    }
    if (IsCuda())
        environment_.Set("GEMBED_CUDA_MODULE", BuildPath(GetParam() == "gpu" ? "gembed/libgembed_cuda.so"
                                                                             : "libgembed_cudasim.so"));
    else if (GetParam() != "cpu")
        environment_.Set("GEMBED_CPU_KERNELS", GetParam());
    const bool is_built = IsCuda() && std::filesystem::exists(std::getenv("GEMBED_CUDA_MODULE"));
    const bool required = GetParam() == "gpu" ? std::getenv("GEMBED_REQUIRE_GPU") != nullptr : is_built;
    device chosen;
    gembed_error err;
    const bool usable = device_choose(Device(), 1, false, nullptr, &chosen, &err) == GEMBED_OK;
    ASSERT_TRUE(usable || !required) << err.message;
    if (!usable) GTEST_SKIP() << err.message;
    backend_ = chosen.backend;
}

// The library's form for the problem, with the reference's lambda. Empty in other spaces.
static std::vector<float> CoefficientsOf(const Problem &problem) {
    const Space space = {problem.plan.job.space, problem.plan.job.width};
    std::vector<float> lambda(std::begin(space.lambda), std::end(space.lambda));
    gembed_model model = {};
    model.options = problem.plan.options;
    model.width = space.width;
    model.lambda = lambda.empty() ? nullptr : lambda.data();
    std::vector<float> coefficients(space_is_bilinear(space.kind) ? 2 * space.width : 0);
    for (uint32_t i = 0; i < coefficients.size(); i++)
        coefficients[i] =
            i < space.width ? bilinear_weight(&model, i) : bilinear_bias(&model, i - space.width);
    return coefficients;
}

train_memory MemoryOf(const train_job &job, float *rows, float *context) {
    train_memory memory = {node_tables_of(&job, context != nullptr), nullptr, nullptr, 0, nullptr, nullptr};
    memory.tables.rows[TABLE_VECTORS] = rows;
    memory.tables.rows[TABLE_CONTEXT] = context;
    return memory;
}

Steps TakeSteps(const backend &on, const Problem &problem, const std::vector<float> &rows, uint64_t first,
                uint64_t count, uint32_t at_once, bool one_thread) {
    const train_job &job = problem.plan.job;
    Steps steps = {rows, std::vector<node_pair>(count * job.slots)};
    float *context = problem.plan.options.context ? &steps.rows[rows.size() / 2] : nullptr;
    device_settings settings = {0, one_thread ? 1 : at_once, at_once};
    gembed_error err;
    void *opened = nullptr;
    const std::vector<float> coefficients = CoefficientsOf(problem);
    steps.weight_pulls.resize(coefficients.size() / 2);
    std::vector<uint32_t> cache(size_t(job.tables.node_count) * job.cached_negatives);
    empty_negative_cache(cache.data(), job.tables.node_count, job.cached_negatives);
    train_memory given = MemoryOf(job, steps.rows.data(), context);
    given.tables.rows[TABLE_NEGATIVE_CACHE] = cache.data();
    given.coefficients = coefficients.empty() ? nullptr : coefficients.data();
    given.weight_pulls = coefficients.empty() ? nullptr : steps.weight_pulls.data();
    Require(on.train_open(&settings, &job, &given, &opened, &err), err);
    const std::unique_ptr<void, void (*)(void *)> trainer(opened, on.train_close);
    for (uint64_t done = 0; done < count;) {
        const train_range range = train_plan_range(&problem.plan, first + done, count - done);
        train_totals totals = {};
        Require(train_take_range(&on, opened, &range, &totals, steps.slots.data() + done * job.slots, &err),
                err);
        steps.loss += totals.loss;
        steps.rows_written += totals.rows_written;
        done += range.count;
    }
    Require(train_read_tables(&on, opened, &given.tables, job.tables.node_count, &err), err);
    return steps;
}

void ExpectSameSlots(const Steps &actual, const Steps &expected) {
    for (size_t at = 0; at < expected.slots.size(); at++) {
        ASSERT_EQ(actual.slots[at].source, expected.slots[at].source) << at;
        ASSERT_EQ(actual.slots[at].target, expected.slots[at].target) << at;
    }
}

Steps OnBackend::Take(const Problem &problem, const std::vector<float> &rows, uint64_t first, uint64_t count,
                      uint32_t at_once) const {
    return TakeSteps(*backend_, problem, rows, first, count, at_once);
}

Model OnBackend::Train(const Graph &graph, gembed_train_options options, gembed_train_report *report) const {
    options = WithHardNegatives(graph, options);
    options.device = Device();
    gembed_model *model = nullptr;
    gembed_error err;
    Require(gembed_train(graph.get(), &options, nullptr, &model, report, &err), err);
    return {model, gembed_model_free};
}

gembed_ranking OnBackend::Evaluate(const Model &model, const Graph &edges, const gembed_graph *known,
                                   uint64_t queries, uint64_t seed) const {
    gembed_eval_options options;
    gembed_eval_options_init(&options, sizeof options);
    options.device = Device();
    options.known = known;
    options.queries = queries;
    options.seed = seed;
    gembed_ranking ranking = {};
    ranking.struct_size = sizeof ranking;
    gembed_error err;
    Require(gembed_evaluate(model.get(), edges.get(), &options, nullptr, &ranking, &err), err);
    return ranking;
}
