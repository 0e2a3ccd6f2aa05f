/* Models with other nodes, in the same space. */
#ifndef GEMBED_MODEL_DERIVE_H
#define GEMBED_MODEL_DERIVE_H

#include "model/model.h"

/* A copy of all but the nodes, which are `names`, with zeroed rows and in no view. Those that the
 * model has keep their display names. */
gembed_status model_derive(const gembed_model *model, const name_table *names, gembed_model **derived,
                           gembed_error *err);

/* Refuses a view past the model's last, or one without nodes. `option` names it in the message. */
gembed_status model_require_view(const gembed_model *model, int32_t view, const char *option,
                                 gembed_error *err);

/* The same nodes as unit vectors in inner-product space, for comparing by cosine. Its encoders are empty.
 * Free it after a failure too. */
gembed_status model_of_directions(const gembed_model *model, gembed_model **directions, gembed_error *err);

#endif
