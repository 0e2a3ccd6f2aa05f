/* Rows and a sampler on a device, and the losses that can be asked of them. */
#ifndef GEMBED_THEORY_ASSESSOR_H
#define GEMBED_THEORY_ASSESSOR_H

#include "backend/device.h"
#include "theory/certificate.h"
#include "theory/linked_pairs.h"
#include "theory/slot_law.h"
#include "train/plan.h"

/* A zeroed one is safe to close. */
typedef struct {
    const adjacency *arcs;
    train_plan plan;
    risk_job job;
    exact_loss loss;
    uint64_t seed; /* these two may change between runs */
    slot_laws laws;
    const backend *backend;
    void *opened;
    linked_pairs *linked; /* if not NULL, it runs the sequences in place of the back end */
    uint32_t threads;
    const gembed_monitor *monitor;
} assessor;

/* `graph` and `rows` must outlive it. With `two_tables`, the targets' rows follow the sources'. A form is
 * measured as the inner product of two such tables, whose rows have one more number with `sips`. */
gembed_status assessor_open(assessor *self, const gembed_graph *graph, const double *rows, bool two_tables,
                            const theory_setting *setting, const device *on, const gembed_monitor *monitor,
                            gembed_error *err);
void assessor_close(assessor *self);

/* From now on, draws pairs only between the groups that an arc joins. `groups` has each node's, and must
 * outlive the assessor. Where that leaves pairs out, `linked` is set, and there is no exact risk. */
gembed_status assessor_keep_to_linked(assessor *self, const uint8_t *groups, gembed_error *err);

/* Runs items 0 .. count - 1 in pieces, with progress, and shows each piece's results to `take`. */
gembed_status assessor_run(const assessor *self, risk_measure measure, random_stream stream, uint64_t count,
                           const char *stage, void (*take)(void *context, const risk_range *piece),
                           void *context, gembed_error *err);

/* Of the losses of the first `count` sequences of a stream. */
gembed_status assessor_losses(const assessor *self, random_stream stream, uint64_t count, const char *stage,
                              moments *losses, gembed_error *err);

/* Gives the loss the threshold with the fewest errors on a sample that is used for nothing else. */
gembed_status assessor_choose_threshold(assessor *self, gembed_error *err);

/* How many terms the exact expected risk has, and that risk. */
double exact_risk_terms(const assessor *self);
gembed_status exact_risk(const assessor *self, double *risk, gembed_error *err);

#endif
