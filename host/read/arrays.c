/* Graphs, labels and features from arrays in memory. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/memory_limit.h"
#include "base/monitor.h"
#include "base/sized.h"
#include "data/closure.h"
#include "data/features.h"
#include "data/graph.h"
#include "data/labels.h"
#include "data/triples.h"
#include "gembed/arrays.h"
#include "gembed/train.h"
#include "read/graph_read.h"
#include "read/lookalikes.h"
#include "text/table.h"

/* What the builders from arrays share. Their messages name the member and the index, as in `names[7]`. */

#define BAD_ITEM(err, member, index, format, ...)                                                            \
    FAILURE((err), GEMBED_ERROR_INPUT, "%s[%" PRIu64 "] " format, (member), (uint64_t)(index), __VA_ARGS__)

/* One of two ways to give names. With neither array, item i is named by i. */
typedef struct {
    const char *member;
    const char *const *names;
    const int64_t *numbers;
    graph_side own; /* whose prefix the names get */
} name_array;

/* About what a numbered node takes, in the name table and in a graph that is being built. */
enum { BYTES_PER_NAME = 64 };

/* sized_import for a struct that is required, and has no _init function. */
static gembed_status array_struct_import(void *ours, const void *theirs, gembed_error *err) {
    if (!theirs) return FAILURE(err, GEMBED_ERROR_ARGUMENT, "the struct of arrays is NULL");
    if (sized_import(ours, theirs, NULL) == GEMBED_OK) return GEMBED_OK;
    return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                   "the arrays' struct_size is not set, or is from a newer release");
}

static gembed_status array_check_text(const char *member, uint64_t index, const char *text,
                                      gembed_error *err) {
    if (!text) return BAD_ITEM(err, member, index, "is %s", "NULL");
    const size_t valid = utf8_valid_prefix(text, strlen(text));
    return text[valid] ? BAD_ITEM(err, member, index, "is not UTF-8 at byte %zu", valid) : GEMBED_OK;
}

static gembed_status check_name(const name_array *array, uint64_t index, gembed_error *err) {
    const char *name = array->names[index];
    const gembed_status status = array_check_text(array->member, index, name, err);
    if (status != GEMBED_OK) return status;
    const size_t length = strlen(name);
    const graph_side marked = side_of(name, length);
    const size_t room = MAX_NAME_BYTES - (array->own == SIDE_NONE ? 0 : SIDE_PREFIX_BYTES);
    if (length == 0) return BAD_ITEM(err, array->member, index, "is %s", "empty");
    if (length > room)
        return BAD_ITEM(err, array->member, index, "is longer than the limit of %zu bytes: \"%.60s...\"",
                        room, name);
    if (strpbrk(name, "\t\r\n"))
        return BAD_ITEM(err, array->member, index, "holds a tab or a line break: \"%.60s\"", name);
    if (array->own != SIDE_NONE && marked != SIDE_NONE && marked != array->own)
        return BAD_ITEM(err, array->member, index, "has the other side's prefix: \"%.60s\"", name);
    return GEMBED_OK;
}

/* Checks one item's name, and finds it or adds it. */
static gembed_status array_name_intern(const name_array *array, uint64_t index, name_table *table,
                                       uint32_t *number, gembed_error *err) {
    char digits[sizeof "-9223372036854775808"], whole[MAX_NAME_BYTES];
    gembed_status status = array->names ? check_name(array, index, err) : GEMBED_OK;
    if (status != GEMBED_OK) return status;
    if (!array->names)
        snprintf(digits, sizeof digits, "%" PRId64, array->numbers ? array->numbers[index] : (int64_t)index);
    const char *name = array->names ? array->names[index] : digits;
    const size_t length = strlen(name);
    const char *end = mempcpy(side_put_prefix(whole, name, length, array->own), name, length);
    status = name_table_intern(table, whole, (size_t)(end - whole), number, err);
    if (status == GEMBED_OK && table->count > MAX_NODES)
        return BAD_ITEM(err, array->member, index, "is past the limit of %s names", "2,147,483,647");
    return status;
}

