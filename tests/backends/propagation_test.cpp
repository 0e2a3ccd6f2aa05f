// Spectral propagation, against the paper's recurrence on dense matrices, and as the end of a run.
#include <filesystem>

#include "backends/harness.h"
#include "support/files.h"

extern "C" {
#include "methods/propagation/propagation.h"
#include "methods/sgd/defaults.h"
}

namespace propagation_test {

using testing::HasSubstr;
using Options = gembed_train_options;
using Matrix = std::vector<std::vector<double>>;

Matrix Zeros(size_t rows, size_t columns) {
    return Matrix(rows, std::vector<double>(columns));
}

Matrix Identity(size_t order) {
    Matrix identity = Zeros(order, order);
    for (size_t i = 0; i < order; i++) identity[i][i] = 1;
    return identity;
}

Matrix Product(const Matrix &a, const Matrix &b) {
    Matrix product = Zeros(a.size(), b[0].size());
    for (size_t i = 0; i < a.size(); i++)
        for (size_t k = 0; k < b.size(); k++)
            for (size_t j = 0; j < b[0].size(); j++) product[i][j] += a[i][k] * b[k][j];
    return product;
}

Matrix Sum(double x, Matrix a, double y, const Matrix &b) {
    for (size_t i = 0; i < a.size(); i++)
        for (size_t j = 0; j < a[0].size(); j++) a[i][j] = x * a[i][j] + y * b[i][j];
    return a;
}

double Dot(const std::vector<double> &x, const std::vector<double> &y) {
    return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
}

Matrix Transposed(const Matrix &a) {
    Matrix transposed = Zeros(a[0].size(), a.size());
    for (size_t i = 0; i < a.size(); i++)
        for (size_t j = 0; j < a[0].size(); j++) transposed[j][i] = a[i][j];
    return transposed;
}

// One-sided Jacobi rotations, which form no Gram matrix, leave the columns as U S.
Matrix SingularRows(const Matrix &y, size_t dim) {
    Matrix columns = Transposed(y);
    for (int sweep = 0; sweep < 20; sweep++) {
        for (auto p = columns.begin(); p != columns.end(); p++) {
            for (auto q = p + 1; q != columns.end(); q++) {
                const double angle = std::atan2(2 * Dot(*p, *q), Dot(*p, *p) - Dot(*q, *q)) / 2;
                const double cosine = std::cos(angle), sine = std::sin(angle);
                for (size_t i = 0; i < y.size(); i++) {
                    const double a = (*p)[i], b = (*q)[i];
                    (*p)[i] = cosine * a + sine * b;
                    (*q)[i] = cosine * b - sine * a;
                }
            }
        }
    }
    columns.resize(dim); // those angles put the longer column first
    for (auto &column : columns) {
        const double root = std::pow(Dot(column, column), 0.25);
        for (double &number : column) number = root > 0 ? number / root : 0;
    }
    Matrix rows = Transposed(columns);
    for (auto &row : rows) {
        const double length = std::sqrt(Dot(row, row));
        for (double &number : row) number /= length;
    }
    return rows;
}

Matrix Reference(const Graph &graph, const Matrix &x, size_t dim) {
    const adjacency &arcs = graph->arcs;
    const size_t nodes = x.size(), count = adjacency_arc_count(&arcs);
    const double mean = arcs.weights ? std::accumulate(arcs.weights, arcs.weights + count, 0.0) / count : 1;
    Matrix a = Zeros(nodes, nodes);
    for (size_t node = 0; node < nodes; node++)
        for (uint64_t arc = arcs.offsets[node]; arc < arcs.offsets[node + 1]; arc++)
            a[node][arcs.targets[arc]] = arcs.weights ? arcs.weights[arc] / mean : 1;
    const Matrix b = Sum(1, Sum(1, a, graph->info.directed, Transposed(a)), 1, Identity(nodes));
    Matrix walk = b;
    for (auto &row : walk) {
        const double degree = std::accumulate(row.begin(), row.end(), 0.0);
        for (double &number : row) number /= degree;
    }
    const Matrix m = Sum(0.8, Identity(nodes), -1, walk), square = Product(m, m);
    Matrix before = x, term = Sum(0.5, Product(square, x), -1, x);
    Matrix series = Sum(std::cyl_bessel_i(0, 0.5), before, -2 * std::cyl_bessel_i(1, 0.5), term);
    for (int i = 2; i <= 9; i++) {
        before = Sum(1, Sum(1, Product(square, term), -2, term), -1, before);
        std::swap(before, term);
        series = Sum(1, series, (i % 2 ? -2 : 2) * std::cyl_bessel_i(i, 0.5), term);
    }
    return SingularRows(Product(b, Sum(1, x, -1, series)), dim);
}

Matrix RowsOf(const Model &model) {
    Matrix rows;
    for (uint32_t node = 0; node < model->names.count; node++)
        rows.emplace_back(model_row(model.get(), node), model_row(model.get(), node) + model->width);
    return rows;
}

// From the half-space to the hyperboloid, and then to its tangent space at the origin.
Matrix Tangents(Matrix rows) {
    for (auto &row : rows) {
        const double height = row[0];
        row[0] = (Dot(row, row) - 1) / 2;
        const double length = std::sqrt(Dot(row, row));
        for (double &number : row) number *= std::asinh(length / height) / length;
    }
    return rows;
}

// Singular vectors are free in sign, and nearly so in direction where values are close. Cosines are not.
void ExpectSameCosines(const Matrix &actual, const Matrix &expected, double tolerance) {
    ASSERT_EQ(actual.size(), expected.size());
    for (size_t i = 0; i < actual.size(); i++)
        for (size_t j = 0; j <= i; j++)
            ASSERT_NEAR(Dot(actual[i], actual[j]), Dot(expected[i], expected[j]), tolerance) << i << " " << j;
}

// Node i has the same row as node i + `period`.
Model RandomModel(const Graph &graph, gembed_space space, int32_t dim, uint32_t seed,
                  uint32_t period = 1000) {
    Options options = DefaultOptions();
    options.space = space;
    options.dim = dim;
    options.context = seed % 2;
    options.propagate = true;
    train_resolve_defaults(&options, &graph->info);
    gembed_model *model = nullptr;
    gembed_error err;
    Require(model_create(&graph->names, &options, &model, &err), err);
    for (uint32_t node = 0; node < graph->names.count; node++) {
        std::mt19937 random(seed * 1000 + node % period);
        float *row = model->rows + size_t{node} * model->width;
        std::generate_n(row, model->width, [&] { return float(random() % 2001) / 1000 - 1; });
        if (space == GEMBED_SPACE_HYPERBOLIC) row[0] = std::exp(row[0]);
    }
    return {model, gembed_model_free};
}

class Propagation : public OnBackend {
protected:
    Model Propagated(const Graph &graph, Model model, uint32_t columns = 32, int32_t threads = 1) const {
        propagation_plan plan = {{}, std::min(columns, model->width)};
        gembed_error err;
        Require(device_choose(Device(), threads, false, nullptr, &plan.on, &err), err);
        Require(propagate(&plan, graph.get(), nullptr, model.get(), &err), err);
        return model;
    }
};
TEST_ON(Propagation, "baseline", "avx2", "avx512", "simulator", "gpu");

// Sparse graphs have isolated nodes, and the first has fewer nodes than most dimensions.
TEST_P(Propagation, MatchesThePapersRecurrenceInEverySpace) {
    const int32_t dims[] = {2, 7, 31, 33, 45};
    for (uint32_t seed = 0; seed < (IsSimulator() ? 7U : 35U); seed++) {
        SCOPED_TRACE(seed);
        const Graph graph = RandomGraph(seed % 3 ? 50 : 9, 20 + 30 * (seed % 4), seed & 1, seed & 2, seed);
        const gembed_space space = kAllSpaces[seed % 7];
        const int32_t dim = dims[(seed + 1) % 5];
        Model model = RandomModel(graph, space, dim, seed);
        const Matrix given = space == GEMBED_SPACE_HYPERBOLIC ? Tangents(RowsOf(model)) : RowsOf(model);
        model = Propagated(graph, std::move(model));
        ExpectSameCosines(RowsOf(model), Reference(graph, given, dim), 2e-3);
        EXPECT_EQ(model->options.space, GEMBED_SPACE_INNER);
        EXPECT_EQ(model->width, uint32_t(dim));
        EXPECT_FALSE(model->context || model->lambda);
    }
}

TEST_P(Propagation, GivesTheSameBytesWithAnyColumnsAndThreads) {
    const Graph graph = RandomGraph(IsSimulator() ? 20 : 900, IsSimulator() ? 60 : 9000, true, true, 1);
    const auto bytes = [&](uint32_t columns, int32_t threads) {
        return ModelBytes(Propagated(graph, RandomModel(graph, GEMBED_SPACE_INNER, 47, 2), columns, threads));
    };
    EXPECT_TRUE(bytes(32, 1) == bytes(1, 1));
    EXPECT_TRUE(bytes(32, 1) == bytes(32, 3));
}

TEST_P(Propagation, IgnoresTheUnitsOfWeightsAndOfVectors) {
    const auto rows = [&](double weight, float length) {
        const Graph graph = MakeGraph(5, {{0, 1, 2 * weight}, {1, 2, 5 * weight}, {1, 3, 3 * weight}}, false);
        Model model = RandomModel(graph, GEMBED_SPACE_INNER, 3, 4);
        for (size_t i = 0; i < size_t{5} * 3; i++) model->rows[i] *= length;
        return RowsOf(Propagated(graph, std::move(model)));
    };
    ExpectSameCosines(rows(1e290, 3e38F), rows(1, 1), 1e-5);
    ExpectSameCosines(rows(1e-300, 1e-20F), rows(1, 1), 1e-5);
    EXPECT_EQ(rows(1, 0), Zeros(5, 3));
}

// So many copies that the rows go to the device in pieces.
TEST_P(Propagation, TreatsCopiesOfAGraphAsItTreatsOne) {
    if (IsSimulator()) GTEST_SKIP() << "too large to simulate";
    const uint32_t size = 50;
    const auto rows = [&](uint32_t copies) {
        std::vector<Edge> edges;
        for (uint32_t node = 0; node < size * copies; node++)
            edges.push_back({node, node / size * size + node % size / 3});
        const Graph graph = MakeGraph(size * copies, edges, false);
        const Matrix all = RowsOf(Propagated(graph, RandomModel(graph, GEMBED_SPACE_SPHERE, 40, 2, size)));
        return Matrix(all.end() - size, all.end());
    };
    ExpectSameCosines(rows(300), rows(1), 1e-5);
}

class PropagatingRun : public OnBackend {
protected:
    PropagatingRun() {
        gembed_checkpoint_options_init(&checkpoints_, sizeof checkpoints_);
        checkpoints_.output = output_.c_str();
        checkpoints_.resume = true;
    }

