/* The scan as a matrix product whose result never leaves the registers. Each lane has a query, from a
 * transposed panel, and a few nodes at a time are broadcast from their rows, so the model needs no copy. Like
 * kernels.c, this is compiled once for each instruction set. */
#include "cpu/scan.h"

#include <string.h>

#include "common/rank_estimate.h"
#include "common/spaces.h"
#include "cpu/reduce.h"

/* A tile's sums fill three quarters of the registers, of which AVX-512 has 32 and the others 16. */
enum {
    TILE_NODES = REAL_LANES == 16 ? 8 : 6,
    TILE_VECTORS = REAL_LANES == 16 ? 3 : 2,
    PANEL_QUERIES = TILE_VECTORS * REAL_LANES,
    TILE_PAIRS = TILE_NODES * PANEL_QUERIES
};
_Static_assert(SCAN_QUERY_MULTIPLE % PANEL_QUERIES == 0, "only a scan's last panel is part empty");

enum {
    NODES_AHEAD = 2 * TILE_NODES, /* of a prefetch */
    MIN_PRODUCT_WIDTH = 17,       /* of a chord; below it, subtracting costs less than what cancels */
    /* A panel may take this many pairs of a tile again by their differences, on average. One that overdraws
     * subtracts throughout for a while. */
    CREDIT_PER_TILE = TILE_PAIRS / 6,
    MAX_CREDIT = 4 * TILE_PAIRS,
    SUBTRACTING_TILES = 256
};

/* Bounds that are further apart than this share of the key have cancelled. */
static const float widest_bounds = 0x1p-9f;

typedef struct {
    real sizes[TILE_VECTORS], scales[TILE_VECTORS], cutoffs[TILE_VECTORS];
    uint32_t first_query, query_count;
    int32_t credit; /* when negative, minus the tiles that are still to subtract */
    scan_hits hits[PANEL_QUERIES];
    real coordinates[][TILE_VECTORS];
} query_panel;

/* A group at the end repeats its first row. */
typedef struct {
    uint32_t first, count;
    const float *rows[TILE_NODES];
    float sizes[TILE_NODES], scales[TILE_NODES];
} node_group;

typedef struct {
    real low[TILE_NODES][TILE_VECTORS], high[TILE_NODES][TILE_VECTORS];
} tile_bounds;

static size_t panel_bytes(const rank_job *job) {
    return (sizeof(query_panel) + job->width * sizeof(real[TILE_VECTORS]) + 63) / 64 * 64;
}

static uint32_t panels_for(uint32_t query_count) {
    return (query_count + PANEL_QUERIES - 1) / PANEL_QUERIES;
}

static size_t workspace_bytes(const rank_job *job, uint32_t query_count) {
    return panels_for(query_count) * panel_bytes(job);
}

static query_panel *panel_at(const rank_job *job, void *workspace, uint32_t index) {
    return (query_panel *)((char *)workspace + index * panel_bytes(job));
}

FORMULA real load_unaligned(const float *from) {
    real loaded;
    memcpy(&loaded, from, sizeof loaded);
    return loaded;
}

/* The sum of the terms of `form`, which is inner or Euclidean, in every lane. */
FORMULA real sum_along(gembed_space form, const float *x, const float *y, uint32_t width) {
    real even = {0}, odd = {0}, rest = {0};
    uint32_t i = 0;
    for (; i + 2 * REAL_LANES <= width; i += 2 * REAL_LANES) {
        even += space_term(form, load_unaligned(x + i), load_unaligned(y + i));
        odd += space_term(form, load_unaligned(x + i + REAL_LANES), load_unaligned(y + i + REAL_LANES));
    }
    if (i + REAL_LANES <= width) {
        even += space_term(form, load_unaligned(x + i), load_unaligned(y + i));
        i += REAL_LANES;
    }
    for (; i < width; i++) rest += space_term(form, real_of(x[i]), real_of(y[i]));
    return lanes_sum(even + odd) + rest;
}

FORMULA float size_of_row(const rank_job *job, const float *row) {
    return rank_size(job->space, sum_along(GEMBED_SPACE_INNER, row, row, job->width)[0]);
}

/* Of a chord, by differences. */
FORMULA key_bounds bounds_between(const rank_job *job, const float *query, const float *row) {
    return bounds_from_gaps(rank_rounding(job->width),
                            sum_along(GEMBED_SPACE_EUCLIDEAN, query, row, job->width),
                            real_of(rank_scale(job->space, row[0])));
}

