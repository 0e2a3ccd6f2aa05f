#include "theory/tree_points.h"

#include <stdlib.h>

#include "base/error.h"
#include "text/row.h"
#include "text/text_source.h"
#include "theory/sarkar_numbers.h"

typedef struct {
    const char *path;
    const gembed_monitor *monitor;
    tree_points *tree;
    name_table numbers; /* the text of every coordinate, each once */
    uint32_t *fields;   /* for each node, which of those it has */
    size_t capacity;
    size_t per_node, longest;
    mpfr_ptr exact; /* AXES for each node, and a spare one */
} points_reader;

static mpfr_ptr exact_point(const points_reader *reader, uint32_t node) {
    return reader->exact + (size_t)node * AXES;
}

static mpfr_ptr spare_of(const points_reader *reader) {
    return exact_point(reader, reader->tree->names.count);
}

static gembed_status refuse_file(const points_reader *reader, gembed_error *err) {
    return FAILURE(
        err, GEMBED_ERROR_INPUT,
        "%s: not a model file, nor the points that tree writes; if it is an edge list, train on it "
        "first",
        reader->path);
}

static gembed_status refuse_point(const points_reader *reader, uint32_t node, const char *fault,
                                  gembed_error *err) {
    return FAILURE(
        err, GEMBED_ERROR_INPUT,
        "%s: not a model file, nor the points that tree writes, with all their digits: \"%.200s\" %s",
        reader->path, name_table_name(&reader->tree->names, node), fault);
}

static bool holds_a_point(const table_row *row, size_t per_node) {
    if (row->count != per_node + 1 || per_node < AXES - 1 || per_node > AXES) return false;
    for (const table_field *field = row->fields + 1; field < row->fields + row->count; field++)
        if (field->length == 0 || field->length > 2 * MAX_DIGITS ||
            strspn(field->text, "0123456789+-.e") < field->length)
            return false;
    return row->fields[0].length > 0 && row->fields[0].length <= MAX_NAME_BYTES;
}

static gembed_status keep_row(points_reader *reader, const text_source *text, const table_row *row,
                              gembed_error *err) {
    name_table *names = &reader->tree->names;
    const uint32_t count = names->count;
    if (count == 0) reader->per_node = row->count - 1;
    if (!holds_a_point(row, reader->per_node) || count == MAX_NODES / AXES)
        return count ? BAD_LINE(text, text->line, err, "expected a name and %zu coordinates, as tree writes",
                                reader->per_node)
                     : refuse_file(reader, err);
    uint32_t node = 0;
    gembed_status status = name_table_intern(names, row->fields[0].text, row->fields[0].length, &node, err);
    if (status != GEMBED_OK) return status;
    if (node < count) return refuse_point(reader, node, "comes twice", err);
    if (node == reader->capacity) {
        reader->capacity = 2 * reader->capacity + 64;
        uint32_t *wider = reallocate(reader->fields, reader->capacity, AXES * sizeof *wider);
        if (!wider) return OUT_OF_MEMORY(err, "the tree's points");
        reader->fields = wider;
    }
    for (size_t axis = 0; axis < reader->per_node && status == GEMBED_OK; axis++) {
        const table_field field = row->fields[axis + 1];
        if (field.length > reader->longest) reader->longest = field.length;
        status = name_table_intern(&reader->numbers, field.text, field.length,
                                   &reader->fields[(size_t)node * AXES + axis], err);
    }
    return status;
}

static gembed_status read_rows(points_reader *reader, gembed_error *err) {
    text_source text = {0};
    table_row row = {0};
    gembed_status status = text_source_open(&text, reader->path, NULL, NULL, reader->monitor, err);
    if (status == GEMBED_ERROR_INPUT) status = refuse_file(reader, err);
    while (status == GEMBED_OK && (text.at < text.end || !text.finished)) {
        const row_outcome outcome =
            text.at < text.end ? row_split(&row, text.at, text.end, '\t', QUOTES_ENCLOSE) : ROW_OPEN_QUOTE;
        if (outcome == ROW_OPEN_QUOTE && !text.finished) {
            status = text_source_extend(&text, err);
        } else if (outcome == ROW_SPLIT) {
            row_unescape(&row, '\t');
            if (row.count) status = keep_row(reader, &text, &row, err);
            text.at = row.next, text.line += row.line_count;
        } else {
            status = outcome == ROW_NO_MEMORY ? OUT_OF_MEMORY(err, "a row") : refuse_file(reader, err);
        }
    }
    row_free(&row);
    text_source_close(&text);
    return status == GEMBED_OK && reader->tree->names.count < 2 ? refuse_file(reader, err) : status;
}

