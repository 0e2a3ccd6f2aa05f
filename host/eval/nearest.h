/* gembed_nearest() for a caller that brings its queries a block at a time. */
#ifndef GEMBED_EVAL_NEAREST_H
#define GEMBED_EVAL_NEAREST_H

#include "backend/device.h"
#include "gembed/search.h"

typedef struct searcher searcher;

/* The options have this release's size, and their device plays no part. Close it after a failure too. */
gembed_status searcher_open(const gembed_model *model, const gembed_search_options *options, const device *on,
                            uint32_t max_block, searcher **opened, gembed_error *err);

gembed_status searcher_run(searcher *self, const uint64_t *queries, uint32_t count,
                           gembed_neighbours_callback found, void *user, gembed_error *err);

void searcher_close(searcher *self);

#endif
