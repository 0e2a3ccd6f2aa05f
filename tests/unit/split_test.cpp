// Splits and the files that hold them, label files, and the hint about hierarchies.
#include <gmock/gmock.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>
#include <sstream>

#include "gembed/split.h"
#include "support/files.h"

extern "C" {
#include "data/graph.h"
#include "data/hierarchy.h"
#include "data/labels.h"
}

namespace split_test {

using testing::HasSubstr;
using namespace std::string_literals;

using Ends = std::pair<std::string, std::string>;
using Edges = std::map<Ends, double>;
using Graph = std::shared_ptr<gembed_graph>;

struct Notes {
    std::string text;
    const gembed_monitor monitor = {
        sizeof monitor, &text,
        [](void *notes, const char *line) { *static_cast<std::string *>(notes) += line + "\n"s; }, nullptr};
};

Graph Build(const std::vector<std::pair<Ends, double>> &rows, bool directed, bool weighted) {
    name_table names = {};
    edge_list edges = {};
    for (const auto &[ends, weight] : rows) {
        uint32_t source = 0, target = 0;
        name_table_intern(&names, ends.first.data(), ends.first.size(), &source, nullptr);
        name_table_intern(&names, ends.second.data(), ends.second.size(), &target, nullptr);
        weighted ? edge_list_add_weighted(&edges, source, target, weight, nullptr)
                 : edge_list_add(&edges, source, target, nullptr);
    }
    gembed_graph *graph = nullptr;
    EXPECT_EQ(graph_from_edges(&names, &edges, directed, &graph, nullptr), GEMBED_OK);
    return {graph, gembed_graph_free};
}

// `flags` may hold "directed", "closure" and "swap".
Graph Read(const std::string &path, const std::string &flags) {
    gembed_read_options options;
    gembed_read_options_init(&options, sizeof options);
    options.directed = flags.find("directed") != std::string::npos;
    options.closure = flags.find("closure") != std::string::npos;
    if (flags.find("swap") != std::string::npos) options.columns = "2,1";
    gembed_graph *graph = nullptr;
    gembed_error err;
    if (gembed_graph_read(path.c_str(), &options, nullptr, &graph, &err) != GEMBED_OK)
        throw std::runtime_error(err.message + "\n"s + ReadFile(path).substr(0, 500));
    return {graph, gembed_graph_free};
}

Edges EdgesOf(const Graph &graph) {
    Edges edges;
    listed_edge edge = {};
    for (edge.graph = graph.get(); listed_edge_next(&edge);)
        edges[{name_table_name(&graph->names, edge.ends.source),
               name_table_name(&graph->names, edge.ends.target)}] =
            graph->info.weighted ? listed_edge_weight(&edge) : 1;
    return edges;
}

std::set<std::string> NodesOf(const Edges &edges) {
    std::set<std::string> nodes;
    for (const auto &[ends, weight] : edges) nodes.insert({ends.first, ends.second});
    return nodes;
}

struct Split {
    Split(const Graph &graph, gembed_split_unit by, double fraction, uint64_t seed) {
        const gembed_split_options options = {sizeof options, by, fraction, seed, false};
        gembed_graph *sides[2] = {};
        report.struct_size = sizeof report;
        status = gembed_split(graph.get(), &options, &notes.monitor, &sides[0], &sides[1], &report, &err);
        train = {sides[0], gembed_graph_free};
        test = {sides[1], gembed_graph_free};
    }

