// The imbalance and the bounds, against reference values and against their definitions.
#include "backends/theory_values.h"

extern "C" {
#include "theory/imbalance.h"
}

namespace bound_test {

using Matrix = std::vector<std::vector<double>>;

class Bound : public OnBackend {
protected:
    gembed_bounds Compute(const Graph &graph, const gembed_train_options &setting,
                          gembed_bound_options options = Request()) const {
        options.setting = &setting;
        options.device = Device();
        gembed_bounds bounds = {};
        bounds.struct_size = sizeof bounds;
        gembed_error err;
        Require(gembed_bound(graph.get(), &options, nullptr, &bounds, &err), err);
        return bounds;
    }

    static gembed_bound_options Request() {
        gembed_bound_options options;
        gembed_bound_options_init(&options, sizeof options);
        return options;
    }

    gembed_bounds ComputeRow(json_t *all, json_t *section, json_t *change) const;
};
TEST_ON_EVERY_DEVICE(Bound);

auto Near(double expected) {
    return testing::NanSensitiveDoubleNear(expected, std::isnan(expected) ? 0 : 1e-9 * std::abs(expected));
}

gembed_bounds Bound::ComputeRow(json_t *all, json_t *section, json_t *change) const {
    const Json merged(json_copy(section), json_decref);
    json_t *row = merged.get();
    json_object_update(row, json_object_get(section, "defaults"));
    json_object_update(row, change);
    const auto noise = [&](const char *key) {
        return Number(row, json_object_get(row, "noise") ? "noise" : key);
    };
    gembed_bound_options options = Request();
    gembed_train_options setting = Paper(gembed_space(Named(gembed_space_name, row, "space")));
    const int32_t loss = Named(gembed_loss_name, row, "loss");
    options.zero_one = !gembed_loss_name(loss);
    options.samples = Number(row, "samples");
    options.delta = Number(row, "delta");
    options.target = Number(row, "target");
    if (!options.zero_one) setting.loss = gembed_loss(loss);
    if (setting.loss != GEMBED_LOSS_SOFTMAX) setting.threshold = Number(row, "theta");
    setting.sampler = gembed_sampler(Named(gembed_sampler_name, row, "sampler"));
    if (setting.sampler == GEMBED_SAMPLER_SKIPGRAM) setting.alpha = Number(row, "alpha");
    if (setting.sampler == GEMBED_SAMPLER_SIMPLE) setting.noise_negative = noise("noise_neg");
    setting.noise_positive = noise("noise_pos");
    setting.temperature = Number(row, "t");
    setting.positives = int32_t(Number(row, "k_pos"));
    setting.negatives = int32_t(Number(row, "k_neg"));
    setting.radius = Number(row, "radius");
    const char *graph = json_string_value(json_object_get(row, "graph"));
    return Compute(ReferenceGraph(json_object_get(json_object_get(all, "graphs"), graph)), setting, options);
}

TEST_P(Bound, MatchesTheReferenceImbalances) {
    const Json all = ReferenceValues();
    json_t *section = json_object_get(all.get(), "nu_and_bounds"), *rows = json_object_get(section, "rows");
    ASSERT_EQ(json_array_size(rows), 120U);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        json_t *row = json_array_get(rows, i);
        const gembed_bounds b = ComputeRow(all.get(), section, row);
        const std::pair<const char *, double> values[] = {
            {"nu_pos", b.nu_pos.value},        {"nu_neg", b.nu_neg.value},
            {"prop1_pos", b.proposition1_pos}, {"prop1_neg", b.proposition1_neg},
            {"published", b.published.value},  {"corrected", b.corrected.value}};
        for (const auto &[key, value] : values)
            EXPECT_THAT(value, Near(Number(row, key))) << key << " of row " << i;
    }
}