FORMULA void prefetch_ahead(const rank_job *job, const cpu_scan *scan, uint32_t node) {
    if (node + NODES_AHEAD >= scan->end_node) return;
    const float *row = rank_row(job, node + NODES_AHEAD);
    for (uint32_t i = 0; i < job->width; i += 64 / sizeof *row) __builtin_prefetch(row + i);
}

static void visit_hits(const cpu_scan *scan, query_panel *panel, uint32_t place) {
    panel->cutoffs[place / REAL_LANES][place % REAL_LANES] =
        scan->visit(scan->context, panel->first_query + place, &panel->hits[place]);
    panel->hits[place].count = 0;
}

/* Hits wait for others of their query, so that they can be placed among its targets together. */
FORMULA void add_hit(const cpu_scan *scan, query_panel *panel, uint32_t place, uint32_t node, float low,
                     float high) {
    scan_hits *hits = &panel->hits[place];
    const uint32_t last = hits->count++;
    hits->low[last] = low;
    hits->high[last] = high;
    hits->nodes[last] = node;
    if (last + 1 == MAX_SCAN_HITS) visit_hits(scan, panel, place);
}

static void fill_panel(const rank_job *job, const cpu_scan *scan, uint32_t first, query_panel *panel) {
    const uint32_t left = scan->query_count - first;
    panel->first_query = first;
    panel->query_count = left < PANEL_QUERIES ? left : PANEL_QUERIES;
    panel->credit = MAX_CREDIT;
    for (uint32_t place = 0; place < PANEL_QUERIES; place++) {
        const uint32_t vector = place / REAL_LANES, lane = place % REAL_LANES;
        const float *row = scan->queries + (size_t)(first + (place < left ? place : 0)) * job->width;
        float squares = 0.0f;
        for (uint32_t i = 0; i < job->width; i++) {
            const float value = panel->coordinates[i][vector][lane] = (float)rank_weighted(job, row, i);
            squares += value * value;
        }
        panel->sizes[vector][lane] = rank_size(job->space, squares);
        panel->scales[vector][lane] = rank_scale(job->space, row[0]);
        panel->cutoffs[vector][lane] = -INFINITY;
        panel->hits[place] = (scan_hits){0};
        if (place < left) visit_hits(scan, panel, place);
    }
}

FORMULA void fill_group(const rank_job *job, const cpu_scan *scan, uint32_t first, bool with_sizes,
                        node_group *group) {
    const uint32_t left = scan->end_node - first;
    group->first = first;
    group->count = left < TILE_NODES ? left : TILE_NODES;
    for (uint32_t n = 0; n < TILE_NODES; n++) {
        const float *row = group->rows[n] = rank_row(job, first + (n < left ? n : 0));
        prefetch_ahead(job, scan, first + n);
        group->scales[n] = rank_scale(job->space, row[0]);
        if (with_sizes) group->sizes[n] = size_of_row(job, row);
    }
}

/* Keeps the pairs of a tile that may be within their cutoffs. If `may_cancel`, it first takes those whose
 * bounds are wide again by their differences. */
FORMULA void keep_hits(bool may_cancel, uint32_t vectors, const rank_job *job, const cpu_scan *scan,
                       const node_group *group, const tile_bounds *bounds, query_panel *panel) {
    enum { NODES_PER_WORD = 64 / REAL_LANES < TILE_NODES ? 64 / REAL_LANES : TILE_NODES };
    for (uint32_t v = 0; v < vectors; v++)
        for (uint32_t first = 0; first < TILE_NODES; first += NODES_PER_WORD) {
            uint64_t pairs = 0;
            UNROLLED for (uint32_t n = 0; n < NODES_PER_WORD; n++) pairs |=
                (uint64_t)lane_bits(~(bounds->low[first + n][v] > panel->cutoffs[v])) << n * REAL_LANES;
            for (; pairs; pairs &= pairs - 1) {
                const uint32_t bit = (uint32_t)__builtin_ctzll(pairs), lane = bit % REAL_LANES;
                const uint32_t n = first + bit / REAL_LANES, place = v * REAL_LANES + lane;
                if (n >= group->count || place >= panel->query_count) continue;
                float low = bounds->low[n][v][lane], high = bounds->high[n][v][lane];
                if (may_cancel && !(high - low <= widest_bounds * high)) {
                    const float *query = scan->queries + (size_t)(panel->first_query + place) * job->width;
                    const key_bounds closer = bounds_between(job, query, group->rows[n]);
                    low = closer.low[0];
                    high = closer.high[0];
                    panel->credit--;
                    if (low > panel->cutoffs[v][lane]) continue;
                }
                add_hit(scan, panel, place, group->first + n, low, high);
            }
        }
}