static bool parse_node(const points_reader *reader, uint32_t node, gembed_coords coords) {
    const char *fields[AXES] = {0};
    for (size_t axis = 0; axis < reader->per_node; axis++)
        fields[axis] = name_table_name(&reader->numbers, reader->fields[(size_t)node * AXES + axis]);
    return sarkar_parse_point(fields, coords, exact_point(reader, node), spare_of(reader));
}

/* Only tangent vectors reach outside the disk. */
static gembed_coords coords_of(const points_reader *reader) {
    if (reader->per_node == AXES) return GEMBED_COORDS_LORENTZ;
    for (uint32_t node = 0; node < reader->tree->names.count; node++)
        if (!parse_node(reader, node, GEMBED_COORDS_POINCARE)) return GEMBED_COORDS_TANGENT;
    return GEMBED_COORDS_POINCARE;
}

/* The coordinates can be too large for a double, but their ratios and their logarithms are not. */
static double rounded_acosh(mpfr_srcptr value) {
    MPFR_DECL_INIT(result, 64);
    if (mpfr_cmp_ui(value, 1) <= 0) return 0;
    mpfr_acosh(result, value, MPFR_RNDN);
    return mpfr_get_d(result, MPFR_RNDN);
}

static double rounded_angle(mpfr_srcptr point) {
    MPFR_DECL_INIT(x, 64);
    MPFR_DECL_INIT(y, 64);
    mpfr_div(x, point + 1, point, MPFR_RNDN);
    mpfr_div(y, point + 2, point, MPFR_RNDN);
    return atan2(mpfr_get_d(y, MPFR_RNDN), mpfr_get_d(x, MPFR_RNDN));
}

/* A tangent vector can be written exactly in far fewer digits than its point needs. */
static double tangent_reach(const points_reader *reader) {
    MPFR_DECL_INIT(value, 64);
    double largest = 0;
    for (uint32_t i = 0; reader->per_node < AXES && i < reader->numbers.count; i++)
        if (mpfr_set_str(value, name_table_name(&reader->numbers, i), 10, MPFR_RNDN) == 0)
            largest = fmax(largest, fabs(mpfr_get_d(value, MPFR_RNDN)));
    return fmin(M_SQRT2 * largest, 2 * MAX_DIGITS);
}

static gembed_status parse_points(points_reader *reader, gembed_error *err) {
    tree_points *tree = reader->tree;
    const uint32_t count = tree->names.count;
    const sarkar_scale scale = {.digits = reader->longest + digits_within(tangent_reach(reader))};
    if ((double)count * AXES * (double)scale.digits > 3.0 * MAX_TOTAL_DIGITS) return refuse_file(reader, err);
    reader->exact = allocate_numbers((size_t)count * AXES + 1, working_bits(&scale));
    tree->points = allocate(count, sizeof *tree->points);
    if (!reader->exact || !tree->points) return OUT_OF_MEMORY(err, "the tree's points");
    const gembed_coords coords = coords_of(reader);
    const double started = clock_seconds();
    gembed_status status = GEMBED_OK;
    for (uint32_t node = 0; node < count && status == GEMBED_OK; node++) {
        if (!parse_node(reader, node, coords))
            return refuse_point(reader, node, "is off the hyperbolic plane", err);
        mpfr_srcptr point = exact_point(reader, node);
        tree->points[node] = (tree_point){rounded_acosh(point), rounded_angle(point), .parent = node};
        tree->radius = fmax(tree->radius, tree->points[node].depth);
        status = node_progress(reader->monitor, "parsing", node + 1, count, started, err);
    }
    return status;
}

static int compare_angles(const void *first, const void *second, void *context) {
    const points_reader *reader = context;
    const uint32_t a = *(const uint32_t *)first, b = *(const uint32_t *)second;
    const double gap = reader->tree->points[a].angle - reader->tree->points[b].angle;
    if (fabs(gap) > 1e-9) return gap < 0 ? -1 : 1;
    mpfr_srcptr p = exact_point(reader, a), q = exact_point(reader, b);
    mpfr_fmms(spare_of(reader), p + 2, q + 1, p + 1, q + 2, MPFR_RNDN);
    return mpfr_zero_p(spare_of(reader)) ? compare_nodes(first, second) : mpfr_sgn(spare_of(reader));
}