TEST_P(Bound, MatchesTheReferenceForEachLossAndRadius) {
    const Json all = ReferenceValues();
    json_t *section = json_object_get(all.get(), "losses_radii_and_inversion");
    json_t *rows = json_object_get(section, "rows");
    ASSERT_EQ(json_array_size(rows), 33U);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        SCOPED_TRACE(i);
        json_t *row = json_array_get(rows, i);
        const gembed_bounds b = ComputeRow(all.get(), section, json_object_get(row, "change"));
        EXPECT_THAT(b.lipschitz, Near(Number(row, "lipschitz")));
        EXPECT_THAT(b.loss_range, Near(Number(row, "loss_range")));
        EXPECT_THAT(b.best.uniform_deviation, Near(Number(row, "best_uniform_deviation")));
        const std::pair<const char *, gembed_bound_value> bounds[] = {{"published", b.published},
                                                                      {"corrected", b.corrected},
                                                                      {"metric", b.metric},
                                                                      {"counting", b.counting}};
        for (const auto &[name, bound] : bounds) {
            SCOPED_TRACE(name);
            const double expected = Number(json_object_get(row, "log10_bound"), name);
            EXPECT_THAT(bound.log10, Near(expected));
            EXPECT_THAT(bound.log10_samples_for_target,
                        Near(Number(json_object_get(row, "log10_samples_for_target"), name)));
            EXPECT_EQ(bound.applies, !std::isnan(expected));
            EXPECT_EQ(bound.vacuous, expected >= std::log10(b.loss_range));
        }
    }
}

// ---- From the definitions ----

Matrix Zeros(size_t order) {
    Matrix zeros(order, std::vector<double>(order));
    return zeros;
}

Matrix Normalised(Matrix odds) {
    double total = 0;
    for (const auto &row : odds) total = std::accumulate(row.begin(), row.end(), total);
    for (auto &row : odds)
        for (double &entry : row) entry /= total;
    return odds;
}

Matrix PairChances(const Graph &graph, const gembed_train_options &setting, bool is_positive) {
    const adjacency &arcs = graph->arcs;
    const size_t n = arcs.node_count, m = arcs.offsets[n];
    const double mean = arcs.weights ? std::accumulate(arcs.weights, arcs.weights + m, 0.0) / double(m) : 1;
    Matrix positive = Zeros(n), negative = Zeros(n);
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < n; j++) {
            positive[i][j] = i == j ? 0 : setting.noise_positive;
            negative[i][j] = i == j ? 0 : 1;
        }
        for (size_t arc = arcs.offsets[i]; arc < arcs.offsets[i + 1]; arc++) {
            positive[i][arcs.targets[arc]] = arcs.weights ? arcs.weights[arc] / mean : 1;
            negative[i][arcs.targets[arc]] = setting.noise_negative;
        }
    }
    for (size_t j = 0; setting.sampler == GEMBED_SAMPLER_SKIPGRAM && j < n; j++) {
        double as_target = 0;
        for (const auto &row : positive) as_target += row[j];
        for (size_t i = 0; i < n; i++)
            negative[i][j] = std::accumulate(positive[i].begin(), positive[i].end(), 0.0) *
                             std::pow(as_target, setting.alpha);
    }
    return Normalised(is_positive ? positive : negative);
}

// By Jacobi's rotations, which share nothing with LAPACK.
double LargestEigenvalue(Matrix a) {
    const size_t n = a.size();
    for (int sweep = 0; sweep < 12; sweep++) {
        for (size_t p = 0; p < n; p++) {
            for (size_t q = 0; q < p; q++) {
                if (std::abs(a[p][q]) < 1e-30) continue;
                const double angle = std::atan(2 * a[p][q] / (a[q][q] - a[p][p])) / 2;
                const auto rotate = [c = std::cos(angle), s = std::sin(angle)](double &x, double &y) {
                    std::tie(x, y) = std::pair(c * x - s * y, s * x + c * y);
                };
                for (size_t k = 0; k < n; k++) rotate(a[k][p], a[k][q]);
                for (size_t k = 0; k < n; k++) rotate(a[p][k], a[q][k]);
            }
        }
    }
    double largest = 0;
    for (size_t i = 0; i < n; i++) largest = std::max(largest, a[i][i]);
    return largest;
}

double DefinedImbalance(const Matrix &chances, gembed_space space) {
    const size_t n = chances.size();
    Matrix sum = Zeros(n);
    for (size_t i = 0; i < n; i++) {
        for (size_t j = 0; j < n; j++) {
            const auto e = [&](size_t row, size_t column) {
                if (space == GEMBED_SPACE_EUCLIDEAN)
                    return 1.0 * ((row == i) - (row == j)) * ((column == i) - (column == j));
                if (i == j && space != GEMBED_SPACE_INNER) return 0.0;
                return -0.5 * ((row == i && column == j) + (row == j && column == i));
            };
            const std::vector<size_t> ends = i == j ? std::vector{i} : std::vector{i, j};
            for (size_t row : ends)
                for (size_t column : ends)
                    for (size_t k : ends) sum[row][column] += chances[i][j] * e(row, k) * e(k, column);
        }
    }
    return LargestEigenvalue(sum);
}

