/* The samplers of a graph whose nodes fall into groups, such as views. A pair that is no edge is drawn only
 * from two groups that some edge joins: no model is asked to tell an image from an image, and such pairs
 * would be most of all. */
#ifndef GEMBED_THEORY_LINKED_PAIRS_H
#define GEMBED_THEORY_LINKED_PAIRS_H

#include "common/risk_job.h"
#include "data/adjacency.h"
#include "gembed/features.h"

enum { MAX_NODE_GROUPS = GEMBED_MAX_VIEWS + 1 };

typedef struct linked_pairs linked_pairs;

/* `groups` has each node's, under MAX_NODE_GROUPS. The result is NULL if every two groups are linked, so that
 * the plain samplers serve. The arcs, the groups and the job must outlive it. */
gembed_status linked_pairs_create(const adjacency *arcs, const uint8_t *groups, const risk_job *job,
                                  const gembed_train_options *options, linked_pairs **pairs,
                                  gembed_error *err);

/* A back end's risk_run, for a range of sequences. */
void linked_pairs_run(const linked_pairs *self, const risk_range *range, uint32_t threads);

void linked_pairs_free(linked_pairs *self);

#endif
