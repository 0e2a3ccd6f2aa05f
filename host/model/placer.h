/* What a model keeps to place terms by their features. docs/reference/model-file.md specifies it. */
#ifndef GEMBED_MODEL_PLACER_H
#define GEMBED_MODEL_PLACER_H

#include "data/features.h"
#include "gembed/train.h"
#include "model/ranker.h"

enum { PLACER_SIGNALS = 25 };

typedef enum { FIRST_PARENT, FURTHER_PARENT, PLACER_QUESTIONS } placer_question;

typedef struct {
    uint64_t columns; /* of the features that it was given */
    column_names column_names;
    float *texts; /* a row of placer_width() for each node: of length 1, or 0 for a node without features */
    edge_ends *edges; /* from each node to its parents */
    uint64_t edge_count;
    ranker_weights rankers[PLACER_QUESTIONS];
} term_placer;

/* Wider features are hashed into as many numbers as a search takes. */
static inline uint32_t placer_width(const term_placer *placer) {
    return placer->columns < GEMBED_MAX_DIM ? (uint32_t)placer->columns : (uint32_t)GEMBED_MAX_DIM;
}

/* A row of features as a text. */
void placer_text(const term_placer *placer, feature_row row, float *text);

void placer_free(term_placer *placer);

#endif
