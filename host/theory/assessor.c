#include "theory/assessor.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "model/form.h"

enum { PIECE_PAIRS = 1 << 21, THRESHOLD_PAIRS = 1 << 17 };

gembed_status assessor_open(assessor *self, const gembed_graph *graph, const double *rows, bool two_tables,
                            const theory_setting *setting, const device *on, const gembed_monitor *monitor,
                            gembed_error *err) {
    *self = (assessor){.arcs = &graph->arcs,
                       .loss = setting->loss,
                       .seed = setting->model.seed,
                       .backend = on->backend,
                       .threads = on->settings.threads,
                       .monitor = monitor};
    gembed_train_options sampling = setting->model;
    sampling.epochs = 1;
    sampling.dim += traits_of(sampling.space)->biased;
    sampling.space = kernel_space(sampling.space);
    gembed_status status = train_plan_build(self->arcs, graph->info.edges, &sampling, NULL, &self->plan, err);
    if (status == GEMBED_OK) status = slot_laws_build(graph, &sampling, &self->laws, err);
    self->job =
        (risk_job){self->plan.job, rows, self->laws.negative.independent ? self->laws.negative.target : NULL,
                   two_tables ? (size_t)self->arcs->node_count * self->plan.job.width : 0};
    return status == GEMBED_OK ? on->backend->risk_open(&on->settings, &self->job, &self->opened, err)
                               : status;
}

gembed_status assessor_keep_to_linked(assessor *self, const uint8_t *groups, gembed_error *err) {
    return linked_pairs_create(self->arcs, groups, &self->job, &self->plan.options, &self->linked, err);
}

void assessor_close(assessor *self) {
    linked_pairs_free(self->linked);
    if (self->opened) self->backend->risk_close(self->opened);
    train_plan_free(&self->plan);
    slot_laws_free(&self->laws);
    *self = (assessor){0};
}

gembed_status assessor_run(const assessor *self, risk_measure measure, random_stream stream, uint64_t count,
                           const char *stage, void (*take)(void *context, const risk_range *piece),
                           void *context, gembed_error *err) {
    const bool by_sequence = risk_is_by_sequence(measure);
    const uint32_t pairs_each = by_sequence ? self->job.sampling.slots : self->arcs->node_count;
    const uint32_t most = (uint32_t)fmin((double)count, ceil((double)PIECE_PAIRS / pairs_each));
    risk_range piece = {measure,
                        self->loss,
                        self->seed,
                        stream,
                        0,
                        0,
                        allocate(most, risk_results_each(&self->job, measure) * sizeof(double))};
    gembed_status status = piece.results ? GEMBED_OK : OUT_OF_MEMORY(err, "measuring the risk");
    const double started = clock_seconds();
    for (; status == GEMBED_OK && piece.first < count; piece.first += piece.count) {
        piece.count = count - piece.first < most ? (uint32_t)(count - piece.first) : most;
        if (self->linked)
            linked_pairs_run(self->linked, &piece, self->threads);
        else
            status = self->backend->risk_run(self->opened, &piece, err);
        if (status != GEMBED_OK) break;
        take(context, &piece);
        const gembed_progress progress = {stage, by_sequence ? "samples" : "nodes", piece.first + piece.count,
                                          count, clock_seconds() - started,         (double)NAN};
        status = monitor_progress(self->monitor, &progress, err);
    }
    free(piece.results);
    return status;
}

static void take_losses(void *losses, const risk_range *piece) {
    for (uint32_t i = 0; i < piece->count; i++) moments_add(losses, piece->results[i]);
}

gembed_status assessor_losses(const assessor *self, random_stream stream, uint64_t count, const char *stage,
                              moments *losses, gembed_error *err) {
    *losses = (moments){0};
    return assessor_run(self, RISK_SEQUENCE_LOSSES, stream, count, stage, take_losses, losses, err);
}

typedef struct {
    double delta;
    bool is_positive;
} drawn_pair;

typedef struct {
    const train_job *sampling;
    drawn_pair *pairs;
    size_t count;
} drawn_pairs;

static void take_pairs(void *context, const risk_range *piece) {
    drawn_pairs *drawn = context;
    for (size_t i = 0; i < (size_t)piece->count * drawn->sampling->slots; i++)
        drawn->pairs[drawn->count++] =
            (drawn_pair){piece->results[i], i % drawn->sampling->slots < drawn->sampling->positives};
}

static int compare_pairs(const void *a, const void *b) {
    const double left = ((const drawn_pair *)a)->delta, right = ((const drawn_pair *)b)->delta;
    return (left > right) - (left < right);
}

/* Always strictly between two values, or past them all, since a tie is an error. */
static double best_threshold(const drawn_pair *sorted, size_t count) {
    double best = sorted[0].delta - 1;
    int64_t saved = 0, most_saved = 0;
    for (size_t i = 0; i < count; i++) {
        saved += sorted[i].is_positive ? 1 : -1;
        const double next = i + 1 < count ? sorted[i + 1].delta : sorted[i].delta + 2;
        if (saved <= most_saved || next == sorted[i].delta) continue;
        most_saved = saved;
        best = (sorted[i].delta + next) / 2;
    }
    return best;
}

gembed_status assessor_choose_threshold(assessor *self, gembed_error *err) {
    const train_job *sampling = &self->job.sampling;
    drawn_pairs drawn = {sampling, allocate(THRESHOLD_PAIRS, sizeof(drawn_pair)), 0};
    if (!drawn.pairs) return OUT_OF_MEMORY(err, "choosing a threshold");
    gembed_status status =
        assessor_run(self, RISK_SEQUENCE_DELTAS, STREAM_THRESHOLD, THRESHOLD_PAIRS / sampling->slots,
                     "choosing a threshold", take_pairs, &drawn, err);
    if (status == GEMBED_OK) {
        qsort(drawn.pairs, drawn.count, sizeof *drawn.pairs, compare_pairs);
        self->loss.threshold = best_threshold(drawn.pairs, drawn.count);
    }
    free(drawn.pairs);
    return status;
}
