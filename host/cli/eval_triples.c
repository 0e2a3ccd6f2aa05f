#include "cli/eval_triples.h"

#include <inttypes.h>
#include <math.h>

#include "base/error.h"

typedef struct {
    report *result, by_relation;
} relation_table;

static void describe_ranks(const gembed_triple_ranking *ranking, report *result) {
    report_real(result, "mrr", ranking->mrr);
    report_real(result, "hits_at_1", ranking->hits_at_1);
    report_real(result, "hits_at_3", ranking->hits_at_3);
    report_real(result, "hits_at_10", ranking->hits_at_10);
    report_real(result, "mean_rank", ranking->mean_rank);
    report_real(result, "tail_mrr", ranking->tail_mrr);
    report_real(result, "head_mrr", ranking->head_mrr);
    report_real(result, "mrr_all", ranking->mrr_all);
    report_count(result, "triples", ranking->triples);
    report_count(result, "unknown_triples", ranking->unknown_triples);
    report_count(result, "ranks", ranking->ranks);
}

static void add_relation(void *user, const char *relation, const gembed_triple_ranking *ranking) {
    relation_table *table = user;
    report item = {0};
    describe_ranks(ranking, &item);
    report_nest(&table->by_relation, relation, &item);
    report_say(table->result, "%8" PRIu64, ranking->triples);
    const double figures[] = {ranking->mrr, ranking->tail_mrr, ranking->head_mrr, ranking->hits_at_1,
                              ranking->hits_at_10};
    for (size_t i = 0; i < sizeof figures / sizeof *figures; i++) {
        if (isnan(figures[i]))
            report_say(table->result, "  %10s", "-");
        else
            report_say(table->result, "  %10.3f", figures[i]);
    }
    gembed_error line; /* without control characters */
    error_set(&line, "%s", relation);
    report_say(table->result, "  %s\n", line.message);
}

gembed_status score_triples(const gembed_model *model, const gembed_graph *triples,
                            const gembed_eval_options *options, const gembed_monitor *monitor, report *result,
                            gembed_error *err) {
    gembed_triple_ranking all = {.struct_size = sizeof all};
    relation_table table = {.result = result};
    result->keeps_table = true;
    report_say(result, " triples         mrr    tail_mrr    head_mrr   hits_at_1  hits_at_10  relation\n");
    const gembed_status status =
        gembed_evaluate_triples(model, triples, options, monitor, &all, add_relation, &table, err);
    if (status != GEMBED_OK) return status;
    describe_ranks(&all, result);
    report_text(result, "device", all.device);
    report_real(result, "eval_seconds", all.seconds);
    report_nest(result, "by_relation", &table.by_relation);
    return GEMBED_OK;
}
