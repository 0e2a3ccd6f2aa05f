/* The rows before the first step and after the last. */
#ifndef GEMBED_METHODS_SGD_ROWS_H
#define GEMBED_METHODS_SGD_ROWS_H

#include "common/first_rows.h"
#include "model/model.h"

first_rows first_rows_of(const gembed_train_options *options);

/* Row i is that of node `first` + i * `stride`. A context row starts as a copy. */
void rows_start(gembed_model *model, uint32_t first, uint32_t stride, uint32_t threads);

/* After a warm start: a node's context row is that of the `earlier` model, or else its vector. */
void context_start(gembed_model *model, const gembed_model *earlier, uint32_t threads);

/* A short step from another node's row, in a random direction. */
void row_start_beside(gembed_model *model, uint32_t node, uint32_t other);

/* Gives a row the move that a copy of it made elsewhere, whatever has happened to the row meanwhile. */
void row_follow(gembed_space space, ball limit, uint32_t width, const float *from, const float *to,
                float *row);

/* Lock-free writes can mix two versions of a row, and the kernels round. This brings every row into the space
 * and within the radius as double precision sees it, and is false if one is not finite. It passes over those
 * marked `fixed`, which may be NULL. */
bool rows_finish(gembed_model *model, const uint8_t *fixed, uint32_t threads);

/* In the middle of a run: changes only those rows that a mixed write has left outside the space. */
void rows_mend(gembed_model *model, uint32_t threads);

/* Moves a node straight toward the origin, if it is farther from it than this. */
void row_limit_depth(gembed_model *model, uint32_t node, double depth);

#endif
