/* The cases that compare encoders and CDMCA, on a dense view, a sparse one and a few free nodes. */
#include "gembed/cdmca.h"
#include "gembed/encoder.h"
#include "gembed/search.h"
#include "tools/check/family.h"
#include "tools/check/inputs.h"

enum { VIEW_ROWS = 30, NODES = 2 * VIEW_ROWS + 4, LINKS = 256, ENCODER_CASES = 7 };

typedef gembed_status fitter(const trial *given, const gembed_features *const views[2],
                             const gembed_graph *links, gembed_model **model, gembed_error *err);

/* The answer is how the nodes lie to each other. Their rows are settled only up to a sign or a shift. */
static gembed_status fit_views(const trial *given, fitter *fit, answer *out, gembed_error *err) {
    const uint32_t columns = given->quick ? 12 : 24;
    gembed_features *dense = NULL, *sparse = NULL;
    gembed_graph *links = NULL;
    gembed_model *model = NULL;
    gembed_status status = input_graph(NODES, LINKS, false, given->seed, &links, err);
    if (status == GEMBED_OK)
        status = input_view(0, VIEW_ROWS, columns - 3, false, given->seed + 1, &dense, err);
    if (status == GEMBED_OK)
        status = input_view(VIEW_ROWS, VIEW_ROWS, columns, true, given->seed + 2, &sparse, err);
    if (status == GEMBED_OK)
        status = fit(given, (const gembed_features *const[]){dense, sparse}, links, &model, err);
    for (uint32_t node = 0; status == GEMBED_OK && node < NODES; node++)
        for (uint32_t other = node % 4; other < node; other += 4)
            answer_add(out, gembed_model_dissimilarity(model, node, other));
    if (status == GEMBED_OK && model->eigenvalues) answer_add_doubles(out, model->eigenvalues, model->width);
    gembed_model_free(model);
    gembed_graph_free(links);
    gembed_features_free(dense);
    gembed_features_free(sparse);
    return status;
}

static gembed_status train_encoders(const trial *given, const gembed_features *const views[2],
                                    const gembed_graph *links, gembed_model **model, gembed_error *err) {
    /* Softmax ignores a shift of the scores, and Adam would make whole steps of the rounding in that
     * direction. */
    static const gembed_loss losses[ENCODER_CASES] = {
        GEMBED_LOSS_SOFTMAX,  GEMBED_LOSS_LOGISTIC, GEMBED_LOSS_SIGMOID, GEMBED_LOSS_POISSON,
        GEMBED_LOSS_LOGISTIC, GEMBED_LOSS_LOGISTIC, GEMBED_LOSS_POISSON};
    gembed_train_options training;
    gembed_train_options_init(&training, sizeof training);
    training.space = (gembed_space)given->index;
    training.loss = losses[given->index];
    training.dim = 5;
    training.epochs = given->quick ? 0.2 : 1;
    training.learning_rate = 0.01;
    training.temperature = given->nudge;
    training.seed = given->seed;
    training.device = given->on->info.name;
    training.threads = 1;
    gembed_encoder_options options;
    gembed_encoder_options_init(&options, sizeof options);
    options.hidden_layers = given->index == 1 ? 0 : 1;
    options.hidden_units[0] = given->quick ? 8 : 40;
    options.batch = given->quick ? 16 : 40;
    options.negatives = 8;
    options.dropout = 0.2;
    return gembed_train_encoders(links, views, 2, &training, &options, NULL, model, NULL, NULL, err);
}

static gembed_status run_encoders(const trial *given, answer *out, gembed_error *err) {
    answer_label(out, "%s", gembed_space_name((int32_t)given->index));
    return fit_views(given, train_encoders, out, err);
}

const family encoders_family = {run_encoders, ENCODER_CASES, 1e-3, .has_thresholds = true};

/* It asks for a few of the eigenvectors, so they have to be where the solver is thought to put them. */
static gembed_status solve(gembed_solver solver, const trial *given, const gembed_features *const views[2],
                           const gembed_graph *links, gembed_model **model, gembed_error *err) {
    gembed_cdmca_options options;
    gembed_cdmca_options_init(&options, sizeof options);
    options.solver = solver;
    options.dim = given->index ? 1 : 3;
    options.tolerance = 1e-8;
    options.device = given->on->info.name;
    options.threads = 1;
    return gembed_cdmca(views, 2, &links, 1, &options, NULL, model, NULL, err);
}

static gembed_status solve_dense(const trial *given, const gembed_features *const views[2],
                                 const gembed_graph *links, gembed_model **model, gembed_error *err) {
    return solve(GEMBED_SOLVER_DENSE, given, views, links, model, err);
}

static gembed_status solve_iterative(const trial *given, const gembed_features *const views[2],
                                     const gembed_graph *links, gembed_model **model, gembed_error *err) {
    return solve(GEMBED_SOLVER_ITERATIVE, given, views, links, model, err);
}

static gembed_status run_dense(const trial *given, answer *out, gembed_error *err) {
    answer_label(out, given->index ? "one component" : "three components");
    return fit_views(given, solve_dense, out, err);
}

static gembed_status run_iterative(const trial *given, answer *out, gembed_error *err) {
    answer_label(out, given->index ? "one component" : "three components");
    return fit_views(given, solve_iterative, out, err);
}

const family cdmca_dense_family = {run_dense, 2, 1e-4, .same_on_any_cpu = true};
const family cdmca_iterative_family = {run_iterative, 2, 1e-4, .same_on_any_cpu = true};
