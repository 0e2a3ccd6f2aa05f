// Training from an earlier model.
#include "backends/harness.h"
#include "backends/reference.h"

namespace warm_start_test {

class WarmStart : public OnBackend {};

std::vector<float> RowsOf(const Model &model, uint32_t first, uint32_t end) {
    return {model_row(model.get(), first), model_row(model.get(), end)};
}

TEST_P(WarmStart, FrozenNodesAndThoseWithoutEdgesKeepTheirBits) {
    const Graph graph = MakeGraph(33, {{30, 2}, {31, 30}, {32, 5}, {32, 2}, {2, 3}}, true);
    for (gembed_space space : kAllSpaces)
        for (gembed_sampler sampler : kSamplers)
            for (bool freeze : {false, true}) {
                gembed_train_options options = DefaultOptions();
                options.space = space;
                options.sampler = sampler;
                options.dim = sampler == GEMBED_SAMPLER_AUTO ? 5 : 20;
                options.negatives = 3;
                options.epochs = 10;
                const Model earlier = CrowdedModel(space, options.dim, 30, 1);
                options.init = earlier.get();
                options.freeze = freeze;
                gembed_train_report report = {};
                report.struct_size = sizeof report;
                const Model model = Train(graph, options, &report);
                EXPECT_EQ(RowsOf(model, 6, 30), RowsOf(earlier, 6, 30));
                EXPECT_EQ(RowsOf(model, 2, 6) == RowsOf(earlier, 2, 6), freeze);
                EXPECT_TRUE(!model->lambda || std::equal(model->lambda, model->lambda + options.dim,
                                                         earlier->lambda) == freeze);
                EXPECT_EQ(report.new_nodes, 3U);
                EXPECT_EQ(report.fixed_nodes, freeze ? 30U : 27U);
            }
}

TEST_P(WarmStart, ANewNodeStartsBesideItsMostParticularNeighbour) {
    const Graph graph = MakeGraph(13, {{1, 0}, {2, 0}, {10, 0}, {10, 4}, {11, 10}}, true);
    for (gembed_space space : kSpaces) {
        const Model earlier = CrowdedModel(space, 10, 10, 1);
        gembed_train_options options = DefaultOptions();
        options.space = space;
        options.init = earlier.get();
        options.epochs = 1e-9;
        options.learning_rate = 1e-12;
        const Model model = Train(graph, options);
        const Space reference = {space, model->width};
        const std::vector<Point> points = reference.FromRows(RowsOf(model, 0, 13));
        EXPECT_NEAR(reference.Gap(points[10], points[4]), 0.1, 0.04) << gembed_space_name(space);
        EXPECT_NEAR(reference.Gap(points[11], points[10]), 0.1, 0.04) << gembed_space_name(space);
    }
}

TEST_ON_EVERY_DEVICE(WarmStart);

} // namespace warm_start_test
