/* A run on a device: where everything lies in its memory, and the step, written once for both back ends. */
#ifndef GEMBED_METHODS_PMVGE_TRAINER_H
#define GEMBED_METHODS_PMVGE_TRAINER_H

#include "backend/device.h"
#include "methods/pmvge/links.h"

#define ENCODERS_DIVERGED(err)                                                                               \
    FAILURE(err, GEMBED_ERROR_DIVERGED, "training diverged; lower --lr, or let --scaling scale the features")

typedef struct {
    size_t weights, biases; /* places among the parameters; a row of weights is padded */
    float *outputs, *gradients;
} device_layer;

typedef struct {
    const uint64_t *offsets;
    const uint32_t *indices;
    const float *values;
    kept_features kept;
    row_chain *rows; /* these three serve a sparse first layer */
    feature_link *features;
    float *owner_gradients;
    size_t first_dense, end; /* the other parameters, which have `gradients` */
    float *gradients;
    device_layer layers[MAX_ENCODER_LAYERS];
} device_group;

typedef struct {
    const link_set *set; /* on the host; NULL if there is none */
    const node_pair *arcs;
    const uint64_t *entries; /* of the blocks' distributions, in the order of the arcs */
    const uint32_t *pool;
} device_links;

typedef struct {
    const pmvge_plan *plan;
    const device *on;
    void *session, *memory;
    gembed_status status; /* once it is not GEMBED_OK, calls do nothing */
    gembed_error *err;

    /* All that a run changes. The parameters start with the weights of a product's terms. */
    uint64_t step;
    size_t parameter_count;
    float *parameters, *means, *squares;

    float *lambda_gradients;
    uint32_t owners;
    device_group groups[MAX_GROUPS_OF_NODES];
    device_links training, validation;
    neighbour_lists neighbours;
    uint32_t *nodes;
    float *outputs, *points, *facing, *extras, *pulls, *slope_sums, *measure_sums, *output_gradients, *losses;
    float *measures, *deltas, *slopes;
    source_summary *summaries;
    float *host_losses;
} pmvge_trainer;

/* Refuses a run whose trainer, sets of links and model would not fit, before any of them is made. */
gembed_status pmvge_check_fits(const pmvge_plan *plan, const device *on, gembed_error *err);

/* Starts at step 0 with random weights. `validation` may be NULL. All arguments must outlive the trainer,
 * which is to be closed after a failure too. */
gembed_status pmvge_open(const pmvge_plan *plan, const device *on, const link_set *training,
                         const link_set *validation, pmvge_trainer *self, gembed_error *err);
void pmvge_close(pmvge_trainer *self);

/* These three give the trainer's status. */
gembed_status pmvge_write(pmvge_trainer *self, const void *to, const void *from, size_t bytes);
gembed_status pmvge_read(pmvge_trainer *self, void *to, const void *from, size_t bytes);
/* Waits, and gives the sum of the batches' mean losses since it was last called. */
gembed_status pmvge_collect_loss(pmvge_trainer *self, double *sum);

/* Queues the next step. */
void pmvge_step(pmvge_trainer *self, gembed_loss loss, double rate);

/* Queues a validation batch, whose loss is 1 - AUC. */
void pmvge_validate(pmvge_trainer *self, uint64_t batch);

/* Zeroed parameters get their random start. */
void pmvge_start_parameters(const pmvge_trainer *self, float *parameters);

/* Gives the model its layers, lambda and rows, or brings them up to date. */
gembed_status pmvge_fill_model(pmvge_trainer *self, gembed_model *model);

#endif
