// The ranking metrics on each back end against their definitions, computed pair by pair.
#include <set>

#include "backends/harness.h"
#include "backends/reference.h"

namespace ranking_test {

using Neighbours = std::vector<std::set<uint32_t>>;

Neighbours NeighboursOf(const gembed_graph *graph, uint32_t nodes) {
    Neighbours lists(nodes);
    for (uint32_t node = 0; graph && node < nodes; node++)
        for (uint64_t arc = graph->arcs.offsets[node]; arc < graph->arcs.offsets[node + 1]; arc++)
            if (graph->arcs.targets[arc] < nodes) lists[node].insert(graph->arcs.targets[arc]);
    return lists;
}

gembed_ranking BruteForce(const Model &model, const Graph &edges, const gembed_graph *known) {
    const uint32_t nodes = model->names.count;
    const Neighbours targets = NeighboursOf(edges.get(), nodes), seen = NeighboursOf(known, nodes);
    gembed_ranking sums = {};
    for (uint32_t query = 0; query < nodes; query++) {
        if (targets[query].empty()) continue;
        std::vector<Exact> rivals, wanted;
        for (uint32_t node = 0; node < nodes; node++) {
            const Exact distance =
                StoredDistance(model->options.space, model->width, model_row(model.get(), query),
                               (model->context ? model->context : model->rows) + size_t(node) * model->width);
            if (targets[query].count(node))
                wanted.push_back(distance);
            else if (node != query && !seen[query].count(node))
                rivals.push_back(distance);
        }
        std::sort(wanted.begin(), wanted.end());
        const double count = double(wanted.size());
        for (size_t k = 1; k <= wanted.size(); k++) {
            double closer = 0;
            for (Exact rival : rivals) closer += rival < wanted[k - 1] ? 1 : rival == wanted[k - 1] ? 0.5 : 0;
            sums.mean_rank += 1 + closer;
            sums.mrr += 1 / (1 + closer);
            sums.hits_at_10 += 1 + closer <= 10;
            sums.map += double(k) / (double(k) + closer) / count;
            sums.auc += (1 - closer / double(rivals.size())) / count;
        }
        sums.queries++;
        sums.pairs += wanted.size();
    }
    for (double *mean : {&sums.mean_rank, &sums.mrr, &sums.hits_at_10}) *mean /= double(sums.pairs);
    for (double *mean : {&sums.map, &sums.auc}) *mean /= double(sums.queries);
    return sums;
}

void ExpectSame(const gembed_ranking &actual, const gembed_ranking &expected) {
    EXPECT_NEAR(actual.mean_rank, expected.mean_rank, 1e-9);
    EXPECT_NEAR(actual.map, expected.map, 1e-12);
    EXPECT_NEAR(actual.mrr, expected.mrr, 1e-12);
    EXPECT_NEAR(actual.hits_at_10, expected.hits_at_10, 1e-12);
    EXPECT_NEAR(actual.auc, expected.auc, 1e-12);
    EXPECT_EQ(actual.queries, expected.queries);
    EXPECT_EQ(actual.pairs, expected.pairs);
}

class Ranking : public OnBackend {};

TEST_P(Ranking, EqualsBruteForceWithTiesAndKnownEdges) {
    uint32_t seed = 0;
    for (gembed_space space : kAllSpaces)
        for (int32_t dim : {1, 2, 10, 33})
            for (bool directed : {false, true}) {
                if (space_is_bilinear(space) && directed != (dim % 2 == 0)) continue;
                SCOPED_TRACE(testing::Message() << gembed_space_name(space) << " " << dim << " " << directed);
                const Model model = CrowdedModel(space, dim, 101, ++seed);
                const Graph edges = RandomGraph(104, 300, directed, false, seed);
                const Graph known = RandomGraph(104, 500, directed, false, seed + 100);
                const gembed_ranking reconstruction = Evaluate(model, edges);
                ExpectSame(reconstruction, BruteForce(model, edges, nullptr));
                EXPECT_EQ(reconstruction.unknown_nodes, 3U);
                ExpectSame(Evaluate(model, edges, known.get()), BruteForce(model, edges, known.get()));
            }
}

TEST_P(Ranking, RanksTheContextTableWhereThereIsOne) {
    for (gembed_space space : kAllSpaces) {
        const Model model = CrowdedModel(space, 5, 60, 1);
        const Graph edges = RandomGraph(60, 150, space % 2, false, 2),
                    known = RandomGraph(60, 200, space % 2, false, 3);
        AddContext(model, 2);
        ExpectSame(Evaluate(model, edges), BruteForce(model, edges, nullptr));
        ExpectSame(Evaluate(model, edges, known.get()), BruteForce(model, edges, known.get()));
    }
}

TEST_P(Ranking, StaysExactAcrossTilesOfNodesAndOfQueries) {
    const Model wide = CrowdedModel(GEMBED_SPACE_HYPERBOLIC, 2, 4200, 1);
    const Graph few = MakeGraph(4200, {{4199, 3}, {4199, 4100}, {7, 4097}, {7, 8}}, true);
    ExpectSame(Evaluate(wide, few), BruteForce(wide, few, nullptr));
    const Model model = CrowdedModel(GEMBED_SPACE_INNER, 2, 1100, 2);
    const Graph many = RandomGraph(1100, 3500, false, false, 2);
    ExpectSame(Evaluate(model, many), BruteForce(model, many, nullptr));
}

TEST_P(Ranking, AConstantEmbeddingScoresAsChance) {
    const Model model = CrowdedModel(GEMBED_SPACE_EUCLIDEAN, 3, 50, 1);
    std::fill_n(model->rows, 150, 0.25f);
    EXPECT_EQ(Evaluate(model, RandomGraph(50, 90, false, false, 1)).auc, 0.5);
}

TEST_P(Ranking, SampledQueriesAreASubsetThatFollowsTheSeed) {
    const Model model = CrowdedModel(GEMBED_SPACE_SPHERE, 3, 200, 1);
    const Graph edges = RandomGraph(200, 150, true, false, 1);
    EXPECT_EQ(Evaluate(model, edges, nullptr, 30).queries, 30U);
    EXPECT_EQ(Evaluate(model, edges, nullptr, 30).map, Evaluate(model, edges, nullptr, 30).map);
    EXPECT_NE(Evaluate(model, edges, nullptr, 30).map, Evaluate(model, edges, nullptr, 30, 1).map);
    ExpectSame(Evaluate(model, edges, nullptr, 1000), Evaluate(model, edges));
}

TEST_ON(Ranking, "baseline", "avx2", "avx512", "simulator", "gpu");

} // namespace ranking_test
