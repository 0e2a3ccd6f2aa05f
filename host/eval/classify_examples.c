#include "eval/classify_examples.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "data/names.h"
#include "model/coordinates.h"
#include "model/match.h"

static gembed_status refuse_few_nodes(const gembed_model *model, const gembed_labels *labels, uint32_t found,
                                      gembed_error *err) {
    bool swapped = labels->labels.count > labels->nodes.count &&
                   gembed_model_find_node(model, name_table_name(&labels->labels, 0)) >= 0;
    return FAILURE(err, GEMBED_ERROR_INPUT,
                   "the model has %" PRIu32 " of the %" PRIu32
                   " labelled nodes, of which the first is \"%.60s\", "
                   "and classification needs 2; %s",
                   found, labels->nodes.count, name_table_name(&labels->nodes, 0),
                   swapped                 ? "if the labels come first, pass --columns 2,1"
                   : model->info.bipartite ? "its nodes are named left:ID and right:ID"
                                           : "names must match exactly");
}

/* `listed` starts as the labels' nodes, and ends as those that are examples. */
static gembed_status match_nodes(const gembed_model *model, const gembed_labels *labels, uint32_t *listed,
                                 example_set *examples, gembed_error *err) {
    matched_graph matched;
    const gembed_status status = match_names(model, &labels->nodes, &matched, err);
    for (uint32_t i = 0; i < labels->nodes.count && status == GEMBED_OK; i++) {
        const int32_t node = matched.to_model[listed[i]];
        if (node < 0) {
            examples->an_unknown_node = name_table_name(&labels->nodes, listed[i]);
            continue;
        }
        listed[examples->count] = listed[i];
        examples->nodes[examples->count++] = (uint32_t)node;
    }
    examples->unknown_nodes = matched.unknown_nodes;
    matched_graph_free(&matched);
    return status == GEMBED_OK && examples->count < 2 ? refuse_few_nodes(model, labels, examples->count, err)
                                                      : status;
}

/* Leaves out the labels that only unknown nodes have. */
static gembed_status renumber_labels(const name_table *names, example_set *examples, gembed_error *err) {
    uint32_t *targets = examples->labels_of.targets;
    const uint64_t pairs = adjacency_arc_count(&examples->labels_of);
    uint32_t *order = nodes_by_name(names);
    uint32_t *numbers = allocate_zeroed(names->count, sizeof *numbers);
    const bool allocated = order && numbers;
    if (allocated) {
        for (uint64_t pair = 0; pair < pairs; pair++) numbers[targets[pair]] = 1;
        for (uint32_t i = 0; i < names->count; i++)
            if (numbers[order[i]]) numbers[order[i]] = examples->label_count++;
        for (uint64_t pair = 0; pair < pairs; pair++) targets[pair] = numbers[targets[pair]];
    }
    free(order);
    free(numbers);
    return allocated ? GEMBED_OK : OUT_OF_MEMORY(err, "the labels");
}

static gembed_status copy_labels(const gembed_labels *labels, const uint32_t *listed, example_set *examples,
                                 gembed_error *err) {
    const adjacency *all = &labels->labels_of;
    adjacency *kept = &examples->labels_of;
    gembed_status status = adjacency_allocate(kept, examples->count, adjacency_arc_count(all), false, err);
    if (status != GEMBED_OK) return status;
    for (uint32_t i = 0; i < examples->count; i++) {
        kept->offsets[i + 1] = kept->offsets[i];
        for (uint64_t pair = all->offsets[listed[i]]; pair < all->offsets[listed[i] + 1]; pair++)
            adjacency_append(kept, i, all->targets[pair], 1);
    }
    return renumber_labels(&labels->labels, examples, err);
}

static gembed_status check_learnable(const example_set *examples, gembed_error *err) {
    const uint64_t pairs = adjacency_arc_count(&examples->labels_of);
    if (pairs == (uint64_t)examples->count * examples->label_count)
        return FAILURE(err, GEMBED_ERROR_INPUT,
                       "all %" PRIu32
                       " labelled nodes of the model have the same label, so there is nothing to "
                       "predict; see --columns",
                       examples->count);
    if (pairs == examples->label_count)
        return FAILURE(err, GEMBED_ERROR_INPUT,
                       "no two nodes of the model share a label, so none can be learnt; if the labels are in "
                       "another column, choose it with --columns NODE,LABEL");
    return GEMBED_OK;
}

