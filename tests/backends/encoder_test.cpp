// The encoders' step against finite differences of the loss as docs/guides/features.md states it, in double
// precision.
#include "backends/harness.h"
#include "support/files.h"

#include <dlfcn.h>

extern "C" {
#include "methods/pmvge/trainer.h"
}

namespace encoder_test {

using Vector = std::vector<double>;

// A dense view of 6 nodes, a sparse one of 5 and 3 free nodes, with weighted links within and between them.
struct Views {
    explicit Views(bool directed) : links(nullptr, gembed_graph_free) {
        std::mt19937 random(1);
        std::string texts[2];
        std::vector<Edge> edges;
        for (uint32_t node = 0; node < 11; node++) {
            std::string &text = texts[node >= 6] += std::to_string(node);
            features.emplace_back(node < 6 ? 5 : 40);
            for (size_t i = 0; i < features[node].size(); i++) {
                if (node >= 6 && random() % 3 && i != 39) continue;
                features[node][i] = (double(random() % 64) - 31.5) / 32;
                text +=
                    " " + (node < 6 ? "" : std::to_string(i + 1) + ":") + std::to_string(features[node][i]);
            }
            text += "\n";
            edges.push_back({node, node < 6 ? 6 + node % 5 : 11 + node % 3, 1.0 + node % 4});
        }
        edges.insert(edges.end(), {{0, 1}, {2, 1, 3}, {0, 8}});
        links = MakeGraph(14, edges, directed);
        ScratchFolder folder;
        gembed_error err;
        for (int i = 0; i < 2; i++)
            Require(gembed_features_read(folder.Write("view", texts[i]).c_str(), nullptr, nullptr, &views[i],
                                         &err),
                    err);
    }
    ~Views() {
        for (gembed_features *view : views) gembed_features_free(view);
    }

    std::vector<Vector> features;
    gembed_features *views[2] = {};
    Graph links;
};

double Dot(const Vector &x, const Vector &y) {
    return std::inner_product(x.begin(), x.end(), y.begin(), 0.0);
}

struct Batch {
    // The nodes of a view that is left out become free ones.
    Batch(const Views &given, const pmvge_options &chosen, bool by_blas = false, size_t first_view = 0,
          size_t views = 2)
        : data(given) {
        Require(pmvge_plan_build(data.links.get(), data.views + first_view, views, &chosen, nullptr, &plan,
                                 &model, &err),
                err);
        if (by_blas) plan.large_product = 0;
        Require(device_choose(chosen.training.device, 2, false, nullptr, &on, &err), err);
        Require(link_set_build(&plan, nullptr, false, &links, &err), err);
        Require(pmvge_open(&plan, &on, &links, nullptr, &trainer, &err), err);
    }
    ~Batch() {
        pmvge_close(&trainer);
        link_set_free(&links);
        pmvge_plan_free(&plan);
        gembed_model_free(model);
    }

    template <typename T>
    std::vector<T> Read(const T *array, size_t count) {
        std::vector<T> values(count);
        Require(pmvge_read(&trainer, values.data(), array, count * sizeof(T)), err);
        return values;
    }

    // The places of lambda, and of each layer's weights and biases.
    std::vector<std::vector<size_t>> Tensors() const {
        std::vector<std::vector<size_t>> tensors;
        const auto add = [&](size_t first, size_t rows, uint32_t columns) {
            tensors.emplace_back();
            for (size_t i = 0; i < rows * columns; i++)
                tensors.back().push_back(first + i / columns * padded(columns) + i % columns);
        };
        if (model->lambda) add(0, 1, model->width);
        for (uint32_t group = 0; group < 3; group++) {
            const uint32_t *widths = plan.groups[group].widths;
            for (uint32_t i = 0; i < plan.groups[group].layers; i++) {
                add(trainer.groups[group].layers[i].weights, widths[i], widths[i + 1]);
                add(trainer.groups[group].layers[i].biases, 1, widths[i + 1]);
            }
        }
        return tensors;
    }

