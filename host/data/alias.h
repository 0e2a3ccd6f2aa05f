#ifndef GEMBED_DATA_ALIAS_H
#define GEMBED_DATA_ALIAS_H

#include "base/work.h"
#include "common/random.h"

/* Builds the table in which each item has a probability in proportion to its weight, in linear time. Weights
 * are finite, not negative and not all 0; an item of weight 0 is never drawn. */
gembed_status alias_build(const double *weights, uint64_t count, alias_table *table, gembed_error *err);

enum { ALIAS_PASSES = 4 };

/* The same on many threads. `weights`, from allocate_table, become the table's entries even on failure. */
gembed_status alias_build_in_place(double *weights, uint64_t count, shared_work *work, alias_table *table,
                                   gembed_error *err);

void alias_free(alias_table *table);

#endif