/* Appends the first `count` names, which must all be new. */
static gembed_status array_names_add(const name_array *array, uint64_t count, name_table *table,
                                     gembed_error *err) {
    const uint32_t first = table->count;
    /* One stray id can ask for billions of nodes. */
    const uint64_t needed = (first + count) * BYTES_PER_NAME, limit = memory_limit();
    if (needed > limit)
        return memory_shortfall("naming the nodes", (double)needed, limit, "memory",
                                "number them from 0 without gaps", err);
    for (uint64_t i = 0; i < count; i++) {
        uint32_t number = 0;
        const gembed_status status = array_name_intern(array, i, table, &number, err);
        if (status != GEMBED_OK) return status;
        if (number != first + i)
            return BAD_ITEM(err, array->member, i, "repeats %s[%" PRIu32 "]: \"%.60s\"", array->member,
                            number - first, name_table_name(table, number));
    }
    return GEMBED_OK;
}

/* A graph from arrays. Past the checks, it is built as a file's is. */

static gembed_status check_graph_arrays(const gembed_graph_arrays *a, gembed_error *err) {
    const struct {
        bool broken;
        const char *message;
    } rules[] = {
        {a->edges && !a->sources, "sources is NULL"},
        {a->edges && !a->targets, "targets is NULL"},
        {a->names && !a->nodes, "names needs nodes, to say how many there are"},
        {a->right_names && !a->right_nodes, "right_names needs right_nodes, to say how many there are"},
        {a->right_nodes && !a->bipartite, "right_nodes needs bipartite"},
        {a->bipartite && a->closure, "bipartite does not go with closure"},
        {a->relations && (a->weights || a->closure || a->bipartite),
         "relations do not go with weights, closure or bipartite"},
        {a->relation_names && !a->relation_count,
         "relation_names needs relation_count, to say how many there are"},
        {a->relation_count && !a->relations, "relation_count needs relations"},
        {a->threads < GEMBED_DEFAULT, "threads must be at least 1, or 0 for all"},
    };
    for (size_t i = 0; i < sizeof rules / sizeof *rules; i++)
        if (rules[i].broken) return FAILURE(err, GEMBED_ERROR_ARGUMENT, "%s", rules[i].message);
    return a->edges ? GEMBED_OK : FAILURE(err, GEMBED_ERROR_INPUT, "there is no edge");
}

/* Raises `*needed` to the nodes that these numbers imply. */
static gembed_status check_numbers(const char *member, const int64_t *numbers, uint64_t count, uint64_t nodes,
                                   uint64_t *needed, gembed_error *err) {
    const uint64_t limit = nodes && nodes < MAX_NODES ? nodes : MAX_NODES;
    uint64_t highest = 0;
    for (uint64_t i = 0; i < count; i++) {
        const uint64_t number = (uint64_t)numbers[i]; /* a negative one is then past any limit */
        if (number >= limit)
            return BAD_ITEM(err, member, i, "is %" PRId64 ", and must be from 0 to %" PRIu64, numbers[i],
                            limit - 1);
        if (number > highest) highest = number;
    }
    if (highest >= *needed) *needed = highest + 1;
    return GEMBED_OK;
}

static gembed_status count_nodes(gembed_graph_arrays *a, gembed_error *err) {
    uint64_t left = a->nodes, right = a->right_nodes;
    gembed_status status = check_numbers("sources", a->sources, a->edges, a->nodes, &left, err);
    if (status == GEMBED_OK)
        status = check_numbers("targets", a->targets, a->edges, a->bipartite ? a->right_nodes : a->nodes,
                               a->bipartite ? &right : &left, err);
    if (status != GEMBED_OK) return status;
    if (left > MAX_NODES || right > MAX_NODES - left)
        return FAILURE(err, GEMBED_ERROR_INPUT, "more than the limit of 2,147,483,647 nodes");
    a->nodes = left;
    a->right_nodes = right;
    return GEMBED_OK;
}

