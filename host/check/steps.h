/* A stretch of a training run, taken by a back end's own calls from spread rows. */
#ifndef GEMBED_CHECK_STEPS_H
#define GEMBED_CHECK_STEPS_H

#include "check/family.h"
#include "gembed/train.h"

typedef struct {
    gembed_train_options options;
    bool directed;
    bool some_fixed; /* a third of the rows may not move */
    uint32_t wave;   /* 0, or the samples in each */
    /* Many samples are in flight, and race. The answer is then the nodes that they draw. */
    bool draws_only;
    /* Two samples are in flight, so a GPU adds its steps to the rows. They are so short that their order
     * hardly matters, and the answer is magnified to match. */
    bool adds;
} stretch;

/* Scaled, so that a step of one length counts the same at any width. */
void answer_add_rows(answer *out, const gembed_model *model);

/* Unless `draws_only`, the answer is the rows afterwards, the mean loss and the pulls on a form's weights. */
gembed_status stretch_take(const trial *given, stretch job, answer *out, gembed_error *err);

#endif