double RootSum(const Matrix &chances, bool ordered) {
    double sum = 0;
    for (size_t i = 0; i < chances.size(); i++)
        for (size_t j = 0; j < (ordered ? chances.size() : i); j++)
            sum += std::sqrt(chances[i][j] + (ordered ? 0 : chances[j][i]));
    return sum;
}

// Bits of the seed choose the sampler and the noise; bits 0 and 1 are left for the graph.
gembed_train_options VariedSetting(gembed_space space, uint32_t seed) {
    gembed_train_options setting = Paper(space);
    setting.noise_positive = seed & 4 ? 0.6 : 0;
    if (seed & 8) {
        setting.sampler = GEMBED_SAMPLER_SKIPGRAM;
        setting.alpha = seed & 16 ? 0 : 0.75;
    } else {
        setting.noise_negative = seed & 16 ? 0.3 : 0;
    }
    return setting;
}

TEST_P(Bound, ImbalanceAndCountingFollowTheirDefinitions) {
    for (uint32_t seed = 0; seed < 32; seed++) {
        const Graph graph = RandomGraph(7 + seed % 7, 6 + seed % 13, seed & 1, seed & 2, seed);
        for (const gembed_space space : kSpaces) {
            SCOPED_TRACE(testing::Message() << "seed " << seed << ", " << gembed_space_name(space));
            const gembed_train_options setting = VariedSetting(space, seed);
            const Matrix positive = PairChances(graph, setting, true),
                         negative = PairChances(graph, setting, false);
            gembed_bound_options options = Request();
            options.zero_one = true;
            options.samples = 100;
            const gembed_bounds b = Compute(graph, setting, options);
            EXPECT_THAT(b.nu_pos.value, Near(DefinedImbalance(positive, space)));
            EXPECT_THAT(b.nu_neg.value, Near(DefinedImbalance(negative, space)));
            const double roots = RootSum(positive, false) + RootSum(negative, seed & 8);
            EXPECT_THAT(b.counting.value, Near((roots / 2 + 2 * std::sqrt(2 * std::log(20))) / 10));
        }
    }
}

TEST_P(Bound, TheChancesAreThoseThatTrainingDraws) {
    constexpr uint64_t kSteps = 6000;
    for (const uint32_t seed : {23U, 15U, 11U}) {
        const Graph graph = RandomGraph(5, 7, true, true, seed);
        const gembed_train_options setting = VariedSetting(GEMBED_SPACE_EUCLIDEAN, seed);
        gembed_train_options run = setting;
        run.dim = 1;
        const Steps steps = Take(Problem(graph, run), {0, 0.1F, 0.2F, 0.3F, 0.4F}, 0, kSteps);
        for (const size_t slot : {0, 1}) {
            Matrix seen = Zeros(5);
            for (size_t i = slot; i < steps.slots.size(); i += 2)
                seen[steps.slots[i].source][steps.slots[i].target]++;
            const Matrix chances = PairChances(graph, setting, slot == 0);
            for (size_t pair = 0; pair < 25; pair++) {
                const double expected = kSteps * chances[pair / 5][pair % 5];
                EXPECT_NEAR(seen[pair / 5][pair % 5], expected, 4.5 * std::sqrt(expected))
                    << seed << " " << slot;
            }
        }
    }
}

TEST_P(Bound, TheIterativeEndsEncloseTheDenseValue) {
    device on = {};
    on.backend = backend_;
    for (uint32_t seed = 0; seed < 96; seed++) {
        SCOPED_TRACE(seed);
        const uint32_t nodes = seed < 32 ? 4 + seed % 3 : 20 + seed;
        const Graph graph = RandomGraph(nodes, seed < 32 ? 1 + seed % 5 : nodes * (seed < 64 ? 1 : 20),
                                        seed & 1, seed & 2, seed);
        const gembed_train_options setting = VariedSetting(GEMBED_SPACE_EUCLIDEAN, seed);
        slot_distributions distributions;
        gembed_error err;
        Require(slot_distributions_build(graph.get(), &setting, &distributions, &err), err);
        for (const slot_distribution *distribution : {&distributions.positive, &distributions.negative}) {
            gembed_nu dense, ends;
            Require(imbalance_dense(distribution, &on, &dense, &err), err);
            Require(imbalance_iterative(distribution, 1, nullptr, &ends, &err), err);
            EXPECT_THAT(dense.value, testing::AllOf(testing::Ge(ends.lower), testing::Le(ends.value)));
            EXPECT_GE(ends.lower, 0.999 * dense.value);
            EXPECT_LE(ends.value, 3 * dense.value);
        }
        slot_distributions_free(&distributions);
    }
}

