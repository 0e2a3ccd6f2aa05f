// Many samples in flight on a GPU: steps that meet all count, and a hub's are damped.
#include "backends/harness.h"
#include "backends/reference.h"
#include "common/contention.h"

extern "C" {
#include "backend/cpu/cpu_backend.h"
}

namespace contention_test {

struct Job {
    gembed_space space;
    gembed_sampler sampler;
    int32_t dim, negatives;
};

// One for each way in which a kernel writes.
constexpr Job kJobs[] = {{GEMBED_SPACE_HYPERBOLIC, GEMBED_SAMPLER_AUTO, 10, 15},
                         {GEMBED_SPACE_HYPERBOLIC, GEMBED_SAMPLER_AUTO, 100, 15},
                         {GEMBED_SPACE_EUCLIDEAN, GEMBED_SAMPLER_AUTO, 40, 15},
                         {GEMBED_SPACE_HYPERBOLIC, GEMBED_SAMPLER_SKIPGRAM, 128, 1},
                         {GEMBED_SPACE_INNER, GEMBED_SAMPLER_SKIPGRAM, 128, 1},
                         {GEMBED_SPACE_HYPERBOLIC, GEMBED_SAMPLER_SKIPGRAM, 10, 3},
                         {GEMBED_SPACE_EUCLIDEAN, GEMBED_SAMPLER_SIMPLE, 20, 2}};

gembed_train_options OptionsFor(Job job) {
    gembed_train_options options = DefaultOptions();
    if (job.space == GEMBED_SPACE_INNER) gembed_train_options_preset(&options, GEMBED_PRESET_LINE);
    options.context = false;
    options.space = job.space;
    options.sampler = job.sampler;
    options.dim = job.dim;
    options.negatives = job.negatives;
    options.hard_negatives = 0;
    return options;
}

Graph Star(uint32_t nodes) {
    std::vector<Edge> edges;
    for (uint32_t node = 1; node < nodes; node++) edges.push_back({node, 0});
    return MakeGraph(nodes, edges, true);
}

double MeanDamping(double load) {
    return load <= 1 ? 1 : std::min(1.0, (1 + load / (load + 16)) / load);
}

// So short that their order hardly matters, and the CPU gives their sum.
class Contention : public OnBackend {
protected:
    void TakeShortSteps(Job job, const Graph &graph, uint32_t in_flight, uint64_t count) {
        gembed_train_options options = OptionsFor(job);
        options.learning_rate = 1e-4;
        options.temperature = 1;
        options.epochs = 1000;
        if (job.space == GEMBED_SPACE_INNER) options.negative_weight = 1e-3; // or they cancel a hub's pulls
        Problem problem(graph, options);
        problem.plan.job.min_strength = 0;
        problem.plan.job.load_weight = 1; // as at a usual rate
        const Space space = {job.space, problem.plan.job.width};
        std::mt19937 random(1);
        const Point centre = space.RandomAt(space.Origin(), 1, random);
        rows_.clear();
        for (uint32_t node = 0; node < graph->names.count; node++)
            space.AppendRow(space.RandomAt(node ? centre : space.Origin(), 0.3, random), rows_);
        const uint64_t first = problem.plan.steps / 4 / 64 * 64;
        actual_ = Take(problem, rows_, first, count, in_flight).rows;
        expected_ = TakeSteps(cpu_backend, problem, rows_, first, count, 1).rows;
    }

    // How far the first numbers moved along the CPU's move, as a share of it.
    double ShareOfTheMove(size_t numbers) const {
        double along = 0, whole = 0;
        for (size_t i = 0; i < numbers; i++) {
            along += double(actual_[i] - rows_[i]) * (expected_[i] - rows_[i]);
            whole += std::pow(double(expected_[i] - rows_[i]), 2);
        }
        return along / whole;
    }

