/* Where each dot goes in the plane. docs/guides/plots.md says what each projection keeps. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "common/random.h"
#include "model/coordinates.h"
#include "tools/plot/scene.h"

/* Points on their way to the plane, with their mean and principal axes. */

/* Some of the rows of a table. */
typedef struct {
    float *rows;
    uint32_t width;
    uint32_t *members;
    uint32_t count;
} cloud;

typedef struct {
    double at[MAX_VECTOR_SIZE];
} cloud_vector;

static inline float *cloud_point(const cloud *points, uint32_t member) {
    return points->rows + (size_t)points->members[member] * points->width;
}

/* The `count` members from `first` on. */
static inline cloud cloud_part(const cloud *points, uint32_t first, uint32_t count) {
    return (cloud){points->rows, points->width, points->members + first, count};
}

typedef struct {
    uint32_t iterations;
    uint32_t sample; /* about the most members that are looked at */
} axis_effort;

static void cloud_mean(const cloud *points, cloud_vector *mean) {
    memset(mean->at, 0, points->width * sizeof(double));
    for (uint32_t member = 0; member < points->count; member++) {
        const float *point = cloud_point(points, member);
        for (uint32_t i = 0; i < points->width; i++) mean->at[i] += (double)point[i];
    }
    for (uint32_t i = 0; i < points->width; i++) mean->at[i] /= points->count;
}

/* A member's coordinate along `axis`, measured from `origin`. */
static double cloud_coordinate(const cloud *points, uint32_t member, const cloud_vector *origin,
                               const cloud_vector *axis) {
    const float *point = cloud_point(points, member);
    double sum = 0;
    for (uint32_t i = 0; i < points->width; i++) sum += ((double)point[i] - origin->at[i]) * axis->at[i];
    return sum;
}

static double squared_gap(const cloud_vector *a, const cloud_vector *b, uint32_t width) {
    double sum = 0;
    for (uint32_t i = 0; i < width; i++) sum += (a->at[i] - b->at[i]) * (a->at[i] - b->at[i]);
    return sum;
}

/* Scales a vector to length 1, unless it is zero. Returns the length that it had. */
static double normalise(double *vector, uint32_t width) {
    double sum = 0;
    for (uint32_t i = 0; i < width; i++) sum += vector[i] * vector[i];
    const double length = sqrt(sum);
    for (uint32_t i = 0; length > 0 && i < width; i++) vector[i] /= length;
    return length;
}

/* Removes a vector's part along a unit vector. What rounding leaves of a parallel one is no direction. */
static void make_perpendicular(double *vector, const double *across, uint32_t width) {
    double along = 0;
    for (uint32_t i = 0; i < width; i++) along += vector[i] * across[i];
    for (uint32_t i = 0; i < width; i++) vector[i] -= along * across[i];
    if (normalise(vector, width) < 1e-12 * fabs(along)) memset(vector, 0, width * sizeof *vector);
}

/* The unit vector along which the points lie furthest from `origin`, at right angles to `across` if that is
 * given. Zero if they have no such extent. Power iteration, from a fixed start that no axis of symmetry is
 * likely to share. */
static void cloud_principal_axis(const cloud *points, const cloud_vector *origin, const cloud_vector *across,
                                 axis_effort effort, cloud_vector *axis) {
    const uint32_t width = points->width, stride = points->count / effort.sample + 1;
    for (uint32_t i = 0; i < width; i++)
        axis->at[i] = 0x1p-64 * (double)scramble((2 * i + (across ? 2 : 1)) * GOLDEN_STRIDE) - 0.5;
    for (uint32_t iteration = 0; iteration < effort.iterations; iteration++) {
        double next[MAX_VECTOR_SIZE];
        memset(next, 0, width * sizeof *next);
        for (uint32_t member = 0; member < points->count; member += stride) {
            const float *point = cloud_point(points, member);
            const double along = cloud_coordinate(points, member, origin, axis);
            for (uint32_t i = 0; i < width; i++) next[i] += along * ((double)point[i] - origin->at[i]);
        }
        if (across) make_perpendicular(next, across->at, width);
        normalise(next, width);
        memcpy(axis->at, next, width * sizeof *next);
    }
}

/* Bisecting 2-means. Every run of members is split in two, level by level, and its halves are turned to suit
 * the runs on either side. */

/* Splits that peel off one point at a time would take quadratic time, so the levels are limited. */
enum { MAX_LEVELS = 64, REFINEMENTS = 6 };

static const axis_effort FIRST_GUESS = {.iterations = 8, .sample = 512};

static void swap_members(const cloud *points, uint32_t a, uint32_t b) {
    const uint32_t member = points->members[a];
    points->members[a] = points->members[b];
    points->members[b] = member;
}

