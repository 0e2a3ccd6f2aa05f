/* Filtered ranks of triples. A query is an anchor with a map, and has the number of the first arc that they
 * share. */
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/monitor.h"
#include "base/sized.h"
#include "eval/rank_queries.h"
#include "eval/ranking.h"
#include "eval/triple_set_up.h"

typedef struct {
    uint64_t triples, unknown_triples;
    uint64_t ranks[2]; /* these two by the end that is asked for */
    double reciprocals[2];
    double rank_sum;
    uint64_t hits_at_1, hits_at_3, hits_at_10, known;
} triple_sums;

typedef struct {
    const gembed_model *model;
    gembed_graph *tested, *known; /* under the model's numbers */
    rank_job job;
    uint8_t *is_query; /* a bit for each arc */
    triple_sums *sums; /* of each relation, and then of all */
} triple_task;

typedef struct {
    uint32_t anchor, map;
    answer_list targets;
} triple_query;

/* It has no targets unless it starts at this arc. */
static triple_query query_at(const triple_task *task, uint64_t arc) {
    const adjacency *arcs = &task->tested->triples.arcs;
    triple_query query = {adjacency_source(arcs, arc), arcs->maps[arc], {NULL, 0}};
    if (query.anchor < task->model->names.count && query.map / 2 < task->model->relations.count &&
        (arc == arcs->offsets[query.anchor] || arcs->maps[arc - 1] != query.map))
        query.targets = answers_in_model(task->model, task->tested, query.anchor, query.map);
    return query;
}

/* Marks all the queries, or a random sample of them. Returns how many. */
static uint64_t mark_queries(const triple_task *task, const gembed_eval_options *options) {
    const shuffle order = shuffle_of(adjacency_arc_count(&task->tested->triples.arcs));
    const random_block random = philox(options->seed, STREAM_QUERIES, 0, 0);
    uint64_t count = 0;
    for (uint64_t place = 0; place < order.count && (!options->queries || count < options->queries);
         place++) {
        const uint64_t arc =
            options->queries ? shuffle_at(order, join_words(random.word[0], random.word[1]), place) : place;
        const bool has_targets = query_at(task, arc).targets.count > 0;
        bit_set_if(task->is_query, arc, has_targets);
        count += has_targets;
    }
    return count;
}

static uint32_t count_targets(const void *context, uint64_t arc) {
    const triple_task *task = context;
    return bit_is_set(task->is_query, arc) ? query_at(task, arc).targets.count : 0;
}

static void fill_query(const void *context, uint64_t arc, float *row, double *keys) {
    const triple_task *task = context;
    const triple_query query = query_at(task, arc);
    model_mapped_row(task->model, query.map, query.anchor, row);
    for (uint32_t i = 0; i < query.targets.count; i++)
        keys[i] = rank_key(&task->job, row, query.targets.nodes[i]);
}

static void leave_out_known(const void *context, ranked_query *ranked) {
    const triple_task *task = context;
    const triple_query query = query_at(task, ranked->number);
    const answer_list known = answers_in_model(task->model, task->known, query.anchor, query.map);
    for (uint32_t i = 0; i < known.count; i++) {
        if (sorted_contains(query.targets.nodes, query.targets.count, known.nodes[i]))
            ranked->known_targets++;
        else
            drop_rival(ranked, known.nodes[i]);
    }
}

static void add_ranks(triple_sums *sums, uint32_t end, const ranked_query *query) {
    sums->ranks[end] += query->targets;
    sums->known += query->known_targets;
    for (uint32_t i = 0; i < query->targets; i++) {
        const double rank = 1 + query->halves[i] / 2.0;
        sums->reciprocals[end] += 1 / rank;
        sums->rank_sum += rank;
        sums->hits_at_1 += rank <= 1;
        sums->hits_at_3 += rank <= 3;
        sums->hits_at_10 += rank <= 10;
    }
}

static triple_sums *sums_of_all(const triple_task *task) {
    return &task->sums[task->tested->info.relations];
}

static void add_query(const void *context, const ranked_query *query) {
    const triple_task *task = context;
    const uint32_t map = task->tested->triples.arcs.maps[query->number];
    add_ranks(&task->sums[map / 2], map % 2, query);
    add_ranks(sums_of_all(task), map % 2, query);
}

static void count_triples(const triple_task *task) {
    for (listed_edge triple = {.graph = task->tested}; listed_edge_next(&triple);) {
        triple_sums *both[] = {&task->sums[triple.relation], sums_of_all(task)};
        for (size_t i = 0; i < 2; i++)
            ++*(triple_is_in_model(task->model, &triple) ? &both[i]->triples : &both[i]->unknown_triples);
    }
}

static gembed_triple_ranking average(const triple_sums *sums, const device *on, double seconds) {
    const uint64_t count = sums->ranks[GEMBED_TAILS] + sums->ranks[GEMBED_HEADS];
    const double ranks = (double)count,
                 mrr = (sums->reciprocals[GEMBED_TAILS] + sums->reciprocals[GEMBED_HEADS]) / ranks;
    gembed_triple_ranking result = {
        .struct_size = sizeof result,
        .triples = sums->triples,
        .unknown_triples = sums->unknown_triples,
        .ranks = count,
        .mean_rank = sums->rank_sum / ranks,
        .mrr = mrr,
        .hits_at_1 = (double)sums->hits_at_1 / ranks,
        .hits_at_3 = (double)sums->hits_at_3 / ranks,
        .hits_at_10 = (double)sums->hits_at_10 / ranks,
        .tail_mrr = sums->reciprocals[GEMBED_TAILS] / (double)sums->ranks[GEMBED_TAILS],
        .head_mrr = sums->reciprocals[GEMBED_HEADS] / (double)sums->ranks[GEMBED_HEADS],
        .mrr_all = sums->triples
                       ? mrr * ((double)sums->triples / (double)(sums->triples + sums->unknown_triples))
                       : 0,
        .seconds = seconds};
    snprintf(result.device, sizeof result.device, "%s", on->info.name);
    return result;
}

