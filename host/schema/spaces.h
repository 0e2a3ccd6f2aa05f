/* What the host knows of each space. docs/contributing.md shows how to add one. */
#ifndef GEMBED_SCHEMA_SPACES_H
#define GEMBED_SCHEMA_SPACES_H

#include "common/space_list.h"
#include "common/train_job.h"

/* How rows stand for points. A row's first number is its head, and the others are its tail. */
typedef struct {
    const char *coordinates; /* their name in the model file */
    int32_t curvature;       /* its sign */
    uint32_t extra_width;    /* numbers in a row, beyond the dimension */
    float origin_head;       /* the origin's tail is 0 */
    double diameter;
    double max_radius; /* past this, single precision cannot tell neighbouring points apart */
    ball (*ball)(double radius);
    double (*depth)(double head, double tail_squared);          /* the distance from the origin */
    const char *(*row_fault)(const float *row, uint32_t width); /* why a finite row is no point, or NULL */
} geometry;

typedef struct {
    double rate, temperature, threshold;
} loss_scale;

/* The radius, and the scales for softmax on the distance and for the separable losses on its square: each
 * undirected, and then directed. */
typedef struct {
    double radius;
    loss_scale softmax[2], separable[2];
    double nodes_per_sample; /* in flight on a GPU, with softmax; 0 for as on the CPU */
} sgd_defaults;

typedef struct {
    double radius;
    /* The distance or root similarity that counts as 1: usually, for measurements, and where the links have
     * hubs, which need more of the curvature. */
    double length[3];
    double threshold; /* of a similarity, in squared lengths */
} encoder_defaults;

typedef struct {
    const char *name;
    const char *phrase; /* completes "34 nodes ..." */
    const geometry *geometry;
    bool similarity; /* the dissimilarity is minus a similarity, and no distance */
    bool decays;     /* weight decay may take the place of the radius */
    /* Of a bilinear space: the last coordinate is a bias; the last `negative_dims` count negatively; or each
     * has a learned weight. */
    bool biased, indefinite, weighted;
    bool has_risk;      /* `bound` knows the range of its dissimilarities */
    bool has_theorem;   /* and theory/bounds.c has its constants */
    bool has_relations; /* the kernels for triples are compiled for it */
    sgd_defaults sgd;
    const encoder_defaults *encoders; /* NULL if they cannot train in it */
} space_traits;

#define COUNT_SPACE(space) 1 + /* NOLINT(bugprone-macro-parentheses) */
enum { KERNEL_SPACE_COUNT = EACH_KERNEL_SPACE(COUNT_SPACE) 0, SPACE_COUNT = KERNEL_SPACE_COUNT + 3 };

extern const space_traits space_table[SPACE_COUNT];

static inline const space_traits *traits_of(gembed_space space) {
    return &space_table[space];
}

static inline const geometry *geometry_of(gembed_space space) {
    return space_table[space].geometry;
}

/* Such rows are points (h, z) of the upper half-space. */
static inline bool curves_negatively(gembed_space space) {
    return geometry_of(space)->curvature < 0;
}

/* Such rows are unit vectors, with the pole first. */
static inline bool curves_positively(gembed_space space) {
    return geometry_of(space)->curvature > 0;
}

static inline uint32_t row_width(gembed_space space, int32_t dim) {
    return (uint32_t)dim + geometry_of(space)->extra_width;
}

static inline ball ball_of(gembed_space space, double radius) {
    return geometry_of(space)->ball(radius);
}

double row_depth(gembed_space space, const float *row, uint32_t width);

double row_tail_squared(const float *row, uint32_t width);

/* Where unit vectors are compared by their cosine. */
extern const gembed_space cosine_space;

#endif
