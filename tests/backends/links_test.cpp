// The parts of link prediction against dense references, and whole runs of --task links through the C API.
#include <filesystem>

#include "backends/harness.h"
#include "support/files.h"

extern "C" {
#include "links/fit.h"
#include "links/trust.h"
#include "links/walks.h"
#include "tasks/links_holdout.h"
}

namespace links_test {

using Vector = std::vector<double>;

class Walks {
public:
    Walks(const Graph &graph, uint64_t max_arcs)
        : arcs_(&graph->arcs), max_arcs_(max_arcs), places_(graph->names.count) {
        for (walk_ends &each : ends_) walk_ends_allocate(&each, graph->names.count, max_arcs);
    }
    ~Walks() {
        for (walk_ends &each : ends_) walk_ends_free(&each);
        EXPECT_THAT(places_, testing::Each(0U));
    }
    Walks(const Walks &) = delete;
    Walks &operator=(const Walks &) = delete;

    Vector Sums(uint32_t query, int steps, int weight) {
        walks_begin(arcs_, query, max_arcs_, ends_);
        for (int i = 1; i < steps; i++)
            walks_extend(arcs_, &ends_[i - 1], max_arcs_, places_.data(), &ends_[i]);
        return Dense(ends_[steps - 1], weight);
    }
    Vector Diffused(uint32_t query) {
        walks_diffuse(arcs_, query, max_arcs_, places_.data(), ends_);
        return Dense(ends_[0], BY_DEGREE);
    }

private:
    Vector Dense(const walk_ends &ends, int weight) const {
        EXPECT_LE(ends.count, max_arcs_ + 1);
        Vector dense(places_.size());
        for (uint32_t i = 0; i < ends.count; i++) dense[ends.nodes[i]] = ends.sums[i].by[weight];
        return dense;
    }

