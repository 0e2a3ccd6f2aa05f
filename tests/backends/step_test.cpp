// One step of each back end against the reference, which gets its gradients by finite differences.
#include "backends/harness.h"
#include "backends/reference.h"
#include "common/losses.h"
#include "common/spaces.h"

namespace step_test {

class OneStep : public OnBackend {};

// A sample as it was drawn, with what the reference needs to repeat its step.
struct Drawn {
    Drawn(const Problem &problem, uint64_t step, const Steps &taken)
        : space{problem.plan.job.space, problem.plan.job.width}, options(problem.plan.options),
          pairs(taken.slots) {
        const train_range range = train_plan_range(&problem.plan, step, 1);
        const schedule_values now = schedule_at(&problem.plan.job.schedule, step);
        loss = {range.loss,
                options.power == 2,
                now.threshold,
                1 / Exact(now.inverse_temperature),
                size_t(options.positives),
                {}};
        rate = now.rate;
        for (uint32_t slot = 0; slot < pairs.size(); slot++) {
            const bool masked = pairs[slot].target == MASKED_NODE;
            if (masked) pairs[slot].target = pairs[slot].source;
            loss.weights.push_back(masked                                   ? 0
                                   : options.sampler == GEMBED_SAMPLER_AUTO ? auto_weight(&range.mix, slot)
                                                                            : 1);
        }
    }

    std::vector<Exact> Distances(const std::vector<Point> &points) const {
        std::vector<Exact> distances;
        distances.reserve(pairs.size());
        for (const node_pair &pair : pairs)
            distances.push_back(space.Distance(points[pair.source], points[pair.target]));
        return distances;
    }

    Exact Strength(std::vector<Exact> distances, size_t slot) const {
        const Exact h = 1e-7L;
        distances[slot] += h;
        const Exact above = loss.Of(distances);
        distances[slot] -= 2 * h;
        return rate * loss.temperature * (above - loss.Of(distances)) / (2 * h);
    }

    Point MovedToward(const Point &x, const Point &y, Exact strength) const {
        strength = std::clamp(strength, -1.0L, 1.0L);
        if (!space.IsSimilarity()) strength = std::min(strength, space.Distance(x, y) / 2);
        return space.Project(space.Retract(x, strength * space.Direction(x, y)), options.radius);
    }

    std::vector<Point> Step(std::vector<Point> points) const {
        const std::vector<Exact> distances = Distances(points);
        const bool anchored = options.sampler != GEMBED_SAMPLER_SIMPLE;
        Point pull(points[0].size());
        for (size_t slot = 0; slot < pairs.size(); slot++) {
            const Point x = points[pairs[slot].source], y = points[pairs[slot].target];
            const Exact strength = Strength(distances, slot);
            if (pairs[slot].source == pairs[slot].target) {
                if (space.IsSimilarity()) pull += 2 * strength * space.Direction(x, x);
                continue;
            }
            points[pairs[slot].target] = MovedToward(y, x, strength);
            if (anchored)
                pull += strength * space.Direction(x, y);
            else
                points[pairs[slot].source] = MovedToward(x, y, strength);
        }
        pull /= std::sqrt(std::max(1.0L, space.Product(pull, pull)));
        points[pairs[0].source] = space.Project(space.Retract(points[pairs[0].source], pull), options.radius);
        return points;
    }