/* `space` is inner, or Euclidean for any chord. `form` is the space whose terms are summed. */
FORMULA void scan_tile(gembed_space space, gembed_space form, uint32_t vectors, bool biased,
                       const rank_job *job, const cpu_scan *scan, const node_group *group,
                       query_panel *panel) {
    real sums[TILE_NODES][TILE_VECTORS];
    UNROLLED for (uint32_t n = 0; n < TILE_NODES; n++) UNROLLED for (uint32_t v = 0; v < vectors; v++)
        sums[n][v] = real_of(0.0f);
    const size_t width = job->width;
    _Pragma("GCC unroll 2") for (size_t i = 0; i < width; i++) {
        UNROLLED for (uint32_t n = 0; n < TILE_NODES; n++) {
            const real y = real_of(group->rows[n][i]);
            UNROLLED for (uint32_t v = 0; v < vectors; v++) sums[n][v] +=
                space_term(form, panel->coordinates[i][v], y);
        }
    }
    const float rounding = rank_rounding(job->width);
    tile_bounds bounds;
    real_mask beyond = ~(real_mask){0};
    UNROLLED for (uint32_t n = 0; n < TILE_NODES; n++) UNROLLED for (uint32_t v = 0; v < vectors; v++) {
        const real scale = real_of(group->scales[n]);
        key_bounds key = form == GEMBED_SPACE_INNER
                             ? bounds_from_product(space, rounding, sums[n][v], panel->sizes[v],
                                                   real_of(group->sizes[n]), scale)
                             : bounds_from_gaps(rounding, sums[n][v], scale);
        if (biased)
            key = biased_bounds(job->space, key, panel->scales[v],
                                job->biases[group->first + (n < group->count ? n : 0)]);
        bounds.low[n][v] = key.low;
        bounds.high[n][v] = key.high;
        beyond &= key.low > panel->cutoffs[v];
    }
    if (real_any(~beyond)) keep_hits(space != form, vectors, job, scan, group, &bounds, panel);
}