/* Moves the members that lie behind a plane to the front, and counts them. */
static uint32_t partition(const cloud *points, const cloud_vector *origin, const cloud_vector *normal) {
    uint32_t behind = 0;
    for (uint32_t member = 0; member < points->count; member++)
        if (cloud_coordinate(points, member, origin, normal) < 0) swap_members(points, member, behind++);
    return behind;
}

static void mean_of_part(const cloud *points, uint32_t first, uint32_t end, cloud_vector *mean) {
    const cloud part = cloud_part(points, first, end - first);
    cloud_mean(&part, mean);
}

/* Returns the size of the first half, or 0 for points that cannot be told apart. */
static uint32_t bisect(const cloud *run, cloud_vector means[2]) {
    cloud_vector origin, normal;
    cloud_mean(run, &origin);
    cloud_principal_axis(run, &origin, NULL, FIRST_GUESS, &normal);
    uint32_t cut = 0;
    for (int round = 0; round < REFINEMENTS; round++) {
        const uint32_t previous = cut;
        cut = partition(run, &origin, &normal);
        if (cut == 0 || cut == run->count) return 0;
        mean_of_part(run, 0, cut, &means[0]);
        mean_of_part(run, cut, run->count, &means[1]);
        if (cut == previous) break;
        for (uint32_t i = 0; i < run->width; i++) {
            origin.at[i] = (means[0].at[i] + means[1].at[i]) / 2;
            normal.at[i] = means[1].at[i] - means[0].at[i];
        }
    }
    return cut;
}

static bool better_reversed(const cloud_vector means[2], const cloud_vector *before,
                            const cloud_vector *after, uint32_t width) {
    return squared_gap(before, &means[1], width) + squared_gap(&means[0], after, width) <
           squared_gap(before, &means[0], width) + squared_gap(&means[1], after, width);
}

static uint32_t run_end(const bool *starts_run, uint32_t first) {
    while (!starts_run[++first]) {
    }
    return first;
}

static uint32_t run_start(const bool *starts_run, uint32_t end) {
    while (!starts_run[--end]) {
    }
    return end;
}

static bool split_run(const cloud *points, bool *starts_run, uint32_t first, uint32_t end) {
    const cloud run = cloud_part(points, first, end - first);
    cloud_vector means[2], before, after;
    uint32_t cut = run.count > 1 ? bisect(&run, means) : 0;
    if (cut == 0) return false;
    const uint32_t previous_end = first ? first : points->count, next_first = end < points->count ? end : 0;
    mean_of_part(points, run_start(starts_run, previous_end), previous_end, &before);
    mean_of_part(points, next_first, run_end(starts_run, next_first), &after);
    if (better_reversed(means, &before, &after, run.width)) {
        for (uint32_t i = 0; i < run.count / 2; i++) swap_members(&run, i, run.count - 1 - i);
        cut = run.count - cut;
    }
    starts_run[first + cut] = true;
    return true;
}

/* Reorders the members so that, laid round a circle, each cluster of points is one arc. */
static gembed_status order_round_circle(const cloud *points, const gembed_monitor *monitor,
                                        gembed_error *err) {
    bool *starts_run = allocate_zeroed((size_t)points->count + 1, sizeof *starts_run);
    if (!starts_run) return OUT_OF_MEMORY(err, "the projection");
    starts_run[0] = starts_run[points->count] = true;
    const double start = clock_seconds();
    gembed_progress progress = {.stage = "projecting", .unit = "splits", .total = points->count, .loss = NAN};
    gembed_status status = GEMBED_OK;
    for (int level = 0; status == GEMBED_OK && level < MAX_LEVELS; level++) {
        const uint64_t done_before = progress.done;
        for (uint32_t first = 0, end = 0; first < points->count; first = end) {
            end = run_end(starts_run, first);
            progress.done += split_run(points, starts_run, first, end);
        }
        if (progress.done == done_before) break;
        progress.seconds = clock_seconds() - start;
        status = monitor_progress(monitor, &progress, err);
    }
    free(starts_run);
    return status;
}

static const axis_effort THOROUGH = {.iterations = 100, .sample = 8192};

/* A node at this depth is drawn 87% of the way to the rim. */
static const double READABLE_DEPTH = 2.7;

static void place_as_trained(scene *picture) {
    for (dot *each = picture->dots; each < picture->dots + picture->dot_count; each++) {
        double vector[2] = {0, 0};
        model_vector(picture->model, each->node, GEMBED_COORDS_POINCARE, vector);
        each->x = vector[0];
        each->y = vector[1];
    }
}

/* Hyperbolic points give only their directions, as their depths are kept anyway. */
static void gather(const scene *picture, const cloud *points) {
    for (uint32_t member = 0; member < points->count; member++) {
        double vector[MAX_VECTOR_SIZE];
        model_vector(picture->model, picture->dots[member].node, GEMBED_COORDS_POINCARE, vector);
        if (scene_is_hyperbolic(picture)) normalise(vector, points->width);
        points->members[member] = member;
        for (uint32_t i = 0; i < points->width; i++) cloud_point(points, member)[i] = (float)vector[i];
    }
}

