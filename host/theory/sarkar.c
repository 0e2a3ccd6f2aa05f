#include "theory/sarkar_numbers.h"

#include <inttypes.h>
#include <locale.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory_limit.h"

/* The least edge length meets the margin or the angle condition with equality, which rounding would break. */
static const long double slack = 1e-11L;

enum { BISECTIONS = 128 };

/* A frame is three columns of three: a point of the hyperboloid, its heading, and the direction to its
 * left. */
enum { POINT = 0, HEADING = AXES, LEFT = 2 * AXES, FRAME = 3 * AXES };

enum { COSH, SINH, COSINE, SINE, TOWARD, SPARE, SCRATCH_COUNT };

static long double two_hops(long double sine, long double length) {
    return 2 * asinhl(sine * sinhl(length));
}

static bool leaves_margin(long double sine, long double length, double temperature) {
    const long double across = two_hops(sine, length);
    return across * across - length * length >= 2 * (long double)temperature;
}

static long double min_edge_length(long double sine, double temperature) {
    long double low = 2 * acoshl(1 / sine), high = low + 1;
    while (!leaves_margin(sine, high, temperature)) high *= 2;
    for (int i = 0; i < BISECTIONS; i++) {
        const long double middle = (low + high) / 2;
        *(leaves_margin(sine, middle, temperature) ? &high : &low) = middle;
    }
    return high;
}

sarkar_scale sarkar_scale_for(uint64_t max_degree, uint32_t depth, double temperature) {
    const long double sine = sinl(M_PIl / (long double)(max_degree < 2 ? 2 : max_degree));
    const double length = (double)(min_edge_length(sine, temperature) * (1 + slack));
    const double across = (double)two_hops(sine, (long double)length);
    return (sarkar_scale){.edge_length = length,
                          .two_hop_distance = across,
                          .threshold = (length * length + across * across) / 2,
                          .temperature = temperature,
                          .radius = length * depth,
                          .digits = digits_within(length * depth)};
}

static size_t text_stride(const sarkar_scale *scale) {
    return scale->digits + sizeof "-.e+000000";
}

gembed_status sarkar_check_size(const tree_shape *tree, const sarkar_scale *scale, gembed_error *err) {
    const double coordinates = (double)AXES * tree->count, total = coordinates * (double)scale->digits;
    if (scale->digits > MAX_DIGITS || total > MAX_TOTAL_DIGITS)
        return FAILURE(
            err, GEMBED_ERROR_INPUT,
            "%u nodes at a radius of %.0f need %" PRIu64 " digits a coordinate and %.2g in all, and "
            "the limits are %d and %.0g; leave out -o to get the report alone",
            tree->count, scale->radius, scale->digits, total, MAX_DIGITS, (double)MAX_TOTAL_DIGITS);
    const size_t number_bytes = sizeof(mpfr_t) + mpfr_custom_get_size(working_bits(scale));
    const double bytes = coordinates * (double)text_stride(scale) +
                         fmax(coordinates, FRAME * (tree->depth + 1.0)) * (double)number_bytes;
    if (bytes <= (double)memory_limit()) return GEMBED_OK;
    return FAILURE(err, GEMBED_ERROR_MEMORY,
                   "the coordinates need %.0f MB, and there are %.0f; leave out -o to get the report alone",
                   bytes / 1e6, (double)memory_limit() / 1e6);
}

/* The angle itself needs few digits, but the rotation must keep lengths to all of them. */
static void set_rotation(mpfr_ptr scratch, uint32_t turn, uint32_t degree) {
    const long double angle = 2 * M_PIl * turn / degree;
    mpfr_set_ld(scratch + COSINE, cosl(angle), MPFR_RNDN);
    mpfr_set_ld(scratch + SINE, 2 * turn == degree ? 0 : sinl(angle), MPFR_RNDN);
    mpfr_hypot(scratch + SPARE, scratch + COSINE, scratch + SINE, MPFR_RNDN);
    mpfr_div(scratch + COSINE, scratch + COSINE, scratch + SPARE, MPFR_RNDN);
    mpfr_div(scratch + SINE, scratch + SINE, scratch + SPARE, MPFR_RNDN);
}