    const adjacency *arcs_;
    uint64_t max_arcs_;
    std::vector<uint32_t> places_;
    walk_ends ends_[4] = {};
};

// Each node gives each neighbour what it holds, times a function of its own degree.
Vector Step(const Graph &graph, const Vector &held, const std::function<double(double)> &factor) {
    const adjacency &arcs = graph->arcs;
    Vector next(held.size());
    for (uint32_t node = 0; node < held.size(); node++)
        for (uint64_t arc = arcs.offsets[node]; arc < arcs.offsets[node + 1]; arc++)
            next[arcs.targets[arc]] += held[node] * factor(adjacency_degree(&arcs, node));
    return next;
}

Vector Neighbours(const Graph &graph, uint32_t query) {
    Vector start(graph->names.count);
    start[query] = 1;
    return Step(graph, start, [](double) { return 1; });
}

auto Near(const Vector &expected, double error) {
    return testing::Pointwise(testing::DoubleNear(error), expected);
}

TEST(LinkWalks, EqualDenseProducts) {
    for (uint32_t seed = 0; seed < 12; seed++) {
        const Graph graph = RandomGraph(40, 60 + 15 * seed, false, false, seed);
        const uint32_t query = seed;
        Walks walks(graph, 1000);
        const Vector first = Neighbours(graph, query);
        EXPECT_THAT(walks.Sums(query, 2, BY_COUNT), Near(Step(graph, first, [](double) { return 1; }), 0));
        const auto by_log = [](double degree) { return 1 / std::log(std::max(degree, 2.0)); };
        EXPECT_THAT(walks.Sums(query, 2, BY_LOG), Near(Step(graph, first, by_log), 1e-5));
        for (const auto &[weight, power] : {std::pair{BY_DEGREE, -1.0}, {BY_ROOT, -0.5}}) {
            Vector held = first;
            for (int steps = 2; steps <= 4; steps++) {
                held[query] = 0;
                held = Step(graph, held, [by = power](double degree) { return std::pow(degree, by); });
                EXPECT_THAT(walks.Sums(query, steps, weight), Near(held, 1e-4)) << seed << " " << steps;
            }
        }
    }
}

TEST(LinkWalks, DiffusionApproachesPersonalisedPageRank) {
    for (uint32_t seed = 0; seed < 12; seed++) {
        const Graph graph = RandomGraph(60, 70 + 20 * seed, false, false, seed);
        Vector held = Neighbours(graph, seed), sum(60);
        for (int steps = 1; steps < 40; steps++) {
            for (size_t node = 0; node < sum.size(); node++) sum[node] += std::ldexp(held[node], -steps);
            held = Step(graph, held, [](double degree) { return 1 / degree; });
        }
        EXPECT_THAT(Walks(graph, 1 << 20).Diffused(seed), Near(sum, 2e-3)) << seed;
        EXPECT_THAT(Walks(graph, 30).Diffused(seed), testing::Pointwise(testing::Le(), sum));
    }
}

TEST(LinkWalks, GoRoundAHubThatIsPastTheirArcs) {
    std::vector<Edge> edges = {{1, 2}, {2, 3}};
    for (uint32_t node = 1; node < 5000; node++) edges.push_back({0, node});
    const Graph graph = MakeGraph(5000, edges, false);
    Walks walks(graph, 64);
    Vector expected(5000);
    expected[0] = expected[1] = expected[3] = 1;
    EXPECT_EQ(walks.Sums(1, 2, BY_COUNT), expected);
    EXPECT_GT(walks.Diffused(1)[3], 0);
    EXPECT_NEAR(walks.Sums(0, 2, BY_COUNT)[0], 64, 2);
}

TEST(Ranker, GradientMatchesFiniteDifferences) {
    constexpr uint32_t kSignals = 5;
    std::mt19937 random(1);
    std::uniform_real_distribution<float> draw(-1, 1);
    ranker_weights weights = {}, gradient = {}, unused = {};
    // Each unit is clearly on or clearly off, so that no difference spans a kink.
    for (int unit = 0; unit < RANKER_COLUMNS; unit++) {
        for (uint32_t i = 0; i < kSignals; i++) weights.input[i][unit] = 0.15F * draw(random);
        weights.input[kSignals][unit] = unit % 3 == 1 ? -1 : 1;
    }
    for (float &weight : weights.output) weight = 0.3F * draw(random);
    const example_query query = {0, 9, 4, 1};
    std::vector<float> rows;
    for (uint32_t row = 0; row < query.rows; row++) {
        for (uint32_t i = 0; i < kSignals; i++) rows.push_back(draw(random));
        const float weight = 0.01F / float(row + 1);
        rows.insert(rows.end(), {row % 3 ? 0 : 50 * weight, weight});
    }
    ranker_loss(&weights, kSignals, &query, rows.data(), &gradient);
    const auto expect_slope = [&](float &weight, float slope) {
        const float was = std::exchange(weight, weight + 0.01F);
        const double above = ranker_loss(&weights, kSignals, &query, rows.data(), &unused);
        weight = was - 0.01F;
        const double below = ranker_loss(&weights, kSignals, &query, rows.data(), &unused);
        weight = was;
        EXPECT_NEAR(slope, (above - below) / 0.02, 5e-5);
    };
    for (uint32_t i = 0; i <= kSignals; i++)
        for (int unit = 0; unit < RANKER_COLUMNS; unit++)
            expect_slope(weights.input[i][unit], gradient.input[i][unit]);
    for (int unit = 0; unit < RANKER_UNITS; unit++) expect_slope(weights.output[unit], gradient.output[unit]);
    EXPECT_GT(std::abs(gradient.input[0][RANKER_UNITS]), 1e-3);
}

// Each of n + 1 distinct ranks is as likely to be the missing link's.
TEST(Trust, AListIsTheShortestThatCoversItsShare) {
    for (uint32_t count = 1; count < 60; count++)
        for (const uint32_t percent : {50, 80, 90}) {
            uint32_t covered = 0;
            for (uint32_t missing = 1; missing <= count + 1; missing++) {
                std::vector<uint32_t> ranks(count + 1);
                std::iota(ranks.begin(), ranks.end(), 1);
                ranks.erase(ranks.begin() + missing - 1);
                const uint64_t length = list_length(ranks.data(), count, percent);
                covered += length == 0 || missing <= length;
            }
            EXPECT_GE(100 * covered, percent * (count + 1));
            EXPECT_LT(100 * (covered - 1), percent * (count + 1));
        }
}

double Choose(int n, int k) {
    return k == 0 ? 1 : Choose(n - 1, k - 1) * n / k;
}

// Given the hits of both samples together, those of the first are hypergeometric.
TEST(Trust, TheBoundOnHitsFailsOnceInTwentyAtMost) {
    for (const int count : {5, 25, 26, 100})
        for (const int future : {count, count + 1, count + 2, count * 9 / 8, count * 3 / 2, 3 * count + 1}) {
            std::vector<double> bounds(count + 1);
            for (int hits = 0; hits <= count; hits++) bounds[hits] = hits_bound(hits, count, count);
            double worst = 0;
            for (int all = 0; all <= count + future; all++) {
                double failures = 0;
                for (int hits = std::max(0, all - future); hits <= std::min(all, count); hits++)
                    if (all - hits < bounds[hits] * future - 1e-9)
                        failures +=
                            Choose(count, hits) * Choose(future, all - hits) / Choose(count + future, all);
                worst = std::max(worst, failures);
            }
            EXPECT_LE(worst, 0.05 + 1e-12) << count << " " << future;
            EXPECT_TRUE(count < 100 || future > count + 2 || worst > 0.02) << "it is needlessly low";
        }
}

TEST(Trust, EveryEdgeIsAsLikelyToCalibrate) {
    std::vector<Edge> edges;
    for (uint32_t node = 1; node <= 40; node++) edges.push_back({node, node / 4});
    const Graph graph = MakeGraph(41, edges, true);
    std::vector<double> times(41);
    for (uint64_t seed = 0; seed < 2000; seed++) {
        edge_division parts = {};
        ASSERT_EQ(hide_edges(graph.get(), 100, seed, 0, &parts, nullptr), GEMBED_OK);
        EXPECT_EQ(parts.kept->info.edges, 36U);
        for (uint32_t node = 0; node <= 40; node++)
            times[node] += adjacency_degree(&parts.hidden->arcs, node);
        edge_division_free(&parts);
    }
    times.erase(times.begin());
    EXPECT_THAT(times, testing::Each(testing::DoubleNear(200, 4 * std::sqrt(2000 * 0.1 * 0.9))));
}

class LinkRun : public OnBackend {
protected:
    gembed_train_options Usual() const {
        gembed_train_options options = DefaultOptions();
        gembed_train_options_task(&options, GEMBED_TASK_LINKS, graph_.get());
        options.device = Device();
        options.dim = 8;
        options.epochs = 2;
        options.negatives = 2;
        options.deterministic = true;
        return options;
    }

