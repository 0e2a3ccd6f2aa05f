#include "theory/linked_pairs.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "data/alias.h"

/* A source's candidates are the nodes of the groups that its own is linked to, group after group. */
struct linked_pairs {
    const adjacency *arcs;
    const uint8_t *groups;
    const risk_job *job;
    bool linked[MAX_NODE_GROUPS][MAX_NODE_GROUPS];
    uint32_t first_member[MAX_NODE_GROUPS + 1];
    uint32_t first_candidate[MAX_NODE_GROUPS][MAX_NODE_GROUPS + 1];
    double mass_before[MAX_NODE_GROUPS][MAX_NODE_GROUPS + 1]; /* the same by the chances of `skipgram` */
    uint32_t *members;                                        /* the nodes, group after group */
    double *running_mass;                                     /* within a group, up to and with each member */
    uint32_t *barred; /* for each source, the places among its candidates of its targets and itself, sorted */
    alias_table sources;  /* by their pairs that are no arc */
    double arc_chance[2]; /* of a negative and of a positive */
};

static uint32_t *barred_of(const linked_pairs *self, uint32_t source, uint32_t *count) {
    const uint8_t group = self->groups[source];
    *count = adjacency_degree(self->arcs, source) + self->linked[group][group];
    return self->barred + self->arcs->offsets[source] + source;
}

static uint32_t nonarcs_from(const linked_pairs *self, uint32_t source) {
    uint32_t barred = 0;
    barred_of(self, source, &barred);
    return self->first_candidate[self->groups[source]][MAX_NODE_GROUPS] - barred;
}

static uint32_t group_size(const linked_pairs *self, uint32_t group) {
    return self->first_member[group + 1] - self->first_member[group];
}

/* Returns whether any two groups are not linked. */
static bool find_links(linked_pairs *self) {
    const adjacency *arcs = self->arcs;
    for (uint32_t node = 0; node < arcs->node_count; node++) {
        self->first_member[self->groups[node] + 1]++;
        for (uint64_t arc = arcs->offsets[node]; arc < arcs->offsets[node + 1]; arc++)
            self->linked[self->groups[node]][self->groups[arcs->targets[arc]]] = true;
    }
    for (uint32_t group = 0; group < MAX_NODE_GROUPS; group++)
        self->first_member[group + 1] += self->first_member[group];
    bool some_unlinked = false;
    for (uint32_t from = 0; from < MAX_NODE_GROUPS; from++)
        for (uint32_t to = 0; to < MAX_NODE_GROUPS; to++) {
            uint32_t *first = &self->first_candidate[from][to];
            first[1] = first[0] + (self->linked[from][to] ? group_size(self, to) : 0);
            some_unlinked |=
                !self->linked[from][to] && group_size(self, from) > 0 && group_size(self, to) > 0;
        }
    return some_unlinked;
}

/* `ranks` gets each node's place in its group. */
static void list_members(linked_pairs *self, uint32_t *ranks) {
    uint32_t filled[MAX_NODE_GROUPS] = {0};
    double masses[MAX_NODE_GROUPS] = {0};
    for (uint32_t node = 0; node < self->arcs->node_count; node++) {
        const uint8_t group = self->groups[node];
        ranks[node] = filled[group]++;
        masses[group] += self->job->target_distribution ? self->job->target_distribution[node] : 0;
        self->members[self->first_member[group] + ranks[node]] = node;
        self->running_mass[self->first_member[group] + ranks[node]] = masses[group];
    }
    for (uint32_t from = 0; from < MAX_NODE_GROUPS; from++)
        for (uint32_t to = 0; to < MAX_NODE_GROUPS; to++)
            self->mass_before[from][to + 1] =
                self->mass_before[from][to] + (self->linked[from][to] ? masses[to] : 0);
}

static void list_barred(const linked_pairs *self, const uint32_t *ranks, uint32_t source) {
    const uint32_t *first = self->first_candidate[self->groups[source]];
    uint32_t count = 0, *barred = barred_of(self, source, &count);
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t node = i < adjacency_degree(self->arcs, source)
                                  ? self->arcs->targets[self->arcs->offsets[source] + i]
                                  : source;
        barred[i] = first[self->groups[node]] + ranks[node];
    }
    qsort(barred, count, sizeof *barred, compare_nodes);
}

static gembed_status weigh_sources(linked_pairs *self, const gembed_train_options *options, double *weights,
                                   gembed_error *err) {
    const double arcs = (double)adjacency_arc_count(self->arcs);
    double nonarcs = 0;
    for (uint32_t node = 0; node < self->arcs->node_count; node++)
        nonarcs += weights[node] = nonarcs_from(self, node);
    if (nonarcs == 0 && options->sampler == GEMBED_SAMPLER_SIMPLE && options->noise_negative == 0)
        return FAILURE(
            err, GEMBED_ERROR_INPUT,
            "every pair of nodes that could be linked is an edge, so there is no negative to draw");
    self->arc_chance[true] = arcs / (arcs + options->noise_positive * nonarcs);
    self->arc_chance[false] =
        nonarcs > 0 ? options->noise_negative * arcs / (options->noise_negative * arcs + nonarcs) : 1;
    return nonarcs > 0 ? alias_build(weights, self->arcs->node_count, &self->sources, err) : GEMBED_OK;
}

