// Selection: its rules on made-up scores, its split, and whole runs through the public API.
#include "backends/harness.h"

extern "C" {
#include "eval/ranking.h"
#include "select/candidates.h"
#include "select/rules.h"
#include "select/select.h"
}

namespace select_test {

using testing::ElementsAre;
using testing::HasSubstr;
using Pairs = std::vector<std::pair<uint32_t, uint32_t>>;

constexpr gembed_space kCurved = GEMBED_SPACE_HYPERBOLIC, kFlat = GEMBED_SPACE_EUCLIDEAN;

struct MadeUp {
    gembed_space space;
    int32_t dim;
    double bound;
    std::vector<double> precisions;
};

// Each one's radius is its place in `entries`, which must outlive the result.
std::vector<ranked_candidate> FieldOf(std::vector<MadeUp> &entries) {
    std::vector<ranked_candidate> field;
    for (MadeUp &entry : entries) {
        ranked_candidate each = {{}, entry.precisions.data(), 1};
        each.shown.space = entry.space;
        each.shown.dim = entry.dim;
        each.shown.radius = static_cast<double>(field.size());
        each.shown.geometric_bound_log10 = entry.bound;
        for (const double value : entry.precisions)
            each.shown.map += value / static_cast<double>(entry.precisions.size());
        field.push_back(each);
    }
    compare_with_leader(field.data(), field.size(), entries[0].precisions.size());
    return field;
}

TEST(SelectRules, StandardErrorsMatchTheTextbook) {
    const double values[] = {2, 4, 4, 4, 5, 5, 7, 9}, baseline[] = {1, 3, 3, 3, 4, 4, 6, 4};
    EXPECT_DOUBLE_EQ(standard_error(values, nullptr, 8), std::sqrt(32.0 / 7 / 8));
    EXPECT_DOUBLE_EQ(standard_error(values, baseline, 8), 0.5);
    EXPECT_TRUE(std::isnan(standard_error(values, nullptr, 1)));
}

TEST(SelectRules, TiesGoToTheSmallerDimensionAndThenTheSmallerBound) {
    // `steady` is nearer the leader than `noisy` is, but behind it on every query.
    const std::vector<double> leader = {0.9, 0.1, 0.8, 0.2}, noisy = {0.5, 0.4, 0.4, 0.3},
                              steady = {0.89, 0.09, 0.78, 0.19};
    const std::vector<std::pair<std::vector<MadeUp>, double>> cases = {
        {{{kCurved, 10, 1, leader}, {kCurved, 2, 9, noisy}}, 1},
        {{{kCurved, 10, 9, leader}, {kCurved, 2, 1, steady}}, 0},
        {{{kCurved, 2, 5, leader}, {kFlat, 2, 4, noisy}, {kFlat, 5, 1, noisy}}, 1},
        {{{kFlat, 2, NAN, leader}, {kCurved, 2, 700, noisy}}, 1},
        {{{kFlat, 2, 4, noisy}, {kCurved, 2, 4, leader}}, 1}};
    for (auto [entries, winner] : cases) {
        std::vector<ranked_candidate> field = FieldOf(entries);
        put_in_order(field.data(), field.size());
        EXPECT_EQ(field[0].shown.radius, winner);
    }
}

TEST(SelectRules, EachSpaceKeepsItsBetterHalfAndTheBudgetScalesTheRest) {
    std::vector<MadeUp> entries = {{kFlat, 2, 0, {1, 0}}};
    for (const double map : {0.6, 0.9, 0.7, 0.8, 0.55}) entries.push_back({kFlat, 5, 0, {map, map}});
    for (const double map : {0.1, 0.3, 0.2}) entries.push_back({kCurved, 5, 0, {map, map}});
    for (const bool spare_ties : {false, true}) {
        std::vector<ranked_candidate> field = FieldOf(entries);
        EXPECT_EQ(short_rounds(field.data(), field.size(), 5), 2);
        // 9 runs of a ninth, 5 of a third, 4 full ones and the test: 19 runs, of 69 epochs in all.
        EXPECT_DOUBLE_EQ(affordable_scale(field.data(), field.size(), 2, {9, 2, 38 + 23}), 1.0 / 3);
        EXPECT_EQ(affordable_scale(field.data(), field.size(), 2, {9, 2, 108}), 1);
        EXPECT_EQ(affordable_scale(field.data(), field.size(), 2, {9, 2, 30}), 0);
        drop_poor_ones(field.data(), field.size(), spare_ties);
        std::vector<bool> dropped;
        dropped.reserve(field.size());
        for (const ranked_candidate &each : field) dropped.push_back(each.shown.dropped);
        EXPECT_THAT(dropped, ElementsAre(!spare_ties, true, false, false, false, true, true, false, false));
    }
}

Pairs ArcsOf(std::initializer_list<const gembed_graph *> graphs) {
    Pairs arcs;
    for (const gembed_graph *graph : graphs)
        for (uint32_t node = 0; node < graph->arcs.node_count; node++)
            for (uint64_t arc = graph->arcs.offsets[node]; arc < graph->arcs.offsets[node + 1]; arc++)
                arcs.emplace_back(node, graph->arcs.targets[arc]);
    std::sort(arcs.begin(), arcs.end());
    return arcs;
}

struct Parts : holdout {
    Parts(const Graph &graph, uint64_t seed) : holdout() {
        gembed_error err;
        Require(holdout_make(graph.get(), 0.1, seed, nullptr, this, &err), err);
    }
    ~Parts() {
        holdout_free(this);
    }
    Parts(const Parts &) = delete;
    Parts &operator=(const Parts &) = delete;
};

TEST(SelectSplit, EveryEdgeIsInOnePart) {
    for (uint32_t seed = 0; seed < 6; seed++) {
        const Graph graph = RandomGraph(40, 200, seed % 2 != 0, seed > 2, seed);
        const Parts parts(graph, seed);
        EXPECT_EQ(ArcsOf({parts.train, parts.validation, parts.test}), ArcsOf({graph.get()}));
        EXPECT_EQ(ArcsOf({parts.train, parts.validation}), ArcsOf({parts.kept}));
        EXPECT_NEAR(parts.validation->info.edges, 0.1 * graph->info.edges, 2);
        EXPECT_NEAR(parts.test->info.edges, 0.1 * graph->info.edges, 2);
    }
}

struct Choice {
    gembed_selection_info info;
    std::vector<gembed_candidate> candidates;
};

Choice Select(const Graph &graph, const gembed_train_options &train, const std::vector<int32_t> &dims) {
    gembed_select_options options;
    gembed_select_options_init(&options, sizeof options);
    options.train = &train;
    options.budget = INFINITY;
    options.dims = dims.data();
    options.dim_count = dims.size();
    options.spaces = kSpaces;
    options.space_count = 3; // those with a distance
    gembed_selection *selection = nullptr;
    gembed_error err;
    Require(gembed_select(graph.get(), &options, nullptr, &selection, nullptr, &err), err);
    Choice choice = {};
    choice.info.struct_size = sizeof choice.info;
    gembed_selection_describe(selection, &choice.info);
    gembed_candidate each = {};
    each.struct_size = sizeof each;
    while (gembed_selection_candidate(selection, choice.candidates.size(), &each))
        choice.candidates.push_back(each);
    gembed_selection_free(selection);
    return choice;
}

class Selecting : public OnBackend {
protected:
    Model TrainOn(gembed_graph *graph, gembed_train_options options, const gembed_candidate &candidate,
                  double epochs) const {
        options.space = candidate.space;
        options.dim = candidate.dim;
        options.radius = candidate.radius;
        options.epochs = epochs;
        return Train(Borrow(graph), options);
    }
    static Graph Borrow(gembed_graph *graph) {
        return {graph, [](gembed_graph *) {}};
    }
};

// Every figure that the choice rests on is rebuilt here without the test edges.
TEST_P(Selecting, TheChoiceNeedsNoTestEdgeAndTheTestedModelSawNone) {
    const Graph graph = RandomGraph(20, 60, false, false, 3);
    gembed_train_options options = DefaultOptions();
    options.device = Device();
    options.epochs = IsSimulator() ? 1 : 18;
    options.seed = 5;
    const Choice choice = Select(graph, options, IsSimulator() ? std::vector{2} : std::vector{2, 3, 5});
    const Parts parts(graph, options.seed);
    for (const gembed_candidate &each : choice.candidates) {
        const Model model = TrainOn(parts.train, options, each, each.epochs);
        const double map = Evaluate(model, Borrow(parts.validation), parts.train).map;
        EXPECT_EQ(each.map, map);
        EXPECT_EQ(each.map_gap, Evaluate(model, Borrow(parts.train), parts.validation).map - map);
        EXPECT_EQ(each.dropped, each.epochs < options.epochs);
        EXPECT_LE(each.bound_log10, each.geometric_bound_log10);
    }
    const Model tested = TrainOn(parts.kept, options, choice.candidates[0], options.epochs);
    EXPECT_EQ(choice.info.test_map, Evaluate(tested, Borrow(parts.test), parts.kept).map);
    EXPECT_THAT(choice.info.device, HasSubstr(Device()));

    std::vector<double> precisions(graph->names.count);
    gembed_ranking ranking = {};
    ranking.struct_size = sizeof ranking;
    ASSERT_EQ(evaluate_by_query(tested.get(), parts.test, nullptr, nullptr, &ranking,
                                {precisions.data(), nullptr, nullptr}, nullptr),
              GEMBED_OK);
    EXPECT_DOUBLE_EQ(std::accumulate(precisions.begin(), precisions.end(), 0.0) / ranking.queries,
                     ranking.map);
}

TEST_ON_EVERY_DEVICE(Selecting);

TEST(SelectWithWalks, TrainsTwoTablesKeepsTheCandidatesThatCanDecayAndRefusesAPreset) {
    const Graph graph = RandomGraph(20, 60, false, false, 3);
    gembed_train_options train = DefaultOptions();
    train.sampler = GEMBED_SAMPLER_SKIPGRAM, train.epochs = 9, train.device = "cpu";
    train.window = 3, train.q = 2, train.context = true, train.negative_weight = 2, train.weight_decay = 0.01;
    const gembed_space spaces[] = {kCurved, GEMBED_SPACE_INNER};
    const double radii[] = {2, INFINITY};
    gembed_select_options options;
    gembed_select_options_init(&options, sizeof options);
    options.train = &train;
    options.spaces = spaces, options.radii = radii, options.space_count = options.radius_count = 2;
    gembed_selection *selection = nullptr;
    gembed_model *winner = nullptr;
    gembed_error err;
    Require(gembed_select(graph.get(), &options, nullptr, &selection, &winner, &err), err);
    EXPECT_EQ(selection->info.candidates, 6U); // the default dimensions
    EXPECT_TRUE(winner->context && winner->options.window == 3 && winner->options.weight_decay == 0.01);
    gembed_selection_free(selection);
    gembed_model_free(winner);
    train.preset = GEMBED_PRESET_LINE;
    EXPECT_EQ(gembed_select_options_check(&options, &err), GEMBED_ERROR_ARGUMENT);
    EXPECT_THAT(err.message, HasSubstr("cannot take a preset"));
}

TEST(SelectInThePlane, AHierarchyIsHyperbolicAndAGridIsNot) {
    if (IsSanitized()) GTEST_SKIP() << "full runs are too slow under the sanitizers";
    constexpr uint32_t kSide = 25;
    std::vector<Edge> edges;
    for (uint32_t node = 0; node < kSide * kSide; node++) {
        const bool right = node % kSide + 1 < kSide, down = node / kSide + 1 < kSide;
        if (right) edges.push_back({node, node + 1});
        if (down) edges.push_back({node, node + kSide});
        if (right && down) edges.insert(edges.end(), {{node, node + kSide + 1}, {node + 1, node + kSide}});
    }
    EXPECT_EQ(Select(ReadBundled("data/mammals.tsv", true), DefaultOptions(), {2}).candidates[0].space,
              kCurved);
    EXPECT_THAT(Select(MakeGraph(kSide * kSide, edges, false), DefaultOptions(), {2}).candidates[0].space,
                testing::AnyOf(kFlat, GEMBED_SPACE_SPHERE));
}

} // namespace select_test
