/* Who stays in the comparison and who wins it, as functions of the scores alone. */
#ifndef GEMBED_SELECT_RULES_H
#define GEMBED_SELECT_RULES_H

#include "gembed/select.h"

typedef struct {
    gembed_candidate shown;
    double *precisions;       /* of its last run, for each validation query */
    double seconds_per_epoch; /* as last measured */
} ranked_candidate;

/* Of the mean of `values`, each less its partner in `baseline` unless that is NULL. NaN for under two. */
double standard_error(const double *values, const double *baseline, uint64_t count);

/* Sets `behind`, `behind_error` and `tied` of those not dropped, of whom there must be one. */
void compare_with_leader(ranked_candidate *candidates, size_t count, uint64_t queries);

/* How many of a space's `count` candidates go on to the next round whatever their scores. */
size_t places_in_next_round(size_t count);

/* Drops those outside their space's places, except with `spare_ties` the tied ones. */
void drop_poor_ones(ranked_candidate *candidates, size_t count, bool spare_ties);

/* Puts the winner first, and the others by how far they were trained and then by map. */
void put_in_order(ranked_candidate *candidates, size_t count);

/* How long each round's runs are, and what the budget leaves of that. */

typedef struct {
    double full_epochs;
    double overhead; /* the seconds that a run takes however short it is: its tables and its rankings */
    double seconds;  /* left for the rounds and the test */
} allowance;

/* The short rounds that are still worth running: at most `max`, and none that could drop no one. */
int short_rounds(const ranked_candidate *candidates, size_t count, int max);

/* A run's share of a full one, in a round that `later` rounds follow. */
double round_share(int later);

/* The runs of this round, of the `later` ones and of the test, if no tie is spared. */
double planned_runs(const ranked_candidate *candidates, size_t count, int later);

/* The factor, from 0 to 1, by which to shorten this round, the `later` ones and the test to fit. */
double affordable_scale(const ranked_candidate *candidates, size_t count, int later, allowance left);

/* The mean over those not dropped. */
double mean_seconds_per_epoch(const ranked_candidate *candidates, size_t count);

size_t count_running(const ranked_candidate *candidates, size_t count);

#endif
