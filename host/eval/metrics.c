#include "eval/metrics.h"

#include <math.h>

static void add_list(metric_sums *sums, const uint32_t *halves, uint32_t targets) {
    double listed = 0, gain = 0, best_gain = 0;
    for (uint32_t i = 0; i < targets && i < sums->k; i++) {
        const double place = i + 1 + halves[i] / 2.0;
        best_gain += 1 / log2(i + 2.0);
        if (place > (double)sums->k) continue;
        listed++;
        gain += 1 / log2(place + 1);
    }
    sums->listed += listed;
    sums->recalls += listed / targets;
    sums->gains += gain / best_gain;
}

double metrics_add(metric_sums *sums, const uint32_t *halves, uint32_t targets, uint32_t rivals) {
    double precision = 0.0, closer_sum = 0.0;
    for (uint64_t k = 1; k <= targets; k++) {
        const double closer = halves[k - 1] / 2.0;
        closer_sum += closer;
        precision += (double)k / ((double)k + closer);
        sums->reciprocal_ranks += 1.0 / (1.0 + closer);
        sums->hits += 1.0 + closer <= 10.0;
        sums->first_hits += halves[k - 1] == 0;
    }
    add_list(sums, halves, targets);
    sums->ranks += (double)targets + closer_sum;
    sums->precisions += precision / (double)targets;
    sums->pairs += targets;
    sums->queries++;
    if (rivals > 0) {
        sums->areas += 1.0 - closer_sum / (double)targets / (double)rivals;
        sums->queries_with_area++;
    }
    return precision / (double)targets;
}

void metrics_average(const metric_sums *sums, gembed_ranking *result) {
    const double pairs = (double)sums->pairs, queries = (double)sums->queries;
    result->mean_rank = sums->ranks / pairs;
    result->map = sums->precisions / queries;
    result->mrr = sums->reciprocal_ranks / pairs;
    result->hits_at_10 = sums->hits / pairs;
    result->hits_at_1 = sums->first_hits / pairs;
    result->auc = sums->queries_with_area ? sums->areas / (double)sums->queries_with_area : (double)NAN;
    result->recall_at_k = sums->recalls / queries;
    result->precision_at_k = sums->listed / (double)sums->k / queries;
    result->ndcg_at_k = sums->gains / queries;
    result->queries = sums->queries;
    result->pairs = sums->pairs;
}
