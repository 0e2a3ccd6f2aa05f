// What each back end's kernel draws, against the distributions of docs/reference/training.md computed by
// brute force.
#include <map>
#include <set>

#include "backends/harness.h"
#include "backends/reference.h"

extern "C" {
#include "data/alias.h"
}

namespace sampler_test {

using Distribution = std::vector<double>; // over ordered pairs, at source * nodes + target

Distribution Normalised(Distribution distribution) {
    const double total = std::accumulate(distribution.begin(), distribution.end(), 0.0);
    for (double &mass : distribution) mass /= total;
    return distribution;
}

// Weights rescaled to a mean of 1, or just 1, times `on_edges`; `elsewhere` off the edges; 0 on the diagonal.
Distribution PairDistribution(const adjacency &arcs, bool weighted, double on_edges, double elsewhere) {
    const size_t n = arcs.node_count, m = arcs.offsets[n];
    const double mean = weighted ? std::accumulate(arcs.weights, arcs.weights + m, 0.0) / double(m) : 1;
    Distribution distribution(n * n, elsewhere);
    for (size_t i = 0; i < n; i++) {
        distribution[i * n + i] = 0;
        for (size_t arc = arcs.offsets[i]; arc < arcs.offsets[i + 1]; arc++)
            distribution[i * n + arcs.targets[arc]] = on_edges * (weighted ? arcs.weights[arc] / mean : 1);
    }
    return Normalised(distribution);
}

Distribution SkipgramDistribution(const Distribution &positive, size_t n, double alpha) {
    Distribution sources(n), targets(n), distribution(n * n);
    for (size_t pair = 0; pair < n * n; pair++) {
        sources[pair / n] += positive[pair];
        targets[pair % n] += positive[pair];
    }
    for (size_t pair = 0; pair < n * n; pair++)
        distribution[pair] = sources[pair / n] * std::pow(targets[pair % n], alpha);
    return Normalised(distribution);
}

// Pearson's statistic for one slot, within five standard deviations; a pair of probability 0 never appears.
void ExpectDistribution(const Steps &steps, size_t slots, size_t slot, size_t nodes,
                        const Distribution &distribution) {
    std::vector<double> counts(distribution.size());
    for (size_t at = slot; at < steps.slots.size(); at += slots)
        counts.at(steps.slots[at].source * nodes + steps.slots[at].target)++;
    double statistic = 0, cells = 0;
    for (size_t pair = 0; pair < distribution.size(); pair++) {
        const double expected = distribution[pair] * double(steps.slots.size()) / double(slots);
        EXPECT_TRUE(expected > 0 || counts[pair] == 0) << "slot " << slot << ", pair " << pair;
        if (expected > 0) statistic += std::pow(counts[pair] - expected, 2) / expected;
        cells += expected > 0;
    }
    EXPECT_LT(statistic, cells + 5 * std::sqrt(2 * cells)) << "slot " << slot;
}

class Sampler : public OnBackend {
protected:
    Steps Draw(const Graph &graph, gembed_train_options options, uint64_t count) const {
        options.dim = 2;
        options.space = GEMBED_SPACE_EUCLIDEAN;
        options.epochs = 1e6;
        const Problem problem(graph, options);
        return Take(problem, RandomRows({options.space, 2}, graph->names.count, 0, 1, 1), 0, count,
                    IsCuda() ? 64 : 2);
    }
};

TEST_P(Sampler, SimpleAndSkipgramFollowTheirLaws) {
    for (uint32_t variant = 0; variant < 8; variant++) {
        SCOPED_TRACE(variant);
        const bool skipgram = variant & 1, noisy = variant & 2, directed = variant & 4,
                   weighted = variant % 3 != 0;
        const Graph graph = RandomGraph(9, 14, directed, weighted, variant);
        gembed_train_options options = DefaultOptions();
        options.loss = GEMBED_LOSS_LOGISTIC;
        options.sampler = skipgram ? GEMBED_SAMPLER_SKIPGRAM : GEMBED_SAMPLER_SIMPLE;
        options.positives = skipgram ? 1 : 2;
        options.negatives = 2;
        options.noise_positive = noisy ? 0.2 : 0;
        options.noise_negative = noisy && !skipgram ? 0.4 : 0;
        if (skipgram) options.alpha = std::vector<double>{1, 0.75, 0, 0.5}[variant / 2];
        const Steps steps = Draw(graph, options, 15000);
        const Distribution positive = PairDistribution(graph->arcs, weighted, 1, options.noise_positive);
        const Distribution negative = skipgram
                                          ? SkipgramDistribution(positive, 9, options.alpha)
                                          : PairDistribution(graph->arcs, false, options.noise_negative, 1);
        for (int slot = 0; slot < options.positives + 2; slot++)
            ExpectDistribution(steps, options.positives + 2, slot, 9,
                               slot < options.positives ? positive : negative);
    }
}

TEST_P(Sampler, AFixedSampleIsTheSameSequencesInEveryPass) {
    gembed_train_options options = DefaultOptions();
    options.fixed_samples = 100;
    options.negatives = 2;
    const Graph graph = RandomGraph(50, 200, false, false, 1);
    const auto sequences = [](const Steps &steps, size_t first) {
        std::vector<std::vector<uint32_t>> list(100);
        for (size_t at = 0; at < 300; at++)
            list[at / 3].push_back(steps.slots[3 * first + at].source * 50 +
                                   steps.slots[3 * first + at].target);
        return list;
    };
    const Steps passes = Draw(graph, options, 200);
    options.fixed_samples = 0;
    options.sampler = GEMBED_SAMPLER_SIMPLE;
    const auto fresh = sequences(Draw(graph, options, 100), 0);
    EXPECT_NE(sequences(passes, 0), sequences(passes, 100));
    for (size_t first : {0, 100}) {
        const auto pass = sequences(passes, first);
        EXPECT_TRUE(std::is_permutation(pass.begin(), pass.end(), fresh.begin()));
    }
}

TEST_P(Sampler, AutoVisitsEveryArcOncePerPassAndMasksNeighbours) {
    const Graph graph = RandomGraph(300, 1500, false, false, 2); // its hubs are too large to be scanned
    const adjacency &arcs = graph->arcs;
    const Steps steps = Draw(graph, DefaultOptions(), adjacency_arc_count(&arcs));
    std::set<std::pair<uint32_t, uint32_t>> positives;
    size_t masked = 0;
    for (size_t at = 0; at < steps.slots.size(); at++) {
        const auto [source, target] = steps.slots[at];
        const bool is_arc =
            std::count(arcs.targets + arcs.offsets[source], arcs.targets + arcs.offsets[source + 1], target);
        ASSERT_EQ(is_arc, at % 16 == 0);
        ASSERT_NE(source, target);
        if (is_arc) positives.emplace(source, target);
        masked += target == MASKED_NODE;
    }
    EXPECT_EQ(positives.size(), adjacency_arc_count(&arcs));
    EXPECT_GT(masked, 0U);
    EXPECT_LT(masked, steps.slots.size() / 5);
}

TEST_P(Sampler, AutoDrawsAnEdgeOfWeight100AHundredTimesAsOften) {
    gembed_train_options options = DefaultOptions();
    options.negatives = 1;
    const Steps steps = Draw(ReadBundled("tests/cases/skewed-weights.txt", false), options, 20200);
    std::map<uint32_t, int> counts;
    for (size_t at = 0; at < steps.slots.size(); at += 2)
        counts[steps.slots[at].source * 10 + steps.slots[at].target]++;
    for (uint32_t pair : {1, 10}) EXPECT_NEAR(counts[pair], 10000, 8);
    for (uint32_t pair : {2, 20}) EXPECT_NEAR(counts[pair], 100, 4);
}

TEST_ON_EVERY_DEVICE(Sampler);

TEST(Philox, GivesThePublishedAnswerForZeros) {
    EXPECT_THAT(philox(0, STREAM_TRAINING, 0, 0).word,
                testing::ElementsAre(0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8));
}

TEST(Shuffle, IsAPermutationOfAnyCount) {
    for (uint64_t count : {1, 2, 3, 4, 5, 63, 64, 65, 1000, 4097})
        for (uint64_t pass = 0; pass < 5; pass++) {
            std::set<uint64_t> seen;
            for (uint64_t i = 0; i < count; i++)
                seen.insert(shuffle_at(shuffle_of(count), shuffle_key(7, pass), i));
            EXPECT_EQ(seen.size(), count);
            EXPECT_EQ(*seen.rbegin(), count - 1);
        }
}

// Arcs are stored by source, so a shuffle that kept neighbours together would train one node at a time.
TEST(Shuffle, ScattersNeighbouringPlaces) {
    const shuffle order = shuffle_of(100000);
    double gaps = 0;
    for (uint64_t i = 1; i < order.count; i++)
        gaps += std::abs(double(shuffle_at(order, shuffle_key(0, 0), i)) -
                         double(shuffle_at(order, shuffle_key(0, 0), i - 1)));
    EXPECT_NEAR(gaps / 1e10, 1.0 / 3, 0.005);
}

TEST(AliasTable, HoldsEachProbabilityAndNeverDrawsAZero) {
    std::mt19937 random(1);
    for (int trial = 0; trial < 300; trial++) {
        Distribution weights(1 + random() % 70), shares(weights.size());
        for (double &weight : weights)
            weight = random() % 4 == 0 ? 0 : trial % 3 == 0 ? 1 : std::pow(1.3, random() % 60);
        weights[random() % weights.size()] = 1;
        const Distribution expected = Normalised(weights);
        alias_table table;
        ASSERT_EQ(alias_build(weights.data(), weights.size(), &table, nullptr), GEMBED_OK);
        for (size_t bucket = 0; bucket < shares.size(); bucket++) {
            const double kept = std::ldexp(double(table.entries[bucket] & ~table.alias_mask), -64);
            shares[bucket] += kept / double(shares.size());
            shares.at(table.entries[bucket] & table.alias_mask) += (1 - kept) / double(shares.size());
        }
        alias_free(&table);
        for (size_t i = 0; i < shares.size(); i++)
            ASSERT_NEAR(shares[i], expected[i], expected[i] > 0 ? 1e-14 : 0);
    }
}

} // namespace sampler_test