static gembed_status name_nodes(const gembed_graph_arrays *a, name_table *names, gembed_error *err) {
    const name_array left = {"names", a->names, NULL, a->bipartite ? SIDE_LEFT : SIDE_NONE},
                     right = {"right_names", a->right_names, NULL, SIDE_RIGHT};
    const gembed_status status = array_names_add(&left, a->nodes, names, err);
    return status == GEMBED_OK && a->bipartite ? array_names_add(&right, a->right_nodes, names, err) : status;
}

static gembed_status copy_edges(const gembed_graph_arrays *a, edge_list *edges, gembed_error *err) {
    const gembed_status status = edge_list_extend(edges, a->edges, a->weights != NULL, err);
    if (status != GEMBED_OK) return status;
    const uint32_t first_target = a->bipartite ? (uint32_t)a->nodes : 0;
    for (uint64_t i = 0; i < a->edges; i++)
        edges->ends[i] = (edge_ends){(uint32_t)a->sources[i], first_target + (uint32_t)a->targets[i]};
    for (uint64_t i = 0; a->weights && i < a->edges; i++) {
        const double weight = edges->weights[i] = a->weights[i];
        if (!isfinite(weight) || weight < 0)
            return BAD_ITEM(err, "weights", i, "is %g, and must be finite and not negative", weight);
    }
    return GEMBED_OK;
}

static gembed_status copy_relations(const gembed_graph_arrays *a, edge_list *edges, name_table *relations,
                                    gembed_error *err) {
    uint64_t count = a->relation_count;
    gembed_status status = check_numbers("relations", a->relations, a->edges, count, &count, err);
    if (status == GEMBED_OK && count > GEMBED_MAX_RELATIONS)
        return FAILURE(err, GEMBED_ERROR_INPUT, "more than the limit of 65,536 relations");
    if (status == GEMBED_OK) status = edge_list_hold_triples(edges, err);
    if (status != GEMBED_OK) return status;
    for (uint64_t i = 0; i < a->edges; i++) edges->relations[i] = (uint32_t)a->relations[i];
    return array_names_add(&(name_array){"relation_names", a->relation_names, NULL, SIDE_NONE}, count,
                           relations, err);
}

static void report_graph(const gembed_graph_arrays *a, const gembed_graph *graph,
                         const gembed_monitor *monitor) {
    if (a->names || a->right_names)
        warn_of_lookalikes(&graph->names, "the edges", "spell them alike if they are one", monitor);
    summary account = {""};
    summarize_building(&account, &graph->info);
    if (*account.text) monitor_note(monitor, "the edges: %s", account.text);
}

gembed_status gembed_graph_from_arrays(const gembed_graph_arrays *arrays, const gembed_monitor *monitor,
                                       gembed_graph **graph, gembed_error *err) {
    *graph = NULL;
    gembed_graph_arrays ours = {.struct_size = sizeof ours};
    name_table names = {0}, relations = {0};
    edge_list edges = {0};
    gembed_status status = array_struct_import(&ours, arrays, err);
    if (status == GEMBED_OK) status = check_graph_arrays(&ours, err);
    if (status == GEMBED_OK) status = count_nodes(&ours, err);
    if (status == GEMBED_OK) status = copy_edges(&ours, &edges, err);
    if (status == GEMBED_OK) status = name_nodes(&ours, &names, err);
    if (status == GEMBED_OK && ours.relations) status = copy_relations(&ours, &edges, &relations, err);
    if (status == GEMBED_OK)
        status = ours.relations ? graph_build_triples(&names, &relations, &edges, work_on(ours.threads),
                                                      monitor, graph, err)
                                : graph_build(&names, &edges, ours.directed || ours.closure,
                                              work_on(ours.threads), monitor, graph, err);
    name_table_free(&names);
    name_table_free(&relations);
    edge_list_free(&edges);
    if (status != GEMBED_OK) return status;
    if ((*graph)->info.edges == 0)
        status = FAILURE(err, GEMBED_ERROR_INPUT,
                         "there is no edge but self-loops and edges of weight 0, which are dropped");
    if (status == GEMBED_OK && ours.closure) status = graph_close(*graph, memory_limit(), monitor, err);
    if (status == GEMBED_OK) {
        report_graph(&ours, *graph, monitor);
    } else {
        gembed_graph_free(*graph);
        *graph = NULL;
    }
    return status;
}

