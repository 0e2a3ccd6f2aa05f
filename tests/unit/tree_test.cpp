// The tree's C API, and whether its verifier can fail. tests/python/test_tree.py checks the values.
#include <gmock/gmock.h>

#include <cmath>
#include <memory>
#include <random>

#include "gembed/generate.h"
#include "gembed/tree.h"
#include "support/files.h"

extern "C" {
#include "theory/sarkar.h"
}

namespace tree_test {

using testing::HasSubstr;
using Graph = std::shared_ptr<gembed_graph>;

Graph Read(const std::string &path, bool directed = false) {
    gembed_read_options options;
    gembed_read_options_init(&options, sizeof options);
    options.directed = directed;
    gembed_graph *graph = nullptr;
    EXPECT_EQ(gembed_graph_read(path.c_str(), &options, nullptr, &graph, nullptr), GEMBED_OK);
    return {graph, gembed_graph_free};
}

TEST(Tree, TheDefaultsAreThePapersExample) {
    const ScratchFolder folder;
    const std::string edges = folder.Path("edges"), points = folder.Path("points");
    ASSERT_EQ(gembed_generate_tree(edges.c_str(), nullptr, nullptr, nullptr, nullptr), GEMBED_OK);
    gembed_tree_report report = {};
    report.struct_size = sizeof report;
    ASSERT_EQ(gembed_embed_tree(Read(edges).get(), points.c_str(), nullptr, nullptr, &report, nullptr),
              GEMBED_OK);
    EXPECT_EQ(report.six_stars, 25U);
    EXPECT_NEAR(report.edge_length, 2 * std::acosh(2.0), 1e-9);
    EXPECT_THAT(ReadFile(points), HasSubstr("\n0\t1\t0\t0\n"));
    EXPECT_EQ(gembed_embed_tree(Read(edges, true).get(), nullptr, nullptr, nullptr, nullptr, nullptr),
              GEMBED_OK);

    const gembed_monitor impatient = {
        sizeof impatient, nullptr, nullptr,
        [](void *, const gembed_progress *now) { return std::string(now->stage) != "writing"; }};
    folder.Write("points", "earlier");
    EXPECT_EQ(gembed_embed_tree(Read(edges).get(), points.c_str(), nullptr, &impatient, nullptr, nullptr),
              GEMBED_CANCELLED);
    EXPECT_EQ(ReadFile(points), "earlier");
}

TEST(Tree, ALongCycleOfLongNamesFitsItsMessage) {
    const ScratchFolder folder;
    const auto name = [](int node) { return std::to_string(node % 9) + std::string(300, 'x'); };
    std::string ring;
    for (int node = 0; node < 9; node++) ring += name(node) + "\t" + name(node + 1) + "\n";
    gembed_error err;
    EXPECT_EQ(
        gembed_embed_tree(Read(folder.Write("ring", ring)).get(), nullptr, nullptr, nullptr, nullptr, &err),
        GEMBED_ERROR_INPUT);
    EXPECT_THAT(err.message,
                testing::ContainsRegex("cycle of 9 nodes .*\\.\\.\\.\\); remove one of its edges"));
}

void ExpectBothChecksToCatchFaults(const gembed_graph *graph, const tree_shape &tree, bool poincare) {
    const sarkar_scale scale = sarkar_scale_for(graph->info.max_degree, tree.depth, 1);
    sarkar_text text = {};
    EXPECT_EQ(sarkar_place(&tree, &scale, poincare ? GEMBED_COORDS_POINCARE : GEMBED_COORDS_LORENTZ, nullptr,
                           &text, nullptr),
              GEMBED_OK);
    const std::unique_ptr<char, void (*)(void *)> owner(text.bytes, free);
    sarkar_margin margins[2] = {};
    const auto passes = [&](const sarkar_scale &claimed) {
        int count = 0;
        for (const bool all_pairs : {false, true})
            count += sarkar_verify(&tree, &claimed, &text, all_pairs, nullptr, &margins[all_pairs],
                                   nullptr) == GEMBED_OK;
        return count;
    };
    EXPECT_EQ(passes(scale), 2);
    EXPECT_NEAR(margins[0].shortest_non_edge, margins[1].shortest_non_edge, 1e-13);

    for (const double threshold : {std::pow(scale.edge_length, 2), std::pow(scale.two_hop_distance, 2)}) {
        sarkar_scale shifted = scale;
        shifted.threshold = threshold;
        EXPECT_EQ(passes(shifted), 0);
    }
    // A leaf that lies on its grandparent keeps its edge's length.
    uint32_t leaf = 0;
    while (tree.nodes[leaf].depth != tree.depth) leaf++;
    const uint32_t grandparent = tree.nodes[tree.nodes[leaf].parent].parent;
    memcpy(sarkar_coordinate(&text, leaf, 0), sarkar_coordinate(&text, grandparent, 0),
           text.per_node * text.stride);
    EXPECT_EQ(passes(scale), 0);
    snprintf(sarkar_coordinate(&text, leaf, 0), text.stride, "1.5");
    EXPECT_EQ(passes(scale), 0);
}

TEST(Tree, BothChecksAgreeAndCatchFaults) {
    const ScratchFolder folder;
    std::mt19937 chance(4);
    for (int trial = 0; trial < 10; trial++) {
        std::string edges;
        for (uint32_t node = 1; node < 40; node++)
            edges += std::to_string(node) + "\t" + std::to_string(chance() % node) + "\n";
        const Graph graph = Read(folder.Write("edges", edges));
        tree_shape tree = {};
        ASSERT_EQ(tree_shape_find(graph.get(), &tree, nullptr), GEMBED_OK);
        ExpectBothChecksToCatchFaults(graph.get(), tree, trial % 2 == 1);
        tree_shape_free(&tree);
    }
}

} // namespace tree_test