static double *row_of(const example_set *examples, size_t example) {
    return examples->features + example * examples->columns;
}

static void find_mean(const example_set *examples, double *mean) {
    for (uint32_t i = 0; i + 1 < examples->columns; i++) mean[i] = 0;
    for (uint32_t example = 0; example < examples->count; example++)
        for (uint32_t i = 0; i + 1 < examples->columns; i++) mean[i] += row_of(examples, example)[i];
    for (uint32_t i = 0; i + 1 < examples->columns; i++) mean[i] /= examples->count;
}

/* The logarithmic map tears the sphere apart opposite its base, and training may put nodes anywhere. So the
 * base is the points' mean direction, which keeps the tear away from most of them. */
static void flatten_sphere(const example_set *examples) {
    const uint32_t size = examples->columns - 1;
    double base[MAX_VECTOR_SIZE] = {0};
    find_mean(examples, base);
    if (length_of(base, size) == 0) base[0] = 1;
    set_length(base, size, 1);
    for (uint32_t example = 0; example < examples->count; example++) {
        double *point = row_of(examples, example), cosine = 0;
        for (uint32_t i = 0; i < size; i++) cosine += point[i] * base[i];
        for (uint32_t i = 0; i < size; i++) point[i] -= cosine * base[i];
        set_length(point, size, atan2(length_of(point, size), cosine));
    }
}

/* One scale for all coordinates, so that neither the size of an embedding nor its rotation changes a
 * score. */
static void standardize(const example_set *examples) {
    const uint32_t size = examples->columns - 1;
    double mean[MAX_VECTOR_SIZE], squares = 0;
    find_mean(examples, mean);
    for (uint32_t example = 0; example < examples->count; example++) {
        double *row = row_of(examples, example);
        for (uint32_t i = 0; i < size; i++) row[i] -= mean[i];
        squares += pow(length_of(row, size), 2);
    }
    const double scale = squares > 0 ? sqrt(examples->count / squares) : 0;
    for (uint32_t example = 0; example < examples->count; example++) {
        double *row = row_of(examples, example);
        for (uint32_t i = 0; i < size; i++) row[i] *= scale;
        row[size] = 1;
    }
}

static gembed_status make_features(const gembed_model *model, const uint32_t *nodes, bool normalize,
                                   example_set *examples, gembed_error *err) {
    const gembed_space space = model->options.space;
    examples->columns = model->width + 1;
    examples->features = allocate(examples->count, examples->columns * sizeof(double));
    if (!examples->features) return OUT_OF_MEMORY(err, "the classifier");
    for (uint32_t example = 0; example < examples->count; example++)
        model_flat_vector(model, nodes[example], row_of(examples, example));
    if (curves_positively(space)) flatten_sphere(examples);
    for (uint32_t example = 0; normalize && example < examples->count; example++)
        set_length(row_of(examples, example), model->width, 1);
    standardize(examples);
    return GEMBED_OK;
}

gembed_status examples_gather(const gembed_model *model, const gembed_labels *labels, bool normalize,
                              example_set *examples, gembed_error *err) {
    *examples = (example_set){.nodes = allocate(labels->nodes.count, sizeof *examples->nodes)};
    uint32_t *listed = nodes_by_name(&labels->nodes);
    gembed_status status = listed && examples->nodes ? match_nodes(model, labels, listed, examples, err)
                                                     : OUT_OF_MEMORY(err, "the labels");
    if (status == GEMBED_OK) status = copy_labels(labels, listed, examples, err);
    if (status == GEMBED_OK) status = check_learnable(examples, err);
    if (status == GEMBED_OK) status = make_features(model, examples->nodes, normalize, examples, err);
    free(listed);
    return status;
}

void examples_free(example_set *examples) {
    adjacency_free(&examples->labels_of);
    free(examples->nodes);
    free(examples->features);
    *examples = (example_set){0};
}
