// Plots through the C API, on models that training would not give. tests/python checks what they show.
#include <gmock/gmock.h>

#include <bitset>
#include <cmath>
#include <memory>
#include <random>

#include "gembed/gembed.h"
#include "support/files.h"

extern "C" {
#include "model/model.h"
#include "tools/plot/scene.h"
}

namespace plot_test {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr uint32_t kNodes = 12;
using Relation = std::vector<std::bitset<kNodes>>;

Relation TwoSteps(const Relation &arcs) {
    Relation reached(kNodes);
    for (uint32_t from = 0; from < kNodes; from++)
        for (uint32_t via = 0; via < kNodes; via++)
            if (arcs[from][via]) reached[from] |= arcs[via];
    return reached;
}

// Empty where the arcs are left alone.
Relation DirectLinks(const Relation &given) {
    std::vector<uint64_t> offsets = {0};
    std::vector<uint32_t> targets;
    for (const auto &row : given) {
        for (uint32_t to = 0; to < kNodes; to++)
            if (row[to]) targets.push_back(to);
        offsets.push_back(targets.size());
    }
    const adjacency arcs = {kNodes, offsets.data(), targets.data(), nullptr, nullptr};
    adjacency direct;
    EXPECT_EQ(direct_links(&arcs, &direct, nullptr), GEMBED_OK);
    Relation found(direct.node_count);
    for (uint32_t from = 0; from < direct.node_count; from++)
        for (uint64_t arc = direct.offsets[from]; arc < direct.offsets[from + 1]; arc++)
            found[from].set(direct.targets[arc]);
    adjacency_free(&direct);
    return found;
}

// A closure, which every other time has one arc added or taken away.
Relation RandomNearClosure(std::mt19937 &random) {
    Relation arcs(kNodes);
    const auto scattered = [](uint32_t node) { return node * 5 % kNodes; };
    for (uint32_t from = 0; from < kNodes; from++)
        for (uint32_t to = 0; to < from; to++)
            if (random() % 5 == 0) (arcs[scattered(from)] |= arcs[scattered(to)]).set(scattered(to));
    const uint32_t from = random() % kNodes, to = random() % kNodes;
    if (from != to && random() % 2) arcs[from].flip(to);
    return arcs;
}

TEST(DirectLinks, AreTheReductionOfAClosureAndOfNothingElse) {
    std::mt19937 random(5);
    int closures = 0;
    for (int trial = 0; trial < 1000; trial++) {
        const Relation arcs = RandomNearClosure(random), implied = TwoSteps(arcs);
        Relation expected(kNodes);
        bool closed = true;
        for (uint32_t node = 0; node < kNodes; node++) {
            closed = closed && (implied[node] & ~arcs[node]).none();
            expected[node] = arcs[node] & ~implied[node];
        }
        closures += closed;
        ASSERT_EQ(DirectLinks(arcs), closed ? expected : Relation()) << "trial " << trial;
    }
    EXPECT_THAT(closures, testing::AllOf(testing::Gt(500), testing::Lt(900)));
}

class Plot : public testing::Test {
protected:
    void SetUp() override {
        gembed_read_options read;
        gembed_read_options_init(&read, sizeof read);
        read.closure = true, read.header = GEMBED_HEADER_ABSENT;
        std::string rows = "<&\x01>\t" + std::string(4096, 'W') + "\n";
        for (int node = 1; node < 30; node++)
            rows += std::to_string(node) + "\t" + std::to_string(node / 2) + "\n";
        const std::string path = folder_.Write("rows.tsv", rows);
        ASSERT_EQ(gembed_graph_read(path.c_str(), &read, nullptr, &graph_, &err_), GEMBED_OK) << err_.message;
        ASSERT_EQ(gembed_labels_read(path.c_str(), &read, nullptr, &labels_, &err_), GEMBED_OK);
        gembed_plot_options_init(&options_, sizeof options_);
        options_.edges = graph_, options_.labels = labels_;
    }

    void TearDown() override {
        gembed_model_free(model_);
        gembed_labels_free(labels_);
        gembed_graph_free(graph_);
    }

    void Train(gembed_space space, int32_t dim) {
        gembed_train_options train;
        gembed_train_options_init(&train, sizeof train);
        train.space = space, train.dim = dim, train.epochs = 1, train.device = "cpu", train.threads = 1;
        gembed_model_free(model_);
        ASSERT_EQ(gembed_train(graph_, &train, nullptr, &model_, nullptr, &err_), GEMBED_OK) << err_.message;
    }