static bool is_edge(const points_reader *reader, uint32_t a, uint32_t b, double length) {
    minkowski_product(spare_of(reader), exact_point(reader, a), exact_point(reader, b));
    return fabs(rounded_acosh(spare_of(reader)) - length) < 1e-6 * length;
}

/* Seen from the origin, a node's branch fills an arc that holds the node and no other of its level. So its
 * children lie between the nearest two of those. */
static uint32_t adopt_neighbours(const points_reader *reader, const uint32_t *order, uint32_t parent,
                                 double length, uint32_t *found) {
    tree_point *points = reader->tree->points;
    const uint32_t count = reader->tree->names.count;
    uint32_t adopted = 0;
    for (int step = -1; step <= 1; step += 2)
        for (uint32_t rank = points[parent].rank + (uint32_t)step; rank < count; rank += (uint32_t)step) {
            const uint32_t node = order[rank];
            const bool linked = points[node].parent != node || points[node].depth == 0;
            if (linked && points[node].level >= points[parent].level) break;
            if (linked || points[node].depth > points[parent].depth + 1.001 * length) continue;
            if (!is_edge(reader, parent, node, length)) continue;
            points[node].parent = parent, points[node].level = points[parent].level + 1;
            found[adopted++] = node;
        }
    return adopted;
}

static gembed_status link_points(const points_reader *reader, uint32_t *order, uint32_t *queue,
                                 gembed_error *err) {
    tree_point *points = reader->tree->points;
    const uint32_t count = reader->tree->names.count;
    uint32_t centre = 0, spokes = 0;
    double length = HUGE_VAL;
    for (uint32_t node = 0; node < count; node++) {
        if (points[node].depth < points[centre].depth) centre = node;
        if (points[node].depth > 0) length = fmin(length, points[node].depth);
    }
    if (points[centre].depth > 0 || isinf(length)) return refuse_file(reader, err);
    for (uint32_t node = 0; node < count; node++) spokes += fabs(points[node].depth - length) < 1e-6 * length;
    /* The centre's edges are evenly spread from the angle 0, so the order starts between two branches. */
    for (uint32_t node = 0; node < count; node++) {
        if (points[node].angle < -M_PI / spokes) points[node].angle += 2 * M_PI;
        order[node] = node;
    }
    points[centre].angle = -2 * M_PI;
    qsort_r(order, count, sizeof *order, compare_angles, (void *)reader);
    for (uint32_t rank = 0; rank < count; rank++) points[order[rank]].rank = rank;
    queue[0] = centre;
    const double started = clock_seconds();
    gembed_status status = GEMBED_OK;
    for (uint32_t done = 0, known = 1; done < known && status == GEMBED_OK; done++) {
        known += adopt_neighbours(reader, order, queue[done], length, queue + known);
        status = node_progress(reader->monitor, "linking", done + 1, count, started, err);
    }
    for (uint32_t node = 0; node < count && status == GEMBED_OK; node++)
        if (node != centre && points[node].parent == node)
            status = refuse_point(reader, node, "is not one edge away from the rest", err);
    return status;
}

gembed_status tree_points_read(const char *path, const gembed_monitor *monitor, tree_points *tree,
                               gembed_error *err) {
    *tree = (tree_points){0};
    points_reader reader = {.path = path, .monitor = monitor, .tree = tree};
    uint32_t *lists = NULL;
    gembed_status status = read_rows(&reader, err);
    if (status == GEMBED_OK) status = parse_points(&reader, err);
    if (status == GEMBED_OK) {
        lists = allocate(tree->names.count, 2 * sizeof *lists);
        status = lists ? link_points(&reader, lists, lists + tree->names.count, err)
                       : OUT_OF_MEMORY(err, "the tree's points");
    }
    free(lists);
    free(reader.exact);
    free(reader.fields);
    name_table_free(&reader.numbers);
    mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE);
    return status;
}

void tree_points_free(tree_points *tree) {
    name_table_free(&tree->names);
    free(tree->points);
    *tree = (tree_points){0};
}