    Options Usual() const {
        Options options = DefaultOptions();
        options.device = Device();
        options.negatives = 2;
        options.epochs = 1;
        options.hard_negatives = 0;
        options.propagate = options.deterministic = true;
        options.checkpoints = &checkpoints_;
        return options;
    }

    // Cancels once this share of the propagation is done.
    gembed_status Interrupt(const Options &options, double share) const {
        const gembed_monitor monitor = {
            sizeof monitor, &share, nullptr, [](void *user, const gembed_progress *now) {
                return std::string(now->stage) != "propagating" ||
                       double(now->done) < *static_cast<double *>(user) * double(now->total);
            }};
        gembed_model *model = nullptr;
        const gembed_status status = gembed_train(graph_.get(), &options, &monitor, &model, nullptr, nullptr);
        gembed_model_free(model);
        return status;
    }

    const Graph graph_ = RandomGraph(200, 500, true, true, 1);
    const ScratchFolder folder_;
    const std::string output_ = folder_.Path("model");
    gembed_checkpoint_options checkpoints_ = {};
};
TEST_ON_EVERY_DEVICE(PropagatingRun);

TEST_P(PropagatingRun, KeepsItsTrainingWhenInterruptedAndPropagatesOnce) {
    const std::function<void(Options &)> jobs[] = {
        [](Options &) {}, [](Options &o) { o.space = GEMBED_SPACE_SPHERE, o.context = true; },
        [](Options &o) { o.space = GEMBED_SPACE_WIPS; },
        [](Options &o) { o.device = "cpu", o.dim = 32, o.memory = 24 << 10; }};
    for (const auto &change : jobs) {
        SCOPED_TRACE(&change - jobs);
        Options options = Usual();
        change(options);
        const Attempt unbroken = TryTraining(graph_, options);
        ASSERT_EQ(unbroken.status, GEMBED_OK) << unbroken.message;
        EXPECT_EQ(unbroken.report.parts > 0, options.memory > 0);
        for (const double share : {0.0, 1.0}) ASSERT_EQ(Interrupt(options, share), GEMBED_CANCELLED);
        const Attempt resumed = TryTraining(graph_, options);
        ASSERT_EQ(resumed.status, GEMBED_OK) << resumed.message;
        EXPECT_EQ(resumed.report.resumed_samples, unbroken.report.samples);
        EXPECT_TRUE(ModelBytes(resumed.model) == ModelBytes(unbroken.model));

        ASSERT_EQ(gembed_model_save(resumed.model.get(), output_.c_str(), nullptr), GEMBED_OK);
        ASSERT_EQ(gembed_checkpoint_remove(output_.c_str(), nullptr), GEMBED_OK);
        const Attempt again = TryTraining(graph_, options);
        EXPECT_TRUE(again.report.already_finished);
        EXPECT_TRUE(ModelBytes(again.model) == ModelBytes(unbroken.model));
        std::filesystem::remove(output_);
    }
}

TEST_P(PropagatingRun, NarrowsItsPanelsOnASmallGpuAndThenLeavesIt) {
    if (!IsCuda()) GTEST_SKIP() << "the CPU has no memory of its own";
    Options options = Usual();
    train_resolve_defaults(&options, &graph_->info);
    propagation_plan plan;
    gembed_error err;
    const auto prepare = [&] {
        return propagation_prepare(graph_.get(), &options, true, 0, nullptr, &plan, &err);
    };
    options.memory = 40 << 10;
    ASSERT_EQ(prepare(), GEMBED_OK) << err.message;
    EXPECT_TRUE(plan.on.is_gpu);
    EXPECT_EQ(plan.columns, 4U);
    options.memory = 10 << 10;
    EXPECT_EQ(prepare(), GEMBED_ERROR_MEMORY);
    EXPECT_THAT(err.message, HasSubstr("--device auto"));
    options.device = "auto";
    ASSERT_EQ(prepare(), GEMBED_OK) << err.message;
    EXPECT_FALSE(plan.on.is_gpu);
}

} // namespace propagation_test
