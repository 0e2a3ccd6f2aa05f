#ifndef GEMBED_MODEL_ROW_CHECK_H
#define GEMBED_MODEL_ROW_CHECK_H

#include "model/model.h"

/* Fails with `on_fault` at the first row, of either table, that is no point of the model's space. `label`
 * starts the message. */
gembed_status model_check_rows(const gembed_model *model, const char *label, gembed_status on_fault,
                               gembed_error *err);

#endif