static bool is_training_graph(const gembed_model *model, const gembed_graph *renumbered) {
    return renumbered->triples.checksum == model->info.graph_checksum;
}

static void warn_of_leaks(const triple_task *task, const gembed_monitor *monitor) {
    const gembed_model *model = task->model;
    const triple_sums *all = sums_of_all(task);
    const uint64_t seen = model_edges_seen(model),
                   known = task->known ? count_triples_in_model(model, task->known) : 0;
    if (is_training_graph(model, task->tested))
        monitor_note(monitor,
                     "%sthe model was trained on these very triples, so the scores say how well it fits "
                     "them, and not how well it predicts others",
                     task->known ? "warning: " : "");
    else if (!task->known)
        monitor_note(monitor,
                     "warning: without --known, the training triples compete with these, so the scores are "
                     "lower than filtered ones; give every other file of true triples with --known");
    else if (all->known > 0)
        monitor_note(monitor,
                     "warning: %" PRIu64 " of the %" PRIu64
                     " ranks are of known triples too; if the model was "
                     "trained on them, the scores flatter it",
                     all->known, all->ranks[GEMBED_TAILS] + all->ranks[GEMBED_HEADS]);
    else if (seen > known)
        monitor_note(monitor,
                     "warning: the model was trained on %" PRIu64 " triples, and --known has only %" PRIu64
                     "; if it saw the held-out ones, the scores flatter it, and if not, they are too low",
                     seen, known);
    else if (seen == task->known->info.edges && !model->info.earlier_edges &&
             !is_training_graph(model, task->known))
        monitor_note(monitor,
                     "warning: the model was trained on as many triples as --known has, but on others; if "
                     "that was another split, it saw held-out triples and the scores flatter it");
    if (all->unknown_triples > 0)
        monitor_note(monitor,
                     "%" PRIu64 " of the %" PRIu64
                     " triples have a name that the model lacks; mrr leaves them out, "
                     "and mrr_all counts them as misses, as published figures do",
                     all->unknown_triples, all->triples + all->unknown_triples);
}

static gembed_status rank_triples(triple_task *task, const gembed_eval_options *options,
                                  const gembed_monitor *monitor, device *on, gembed_error *err) {
    const uint64_t arcs = adjacency_arc_count(&task->tested->triples.arcs);
    task->is_query = allocate_bits(arcs);
    task->sums = allocate_zeroed(task->tested->info.relations + 1, sizeof *task->sums);
    if (!task->is_query || !task->sums) return OUT_OF_MEMORY(err, "ranking");
    count_triples(task);
    const query_source queries = {
        &task->job,      "queries", mark_queries(task, options), arcs, task, count_targets, fill_query,
        leave_out_known, add_query};
    gembed_status status = triple_rank_job(task->model, &task->job, err);
    if (status == GEMBED_OK)
        status =
            device_choose_with(GPU_LIBRARY_BLAS, options->device, options->threads,
                               ranking_gains_from_gpu(&task->job, (double)queries.count), monitor, on, err);
    if (status != GEMBED_OK) return status;
    ranking_run run = ranking_run_on(on, monitor);
    forecast_expect(&run.time, queries.count, task->job.node_count);
    return rank_queries(&queries, &run, err);
}

gembed_status gembed_evaluate_triples(const gembed_model *model, const gembed_graph *triples,
                                      const gembed_eval_options *options, const gembed_monitor *monitor,
                                      gembed_triple_ranking *ranking, gembed_relation_callback each_relation,
                                      void *user, gembed_error *err) {
    const double started = clock_seconds();
    gembed_eval_options settings;
    gembed_status status = eval_options_import(options, &settings, err);
    if (status == GEMBED_OK && (settings.features || settings.target_view != GEMBED_DEFAULT))
        status = model_refuse_relations(model, settings.features ? "--features" : "--target-view", err);
    triple_task task = {.model = model};
    device on;
    if (status == GEMBED_OK) status = triples_in_model(model, triples, "the triples", &task.tested, err);
    if (status == GEMBED_OK)
        status = triples_in_model(model, settings.known, "the --known triples", &task.known, err);
    if (status == GEMBED_OK) status = rank_triples(&task, &settings, monitor, &on, err);
    if (status == GEMBED_OK) {
        warn_of_leaks(&task, monitor);
        const gembed_triple_ranking all = average(sums_of_all(&task), &on, clock_seconds() - started);
        sized_export(ranking, &all);
        for (uint64_t relation = 0; each_relation && relation < task.tested->info.relations; relation++) {
            const gembed_triple_ranking own = average(&task.sums[relation], &on, all.seconds);
            if (own.triples + own.unknown_triples > 0)
                each_relation(user, gembed_graph_relation_name(task.tested, relation), &own);
        }
    }
    free((void *)task.job.biases);
    free(task.is_query);
    free(task.sums);
    gembed_graph_free(task.tested);
    gembed_graph_free(task.known);
    return status;
}
