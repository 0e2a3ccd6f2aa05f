#ifndef GEMBED_MULTIVIEW_VIEW_CHOICE_H
#define GEMBED_MULTIVIEW_VIEW_CHOICE_H

#include "model/model.h"

/* Checks that there is the view that was `asked` for; or, for GEMBED_DEFAULT, finds the only one that the
 * features can belong to. */
gembed_status choose_view(const gembed_model *model, const gembed_features *features, int32_t asked,
                          uint32_t *view, gembed_error *err);

#endif
