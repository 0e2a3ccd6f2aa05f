/* Each test node's best-scoring labels, as many as it truly has, and how right they are. */
#ifndef GEMBED_EVAL_CLASSIFY_H
#define GEMBED_EVAL_CLASSIFY_H

#include "data/adjacency.h"

typedef struct {
    double score;
    uint32_t label;
} label_guess;

typedef struct {
    const adjacency *truth;
    uint32_t label_count;
    const uint32_t *nodes; /* the test nodes, as rows of `truth` */
    uint32_t node_count;
    label_guess *best; /* one for each arc of `truth`; in each row, the best comes first */
} guess_table;

typedef struct {
    double micro, macro;
} f1_scores;

void guesses_clear(const guess_table *guesses);

/* Takes in one label's score for each test node. Of labels that tie, the one offered first wins. */
void guesses_offer(const guess_table *guesses, uint32_t label, const double *scores);

/* Call once every label was offered. */
gembed_status guesses_judge(const guess_table *guesses, f1_scores *f1, gembed_error *err);

#endif
