// Walks against their exact distribution, and the steps of word2vec's model against plain loops in long
// double.
#include <map>

#include "backends/harness.h"
#include "backends/reference.h"

extern "C" {
#include "methods/sgd/defaults.h"
}

namespace walk_test {

class Walks : public OnBackend {};

// The chance of each (start, end), by following every walk.
struct WalkDistribution {
    const adjacency &arcs;
    const gembed_train_options &options;
    std::map<std::pair<uint32_t, uint32_t>, double> chances = {};

    double Weight(uint64_t arc) const {
        return arcs.weights ? arcs.weights[arc] : 1;
    }

    double Bias(uint32_t previous, uint32_t next) const {
        const uint32_t *first = arcs.targets + arcs.offsets[previous],
                       *end = arcs.targets + arcs.offsets[previous + 1];
        return next == previous ? 1 / options.p : std::find(first, end, next) != end ? 1 : 1 / options.q;
    }

    // NOLINTNEXTLINE(misc-no-recursion)
    void Follow(uint32_t start, uint32_t previous, uint32_t node, int steps, double chance) {
        double total = 0;
        for (uint64_t arc = arcs.offsets[node]; arc < arcs.offsets[node + 1]; arc++)
            total += Weight(arc) * Bias(previous, arcs.targets[arc]);
        if (steps == 0 || total == 0)
            chances[{start, node == start && !options.context ? previous : node}] += chance;
        for (uint64_t arc = arcs.offsets[node]; steps > 0 && arc < arcs.offsets[node + 1]; arc++)
            Follow(start, node, arcs.targets[arc], steps - 1,
                   chance * Weight(arc) * Bias(previous, arcs.targets[arc]) / total);
    }