    Notes notes;
    gembed_status status;
    gembed_error err = {};
    gembed_split_report report = {};
    Graph train, test;
};

void ExpectSoundSplitByEdge(const Edges &all, const Edges &train, const Edges &test, size_t wanted,
                            const std::string &notes) {
    EXPECT_EQ(NodesOf(train), NodesOf(all));
    EXPECT_LE(test.size(), wanted + 1);
    EXPECT_EQ(notes.find("only") != std::string::npos, test.size() < wanted);
    if (test.size() >= wanted) return;
    std::map<std::string, std::set<std::string>> neighbours;
    for (const auto &[ends, weight] : train) {
        neighbours[ends.first].insert(ends.second);
        neighbours[ends.second].insert(ends.first);
    }
    for (const auto &[ends, weight] : train)
        EXPECT_EQ(std::min(neighbours[ends.first].size(), neighbours[ends.second].size()), 1U);
}

TEST(Split, DividesRandomGraphsByItsRulesInAnyLineOrder) {
    std::mt19937 random(1);
    for (uint64_t seed = 0; seed < 120; seed++) {
        const bool directed = seed % 2, by_node = seed % 3 == 0;
        const gembed_split_unit by = by_node ? GEMBED_SPLIT_BY_NODE : GEMBED_SPLIT_BY_EDGE;
        const double fraction = by_node ? 0.2 : 0.05 + 0.1 * double(random() % 10);
        Edges all;
        for (size_t count = 40 + random() % 100; all.size() < count;) {
            const std::string a = std::to_string(random() % 30), b = std::to_string(random() % 30);
            if (a != b && (directed || !all.count({b, a}))) all[{a, b}] = double(1 + random() % 9);
        }
        std::vector<std::pair<Ends, double>> rows(all.begin(), all.end());
        const Split split(Build(rows, directed, true), by, fraction, seed);
        ASSERT_EQ(split.status, GEMBED_OK) << split.err.message;
        const Edges train = EdgesOf(split.train), test = EdgesOf(split.test);
        Edges both = train;
        both.insert(test.begin(), test.end());
        EXPECT_EQ(both, all);
        EXPECT_EQ(split.report.train_edges + split.report.test_edges, all.size());
        for (const auto &[ends, weight] : test) EXPECT_FALSE(train.count({ends.second, ends.first}));
        const std::set<std::string> kept = NodesOf(train);
        if (by_node) {
            EXPECT_EQ(split.report.held_out_nodes, std::lround(fraction * double(NodesOf(all).size())));
            EXPECT_EQ(kept.size() + split.report.held_out_nodes + split.report.stranded_nodes,
                      NodesOf(all).size());
            for (const auto &[ends, weight] : test)
                EXPECT_FALSE(kept.count(ends.first) && kept.count(ends.second));
        } else {
            ExpectSoundSplitByEdge(all, train, test, std::lround(fraction * double(all.size())),
                                   split.notes.text);
        }
        std::shuffle(rows.begin(), rows.end(), random);
        EXPECT_EQ(EdgesOf(Split(Build(rows, directed, true), by, fraction, seed).test), test);
    }
}

TEST(Split, EveryEdgeOfACliqueIsAsLikelyAsAnother) {
    std::vector<std::pair<Ends, double>> rows;
    for (int a = 0; a < 10; a++)
        for (int b = 0; b < a; b++) rows.push_back({{std::to_string(a), std::to_string(b)}, 1});
    const Graph clique = Build(rows, false, false);
    for (const auto &[by, chance] :
         {std::pair(GEMBED_SPLIT_BY_EDGE, 0.2), {GEMBED_SPLIT_BY_NODE, 17.0 / 45}}) {
        Edges shares;
        for (uint64_t seed = 0; seed < 1000; seed++)
            for (const auto &[ends, weight] : EdgesOf(Split(clique, by, 0.2, seed).test))
                shares[ends] += 1e-3;
        ASSERT_EQ(shares.size(), rows.size());
        for (const auto &[ends, share] : shares) EXPECT_NEAR(share, chance, 0.06);
    }
}

TEST(Split, FilesReadBackWhateverTheNamesAndWeights) {
    const std::vector<std::string> pieces = {"source",
                                             "target",
                                             "source_",
                                             "from",
                                             "to",
                                             "child",
                                             "parent",
                                             "id1",
                                             "id2",
                                             "head",
                                             "tail",
                                             "weight",
                                             "0",
                                             "1",
                                             "2.5",
                                             "a",
                                             "#",
                                             "%",
                                             "%%MatrixMarket matrix coordinate real general",
                                             "% sym unweighted",
                                             "\"",
                                             ",",
                                             ";",
                                             " ",
                                             "\xef\xbb\xbf",
                                             "sep=",
                                             "{}",
                                             "{\"",
                                             "graph [",
                                             "<graphml",
                                             "PK\x03\x04",
                                             "\xc3\xa9",
                                             "\\",
                                             std::string(1365, 'x')};
    const double weights[] = {1, 0.1, 1.234, 1000, 1.0 / 3, 5e-324, 1e290, 0.1 + 0.2};
    std::mt19937 random(2);
    const ScratchFolder folder;
    for (uint32_t round = 0; round < 400; round++) {
        // Few pieces in a graph, so that whole columns look alike, as they must to mislead a reader.
        std::vector<std::string> few(2 + random() % 3);
        for (std::string &piece : few) piece = pieces[random() % pieces.size()];
        const auto name = [&] {
            std::string text;
            for (size_t count = 1 + random() % (1 + round % 3); count > 0; count--)
                text += few[random() % few.size()];
            return text;
        };
        std::vector<std::pair<Ends, double>> rows(round % 50 == 2 ? 400 : 1 + random() % 6);
        for (auto &row : rows) row = {{name(), name()}, weights[random() % std::size(weights)]};
        const Graph graph = Build(rows, random() % 2, random() % 2);
        if (graph->info.edges == 0) continue;
        const std::string path = folder.Path(round % 10 ? "edges" : "edges.GZ");
        ASSERT_EQ(gembed_split_write(graph.get(), graph.get(), path.c_str(), "/dev/null", nullptr, nullptr),
                  GEMBED_OK);
        const Graph back = Read(path, graph->info.directed ? "directed" : "");
        ASSERT_EQ(EdgesOf(back), EdgesOf(graph)) << ReadFile(path);
        ASSERT_EQ(back->info.weighted, graph->info.weighted);
        ASSERT_EQ(back->info.isolated_nodes, 0U);
        ASSERT_EQ(ReadFile(path)[0] == '\x1f', round % 10 == 0);
    }
}

// "a=x|a=y|b=x", or the error; then the notes.
std::string ReadLabels(const std::string &content, const char *columns) {
    const ScratchFolder folder;
    gembed_read_options options;
    gembed_read_options_init(&options, sizeof options);
    options.columns = columns;
    Notes notes;
    gembed_labels *labels = nullptr;
    gembed_error err;
    if (gembed_labels_read(folder.Write("f", content).c_str(), &options, &notes.monitor, &labels, &err))
        return err.message;
    std::string text;
    for (uint32_t node = 0; node < labels->nodes.count; node++)
        for (uint64_t i = labels->labels_of.offsets[node]; i < labels->labels_of.offsets[node + 1]; i++)
            text += "|"s + name_table_name(&labels->nodes, node) + "=" +
                    name_table_name(&labels->labels, labels->labels_of.targets[i]);
    gembed_labels_free(labels);
    return text.substr(1) + "\n" + notes.text;
}

TEST(Labels, EveryUsualLayoutGivesTheSameLabels) {
    for (const char *content :
         {"a\tx\nb\ty\n", "a x\nb  y\na x\n", "\xef\xbb\xbfnode,label\r\na,x\r\n,\r\nb,y\r\nc,\r\n",
          "Clubs\nClass;Node ID\nx;a\ny;b\n", "label,person\nx,a\ny,b\n", "faction,name\nx,a\ny,b\n",
          "paper_id,faction\na,x\nb,y\n", ",node,label\n0,a,x\n1,b,y\n", ",label\na,x\nb,y\n",
          ",0\na,x\nb,y\n", ",0,1\n0,a,x\n1,b,y\n", "id,age,community,node\n7,30,x,a\n8,40,y,b\n",
          "# node label\na x\nb y\n", "Node ID Class Label\na x\nb y\n", "node,label\na,x\nnode,label\nb,y\n",
          ",a,x,\n,b,y,\n", "group_id,user_id\nx,a\ny,b\n"})
        EXPECT_THAT(ReadLabels(content, nullptr), testing::StartsWith("a=x|b=y\n")) << content;
}

TEST(Labels, DoubtfulFilesGetAnErrorOrAWarning) {
    const struct {
        const char *content, *expected, *columns = nullptr;
    } cases[] = {
        {"a,1\na,01\nb,1\n", "a=1|a=01|b=1\n"},
        {"a,class\nb,class\n", "a=class|b=class\n"},
        {"ann,group A\nbo,group B\ncy,group C\n", "ann=group A|bo=group B|cy=group C\n"},
        {"node1,class1\nnode2,class2\n", "node1=class1|node2=class2\n"},
        {"x,1,a\ny,2,b\n", "a=x|b=y\n", "3,1"},
        {"Id,Label,modularity_class\na,A,0\n", "a=0\n", "id,modularity_class"},
        {"Id,Label,modularity_class\na,A,0\n",
         "f:1: \"Label\" and \"modularity_class\" may both hold labels"},
        {"node,red,blue\na,1,0\nb,0,1\n", "f:1: none of the 3 columns is named as the label"},
        {"a x\nb x y\n", "f:2: 3 fields, where 2 are expected"},
        {"node,label\na,x,y\n", "f:2: 3 fields"},
        {"a,x\nb,x\nc\n", "f:3: \"c\" is one field"},
        {"a,x\n,y\n", "f:2: the node (column 1) is blank"},
        {"a,x\nb,\n", "1 row without a label skipped"},
        {"node,label\n", "there is no label below the header"},
        {"node,label\na,\n", "there is no label, only blanks"},
        {"", "there is no label"},
        {"a,x\n", "--columns: expected NODE,LABEL", "1,2,3"},
        {"a,x\nb,NA\n", "\"NA\" is read as a label"},
        {"a\tx;y\nb\tx\n", "\"x;y\" is read as one label"},
        {"a,\"['x', 'y']\"\n", "is read as one label"},
        {"a,1\nb,1.0\n", "\"1\" and \"1.0\" are two labels"},
        {"a,Été\nb,été\n", "are two labels"},
        {"a,x\nb,x.\n", "are two labels"},
        {"who,side\na,x\nb,x\nc,x\n", "pass --header"},
    };
    for (const auto &each : cases)
        EXPECT_THAT(ReadLabels(each.content, each.columns), HasSubstr(each.expected)) << each.content;
}

std::string Hint(const Graph &graph) {
    Notes notes;
    looks_like_hierarchy(graph.get(), &notes.monitor);
    return notes.text;
}

TEST(HierarchyHint, NamesWhatIsMissing) {
    const std::string closed = SourcePath("data/mammals.tsv"), tree = SourcePath("data/mammals-tree.tsv");
    EXPECT_THAT(Hint(Read(closed, "")), HasSubstr("pass --directed"));
    EXPECT_THAT(Hint(Split(Read(closed, ""), GEMBED_SPLIT_BY_EDGE, 0.1, 0).train),
                HasSubstr("pass --directed"));
    EXPECT_THAT(Hint(Read(closed, "swap")), HasSubstr("--columns 2,1, and pass --directed"));
    EXPECT_THAT(Hint(Read(closed, "swap directed")), HasSubstr("--columns 2,1\n"));
    EXPECT_THAT(Hint(Read(tree, "swap closure")), HasSubstr("--columns 2,1\n"));
    for (const std::string flags : {"", "directed"}) {
        EXPECT_THAT(Hint(Read(tree, flags)), HasSubstr("parent; pass --closure"));
        EXPECT_THAT(Hint(Read(tree, flags + " swap")), HasSubstr("--columns 2,1, and pass --closure"));
    }
    EXPECT_EQ(Hint(Read(closed, "directed")) + Hint(Read(closed, "closure")) + Hint(Read(tree, "closure")),
              "");
}

TEST(HierarchyHint, IsSilentOnOtherGraphsThoughTheyListTheLowerNodeFirst) {
    bool (*const shapes[])(int, int) = {
        [](int, int) { return true; },                                           // a clique
        [](int a, int b) { return a / 6 == b / 6; },                             // several
        [](int a, int b) { return b == a + 1; },                                 // a path
        [](int a, int) { return a == 0; },                                       // a star
        [](int a, int b) { return b >= 5 && a == b % 5; },                       // several
        [](int a, int b) { return a < 10 && b >= 10 && (a + b) % 3 == 0; },      // two kinds of node
        [](int a, int b) { return b == a + 10 || (b == a + 1 && b % 10 != 0); }, // a grid
        [](int a, int b) { return b < 15 && a == (b - 1) / 2; }};                // a tiny tree
    const ScratchFolder folder;
    std::vector<std::string> paths = {SourcePath("data/karate.tsv"), SourcePath("data/lesmis.tsv")};
    for (const auto joins : shapes) {
        std::ostringstream text;
        for (int a = 0; a < 100; a++)
            for (int b = a + 1; b < 100; b++)
                if (joins(a, b)) text << a << ' ' << b << '\n';
        paths.push_back(folder.Write(std::to_string(paths.size()), text.str()));
    }
    std::ostringstream both_ways;
    for (int node = 1; node < 100; node++)
        both_ways << node << ' ' << node / 3 << '\n' << node / 3 << ' ' << node << '\n';
    paths.push_back(folder.Write("both-ways", both_ways.str()));
    for (const std::string &path : paths)
        for (const char *flags : {"", "directed", "closure", "swap", "swap directed", "swap closure"})
            EXPECT_EQ(Hint(Read(path, flags)), "") << path << " " << flags;
}

} // namespace split_test