    std::vector<float> rows_, actual_, expected_;
};

TEST_P(Contention, NoStepIsLostWhereSamplesOftenMeet) {
    std::vector<Edge> ring;
    for (uint32_t node = 0; node < 96; node++) ring.push_back({node, (node + 1) % 96});
    for (const Job &job : kJobs) {
        TakeShortSteps(job, MakeGraph(96, ring, false), 6, 400);
        EXPECT_NEAR(ShareOfTheMove(rows_.size()), 1, 0.01) << job.sampler << " " << job.dim;
    }
}

TEST_P(Contention, AHubKeepsOneOrTwoWholeStepsInFlight) {
    for (const Job &job : kJobs) {
        if (job.sampler == GEMBED_SAMPLER_SKIPGRAM && job.space != GEMBED_SPACE_INNER) continue; // all cancel
        for (uint32_t in_flight : {6, 30}) { // shortened, and then dropped too
            TakeShortSteps(job, Star(4000), in_flight, 480);
            // Under `auto` it is also the 7 popular negatives, which are counted though masked.
            const double load = in_flight * (job.sampler == GEMBED_SAMPLER_AUTO ? 1 + 7.0 / 15 : 1);
            EXPECT_NEAR(ShareOfTheMove(size_t(job.dim)), MeanDamping(load), 0.2 * MeanDamping(load))
                << job.sampler << " " << job.dim << " " << in_flight;
        }
    }
}

TEST_P(Contention, FarMoreSamplesThanNodesLeaveEveryRowFinite) {
    const Graph graphs[] = {Star(5), ReadBundled("data/karate.tsv", false)};
    uint32_t variant = 0;
    for (const Graph &graph : graphs)
        for (const Job &job : kJobs) {
            gembed_train_options options = OptionsFor(job);
            options.in_flight = 100000;
            options.epochs = (IsSimulator() ? 600.0 : 1e6) / double(graph->info.edges);
            if (job.space != GEMBED_SPACE_INNER) {
                options.learning_rate = 10;
                options.loss = kLosses[++variant % 2];
                if (variant % 3 == 0) options.radius = 0.5;
            }
            const Model model = Train(graph, options);
            EXPECT_THAT(
                std::vector<float>(model->rows, model->rows + size_t(model->names.count) * model->width),
                testing::Each(testing::Truly([](float x) { return std::isfinite(x); })));
        }
}

TEST_ON(Contention, "simulator", "gpu");

TEST(HubDamping, ItHasItsMeanAndNoStepIsVeryShort) {
    for (float load : {0.0f, 0.9f, 1.9f, 3.0f, 8.0f, 50.0f, 700.0f}) {
        double sum = 0;
        for (uint64_t step = 0; step < 100000; step++) {
            const float damping = hub_damping(load, damping_chance((uint64_t(5) << 32) + step));
            ASSERT_TRUE(damping == 0 || (damping >= MIN_DAMPING && damping <= 1)) << damping;
            sum += damping;
        }
        const double mean = MeanDamping(load);
        EXPECT_NEAR(sum / 100000, mean, 0.01 * mean) << load;
    }
}

TEST(DampedConcurrency, IsRaisedOnlyWhereItWasFoundSafe) {
    const Graph graph = RandomGraph(6400, 20000, false, false, 1),
                small = RandomGraph(640, 2000, false, false, 1);
    const auto in_flight = [&](void (*change)(gembed_train_options &), const Graph *other = nullptr) {
        gembed_train_options options = DefaultOptions();
        change(options);
        const Problem problem(other ? *other : graph, options);
        return train_plan_damped_concurrency(&problem.plan, problem.plan.size.nodes);
    };
    EXPECT_EQ(in_flight([](auto &) {}), 1600U);
    EXPECT_EQ(in_flight([](auto &o) { gembed_train_options_preset(&o, GEMBED_PRESET_DEEPWALK); }), 1600U);
    EXPECT_EQ(in_flight([](auto &o) { o.space = GEMBED_SPACE_INNER; }), 400U);
    EXPECT_EQ(in_flight([](auto &o) { o.space = GEMBED_SPACE_SPHERE; }), 200U);
    EXPECT_EQ(in_flight([](auto &o) { o.loss = GEMBED_LOSS_LOGISTIC; }), 200U);
    EXPECT_EQ(in_flight([](auto &o) { o.learning_rate = 3; }), 200U);
    EXPECT_EQ(in_flight([](auto &o) { o.epochs = 3; }), 200U);
    EXPECT_EQ(in_flight([](auto &) {}, &small), 20U);
}

} // namespace contention_test
