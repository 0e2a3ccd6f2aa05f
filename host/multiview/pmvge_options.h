#ifndef GEMBED_MULTIVIEW_PMVGE_OPTIONS_H
#define GEMBED_MULTIVIEW_PMVGE_OPTIONS_H

#include "gembed/encoder.h"

typedef struct {
    gembed_train_options training;
    gembed_encoder_options encoder;
} pmvge_options;

/* Copies a caller's options (the defaults for NULL) and checks all but the device. */
gembed_status pmvge_options_import(const gembed_train_options *training,
                                   const gembed_encoder_options *encoder, pmvge_options *options,
                                   gembed_error *err);

/* Fills all but the epochs, and the dropout and scaling, which differ by view. `measurements` says that some
 * view has many dense features, and none many words. */
void pmvge_resolve_defaults(pmvge_options *options, uint64_t edges, bool measurements);

#endif
