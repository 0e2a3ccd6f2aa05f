/* Checks the margin on the decimal text alone, knowing nothing of how its points were placed. */
#include <stdlib.h>

#include "base/error.h"
#include "theory/sarkar_numbers.h"

enum { PRODUCT, SHIFT, ACROSS, MIN, SCRATCH_COUNT };

/* How far a point's Minkowski norm may be from 1: far less than the slack in the margin. */
static const long double surface_tolerance = 1e-20L;

typedef struct {
    const tree_shape *tree;
    mpfr_ptr scratch;
    mpfr_ptr points;
    long double *bearings; /* one for each edge of a node */
    long double longest_edge, shortest_non_edge;
} verifier;

static mpfr_ptr point_of(const verifier *check, uint32_t node) {
    return check->points + (size_t)node * AXES;
}

static long double excess_over_one(const verifier *check, mpfr_srcptr product) {
    mpfr_sub_ui(check->scratch + ACROSS, product, 1, MPFR_RNDN);
    return mpfr_get_ld(check->scratch + ACROSS, MPFR_RNDN);
}

static long double distance_of(const verifier *check, mpfr_srcptr product) {
    return 2 * asinhl(sqrtl(fmaxl(0, excess_over_one(check, product)) / 2));
}

/* From the disc's (x, y) in the last two places: with k = 2/(1 - x^2 - y^2), the point is (k - 1, kx, ky). */
static void lift_from_disc(mpfr_ptr point) {
    mpfr_fmma(point, point + 1, point + 1, point + 2, point + 2, MPFR_RNDN);
    mpfr_ui_sub(point, 1, point, MPFR_RNDN);
    mpfr_ui_div(point, 2, point, MPFR_RNDN);
    for (int axis = 1; axis < AXES; axis++) mpfr_mul(point + axis, point + axis, point, MPFR_RNDN);
    mpfr_sub_ui(point, point, 1, MPFR_RNDN);
}

/* From a tangent vector v of length r in the last two places: the point is (cosh r, v sinh r / r). */
static void lift_from_tangent(mpfr_ptr point, mpfr_ptr length) {
    mpfr_hypot(length, point + 1, point + 2, MPFR_RNDN);
    if (!mpfr_zero_p(length)) {
        mpfr_sinh(point, length, MPFR_RNDN);
        mpfr_div(point, point, length, MPFR_RNDN);
        for (int axis = 1; axis < AXES; axis++) mpfr_mul(point + axis, point + axis, point, MPFR_RNDN);
    }
    mpfr_cosh(point, length, MPFR_RNDN);
}

/* MPFR reads a full stop in every locale. */
bool sarkar_parse_point(const char *const *fields, gembed_coords coords, mpfr_ptr point, mpfr_ptr spare) {
    const size_t count = coordinates_in(coords);
    for (size_t axis = 0; axis < count; axis++)
        if (mpfr_set_str(point + (AXES - count) + axis, fields[axis], 10, MPFR_RNDN) != 0) return false;
    if (coords == GEMBED_COORDS_POINCARE) lift_from_disc(point);
    if (coords == GEMBED_COORDS_TANGENT) lift_from_tangent(point, spare);
    minkowski_product(spare, point, point);
    mpfr_sub_ui(spare, spare, 1, MPFR_RNDN);
    return fabsl(mpfr_get_ld(spare, MPFR_RNDN)) < surface_tolerance && mpfr_sgn(point) > 0;
}

static bool parse_point(const verifier *check, const sarkar_text *text, uint32_t node) {
    const char *fields[AXES] = {0};
    for (size_t axis = 0; axis < text->per_node; axis++) fields[axis] = sarkar_coordinate(text, node, axis);
    return sarkar_parse_point(fields, text->coords, point_of(check, node), check->scratch + PRODUCT);
}

/* The direction of `to` once a boost has taken `from` to the origin. PRODUCT holds the pair's. */
static long double bearing(const verifier *check, mpfr_srcptr from, mpfr_srcptr to) {
    mpfr_ptr shift = check->scratch + SHIFT, across = check->scratch + ACROSS;
    mpfr_add(shift, check->scratch + PRODUCT, to, MPFR_RNDN);
    mpfr_add_ui(across, from, 1, MPFR_RNDN);
    mpfr_div(shift, shift, across, MPFR_RNDN);
    long double away[AXES];
    for (int axis = 1; axis < AXES; axis++) {
        mpfr_fms(across, shift, from + axis, to + axis, MPFR_RNDN);
        away[axis] = mpfr_get_ld(across, MPFR_RNDN);
    }
    return atan2l(-away[2], -away[1]);
}

static int compare_bearings(const void *first, const void *second) {
    const long double a = *(const long double *)first, b = *(const long double *)second;
    return (a > b) - (a < b);
}