    // Puts the nodes at (first, 0, ...) and (second, 0, ...) in turn.
    void Collapse(float first, float second) {
        std::fill_n(model_->rows, model_->info.nodes * model_->width, 0.0F);
        for (size_t node = 0; node < model_->info.nodes; node++)
            model_->rows[node * model_->width] = node % 2 ? first : second;
    }

    std::string Drawn(const std::string &name) {
        const std::string path = folder_.Path(name);
        EXPECT_EQ(gembed_plot(model_, path.c_str(), &options_, nullptr, nullptr, &err_), GEMBED_OK)
            << err_.message;
        return ReadFile(path);
    }

    void ExpectFiniteAndRepeatable() {
        const std::string svg = Drawn("a.svg");
        EXPECT_THAT(svg, Not(ContainsRegex("nan|inf")));
        EXPECT_TRUE(Drawn("b.svg") == svg);
        EXPECT_THAT(Drawn("a.html"), HasSubstr("\"\\u003c&\\u0001>\""));
    }

    ScratchFolder folder_;
    gembed_graph *graph_ = nullptr;
    gembed_labels *labels_ = nullptr;
    gembed_model *model_ = nullptr;
    gembed_plot_options options_ = {};
    gembed_error err_ = {};
};

TEST_F(Plot, CoincidentAndOppositePointsAreDrawnInEverySpace) {
    for (int space = 0; gembed_space_name(space); space++)
        for (const int32_t dim : {1, 2, 3, 1024}) {
            if (dim == 1 && traits_of(static_cast<gembed_space>(space))->biased) continue;
            SCOPED_TRACE(std::string(gembed_space_name(space)) + " " + std::to_string(dim));
            Train(static_cast<gembed_space>(space), dim);
            if (dim < 1024) ExpectFiniteAndRepeatable();
            Collapse(1, 1);
            if (dim < 1024) ExpectFiniteAndRepeatable();
            space == GEMBED_SPACE_HYPERBOLIC ? Collapse(std::exp(16.0F), std::exp(-16.0F)) : Collapse(1, -1);
            ExpectFiniteAndRepeatable();
        }
}

TEST_F(Plot, TheSmallestLimitsStillGiveAPicture) {
    Train(GEMBED_SPACE_HYPERBOLIC, 5);
    options_.max_nodes = 1, options_.max_edges = 0, options_.max_names = 0;
    EXPECT_THAT(Drawn("a.svg"), testing::AllOf(HasSubstr("<title>0</title>"), Not(HasSubstr("<path"))));
}

TEST_F(Plot, DisplayNamesAreShownAsTextAndEqualOnesWithTheirIds) {
    Train(GEMBED_SPACE_HYPERBOLIC, 5);
    std::vector<const char *> shown(model_->info.nodes);
    shown[gembed_model_find_node(model_, "1")] = "<b>Top";
    shown[gembed_model_find_node(model_, "2")] = shown[gembed_model_find_node(model_, "3")] = "Twin";
    ASSERT_EQ(gembed_model_set_display_names(model_, shown.data(), shown.size(), &err_), GEMBED_OK);
    EXPECT_THAT(Drawn("a.svg"), HasSubstr("<title>&lt;b&gt;Top\n1</title>"));
    EXPECT_THAT(Drawn("a.html"),
                testing::AllOf(HasSubstr(R"(["\u003cb>Top",)"), HasSubstr(R"x(["Twin (2)"],"2")x"),
                               HasSubstr(R"x(["Twin (3)"],"3")x")));
}

TEST_F(Plot, AFailureLeavesTheOldFile) {
    Train(GEMBED_SPACE_EUCLIDEAN, 2);
    const std::string path = folder_.Write("old.svg", "old");
    const gembed_monitor cancel = {sizeof cancel, nullptr, nullptr,
                                   [](void *, const gembed_progress *) { return false; }};
    EXPECT_EQ(gembed_plot(model_, path.c_str(), &options_, &cancel, nullptr, &err_), GEMBED_CANCELLED);
    options_.format = GEMBED_PLOT_HTML;
    EXPECT_EQ(gembed_plot(model_, "/dev/full", &options_, nullptr, nullptr, &err_), GEMBED_ERROR_IO);
    options_.title = "caf\xe9";
    EXPECT_EQ(gembed_plot(model_, path.c_str(), &options_, nullptr, nullptr, &err_), GEMBED_ERROR_ARGUMENT);
    EXPECT_EQ(ReadFile(path), "old");
}

} // namespace plot_test
