/* The calls that encoder training is written above. Products and stages run in order, and may return before
 * they are done; a read waits for them. */
#ifndef GEMBED_BACKEND_ENCODER_BACKEND_H
#define GEMBED_BACKEND_ENCODER_BACKEND_H

#include "backend/backend.h"
#include "common/encoder_job.h"

struct encoder_backend {
    /* Takes `bytes` of zeroed memory on the device. If it sets `*session`, close that even after a failure.
     */
    gembed_status (*open)(const device_settings *settings, size_t bytes, void **session, char **memory,
                          gembed_error *err);
    gembed_status (*write)(void *session, void *to, const void *from, size_t bytes, gembed_error *err);
    gembed_status (*read)(void *session, void *to, const void *from, size_t bytes, gembed_error *err);
    gembed_status (*multiply)(void *session, const float_product *product, gembed_error *err);
    gembed_status (*run)(void *session, const encoder_stage *stage, gembed_error *err);
    void (*close)(void *session);
};

#endif