    std::vector<std::pair<uint64_t, double>> Predicted(const Model &model, const char *device) const {
        gembed_predict_options options;
        gembed_predict_options_init(&options, sizeof options);
        options.device = device;
        std::vector<std::pair<uint64_t, double>> links;
        const auto keep = [](void *user, const gembed_prediction *found) {
            for (size_t i = 0; i < found->count; i++)
                static_cast<decltype(links) *>(user)->emplace_back(found->nodes[i], found->scores[i]);
            return true;
        };
        gembed_error err;
        Require(gembed_predict(model.get(), graph_.get(), nullptr, 0, &options, nullptr, keep, &links, &err),
                err);
        return links;
    }

    const Graph graph_ = ReadBundled("data/lesmis.tsv", false);
};
TEST_ON_EVERY_DEVICE(LinkRun);

TEST_P(LinkRun, BeatsPopularityAndPredictsAsTheCpuDoes) {
    const Model model = Train(graph_, Usual());
    gembed_held_out held = {};
    held.struct_size = sizeof held;
    ASSERT_TRUE(gembed_model_held_out(model.get(), &held));
    EXPECT_GT(held.map, 1.5 * held.popularity_map);
    EXPECT_TRUE(held.beats_chance);
    const auto links = Predicted(model, Device());
    EXPECT_EQ(links.size(), 770U);
    EXPECT_EQ(links, Predicted(model, "cpu"));
}

TEST_P(LinkRun, GivesTheSameModelWhereverItIsInterrupted) {
    if (IsSimulator()) GTEST_SKIP() << "too many runs to simulate";
    for (const bool guarantee : {false, true}) {
        const ScratchFolder folder;
        const std::string output = folder.Path("model");
        gembed_checkpoint_options checkpoints;
        gembed_checkpoint_options_init(&checkpoints, sizeof checkpoints);
        checkpoints.output = output.c_str();
        checkpoints.resume = true;
        gembed_train_options options = Usual();
        options.guarantee = guarantee;
        options.checkpoints = &checkpoints;
        const Attempt unbroken = TryTraining(graph_, options);
        ASSERT_EQ(unbroken.status, GEMBED_OK) << unbroken.message;
        for (std::string stage : {"trying radius 1.6", "fitting the ranker", "training"}) {
            const gembed_monitor monitor = {sizeof monitor, &stage, nullptr,
                                            [](void *user, const gembed_progress *now) {
                                                return *static_cast<std::string *>(user) != now->stage;
                                            }};
            gembed_model *model = nullptr;
            ASSERT_EQ(gembed_train(graph_.get(), &options, &monitor, &model, nullptr, nullptr),
                      GEMBED_CANCELLED)
                << stage;
            const Attempt resumed = TryTraining(graph_, options);
            ASSERT_EQ(resumed.status, GEMBED_OK) << resumed.message;
            EXPECT_TRUE(ModelBytes(resumed.model) == ModelBytes(unbroken.model)) << stage;
            ASSERT_EQ(gembed_checkpoint_remove(output.c_str(), nullptr), GEMBED_OK);
            EXPECT_TRUE(std::filesystem::is_empty(folder.Path(""))) << stage;
        }
        ASSERT_EQ(gembed_model_save(unbroken.model.get(), output.c_str(), nullptr), GEMBED_OK);
        const Attempt again = TryTraining(graph_, options);
        EXPECT_TRUE(again.report.already_finished);
        EXPECT_TRUE(ModelBytes(again.model) == ModelBytes(unbroken.model));
    }
}

} // namespace links_test