/* Labels from arrays. Nodes and labels are numbered in order of first appearance, as a file's are. */

static gembed_status check_label_arrays(const gembed_label_arrays *a, gembed_error *err) {
    if (a->pairs && !a->nodes == !a->node_names)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "give one of nodes and node_names, and leave the other NULL");
    if (a->pairs && !a->labels == !a->label_names)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "give one of labels and label_names, and leave the other NULL");
    return GEMBED_OK;
}

static gembed_status add_pairs(const gembed_label_arrays *a, gembed_labels *labels, edge_list *pairs,
                               gembed_error *err) {
    const name_array node = {a->nodes ? "nodes" : "node_names", a->node_names, a->nodes, SIDE_NONE},
                     label = {a->labels ? "labels" : "label_names", a->label_names, a->labels, SIDE_NONE};
    for (uint64_t i = 0; i < a->pairs; i++) {
        if (a->nodes && a->nodes[i] < 0)
            return BAD_ITEM(err, "nodes", i, "is %" PRId64 ", and must not be negative", a->nodes[i]);
        if (a->label_names && (!a->label_names[i] || !*a->label_names[i])) continue;
        edge_ends pair = {0};
        gembed_status status = array_name_intern(&node, i, &labels->nodes, &pair.source, err);
        if (status == GEMBED_OK) status = array_name_intern(&label, i, &labels->labels, &pair.target, err);
        if (status == GEMBED_OK) status = edge_list_add(pairs, pair.source, pair.target, err);
        if (status != GEMBED_OK) return status;
    }
    if (pairs->count > 0) return GEMBED_OK;
    return FAILURE(err, GEMBED_ERROR_INPUT, "there is no label%s", a->pairs ? ", only blanks" : "");
}

static void report_label(const gembed_label_arrays *a, const gembed_labels *labels, uint64_t listed,
                         const gembed_monitor *monitor) {
    if (a->label_names) warn_of_lookalike_labels(&labels->labels, "the labels", monitor);
    if (a->node_names)
        warn_of_lookalikes(&labels->nodes, "the labels", "spell them alike if they are one", monitor);
    summary account = {""};
    summary_count(&account, a->pairs - listed, "pair", "without a label skipped");
    summary_count(&account, listed - adjacency_arc_count(&labels->labels_of), "duplicate", "merged");
    if (*account.text) monitor_note(monitor, "the labels: %s", account.text);
}

gembed_status gembed_labels_from_arrays(const gembed_label_arrays *arrays, const gembed_monitor *monitor,
                                        gembed_labels **labels, gembed_error *err) {
    gembed_label_arrays ours = {.struct_size = sizeof ours};
    edge_list pairs = {0};
    gembed_labels *built = allocate_zeroed(1, sizeof *built);
    gembed_status status = built ? array_struct_import(&ours, arrays, err) : OUT_OF_MEMORY(err, "the labels");
    if (status == GEMBED_OK) status = check_label_arrays(&ours, err);
    if (status == GEMBED_OK) status = add_pairs(&ours, built, &pairs, err);
    if (status == GEMBED_OK) status = labels_assign(built, &pairs, err);
    if (status == GEMBED_OK) report_label(&ours, built, pairs.count, monitor);
    edge_list_free(&pairs);
    if (status != GEMBED_OK) gembed_labels_free(built);
    *labels = status == GEMBED_OK ? built : NULL;
    return status;
}

typedef struct {
    uint32_t index;
    uint64_t place; /* in the caller's arrays */
} sparse_entry;

