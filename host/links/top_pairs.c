/* The best pairs of a whole graph. Every query gives a short list, and a longer one while its last pair is
 * among the best. */
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "links/best.h"
#include "links/predict.h"

enum { FIRST_LENGTH = 32, GROWTH = 8 };

typedef struct {
    best_pairs best;
    uint64_t taken, length; /* of each list, before this round and after it */
    scored_pair *lasts;     /* of the lists that may go on */
    size_t last_count;
} pair_search;

static bool take_list(void *user, const gembed_prediction *list) {
    pair_search *self = user;
    for (size_t i = self->taken; i < list->count; i++) {
        const scored_pair pair = {list->scores[i], (uint32_t)list->query, (uint32_t)list->nodes[i]};
        if (!best_admits(&self->best, pair)) break;
        best_add(&self->best, pair);
        if (i + 1 == self->length) self->lasts[self->last_count++] = pair;
    }
    return true;
}

static gembed_status search_rounds(prediction_job *job, pair_search *self, gembed_error *err) {
    gembed_status status = GEMBED_OK;
    size_t count = job->query_count;
    for (self->length = FIRST_LENGTH; status == GEMBED_OK && count > 0; self->length *= GROWTH) {
        self->last_count = 0;
        status = prediction_run(job, job->every_query, count, self->length, take_list, self, err);
        self->taken = self->length;
        count = 0;
        for (size_t i = 0; i < self->last_count; i++)
            if (best_admits(&self->best, self->lasts[i])) job->every_query[count++] = self->lasts[i].source;
    }
    return status;
}

static uint64_t unordered(const scored_pair *pair) {
    const uint64_t a = pair->source, b = pair->target;
    return a < b ? a << 32 | b : b << 32 | a;
}

static int compare_unordered(const void *first, const void *second) {
    const scored_pair *a = first, *b = second;
    if (unordered(a) != unordered(b)) return unordered(a) < unordered(b) ? -1 : 1;
    return is_better(*b, *a) - is_better(*a, *b);
}

static size_t drop_reverses(scored_pair *pairs, size_t count) {
    size_t kept = 0;
    qsort(pairs, count, sizeof *pairs, compare_unordered);
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || unordered(&pairs[kept - 1]) != unordered(&pairs[i])) pairs[kept++] = pairs[i];
    return kept;
}

static gembed_status hand_on(const prediction_job *job, const scored_pair *pairs, size_t count,
                             gembed_prediction_callback found, void *user, gembed_error *err) {
    for (size_t i = 0; i < count && i < job->options.k; i++) {
        const gembed_prediction one = {
            pairs[i].source,    1, &(uint64_t){pairs[i].target}, &pairs[i].score, job->on.info.name,
            job->ranker != NULL};
        if (!found(user, &one)) return FAILURE(err, GEMBED_CANCELLED, "interrupted while predicting");
    }
    return GEMBED_OK;
}

gembed_status gembed_predict_top(const gembed_model *model, const gembed_graph *known,
                                 const gembed_predict_options *options, const gembed_monitor *monitor,
                                 gembed_prediction_callback found, void *user, gembed_error *err) {
    prediction_job job = {model, known, .monitor = monitor};
    pair_search search = {0};
    const bool twice = link_kind_of(model) == LINKS_UNDIRECTED;
    gembed_status status = prediction_open(&job, options, true, err);
    if (status == GEMBED_OK) {
        search.best.room = (size_t)fmin((twice ? 2.0 : 1.0) * (double)job.options.k,
                                        (double)job.query_count * model->names.count);
        search.best.pairs = allocate(search.best.room, sizeof(scored_pair));
        search.lasts = allocate(job.query_count, sizeof(scored_pair));
        status = search.best.pairs && search.lasts ? search_rounds(&job, &search, err)
                                                   : OUT_OF_MEMORY(err, "the best pairs");
    }
    if (status == GEMBED_OK) {
        const size_t count = twice ? drop_reverses(search.best.pairs, search.best.count) : search.best.count;
        sort_pairs(search.best.pairs, count);
        status = hand_on(&job, search.best.pairs, count, found, user, err);
    }
    free(search.best.pairs);
    free(search.lasts);
    prediction_close(&job);
    return status;
}
