// The CUDA kernels for common jobs, against the CPU and the general kernel.
#include "backends/harness.h"
#include "backends/reference.h"

extern "C" {
#include "backend/cpu/cpu_backend.h"
}

namespace specialised_test {

class SpecialisedKernels : public OnBackend {
protected:
    // On so few nodes, most samples have a row twice; on more, shared negatives get to stay in registers.
    void ExpectTheCpusSteps(gembed_train_options options, uint32_t nodes, uint64_t first, uint64_t count) {
        SCOPED_TRACE(testing::Message()
                     << gembed_space_name(options.space) << " " << options.dim << ", seed " << options.seed);
        const Graph graph = RandomGraph(nodes, 3 * nodes, options.seed % 2, options.seed % 3 == 0, 1);
        options.epochs = 3000.0 / nodes;
        const Problem problem(graph, options);
        const auto rows = RowsFor(problem, nodes);
        first += problem.plan.late_step - 20; // across the switch to hard negatives
        const Steps expected = TakeSteps(cpu_backend, problem, rows, first, count, 1);
        const Steps actual = Take(problem, rows, first, count);
        ExpectSameSlots(actual, expected);
        EXPECT_NEAR(actual.loss, expected.loss, 1e-4 * expected.loss);
        EXPECT_EQ(actual.rows_written, expected.rows_written);
        EXPECT_NE(actual.rows, rows);
        for (size_t i = 0; i < rows.size(); i++) ASSERT_NEAR(actual.rows[i], expected.rows[i], 2e-4) << i;
    }

    static std::vector<float> RowsFor(const Problem &problem, uint32_t nodes) {
        const gembed_train_options &options = problem.plan.options;
        return RandomRows({options.space, problem.plan.job.width}, nodes * (1 + options.context), 0.5, 1.39,
                          uint32_t(options.seed));
    }

    static gembed_train_options Gentle(gembed_space space, int32_t dim, uint64_t seed) {
        gembed_train_options options = DefaultOptions();
        options.space = space;
        options.dim = dim;
        options.radius = 1.4;
        options.temperature = 1;
        options.learning_rate = 0.05;
        options.seed = seed;
        return options;
    }

    static gembed_train_options Preset(gembed_preset preset, int32_t dim, uint64_t seed) {
        gembed_train_options options = DefaultOptions();
        gembed_train_options_preset(&options, preset);
        options.dim = dim;
        options.seed = seed;
        return options;
    }