static gembed_status check_shape(const gembed_feature_arrays *a, gembed_error *err) {
    if (a->indices && !a->offsets) return FAILURE(err, GEMBED_ERROR_ARGUMENT, "indices needs offsets");
    if (a->column_names && !a->columns)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "column_names needs columns, to say how many there are");
    if (a->rows < 1 || a->rows > MAX_NODES || (a->columns < 1 && !a->offsets) ||
        a->columns > GEMBED_MAX_FEATURES)
        return FAILURE(err, GEMBED_ERROR_INPUT,
                       "there are %" PRIu64 " rows of %" PRIu64
                       " features, and the limits are 1 to 2,147,483,647 rows of 1 to 16,777,216",
                       a->rows, a->columns);
    if (!a->offsets) return GEMBED_OK;
    if (a->offsets[0] != 0)
        return BAD_ITEM(err, "offsets", 0, "is %" PRId64 ", and must be 0", a->offsets[0]);
    for (uint64_t row = 1; row <= a->rows; row++)
        if (a->offsets[row] < a->offsets[row - 1])
            return BAD_ITEM(err, "offsets", row, "is %" PRId64 ", which is less than the one before it",
                            a->offsets[row]);
    return GEMBED_OK;
}

static gembed_status check_values(const gembed_feature_arrays *a, uint64_t count, gembed_error *err) {
    if (count && !a->values) return FAILURE(err, GEMBED_ERROR_ARGUMENT, "values is NULL");
    if (count && a->offsets && !a->indices) return FAILURE(err, GEMBED_ERROR_ARGUMENT, "indices is NULL");
    const double needed = (double)count * (double)(sizeof(double) + (a->offsets ? sizeof(uint32_t) : 0));
    const uint64_t limit = memory_limit();
    if (needed > (double)limit)
        return memory_shortfall("copying the features", needed, limit, "memory", "give fewer rows or columns",
                                err);
    for (uint64_t row = 0, at = 0; row < a->rows; row++)
        for (const uint64_t end = a->offsets ? (uint64_t)a->offsets[row + 1] : at + a->columns; at < end;
             at++)
            if (!isfinite(a->values[at]))
                return BAD_ITEM(err, "values", at,
                                "(row %" PRIu64 ", column %" PRId64
                                ") is not a finite number; fill in missing values, or leave the row out",
                                row, a->offsets ? a->indices[at] : (int64_t)(at % a->columns));
    return GEMBED_OK;
}

static int compare_entries(const void *first, const void *second) {
    const sparse_entry *a = first, *b = second;
    if (a->index != b->index) return a->index < b->index ? -1 : 1;
    return (a->place > b->place) - (a->place < b->place);
}

/* `entries` has room for the row. */
static gembed_status copy_sparse_row(const gembed_feature_arrays *a, uint64_t row, sparse_entry *entries,
                                     feature_matrix *matrix, gembed_error *err) {
    const uint64_t first = (uint64_t)a->offsets[row], count = (uint64_t)a->offsets[row + 1] - first;
    const int64_t limit = a->columns ? (int64_t)a->columns : GEMBED_MAX_FEATURES;
    bool ascending = true;
    for (uint64_t i = 0; i < count; i++) {
        const int64_t index = a->indices[first + i];
        if (index < 0 || index >= limit)
            return BAD_ITEM(err, "indices", first + i,
                            "(row %" PRIu64 ") is %" PRId64 ", and must be from 0 to %" PRId64, row, index,
                            limit - 1);
        entries[i] = (sparse_entry){(uint32_t)index, first + i};
        ascending &= i == 0 || entries[i - 1].index < entries[i].index;
    }
    if (!ascending) qsort(entries, count, sizeof *entries, compare_entries);
    for (uint64_t i = 0; i < count; i++) {
        const sparse_entry entry = entries[i];
        if (i > 0 && entry.index == entries[i - 1].index)
            return BAD_ITEM(err, "indices", entry.place,
                            "(row %" PRIu64 ") repeats column %" PRIu32 "; add the values up, or keep one",
                            row, entry.index);
        matrix->indices[first + i] = entry.index;
        matrix->values[first + i] = a->values[entry.place];
        if (entry.index >= matrix->columns) matrix->columns = entry.index + 1;
    }
    matrix->offsets[row + 1] = first + count;
    return GEMBED_OK;
}

