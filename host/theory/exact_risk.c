/* The expected risk, summed over everything that the sampler can draw. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "theory/risk_evaluator.h"

static const char stage[] = "summing the risk";

typedef struct {
    const slot_distributions *distributions;
    double positive, negative;
} running_sums;

static void take_sums(void *context, const risk_range *piece) {
    running_sums *sums = context;
    const slot_distribution *positive = &sums->distributions->positive,
                            *negative = &sums->distributions->negative;
    for (size_t i = 0; i < piece->count; i++) {
        sums->positive += piece->results[2 * i] * positive->nonarc_chance;
        sums->negative +=
            piece->results[2 * i + 1] *
            (negative->independent ? negative->source[piece->first + i] : negative->nonarc_chance);
    }
}

static double extra_chance(const slot_distribution *distribution, uint64_t arc) {
    return distribution->independent
               ? 0
               : chance_of_arc(distribution, &distribution->graph->arcs, arc) - distribution->nonarc_chance;
}

/* The device sums over all pairs as if none were an arc, and the arcs are put right here. */
static gembed_status separable_risk(const risk_evaluator *self, double *risk, gembed_error *err) {
    const adjacency *arcs = self->arcs;
    running_sums sums = {&self->distributions, 0, 0};
    gembed_status status = risk_evaluator_run(self, RISK_SOURCE_SUMS, STREAM_TRAINING, arcs->node_count,
                                              stage, take_sums, &sums, err);
    const double all_as_negative = sums.negative;
    for (uint32_t node = 0; node < arcs->node_count; node++) {
        for (uint64_t arc = arcs->offsets[node]; arc < arcs->offsets[node + 1]; arc++) {
            const double delta = risk_delta(&self->job, &self->loss, node, arcs->targets[arc]);
            sums.positive +=
                extra_chance(&self->distributions.positive, arc) * exact_slot_loss(&self->loss, delta, true);
            sums.negative +=
                extra_chance(&self->distributions.negative, arc) * exact_slot_loss(&self->loss, delta, false);
        }
    }
    if (sums.negative < 1e-10 * all_as_negative) sums.negative = 0; /* what is left is rounding */
    *risk =
        self->plan.options.positives * fmax(0, sums.positive) + self->plan.options.negatives * sums.negative;
    return status;
}

/* Every ordered pair, at source * nodes + target. */
typedef struct {
    size_t nodes;
    double *deltas, *positive_chances, *negative_chances;
} pair_table;

static void take_deltas(void *context, const risk_range *piece) {
    const pair_table *pairs = context;
    memcpy(pairs->deltas + piece->first * pairs->nodes, piece->results,
           piece->count * pairs->nodes * sizeof(double));
}

/* The mean loss over all the ways to fill the last `left` slots from the pairs `first` to `end`. */
static double mean_over_negatives(const risk_evaluator *self, const pair_table *pairs, size_t first,
                                  size_t end, double positive_delta, double so_far, int32_t left) {
    if (left == 0) return so_far;
    double mean = 0, mass = 0;
    for (size_t at = first; at < end; at++) {
        if (pairs->negative_chances[at] == 0) continue;
        mass += pairs->negative_chances[at];
        const double loss = risk_add_slot(&self->loss, so_far, positive_delta, pairs->deltas[at], false);
        mean += pairs->negative_chances[at] *
                mean_over_negatives(self, pairs, first, end, positive_delta, loss, left - 1);
    }
    return mean / mass;
}

static gembed_status softmax_risk(const risk_evaluator *self, double *risk, gembed_error *err) {
    const size_t nodes = self->arcs->node_count, count = nodes * nodes;
    double *memory = allocate(count, 3 * sizeof(double));
    if (!memory) return OUT_OF_MEMORY(err, stage);
    pair_table pairs = {nodes, memory, memory + count, memory + 2 * count};
    slot_distribution_fill_chances(&self->distributions.positive, pairs.positive_chances);
    slot_distribution_fill_chances(&self->distributions.negative, pairs.negative_chances);
    gembed_status status =
        risk_evaluator_run(self, RISK_SOURCE_DELTAS, STREAM_TRAINING, nodes, stage, take_deltas, &pairs, err);
    *risk = 0;
    for (size_t source = 0; source < nodes && status == GEMBED_OK; source++) {
        const size_t first = self->job.target_distribution ? source * nodes : 0,
                     end = self->job.target_distribution ? first + nodes : count;
        for (size_t at = source * nodes; at < (source + 1) * nodes; at++)
            if (pairs.positive_chances[at] > 0)
                *risk += pairs.positive_chances[at] * mean_over_negatives(self, &pairs, first, end,
                                                                          pairs.deltas[at], 0,
                                                                          self->plan.options.negatives);
    }
    free(memory);
    return status;
}

double exact_risk_terms(const risk_evaluator *self) {
    const double nodes = self->arcs->node_count, pairs = nodes * nodes;
    if (!is_softmax(&self->loss)) return pairs;
    return pairs * pow(self->job.target_distribution ? nodes : pairs, self->plan.options.negatives);
}

gembed_status exact_risk(const risk_evaluator *self, double *risk, gembed_error *err) {
    return is_softmax(&self->loss) ? softmax_risk(self, risk, err) : separable_risk(self, risk, err);
}