    // On the hyperboloid, less its first coordinate; on the unit sphere; or flat.
    Vector Point(const Vector &parameters, uint32_t node) const {
        const uint32_t group = (node >= 6) + (node >= 11);
        Vector x = group < 2 ? data.features[node]
                             : Vector{node == 11 ? 1.0 : 0, node == 12 ? 1.0 : 0, node == 13 ? 1.0 : 0};
        for (uint32_t i = 0; i < plan.groups[group].layers; i++) {
            const device_layer &layer = trainer.groups[group].layers[i];
            const uint32_t width = plan.groups[group].widths[i + 1];
            Vector y(&parameters[layer.biases], &parameters[layer.biases] + width);
            for (size_t k = 0; k < x.size() * width; k++)
                y[k % width] += (i ? std::max(0.0, x[k / width]) : x[k / width]) *
                                parameters[layer.weights + k / width * padded(width) + k % width];
            x = y;
        }
        const gembed_train_options &o = model->options;
        if (o.space == GEMBED_SPACE_SPHERE) {
            const double tail = std::sqrt(Dot(x, x) - x[0] * x[0]),
                         angle = std::min(o.radius, std::atan2(tail, x[0] + 1));
            for (double &value : x) value *= std::sin(angle) / tail;
            x[0] = std::cos(angle);
            return x;
        }
        const double length = std::sqrt(Dot(x, x));
        const double longest = o.space == GEMBED_SPACE_HYPERBOLIC ? std::sinh(o.radius) : o.radius;
        for (double &value : x) value *= std::min(1.0, longest / length);
        return x;
    }

    double Delta(const Vector &parameters, const Vector &x, const Vector &y) const {
        const gembed_train_options &o = model->options;
        const double xx = Dot(x, x), yy = Dot(y, y), xy = Dot(x, y);
        if (o.space == GEMBED_SPACE_HYPERBOLIC)
            return std::pow(std::acosh(std::sqrt((1 + xx) * (1 + yy)) - xy), o.power);
        if (o.space == GEMBED_SPACE_EUCLIDEAN) return std::pow(xx + yy - 2 * xy, o.power / 2.0);
        if (o.space == GEMBED_SPACE_SPHERE) return std::pow(std::acos(xy), o.power);
        if (o.space == GEMBED_SPACE_SIPS) return x.back() * y.back() - xy - x.back() - y.back();
        double sum = 0;
        for (int i = 0; i < o.dim; i++)
            sum -= x[i] * y[i] *
                   (model->lambda                                            ? parameters[i]
                    : o.space == GEMBED_SPACE_IPDS && i >= o.dim - o.dim / 2 ? -1
                                                                             : 1);
        return sum;
    }

    double Separable(double x) const {
        const gembed_loss loss = model->options.loss;
        if (loss == GEMBED_LOSS_LOGISTIC) return std::log1p(std::exp(x));
        if (loss == GEMBED_LOSS_SIGMOID) return 1 / (1 + std::exp(-x));
        return std::clamp(1 + x, 0.0, loss == GEMBED_LOSS_RAMP ? 1 : HUGE_VAL);
    }

    template <typename Score>
    double BlockLoss(const batch_block &block, bool has_hubs, const Score &score) const {
        const uint32_t *sources = &nodes[block.first_source], *targets = &nodes[block.first_target];
        const gembed_train_options &o = model->options;
        const adjacency &arcs = data.links->arcs;
        const double threshold = o.threshold / o.temperature;
        double loss = 0, means = 0, pairs = 0;
        for (uint32_t i = 0; i < block.sources; i++) {
            const uint32_t *first = arcs.targets + arcs.offsets[sources[i]],
                           *end = arcs.targets + arcs.offsets[sources[i] + 1];
            const bool uniform = i >= block.links;
            double terms = 0, penalties = 0, weights = 0;
            for (uint32_t j = uniform || has_hubs ? block.links : 0; j < block.targets; j++) {
                if (targets[j] == sources[i] || (!uniform && std::count(first, end, targets[j]))) continue;
                const double s = score(sources[i], targets[j]);
                terms += std::exp(s);
                penalties += Separable(s + threshold);
                weights++;
            }
            means += uniform ? terms : 0;
            pairs += uniform ? weights : 0;
            if (uniform) continue;
            EXPECT_EQ(std::count(first, end, targets[i]), 1);
            const double own = score(sources[i], targets[i]);
            loss += o.loss == GEMBED_LOSS_POISSON ? -own
                    : o.loss == GEMBED_LOSS_SOFTMAX
                        ? std::log(std::exp(own) + terms) - own
                        : Separable(-own - threshold) + (weights ? 3 * penalties / weights : 0);
        }
        return loss / block.links + (pairs ? std::log(means / pairs) : 0);
    }

