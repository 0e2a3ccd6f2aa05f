// Dense products, logistic regression and F1 scores on each back end, against plain references.
#include <algorithm>
#include <array>
#include <map>
#include <set>

#include "backends/harness.h"
#include "support/files.h"

extern "C" {
#include "eval/classify.h"
#include "eval/classify_examples.h"
#include "eval/logistic.h"
}

namespace classify_test {

using testing::DoubleNear;
using testing::Pointwise;
using Numbers = std::vector<double>;
using Labels = std::unique_ptr<gembed_labels, void (*)(gembed_labels *)>;

Numbers RandomNumbers(size_t count, std::mt19937 &random) {
    Numbers numbers(count);
    for (double &number : numbers) number = std::normal_distribution<double>()(random);
    return numbers;
}

class Staged {
public:
    Staged(const backend &calls, const Numbers &values, uint32_t columns, uint32_t count, uint32_t threads) {
        on.backend = &calls;
        on.settings.threads = threads;
        work_ = algebra_open(&on, GPU_LIBRARY_BLAS, true, &err_);
        matrix = algebra_matrix(&work_, values.data(), uint32_t(values.size() / columns), columns, count);
        Require(work_.status, err_);
    }
    Staged(const Staged &) = delete;
    ~Staged() {
        algebra_close(&work_);
    }