TEST_P(Bound, OnTheDistanceOnlyMetricAndCountingApply) {
    const Graph star = MakeGraph(7, {{0, 1}, {0, 2}, {0, 3}, {0, 4}, {0, 5}, {0, 6}}, false);
    for (const gembed_space space : {GEMBED_SPACE_HYPERBOLIC, GEMBED_SPACE_EUCLIDEAN, GEMBED_SPACE_SPHERE}) {
        gembed_train_options setting = Paper(space);
        setting.power = 1;
        setting.radius = setting.threshold = 1.5;
        setting.temperature = 0.5;
        gembed_bound_options options = Request();
        options.samples = 1e4;
        const gembed_bounds b = Compute(star, setting, options);
        const double ell = std::log(8), roots = std::sqrt(7.0 / 3) + std::sqrt(0.8);
        const double complexity = 2 * 7 * 1.5 * 2 * (roots * std::sqrt(2 * ell) / 100 + 4 * ell / 3e4);
        EXPECT_THAT(b.metric.value, Near(complexity + 2 * std::sqrt(2 * std::log(20)) / 100));
        EXPECT_TRUE(b.counting.applies && !b.published.applies && !b.corrected.applies);
        options.samples = std::pow(10, b.best.log10_samples_nonvacuous);
        EXPECT_THAT(Compute(star, setting, options).best.value, Near(b.loss_range));
    }
}

TEST_P(Bound, ALargeStarIsIteratedAndCanBeCancelled) {
    constexpr uint32_t kNodes = MAX_DENSE_NODES_ON_GPU + 1;
    std::vector<Edge> edges;
    for (uint32_t leaf = 1; leaf < kNodes; leaf++) edges.push_back({0, leaf});
    const Graph star = MakeGraph(kNodes, edges, false);
    gembed_bounds b = Compute(star, Paper(GEMBED_SPACE_EUCLIDEAN));
    EXPECT_EQ(b.nu_pos.method, GEMBED_NU_ITERATIVE);
    const double exact = 2.0 * kNodes / (kNodes - 1);
    EXPECT_THAT(b.nu_pos.value, testing::AllOf(testing::Ge(exact), testing::Le(1.0001 * exact)));

    const gembed_monitor stop = {sizeof stop, nullptr, nullptr,
                                 [](void *, const gembed_progress *) { return false; }};
    EXPECT_EQ(gembed_bound(star.get(), nullptr, &stop, &b, nullptr), GEMBED_CANCELLED);
}

TEST_P(Bound, GivesTheSampleSizesOfThePapersTreeExample) {
    const Json all = ReferenceValues();
    const json_t *readings = json_object_get(json_object_get(all.get(), "example4"), "readings");
    ASSERT_EQ(json_array_size(readings), 2U);
    for (size_t i = 0; i < 4; i++) {
        const json_t *reading = json_array_get(readings, i / 2), *sarkar = json_object_get(reading, "sarkar");
        const auto nodes = uint32_t(Number(reading, "n"));
        std::vector<Edge> edges;
        for (uint32_t child = 1; child < nodes; child++) edges.push_back({child, (child - 1) / 5});
        gembed_train_options setting = Paper(GEMBED_SPACE_HYPERBOLIC);
        setting.radius = i % 2 ? Number(reading, "paper_radius") : Number(sarkar, "radius");
        setting.threshold = Number(sarkar, "theta");
        setting.temperature = 1;
        setting.noise_positive = setting.noise_negative = Number(reading, "noise");
        gembed_bound_options options = Request();
        options.delta = Number(reading, "delta");
        options.target = Number(reading, "risk_gap");
        const gembed_bounds bounds = Compute(MakeGraph(nodes, edges, false), setting, options);
        const json_t *sizes = json_object_get(reading, i % 2 ? "log10_samples_at_paper_radius"
                                                             : "log10_samples_at_sarkar_radius");
        EXPECT_THAT(bounds.nu_pos.value, Near(Number(reading, "nu_pos")));
        EXPECT_THAT(bounds.nu_neg.value, Near(Number(reading, "nu_neg")));
        EXPECT_THAT(bounds.corrected.log10_samples_for_target, Near(Number(sizes, "corrected")));
        EXPECT_THAT(bounds.metric.log10_samples_for_target, Near(Number(sizes, "metric")));
        EXPECT_THAT(bounds.counting.log10_samples_for_target, Near(Number(sizes, "counting")));
    }
}

} // namespace bound_test
