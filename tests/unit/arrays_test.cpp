// Graphs, features and labels from arrays, against what the file readers make of the same data.
#include <gmock/gmock.h>

#include <cmath>
#include <functional>
#include <map>
#include <memory>
#include <numeric>
#include <random>

#include "gembed/gembed.h"
#include "support/files.h"

extern "C" {
#include "data/features.h"
#include "data/graph.h"
#include "data/labels.h"
}

namespace arrays_test {

using testing::ElementsAre;
using testing::HasSubstr;
using Graph = std::unique_ptr<gembed_graph, decltype(&gembed_graph_free)>;
using Features = std::unique_ptr<gembed_features, decltype(&gembed_features_free)>;
using Labels = std::unique_ptr<gembed_labels, decltype(&gembed_labels_free)>;
using Model = std::unique_ptr<gembed_model, decltype(&gembed_model_free)>;
using Numbers = std::vector<int64_t>;
using Reals = std::vector<double>;
using Texts = std::vector<const char *>;
using Strings = std::vector<std::string>;

template <class Struct>
Struct Sized() {
    Struct sized = {};
    sized.struct_size = sizeof sized;
    return sized;
}

template <class Item>
const Item *OrNull(const std::vector<Item> &items) {
    return items.empty() ? nullptr : items.data();
}

template <class Item>
std::vector<Item> Items(const Item *items, size_t count) {
    return {items, items + (items ? count : 0)};
}

Texts TextsOf(const Strings &strings) {
    Texts texts;
    for (const std::string &text : strings) texts.push_back(text.c_str());
    return texts;
}

Strings NamesOf(const name_table &table) {
    Strings names;
    for (uint32_t i = 0; i < table.count; i++) names.emplace_back(name_table_name(&table, i));
    return names;
}

auto Content(const adjacency &arcs) {
    const uint64_t count = adjacency_arc_count(&arcs);
    return std::tuple(Items(arcs.offsets, arcs.node_count + 1), Items(arcs.targets, count),
                      Items(arcs.weights, count));
}

auto Content(const Features &features) {
    const feature_matrix &m = features->matrix;
    const uint64_t count = matrix_value_count(&m);
    return std::tuple(NamesOf(features->names), m.rows, m.columns, Items(m.offsets, m.rows + 1),
                      Items(m.indices, count), Items(m.values, count),
                      Items(features->columns.text, features->columns.bytes));
}

auto Content(const Labels &labels) {
    return std::tuple(NamesOf(labels->nodes), NamesOf(labels->labels), Content(labels->labels_of));
}

// All that does not depend on how the nodes are numbered.
auto Content(const Graph &graph) {
    std::map<std::pair<std::string, std::string>, double> edges;
    listed_edge edge = {};
    for (edge.graph = graph.get(); listed_edge_next(&edge);)
        edges[{gembed_graph_node_name(graph.get(), edge.ends.source),
               gembed_graph_node_name(graph.get(), edge.ends.target)}] =
            graph->info.weighted ? listed_edge_weight(&edge) : 1;
    const gembed_graph_info &i = graph->info;
    return std::tuple(edges, i.nodes, i.edges, i.total_weight, i.self_loops_dropped, i.duplicates_merged,
                      i.zero_weights_dropped, i.closure_edges_added, i.isolated_nodes, i.max_degree,
                      i.directed, i.closure, i.weighted, i.bipartite, graph->listed_both_ways);
}

struct Edges {
    Numbers sources, targets;
    Reals weights = {};
    Texts names = {}, right_names = {};

    gembed_graph_arrays View() const {
        auto a = Sized<gembed_graph_arrays>();
        a.edges = sources.size(), a.sources = OrNull(sources), a.targets = OrNull(targets),
        a.weights = OrNull(weights);
        a.nodes = names.size(), a.names = OrNull(names);
        a.right_nodes = right_names.size(), a.right_names = OrNull(right_names);
        return a;
    }
};

struct Rows {
    uint64_t rows, columns;
    Reals values;
    Numbers offsets = {}, indices = {};
    Texts row_names = {}, column_names = {};