static gembed_status build_tables(linked_pairs *self, const gembed_train_options *options,
                                  gembed_error *err) {
    const uint32_t nodes = self->arcs->node_count;
    uint32_t *ranks = allocate(nodes, sizeof *ranks);
    double *weights = allocate(nodes, sizeof *weights);
    self->members = allocate(nodes, sizeof *self->members);
    self->running_mass = allocate(nodes, sizeof *self->running_mass);
    self->barred = allocate(adjacency_arc_count(self->arcs) + nodes, sizeof *self->barred);
    gembed_status status = ranks && weights && self->members && self->running_mass && self->barred
                               ? GEMBED_OK
                               : OUT_OF_MEMORY(err, "a sampling table");
    if (status == GEMBED_OK) {
        list_members(self, ranks);
        for (uint32_t node = 0; node < nodes; node++) list_barred(self, ranks, node);
        status = weigh_sources(self, options, weights, err);
    }
    free(ranks);
    free(weights);
    return status;
}

gembed_status linked_pairs_create(const adjacency *arcs, const uint8_t *groups, const risk_job *job,
                                  const gembed_train_options *options, linked_pairs **pairs,
                                  gembed_error *err) {
    linked_pairs *self = *pairs = allocate_zeroed(1, sizeof *self);
    if (!self) return OUT_OF_MEMORY(err, "a sampling table");
    self->arcs = arcs;
    self->groups = groups;
    self->job = job;
    if (find_links(self)) return build_tables(self, options, err);
    free(self);
    *pairs = NULL;
    return GEMBED_OK;
}

void linked_pairs_free(linked_pairs *self) {
    if (!self) return;
    free(self->members);
    free(self->running_mass);
    free(self->barred);
    alias_free(&self->sources);
    free(self);
}

/* Uniform, by counting past the barred places. */
static node_pair draw_linked_nonarc(const linked_pairs *self, uint64_t source_bits, uint64_t target_bits) {
    const uint32_t source = (uint32_t)alias_draw(self->sources, source_bits);
    uint32_t place = (uint32_t)random_below(target_bits, nonarcs_from(self, source)), end = 0, passed = 0;
    for (const uint32_t *barred = barred_of(self, source, &end); passed < end;) {
        const uint32_t middle = passed + (end - passed) / 2;
        if (barred[middle] - middle <= place)
            passed = middle + 1;
        else
            end = middle;
    }
    place += passed;
    const uint32_t *first = self->first_candidate[self->groups[source]];
    uint32_t group = 0;
    while (first[group + 1] <= place) group++;
    return (node_pair){source, self->members[self->first_member[group] + place - first[group]]};
}

/* The source is a positive pair's, so its group is linked to some. */
static uint32_t draw_popular_target(const linked_pairs *self, uint32_t source, uint64_t bits) {
    const double *before = self->mass_before[self->groups[source]];
    const double mass = ldexp((double)(bits >> 12), -52) * before[MAX_NODE_GROUPS];
    uint32_t group = 0;
    while (before[group + 1] <= mass && before[group + 1] < before[MAX_NODE_GROUPS]) group++;
    uint32_t low = self->first_member[group];
    for (uint32_t high = self->first_member[group + 1] - 1; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        if (self->running_mass[middle] <= mass - before[group])
            low = middle + 1;
        else
            high = middle;
    }
    return self->members[low];
}

static node_pair draw_slot(const linked_pairs *self, uint32_t slot, uint32_t anchor, random_block random) {
    const train_job *sampling = &self->job->sampling;
    const bool is_positive = slot < sampling->positives;
    const uint64_t bits = join_words(random.word[0], random.word[1]);
    if (!is_positive && sampling->sampler == GEMBED_SAMPLER_SKIPGRAM)
        return (node_pair){anchor, draw_popular_target(self, anchor, bits)};
    if (ldexp(random.word[3], -32) < self->arc_chance[is_positive])
        return draw_noisy_pair(&sampling->tables, is_positive, (uint64_t)1 << 32, random);
    return draw_linked_nonarc(self, bits, join_words(random.word[2], random.word[3]));
}

void linked_pairs_run(const linked_pairs *self, const risk_range *range, uint32_t threads) {
#pragma omp parallel for schedule(guided) num_threads(threads)
    for (uint32_t index = 0; index < range->count; index++) {
        sequence_tally tally = {0};
        for (uint32_t slot = 0; slot < self->job->sampling.slots; slot++)
            risk_take_slot(self->job, range, index, slot,
                           draw_slot(self, slot, tally.anchor,
                                     philox(range->seed, range->stream, range->first + index, slot)),
                           &tally);
    }
}