/* Takes points of the sphere to the tangent space at their mean, keeping their angles from it. */
static void unroll_sphere(const cloud *points) {
    const cloud_vector origin = {0};
    cloud_vector centre;
    cloud_mean(points, &centre);
    if (normalise(centre.at, points->width) == 0) centre.at[0] = 1;
    for (uint32_t member = 0; member < points->count; member++) {
        float *point = cloud_point(points, member);
        const double cosine = cloud_coordinate(points, member, &origin, &centre);
        double tangent[MAX_VECTOR_SIZE];
        for (uint32_t i = 0; i < points->width; i++) tangent[i] = (double)point[i] - cosine * centre.at[i];
        const double angle = atan2(normalise(tangent, points->width), cosine);
        for (uint32_t i = 0; i < points->width; i++) point[i] = (float)(angle * tangent[i]);
    }
}

static void place_on_principal_axes(scene *picture, const cloud *points) {
    cloud_vector origin = {0}, first, second;
    if (!scene_is_hyperbolic(picture) && !scene_is_map(picture)) cloud_mean(points, &origin);
    cloud_principal_axis(points, &origin, NULL, THOROUGH, &first);
    cloud_principal_axis(points, &origin, &first, THOROUGH, &second);
    double shown = 0, total = 0;
    for (uint32_t member = 0; member < points->count; member++) {
        dot *each = &picture->dots[member];
        each->x = cloud_coordinate(points, member, &origin, &first);
        each->y = cloud_coordinate(points, member, &origin, &second);
        shown += each->x * each->x + each->y * each->y;
        for (uint32_t i = 0; i < points->width; i++)
            total += pow((double)cloud_point(points, member)[i] - origin.at[i], 2);
    }
    picture->variance_shown = total > 0 ? shown / total : 1;
}

static void place_at_own_depth(dot *each, double angle) {
    each->x = tanh(each->depth / 2) * cos(angle);
    each->y = tanh(each->depth / 2) * sin(angle);
}

/* `ranks` orders the siblings. It has a place for each node, and 0 where no dot is. */
static gembed_status place_in_wedges(scene *picture, const uint32_t *ranks, gembed_error *err) {
    double *angles = forest_angles(&picture->branches, ranks);
    if (!angles) return OUT_OF_MEMORY(err, "the projection");
    for (dot *each = picture->dots; each < picture->dots + picture->dot_count; each++)
        place_at_own_depth(each, angles[each->node]);
    free(angles);
    return GEMBED_OK;
}

static double angle_in_plane(const scene *picture, uint32_t node) {
    if (picture->tree) return picture->tree->points[node].angle;
    double vector[2] = {0, 0};
    model_vector(picture->model, node, GEMBED_COORDS_POINCARE, vector);
    return atan2(vector[1], vector[0]);
}

/* `order` has the dots as they go round the circle. Without it, they have such an order of their own. */
static gembed_status place_branches(scene *picture, const uint32_t *order, gembed_error *err) {
    uint32_t *ranks = allocate_zeroed(picture->model->names.count, sizeof *ranks);
    if (!ranks) return OUT_OF_MEMORY(err, "the projection");
    for (uint32_t i = 0; i < picture->dot_count; i++) {
        const uint32_t node = picture->dots[order ? order[i] : i].node;
        ranks[node] = 1 + (order           ? i
                           : picture->tree ? picture->tree->points[node].rank
                                           : (uint32_t)(0x1p28 * (M_PI + angle_in_plane(picture, node))));
    }
    const gembed_status status = place_in_wedges(picture, ranks, err);
    free(ranks);
    return status;
}

static gembed_status place_cloud(scene *picture, const cloud *points, const gembed_monitor *monitor,
                                 gembed_error *err) {
    gather(picture, points);
    if (picture->options.projection == GEMBED_PROJECTION_BRANCHES) {
        const gembed_status status = order_round_circle(points, monitor, err);
        return status == GEMBED_OK ? place_branches(picture, points->members, err) : status;
    }
    if (picture->options.projection == GEMBED_PROJECTION_CLUSTERS) {
        const gembed_status status = order_round_circle(points, monitor, err);
        for (uint32_t i = 0; i < points->count; i++)
            place_at_own_depth(&picture->dots[points->members[i]], 2 * M_PI * i / points->count);
        return status;
    }
    if (scene_is_map(picture)) unroll_sphere(points);
    place_on_principal_axes(picture, points);
    for (uint32_t i = 0; scene_is_hyperbolic(picture) && i < points->count; i++)
        place_at_own_depth(&picture->dots[i], atan2(picture->dots[i].y, picture->dots[i].x));
    return GEMBED_OK;
}

