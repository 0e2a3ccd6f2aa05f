#include <gmock/gmock.h>

#include <map>
#include <memory>
#include <random>

extern "C" {
#include "data/closure.h"
}

namespace graph_test {

using Arcs = std::map<std::pair<uint32_t, uint32_t>, double>;
using Graph = std::unique_ptr<gembed_graph, decltype(&gembed_graph_free)>;

constexpr uint64_t kAnyMemory = UINT64_MAX;

uint32_t Intern(name_table *names, const std::string &name) {
    uint32_t node = 0;
    EXPECT_EQ(name_table_intern(names, name.data(), name.size(), &node, nullptr), GEMBED_OK);
    return node;
}

Graph Build(uint32_t node_count, edge_list *edges, bool directed) {
    name_table names{};
    for (uint32_t node = 0; node < node_count; node++) Intern(&names, std::to_string(node));
    gembed_graph *graph = nullptr;
    EXPECT_EQ(graph_from_edges(&names, edges, directed, &graph, nullptr), GEMBED_OK);
    return {graph, gembed_graph_free};
}

// Also checks that each row is strictly ascending.
Arcs ArcsOf(const adjacency &arcs) {
    Arcs found;
    for (uint32_t node = 0; node < arcs.node_count; node++)
        for (uint64_t arc = arcs.offsets[node]; arc < arcs.offsets[node + 1]; arc++) {
            EXPECT_TRUE(arc == arcs.offsets[node] || arcs.targets[arc - 1] < arcs.targets[arc]);
            found[{node, arcs.targets[arc]}] = arcs.weights ? arcs.weights[arc] : 1;
        }
    return found;
}

TEST(Names, AgreeWithAMapOneByOneAndInBatches) {
    std::mt19937 random(1);
    std::map<std::string, uint32_t> reference;
    std::string bytes;
    std::vector<uint32_t> starts = {0}, expected;
    name_table single{}, batched{}, copy{};
    for (int i = 0; i < 30000; i++) {
        std::string name(random() % 20, 'a');
        for (char &c : name) c += random() % 8 == 0;
        expected.push_back(reference.emplace(name, reference.size()).first->second);
        ASSERT_EQ(Intern(&single, name), expected.back());
        starts.push_back((bytes += name).size());
    }
    std::vector<uint32_t> nodes(expected.size());
    EXPECT_EQ(name_table_find(&batched, "a", 1), -1);
    ASSERT_EQ(
        name_table_intern_many(&batched, bytes.data(), starts.data(), nodes.size(), nodes.data(), nullptr),
        GEMBED_OK);
    EXPECT_TRUE(nodes == expected);
    ASSERT_EQ(name_table_copy(&batched, &copy, nullptr), GEMBED_OK);
    name_table_free(&single);
    name_table_free(&batched);
    EXPECT_EQ(name_table_find(&copy, "new", 3), -1);
    EXPECT_EQ(Intern(&copy, "new"), reference.size());
    for (const auto &[name, node] : reference) {
        EXPECT_EQ(name_table_find(&copy, name.data(), name.size()), node);
        EXPECT_EQ(name_table_name(&copy, node), name);
    }
    name_table_free(&copy);
}

TEST(Graph, RandomEdgeListsAgreeWithAMap) {
    for (unsigned seed = 0; seed < 200; seed++) {
        SCOPED_TRACE(seed);
        std::mt19937 random(seed);
        const bool directed = seed & 1, weighted = seed & 2;
        const uint32_t node_count = 1 + random() % 40;
        edge_list edges{};
        Arcs expected, reversed;
        uint64_t loops = 0, zeros = 0, repeats = 0;
        for (unsigned count = random() % (seed < 8 ? 4000 : 100); count > 0; count--) {
            const uint32_t source = random() % node_count, target = random() % node_count;
            const double weight = weighted ? random() % 5 * 0.5 : 1;
            weighted ? edge_list_add_weighted(&edges, source, target, weight, nullptr)
                     : edge_list_add(&edges, source, target, nullptr);
            loops += source == target;
            zeros += source != target && weight == 0;
            if (source == target || weight == 0) continue;
            repeats += expected.count({source, target});
            double &sum = expected[{source, target}];
            sum = weighted ? sum + weight : 1;
            if (!directed) expected[{target, source}] = sum;
        }
        std::vector<uint64_t> degrees(node_count);
        double total = 0;
        for (const auto &[ends, weight] : expected) {
            reversed[{ends.second, ends.first}] = 1;
            degrees[ends.first]++;
            degrees[ends.second] += directed;
            total += directed ? weight : weight / 2;
        }
        const Graph graph = Build(node_count, &edges, directed);
        const gembed_graph_info &info = graph->info;
        EXPECT_EQ(ArcsOf(graph->arcs), expected);
        EXPECT_EQ(info.edges, expected.size() / (directed ? 1 : 2));
        EXPECT_EQ(info.total_weight, total);
        EXPECT_EQ(std::tie(info.self_loops_dropped, info.zero_weights_dropped, info.duplicates_merged),
                  std::tie(loops, zeros, repeats));
        EXPECT_EQ(info.max_degree, *std::max_element(degrees.begin(), degrees.end()));
        EXPECT_EQ(info.isolated_nodes, static_cast<uint64_t>(std::count(degrees.begin(), degrees.end(), 0)));
        adjacency transposed{};
        ASSERT_EQ(adjacency_reverse(&graph->arcs, &transposed, nullptr), GEMBED_OK);
        EXPECT_EQ(ArcsOf(transposed), reversed);
        adjacency_free(&transposed);
    }
}

TEST(Graph, AStarWithAMillionLeavesBuildsAndCloses) {
    constexpr uint32_t kLeaves = 1000000;
    edge_list edges{};
    for (uint32_t leaf = kLeaves; leaf > 0; leaf--) edge_list_add(&edges, 0, leaf, nullptr);
    const Graph graph = Build(kLeaves + 1, &edges, true);
    ASSERT_EQ(graph_close(graph.get(), uint64_t{8} * kLeaves, nullptr, nullptr), GEMBED_OK);
    EXPECT_EQ(graph->info.edges, kLeaves);
    EXPECT_EQ(graph->info.max_degree, kLeaves);
}

TEST(Closure, AgreesWithWarshallAndFitsExactlyItsOwnSize) {
    for (unsigned seed = 0; seed < 300; seed++) {
        SCOPED_TRACE(seed);
        std::mt19937 random(seed);
        const uint32_t node_count = 2 + random() % 30;
        std::vector<uint32_t> depths(node_count), reach(node_count);
        for (uint32_t &depth : depths) depth = random() % 8;
        edge_list edges{};
        for (unsigned count = random() % (uint64_t{3} * node_count); count > 0; count--) {
            const uint32_t source = random() % node_count, target = random() % node_count;
            if (seed % 2 && depths[source] <= depths[target]) continue; // half of the graphs have no cycle
            edge_list_add(&edges, source, target, nullptr);
            reach[source] |= 1U << target;
        }
        Arcs expected;
        for (uint32_t via = 0; via < node_count; via++)
            for (uint32_t &row : reach) row |= row >> via & 1 ? reach[via] : 0;
        for (uint32_t source = 0; source < node_count; source++)
            for (uint32_t target = 0; target < node_count; target++)
                if (source != target && reach[source] >> target & 1) expected[{source, target}] = 1;

        const Graph graph = Build(node_count, &edges, true);
        const uint64_t listed = graph->info.edges, bytes = 8 * expected.size();
        for (const uint64_t added : {expected.size() - listed, uint64_t{0}}) {
            ASSERT_EQ(graph_close(graph.get(), bytes, nullptr, nullptr), GEMBED_OK);
            EXPECT_EQ(ArcsOf(graph->arcs), expected);
            EXPECT_EQ(graph->info.closure_edges_added, added);
        }
        if (bytes == 0) continue;
        EXPECT_EQ(graph_close(graph.get(), bytes - 1, nullptr, nullptr), GEMBED_ERROR_MEMORY);
    }
}

Graph Path(uint32_t node_count, bool closed_into_a_ring) {
    edge_list edges{};
    for (uint32_t node = 0; node + !closed_into_a_ring < node_count; node++)
        edge_list_add(&edges, node, (node + 1) % node_count, nullptr);
    return Build(node_count, &edges, true);
}

TEST(Closure, ALongPathOrRingIsCountedAndRefused) {
    gembed_error err;
    EXPECT_EQ(graph_close(Path(200000, false).get(), 1 << 30, nullptr, &err), GEMBED_ERROR_MEMORY);
    EXPECT_THAT(err.message, ::testing::HasSubstr("19999900000 edges"));
    EXPECT_EQ(graph_close(Path(200000, true).get(), 1 << 30, nullptr, &err), GEMBED_ERROR_MEMORY);
    EXPECT_THAT(err.message, ::testing::HasSubstr("39999800000 edges"));
}

TEST(Closure, CanBeCancelled) {
    const gembed_monitor monitor = {sizeof monitor, nullptr, nullptr,
                                    [](void *, const gembed_progress *) { return false; }};
    EXPECT_EQ(graph_close(Path(4000, false).get(), kAnyMemory, &monitor, nullptr), GEMBED_CANCELLED);
}

} // namespace graph_test
