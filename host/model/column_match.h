/* Which column of a file of features is which input of a view's encoder. */
#ifndef GEMBED_MODEL_COLUMN_MATCH_H
#define GEMBED_MODEL_COLUMN_MATCH_H

#include "model/encoder.h"

/* From the worst fit to the best. */
typedef enum {
    COLUMNS_UNFIT,      /* another width, and the names do not help */
    COLUMNS_MISPLACED,  /* some are in other places, and not all can be found */
    COLUMNS_RENAMED,    /* some have other names, and none is known to have moved */
    COLUMNS_AMONG_MORE, /* all are found by name, beside others */
    COLUMNS_BY_PLACE,   /* one side has no names */
    COLUMNS_BY_NAME
} column_fit;

gembed_status columns_fit(const view_encoder *encoder, const gembed_features *features, column_fit *fit,
                          gembed_error *err);

/* Says how the columns are taken, or refuses them. If they must move, `arranged` gets a copy in the
 * encoder's order, whose arrays the caller frees even on failure; otherwise it is zeroed. */
gembed_status columns_arrange(const view_encoder *encoder, uint32_t view, const gembed_features *features,
                              const gembed_monitor *monitor, feature_matrix *arranged, gembed_error *err);

#endif
