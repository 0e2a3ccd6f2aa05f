/* A hierarchy as the placer sees it: each term's text, parents and children. */
#ifndef GEMBED_PLACING_TAXONOMY_H
#define GEMBED_PLACING_TAXONOMY_H

#include "data/graph.h"
#include "model/model.h"

/* A zeroed one is safe to close. */
typedef struct {
    uint32_t count, width;
    const float *texts;
    gembed_graph *graph; /* its arcs run to parents */
    adjacency children;
    float *child_sums; /* for each term, of its children's texts */
} taxonomy;

/* Takes over `edges`, and leaves them empty. */
gembed_status taxonomy_open(taxonomy *self, const name_table *names, const term_placer *placer,
                            edge_list *edges, gembed_error *err);
void taxonomy_close(taxonomy *self);

static inline const float *text_of(const taxonomy *self, uint32_t term) {
    return self->texts + (size_t)term * self->width;
}

static inline float text_product(const float *a, const float *b, uint32_t width) {
    float sum = 0;
#pragma omp simd reduction(+ : sum)
    for (uint32_t i = 0; i < width; i++) sum += a[i] * b[i];
    return sum;
}

static inline bool is_text(const float *text, uint32_t width) {
    return text_product(text, text, width) > 0;
}

/* The texts as a model of inner products, for a search. It borrows all that it has, and is not freed. */
gembed_model texts_as_model(const name_table *names, const float *texts, uint32_t width);

#endif
