#include "tasks/links_ranker.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "eval/ranking.h"
#include "links/examples.h"
#include "links/fit.h"
#include "links/shortlist.h"
#include "methods/sgd/options.h"
#include "store/checkpoint.h"
#include "tasks/links_holdout.h"
#include "tasks/task.h"
#include "tasks/trial.h"

/* The radius is what holds the vectors back from learning the edges by heart. Dense graphs want less of
 * it. */
static const double radii[] = {2, 1.6, 1.3, 1.1};
static const double temperature = 0.3;

bool is_tried_radius(double radius) {
    for (size_t i = 0; i < sizeof radii / sizeof *radii; i++)
        if (radius == radii[i]) return true;
    return false;
}

/* In a small ball, long steps would leave only noise. */
static double rate_for(double radius) {
    return fmin(0.5, round(15 * radius * radius) / 100);
}

static const double usual_epochs = 40, min_epochs = 5, max_epochs = 200;
static const double small_graph_steps = 3e5, large_graph_steps = 4e7, steps_per_node = 200;

enum { MAX_HIDDEN_EDGES = 40000, VALIDATION_QUERIES = 2000 };

/* A small graph is divided several times, to give this many queries. */
enum { ENOUGH_QUERIES = 3000, MAX_QUERIES = 6000, MAX_DIVISIONS = 5 };

static bool is_tuned(const gembed_train_options *o) {
    return traits_of(o->space)->biased && o->loss == GEMBED_LOSS_SOFTMAX &&
           train_options_sampler(o) == GEMBED_SAMPLER_AUTO;
}

void links_resolve(gembed_train_options *o, const gembed_graph_info *graph) {
    const double edges = (double)graph->edges;
    const double enough = fmax(large_graph_steps, steps_per_node * (double)graph->nodes);
    const double usual = fmax(usual_epochs, fmin(max_epochs, ceil(small_graph_steps / edges)));
    fill_integer(&o->hard_negatives, 0);
    if (o->preset == GEMBED_PRESET_NONE && !o->fixed_samples)
        fill_real(&o->epochs, fmax(min_epochs, fmin(usual, ceil(enough / edges))));
    if (!is_tuned(o)) return;
    fill_real(&o->temperature, temperature);
    if (o->epochs * edges > large_graph_steps) fill_real(&o->radius, radii[0]);
    if (!isnan(o->radius)) fill_real(&o->learning_rate, rate_for(o->radius));
}

typedef struct {
    gembed_train_options options; /* of a plain run */
    gembed_checkpoint_options checkpoints;
    char output[PATH_MAX];
    candidate_rule rule;
    const gembed_monitor *monitor;
    gembed_error *err;
} trials;

static gembed_status embed(const trials *self, const gembed_graph *graph, const char *doing,
                           gembed_model **model) {
    stage within = stage_begin(self->monitor, doing, 0);
    const gembed_status status = stage_train(&within, graph, &self->options, model, NULL, self->err);
    return status == GEMBED_OK ? gembed_checkpoint_remove(self->checkpoints.output, self->err) : status;
}

static gembed_status validate(const trials *self, const gembed_model *model, const edge_division *parts,
                              double *map) {
    gembed_eval_options options;
    gembed_eval_options_init(&options, sizeof options);
    options.device = self->options.device;
    options.threads = self->options.threads;
    options.known = parts->kept;
    options.queries = VALIDATION_QUERIES;
    options.seed = self->options.seed;
    stage within = stage_begin(self->monitor, "comparing radii", 0);
    const gembed_monitor relay = stage_monitor(&within);
    gembed_ranking ranking = {.struct_size = sizeof ranking};
    const gembed_status status =
        evaluate_by_query(model, parts->hidden, &options, &relay, &ranking, (ranking_details){0}, self->err);
    *map = ranking.map;
    return status;
}

/* Takes ever smaller ones while they do better. */
static gembed_status choose_radius(trials *self, const edge_division *parts, gembed_model **best) {
    gembed_status status = GEMBED_OK;
    const gembed_train_options given = self->options;
    double best_map = 0;
    bool improves = true;
    for (size_t i = 0; improves && i < sizeof radii / sizeof *radii; i++) {
        char doing[32];
        snprintf(doing, sizeof doing, "trying radius %g", radii[i]);
        self->options = given;
        self->options.radius = radii[i];
        links_resolve(&self->options, &parts->kept->info);
        gembed_model *model = NULL;
        double map = 0;
        status = embed(self, parts->kept, doing, &model);
        if (status == GEMBED_OK) status = validate(self, model, parts, &map);
        improves = status == GEMBED_OK && (i == 0 || map > best_map);
        gembed_model_free(improves ? *best : model);
        if (improves) {
            *best = model;
            best_map = map;
        }
    }
    if (status != GEMBED_OK) return status;
    self->options.radius = (*best)->options.radius;
    self->options.learning_rate = (*best)->options.learning_rate;
    return GEMBED_OK;
}

static gembed_status gather_examples(trials *self, const gembed_graph *graph, ranker_examples *examples,
                                     gembed_model **first) {
    gembed_status status = GEMBED_OK;
    for (uint32_t draw = 1; status == GEMBED_OK; draw++) {
        edge_division parts = {0};
        gembed_model *model = NULL;
        char doing[32];
        snprintf(doing, sizeof doing, "training for the ranker (%u)", (unsigned)draw);
        status = hide_edges(graph, MAX_HIDDEN_EDGES, self->options.seed, draw, &parts, self->err);
        if (status == GEMBED_OK)
            status = is_tuned(&self->options) && isnan(self->options.radius)
                         ? choose_radius(self, &parts, &model)
                         : embed(self, parts.kept, doing, &model);
        if (status == GEMBED_OK) {
            stage within = stage_begin(self->monitor, "listing examples", 0);
            const gembed_monitor relay = stage_monitor(&within);
            status =
                link_examples_add(examples, self->rule, model, parts.kept, parts.hidden,
                                  MAX_QUERIES - examples->query_count, &self->options, &relay, self->err);
        }
        edge_division_free(&parts);
        if (draw == 1)
            *first = model;
        else
            gembed_model_free(model);
        /* A dense graph has few queries, but each has many links. */
        if (draw == MAX_DIVISIONS || examples->query_count >= ENOUGH_QUERIES ||
            draw * graph->info.edges / 10 >= ENOUGH_QUERIES)
            break;
    }
    return status;
}

gembed_status fit_on_trials(const gembed_graph *graph, gembed_train_options *options,
                            const gembed_monitor *monitor, gembed_model **model, gembed_error *err) {
    trials self = {*options, .rule = candidate_rule_for(graph->names.count, graph->info.edges),
                   .monitor = monitor, .err = err};
    task_fill_for_vectors(&self.options, &graph->info);
    self.options.checkpoints = &self.checkpoints;
    gembed_status status = checkpoints_of_trials(options->checkpoints, &self.checkpoints, self.output, err);
    ranker_examples examples = {0};
    link_ranker ranker = {.rule = self.rule};
    *model = NULL;
    if (status == GEMBED_OK) status = gather_examples(&self, graph, &examples, model);
    if (status == GEMBED_OK) status = ranker_fit(&examples, options->seed, monitor, &ranker.weights, err);
    ranker.signals = examples.signals;
    ranker_examples_free(&examples);
    options->radius = self.options.radius;
    links_resolve(options, &graph->info);
    if (status != GEMBED_OK) return status;
    (*model)->ranker = ranker_copy(&ranker);
    return (*model)->ranker ? GEMBED_OK : OUT_OF_MEMORY(err, "the ranker");
}
