// Risks and certificates on each device, against reference values, brute force and repeated trials.
#include "backends/reference.h"
#include "backends/theory_values.h"

extern "C" {
#include "data/graph.h"
#include "theory/risk_evaluator.h"
}

namespace risk_test {

double Item(const json_t *array, size_t index) {
    return json_number_value(json_array_get(array, index));
}

class Risk : public OnBackend {
protected:
    gembed_bound_options Request(const gembed_train_options *setting) const {
        gembed_bound_options options;
        gembed_bound_options_init(&options, sizeof options);
        options.setting = setting;
        options.device = Device();
        return options;
    }

    static gembed_risk Measure(const Model &model, const Graph &graph, const gembed_bound_options &options,
                               uint64_t fresh) {
        gembed_risk risk = {};
        risk.struct_size = sizeof risk;
        gembed_error err;
        Require(gembed_measure_risk(model.get(), graph.get(), &options, fresh, nullptr, &risk, &err), err);
        return risk;
    }

    // From rows in double precision, which a model cannot hold.
    double ExactRisk(const Graph &graph, const std::vector<double> &rows,
                     const gembed_bound_options &options) const {
        theory_setting setting;
        device on;
        risk_evaluator opened;
        gembed_error err;
        double risk = 0;
        Require(theory_setting_resolve(&options, &graph->info, &setting, &err), err);
        Require(device_choose(Device(), 1, false, nullptr, &on, &err), err);
        Require(risk_evaluator_open(&opened, graph.get(), rows.data(), false, &setting, &on, nullptr, &err),
                err);
        Require(exact_risk(&opened, &risk, &err), err);
        risk_evaluator_close(&opened);
        return risk;
    }
};

std::vector<double> RowsFromPlane(const json_t *points, gembed_space space) {
    std::vector<double> rows;
    for (size_t node = 0; node < json_array_size(points); node++) {
        const double x = Item(json_array_get(points, node), 0), y = Item(json_array_get(points, node), 1);
        const double height = 1 / (std::sqrt(1 + x * x + y * y) - x);
        if (space == GEMBED_SPACE_SPHERE) rows.push_back(std::sqrt(1 - x * x - y * y));
        rows.push_back(space == GEMBED_SPACE_HYPERBOLIC ? height : x);
        rows.push_back(space == GEMBED_SPACE_HYPERBOLIC ? height * y : y);
    }
    return rows;
}

TEST_P(Risk, ExactValuesMatchTheReference) {
    const Json all = ReferenceValues();
    const json_t *section = json_object_get(all.get(), "exact_risk"),
                 *defaults = json_object_get(section, "defaults");
    const json_t *rows = json_object_get(section, "rows");
    const Graph graph = ReferenceGraph(json_object_get(json_object_get(all.get(), "graphs"), "weighted5"));
    ASSERT_EQ(json_array_size(rows), 8U);
    for (size_t i = 0; i < json_array_size(rows); i++)
        for (int32_t loss = 0; loss <= 5; loss++) {
            const json_t *row = json_array_get(rows, i);
            gembed_train_options setting = Paper(GEMBED_SPACE_EUCLIDEAN);
            setting.space = gembed_space(Named(gembed_space_name, row, "space"));
            setting.sampler = gembed_sampler(Named(gembed_sampler_name, row, "sampler"));
            setting.dim = 2;
            setting.loss = loss < 5 ? kLosses[loss] : GEMBED_LOSS_RAMP;
            setting.temperature = Number(defaults, "t");
            if (setting.loss != GEMBED_LOSS_SOFTMAX) setting.threshold = Number(defaults, "theta");
            setting.negatives = int32_t(Number(defaults, "k_neg"));
            setting.noise_positive = Number(defaults, "noise_pos");
            if (setting.sampler == GEMBED_SAMPLER_SIMPLE)
                setting.noise_negative = Number(defaults, "noise_neg");
            else
                setting.alpha = Number(defaults, "alpha");
            gembed_bound_options options = Request(&setting);
            options.zero_one = loss == 5;
            const double expected = Number(row, loss < 5 ? gembed_loss_name(setting.loss) : "zero_one");
            EXPECT_NEAR(ExactRisk(graph,
                                  RowsFromPlane(json_object_get(section, "plane_points"), setting.space),
                                  options),
                        expected, 1e-9 * expected)
                << "row " << i << ", loss " << loss;
        }
}

TEST_P(Risk, TheEmpiricalRiskIsTheLossOfTheSequencesThatWereTrainedOn) {
    const Graph graph = RandomGraph(30, 70, true, true, 1);
    uint32_t variant = 0;
    for (gembed_sampler sampler : {GEMBED_SAMPLER_SIMPLE, GEMBED_SAMPLER_SKIPGRAM})
        for (gembed_loss kind : kLosses) {
            gembed_train_options options = DefaultOptions();
            options.space = kSpaces[++variant % 4];
            options.sampler = sampler;
            options.loss = kind;
            options.negatives = 3;
            options.noise_positive = 0.01;
            options.fixed_samples = 60;
            options.epochs = 5;
            options.seed = variant;
            const Model model = Train(graph, options);
            const gembed_train_options &used = model->options;
            const std::vector<float> rows(model->rows, model->rows + size_t(30) * model->width);
            const Steps pass = Take(Problem(graph, options), rows, 0, 60);
            const Loss loss = {kind, used.power == 2,         used.threshold, used.temperature,
                               1,    std::vector<Exact>(4, 1)};
            Exact sum = 0;
            std::vector<Exact> distances;
            for (const node_pair &pair : pass.slots) {
                distances.push_back(StoredDistance(used.space, model->width,
                                                   model_row(model.get(), pair.source),
                                                   model_row(model.get(), pair.target)));
                if (distances.size() < 4) continue;
                sum += loss.Of(distances);
                distances.clear();
            }
            gembed_train_options reseeded = used;
            reseeded.seed++; // which changes only the fresh sequences
            const gembed_risk risk = Measure(model, graph, Request(&reseeded), 10);
            EXPECT_NEAR(risk.empirical_risk, sum / 60, 1e-5 * (1 + sum / 60)) << variant;
            EXPECT_EQ(risk.training_samples, 60U);
            EXPECT_EQ(risk.gap, risk.expected_risk - risk.empirical_risk);
        }
}

TEST_P(Risk, TheSampleIsReplayedOnlyAgainstItsOwnGraphInAnyLineOrder) {
    const ScratchFolder folder;
    const auto read = [&](const std::string &text) {
        gembed_graph *graph = nullptr;
        gembed_error err;
        Require(gembed_graph_read(folder.Write("g", text).c_str(), nullptr, nullptr, &graph, &err), err);
        return Graph(graph, gembed_graph_free);
    };
    gembed_train_options options = DefaultOptions();
    options.fixed_samples = 20;
    options.epochs = 2;
    const Model model = Train(read("a b\nb c\nc d\n"), options);
    const auto empirical = [&](const std::string &text) {
        return Measure(model, read(text), Request(nullptr), 10).empirical_risk;
    };
    EXPECT_EQ(empirical("d c\nb a\nb c\n"), empirical("a b\nb c\nc d\n"));
    EXPECT_TRUE(std::isnan(empirical("a b\nb c\nb d\n")));
    EXPECT_THROW(empirical("a b\nb e\n"), std::runtime_error);
}

TEST_P(Risk, TheCertificateCoversTheExactRiskAsOftenAsItPromises) {
    const Graph graph = RandomGraph(12, 20, false, true, 1);
    const Model model = CrowdedModel(GEMBED_SPACE_EUCLIDEAN, 2, 12, 1);
    const std::vector<float> rows = RandomRows({GEMBED_SPACE_EUCLIDEAN, 2}, 12, 0, 1, 1);
    std::copy(rows.begin(), rows.end(), model->rows);
    for (gembed_loss loss : {GEMBED_LOSS_RAMP, GEMBED_LOSS_HINGE, GEMBED_LOSS_SOFTMAX}) {
        gembed_train_options setting = Paper(GEMBED_SPACE_EUCLIDEAN);
        setting.loss = loss;
        setting.sampler = loss == GEMBED_LOSS_RAMP ? GEMBED_SAMPLER_SIMPLE : GEMBED_SAMPLER_SKIPGRAM;
        setting.temperature = 0.3;
        setting.noise_positive = 0.1;
        if (loss != GEMBED_LOSS_SOFTMAX) setting.threshold = 0.5;
        gembed_bound_options options = Request(&setting);
        options.delta = 0.2;
        const int trials = IsSimulator() ? 40 : 400;
        int misses = 0, estimates_below = 0;
        for (setting.seed = 0; setting.seed < uint64_t(trials); setting.seed++) {
            const gembed_risk risk = Measure(model, graph, options, 200);
            ASSERT_TRUE(risk.expected_is_exact);
            misses += risk.risk_upper < risk.expected_risk;
            estimates_below += risk.risk_estimate < risk.expected_risk;
        }
        EXPECT_LE(misses, options.delta * trials) << gembed_loss_name(loss);
        EXPECT_NEAR(estimates_below, trials / 2.0, 2 * std::sqrt(trials))
            << "the estimate alone would miss half the time";
    }
}

// A sample too small to connect the graph has an exact minimiser that is right on no more than its own pairs.
TEST_P(Risk, TwoCliquesBreakThePublishedBoundAndKeepTheCorrectedOne) {
    std::vector<Edge> edges;
    for (uint32_t a = 0; a < 1000; a++)
        for (uint32_t b = a + 2; b < 1000; b += 2) edges.push_back({a, b});
    const Graph graph = MakeGraph(1000, edges, false);
    gembed_train_options setting = Paper(GEMBED_SPACE_EUCLIDEAN);
    setting.dim = 1;
    setting.radius = setting.temperature = setting.epochs = 1;
    setting.threshold = 2;
    setting.fixed_samples = 250;
    gembed_bound_options options = Request(&setting);
    options.delta = 0.1;
    const Model model = Train(graph, setting);

    std::vector<uint32_t> component(1000);
    std::iota(component.begin(), component.end(), 0);
    for (const node_pair &pair : Take(Problem(graph, setting), std::vector<float>(1000), 0, 250).slots) {
        const uint32_t from = component[pair.source], to = component[pair.target];
        std::replace(component.begin(), component.end(), from, to);
    }
    for (uint32_t node = 0; node < 1000; node++)
        model->rows[node] = (node + scramble(component[node])) % 2 ? 1 : -1;
    const gembed_risk minimiser = Measure(model, graph, options, 10);
    for (uint32_t node = 0; node < 1000; node++) model->rows[node] = node % 2 ? 1 : -1;
    ASSERT_EQ(Measure(model, graph, options, 10).expected_risk, 0); // so the minimiser's risk is all excess
    ASSERT_EQ(minimiser.empirical_risk, 0);
    ASSERT_TRUE(minimiser.expected_is_exact);

    gembed_bounds bounds = {};
    bounds.struct_size = sizeof bounds;
    gembed_error err;

    Require(gembed_bound(graph.get(), &options, nullptr, &bounds, &err), err);
    EXPECT_NEAR(bounds.published.value, 0.801, 0.001);
    EXPECT_GT(minimiser.expected_risk, bounds.published.value + 0.1);
    EXPECT_LT(minimiser.expected_risk, bounds.corrected.value);
}

TEST_P(Risk, AModelOutsideTheTheoryIsJudgedByItsErrorsOnItsOwnLinkScores) {
    constexpr uint32_t kNodes = 12;
    for (gembed_space space : kAllSpaces) {
        const Graph graph = RandomGraph(kNodes, 25, space % 2, false, 1);
        const Model model = CrowdedModel(space, 3, kNodes + 2, 1);
        model->options.sampler = GEMBED_SAMPLER_SKIPGRAM, model->options.alpha = 0.75;
        model->info.samples = 100, model->info.graph_checksum = arcs_checksum(&graph->arcs);
        if (space == GEMBED_SPACE_EUCLIDEAN)
            model->options.window = 3;
        else
            AddContext(model, 2);
        const gembed_risk risk = Measure(model, graph, Request(nullptr), 4000);
        double errors[2] = {}, pairs[2] = {};
        const adjacency &arcs = graph->arcs;
        for (uint32_t source = 0; source < kNodes; source++)
            for (uint32_t target = 0; target < kNodes; target++) {
                if (source == target) continue;
                const bool linked = std::count(arcs.targets + arcs.offsets[source],
                                               arcs.targets + arcs.offsets[source + 1], target);
                errors[linked] +=
                    linked != (gembed_model_dissimilarity(model.get(), source, target) < risk.threshold);
                pairs[linked]++;
            }
        EXPECT_NEAR(risk.expected_risk, errors[0] / pairs[0] + errors[1] / pairs[1], 1e-12) << space;
        EXPECT_NEAR(risk.risk_estimate, risk.expected_risk, 0.05) << space;
        gembed_train_options own_sampler = DefaultOptions();
        own_sampler.space = space, own_sampler.sampler = GEMBED_SAMPLER_SKIPGRAM;
        EXPECT_EQ(Measure(model, graph, Request(&own_sampler), 10).training_samples, 0U);
    }
}

TEST_ON_EVERY_DEVICE(Risk);

TEST(BoundSetting, RefusesWhatTheTheoryLacks) {
    const Graph graph = RandomGraph(9, 12, false, false, 1);
    const std::pair<void (*)(gembed_train_options &), const char *> cases[] = {
        {[](gembed_train_options &o) { o.context = true; }, "take --context:"},
        {[](gembed_train_options &o) { o.window = 2; }, "take --window:"},
        {[](gembed_train_options &o) { o.p = 2; }, "take --p:"},
        {[](gembed_train_options &o) { o.q = 0.5; }, "take --q:"},
        {[](gembed_train_options &o) { o.negative_weight = 5; }, "take --negative-weight:"},
        {[](gembed_train_options &o) { o.preset = GEMBED_PRESET_LINE; }, "take --preset:"}};
    for (const auto &[change, message] : cases) {
        gembed_train_options setting = Paper(GEMBED_SPACE_INNER);
        change(setting);
        gembed_bound_options options;
        gembed_bound_options_init(&options, sizeof options);
        options.setting = &setting;
        gembed_error err;
        EXPECT_EQ(gembed_bound(graph.get(), &options, nullptr, nullptr, &err), GEMBED_ERROR_ARGUMENT);
        EXPECT_THAT(err.message, testing::HasSubstr(message));
    }
}

class DefaultRisk : public Risk {};

TEST_P(DefaultRisk, CertifiesTheMammalsErrorRateClosely) {
    const Graph graph = ReadBundled("data/mammals.tsv", true);
    gembed_train_options options = DefaultOptions();
    options.epochs = 20;
    const gembed_risk risk = Measure(Train(graph, options), graph, Request(nullptr), 0);
    EXPECT_TRUE(std::isnan(risk.empirical_risk));
    EXPECT_LT(risk.expected_risk, 0.05);
    EXPECT_GE(risk.risk_upper, risk.expected_risk);
    EXPECT_LE(risk.risk_upper, risk.expected_risk + 0.005);
}

TEST_ON(DefaultRisk, "cpu", "gpu");

TEST(Certificate, MatchesTheReference) {
    const Json all = ReferenceValues();
    const json_t *rows = json_object_get(all.get(), "held_out_certificate");
    ASSERT_EQ(json_array_size(rows), 3U);
    for (size_t i = 0; i < json_array_size(rows); i++) {
        const json_t *row = json_array_get(rows, i);
        const double count = Number(row, "samples"), delta = Number(row, "delta");
        const moments seen = {count, Number(row, "mean"), Number(row, "sample_variance") * (count - 1)};
        const interval range = {Number(row, "loss_min"), Number(row, "loss_max")};
        EXPECT_NEAR(upper_by_relative_entropy(seen, range, delta) / Number(row, "kl"), 1, 1e-9);
        EXPECT_NEAR(upper_by_bernstein(seen, range, delta) / Number(row, "bernstein"), 1, 1e-9);
    }
}

} // namespace risk_test