static gembed_status copy_sparse(const gembed_feature_arrays *a, feature_matrix *matrix, gembed_error *err) {
    int64_t longest = 0;
    for (uint64_t row = 0; row < a->rows; row++)
        if (a->offsets[row + 1] - a->offsets[row] > longest) longest = a->offsets[row + 1] - a->offsets[row];
    matrix->offsets = allocate_zeroed(a->rows + 1, sizeof *matrix->offsets);
    matrix->indices = allocate((size_t)a->offsets[a->rows], sizeof *matrix->indices);
    sparse_entry *entries = allocate((size_t)longest, sizeof *entries);
    gembed_status status =
        matrix->offsets && matrix->indices && entries ? GEMBED_OK : OUT_OF_MEMORY(err, "the features");
    for (uint64_t row = 0; row < a->rows && status == GEMBED_OK; row++)
        status = copy_sparse_row(a, row, entries, matrix, err);
    free(entries);
    if (status == GEMBED_OK && matrix->columns == 0)
        return FAILURE(err, GEMBED_ERROR_INPUT, "no row has a feature");
    return status;
}

static gembed_status copy_matrix(const gembed_feature_arrays *a, feature_matrix *matrix, gembed_error *err) {
    const uint64_t count = a->offsets ? (uint64_t)a->offsets[a->rows] : a->rows * a->columns;
    const gembed_status status = check_values(a, count, err);
    if (status != GEMBED_OK) return status;
    *matrix = (feature_matrix){.rows = (uint32_t)a->rows,
                               .columns = (uint32_t)a->columns,
                               .values = allocate(count, sizeof(double))};
    if (!matrix->values) return OUT_OF_MEMORY(err, "the features");
    if (a->offsets) return copy_sparse(a, matrix, err);
    memcpy(matrix->values, a->values, count * sizeof(double));
    return GEMBED_OK;
}

static gembed_status copy_column_names(const gembed_feature_arrays *a, column_names *columns,
                                       gembed_error *err) {
    size_t bytes = 0;
    for (uint64_t column = 0; column < a->columns; column++) {
        const gembed_status status = array_check_text("column_names", column, a->column_names[column], err);
        if (status != GEMBED_OK) return status;
        bytes += strlen(a->column_names[column]) + 1;
    }
    char *end = allocate(bytes, 1);
    if (!end) return OUT_OF_MEMORY(err, "the columns' names");
    *columns = (column_names){end, bytes};
    for (uint64_t column = 0; column < a->columns; column++) end = stpcpy(end, a->column_names[column]) + 1;
    return GEMBED_OK;
}

static gembed_status fill_features(const gembed_feature_arrays *a, gembed_features *features,
                                   gembed_error *err) {
    const char *title = a->title ? a->title : "the features";
    features->label = allocate(strlen(title) + 1, 1);
    if (!features->label) return OUT_OF_MEMORY(err, "the features");
    memcpy(features->label, title, strlen(title) + 1);
    const name_array rows = {"row_names", a->row_names, NULL, SIDE_NONE};
    gembed_error cause;
    gembed_status status = check_shape(a, &cause);
    if (status == GEMBED_OK) status = copy_matrix(a, &features->matrix, &cause);
    if (status == GEMBED_OK) status = array_names_add(&rows, a->rows, &features->names, &cause);
    if (status == GEMBED_OK && a->column_names) status = copy_column_names(a, &features->columns, &cause);
    return status == GEMBED_OK ? GEMBED_OK : FAILURE(err, status, "%.200s: %s", title, cause.message);
}

gembed_status gembed_features_from_arrays(const gembed_feature_arrays *arrays, const gembed_monitor *monitor,
                                          gembed_features **features, gembed_error *err) {
    gembed_feature_arrays ours = {.struct_size = sizeof ours};
    gembed_features *built = allocate_zeroed(1, sizeof *built);
    gembed_status status =
        built ? array_struct_import(&ours, arrays, err) : OUT_OF_MEMORY(err, "the features");
    if (status == GEMBED_OK) status = fill_features(&ours, built, err);
    if (status == GEMBED_OK && ours.row_names)
        warn_of_lookalikes(&built->names, built->label, "spell them alike if they are one", monitor);
    if (status != GEMBED_OK) gembed_features_free(built);
    *features = status == GEMBED_OK ? built : NULL;
    return status;
}