    // The most samples that the device holds, which differs from kernel to kernel.
    uint32_t Capacity(const Problem &problem, const char *kernels) {
        environment_.Set("GEMBED_CUDA_KERNELS", kernels);
        std::vector<float> rows = RowsFor(problem, problem.plan.size.nodes);
        device_settings settings = {0, 1, UINT32_MAX};
        gembed_error err;
        void *trainer = nullptr;
        const train_memory memory = MemoryOf(problem.plan.job, rows.data());
        const gembed_status status =
            backend_->train_open(&settings, &problem.plan.job, &memory, &trainer, &err);
        backend_->train_close(trainer);
        Require(status, err);
        return settings.in_flight;
    }
};

TEST_P(SpecialisedKernels, TheAutoSamplerStepsAsTheCpuDoes) {
    uint64_t seed = 0;
    for (gembed_space space : kSpaces)
        for (int32_t dim : {2, 7, 10, 13, 15, 17, 63, 65, 127}) {
            gembed_train_options options = Gentle(space, dim, ++seed);
            options.negatives = seed % 4 ? 15 : 8 + int32_t(seed % 7);
            options.loss = seed % 5 ? GEMBED_LOSS_SOFTMAX : GEMBED_LOSS_LOGISTIC;
            options.power = 1 + (seed % 7 == 0);
            options.context = seed % 8 == 2;
            if (seed % 6 == 4) options.window = 3;
            if (seed % 6 == 1) options.hard_negatives = 8;
            ExpectTheCpusSteps(options, seed % 2 ? 24 : 150, 0, 60);
        }
}

TEST_P(SpecialisedKernels, SkipgramStepsAsTheCpuDoes) {
    uint64_t seed = 0;
    for (gembed_space space : kSpaces)
        for (int32_t dim : {17, 30, 64, 101, 127}) {
            gembed_train_options options = Gentle(space, dim, ++seed);
            options.sampler = GEMBED_SAMPLER_SKIPGRAM;
            options.negatives = 1;
            options.loss = kLosses[seed % 3];
            options.context = seed % 4 == 0;
            options.shared_negatives = seed % 3 ? 1 : 4;
            if (seed % 5 == 0) options.window = 3;
            ExpectTheCpusSteps(options, seed % 2 ? 6 : 60, seed, 70);
        }
}

TEST_P(SpecialisedKernels, ThePresetsStepAsTheCpuDoesWhereverARangeStarts) {
    uint64_t seed = 0;
    for (gembed_preset preset : {GEMBED_PRESET_LINE, GEMBED_PRESET_NODE2VEC})
        for (int32_t negatives : {1, 5})
            for (int32_t shared : {1, 8, 64})
                for (bool context : {false, true}) {
                    seed++;
                    gembed_train_options options = Preset(preset, seed % 3 ? 128 : 40, seed);
                    options.negatives = negatives;
                    options.shared_negatives = shared;
                    options.context = context;
                    ExpectTheCpusSteps(options, negatives == 1 ? 12 : 80, seed, 100);
                }
}

TEST_P(SpecialisedKernels, EverySampleIsTakenOnceAtAnyConcurrency) {
    const Graph graph = RandomGraph(200, 900, false, true, 2);
    for (gembed_train_options options :
         {Gentle(GEMBED_SPACE_HYPERBOLIC, 10, 1), Gentle(GEMBED_SPACE_INNER, 40, 2),
          Gentle(GEMBED_SPACE_SPHERE, 100, 3), Preset(GEMBED_PRESET_DEEPWALK, 128, 4)})
        for (uint32_t in_flight : {2, 3, 37}) {
            options.epochs = 1e8;
            options.learning_rate = 1e-9; // so that the order does not matter to the loss
            const Problem problem(graph, options);
            const auto rows = RowsFor(problem, 200);
            const uint64_t first = (uint64_t(9) << 32) - 5, count = 133;
            const Steps actual = Take(problem, rows, first, count, in_flight),
                        expected = TakeSteps(cpu_backend, problem, rows, first, count, 1);
            ExpectSameSlots(actual, expected);
            EXPECT_NEAR(actual.loss, expected.loss, 1e-4 * expected.loss);
            EXPECT_EQ(actual.rows_written, expected.rows_written);
        }
}

TEST_P(SpecialisedKernels, TheGeneralKernelCanBeChosenInTheirPlace) {
    const Graph graph = RandomGraph(20, 40, false, false, 1);
    const Problem problem(graph, Gentle(GEMBED_SPACE_HYPERBOLIC, 40, 1));
    if (IsSimulator()) { // some cards hold as many samples with either
        EXPECT_NE(Capacity(problem, "specialised"), Capacity(problem, "general"));
    }
    environment_.Set("GEMBED_CUDA_KERNELS", "general");
    ExpectTheCpusSteps(Gentle(GEMBED_SPACE_HYPERBOLIC, 10, 1), 24, 0, 60);
    ExpectTheCpusSteps(Preset(GEMBED_PRESET_LINE, 128, 2), 24, 0, 60);
    EXPECT_THAT([&] { Capacity(problem, "generic"); },
                testing::ThrowsMessage<std::runtime_error>(testing::HasSubstr("specialised or general")));
}

TEST_ON(SpecialisedKernels, "simulator", "gpu");

} // namespace specialised_test