static long double min_angle(long double *bearings, uint32_t count) {
    qsort(bearings, count, sizeof *bearings, compare_bearings);
    long double min = bearings[0] + 2 * M_PIl - bearings[count - 1];
    for (uint32_t i = 1; i < count; i++) min = fminl(min, bearings[i] - bearings[i - 1]);
    return min;
}

/* If the perpendicular bisectors of no node's edges cross, distance grows along every path, and the closest
 * non-edge is two hops long. The shortest edge and the least angle at a node bound both from below. */
static void measure_around(verifier *check, uint32_t node) {
    const adjacency *arcs = check->tree->arcs;
    const uint32_t degree = adjacency_degree(arcs, node);
    long double shortest = HUGE_VALL;
    for (uint32_t i = 0; i < degree; i++) {
        mpfr_srcptr other = point_of(check, arcs->targets[arcs->offsets[node] + i]);
        minkowski_product(check->scratch + PRODUCT, point_of(check, node), other);
        const long double length = distance_of(check, check->scratch + PRODUCT);
        shortest = fminl(shortest, length);
        check->longest_edge = fmaxl(check->longest_edge, length);
        if (degree > 1) check->bearings[i] = bearing(check, point_of(check, node), other);
    }
    if (degree < 2) return;
    const long double sine = sinl(min_angle(check->bearings, degree) / 2);
    const bool bisectors_apart = sine * coshl(shortest / 2) >= 1;
    check->shortest_non_edge =
        bisectors_apart ? fminl(check->shortest_non_edge, 2 * asinhl(sine * sinhl(shortest))) : 0;
}

/* Keeps in LEAST the least product of any non-edge so far. */
static void measure_pairs_before(const verifier *check, uint32_t node) {
    const tree_node *nodes = check->tree->nodes;
    for (uint32_t other = 0; other < node; other++) {
        if (nodes[node].parent == other || nodes[other].parent == node) continue;
        minkowski_product(check->scratch + PRODUCT, point_of(check, node), point_of(check, other));
        mpfr_min(check->scratch + MIN, check->scratch + MIN, check->scratch + PRODUCT, MPFR_RNDN);
    }
}

static gembed_status measure(verifier *check, const sarkar_text *text, bool all_pairs,
                             const gembed_monitor *monitor, gembed_error *err) {
    const uint32_t count = check->tree->count;
    gembed_status status = GEMBED_OK;
    double started = clock_seconds();
    for (uint32_t node = 0; status == GEMBED_OK && node < count; node++)
        status = parse_point(check, text, node)
                     ? node_progress(monitor, "parsing", node + 1, count, started, err)
                     : FAILURE(err, GEMBED_ERROR_DIVERGED, "a point is off the hyperbolic plane");
    mpfr_set_inf(check->scratch + MIN, 1);
    started = clock_seconds();
    for (uint32_t node = 0; status == GEMBED_OK && node < count; node++) {
        measure_around(check, node);
        if (all_pairs) measure_pairs_before(check, node);
        status = node_progress(monitor, "verifying", node + 1, count, started, err);
    }
    if (all_pairs) check->shortest_non_edge = distance_of(check, check->scratch + MIN);
    return status;
}

/* A pair costs a fixed part, and a product that grows with the square of the digits. */
bool sarkar_all_pairs_affordable(const tree_shape *tree, const sarkar_scale *scale) {
    const double pairs = (double)tree->count * tree->count / 2, size = (double)scale->digits / 200;
    return pairs * (1 + size * size) <= 4e6;
}

gembed_status sarkar_verify(const tree_shape *tree, const sarkar_scale *scale, const sarkar_text *text,
                            bool all_pairs, const gembed_monitor *monitor, sarkar_margin *margin,
                            gembed_error *err) {
    verifier check = {.tree = tree,
                      .scratch = allocate_numbers(SCRATCH_COUNT, working_bits(scale)),
                      .points = allocate_numbers((size_t)tree->count * AXES, working_bits(scale)),
                      .bearings = allocate(tree->count, sizeof *check.bearings),
                      .shortest_non_edge = HUGE_VALL};
    const gembed_status status = check.scratch && check.points && check.bearings
                                     ? measure(&check, text, all_pairs, monitor, err)
                                     : OUT_OF_MEMORY(err, "verifying the margin");
    free(check.scratch);
    free(check.points);
    free(check.bearings);
    mpfr_free_cache2(MPFR_FREE_LOCAL_CACHE);
    if (status != GEMBED_OK) return status;
    const double edge = (double)check.longest_edge, non_edge = (double)check.shortest_non_edge;
    *margin = (sarkar_margin){edge, non_edge};
    if (edge * edge <= scale->threshold - scale->temperature &&
        non_edge * non_edge >= scale->threshold + scale->temperature)
        return GEMBED_OK;
    return FAILURE(err, GEMBED_ERROR_DIVERGED,
                   "the coordinates miss the margin: edges are up to %.17g long, and non-edges from %.17g",
                   edge, non_edge);
}