/* A function for each, so that nothing else competes for the registers. */
#define TILE(name, space, form, vectors, biased)                                                             \
    static __attribute__((noinline)) void name(const rank_job *job, const cpu_scan *scan,                    \
                                               const node_group *group, query_panel *panel) {                \
        scan_tile(GEMBED_SPACE_##space, GEMBED_SPACE_##form, vectors, biased, job, scan, group, panel);      \
    }
TILE(inner_products, INNER, INNER, TILE_VECTORS, false)
TILE(narrow_inner_products, INNER, INNER, 1, false)
TILE(chords_by_products, EUCLIDEAN, INNER, TILE_VECTORS, false)
TILE(chords_by_gaps, EUCLIDEAN, EUCLIDEAN, TILE_VECTORS, false)
TILE(narrow_chords_by_gaps, EUCLIDEAN, EUCLIDEAN, 1, false)
TILE(biased_distances, EUCLIDEAN, EUCLIDEAN, TILE_VECTORS, true)

FORMULA void scan_chords(bool multiplies, const rank_job *job, const cpu_scan *scan, const node_group *group,
                         query_panel *panel) {
    if (job->biases) {
        biased_distances(job, scan, group, panel);
    } else if (panel->query_count <= REAL_LANES) {
        narrow_chords_by_gaps(job, scan, group, panel);
    } else if (!multiplies) {
        chords_by_gaps(job, scan, group, panel);
    } else if (panel->credit < 0) {
        chords_by_gaps(job, scan, group, panel);
        panel->credit++;
    } else {
        if (panel->credit < MAX_CREDIT) panel->credit += CREDIT_PER_TILE;
        chords_by_products(job, scan, group, panel);
        if (panel->credit < 0) panel->credit = -SUBTRACTING_TILES;
    }
}

/* One or two queries would leave most of a tile's lanes empty, so the lanes go along wide rows instead. */
static bool suits_rows(const rank_job *job, const cpu_scan *scan) {
    return scan->query_count <= 2 && job->width >= 4 * REAL_LANES && !job->weights && !job->biases &&
           rank_is_estimated(job->space);
}

static void scan_along_rows(const rank_job *job, const cpu_scan *scan, query_panel *panel) {
    const uint32_t width = job->width;
    const float rounding = rank_rounding(width);
    for (uint32_t node = scan->first_node; node < scan->end_node; node++) {
        const float *row = rank_row(job, node);
        prefetch_ahead(job, scan, node);
        for (uint32_t place = 0; place < scan->query_count; place++) {
            const float *query = scan->queries + (size_t)place * width;
            const key_bounds key = job->space == GEMBED_SPACE_INNER
                                       ? bounds_from_product(GEMBED_SPACE_INNER, rounding,
                                                             sum_along(GEMBED_SPACE_INNER, query, row, width),
                                                             real_of(panel->sizes[0][place]),
                                                             real_of(size_of_row(job, row)), real_of(1.0f))
                                       : bounds_between(job, query, row);
            if (!(key.low[0] > panel->cutoffs[0][place]))
                add_hit(scan, panel, place, node, key.low[0], key.high[0]);
        }
    }
}

static void keep_every_pair(const cpu_scan *scan, const node_group *group, query_panel *panel) {
    for (uint32_t place = 0; place < panel->query_count; place++)
        for (uint32_t n = 0; n < group->count; n++)
            add_hit(scan, panel, place, group->first + n, -INFINITY, INFINITY);
}

static void scan_in_tiles(const rank_job *job, const cpu_scan *scan, void *workspace) {
    const uint32_t panels = panels_for(scan->query_count);
    const bool inner = job->space == GEMBED_SPACE_INNER;
    const bool multiplies = inner || (job->width >= MIN_PRODUCT_WIDTH && scan->query_count > REAL_LANES);
    node_group group = {0};
    for (uint32_t first = scan->first_node; first < scan->end_node; first += group.count) {
        fill_group(job, scan, first, multiplies, &group);
        for (uint32_t p = 0; p < panels; p++) {
            query_panel *panel = panel_at(job, workspace, p);
            if (!rank_is_estimated(job->space))
                keep_every_pair(scan, &group, panel);
            else if (!inner)
                scan_chords(multiplies, job, scan, &group, panel);
            else if (panel->query_count <= REAL_LANES)
                narrow_inner_products(job, scan, &group, panel);
            else
                inner_products(job, scan, &group, panel);
        }
    }
}

static void run_scan(const rank_job *job, const cpu_scan *scan, void *workspace) {
    for (uint32_t p = 0; p < panels_for(scan->query_count); p++)
        fill_panel(job, scan, p * PANEL_QUERIES, panel_at(job, workspace, p));
    if (suits_rows(job, scan))
        scan_along_rows(job, scan, workspace);
    else
        scan_in_tiles(job, scan, workspace);
    for (uint32_t query = 0; query < scan->query_count; query++)
        visit_hits(scan, panel_at(job, workspace, query / PANEL_QUERIES), query % PANEL_QUERIES);
}

enum { HIT_VECTORS = MAX_SCAN_HITS / REAL_LANES, MAX_PIVOTS = 4 * REAL_LANES };

#define KEY_OF_LANE(lane, places) keys[(places)[lane]]

/* A place past the last key gives the last. */
FORMULA real keys_at(const float *keys, uint32_t count, real_mask places) {
    const real_mask inside = places < (int32_t)count;
    places = (places & inside) | ((int32_t)(count - 1) & ~inside);
    return (real){EACH_LANE(KEY_OF_LANE, places)};
}

/* Comparing every lane with one key costs far less than fetching a key for each. So evenly spaced keys are
 * counted first, and a binary search only finishes the work. */
static uint32_t settle_hits(const float *keys, uint32_t count, const scan_hits *hits,
                            uint32_t places[MAX_SCAN_HITS]) {
    uint32_t stride = 1, doubts = 0;
    while (count / stride > MAX_PIVOTS) stride *= 2;
    real low[HIT_VECTORS];
    real_mask below[HIT_VECTORS] = {0};
    memcpy(low, hits->low, sizeof low);
    for (uint32_t pivot = stride - 1; pivot < count; pivot += stride)
        UNROLLED for (size_t v = 0; v < HIT_VECTORS; v++) below[v] +=
            (real_of(keys[pivot]) < low[v]) & (int32_t)stride;
    for (int32_t step = (int32_t)stride / 2; step > 0; step /= 2)
        UNROLLED for (size_t v = 0; v < HIT_VECTORS; v++) {
            const real_mask next = below[v] + (step - 1);
            below[v] += (keys_at(keys, count, next) < low[v]) & (next < (int32_t)count) & step;
        }
    UNROLLED for (size_t v = 0; v < HIT_VECTORS; v++) {
        const real_mask clear = keys_at(keys, count, below[v]) > load_unaligned(hits->high + v * REAL_LANES);
        doubts |= lane_bits(~(clear | (below[v] == (int32_t)count))) << v * REAL_LANES;
    }
    memcpy(places, below, sizeof below);
    return doubts & (uint32_t)((1ULL << hits->count) - 1);
}

const cpu_scanner SCANNER_OF(KERNELS_SYMBOL) = {workspace_bytes, run_scan, settle_hits};
