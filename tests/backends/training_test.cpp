// Whole runs through the public API: quality, awkward graphs, and refusals.
#include "backends/harness.h"
#include "backends/reference.h"

namespace training_test {

using testing::HasSubstr;

class Training : public OnBackend {
protected:
    // The sanitized simulator takes minutes for a run of the default length.
    bool IsSlow() const {
        return IsSanitized() && IsSimulator();
    }
};

void ExpectWithinRadius(const Model &model) {
    const Space space = {model->options.space, model->width};
    for (uint32_t node = 0; node < model->names.count; node++)
        ASSERT_LE(space.Gap(space.Origin(), space.FromRow(model_row(model.get(), node))),
                  model->options.radius + 1e-12)
            << node;
}

TEST_P(Training, ReconstructsTheMammalsWithTheDefaults) {
    if (IsSlow()) GTEST_SKIP() << "the plain build runs this";
    gembed_train_options options = DefaultOptions();
    options.dim = 5;
    gembed_train_report report = {};
    report.struct_size = sizeof report;
    const Graph graph = ReadBundled("data/mammals.tsv", true);
    const gembed_ranking ranking = Evaluate(Train(graph, options, &report), graph);
    EXPECT_GE(ranking.map, 0.98); // so any two devices are within 0.02 of each other
    EXPECT_LE(ranking.mean_rank, 1.10);
    // A CPU thread takes as many as fit its cache, which follows the padding of a row to the vector width.
    if (IsCuda())
        EXPECT_THAT(report.in_flight, testing::AllOf(testing::Ge(200U), testing::Le(1182U / 4)));
    else
        EXPECT_THAT(report.in_flight, testing::AllOf(testing::Ge(2U), testing::Le(1182U / 32)));
}

TEST_P(Training, AwkwardGraphsEndFiniteAndWithinTheRadius) {
    std::vector<Edge> path;
    for (uint32_t node = 1; node < 200; node++) path.push_back({node - 1, node});
    const Graph graphs[] = {MakeGraph(200, path, true), ReadBundled("tests/cases/one-edge.txt", true),
                            ReadBundled("tests/cases/matching.txt", false),
                            ReadBundled("tests/cases/isolated.mtx", false),
                            MakeGraph(4, {{0, 1, 1e-300}, {1, 2, 1e200}, {2, 3, 2}}, true)};
    uint32_t variant = 0;
    for (const Graph &graph : graphs)
        for (gembed_space space : kSpaces)
            for (gembed_sampler sampler : kSamplers) {
                SCOPED_TRACE(++variant);
                gembed_train_options options = DefaultOptions();
                options.space = space;
                options.sampler = sampler;
                options.loss = kLosses[variant % 5];
                options.dim = std::vector<int32_t>{1, 2, 3, 10, 33, 1, 2}[variant % 7];
                if (variant % 2) options.radius = variant % 4 == 1 ? 0.001 : 2;
                options.learning_rate = 10;
                options.epochs = (IsSimulator() ? 150.0 : 30000.0) / double(graph->info.edges);
                ExpectWithinRadius(Train(graph, options));
            }
}

TEST_P(Training, CoincidentAndAntipodalPointsStayFinite) {
    const Graph graph = MakeGraph(4, {{0, 1}, {0, 2}}, false);
    for (gembed_space space : kSpaces)
        for (gembed_sampler sampler : kSamplers) {
            gembed_train_options options = DefaultOptions();
            options.space = space;
            options.sampler = sampler;
            options.dim = space == GEMBED_SPACE_SPHERE ? 1 : 2;
            const float other = space == GEMBED_SPACE_SPHERE ? -1 : 1;
            const Problem problem(graph, options);
            const Steps steps = Take(problem, {1, 0, 1, 0, other, 0, other, 0}, problem.plan.steps / 2, 20);
            EXPECT_TRUE(std::isfinite(steps.loss));
            for (float value : steps.rows) EXPECT_TRUE(std::isfinite(value));
        }
}

TEST_ON_EVERY_DEVICE(Training);

class CpuTraining : public OnBackend {};

TEST_P(CpuTraining, AChildParentTableTrainsAsWellAsItsClosure) {
    gembed_train_options options = DefaultOptions();
    options.dim = 5;
    const Graph graph = ReadBundled("data/mammals-tree.tsv", true, true);
    const gembed_ranking ranking = Evaluate(Train(graph, options), graph);
    EXPECT_GE(ranking.map, 0.98);
    EXPECT_LE(ranking.mean_rank, 1.10);
}

TEST_P(CpuTraining, EverySpaceLossAndSamplerLearnsWithItsDefaults) {
    const Graph graph = ReadBundled("data/lesmis.tsv", false);
    for (int32_t number = 0; gembed_space_name(number); number++)
        for (gembed_loss loss : kAllLosses)
            for (gembed_sampler sampler : kSamplers) {
                const auto space = static_cast<gembed_space>(number);
                gembed_train_options options = DefaultOptions();
                options.space = space;
                options.loss = loss;
                options.sampler = sampler;
                options.power = 1 + (space + loss + sampler) % 2;
                // These start slowly, and get the default length.
                const bool slow = traits_of(space)->indefinite &&
                                  (loss == GEMBED_LOSS_SOFTMAX || loss == GEMBED_LOSS_POISSON);
                if (!slow) options.epochs = 100;
                // Skipgram draws neighbours as negatives too, so its optimum leaves some edges long.
                const double least = sampler == GEMBED_SAMPLER_SKIPGRAM ? 0.85 : 0.9;
                EXPECT_GE(Evaluate(Train(graph, options), graph).auc, least)
                    << gembed_space_name(space) << " " << gembed_loss_name(loss) << " "
                    << gembed_sampler_name(sampler);
            }
}

TEST_P(CpuTraining, OneThreadRepeatsItselfAndTheSeedMatters) {
    const Graph graph = ReadBundled("data/karate.tsv", false);
    const auto rows = [&](uint64_t seed) {
        gembed_train_options options = DefaultOptions();
        options.threads = 1;
        options.epochs = 300;
        options.seed = seed;
        const Model model = Train(graph, options);
        return std::vector<float>(model->rows, model->rows + size_t(34) * 10);
    };
    EXPECT_EQ(rows(1), rows(1));
    EXPECT_NE(rows(1), rows(2));
}

TEST_P(CpuTraining, ACompleteGraphTrainsWithANoteOrIsRefusedByTheSimpleSampler) {
    const Graph graph = ReadBundled("tests/cases/triangle.txt", false);
    std::string notes;
    const gembed_monitor monitor = {
        sizeof monitor, &notes, [](void *user, const char *line) { *(std::string *)user += line; }, nullptr};
    gembed_train_options options = DefaultOptions();
    options.negatives = 50;
    gembed_model *model = nullptr;
    gembed_error err;
    ASSERT_EQ(gembed_train(graph.get(), &options, &monitor, &model, nullptr, &err), GEMBED_OK);
    ExpectWithinRadius({model, gembed_model_free});
    EXPECT_THAT(notes, HasSubstr("no true negative"));
    options.sampler = GEMBED_SAMPLER_SIMPLE;
    EXPECT_EQ(gembed_train(graph.get(), &options, nullptr, &model, nullptr, &err), GEMBED_ERROR_INPUT);
    EXPECT_THAT(err.message, HasSubstr("--noise-neg"));
}

TEST_P(CpuTraining, EdgesTooLightToBeDrawnGetAWarning) {
    for (double heavy : {50, 5000}) {
        std::string notes;
        const gembed_monitor monitor = {sizeof monitor, &notes,
                                        [](void *user, const char *line) { *(std::string *)user += line; },
                                        nullptr};
        const Graph graph = MakeGraph(4, {{0, 1, heavy}, {1, 2, 2}, {2, 3, 2}}, false);
        gembed_model *model = nullptr;
        ASSERT_EQ(gembed_train(graph.get(), nullptr, &monitor, &model, nullptr, nullptr), GEMBED_OK);
        gembed_model_free(model);
        EXPECT_EQ(notes.find("67% of the edges") != std::string::npos, heavy > 50) << notes;
    }
}

TEST_P(CpuTraining, DivergenceAndCancellationGiveNoModel) {
    const Graph graph = ReadBundled("data/karate.tsv", false);
    const gembed_monitor cancelling = {sizeof cancelling, nullptr, nullptr,
                                       [](void *, const gembed_progress *) { return false; }};
    gembed_train_options options = DefaultOptions();
    gembed_model *model = nullptr;
    EXPECT_EQ(gembed_train(graph.get(), &options, &cancelling, &model, nullptr, nullptr), GEMBED_CANCELLED);
    EXPECT_EQ(model, nullptr);
    options.space = GEMBED_SPACE_INNER;
    options.radius = INFINITY;
    options.learning_rate = 1e3;
    EXPECT_EQ(gembed_train(graph.get(), &options, nullptr, &model, nullptr, nullptr), GEMBED_ERROR_DIVERGED);
    EXPECT_EQ(model, nullptr);
}

TEST_ON(CpuTraining, "cpu");

TEST(TrainOptions, ContradictionsAndLimitsAreRefusedByName) {
    using Options = gembed_train_options;
    const std::pair<const char *, void (*)(Options &)> cases[] = {
        {"--dim", [](Options &o) { o.dim = 1025; }},
        {"--dim", [](Options &o) { o.dim = 0; }},
        {"--negatives", [](Options &o) { o.negatives = 1025; }},
        {"--hard-negatives", [](Options &o) { o.hard_negatives = 16; }},
        {"at most 16", [](Options &o) { o.radius = INFINITY; }},
        {"--radius", [](Options &o) { o.radius = 0; }},
        {"--lr", [](Options &o) { o.learning_rate = -1; }},
        {"--samples", [](Options &o) { o.fixed_samples = 9, o.sampler = GEMBED_SAMPLER_AUTO; }},
        {"--positives", [](Options &o) { o.positives = 2, o.sampler = GEMBED_SAMPLER_SIMPLE; }},
        {"--threshold", [](Options &o) { o.threshold = 1; }},
        {"--alpha", [](Options &o) { o.alpha = 1; }},
        {"--noise-pos", [](Options &o) { o.noise_positive = 0.1; }},
        {"--noise-neg", [](Options &o) { o.noise_negative = 0.1, o.sampler = GEMBED_SAMPLER_SKIPGRAM; }},
        {"--freeze", [](Options &o) { o.freeze = true; }},
        {"--threads", [](Options &o) { o.threads = 0; }},
        {"--device", [](Options &o) { o.device = "cuda:x"; }}};
    for (const auto &[named, spoil] : cases) {
        Options options = DefaultOptions();
        spoil(options);
        gembed_error err = {};
        EXPECT_EQ(gembed_train_options_check(&options, &err), GEMBED_ERROR_ARGUMENT) << named;
        EXPECT_THAT(err.message, HasSubstr(named));
    }
}

} // namespace training_test
