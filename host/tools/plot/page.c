/* The HTML page: the files of page/, with the scene as JSON inside. Users' text is nowhere else in it. */
#include <jansson.h>
#include <math.h>
#include <string.h>

#include "base/error.h"
#include "data/labels.h"
#include "tools/plot/caption.h"
#include "tools/plot/markup.h"

/* At the greatest radius, 16, a step of 1 is 2e-7 of the disk, so this many digits resolve 1e-6 there. */
enum { DIGITS = 13 };

/* Jansson's builders take over their values and fail on NULL, so a lack of memory reaches the top. */
static json_t *appended(json_t *list, json_t *value) {
    if (json_array_append_new(list, value) == 0) return list;
    json_decref(list);
    return NULL;
}

static json_t *labels_json(const gembed_labels *labels, int32_t row) {
    json_t *list = json_array();
    if (row < 0) return list;
    const adjacency *rows = &labels->labels_of;
    for (uint64_t at = rows->offsets[row]; at < rows->offsets[row + 1]; at++)
        list = appended(list, json_string(name_table_name(&labels->labels, rows->targets[at])));
    return list;
}

/* Empty where the full name serves as it is. */
static json_t *lines_json(const scene *picture, uint32_t index) {
    const char *name = scene_short_name(picture, index);
    const name_lines wrapped = lines_of(name);
    json_t *list = json_array();
    if (wrapped.count == 1 && strcmp(name, scene_full_name(picture, picture->dots[index].node)) == 0)
        return list;
    for (int line = 0; line < wrapped.count; line++)
        list = appended(list, json_stringn(wrapped.lines[line].text, wrapped.lines[line].length));
    return list;
}

static json_t *dot_json(const scene *picture, uint32_t index) {
    const dot *each = &picture->dots[index];
    const char *id = name_table_name(&picture->model->names, each->node),
               *name = scene_full_name(picture, each->node);
    return json_pack("[sffiioosi]", name, each->x, each->y, (int)each->degree, (int)each->colour,
                     labels_json(picture->options.labels, each->label_row), lines_json(picture, index),
                     strcmp(id, name) ? id : "", (int)each->heads_branch);
}

static json_t *edge_json(const scene *picture, uint32_t index) {
    const dot_pair *edge = &picture->edges[index];
    return json_pack("[iiiii]", (int)edge->source, (int)edge->target, (int)edge->kind,
                     (int)edge_colour(picture, *edge), (int)lround(10 * limb_width(picture, *edge)));
}

static json_t *legend_json(const scene *picture, uint32_t index) {
    const legend_entry *entry = &picture->legend[index];
    return json_pack("[sii]", entry->text, (int)entry->colour, (int)entry->dot_count);
}

static json_t *settings_json(const scene *picture) {
    const gembed_plot_options *options = &picture->options;
    const bool hyperbolic = scene_is_hyperbolic(picture);
    json_t *colours = json_array();
    for (int colour = 0; colour < COLOURS; colour++)
        colours = appended(colours, json_string(palette[colour]));
    caption words;
    caption_of(picture, &words);
    return json_pack("{ss? ss sb sb sb sf si si so sf sb sb}", "title", options->title, "caption", words.text,
                     "hyperbolic", hyperbolic, "rim", hyperbolic || scene_is_map(picture), "line",
                     scene_is_line(picture), "depthScale", hyperbolic ? options->depth_scale : 1.0,
                     "maxNames", (int)options->max_names, "labelColours", LABEL_COLOURS, "palette", colours,
                     "depthFactor", picture->depth_factor, "directed",
                     picture->has_parents || (options->edges && options->edges->info.directed), "hasParents",
                     picture->has_parents);
}

/* Without a '<', no name can end the script element or open a comment in it. */
static int write_escaped(const char *json, size_t size, void *destination) {
    markup *out = destination;
    for (const char *bracket = NULL; (bracket = memchr(json, '<', size)); json = bracket + 1) {
        markup_bytes(out, json, (size_t)(bracket - json));
        markup_print(out, "\\u003c");
        size -= (size_t)(bracket + 1 - json);
    }
    markup_bytes(out, json, size);
    return 0;
}

static void write_value(json_t *value, markup *out) {
    if (json_dump_callback(value, write_escaped, out, JSON_COMPACT | JSON_REAL_PRECISION(DIGITS)) != 0 &&
        out->status == GEMBED_OK)
        out->status = OUT_OF_MEMORY(out->err, "the page");
    json_decref(value);
}

/* One item at a time, as a tree of them all would take many times the page's size. */
static void write_list(const scene *picture, const char *key, json_t *(*item)(const scene *, uint32_t),
                       uint32_t count, markup *out) {
    markup_print(out, ",\n\"%s\":[", key);
    for (uint32_t i = 0; i < count && out->status == GEMBED_OK; i++) {
        if (i) markup_bytes(out, ",", 1);
        write_value(item(picture, i), out);
    }
    markup_print(out, "]");
}

gembed_status write_page(const scene *picture, markup *out) {
    markup_bytes(out, page_before_data, strlen((const char *)page_before_data));
    markup_print(out, "{\"settings\":");
    write_value(settings_json(picture), out);
    write_list(picture, "legend", legend_json, picture->legend_count, out);
    write_list(picture, "nodes", dot_json, picture->dot_count, out);
    write_list(picture, "edges", edge_json, picture->edge_count, out);
    markup_print(out, "}");
    markup_bytes(out, page_after_data, strlen((const char *)page_after_data));
    return out->status;
}