static gembed_status place_by_projection(scene *picture, const gembed_monitor *monitor, gembed_error *err) {
    const uint32_t width = picture->model->width, count = picture->dot_count;
    const cloud points = {allocate(count, width * sizeof(float)), width, allocate(count, sizeof(uint32_t)),
                          count};
    const gembed_status status = points.rows && points.members ? place_cloud(picture, &points, monitor, err)
                                                               : OUT_OF_MEMORY(err, "the projection");
    free(points.rows);
    free(points.members);
    return status;
}

static void fit_to_frame(scene *picture) {
    const dot *end = picture->dots + picture->dot_count;
    double left = HUGE_VAL, right = -HUGE_VAL, bottom = HUGE_VAL, top = -HUGE_VAL, reach = 0;
    for (const dot *each = picture->dots; each < end; each++) {
        left = fmin(left, each->x), right = fmax(right, each->x);
        bottom = fmin(bottom, each->y), top = fmax(top, each->y);
        reach = fmax(reach, hypot(each->x, each->y));
    }
    if (scene_is_map(picture)) left = bottom = -reach, right = top = reach;
    picture->width = fmax(right - left, top - bottom);
    const double scale = picture->width > 0 ? 2 / picture->width : 0;
    for (dot *each = picture->dots; each < end; each++) {
        each->x = (each->x - (left + right) / 2) * scale;
        each->y = (each->y - (bottom + top) / 2) * scale;
    }
}

/* The largest scale, in hundredths, that leaves nine nodes in ten within READABLE_DEPTH. */
static double readable_depth_scale(const scene *picture) {
    for (int hundredths = 100; hundredths > 1; hundredths--) {
        uint64_t beyond = 0;
        for (uint32_t i = 0; i < picture->dot_count; i++)
            beyond += picture->dots[i].depth * hundredths > READABLE_DEPTH * 100;
        if (10 * beyond <= picture->dot_count) return hundredths / 100.0;
    }
    return picture->tree ? fmin(0.01, READABLE_DEPTH / picture->tree->radius) : 0.01;
}

/* Past this radius, the exact angles of a tree's branches are narrower than a pixel. */
static const double READABLE_TREE_RADIUS = 10;

static gembed_projection choose_projection(const scene *picture) {
    const gembed_projection given = picture->options.projection;
    if (given == GEMBED_PROJECTION_BRANCHES) return given;
    if (given == GEMBED_PROJECTION_DEFAULT && picture->tree && picture->tree->radius > READABLE_TREE_RADIUS)
        return GEMBED_PROJECTION_BRANCHES;
    if (picture->model->options.dim <= 2) return GEMBED_PROJECTION_DEFAULT;
    if (given != GEMBED_PROJECTION_DEFAULT) return given;
    if (!scene_is_hyperbolic(picture)) return GEMBED_PROJECTION_PRINCIPAL;
    return picture->branch_source == BRANCHES_NONE ? GEMBED_PROJECTION_CLUSTERS : GEMBED_PROJECTION_BRANCHES;
}

/* A page holds points of the disk as doubles, and moves them accurately up to this depth. */
static const double MAX_PAGE_DEPTH = 16;

/* Wedges hold together, when the view leaves the origin, if the leaves are about a unit apart. */
static void fit_tree_to_page(scene *picture) {
    const double room = picture->options.projection == GEMBED_PROJECTION_BRANCHES
                            ? fmin(MAX_PAGE_DEPTH, log(picture->dot_count + 2.0))
                            : MAX_PAGE_DEPTH;
    picture->depth_factor = fmin(1, room / picture->tree->radius);
    for (uint32_t i = 0; i < picture->dot_count; i++) picture->dots[i].depth *= picture->depth_factor;
}

gembed_status scene_project(scene *picture, const gembed_monitor *monitor, gembed_error *err) {
    gembed_plot_options *options = &picture->options;
    const bool hyperbolic = scene_is_hyperbolic(picture);
    options->projection = choose_projection(picture);
    if (picture->tree && options->format == GEMBED_PLOT_HTML) fit_tree_to_page(picture);
    gembed_status status = GEMBED_OK;
    if (picture->model->width > 2)
        status = place_by_projection(picture, monitor, err);
    else if (options->projection == GEMBED_PROJECTION_BRANCHES)
        status = place_branches(picture, NULL, err);
    else if (picture->tree)
        for (dot *each = picture->dots; each < picture->dots + picture->dot_count; each++)
            place_at_own_depth(each, angle_in_plane(picture, each->node));
    else
        place_as_trained(picture);
    if (!hyperbolic) fit_to_frame(picture);
    if (hyperbolic && isnan(options->depth_scale)) options->depth_scale = readable_depth_scale(picture);
    return status;
}
