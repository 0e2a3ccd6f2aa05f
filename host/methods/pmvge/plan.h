/* What a run is given: the scaled features, and the shape of a batch. The shape is the same in every step, so
 * the host never has to see what the device drew. */
#ifndef GEMBED_METHODS_PMVGE_PLAN_H
#define GEMBED_METHODS_PMVGE_PLAN_H

#include "gembed/encoder.h"
#include "methods/pmvge/inputs.h"
#include "methods/views.h"

typedef struct {
    gembed_train_options training;
    gembed_encoder_options encoder;
    bool first_release; /* its defaults apply, for a run that it began */
} pmvge_options;

/* Copies a caller's options (the defaults for NULL) and checks all but the device. */
gembed_status pmvge_options_import(const gembed_train_options *training,
                                   const gembed_encoder_options *encoder, pmvge_options *options,
                                   gembed_error *err);

/* Fills all but the epochs, and the dropout and scaling, which differ by view. `measurements` says that some
 * view has many dense features, and none many words. */
void pmvge_resolve_defaults(pmvge_options *options, uint64_t edges, bool measurements, bool has_hubs);

enum { MAX_GROUPS_OF_NODES = GEMBED_MAX_VIEWS + 1 };

/* A view, or the free nodes. Its slots lie together, so that they pass through its network at once. */
typedef struct {
    view_inputs inputs;
    uint32_t first_node;
    uint32_t first_slot, slots;
    uint32_t layers;
    uint32_t widths[MAX_ENCODER_LAYERS + 1]; /* of the features, and of each layer's outputs */
    bool is_free;
} node_group;

/* An ordered pair of groups that has arcs. */
typedef struct {
    uint32_t source_group, target_group;
    batch_block slots;
    double share;  /* of the links' weight */
    bool has_hubs; /* among its targets */
} link_block;

typedef struct {
    pmvge_options options; /* resolved */
    bool automatic_negatives;
    int32_t cpu_batch, gpu_batch; /* the same if the caller chose one */
    view_set views;
    uint8_t *trained; /* for each node, whether the links name it */
    uint32_t group_count, block_count;
    node_group groups[MAX_GROUPS_OF_NODES];
    link_block *blocks;
    uint32_t *block_numbers; /* for each ordered pair of groups */
    uint32_t slots, links;   /* in a batch */
    double large_product;    /* the multiplications from which a GPU leaves a product to cuBLAS */
} pmvge_plan;

/* Also makes the model, with its scaling and no layers. Free both after a failure too. The batch is the
 * CPU's. */
gembed_status pmvge_plan_build(const gembed_graph *links, const gembed_features *const *views,
                               size_t view_count, const pmvge_options *options, const gembed_monitor *monitor,
                               pmvge_plan *plan, gembed_model **model, gembed_error *err);

/* Changes the batch, and all that follows from it. */
void pmvge_plan_set_batch(pmvge_plan *plan, int32_t batch, gembed_model *model);

/* The steps of a run of this many epochs; and the most of one that is given none. */
uint64_t pmvge_steps_in(const pmvge_plan *plan, double epochs);
uint64_t pmvge_usual_steps(const pmvge_plan *plan);

/* The place of an arc's pair of groups in `block_numbers`. */
uint32_t pmvge_pair_of_groups(const pmvge_plan *plan, uint32_t source, uint32_t target);

/* About how many multiplications a step takes. */
double pmvge_step_work(const pmvge_plan *plan);

void pmvge_plan_free(pmvge_plan *plan);

#endif