    device on = {};
    resident_matrix matrix;

private:
    algebra work_;
    gembed_error err_;
};

Labels ReadLabels(const std::vector<std::string> &lines) {
    const ScratchFolder folder;
    const std::string path =
        folder.Write("labels", std::accumulate(lines.begin(), lines.end(), std::string()));
    gembed_labels *labels = nullptr;
    gembed_error err;
    Require(gembed_labels_read(path.c_str(), nullptr, nullptr, &labels, &err), err);
    return {labels, gembed_labels_free};
}

class Dense : public OnBackend {};
TEST_ON_EVERY_BACKEND(Dense);

TEST_P(Dense, ProductsMatchPlainSumsWithAnyThreadCount) {
    std::mt19937 random(1);
    const uint32_t shapes[][3] = {{1, 1, 1}, {239, 2, 4}, {241, 11, 5}, {480, 129, 7}, {16000, 23, 3}};
    for (const auto &[rows, columns, count] : shapes) {
        const Numbers values = RandomNumbers(size_t(rows) * columns, random);
        for (const bool transposed : {false, true}) {
            const size_t in = transposed ? rows : columns, out = transposed ? columns : rows;
            const Numbers vectors = RandomNumbers(in * count, random);
            Numbers expected(out * count), alone(out * count), shared(out * count);
            for (size_t v = 0; v < count; v++)
                for (size_t i = 0; i < out; i++)
                    for (size_t j = 0; j < in; j++)
                        expected[v * out + i] +=
                            values[transposed ? j * columns + i : i * columns + j] * vectors[v * in + j];
            for (Numbers *results : {&alone, &shared}) {
                const Staged staged(*backend_, values, columns, count, results == &alone ? 1 : 3);
                ASSERT_EQ(
                    matrix_times_vectors(&staged.matrix, transposed, count, vectors.data(), results->data()),
                    GEMBED_OK);
            }
            EXPECT_THAT(alone, Pointwise(DoubleNear(1e-9), expected)) << rows << " by " << columns;
            EXPECT_EQ(alone, shared);
        }
    }
}

// Coordinate descent, with bisection on each derivative: it has nothing in common with the product's solver.
Numbers ReferenceFit(const Numbers &features, size_t columns, const bool *has_label, double regularization) {
    const size_t rows = features.size() / columns;
    Numbers weights(columns), scores(rows);
    for (double moved = 1; moved > 1e-7;) {
        moved = 0;
        for (size_t column = 0; column < columns; column++) {
            double low = -8, high = 8;
            while (high - low > 1e-8) {
                const double change = (low + high) / 2;
                double slope = column + 1 < columns ? regularization * (weights[column] + change) : 0;
                for (size_t row = 0; row < rows; row++) {
                    const double x = features[row * columns + column];
                    slope += x * (1 / (1 + std::exp(-scores[row] - change * x)) - has_label[row]);
                }
                (slope > 0 ? high : low) = change;
            }
            weights[column] += low;
            for (size_t row = 0; row < rows; row++) scores[row] += low * features[row * columns + column];
            moved = std::max(moved, std::abs(low));
        }
    }
    return weights;
}

class Classify : public OnBackend {
protected:
    gembed_classification Score(const Model &model, const std::vector<std::string> &lines,
                                uint64_t seed = 0) const {
        gembed_classify_options options;
        gembed_classify_options_init(&options, sizeof options);
        options.device = Device();
        options.repeats = 2;
        options.seed = seed;
        gembed_classification scores = {};
        scores.struct_size = sizeof scores;
        gembed_error err;
        Require(gembed_classify(model.get(), ReadLabels(lines).get(), &options, nullptr, &scores, &err), err);
        return scores;
    }
};
TEST_ON_EVERY_DEVICE(Classify);

TEST_P(Classify, FitsReachTheOptimum) {
    enum { kRows = 60, kColumns = 4, kLabels = 6 };
    std::mt19937 random(2);
    Numbers features = RandomNumbers(size_t(kRows) * kColumns, random);
    bool has_label[kLabels][kRows] = {};
    for (size_t row = 0; row < kRows; row++) {
        double *x = &features[row * kColumns];
        x[1] = 5 * x[1] + x[0];
        x[kColumns - 1] = 1;
        has_label[0][row] = x[0] > 0; // separable
        has_label[1][row] = random() % 2;
        has_label[2][row] = row == 7;
        has_label[3][row] = x[2] + double(random() % 3) > 0;
        has_label[4][row] = true;
    }
    const Staged staged(*backend_, features, kColumns, kLabels, 1);
    const auto go_on = [](void *, gembed_error *) { return GEMBED_OK; };
    for (const double regularization : {0.05, 3.0}) {
        const logistic_problem problem = {&staged.on,   &staged.matrix, kRows, kColumns, kLabels,
                                          has_label[0], regularization, go_on, nullptr};
        double weights[kLabels][kColumns];
        uint32_t unconverged = 1;
        ASSERT_EQ(logistic_fit(&problem, weights[0], &unconverged, nullptr), GEMBED_OK);
        EXPECT_EQ(unconverged, 0U);
        for (size_t label = 0; label < 4; label++)
            EXPECT_THAT(weights[label],
                        Pointwise(DoubleNear(2e-4),
                                  ReferenceFit(features, kColumns, has_label[label], regularization)));
        EXPECT_GT(weights[4][kColumns - 1], 1e300);
        EXPECT_LT(weights[5][kColumns - 1], -1e300);
    }
}

// More labels than one batch holds, each of which one coordinate gives away.
TEST_P(Classify, SeparableLabelsScoreOneAndAConstantEmbeddingAsTheCommonestLabel) {
    enum { kNodes = 1400, kLabels = 70 };
    const Model model = CrowdedModel(GEMBED_SPACE_EUCLIDEAN, kLabels, kNodes, 3);
    std::fill_n(model->rows, kNodes * kLabels, 0.0f);
    std::vector<std::string> lines, with_common;
    for (uint32_t node = 0; node < kNodes; node++) {
        lines.push_back(std::to_string(node) + "\tc" + std::to_string(node % kLabels) + "\n");
        if (node < 100) with_common.push_back(std::to_string(node) + (node % 10 ? "\tusual\n" : "\trare\n"));
    }
    const gembed_classification constant = Score(model, with_common);
    EXPECT_NEAR(constant.micro_f1, 0.9, 0.07);
    EXPECT_NEAR(constant.macro_f1, 0.9 / 1.9, 0.02);
    for (uint32_t node = 0; node < kNodes; node++) model->rows[node * kLabels + node % kLabels] = 1e4f;
    lines.emplace_back("stranger\tunseen\n");
    const gembed_classification scores = Score(model, lines);
    EXPECT_EQ(scores.micro_f1, 1);
    EXPECT_EQ(scores.macro_f1, 1);
    EXPECT_EQ(scores.micro_f1_std, 0);
    EXPECT_EQ(std::vector({scores.labels, scores.train_nodes, scores.test_nodes, scores.unknown_nodes}),
              std::vector<uint64_t>({kLabels, 700, 700, 1}));
    EXPECT_FALSE(scores.multi_label);
}

TEST_P(Classify, TheSeedDecidesAndTheOrderOfLinesDoesNot) {
    std::mt19937 random(4);
    std::vector<std::string> lines(300);
    for (std::string &line : lines)
        line = std::to_string(random() % 150) + "\t" + std::to_string(random() % 6) + "\n";
    for (const gembed_space space : kSpaces) {
        const Model model = CrowdedModel(space, 3, 150, 5);
        const gembed_classification first = Score(model, lines);
        std::shuffle(lines.begin(), lines.end(), random);
        const gembed_classification second = Score(model, lines);
        EXPECT_TRUE(first.multi_label);
        EXPECT_EQ(first.micro_f1, second.micro_f1);
        EXPECT_EQ(first.macro_f1, second.macro_f1);
        EXPECT_NE(first.macro_f1, Score(model, lines, 1).macro_f1);
    }
}

// Points at these signed distances along one geodesic, which on the sphere crosses the pole's antipode.
TEST(Features, KeepDistancesAlongAGeodesicThroughTheBase) {
    const Numbers places = {-1.25, -0.5, 0, 0.5, 1.25};
    for (const gembed_space space : kSpaces) {
        const Model model = CrowdedModel(space, 2, 5, 6);
        for (size_t node = 0; node < places.size(); node++) {
            float *row = model->rows + node * model->width;
            const float place = float(places[node]);
            std::fill_n(row, model->width, 0.0f);
            row[0] = space == GEMBED_SPACE_HYPERBOLIC ? std::exp(10 * place)
                     : space == GEMBED_SPACE_SPHERE   ? -std::cos(place)
                                                      : 7 + 100 * place;
            if (space == GEMBED_SPACE_SPHERE) row[1] = std::sin(place);
        }
        const Labels labels = ReadLabels({"4 a\n", "0 a\n", "1 b\n", "3 b\n", "2 b\n"});
        example_set examples;
        ASSERT_EQ(examples_gather(model.get(), labels.get(), false, &examples, nullptr), GEMBED_OK);
        const double spread =
            std::sqrt(std::inner_product(places.begin(), places.end(), places.begin(), 0.0) / 5);
        for (size_t node = 0; node < places.size(); node++) {
            Numbers expected(examples.columns);
            expected[space == GEMBED_SPACE_SPHERE] = places[node] / spread;
            expected.back() = 1;
            const double *row = examples.features + node * examples.columns;
            EXPECT_THAT(Numbers(row, row + examples.columns), Pointwise(DoubleNear(1e-6), expected)) << space;
        }
        examples_free(&examples);
    }
}

double F1(const std::array<double, 3> &counts) {
    const auto [right, false_alarms, misses] = counts;
    if (right == 0) return 0;
    const double precision = right / (right + false_alarms), recall = right / (right + misses);
    return 2 * precision * recall / (precision + recall);
}

TEST(Guesses, F1MatchesItsDefinitionWithTies) {
    std::mt19937 random(7);
    for (uint32_t round = 0; round < 200; round++) {
        const uint32_t label_count = 2 + random() % 9, node_count = 1 + random() % 12;
        std::vector<uint64_t> offsets = {0};
        std::vector<uint32_t> targets, nodes;
        std::vector<Numbers> scores(label_count);
        std::map<uint32_t, std::array<double, 3>> counts;
        std::array<double, 3> total = {};
        for (uint32_t node = 0; node < node_count; node++) {
            std::set<uint32_t> truth;
            for (uint32_t draws = 1 + random() % 4; draws > 0; draws--) truth.insert(random() % label_count);
            targets.insert(targets.end(), truth.begin(), truth.end());
            offsets.push_back(targets.size());
            if (node > 0 && random() % 3 == 0) continue; // a training node
            nodes.push_back(node);
            for (Numbers &of_label : scores) of_label.push_back(double(random() % 3));
            for (uint32_t label = 0; label < label_count; label++) {
                size_t ahead = 0;
                for (uint32_t other = 0; other < label_count; other++)
                    ahead +=
                        std::pair(-scores[other].back(), other) < std::pair(-scores[label].back(), label);
                const bool guessed = ahead < truth.size(), real = truth.count(label);
                if (!guessed && !real) continue;
                const size_t outcome = guessed && real ? 0 : guessed ? 1 : 2;
                counts[label][outcome]++;
                total[outcome]++;
            }
        }
        const adjacency truth = {node_count, offsets.data(), targets.data(), nullptr, nullptr};
        std::vector<label_guess> best(targets.size());
        const guess_table guesses = {&truth, label_count, nodes.data(), uint32_t(nodes.size()), best.data()};
        guesses_clear(&guesses);
        for (uint32_t label = 0; label < label_count; label++)
            guesses_offer(&guesses, label, scores[label].data());
        f1_scores f1;
        ASSERT_EQ(guesses_judge(&guesses, &f1, nullptr), GEMBED_OK);
        double macro = 0;
        for (const auto &[label, of_label] : counts) macro += F1(of_label) / double(counts.size());
        EXPECT_NEAR(f1.micro, F1(total), 1e-12);
        EXPECT_NEAR(f1.macro, macro, 1e-12);
    }
}

} // namespace classify_test