    void FollowAll() {
        double total = 0;
        for (uint64_t arc = 0; arc < adjacency_arc_count(&arcs); arc++) total += Weight(arc);
        for (uint32_t start = 0; start < arcs.node_count; start++)
            for (uint64_t arc = arcs.offsets[start]; arc < arcs.offsets[start + 1]; arc++)
                for (int steps = 0; steps < options.window; steps++)
                    Follow(start, start, arcs.targets[arc], steps, Weight(arc) / total / options.window);
    }
};

TEST_P(Walks, FollowTheirDistribution) {
    const double biases[][2] = {{1, 1}, {0.25, 4}, {4, 0.25}, {100, 2}, {0.5, 0.1}};
    for (uint32_t variant = 0; variant < 6; variant++) {
        SCOPED_TRACE(variant);
        const Graph graph = RandomGraph(8, 15, variant % 3 == 2, variant % 2, variant);
        gembed_train_options options = DefaultOptions();
        options.space = GEMBED_SPACE_EUCLIDEAN;
        options.sampler = variant == 1 || variant == 2 ? GEMBED_SAMPLER_AUTO : GEMBED_SAMPLER_SKIPGRAM;
        options.dim = options.negatives = 1;
        options.window = 2 + int32_t(variant % 3);
        options.p = biases[variant % 5][0];
        options.q = biases[variant % 5][1];
        options.context = variant >= 3;
        options.epochs = 1e6;
        const size_t count = 10000;
        const Steps steps = Take(Problem(graph, options), std::vector<float>(options.context ? 16 : 8), 0,
                                 count, IsCuda() ? 16 : 2);
        WalkDistribution distribution = {graph->arcs, options};
        distribution.FollowAll();
        std::map<std::pair<uint32_t, uint32_t>, double> counts;
        for (size_t step = 0; step < count; step++)
            counts[{steps.slots[2 * step].source, steps.slots[2 * step].target}]++;
        for (const auto &[pair, seen] : counts)
            EXPECT_TRUE(distribution.chances.count(pair)) << pair.first << " " << pair.second;
        for (const auto &[pair, chance] : distribution.chances)
            EXPECT_NEAR(counts[pair], count * chance, 2 + 4.5 * std::sqrt(count * chance))
                << pair.first << " " << pair.second;
    }
}

// One step of logistic skip-gram with weight decay, as docs/reference/training.md gives it.
Exact TakeReferenceStep(const gembed_train_options &o, Exact rate, const node_pair *pairs,
                        std::vector<Point> &rows) {
    const size_t targets = o.context ? rows.size() / 2 : 0;
    const std::vector<Point> before = rows;
    const Point &x = before[pairs[0].source];
    Point pull(x.size());
    Exact loss = 0, decay = 0;
    for (int slot = 0; slot <= o.negatives; slot++) {
        const size_t target = targets + pairs[slot].target;
        const Exact sign = slot ? -1 : 1, weight = slot ? o.negative_weight : 1,
                    margin = sign * (x * before[target]).sum();
        const Exact strength = rate * weight * sign / (1 + std::exp(margin));
        loss += weight * std::log1p(std::exp(-margin));
        decay += rate * weight * o.weight_decay;
        pull += (target == pairs[0].source ? 2 : 1) * strength * rows[target];
        if (target != pairs[0].source)
            rows[target] =
                (1 - rate * weight * o.weight_decay) * rows[target] + std::clamp(strength, -1.0L, 1.0L) * x;
    }
    rows[pairs[0].source] = (1 - decay) * x + pull / std::sqrt(std::max(1.0L, (pull * pull).sum()));
    return loss;
}

TEST_P(Walks, ThePresetsStepsMatchPlainLoops) {
    const Graph graph = RandomGraph(12, 30, false, true, 1);
    uint32_t seed = 0;
    for (int32_t dim : {3, 24, 100, 128, 200})
        for (int32_t negatives : {1, 5, 20}) {
            gembed_train_options options = DefaultOptions();
            gembed_train_options_preset(&options, GEMBED_PRESET_NODE2VEC);
            options.dim = dim;
            options.negatives = negatives;
            options.context = ++seed % 2;
            options.negative_weight = 3.0 / negatives;
            options.weight_decay = 0.05;
            options.learning_rate = seed % 4 ? 0.1 : 1;
            options.shared_negatives = 4;
            SCOPED_TRACE(seed);
            const Problem problem(graph, options);
            const Space space = {GEMBED_SPACE_INNER, uint32_t(dim)};
            const auto rows = RandomRows(space, options.context ? 24 : 12, 0.5, 1.5, seed);
            const Steps taken = Take(problem, rows, 64, 12);
            std::vector<Point> expected = space.FromRows(rows);
            Exact loss = 0;
            for (size_t step = 0, slots = negatives + 1; step < 12; step++) {
                const Exact rate = options.learning_rate * (1 - (64.5L + step) / problem.plan.steps);
                loss += TakeReferenceStep(problem.plan.options, rate, &taken.slots[step * slots], expected);
                EXPECT_EQ(taken.slots[step * slots + 1].target, taken.slots[step / 4 * 4 * slots + 1].target);
            }
            EXPECT_NEAR(taken.loss, loss, 1e-4 * loss);
            const std::vector<Point> actual = space.FromRows(taken.rows);
            for (size_t row = 0; row < actual.size(); row++)
                EXPECT_LT(space.Gap(actual[row], expected[row]), 1e-4) << row;
        }
}

// A graph with its targets renamed needs no second table for them.
TEST_P(Walks, AContextTableActsAsSeparateTargetNodes) {
    const Graph graph = MakeGraph(6, {{0, 3}, {1, 3}, {1, 4}, {2, 5}}, true);
    for (gembed_space kind : kAllSpaces)
        for (double radius : {1.4, double(INFINITY)}) {
            if (radius > 2 && kind != GEMBED_SPACE_INNER) continue;
            gembed_train_options options = DefaultOptions();
            options.space = kind;
            options.sampler = GEMBED_SAMPLER_SKIPGRAM; // sources are never drawn as its targets
            options.radius = radius;
            const Problem plain(graph, options);
            options.context = true;
            const size_t half = size_t(3) * plain.plan.job.width;
            const auto rows = RandomRows({kind, plain.plan.job.width}, 6, 0.3, 1, 1);
            std::vector<float> expected = RandomRows({kind, plain.plan.job.width}, 12, 0.3, 1, 2),
                               both = expected;
            const auto place = [&](const std::vector<float> &from, std::vector<float> &to) {
                std::copy_n(from.data(), half, to.data());
                std::copy_n(&from[half], half, &to[3 * half]);
            };
            place(rows, both);
            place(Take(plain, rows, 2048, 20).rows, expected);
            EXPECT_EQ(Take(Problem(graph, options), both, 2048, 20).rows, expected) << kind;
            EXPECT_NE(both, expected);
        }
}

TEST_ON_EVERY_BACKEND(Walks);

TEST(DefaultEpochs, FallOnLargeDenseGraphs) {
    const struct {
        uint64_t nodes, edges;
        gembed_preset preset;
        double epochs;
    } cases[] = {{34, 78, GEMBED_PRESET_NONE, 2000},          {82115, 743241, GEMBED_PRESET_NONE, 100},
                 {1000000, 3000000, GEMBED_PRESET_NONE, 100}, {1000000, 10000000, GEMBED_PRESET_NONE, 50},
                 {1000000, 500000000, GEMBED_PRESET_NONE, 5}, {10312, 333983, GEMBED_PRESET_DEEPWALK, 1000},
                 {1000000, 10000000, GEMBED_PRESET_LINE, 100}};
    for (const auto &each : cases) {
        gembed_graph_info graph = {};
        graph.nodes = each.nodes;
        graph.edges = each.edges;
        gembed_train_options options = DefaultOptions();
        gembed_train_options_preset(&options, each.preset);
        train_resolve_defaults(&options, &graph);
        EXPECT_EQ(options.epochs, each.epochs) << each.edges;
    }
}

} // namespace walk_test