/* Turns by the rotation, goes one edge ahead, and turns round to face the parent. */
static void step_to_child(mpfr_ptr scratch, mpfr_srcptr parent, mpfr_ptr child) {
    mpfr_srcptr cosine = scratch + COSINE, sine = scratch + SINE;
    mpfr_ptr toward = scratch + TOWARD;
    for (int axis = 0; axis < AXES; axis++, parent++, child++) {
        mpfr_fmma(toward, cosine, parent + HEADING, sine, parent + LEFT, MPFR_RNDN);
        mpfr_fmms(child + LEFT, sine, parent + HEADING, cosine, parent + LEFT, MPFR_RNDN);
        mpfr_fmma(child + POINT, scratch + COSH, parent + POINT, scratch + SINH, toward, MPFR_RNDN);
        mpfr_fmma(child + HEADING, scratch + SINH, parent + POINT, scratch + COSH, toward, MPFR_RNDN);
        mpfr_neg(child + HEADING, child + HEADING, MPFR_RNDN);
    }
}

/* What divides a point's last two coordinates to give the disc's, or the tangent vector. */
static void set_divisor(mpfr_ptr scratch, mpfr_srcptr point, gembed_coords coords) {
    mpfr_ptr divisor = scratch + TOWARD;
    if (coords == GEMBED_COORDS_POINCARE || mpfr_cmp_ui(point, 1) == 0) {
        mpfr_add_ui(divisor, point, 1, MPFR_RNDN);
        return;
    }
    mpfr_hypot(divisor, point + 1, point + 2, MPFR_RNDN);
    mpfr_asinh(scratch + SPARE, divisor, MPFR_RNDN);
    mpfr_div(divisor, divisor, scratch + SPARE, MPFR_RNDN);
}

static void format_point(mpfr_ptr scratch, mpfr_srcptr point, int digits, uint32_t node, sarkar_text *text) {
    if (text->per_node < AXES) set_divisor(scratch, point, text->coords);
    for (size_t axis = 0; axis < text->per_node; axis++) {
        mpfr_srcptr value = point + axis;
        if (text->per_node < AXES) {
            mpfr_div(scratch + SPARE, point + axis + 1, scratch + TOWARD, MPFR_RNDN);
            value = scratch + SPARE;
        }
        mpfr_snprintf(sarkar_coordinate(text, node, axis), text->stride, "%.*Rg", digits, value);
    }
}

/* In depth-first order a node's parent is the last node placed one level up, so each level needs one
 * frame. */
static gembed_status place_nodes(const tree_shape *tree, const sarkar_scale *scale, mpfr_ptr scratch,
                                 locale_t c_locale, const gembed_monitor *monitor, sarkar_text *text,
                                 gembed_error *err) {
    mpfr_ptr frames = scratch + SCRATCH_COUNT;
    for (size_t axis = 0; axis < AXES; axis++) mpfr_set_ui(frames + axis * AXES + axis, 1, MPFR_RNDN);
    mpfr_set_d(scratch + SPARE, scale->edge_length, MPFR_RNDN);
    mpfr_sinh_cosh(scratch + SINH, scratch + COSH, scratch + SPARE, MPFR_RNDN);
    const double started = clock_seconds();
    gembed_status status = GEMBED_OK;
    for (uint32_t i = 0; status == GEMBED_OK && i < tree->count; i++) {
        const tree_node *node = &tree->nodes[tree->order[i]];
        mpfr_ptr frame = frames + (size_t)node->depth * FRAME;
        if (node->depth > 0) {
            set_rotation(scratch, node->turn, adjacency_degree(tree->arcs, node->parent));
            step_to_child(scratch, frame - FRAME, frame);
        }
        locale_t callers_locale = uselocale(c_locale);
        format_point(scratch, frame + POINT, (int)scale->digits, tree->order[i], text);
        uselocale(callers_locale);
        status = node_progress(monitor, "placing", i + 1, tree->count, started, err);
    }
    return status;
}

gembed_status sarkar_place(const tree_shape *tree, const sarkar_scale *scale, gembed_coords coords,
                           const gembed_monitor *monitor, sarkar_text *text, gembed_error *err) {
    *text = (sarkar_text){.stride = text_stride(scale), .per_node = coordinates_in(coords), .coords = coords};
    text->bytes = allocate(tree->count * text->per_node, text->stride);
    mpfr_ptr numbers =
        allocate_numbers(SCRATCH_COUNT + ((size_t)tree->depth + 1) * FRAME, working_bits(scale));
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    const gembed_status status = text->bytes && numbers && c_locale
                                     ? place_nodes(tree, scale, numbers, c_locale, monitor, text, err)
                                     : OUT_OF_MEMORY(err, "the tree's coordinates");
    if (c_locale) freelocale(c_locale);
    free(numbers);
    mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE);
    return status;
}
