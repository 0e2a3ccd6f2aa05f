#include "check/steps.h"

#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "check/inputs.h"
#include "model/form.h"
#include "train/plan.h"

/* Few nodes, so that samples build on each other's steps, and few steps, so that rounding has no time to
 * grow.
 */
enum { NODES = 96, EDGES = 240, STEPS = 96, QUICK_STEPS = 24, RACING_STEPS = 4096, QUICK_RACING_STEPS = 80 };

typedef struct {
    train_plan plan;
    gembed_model *model;
    uint64_t first, count;
    float form[2 * GEMBED_MAX_DIM], pulls[GEMBED_MAX_DIM];
    uint32_t cache[NODES * MAX_CACHED_NEGATIVES];
    uint8_t fixed[NODES];
    node_pair *trace;
} stretch_run;

/* The stretch lies across the point where the run changes its loss, or else its negatives. */
static void place_stretch(const trial *given, const stretch *job, stretch_run *run) {
    const train_plan *plan = &run->plan;
    const bool changes_loss = convex_relative(plan->options.loss) != plan->options.loss;
    run->count = job->wave         ? (given->quick ? 1U : 2U) * job->wave + 16
                 : job->draws_only ? (given->quick ? QUICK_RACING_STEPS : RACING_STEPS)
                                   : (given->quick ? QUICK_STEPS : STEPS);
    run->first = (changes_loss ? plan->true_loss_step : plan->late_step) - 16;
}

static train_memory memory_of(stretch_run *run) {
    const gembed_model *model = run->model;
    const bool has_form = space_is_bilinear(model->options.space);
    for (uint32_t i = 0; has_form && i < model->width; i++) {
        run->form[i] = form_weight(model, i);
        run->form[model->width + i] = form_bias(model, i);
    }
    empty_negative_cache(run->cache, NODES, run->plan.job.cached_negatives);
    train_memory memory = {node_tables_of(&run->plan.job, model->context != NULL),
                           has_form ? run->form : NULL, model->lambda ? run->pulls : NULL, 0};
    memory.tables.rows[TABLE_VECTORS] = model->rows;
    memory.tables.rows[TABLE_CONTEXT] = model->context;
    memory.tables.rows[TABLE_NEGATIVE_CACHE] = run->cache;
    return memory;
}

static gembed_status take_steps(const device *on, uint32_t in_flight, stretch_run *run, double *loss,
                                gembed_error *err) {
    device_settings settings = on->settings;
    settings.in_flight = in_flight;
    void *trainer = NULL;
    const train_memory memory = memory_of(run);
    gembed_status status = on->backend->train_open(&settings, &run->plan.job, &memory, &trainer, err);
    for (uint64_t done = 0; status == GEMBED_OK && done < run->count;) {
        const train_range range = train_plan_range(&run->plan, run->first + done, run->count - done);
        node_pair *trace = run->trace ? run->trace + done * run->plan.job.slots : NULL;
        train_totals totals = {0};
        status = train_take_range(on->backend, trainer, &range, &totals, trace, err);
        *loss += totals.loss;
        done += range.count;
    }
    if (status == GEMBED_OK) status = train_read_tables(on->backend, trainer, &memory.tables, NODES, err);
    on->backend->train_close(trainer);
    return status;
}

static gembed_status answer_draws(const device *on, stretch_run *run, answer *out, gembed_error *err) {
    const size_t slots = run->count * run->plan.job.slots;
    double loss = 0;
    run->trace = allocate(slots, sizeof *run->trace);
    if (!run->trace) return OUT_OF_MEMORY(err, "the check");
    const gembed_status status = take_steps(on, (uint32_t)run->count / 4 + 1, run, &loss, err);
    for (size_t i = 0; status == GEMBED_OK && i < slots; i++) {
        answer_add(out, run->trace[i].source);
        answer_add(out, run->trace[i].target);
    }
    return status;
}

static gembed_status answer_short_steps(const device *on, stretch_run *run, answer *out, gembed_error *err) {
    double loss = 0;
    run->plan.job.least_strength = 0; /* the order would decide which pairs are dropped */
    const gembed_status status = take_steps(on, 2, run, &loss, err);
    answer_add_rows(out, run->model);
    for (size_t i = 0; i < out->count; i++) out->values[i] /= run->plan.options.learning_rate;
    return status;
}

static gembed_status answer_rows(const device *on, stretch_run *run, answer *out, gembed_error *err) {
    const gembed_model *model = run->model;
    const train_job *job = &run->plan.job;
    double loss = 0;
    const gembed_status status = take_steps(on, job->wave ? job->wave : 1, run, &loss, err);
    answer_add_rows(out, model);
    for (uint32_t i = 0; model->lambda && i < model->width; i++) answer_add(out, (double)run->pulls[i]);
    answer_add(out, loss / (double)run->count / job->slots);
    return status;
}

void answer_add_rows(answer *out, const gembed_model *model) {
    const double scale = sqrt(model->width);
    for (size_t i = 0; i < (size_t)model->names.count * model->width; i++) {
        answer_add(out, scale * (double)model->rows[i]);
        if (model->context) answer_add(out, scale * (double)model->context[i]);
    }
}

gembed_status stretch_take(const trial *given, stretch job, answer *out, gembed_error *err) {
    gembed_train_options *options = &job.options;
    gembed_graph *graph = NULL;
    stretch_run run = {0};
    options->seed = given->seed;
    options->threads = 1;
    gembed_status status = input_graph(NODES, EDGES, job.directed, given->seed, &graph, err);
    if (status == GEMBED_OK) status = input_model(graph, options, given->seed, &run.model, err);
    if (status != GEMBED_OK) goto done;
    answer_label(out, "%s, d=%d, %s, %s, %d negative%s%s", gembed_space_name((int32_t)options->space),
                 options->dim, gembed_sampler_name(options->sampler),
                 gembed_loss_name((int32_t)options->loss), options->negatives,
                 options->negatives == 1 ? "" : "s", options->window > 1 ? ", walks" : "");
    options->temperature *= given->nudge;
    status = train_plan_build(&graph->arcs, graph->info.edges, options, NULL, &run.plan, err);
    if (status != GEMBED_OK) goto done;
    run.plan.job.wave = job.wave;
    for (uint32_t node = 0; node < NODES; node++) run.fixed[node] = node % 3 == 0;
    if (job.some_fixed) run.plan.job.fixed = run.fixed;
    place_stretch(given, &job, &run);
    status = (job.draws_only ? answer_draws
              : job.adds     ? answer_short_steps
                             : answer_rows)(given->on, &run, out, err);
done:
    free(run.trace);
    train_plan_free(&run.plan);
    gembed_model_free(run.model);
    gembed_graph_free(graph);
    return status;
}