    gembed_feature_arrays View() const {
        return {sizeof(gembed_feature_arrays),
                rows,
                columns,
                OrNull(values),
                OrNull(offsets),
                OrNull(indices),
                OrNull(row_names),
                OrNull(column_names),
                nullptr};
    }
};

struct Pairs {
    Numbers nodes;
    Texts node_names;
    Numbers labels;
    Texts label_names;

    gembed_label_arrays View() const {
        return {sizeof(gembed_label_arrays),
                std::max(nodes.size(), node_names.size()),
                OrNull(nodes),
                OrNull(node_names),
                OrNull(labels),
                OrNull(label_names)};
    }
};

class Arrays : public testing::Test {
protected:
    template <class Thing, class Maker, class... Given>
    auto Make(Maker make, void (*release)(Thing *), Given... given) {
        Thing *thing = nullptr;
        notes_.clear();
        status_ = make(given..., &monitor_, &thing, &err_);
        EXPECT_EQ(thing != nullptr, status_ == GEMBED_OK);
        return std::unique_ptr<Thing, void (*)(Thing *)>(thing, release);
    }
    Graph Try(const gembed_graph_arrays &a) {
        return Make(gembed_graph_from_arrays, gembed_graph_free, &a);
    }
    Features Try(const gembed_feature_arrays &a) {
        return Make(gembed_features_from_arrays, gembed_features_free, &a);
    }
    Labels Try(const gembed_label_arrays &a) {
        return Make(gembed_labels_from_arrays, gembed_labels_free, &a);
    }

    template <class Handle>
    Handle Sure(Handle handle) const {
        if (!handle) throw std::runtime_error(err_.message);
        return handle;
    }
    template <class Struct>
    auto Build(const Struct &arrays) {
        return Sure(Try(arrays));
    }

    template <class Struct>
    void ExpectRefused(const Struct &arrays, const std::string &message,
                       gembed_status status = GEMBED_ERROR_INPUT) {
        Try(arrays);
        EXPECT_EQ(status_, status) << message;
        EXPECT_THAT(err_.message, HasSubstr(message));
    }

    template <class Reader, class Thing>
    auto Read(Reader read, void (*release)(Thing *), const std::string &text, bool header = false) {
        read_.header = header ? GEMBED_HEADER_PRESENT : GEMBED_HEADER_ABSENT;
        return Make(read, release, folder_.Write("file", text).c_str(), &read_);
    }

    Graph ReadSame(const gembed_graph_arrays &a) {
        const auto name = [](const char *const *names, int64_t id) {
            return names ? names[id] : std::to_string(id);
        };
        std::string text;
        for (uint64_t i = 0; i < a.edges; i++)
            text += name(a.names, a.sources[i]) + "\t" +
                    name(a.bipartite ? a.right_names : a.names, a.targets[i]) +
                    (a.weights ? "\t" + std::to_string(a.weights[i]) : "") + "\n";
        read_.directed = a.directed, read_.closure = a.closure, read_.bipartite = a.bipartite;
        return Read(gembed_graph_read, gembed_graph_free, text);
    }

    static gembed_train_options Brief() {
        gembed_train_options options;
        gembed_train_options_init(&options, sizeof options);
        options.dim = 3, options.epochs = 5, options.deterministic = true, options.device = "cpu",
        options.threads = 1;
        return options;
    }

    Model Train(const Graph &graph, const gembed_train_options &options = Brief()) {
        gembed_model *model = nullptr;
        gembed_train(graph.get(), &options, nullptr, &model, nullptr, &err_);
        return Sure(Model(model, gembed_model_free));
    }

    Model TrainEncoder(const Graph &links, const Features &features) {
        const gembed_train_options options = Brief();
        const gembed_features *view = features.get();
        gembed_model *model = nullptr;
        gembed_train_encoders(links.get(), &view, 1, &options, nullptr, nullptr, &model, nullptr, nullptr,
                              &err_);
        return Sure(Model(model, gembed_model_free));
    }

    std::string Bytes(const Model &model) {
        EXPECT_EQ(gembed_model_save(model.get(), folder_.Path("model").c_str(), &err_), GEMBED_OK);
        return ReadFile(folder_.Path("model"));
    }

