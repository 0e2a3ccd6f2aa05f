// Nearest neighbours and analogies on each back end, against brute force and the reference geometry.
#include "backends/harness.h"
#include "backends/reference.h"

namespace search_test {

struct Found {
    std::vector<uint64_t> nodes;
    std::vector<double> dissimilarities;
};

gembed_search_options SearchOptions(uint64_t k) {
    gembed_search_options options;
    gembed_search_options_init(&options, sizeof options);
    options.k = k;
    return options;
}

Exact Between(const Model &model, uint32_t a, uint32_t b, bool as_link) {
    const float *targets = as_link && model->context ? model->context : model->rows;
    return StoredDistance(model->options.space, model->width, model_row(model.get(), a),
                          targets + size_t(b) * model->width);
}

std::vector<uint64_t> BruteForce(const Model &model, uint32_t query, const gembed_search_options &options) {
    std::vector<float> origin(model->width);
    origin[0] = 1;
    const auto depth = [&](uint32_t node) {
        return StoredDistance(model->options.space, model->width, origin.data(),
                              model_row(model.get(), node));
    };
    const adjacency *known = options.known ? &options.known->arcs : nullptr;
    std::vector<std::pair<Exact, uint32_t>> others;
    for (uint32_t node = 0; node < model->names.count; node++) {
        if (node == query || (options.parents && depth(node) >= depth(query))) continue;
        if (known && std::count(known->targets + known->offsets[query],
                                known->targets + known->offsets[query + 1], node))
            continue;
        others.emplace_back(Between(model, query, node, known), node);
    }
    std::sort(others.begin(), others.end());
    const auto as_parent = [&](const std::pair<Exact, uint32_t> &each) {
        return std::pair(each.first - 0.75 * depth(each.second) +
                             2 * std::exp(10 * (depth(each.second) - depth(query))),
                         each.second);
    };
    if (options.parents)
        std::sort(others.begin(), others.begin() + std::min<ptrdiff_t>(40, others.size()),
                  [&](const auto &a, const auto &b) { return as_parent(a) < as_parent(b); });
    std::vector<uint64_t> nearest;
    for (size_t i = 0; i < others.size() && i < options.k; i++) nearest.push_back(others[i].second);
    return nearest;
}

class Search : public OnBackend {
protected:
    // Every node is a query if none is given.
    std::vector<Found> Nearest(const Model &model, const std::vector<uint64_t> &queries,
                               gembed_search_options options) const {
        const auto keep = [](void *user, const gembed_neighbours *n) {
            static_cast<std::vector<Found> *>(user)->push_back(
                {{n->nodes, n->nodes + n->count}, {n->dissimilarities, n->dissimilarities + n->count}});
            return true;
        };
        std::vector<Found> found;
        options.device = Device();
        gembed_error err;
        Require(gembed_nearest(model.get(), queries.empty() ? nullptr : queries.data(), queries.size(),
                               &options, nullptr, keep, &found, &err),
                err);
        return found;
    }
};

TEST_P(Search, EqualsBruteForceWithTiesKnownEdgesParentsAndContext) {
    const Graph known = RandomGraph(75, 400, true, false, 1);
    uint32_t seed = 0;
    for (gembed_space space : kAllSpaces)
        for (uint64_t k : {1, 7, 1000}) {
            SCOPED_TRACE(testing::Message() << gembed_space_name(space) << " " << k);
            seed++;
            const Model model = CrowdedModel(space, 2 + int32_t(seed), 75, seed);
            gembed_search_options options = SearchOptions(k);
            options.known = seed % 2 ? known.get() : nullptr;
            options.parents = space == GEMBED_SPACE_HYPERBOLIC && k > 1;
            if (!options.parents && k < 1000) AddContext(model, seed + 50);
            const std::vector<Found> found = Nearest(model, {}, options);
            ASSERT_EQ(found.size(), 75U);
            for (uint32_t query = 0; query < 75; query++) {
                ASSERT_EQ(found[query].nodes, BruteForce(model, query, options)) << query;
                for (size_t i = 0; i < found[query].nodes.size(); i++)
                    ASSERT_NEAR(found[query].dissimilarities[i],
                                Between(model, query, found[query].nodes[i], options.known), 1e-5);
            }
        }
}

TEST(SearchWithContext, ScoresLinksByItAndRefusesParents) {
    const Model model = CrowdedModel(GEMBED_SPACE_HYPERBOLIC, 3, 9, 1);
    AddContext(model, 2);
    EXPECT_NEAR(gembed_model_dissimilarity(model.get(), 2, 7), Between(model, 2, 7, true), 1e-9);
    gembed_search_options options = SearchOptions(1);
    options.parents = true;
    gembed_error err;
    EXPECT_EQ(gembed_nearest(model.get(), nullptr, 0, &options, nullptr, nullptr, nullptr, &err),
              GEMBED_ERROR_ARGUMENT);
    EXPECT_THAT(err.message, testing::HasSubstr("without --context"));
}

TEST_P(Search, KeepsItsBestAcrossTiles) {
    const Model model = CrowdedModel(GEMBED_SPACE_HYPERBOLIC, 3, 4300, 1);
    const std::vector<uint64_t> queries = {4299, 5, 5, 4096};
    const std::vector<Found> found = Nearest(model, queries, SearchOptions(50));
    for (size_t i = 0; i < queries.size(); i++)
        EXPECT_EQ(found.at(i).nodes, BruteForce(model, queries[i], SearchOptions(50)));
}

// Parallel transport in many small steps, each of which only projects the vector onto the next tangent space.
Point Transported(const Space &space, const Point &from, const Point &to, Point tangent) {
    if (space.kind == GEMBED_SPACE_EUCLIDEAN || space.kind == GEMBED_SPACE_INNER) return tangent;
    const Point whole = space.Distance(from, to) * space.Direction(from, to);
    for (int step = 1; step <= 4000; step++) {
        const Point at = space.Geodesic(from, whole * (step / 4000.0L));
        tangent -= space.Product(at, tangent) / space.Product(at, at) * at;
    }
    return tangent;
}

TEST_P(Search, AnAnalogyCarriesTheStepFromMinusToPlusOverToTheQuery) {
    for (gembed_space kind : kSpaces)
        for (size_t minus_count : {0, 1}) {
            SCOPED_TRACE(testing::Message() << gembed_space_name(kind) << " " << minus_count);
            const Model model = CrowdedModel(kind, 4, 20, 1);
            const Space space = {kind, model->width};
            const std::vector<float> rows = RandomRows(space, 20, 0.3, 1, 2);
            std::copy(rows.begin(), rows.end(), model->rows);
            const std::vector<Point> points = space.FromRows(rows);
            const uint64_t plus = 1, minus = 2;
            gembed_search_options options = SearchOptions(100);
            options.plus = &plus, options.plus_count = 1;
            options.minus = &minus, options.minus_count = minus_count;
            const Point from = minus_count ? points[minus] : space.Origin();
            const Point step =
                kind == GEMBED_SPACE_INNER
                    ? Point(points[plus] - from)
                    : Point(space.Distance(from, points[plus]) * space.Direction(from, points[plus]));
            const Point expected = space.Geodesic(points[0], Transported(space, from, points[0], step));
            const Found found = Nearest(model, {0}, options).at(0);
            ASSERT_EQ(found.nodes.size(), 18 - minus_count);
            for (size_t i = 0; i < found.nodes.size(); i++)
                EXPECT_NEAR(found.dissimilarities[i], space.Distance(expected, points[found.nodes[i]]), 2e-3);
        }
}

TEST_ON(Search, "baseline", "avx2", "avx512", "simulator", "gpu");

} // namespace search_test
