#include "select/rules.h"

#include <math.h>
#include <stdlib.h>

static const double tie_standard_errors = 2;
/* A short run can misjudge a radius, so it never settles a space's best alone. */
enum { MIN_PLACES = 2 };

double standard_error(const double *values, const double *baseline, uint64_t count) {
    if (count < 2) return (double)NAN;
    double mean = 0, squares = 0;
    for (uint64_t i = 0; i < count; i++) {
        const double value = values[i] - (baseline ? baseline[i] : 0), step = value - mean;
        mean += step / (double)(i + 1);
        squares += step * (value - mean);
    }
    return sqrt(squares / (double)(count - 1) / (double)count);
}

void compare_with_leader(ranked_candidate *candidates, size_t count, uint64_t queries) {
    size_t leader = 0;
    for (size_t i = 1; i < count; i++)
        if (candidates[leader].shown.dropped ||
            (!candidates[i].shown.dropped && candidates[i].shown.map > candidates[leader].shown.map))
            leader = i;
    for (size_t i = 0; i < count; i++) {
        gembed_candidate *each = &candidates[i].shown;
        if (each->dropped) continue;
        each->behind = candidates[leader].shown.map - each->map;
        each->behind_error = standard_error(candidates[leader].precisions, candidates[i].precisions, queries);
        each->tied = each->behind == 0 || each->behind <= tie_standard_errors * each->behind_error;
    }
}

size_t places_in_next_round(size_t count) {
    const size_t half = (count + 1) / 2;
    if (count <= MIN_PLACES) return count;
    return half > MIN_PLACES ? half : MIN_PLACES;
}

static bool has_a_place(const ranked_candidate *candidates, size_t count, size_t index) {
    const gembed_candidate *own = &candidates[index].shown;
    size_t in_space = 0, ahead = 0;
    for (size_t i = 0; i < count; i++) {
        const gembed_candidate *other = &candidates[i].shown;
        if (other->dropped || other->space != own->space) continue;
        in_space++;
        ahead += other->map > own->map || (other->map == own->map && i < index);
    }
    return ahead < places_in_next_round(in_space);
}

void drop_poor_ones(ranked_candidate *candidates, size_t count, bool spare_ties) {
    bool stays[GEMBED_MAX_CANDIDATES];
    for (size_t i = 0; i < count; i++)
        stays[i] = !candidates[i].shown.dropped &&
                   ((spare_ties && candidates[i].shown.tied) || has_a_place(candidates, count, i));
    for (size_t i = 0; i < count; i++) {
        candidates[i].shown.dropped = !stays[i];
        candidates[i].shown.tied = false;
    }
}

/* Negative when `a` is the smaller. NaN comes last. */
static int smaller_first(double a, double b) {
    return isnan(a) || isnan(b) ? !isnan(b) - !isnan(a) : (a > b) - (a < b);
}

static int compare_standing(const void *first, const void *second) {
    const gembed_candidate *a = &((const ranked_candidate *)first)->shown,
                           *b = &((const ranked_candidate *)second)->shown;
    const double keys[][2] = {{a->dropped, b->dropped}, {-a->epochs, -b->epochs}, {-a->map, -b->map},
                              {a->dim, b->dim},         {a->radius, b->radius},   {a->space, b->space}};
    int order = 0;
    for (size_t i = 0; order == 0 && i < sizeof keys / sizeof *keys; i++)
        order = smaller_first(keys[i][0], keys[i][1]);
    return order;
}

static bool is_simpler(const gembed_candidate *a, const gembed_candidate *b) {
    if (a->dim != b->dim) return a->dim < b->dim;
    return smaller_first(a->geometric_bound_log10, b->geometric_bound_log10) < 0;
}

void put_in_order(ranked_candidate *candidates, size_t count) {
    qsort(candidates, count, sizeof *candidates, compare_standing);
    size_t best = 0;
    for (size_t i = 1; i < count; i++)
        if (candidates[i].shown.tied && is_simpler(&candidates[i].shown, &candidates[best].shown)) best = i;
    const ranked_candidate winner = candidates[best];
    for (; best > 0; best--) candidates[best] = candidates[best - 1];
    candidates[0] = winner;
}

static const double round_growth = 3;

size_t count_running(const ranked_candidate *candidates, size_t count) {
    size_t running = 0;
    for (size_t i = 0; i < count; i++) running += !candidates[i].shown.dropped;
    return running;
}

/* How many would be left after this many rounds, if no tie were spared. */
static size_t count_after(const ranked_candidate *candidates, size_t count, int rounds) {
    size_t total = 0;
    for (int32_t space = 0; gembed_space_name(space); space++) {
        size_t left = 0;
        for (size_t i = 0; i < count; i++)
            left += !candidates[i].shown.dropped && (int32_t)candidates[i].shown.space == space;
        for (int round = 0; round < rounds; round++) left = places_in_next_round(left);
        total += left;
    }
    return total;
}

int short_rounds(const ranked_candidate *candidates, size_t count, int max) {
    int rounds = 0;
    while (rounds < max &&
           count_after(candidates, count, rounds + 1) < count_after(candidates, count, rounds))
        rounds++;
    return rounds;
}

double round_share(int later) {
    return pow(round_growth, -later);
}

double mean_seconds_per_epoch(const ranked_candidate *candidates, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += candidates[i].shown.dropped ? 0 : candidates[i].seconds_per_epoch;
    return sum / (double)count_running(candidates, count);
}

double planned_runs(const ranked_candidate *candidates, size_t count, int later) {
    double runs = 1;
    for (int round = 0; round <= later; round++) runs += (double)count_after(candidates, count, round);
    return runs;
}

double affordable_scale(const ranked_candidate *candidates, size_t count, int later, allowance left) {
    double full_runs = 1; /* the test */
    for (int round = 0; round <= later; round++)
        full_runs += (double)count_after(candidates, count, round) * round_share(later - round);
    const double training = full_runs * left.full_epochs * mean_seconds_per_epoch(candidates, count);
    return fmax(0,
                fmin(1, (left.seconds - planned_runs(candidates, count, later) * left.overhead) / training));
}