    double Loss(const Vector &parameters) const {
        std::vector<Vector> points(14);
        for (uint32_t node = 0; node < 14; node++) points[node] = Point(parameters, node);
        const auto score = [&](uint32_t a, uint32_t b) {
            return -Delta(parameters, points[a], points[b]) / model->options.temperature;
        };
        double loss = 0;
        for (uint32_t i = 0; i < plan.block_count; i++)
            loss += links.blocks[i].share * BlockLoss(plan.blocks[i].slots, plan.blocks[i].has_hubs, score);
        return loss;
    }

    const Views &data;
    pmvge_plan plan = {};
    gembed_model *model = nullptr;
    device on = {};
    link_set links = {};
    pmvge_trainer trainer = {};
    gembed_error err = {};
    std::vector<uint32_t> nodes;
};

class Encoders : public OnBackend {
protected:
    pmvge_options Options(int space, int loss, int variant) const {
        pmvge_options options = {DefaultOptions(), {}, false};
        gembed_encoder_options_init(&options.encoder, sizeof options.encoder);
        options.training.device = Device();
        options.training.space = gembed_space(space);
        options.training.loss = gembed_loss(loss);
        options.training.dim = variant % 4 ? 3 : 18;
        options.training.power = 1 + variant / 2 % 2;
        options.training.temperature =
            loss == GEMBED_LOSS_RAMP ? 6 : 1.5; // it is flat far from the threshold
        options.training.weight_decay = 2;
        if (variant % 2) options.training.radius = 0.8;
        if (loss != GEMBED_LOSS_SOFTMAX && loss != GEMBED_LOSS_POISSON) options.training.threshold = 0.3;
        options.encoder.hidden_layers = variant % 3;
        options.encoder.hidden_units[0] = 35;
        options.encoder.hidden_units[1] = 7;
        options.encoder.batch = options.encoder.negatives = 3;
        options.encoder.scaling = GEMBED_SCALING_NONE;
        options.encoder.dropout = 0;
        return options;
    }
};

// Adam's first mean is a tenth of the gradient, and its first step is the rate times the gradient's sign.
void CheckFirstStep(Batch &batch, std::mt19937 &random) {
    const double rate = 0.01, nudge = 1e-6;
    std::normal_distribution<float> normal;
    const size_t count = batch.trainer.parameter_count;
    std::vector<float> start = batch.Read(batch.trainer.parameters, count);
    for (const auto &tensor : batch.Tensors())
        for (const size_t place : tensor) start[place] = 0.25f * normal(random);
    pmvge_write(&batch.trainer, batch.trainer.parameters, start.data(), count * sizeof(float));
    pmvge_step(&batch.trainer, batch.model->options.loss, rate);
    double loss = 0;
    Require(pmvge_collect_loss(&batch.trainer, &loss), batch.err);
    batch.nodes = batch.Read(batch.trainer.nodes, batch.plan.slots);
    const std::vector<float> means = batch.Read(batch.trainer.means, count),
                             moved = batch.Read(batch.trainer.parameters, count);
    const Vector parameters(start.begin(), start.end());
    EXPECT_NEAR(loss, batch.Loss(parameters), 1e-4 * (1 + std::abs(loss)));
    double all_squares = 0;
    for (const auto &tensor : batch.Tensors()) {
        Vector ahead = parameters, behind = parameters;
        double slope = 0, squares = 0;
        for (const size_t place : tensor) {
            const double direction = normal(random), gradient = 10.0 * means[place];
            ahead[place] += nudge * direction;
            behind[place] -= nudge * direction;
            slope += direction * gradient;
            squares += gradient * gradient;
            if (std::abs(gradient) < 1e-4 || place < 32 || place >= batch.trainer.groups[2].layers[0].weights)
                continue;
            ASSERT_NEAR(moved[place], start[place] * (1 - 2 * rate) - std::copysign(rate, gradient), 1e-5);
        }
        EXPECT_NEAR(slope, (batch.Loss(ahead) - batch.Loss(behind)) / (2 * nudge),
                    1e-5 + 1e-3 * std::sqrt(squares))
            << "the tensor at " << tensor[0];
        all_squares += squares;
    }
    EXPECT_GT(all_squares, 1e-6);
}

TEST_P(Encoders, GradientsMatchFiniteDifferences) {
    std::mt19937 random(2);
    for (int space = 0; gembed_space_name(space); space++) {
        const Views data(space % 2);
        for (int loss = 0; gembed_loss_name(loss); loss++) {
            SCOPED_TRACE(std::string(gembed_space_name(space)) + " " + gembed_loss_name(loss));
            Batch batch(data, Options(space, loss, space + loss));
            CheckFirstStep(batch, random);
        }
    }
}

TEST_P(Encoders, GradientsMatchWhereProductsGoToBlas) {
    std::mt19937 random(3);
    const Views data(false);
    for (const int space : {GEMBED_SPACE_HYPERBOLIC, GEMBED_SPACE_WIPS}) {
        Batch batch(data, Options(space, GEMBED_LOSS_SOFTMAX, 2), true);
        CheckFirstStep(batch, random);
    }
}

// A GPU then has several tiles and parts in each product, and features that over a thousand slots share.
TEST_P(Encoders, GradientsMatchInALargeBatch) {
    std::mt19937 random(4);
    const Views data(false);
    for (const auto &[space, loss, links, negatives] :
         {std::tuple{GEMBED_SPACE_HYPERBOLIC, GEMBED_LOSS_SOFTMAX, 1300, 8},
          std::tuple{GEMBED_SPACE_WIPS, GEMBED_LOSS_POISSON, 100, 300},
          std::tuple{GEMBED_SPACE_SIPS, GEMBED_LOSS_LOGISTIC, 300, 30}}) {
        SCOPED_TRACE(gembed_space_name(space));
        pmvge_options options = Options(space, loss, links > 1000 ? 2 : 4);
        options.encoder.batch = links;
        options.encoder.negatives = negatives;
        Batch batch(data, options);
        ASSERT_GT(batch.plan.groups[1].slots, links > 1000 ? 1024U : 128U);
        CheckFirstStep(batch, random);
    }
}

TEST_P(Encoders, NeitherTheOrderOfThreadsNorTheReadsOfTheLossChangeABit) {
    const Views data(false);
    pmvge_options options = Options(GEMBED_SPACE_WIPS, GEMBED_LOSS_SOFTMAX, 1);
    options.encoder.batch = 100;
    options.encoder.dropout = 0.4;
    const auto take_steps = [&](int between_reads) {
        environment_.Set("CUDASIM_SEED", std::to_string(between_reads));
        Batch batch(data, options);
        double total = 0, sum = 0;
        for (int step = 1; step <= 3; step++) {
            pmvge_step(&batch.trainer, GEMBED_LOSS_SOFTMAX, 0.01);
            if (step % between_reads) continue;
            Require(pmvge_collect_loss(&batch.trainer, &sum), batch.err);
            total += sum;
        }
        return std::pair(total, batch.Read(batch.trainer.parameters, batch.trainer.parameter_count));
    };
    EXPECT_TRUE(take_steps(1) == take_steps(3));
}

TEST_P(Encoders, AStepIsSevenLaunchesAndTwoForEachLayerWhateverTheViews) {
    if (!IsSimulator()) GTEST_SKIP() << "only the simulator counts its calls";
    void *module = dlopen(std::getenv("GEMBED_CUDA_MODULE"), RTLD_NOW | RTLD_NOLOAD);
    const auto call_count = reinterpret_cast<size_t (*)()>(dlsym(module, "cudasim_call_count"));
    const Views data(false);
    // Every call of the runtime or of cuBLAS counts, and each launch comes with one that selects the device.
    const auto launches = [&](const pmvge_options &options, size_t first_view, size_t views) {
        Batch batch(data, options, false, first_view, views);
        const size_t before = call_count();
        pmvge_step(&batch.trainer, batch.model->options.loss, 0.01);
        const size_t calls = call_count() - before;
        double loss = 0;
        Require(pmvge_collect_loss(&batch.trainer, &loss), batch.err);
        EXPECT_EQ(calls, 2 * batch.trainer.training.program.call_count);
        return calls / 2;
    };
    pmvge_options options = {DefaultOptions(), {}, false};
    gembed_encoder_options_init(&options.encoder, sizeof options.encoder);
    options.training.device = Device();
    EXPECT_EQ(launches(options, 0, 1), 11U) << "dense";
    EXPECT_EQ(launches(options, 1, 1), 11U) << "sparse";
    EXPECT_EQ(launches(options, 0, 2), 11U) << "both";
    options.encoder.batch = options.encoder.negatives = 4;
    options.training.space = GEMBED_SPACE_WIPS;
    options.training.loss = GEMBED_LOSS_POISSON;
    EXPECT_EQ(launches(options, 0, 2), 12U);
    options.training.loss = GEMBED_LOSS_LOGISTIC;
    std::fill_n(options.encoder.hidden_units, 3, 5);
    for (const int hidden : {0, 2, 3}) {
        options.encoder.hidden_layers = hidden;
        EXPECT_EQ(launches(options, 0, 2), 7U + 2 * (hidden + 1));
    }
    dlclose(module);
}

TEST_P(Encoders, EveryLaunchHasAWarpForEveryEightSlots) {
    if (!IsCuda()) GTEST_SKIP() << "only a GPU has launches";
    const Views data(false);
    pmvge_options options = Options(GEMBED_SPACE_HYPERBOLIC, GEMBED_LOSS_SOFTMAX, 1);
    options.encoder.hidden_units[0] = options.encoder.batch = options.encoder.negatives = 256;
    for (const size_t view : {0, 1}) {
        const Batch batch(data, options, false, view, 1);
        const batch_program &program = batch.trainer.training.program;
        for (size_t i = 0; i < program.call_count; i++)
            EXPECT_GE(program.calls[i].stage.blocks * (THREADS_OF_BLOCK / THREADS_OF_WARP),
                      batch.plan.slots / 8)
                << i;
    }
}

TEST_P(Encoders, DropoutKeepsTheStatedShareAndTheMean) {
    const Views data(false);
    pmvge_options options = Options(GEMBED_SPACE_INNER, GEMBED_LOSS_SOFTMAX, 3);
    options.encoder.batch = options.encoder.negatives = 64;
    options.encoder.dropout = 0.75;
    Batch batch(data, options);
    pmvge_step(&batch.trainer, GEMBED_LOSS_SOFTMAX, 0);
    const std::vector<uint32_t> nodes = batch.Read(batch.trainer.nodes, batch.plan.slots);
    for (int view = 0; view < 2; view++) {
        const node_group &group = batch.plan.groups[view];
        const kept_features kept = batch.trainer.groups[view].kept;
        const std::vector<float> values = batch.Read(kept.values, size_t{group.slots} * kept.stride);
        double survivors = 0, all = 0;
        for (size_t i = 0; i < values.size(); i++) {
            const Vector &row = data.features[nodes[group.first_slot + i / kept.stride]];
            if (i % kept.stride == 0)
                all += double(row.size()) - double(std::count(row.begin(), row.end(), 0.0));
            survivors += values[i] != 0;
            EXPECT_TRUE(values[i] == 0 || std::count(row.begin(), row.end(), values[i] / 4));
        }
        EXPECT_NEAR(survivors / all, 0.25, 4 * std::sqrt(0.25 * 0.75 / all));
    }
}

TEST_P(Encoders, ARunMatchesTheCpuAndStaysWithinTheRadius) {
    const Views data(false);
    for (const int space : {GEMBED_SPACE_HYPERBOLIC, GEMBED_SPACE_WIPS}) {
        pmvge_options options = Options(space, space ? GEMBED_LOSS_POISSON : GEMBED_LOSS_LOGISTIC, 1);
        options.training.epochs = 12;
        options.training.learning_rate = 0.02;
        options.encoder.dropout = 0.3;
        const auto train = [&] {
            gembed_model *model = nullptr;
            gembed_error err;
            Require(gembed_train_encoders(data.links.get(), data.views, 2, &options.training,
                                          &options.encoder, nullptr, &model, nullptr, nullptr, &err),
                    err);
            return Model(model, gembed_model_free);
        };
        const Model here = train();
        Environment plain;
        plain.Set("GEMBED_CPU_KERNELS", "baseline");
        options.training.device = "cpu";
        const Model there = train();
        for (uint32_t i = 0; i < 14 * here->width; i++) EXPECT_NEAR(here->rows[i], there->rows[i], 1e-3);
        for (uint32_t node = 0; node < 14; node++) EXPECT_LE(gembed_model_depth(here.get(), node), 0.8);
    }
}

TEST_ON(Encoders, "baseline", "avx2", "avx512", "simulator", "gpu");

} // namespace encoder_test
