#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/monitor.h"
#include "base/sized.h"
#include "eval/nearest.h"
#include "eval/triple_set_up.h"

typedef struct {
    double *scores;
    gembed_prediction_callback found;
    void *user;
} answer_sink;

static bool hand_on(void *context, const gembed_neighbours *nearest) {
    const answer_sink *sink = context;
    for (size_t i = 0; i < nearest->count; i++) sink->scores[i] = -nearest->dissimilarities[i];
    return sink->found(sink->user, &(gembed_prediction){nearest->query, nearest->count, nearest->nodes,
                                                        sink->scores, nearest->device, false});
}

static void warn_of_few_known(const gembed_model *model, const gembed_graph *known,
                              const gembed_monitor *monitor) {
    const uint64_t count = known ? count_triples_in_model(model, known) : 0;
    if (!known)
        monitor_note(monitor,
                     "without --known, the lists hold the answers that the model was trained on too");
    else if (count < model->info.edges)
        monitor_note(monitor,
                     "warning: the model was trained on %" PRIu64 " triples, and --known has only %" PRIu64
                     ", so the others can be listed as new",
                     model->info.edges, count);
}

gembed_status gembed_predict_triples(const gembed_model *model, const gembed_graph *known, uint64_t relation,
                                     gembed_triple_end end, const uint64_t *queries, size_t query_count,
                                     const gembed_predict_options *options, const gembed_monitor *monitor,
                                     gembed_prediction_callback found, void *user, gembed_error *err) {
    gembed_predict_options own;
    gembed_predict_options_init(&own, sizeof own);
    gembed_graph *renumbered = NULL;
    gembed_status status = sized_import(&own, options, err);
    if (status == GEMBED_OK && own.view != GEMBED_DEFAULT)
        status = model_refuse_relations(model, "--view", err);
    if (status == GEMBED_OK) status = triples_in_model(model, known, "the --known triples", &renumbered, err);
    if (status == GEMBED_OK && relation >= model->relations.count)
        status = FAILURE(err, GEMBED_ERROR_ARGUMENT, "a relation's number is past the model's last");
    map_search mapped = {.map = map_of(relation, end), .known = renumbered};
    answer_sink sink = {allocate(own.k < model->names.count ? own.k : model->names.count, sizeof(double)),
                        found, user};
    if (status == GEMBED_OK)
        status = sink.scores ? triple_rank_job(model, &mapped.job, err) : OUT_OF_MEMORY(err, "searching");
    if (status == GEMBED_OK) {
        warn_of_few_known(model, renumbered, monitor);
        gembed_search_options search;
        gembed_search_options_init(&search, sizeof search);
        search.k = own.k;
        search.device = own.device;
        search.threads = own.threads;
        status = nearest_by_map(model, &mapped, queries, query_count, &search, monitor, hand_on, &sink, err);
    }
    free((void *)mapped.job.biases);
    free(sink.scores);
    gembed_graph_free(renumbered);
    return status;
}
