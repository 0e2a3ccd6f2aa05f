// Training and ranking with relations, against finite differences and brute force in long double.
#include <set>

#include "backends/harness.h"
#include "support/files.h"

extern "C" {
#include "backend/cpu/cpu_backend.h"
#include "common/triples.h"
#include "methods/sgd/relation_fit.h"
#include "model/relations.h"
#include "tools/check/inputs.h"
}

namespace triples_test {

using Numbers = std::vector<long double>;

constexpr gembed_space kTripleSpaces[] = {GEMBED_SPACE_EUCLIDEAN, GEMBED_SPACE_HYPERBOLIC};

gembed_train_options Options(gembed_space space, int32_t dim) {
    gembed_train_options options = DefaultOptions();
    gembed_train_options_relations(&options);
    options.space = space;
    options.dim = dim;
    return options;
}

Graph Triples(uint32_t nodes, uint32_t count, uint32_t relations, uint64_t seed) {
    gembed_graph *graph = nullptr;
    gembed_error err;
    Require(input_triples(nodes, count, relations, seed, &graph, &err), err);
    return {graph, gembed_graph_free};
}

Model Spread(const Graph &graph, gembed_train_options &options, uint64_t seed) {
    gembed_model *model = nullptr;
    gembed_error err;
    Require(input_model(graph.get(), &options, seed, &model, &err), err);
    return {model, gembed_model_free};
}

// A model's rows, then its biases, then its maps.
struct Reference {
    explicit Reference(const gembed_model &model)
        : width(model.width), biases(model.names.count * width), maps(biases + model.names.count),
          curved(model.options.space == GEMBED_SPACE_HYPERBOLIC), temperature(model.options.temperature),
          all(model.rows, model.rows + biases) {
        all.insert(all.end(), model.biases, model.biases + model.names.count);
        all.insert(all.end(), model.maps, model.maps + size_t{6} * model.relations.count * width);
    }

    Numbers Row(size_t node) const {
        return {&all[node * width], &all[node * width] + width};
    }

    long double Distance(const Numbers &x, const Numbers &y) const {
        long double squares = 0;
        for (size_t i = 0; i < width; i++) squares += (x[i] - y[i]) * (x[i] - y[i]);
        return curved ? std::acosh(1 + squares / (2 * x[0] * y[0])) : std::sqrt(squares);
    }

    long double Score(size_t anchor, size_t map, size_t node) const {
        const long double *m = &all[maps + 3 * map * width];
        Numbers x = Row(anchor), query(width);
        x.push_back(0);
        for (size_t i = 0; i < width; i++)
            query[i] = m[i] * x[i] + m[width + i] * x[i ^ 1] + m[2 * width + i];
        return all[biases + node] - Distance(query, Row(node)) / temperature;
    }

    long double SquaredDepth(size_t node) const {
        Numbers origin(width);
        origin[0] = curved;
        return std::pow(Distance(origin, Row(node)), 2);
    }

    size_t width, biases, maps;
    bool curved;
    long double temperature;
    Numbers all;
};

// A model and a plan, on which a back end takes steps.
struct Trainee {
    Trainee(const Graph &graph, gembed_train_options options, uint64_t seed)
        : model(Spread(graph, options, seed)) {
        gembed_error err;
        Require(train_plan_for_graph(graph.get(), &options, &plan, &err), err);
        Require(relation_fit_open(&fit, graph.get(), model.get(), &err), err);
    }
    ~Trainee() {
        relation_fit_free(&fit);
        train_plan_free(&plan);
    }
    Trainee(const Trainee &) = delete;
    Trainee &operator=(const Trainee &) = delete;

    double Take(const backend &on, uint64_t first, uint64_t count, uint32_t at_once = 1) {
        train_memory memory = MemoryOf(plan.job, model->rows);
        memory.tables.rows[TABLE_BIASES] = model->biases;
        memory.map_records = fit.records;
        memory.relation_sizes = fit.sizes;
        device_settings settings = {0, std::min(at_once, 3U), at_once};
        const train_range range = train_plan_range(&plan, first, count);
        slots.resize(count * plan.job.slots);
        void *trainer = nullptr;
        train_totals totals = {};
        gembed_error err;
        Require(on.train_open(&settings, &plan.job, &memory, &trainer, &err), err);
        Require(train_take_range(&on, trainer, &range, &totals, slots.data(), &err), err);
        Require(train_read_tables(&on, trainer, &memory.tables, model->names.count, &err), err);
        on.train_close(trainer);
        relation_fit_store(&fit, model.get());
        return totals.loss;
    }