    Space space;
    gembed_train_options options;
    std::vector<node_pair> pairs;
    Loss loss;
    Exact rate;
};

// Scales at which every loss has slots on its slope, for rows within 1 of the origin.
gembed_train_options OptionsFor(gembed_space space, gembed_loss loss, gembed_sampler sampler, int32_t power) {
    gembed_train_options options = DefaultOptions();
    options.space = space;
    options.loss = loss;
    options.sampler = sampler;
    options.power = power;
    options.temperature = 0.8;
    if (loss != GEMBED_LOSS_SOFTMAX) options.threshold = traits_of(space)->similarity ? 0 : 0.9;
    if (loss != GEMBED_LOSS_SOFTMAX && sampler == GEMBED_SAMPLER_SIMPLE) options.positives = 3;
    options.epochs = 100;
    return options;
}

void ExpectGradientStep(const Drawn &drawn, const std::vector<float> &rows, const Steps &taken) {
    const std::vector<Point> before = drawn.space.FromRows(rows), after = drawn.space.FromRows(taken.rows);
    const Exact loss = drawn.loss.Of(drawn.Distances(before)), h = 1e-6L;
    EXPECT_NEAR(taken.loss, loss, 1e-4 * (1 + loss));
    std::mt19937 random(1);
    for (size_t node = 0; node < before.size(); node++) {
        const Point tangent = drawn.space.RandomUnitTangent(before[node], random);
        const auto loss_at = [&](Exact along) {
            std::vector<Point> moved = before;
            moved[node] = drawn.space.Geodesic(before[node], along * tangent);
            return drawn.loss.Of(drawn.Distances(moved));
        };
        const Exact slope = (loss_at(h) - loss_at(-h)) / (2 * h);
        const Exact moved = drawn.space.Product(after[node] - before[node], tangent);
        EXPECT_NEAR(moved / (drawn.rate * drawn.loss.temperature), -slope, 0.01 * (1 + std::abs(slope)))
            << node;
    }
    for (size_t i = 0; i < drawn.space.lambda.size(); i++) {
        Drawn above = drawn, below = drawn;
        above.space.lambda[i] += h;
        below.space.lambda[i] -= h;
        const Exact slope =
            (drawn.loss.Of(above.Distances(before)) - drawn.loss.Of(below.Distances(before))) / (2 * h);
        EXPECT_NEAR(taken.weight_pulls[i] / (drawn.rate * drawn.loss.temperature), -slope,
                    0.003 * (1 + std::abs(slope)))
            << "lambda " << i;
    }
}

TEST_P(OneStep, FollowsTheGradientOfEveryLossInEverySpace) {
    const Graph graph = RandomGraph(12, 20, true, false, 1);
    uint32_t seed = 0;
    for (gembed_space space : kAllSpaces)
        for (gembed_loss loss : kAllLosses)
            for (gembed_sampler sampler : kSamplers)
                for (int32_t power = 1; power <= (traits_of(space)->similarity ? 1 : 2); power++) {
                    SCOPED_TRACE(testing::Message()
                                 << gembed_space_name(space) << " " << gembed_loss_name(loss) << " "
                                 << gembed_sampler_name(sampler) << " power " << power);
                    gembed_train_options options = OptionsFor(space, loss, sampler, power);
                    options.dim = 5;
                    options.learning_rate = 1e-3;
                    options.seed = ++seed;
                    Problem problem(graph, options);
                    problem.plan.job.min_strength = 0;
                    const uint64_t step = problem.plan.steps * 4 / 5;
                    const auto rows = RandomRows({space, problem.plan.job.width}, 12, 0.3, 1, seed);
                    const Steps taken = Take(problem, rows, step, 1);
                    ExpectGradientStep(Drawn(problem, step, taken), rows, taken);
                }
}

void ExpectReferenceStep(const Drawn &drawn, const std::vector<float> &rows, const Steps &taken,
                         double tolerance) {
    const std::vector<Point> before = drawn.space.FromRows(rows), after = drawn.space.FromRows(taken.rows);
    const std::vector<Point> expected = drawn.Step(before);
    Exact longest_move = 0;
    for (size_t node = 0; node < before.size(); node++) {
        EXPECT_LE(drawn.space.Gap(after[node], expected[node]), tolerance) << "node " << node;
        longest_move = std::max(longest_move, drawn.space.Gap(after[node], before[node]));
    }
    EXPECT_GT(longest_move, 3 * tolerance);
}

TEST_P(OneStep, LargeStepsAndProjectionsMatchAtEveryWidth) {
    const Graph graph = RandomGraph(20, 40, true, false, 2);
    uint32_t seed = 0;
    for (gembed_space space : kAllSpaces)
        for (int32_t dim : {2, 3, 8, 10, 16, 17, 33, 64, 128, 129, 768, 1024})
            for (gembed_sampler sampler : kSamplers) {
                // The three forms share their kernels, so they take turns.
                if (space_is_bilinear(space) && (space + dim + sampler) % 3 != 0) continue;
                SCOPED_TRACE(testing::Message() << gembed_space_name(space) << " " << dim << " "
                                                << gembed_sampler_name(sampler));
                gembed_train_options options = OptionsFor(space, kLosses[++seed % 2], sampler, 1);
                options.dim = dim;
                options.negatives = std::vector<int32_t>{1, 5, 15, 16, 40}[seed % 5];
                options.radius = 1.1;
                options.learning_rate = 3;
                options.seed = seed;
                Problem problem(graph, options);
                problem.plan.job.min_strength = 0;
                const uint64_t step = problem.plan.steps * 3 / 5;
                const auto rows = RandomRows({space, problem.plan.job.width}, 20, 0.9, 1.099, seed);
                const Steps taken = Take(problem, rows, step, 1);
                if (taken.loss > 0) ExpectReferenceStep(Drawn(problem, step, taken), rows, taken, 2e-4);
            }
}

// The rows are neighbours of one another at the edge, which is where the Minkowski product fails in floats.
TEST_P(OneStep, MatchesTheHyperboloidAtRadius12And14) {
    const Graph graph = RandomGraph(8, 12, false, false, 3);
    std::mt19937 random(4);
    for (uint32_t trial = 0; trial < 240; trial++) {
        SCOPED_TRACE(trial);
        const auto [radius, tolerance] = trial < 120 ? std::pair(12.0, 0.01) : std::pair(14.0, 0.055);
        gembed_train_options options =
            OptionsFor(GEMBED_SPACE_HYPERBOLIC, GEMBED_LOSS_SOFTMAX, kSamplers[trial % 3], 1);
        options.dim = std::vector<int32_t>{2, 5, 10, 33}[trial % 4];
        options.negatives = 4;
        options.radius = radius;
        options.learning_rate = 1;
        options.seed = trial;
        Problem problem(graph, options);
        problem.plan.job.min_strength = 0;
        const Space space = {GEMBED_SPACE_HYPERBOLIC, problem.plan.job.width};
        const Point centre = space.RandomAt(space.Origin(), radius - 0.5, random);
        std::vector<float> rows;
        for (int node = 0; node < 8; node++)
            space.AppendRow(space.Project(space.RandomAt(centre, 0.5 + 0.3 * node, random), radius - 0.01),
                            rows);
        const uint64_t step = problem.plan.steps / 4;
        const Steps taken = Take(problem, rows, step, 1);
        const Drawn drawn(problem, step, taken);
        EXPECT_NEAR(taken.loss, drawn.loss.Of(drawn.Distances(space.FromRows(rows))), tolerance / 100);
        if (taken.loss > 0.2) ExpectReferenceStep(drawn, rows, taken, tolerance);
    }
}

// Two nodes at opposite ends of a diameter push each other outward, and are projected back at every step.
TEST_P(OneStep, RepeatedProjectionDoesNotSlideAlongTheEdge) {
    const Graph graph = MakeGraph(2, {{0, 1}}, false);
    for (double radius : {13, 14, 15, 16}) {
        gembed_train_options options =
            OptionsFor(GEMBED_SPACE_HYPERBOLIC, GEMBED_LOSS_HINGE, GEMBED_SAMPLER_SIMPLE, 1);
        options.dim = 2;
        options.radius = radius;
        options.positives = options.negatives = 1;
        options.noise_negative = 1;
        options.threshold = 100; // every negative pair repels, and no positive one attracts
        options.learning_rate = 0.1;
        options.epochs = 1e6;
        const Space space = {GEMBED_SPACE_HYPERBOLIC, 2};
        const Point ray = {0, -0.6L, 0.8L};
        std::vector<float> rows;
        for (Exact depth : {radius, -radius})
            space.AppendRow(space.Geodesic(space.Origin(), depth * ray), rows);
        const Steps taken = Take(Problem(graph, options), rows, 600000, 500);
        EXPECT_LT(StoredDistance(space.kind, 2, rows.data(), taken.rows.data()), 0.5) << radius;
    }
}

TEST_ON_EVERY_BACKEND(OneStep);

double WorstDistanceError(double radius) {
    std::mt19937 random(5);
    Exact worst = 0;
    for (uint32_t width : {2, 5, 10, 128})
        for (int trial = 0; trial < 500; trial++) {
            const Space space = {GEMBED_SPACE_HYPERBOLIC, width};
            const Point x = space.RandomAt(space.Origin(), radius, random);
            const Point y = space.Project(space.RandomAt(x, 0.01 * (1 + trial), random), radius);
            std::vector<float> rows;
            space.AppendRow(x, rows);
            space.AppendRow(y, rows);
            float measure = 0;
            for (uint32_t i = 0; i < width; i++) measure += space_term(space.kind, rows[i], rows[width + i]);
            const Exact error = std::abs(
                space_separation(space.kind, measure, rows[0], rows[width]).distance - space.Distance(x, y));
            if (std::isnan(error) || error > worst) worst = error;
        }
    return double(worst);
}

// The rounding of a row grows as e^radius.
TEST(HalfSpaceRows, KeepDistancesUpToTheDefaultRadiusAndTheLargest) {
    EXPECT_EQ(traits_of(GEMBED_SPACE_HYPERBOLIC)->sgd.radius, 14);
    EXPECT_LT(WorstDistanceError(12), 0.01);
    EXPECT_LT(WorstDistanceError(14), 0.07);
    EXPECT_LT(WorstDistanceError(16), 0.5);
}

TEST(PoissonLoss, ItsStrengthIsItsSlopeOnBothSidesOfTheLargestMean) {
    for (size_t positives : {0, 1})
        for (float delta : {-300.0f, -2.5f, -0.9f, 1.0f, 300.0f}) {
            const Loss loss = {GEMBED_LOSS_POISSON, false, 1, 0.5, positives, {3}};
            const slot_loss slot = separable_loss(loss.kind, 3, delta, 1, 2, positives);
            const Exact slope = (loss.Of({delta + 1e-6L}) - loss.Of({delta - 1e-6L})) / 2e-6L;
            EXPECT_NEAR(slot.loss, loss.Of({delta}), 1e-5 * (1 + std::abs(slot.loss))) << delta;
            EXPECT_NEAR(slot.strength, slope * loss.temperature, 1e-3) << delta;
        }
}

TEST(Thinning, KeepsTheMeanStrength) {
    for (float strength : {-0.5f, -0.013f, 0.0f, 0.0007f, 0.02f}) {
        double sum = 0;
        for (uint32_t i = 0; i < 65536; i++) sum += thin_strength(strength, 0.02f, random_fraction(i << 16));
        EXPECT_NEAR(sum / 65536, strength, 1e-6);
    }
}

} // namespace step_test
