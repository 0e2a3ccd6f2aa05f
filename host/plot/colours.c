/* Colours by label, and their legend. */
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "graph/labels.h"
#include "model/view_names.h"
#include "plot/scene.h"

/* Paul Tol's "muted" scheme, which colour-blind readers can tell apart; then two greys and the default. */
const char *const palette[COLOURS] = {"#332288", "#cc6677", "#117733", "#88ccee", "#ddcc77", "#882255",
                                      "#44aa99", "#999933", "#aa4499", "#555555", "#bbbbbb", "#3366aa"};

static void count_labels(scene *picture, uint32_t *uses) {
    const gembed_labels *labels = picture->options.labels;
    const adjacency *rows = &labels->labels_of;
    for (uint32_t row = 0; row < labels->nodes.count; row++) {
        const bool known = gembed_model_find_node(picture->model, name_table_name(&labels->nodes, row)) >= 0;
        picture->unknown_labelled_nodes += !known;
        for (uint64_t at = rows->offsets[row]; at < rows->offsets[row + 1]; at++)
            uses[rows->targets[at]] += known;
    }
}

/* Gives colours to the commonest labels, in order. */
static void assign_colours(scene *picture, uint32_t *uses, uint8_t *colour_of) {
    const name_table *names = &picture->options.labels->labels;
    for (uint32_t label = 0; label < names->count; label++) colour_of[label] = COLOUR_OTHER;
    for (uint32_t colour = 0; colour < LABEL_COLOURS; colour++) {
        uint32_t commonest = 0;
        for (uint32_t label = 1; label < names->count; label++)
            if (uses[label] > uses[commonest]) commonest = label;
        if (uses[commonest] == 0) break;
        uses[commonest] = 0;
        colour_of[commonest] = (uint8_t)colour;
        picture->legend[colour].text = name_table_name(names, commonest);
    }
    for (uint32_t label = 0; label < names->count; label++) picture->labels_folded += uses[label] > 0;
}

/* Of several labels, the rarest that has a colour says most about a node. */
static uint32_t colour_of_row(const adjacency *rows, int32_t row, const uint8_t *colour_of) {
    if (row < 0) return COLOUR_NONE;
    uint32_t rarest = COLOUR_OTHER;
    for (uint64_t at = rows->offsets[row]; at < rows->offsets[row + 1]; at++) {
        const uint32_t colour = colour_of[rows->targets[at]];
        if (rarest == COLOUR_OTHER || (colour != COLOUR_OTHER && colour > rarest)) rarest = colour;
    }
    return rarest;
}

static void colour_dots(scene *picture, const uint8_t *colour_of) {
    const gembed_labels *labels = picture->options.labels;
    for (dot *each = picture->dots; each < picture->dots + picture->dot_count; each++) {
        each->label_row = (int32_t)model_node_among(picture->model, each->node, &labels->nodes);
        each->colour = colour_of_row(&labels->labels_of, each->label_row, colour_of);
        picture->legend[each->colour].dot_count++;
        picture->dots_with_several_labels +=
            each->label_row >= 0 && adjacency_degree(&labels->labels_of, (uint32_t)each->label_row) > 1;
    }
}

static void drop_unused_entries(scene *picture) {
    picture->legend[COLOUR_OTHER].text = "other labels";
    picture->legend[COLOUR_NONE].text = "no label";
    for (uint32_t colour = 0; colour < COLOURS; colour++) {
        picture->legend[colour].colour = colour;
        if (picture->legend[colour].dot_count)
            picture->legend[picture->legend_count++] = picture->legend[colour];
    }
}

gembed_status label_by_view(const gembed_model *model, gembed_labels **labels, gembed_error *err) {
    *labels = NULL;
    uint32_t other = 0;
    while (other < model->names.count &&
           gembed_model_node_view(model, other) == gembed_model_node_view(model, 0))
        other++;
    if (other == model->names.count) return GEMBED_OK;
    *labels = allocate_zeroed(1, sizeof **labels);
    if (!*labels) return OUT_OF_MEMORY(err, "the picture's colours");
    edge_list pairs = {0};
    gembed_status status = name_table_copy(&model->names, &(*labels)->nodes, err);
    for (uint32_t node = 0, label = 0; node < model->names.count && status == GEMBED_OK; node++) {
        char text[sizeof "view 255"] = "no view";
        if (model->node_views[node]) snprintf(text, sizeof text, "view %d", model->node_views[node]);
        status = name_table_intern(&(*labels)->labels, text, strlen(text), &label, err);
        if (status == GEMBED_OK) status = edge_list_add(&pairs, node, label, err);
    }
    if (status == GEMBED_OK) status = labels_assign(*labels, &pairs, err);
    edge_list_free(&pairs);
    return status;
}

gembed_status scene_colour(scene *picture, gembed_error *err) {
    const gembed_labels *labels = picture->options.labels;
    if (!labels) return GEMBED_OK;
    uint32_t *uses = allocate_zeroed(labels->labels.count, sizeof *uses);
    uint8_t *colour_of = allocate(labels->labels.count, sizeof *colour_of);
    const gembed_status status = uses && colour_of ? GEMBED_OK : OUT_OF_MEMORY(err, "the picture's colours");
    if (status == GEMBED_OK) {
        count_labels(picture, uses);
        assign_colours(picture, uses, colour_of);
        colour_dots(picture, colour_of);
        drop_unused_entries(picture);
    }
    free(uses);
    free(colour_of);
    return status;
}