    // The sum of a map's pulls in its first period.
    double Pull(size_t map, size_t number) const {
        const uint32_t width = model->width;
        return fit.records[map * map_record_floats(width) + map_numbers(width) +
                           number / width * map_stride(width) + number % width] /
               (1 - double{MEAN_RETENTION});
    }

    Model model;
    train_plan plan = {};
    relation_fit fit = {};
    std::vector<node_pair> slots;
};

class TripleSteps : public OnBackend {};

TEST_P(TripleSteps, FollowTheGradientOfTheLoss) {
    const Graph graph = Triples(12, 40, 3, 1);
    uint64_t step = 1000;
    for (gembed_space space : kTripleSpaces)
        for (int32_t dim : {2, 7, 20, 64, 64, 67, 130}) {
            SCOPED_TRACE(testing::Message() << gembed_space_name(space) << " " << dim);
            gembed_train_options options = Options(space, dim);
            options.negatives = dim == 64 ? 20 : 5;
            options.learning_rate = 2e-3;
            options.temperature = 0.7;
            options.weight_decay = 0.3;
            options.warm_up = 0;
            Trainee trainee(graph, options, ++step);
            trainee.plan.job.min_strength = 0;
            Reference at(*trainee.model);
            const double reported = trainee.Take(*backend_, step, 1);
            const Reference after(*trainee.model);
            const std::vector<node_pair> &slots = trainee.slots;
            size_t map = 0;
            while (map < 6 && trainee.Pull(map, size_t{2} * dim + 1) == 0) map++;
            ASSERT_LT(map, 6U);
            const uint32_t anchor = slots[0].source, positive = slots[0].target;
            ASSERT_EQ(slots[1].target, anchor == positive ? MASKED_NODE : anchor);
            const auto loss = [&] {
                long double total = 0;
                for (size_t slot = 0; slot < slots.size(); slot++)
                    if (slots[slot].target != MASKED_NODE)
                        total += (slot < 2 ? 1 : 12.0L / (options.negatives - 1)) *
                                 std::exp(at.Score(anchor, map, slots[slot].target));
                return std::log(total) - at.Score(anchor, map, positive);
            };
            EXPECT_NEAR(reported, double(loss()), 1e-4);
            const auto objective = [&] {
                return at.temperature * loss() +
                       0.3L / 2 * (at.SquaredDepth(anchor) + at.SquaredDepth(positive));
            };
            const auto descent = [&](size_t i) {
                const long double kept = at.all[i];
                at.all[i] = kept + 1e-6L;
                const long double above = objective();
                at.all[i] = kept - 1e-6L;
                const long double below = objective();
                at.all[i] = kept;
                return double((below - above) / 2e-6L);
            };
            const double rate = schedule_at(&trainee.plan.job.schedule, step).rate;
            for (size_t i = 0; i < at.maps; i++) {
                const double height = at.curved && i < at.biases ? double(at.all[i - i % dim]) : 1;
                const double factor = i < at.biases ? height * height : 0.1 / (0.7 * 0.7);
                ASSERT_NEAR(double(after.all[i] - at.all[i]) / rate, factor * descent(i), 4e-3) << i;
            }
            for (size_t number = 0; number < size_t{3} * dim; number++) {
                const size_t i = at.maps + 3 * map * dim + number, row = number / dim, place = number % dim;
                const bool at_height = at.curved && place < (row == MAP_CROSSINGS ? 2U : 1U);
                const double expected = !at_height          ? descent(i)
                                        : row == MAP_SCALES ? double(at.all[i]) * descent(i)
                                                            : 0;
                ASSERT_NEAR(trainee.Pull(map, number), expected, 2e-3) << number;
                if (std::abs(expected) < 5e-3) continue;
                const double change =
                    double(at_height ? std::log(after.all[i] / at.all[i]) : after.all[i] - at.all[i]);
                ASSERT_NEAR(change / rate, std::copysign(row == MAP_SHIFTS ? 0.06 : 0.03 / 0.7, expected),
                            1e-3);
            }
        }
}

TEST_P(TripleSteps, AgreeWithTheBaselineStepForStep) {
    const Graph graph = Triples(60, 200, 4, 2);
    for (gembed_space space : kTripleSpaces)
        for (uint32_t sync_batch : {0, 64}) {
            gembed_train_options options = Options(space, sync_batch ? 19 : 64);
            options.negatives = 21;
            options.temperature = 1;
            options.learning_rate = 0.1;
            Trainee actual(graph, options, 3), expected(graph, options, 3);
            for (Trainee *each : {&actual, &expected}) {
                each->plan.job.min_strength = 0; // rounding could tip a strength over the threshold
                each->plan.job.sync_batch = sync_batch;
                each->plan.job.relations.period = 64;
            }
            const double loss = actual.Take(*backend_, 20011, 200, sync_batch ? 5 : 1);
            Environment baseline;
            baseline.Set("GEMBED_CPU_KERNELS", "baseline");
            EXPECT_NEAR(loss, expected.Take(cpu_backend, 20011, 200), 1e-2);
            ExpectSameSlots({{}, actual.slots}, {{}, expected.slots});
            const Reference one(*actual.model), other(*expected.model);
            for (size_t i = 0; i < one.all.size(); i++)
                ASSERT_NEAR(double(one.all[i]), double(other.all[i]), 2e-4) << i;
        }
}

TEST_P(TripleSteps, VisitEachTripleFromBothEndsInAPassAndLoseNoPull) {
    const Graph graph = Triples(50, 90, 2, 3);
    gembed_train_options options = Options(GEMBED_SPACE_EUCLIDEAN, 6);
    options.negatives = 4;
    options.learning_rate = 1e-9;
    options.temperature = 1;
    Trainee crowd(graph, options, 1), alone(graph, options, 1);
    crowd.plan.job.min_strength = alone.plan.job.min_strength = 0;
    const uint64_t pass = 2 * graph->info.edges;
    ASSERT_LE(pass, crowd.plan.job.relations.period);
    crowd.Take(*backend_, 0, pass, 16);
    alone.Take(*backend_, 0, pass);
    std::multiset<std::pair<uint32_t, uint32_t>> drawn, listed;
    for (size_t i = 0; i < pass; i++) drawn.insert({crowd.slots[5 * i].source, crowd.slots[5 * i].target});
    listed_edge edge = {};
    for (edge.graph = graph.get(); listed_edge_next(&edge);)
        listed.insert({{edge.ends.source, edge.ends.target}, {edge.ends.target, edge.ends.source}});
    EXPECT_EQ(drawn, listed);
    for (size_t i = 0; i < size_t{4} * 18; i++)
        EXPECT_NEAR(crowd.Pull(i / 18, i % 18), alone.Pull(i / 18, i % 18), 1e-3);
}

TEST_ON_EVERY_BACKEND(TripleSteps);

class TripleRanks : public OnBackend {};

using Triple = std::array<uint32_t, 3>; // an anchor, a map and an answer

std::set<Triple> BothWays(const Graph &graph) {
    std::set<Triple> all;
    listed_edge edge = {};
    for (edge.graph = graph.get(); listed_edge_next(&edge);)
        all.insert({Triple{edge.ends.source, 2 * edge.relation, edge.ends.target},
                    Triple{edge.ends.target, 2 * edge.relation + 1, edge.ends.source}});
    return all;
}

// A fifth of the nodes repeat another, which makes ties.
Model WithTies(const Graph &graph, gembed_space space, int32_t dim) {
    gembed_train_options options = Options(space, dim);
    Model model = Spread(graph, options, 5);
    for (size_t node = 5; node < model->names.count; node += 5) {
        std::copy_n(model->rows + node / 5 * dim, dim, model->rows + node * dim);
        model->biases[node] = model->biases[node / 5];
    }
    return model;
}

TEST_P(TripleRanks, EqualBruteForce) {
    constexpr uint32_t kNodes = 150;
    const Graph known = Triples(kNodes, 500, 3, 6), tested = Triples(kNodes + 10, 200, 4, 7);
    const std::set<Triple> given = BothWays(known), asked = BothWays(tested);
    for (gembed_space space : kTripleSpaces)
        for (int32_t dim : {5, 40}) {
            const Model model = WithTies(known, space, dim);
            const Reference at(*model);
            double reciprocals[2] = {}, ranks = 0, hits = 0, count = 0, of_first = 0, first_count = 0;
            for (const auto &[anchor, map, answer] : asked) {
                if (anchor >= kNodes || answer >= kNodes || map >= 6) continue;
                const long double own = at.Score(anchor, map, answer);
                double rank = 1;
                for (uint32_t node = 0; node < kNodes; node++) {
                    if (given.count({anchor, map, node}) || asked.count({anchor, map, node})) continue;
                    const long double score = at.Score(anchor, map, node);
                    rank += score > own ? 1 : score == own ? 0.5 : 0;
                }
                reciprocals[map % 2] += 1 / rank, ranks += rank, hits += rank <= 10, count++;
                if (map < 2) of_first += 1 / rank, first_count++;
            }
            gembed_eval_options options;
            gembed_eval_options_init(&options, sizeof options);
            options.device = Device();
            options.known = known.get();
            gembed_triple_ranking all = {};
            all.struct_size = sizeof all;
            std::vector<gembed_triple_ranking> each;
            const auto keep = [](void *list, const char *, const gembed_triple_ranking *own) {
                static_cast<std::vector<gembed_triple_ranking> *>(list)->push_back(*own);
            };
            gembed_error err;
            Require(gembed_evaluate_triples(model.get(), tested.get(), &options, nullptr, &all, keep, &each,
                                            &err),
                    err);
            EXPECT_EQ(double(all.ranks), count);
            EXPECT_EQ(2 * (all.triples + all.unknown_triples), asked.size());
            EXPECT_NEAR(all.mean_rank, ranks / count, 1e-12);
            EXPECT_NEAR(all.hits_at_10, hits / count, 1e-12);
            EXPECT_NEAR(all.tail_mrr, 2 * reciprocals[0] / count, 1e-12);
            EXPECT_NEAR(all.head_mrr, 2 * reciprocals[1] / count, 1e-12);
            EXPECT_NEAR(all.mrr_all, (reciprocals[0] + reciprocals[1]) / double(asked.size()), 1e-12);
            ASSERT_EQ(each.size(), 4U);
            EXPECT_NEAR(each[0].mrr, of_first / first_count, 1e-12);
            EXPECT_TRUE(std::isnan(each[3].mrr) && each[3].mrr_all == 0);
        }
}

TEST_P(TripleRanks, PredictionsAreTheBestUnknownAnswers) {
    const Graph known = Triples(150, 500, 3, 6);
    const std::set<Triple> given = BothWays(known);
    for (gembed_space space : kTripleSpaces)
        for (gembed_triple_end end : {GEMBED_TAILS, GEMBED_HEADS}) {
            const Model model = WithTies(known, space, end ? 33 : 6);
            const Reference at(*model);
            gembed_predict_options options;
            gembed_predict_options_init(&options, sizeof options);
            options.device = Device();
            std::vector<std::pair<double, uint64_t>> found;
            const auto keep = [](void *list, const gembed_prediction *answers) {
                for (size_t i = 0; i < answers->count; i++)
                    static_cast<decltype(found) *>(list)->emplace_back(answers->scores[i], answers->nodes[i]);
                return true;
            };
            const uint64_t queries[] = {0, 17, 149, 3};
            gembed_error err;
            Require(gembed_predict_triples(model.get(), known.get(), 0, end, queries, 4, &options, nullptr,
                                           keep, &found, &err),
                    err);
            ASSERT_EQ(found.size(), 40U);
            for (size_t i = 0; i < found.size(); i++) {
                const auto anchor = uint32_t(queries[i / 10]);
                std::vector<std::pair<long double, uint32_t>> best;
                for (uint32_t node = 0; node < 150; node++)
                    if (node != anchor && !given.count({anchor, end, node}))
                        best.emplace_back(-at.Score(anchor, end, node), node);
                std::sort(best.begin(), best.end());
                const auto [score, node] = found[i];
                EXPECT_EQ(node, best[i % 10].second);
                EXPECT_NEAR(score, double(-best[i % 10].first), 1e-4);
                EXPECT_EQ(score, gembed_model_triple_score(model.get(), end ? node : anchor, 0,
                                                           end ? anchor : node, end));
            }
        }
}

TEST_ON_EVERY_BACKEND(TripleRanks);

class TripleRuns : public OnBackend {};

TEST_P(TripleRuns, ResumeToTheSameBytesWholeOrInParts) {
    const Graph graph = Triples(300, 700, 3, 8);
    for (uint64_t memory : {0, IsCuda() ? 110000 : 16000}) {
        const ScratchFolder folder;
        const std::string output = folder.Path("model");
        gembed_train_options options = Options(GEMBED_SPACE_EUCLIDEAN, memory && IsCuda() ? 40 : 12);
        options.negatives = 6;
        options.epochs = 3;
        options.deterministic = true;
        options.in_flight = memory ? 1 : 128;
        options.memory = memory;
        options.device = Device();
        const Attempt straight = TryTraining(graph, options);
        ASSERT_EQ(straight.status, GEMBED_OK) << straight.message;
        EXPECT_EQ(straight.report.parts > 0, memory > 0);
        gembed_checkpoint_options checkpoints;
        gembed_checkpoint_options_init(&checkpoints, sizeof checkpoints);
        checkpoints.output = output.c_str();
        checkpoints.resume = true;
        options.checkpoints = &checkpoints;
        ASSERT_EQ(TryTraining(graph, options, 1000).status, GEMBED_CANCELLED);
        options.threads = 2;
        const Attempt resumed = TryTraining(graph, options);
        ASSERT_EQ(resumed.status, GEMBED_OK) << resumed.message;
        EXPECT_GE(resumed.report.resumed_samples, 1000U);
        EXPECT_TRUE(ModelBytes(resumed.model) == ModelBytes(straight.model));
    }
}

TEST_ON_EVERY_DEVICE(TripleRuns);

TEST(TripleArrays, MakeAGraphThatTrainsWithoutOptions) {
    const int64_t heads[] = {0, 0, 1, 2, 0}, tails[] = {1, 1, 1, 0, 1}, relations[] = {0, 1, 1, 0, 0};
    const char *const names[] = {"likes", "knows"};
    gembed_graph_arrays arrays = {};
    arrays.struct_size = sizeof arrays;
    arrays.edges = 5;
    arrays.sources = heads;
    arrays.targets = tails;
    arrays.relations = relations;
    arrays.relation_count = 2;
    arrays.relation_names = names;
    gembed_graph *graph = nullptr;
    gembed_model *model = nullptr;
    gembed_error err;
    Require(gembed_graph_from_arrays(&arrays, nullptr, &graph, &err), err);
    const Graph kept(graph, gembed_graph_free);
    EXPECT_EQ(graph->info.edges, 4U); // the loop stays, and the repeat does not
    EXPECT_STREQ(gembed_graph_relation_name(graph, 1), "knows");
    const gembed_train_options plain = DefaultOptions();
    EXPECT_EQ(gembed_train(graph, &plain, nullptr, &model, nullptr, &err), GEMBED_ERROR_ARGUMENT);
    Require(gembed_train(graph, nullptr, nullptr, &model, nullptr, &err), err);
    const Model trained(model, gembed_model_free);
    EXPECT_GT(gembed_model_triple_score(model, 2, 0, 0, GEMBED_TAILS),
              gembed_model_triple_score(model, 2, 0, 1, GEMBED_TAILS));
    EXPECT_TRUE(std::isnan(gembed_model_triple_score(model, 2, 2, 0, GEMBED_TAILS)));
    EXPECT_EQ(gembed_evaluate(model, graph, nullptr, nullptr, nullptr, &err), GEMBED_ERROR_ARGUMENT);
    arrays.relation_count = 1;
    EXPECT_EQ(gembed_graph_from_arrays(&arrays, nullptr, &graph, &err), GEMBED_ERROR_INPUT);
    EXPECT_STREQ(err.message, "relations[1] is 1, and must be from 0 to 0");
}

} // namespace triples_test