    Reals Vectors(const Model &model) {
        auto info = Sized<gembed_model_info>();
        gembed_model_describe(model.get(), &info);
        Reals all(info.nodes * gembed_model_vector_size(model.get(), GEMBED_COORDS_DEFAULT));
        EXPECT_EQ(gembed_model_vectors(model.get(), GEMBED_COORDS_DEFAULT, all.data(), all.size(), &err_),
                  GEMBED_OK);
        return all;
    }

    void SetUp() override {
        gembed_read_options_init(&read_, sizeof read_);
    }

    ScratchFolder folder_;
    gembed_read_options read_ = {};
    gembed_status status_ = GEMBED_OK;
    gembed_error err_ = {};
    std::string notes_;
    gembed_monitor monitor_ = {
        sizeof monitor_, &notes_,
        [](void *notes, const char *line) { *static_cast<std::string *>(notes) += line; }, nullptr};
};

// Numbers the nodes in order of first appearance, as a file does.
Edges RandomEdges(std::mt19937 &random, bool bipartite, bool weighted) {
    Edges edges;
    std::map<uint32_t, int64_t> numbers[2];
    const uint32_t nodes = 1 + random() % 40, count = 1 + random() % 150;
    const auto draw = [&](std::map<uint32_t, int64_t> &side) {
        return side.emplace(random() % nodes, side.size()).first->second;
    };
    for (uint32_t i = 0; i < count; i++) {
        edges.sources.push_back(draw(numbers[0]));
        edges.targets.push_back(draw(numbers[bipartite]));
        if (weighted) edges.weights.push_back(0.25 * double(random() % 6));
    }
    static const Strings names = [] {
        Strings all(40);
        for (size_t i = 0; i < all.size(); i++) all[i] = "nœud " + std::to_string(99 - i);
        return all;
    }();
    if (random() % 2) edges.names = Items(TextsOf(names).data(), numbers[0].size());
    if (random() % 2) edges.right_names = Items(TextsOf(names).data(), numbers[1].size());
    return edges;
}

TEST_F(Arrays, RandomEdgesGiveTheGraphAndTheModelThatTheirFileGives) {
    std::mt19937 random(1);
    int built = 0;
    for (int trial = 0; trial < 400; trial++) {
        SCOPED_TRACE(trial);
        const bool bipartite = trial % 5 >= 3;
        const Edges edges = RandomEdges(random, bipartite, trial % 2);
        gembed_graph_arrays a = edges.View();
        a.bipartite = bipartite, a.directed = trial % 5 % 3 == 1, a.closure = trial % 5 == 2,
        a.threads = trial % 3;
        const Graph read = ReadSame(a), graph = Try(a);
        ASSERT_EQ(!graph, !read) << err_.message;
        if (!graph) continue;
        built++;
        ASSERT_EQ(Content(graph), Content(read));
        if (bipartite) continue; // a file interleaves the two sides' numbers
        ASSERT_EQ(NamesOf(graph->names), NamesOf(read->names));
        ASSERT_EQ(Content(graph->arcs), Content(read->arcs));
        if (trial >= 60) continue;
        ASSERT_TRUE(Bytes(Train(graph)) == Bytes(Train(read)));
    }
    EXPECT_GT(built, 350);
}

TEST_F(Arrays, ANodeKeepsItsNumberWithOrWithoutAnEdge) {
    const Edges edges = {{4, 1, 1, 2, 4}, {1, 4, 2, 2, 2}, {1, 2, 1, 1, 0}};
    gembed_graph_arrays a = edges.View();
    EXPECT_THAT(NamesOf(Build(a)->names), ElementsAre("0", "1", "2", "3", "4"));
    EXPECT_EQ(notes_, "the edges: 1 duplicate merged, 1 self-loop dropped, 1 edge of weight 0 dropped");
    a.nodes = 7;
    const Graph graph = Build(a);
    EXPECT_EQ(graph->info.isolated_nodes, 4U);
    const Model model = Train(graph);
    for (int node = 0; node < 7; node++)
        EXPECT_EQ(gembed_model_node_name(model.get(), node), std::to_string(node));
    EXPECT_EQ(Vectors(model).size(), 7U * 3);
}

TEST_F(Arrays, TheLeftSideComesFirstAndNamesKeepTheirOwnPrefix) {
    const Edges edges = {{0, 1}, {2, 0}, {}, {"a", "left:b", "c"}};
    gembed_graph_arrays a = edges.View();
    a.bipartite = true, a.right_nodes = 4;
    const Graph graph = Build(a);
    EXPECT_TRUE(graph->info.bipartite);
    EXPECT_THAT(NamesOf(graph->names),
                ElementsAre("left:a", "left:b", "left:c", "right:0", "right:1", "right:2", "right:3"));
    EXPECT_THAT(Items(graph->arcs.targets, 4), ElementsAre(5, 3, 1, 0));
}

TEST_F(Arrays, BadEdgesAreRefusedWithTheirIndex) {
    const std::pair<Edges, const char *> cases[] = {
        {{{}, {}}, "there is no edge"},
        {{{0, 1}, {0, 2}, {1, 0}}, "there is no edge but self-loops and edges of weight 0"},
        {{{0, -1}, {1, 0}}, "sources[1] is -1, and must be from 0 to 2147483646"},
        {{{0}, {INT32_MAX}}, "targets[0] is 2147483647"},
        {{{0}, {(int64_t{1} << 32) + 1}}, "targets[0] is 4294967297"},
        {{{0, 1, 2}, {1, 2, 9}, {}, {"a", "b", "c", "d"}}, "targets[2] is 9, and must be from 0 to 3"},
        {{{0, 2}, {1, 0}, {}, {"a", "b"}}, "sources[1] is 2"},
        {{{0, 1}, {1, 2}, {1, -0.5}}, "weights[1] is -0.5"},
        {{{0, 1}, {1, 1}, {1, NAN}}, "weights[1] is nan"},
        {{{0}, {1}, {INFINITY}}, "weights[0] is inf"},
        {{{0, 1}, {1, 0}, {1e308, 1e308}}, "add up to more than 1e300"}};
    for (const auto &[edges, message] : cases) ExpectRefused(edges.View(), message);
}

TEST_F(Arrays, MembersThatAreMissingOrAtOddsAreRefused) {
    const Edges edges = {{0}, {1}, {}, {"a", "b"}};
    const auto changed = [&](const std::function<void(gembed_graph_arrays &)> &change) {
        gembed_graph_arrays a = edges.View();
        change(a);
        return a;
    };
    const gembed_status wrong = GEMBED_ERROR_ARGUMENT;
    ExpectRefused(changed([](auto &a) { a.sources = nullptr; }), "sources is NULL", wrong);
    ExpectRefused(changed([](auto &a) { a.targets = nullptr; }), "targets is NULL", wrong);
    ExpectRefused(changed([](auto &a) { a.nodes = 0; }), "names needs nodes", wrong);
    ExpectRefused(changed([](auto &a) { a.right_names = a.names; }), "needs right_nodes", wrong);
    ExpectRefused(changed([](auto &a) { a.right_nodes = 2; }), "needs bipartite", wrong);
    ExpectRefused(changed([](auto &a) { a.bipartite = a.closure = true; }), "does not go with", wrong);
    ExpectRefused(changed([](auto &a) { a.threads = -2; }), "threads", wrong);
    ExpectRefused(changed([](auto &a) { a.struct_size = 0; }), "struct_size", wrong);
    ExpectRefused(changed([](auto &a) { a.struct_size += 8; }), "struct_size", wrong);
    ExpectRefused(changed([](auto &a) { a.nodes = UINT64_MAX; }), "limit of 2,147,483,647 nodes");
    ExpectRefused(changed([](auto &a) { a.bipartite = true, a.right_nodes = INT32_MAX; }), "limit of 2,147");
    ExpectRefused(changed([](auto &a) { a.bipartite = true, a.right_nodes = 1; }), "targets[0] is 1");
    EXPECT_FALSE(Make(gembed_graph_from_arrays, gembed_graph_free, nullptr));
    EXPECT_FALSE(Make(gembed_features_from_arrays, gembed_features_free, nullptr));
    EXPECT_FALSE(Make(gembed_labels_from_arrays, gembed_labels_free, nullptr));
}

TEST_F(Arrays, BadNamesAreRefusedWhereverTheyAreGiven) {
    const std::string longest(4096, 'x'), overlong = longest + "x";
    const std::pair<const char *, std::string> cases[] = {
        {nullptr, "is NULL"},
        {"", "is empty"},
        {overlong.c_str(), "is longer than the limit of 4096 bytes"},
        {"ab\xff", "is not UTF-8 at byte 2"},
        {"\xed\xa0\x80", "is not UTF-8 at byte 0"},
        {"a\tb", "holds a tab"},
        {"a\n", "holds a tab or a line break"},
        {"\rb", "holds a tab or a line break"}};
    for (const auto &[name, fault] : cases) {
        ExpectRefused(Edges{{0}, {1}, {}, {"a", name}}.View(), "names[1] " + fault);
        ExpectRefused(Rows{2, 1, {1, 2}, {}, {}, {"a", name}}.View(), "row_names[1] " + fault);
        ExpectRefused(Pairs{{}, {"a", name}, {0, 1}, {}}.View(), "node_names[1] " + fault);
        if (name && *name)
            ExpectRefused(Pairs{{0, 1}, {}, {}, {"a", name}}.View(), "label_names[1] " + fault);
    }
    ExpectRefused(Edges{{0}, {1}, {}, {"a", "b", "a"}}.View(), "names[2] repeats names[0]: \"a\"");
    ExpectRefused(Rows{2, 1, {1, 2}, {}, {}, {"a", "a"}}.View(), "row_names[1] repeats row_names[0]");
    EXPECT_TRUE(Try(Edges{{0}, {1}, {}, {"a", longest.c_str()}}.View()));

    const std::pair<const char *, std::string> of_a_side[] = {
        {"right:a", "repeats right_names[0]"},
        {"left:b", "has the other side's prefix"},
        {&longest[5], "is longer than the limit of 4090"}};
    for (const auto &[name, fault] : of_a_side) {
        const Edges edges = {{0}, {0}, {}, {&longest[6]}, {"a", name}};
        gembed_graph_arrays a = edges.View();
        a.bipartite = true;
        ExpectRefused(a, "right_names[1] " + fault);
    }
}

TEST_F(Arrays, RandomRowsGiveTheFeaturesAndTheModelThatTheirFileGives) {
    std::mt19937 random(2);
    const Graph links = Build(Edges{{0, 1, 2, 3}, {1, 2, 3, 4}}.View());
    for (int trial = 0; trial < 60; trial++) {
        SCOPED_TRACE(trial);
        const bool sparse = trial % 2, header = trial % 4 == 2;
        Rows rows = {5 + random() % 10, 0, {}};
        Numbers columns(2 + random() % 5);
        std::iota(columns.begin(), columns.end(), 0);
        if (sparse)
            rows.offsets = {0};
        else
            rows.columns = columns.size();
        if (header) rows.column_names = Items(Texts{"x", "y", "é", "x", "z z", "w"}.data(), columns.size());
        std::string text = header ? "id" : "";
        for (const char *name : rows.column_names) text += std::string("\t") + name;
        Strings names;
        for (uint64_t row = 0; row < rows.rows; row++) {
            names.push_back(std::to_string(trial % 3 ? rows.rows - 1 - row : row));
            text += (text.empty() ? "" : "\n") + names.back();
            if (sparse) std::shuffle(columns.begin(), columns.end(), random);
            const size_t count = sparse && row > 1 ? random() % columns.size() : columns.size();
            for (size_t i = 0; i < count; i++) {
                rows.values.push_back(0.125 * double(random() % 40) - 2);
                if (sparse) rows.indices.push_back(columns[i]);
                text += "\t" + (sparse ? std::to_string(columns[i] + 1) + ":" : "") +
                        std::to_string(rows.values.back());
            }
            if (sparse) rows.offsets.push_back(int64_t(rows.values.size()));
        }
        if (trial % 3) rows.row_names = TextsOf(names);
        const Features read = Sure(Read(gembed_features_read, gembed_features_free, text + "\n", header));
        const Features features = Build(rows.View());
        ASSERT_EQ(Content(features), Content(read));
        if (trial >= 8) continue;
        EXPECT_TRUE(Bytes(TrainEncoder(links, features)) == Bytes(TrainEncoder(links, read)));
    }
}

// No file has such rows.
TEST_F(Arrays, SparseColumnsAreMatchedByName) {
    const Rows known = {3, 3, {1, 2, 3, 4, 5}, {0, 2, 3, 5}, {0, 2, 1, 0, 1}, {}, {"a", "b", "c"}};
    const Rows moved = {
        3, 5, {2, 9, 1, 3, 5, 4}, {0, 3, 4, 6}, {0, 1, 3, 2, 2, 3}, {}, {"c", "new", "b", "a", "unused"}};
    const Model model = TrainEncoder(Build(Edges{{0, 1}, {1, 2}}.View()), Build(known.View()));
    auto report = Sized<gembed_embed_report>();
    const auto embed = [&](const Rows &rows) {
        gembed_model *result = nullptr;
        gembed_embed(model.get(), Build(rows.View()).get(), nullptr, nullptr, &result, &report, &err_);
        return Vectors(Sure(Model(result, gembed_model_free)));
    };
    const Reals expected = embed(known);
    EXPECT_EQ(report.ignored_values, 0U);
    EXPECT_EQ(embed(moved), expected);
    EXPECT_EQ(report.ignored_values, 1U);
    EXPECT_THROW(embed({1, 2, {1}, {0, 1}, {0}, {}, {"b", "a"}}), std::runtime_error);
    EXPECT_THAT(err_.message, HasSubstr("no column is named \"c\""));
}

TEST_F(Arrays, BadFeaturesAreRefusedWithTheirIndex) {
    const std::pair<Rows, const char *> bad_data[] = {
        {{0, 1, {1}}, "the features: there are 0 rows of 1"},
        {{1, 0, {1}}, "1 rows of 0"},
        {{1, GEMBED_MAX_FEATURES + 1, {1}}, "the limits are"},
        {{uint64_t{1} << 31, 1, {1}}, "the limits are"},
        {{2, 2, {1, 2, NAN, 4}}, "values[2] (row 1, column 0) is not a finite number"},
        {{2, 9, {1, INFINITY}, {0, 0, 2}, {3, 7}}, "values[1] (row 1, column 7)"},
        {{1, 2, {1}, {1, 1}, {0}}, "offsets[0] is 1"},
        {{2, 2, {1}, {0, 5, 1}, {0}}, "offsets[2] is 1, which is less"},
        {{1, 2, {1, 2}, {0, 2}, {0, 2}}, "indices[1] (row 0) is 2, and must be from 0 to 1"},
        {{1, 0, {1}, {0, 1}, {-1}}, "indices[0] (row 0) is -1"},
        {{1, 0, {1}, {0, 1}, {GEMBED_MAX_FEATURES}}, "from 0 to 16777215"},
        {{1, 0, {1, 2, 3}, {0, 3}, {4, 1, 4}}, "indices[2] (row 0) repeats column 4"},
        {{1, 0, {}, {0, 0}}, "no row has a feature"},
        {{1, 2, {1, 2}, {}, {}, {}, {"", nullptr}}, "column_names[1] is NULL"},
        {{1, 1, {1}, {}, {}, {}, {"\xc3"}}, "column_names[0] is not UTF-8"}};
    for (const auto &[rows, message] : bad_data) ExpectRefused(rows.View(), message);
    const std::pair<Rows, const char *> bad_calls[] = {
        {{1, 1, {}}, "values is NULL"},
        {{1, 1, {1}, {0, 1}}, "indices is NULL"},
        {{1, 1, {1}, {}, {0}}, "indices needs offsets"},
        {{1, 0, {1}, {0, 1}, {0}, {}, {"a"}}, "column_names needs columns"}};
    for (const auto &[rows, message] : bad_calls) ExpectRefused(rows.View(), message, GEMBED_ERROR_ARGUMENT);
    const Rows huge = {INT32_MAX, GEMBED_MAX_FEATURES, {1}};
    gembed_feature_arrays titled = huge.View();
    titled.title = "images";
    ExpectRefused(titled, "images: copying the features needs", GEMBED_ERROR_MEMORY);
    EXPECT_EQ(Build(Rows{1, 7, {}, {0, 0}}.View())->matrix.columns, 7U);
}

TEST_F(Arrays, RandomPairsGiveTheLabelsThatTheirFileGives) {
    std::mt19937 random(3);
    const Texts words = {"cat", "big dog", "émeu", "owl", ""};
    for (int trial = 0; trial < 100; trial++) {
        Pairs pairs;
        std::string text;
        for (uint32_t i = 0, count = 1 + random() % 30; i < count; i++) {
            const int64_t node = int64_t(random() % 4), label = int64_t(random() % (i ? 5 : 4));
            if (trial % 2)
                pairs.node_names.push_back(words[node]);
            else
                pairs.nodes.push_back(7 * node);
            if (trial % 4 < 2)
                pairs.label_names.push_back(label == 4 && i % 2 ? nullptr : words[label]);
            else
                pairs.labels.push_back(label - 1);
            text += (trial % 2 ? words[node] : std::to_string(7 * node)) + "\t" +
                    (trial % 4 < 2 ? words[label] : std::to_string(label - 1)) + "\n";
        }
        ASSERT_EQ(Content(Build(pairs.View())),
                  Content(Sure(Read(gembed_labels_read, gembed_labels_free, text))))
            << text;
    }
}

TEST_F(Arrays, BadLabelsAreRefused) {
    ExpectRefused(Pairs{}.View(), "there is no label");
    ExpectRefused(Pairs{{0, 1}, {}, {}, {"", nullptr}}.View(), "only blanks");
    ExpectRefused(Pairs{{0, -3}, {}, {1, 1}, {}}.View(), "nodes[1] is -3");
    ExpectRefused(Pairs{{0}, {"a"}, {1}, {}}.View(), "one of nodes and node_names", GEMBED_ERROR_ARGUMENT);
    ExpectRefused(Pairs{{0}, {}, {}, {}}.View(), "one of labels and label_names", GEMBED_ERROR_ARGUMENT);
}

TEST_F(Arrays, AllVectorsAreThoseOfEachNodeInEverySpaceAndTable) {
    const Graph graph = Build(Edges{{0, 1, 2}, {1, 2, 4}}.View());
    const std::pair<decltype(&gembed_model_vectors), decltype(&gembed_model_vector)> tables[] = {
        {gembed_model_vectors, gembed_model_vector},
        {gembed_model_context_vectors, gembed_model_context_vector}};
    for (int32_t space = 0; gembed_space_name(space); space++) {
        gembed_train_options options = Brief();
        options.space = static_cast<gembed_space>(space), options.context = true;
        const Model model = Train(graph, options);
        for (gembed_coords coords : {GEMBED_COORDS_DEFAULT, GEMBED_COORDS_POINCARE, GEMBED_COORDS_LORENTZ})
            for (const auto &[all, one] : tables) {
                const size_t size = gembed_model_vector_size(model.get(), coords);
                Reals actual(5 * size + 1, 7), expected = actual;
                if (size == 0) {
                    EXPECT_EQ(all(model.get(), coords, actual.data(), 1, &err_), GEMBED_ERROR_ARGUMENT);
                    EXPECT_THAT(err_.message, HasSubstr("is for hyperbolic models"));
                    continue;
                }
                EXPECT_EQ(all(model.get(), coords, nullptr, 5 * size, &err_), GEMBED_ERROR_ARGUMENT);
                EXPECT_EQ(all(model.get(), coords, actual.data(), 5 * size - 1, &err_),
                          GEMBED_ERROR_ARGUMENT);
                EXPECT_THAT(err_.message, HasSubstr("room for " + std::to_string(5 * size)));
                EXPECT_EQ(actual, expected);
                for (size_t node = 0; node < 5; node++)
                    one(model.get(), node, coords, &expected[node * size], size, nullptr);
                EXPECT_EQ(all(model.get(), coords, actual.data(), 5 * size, &err_), GEMBED_OK);
                EXPECT_EQ(actual, expected);
            }
    }
    Reals room(15);
    EXPECT_EQ(gembed_model_context_vectors(Train(graph).get(), GEMBED_COORDS_DEFAULT, room.data(), 15, &err_),
              GEMBED_ERROR_ARGUMENT);
    EXPECT_THAT(err_.message, HasSubstr("no context table"));
}

} // namespace arrays_test
