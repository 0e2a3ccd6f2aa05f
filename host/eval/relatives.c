/* Parents, children and similar terms, from where a hyperbolic model of a hierarchy has its nodes. */
#include <math.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/sized.h"
#include "eval/nearest.h"
#include "model/relations.h"

/* A node's ancestors are all near it, and a parent is one of the deepest. */
enum { PARENT_CANDIDATES = 40, OTHER_CANDIDATES = 2048 };

/* A child's score for a further parent is at most this far behind that for its likeliest. */
static const double child_margin = 0.2;

/* What a unit of depth is worth in distance. Without weights, a parent is hardly nearer than the others. */
static const double weighted_depth_weight = 0.55, plain_depth_weight = 0.75, enough_weight = 10;

typedef struct {
    double score; /* lower is likelier */
    uint64_t node;
    double distance;
} relative;

typedef struct {
    const gembed_model *model;
    gembed_search_options options;
    double depth_weight;
    gembed_neighbours_callback found;
    void *user;
    relative *list; /* these three hold one query's results */
    uint64_t *nodes;
    double *distances;
    double *depths;    /* these two are for children and similar terms, with an entry for each node */
    relative *parents; /* the likeliest, or with a NaN score if it was not sought, or an infinite one if there
                          is none */
} family_search;

static int compare_relatives(const void *first, const void *second) {
    const relative *a = first, *b = second;
    return a->score != b->score ? (a->score > b->score) - (a->score < b->score)
                                : (a->node > b->node) - (a->node < b->node);
}

static bool hand_on(const family_search *self, const gembed_neighbours *found, size_t count) {
    gembed_neighbours listed = {found->query, 0, self->nodes, self->distances, found->device};
    for (; listed.count < count && listed.count < self->options.k; listed.count++) {
        self->nodes[listed.count] = self->list[listed.count].node;
        self->distances[listed.count] = self->list[listed.count].distance;
    }
    return self->found(self->user, &listed);
}

static const double level_penalty = 2, level_width = 0.1;

/* Lower is likelier. A node at nearly the child's own depth is more often its sibling. */
static double parent_score(const family_search *self, double distance, double depth, double child_depth) {
    return distance - self->depth_weight * depth + level_penalty * exp((depth - child_depth) / level_width);
}

/* Those past the candidates stay in the order of their distances. */
static void order_parents(const family_search *self, const gembed_neighbours *found) {
    const double own =
        gembed_model_depth(self->options.from ? self->options.from : self->model, found->query);
    for (size_t i = 0; i < found->count; i++) {
        const double depth = gembed_model_depth(self->model, found->nodes[i]);
        self->list[i] = (relative){parent_score(self, found->dissimilarities[i], depth, own), found->nodes[i],
                                   found->dissimilarities[i]};
    }
    qsort(self->list, (size_t)fmin((double)found->count, PARENT_CANDIDATES), sizeof *self->list,
          compare_relatives);
}

static size_t count_parents(const family_search *self, const gembed_neighbours *found) {
    const bool moved = self->options.from || self->options.plus_count || self->options.minus_count;
    return !moved && is_known_root(self->model, found->query) ? 0 : found->count;
}

static bool list_parents(void *user, const gembed_neighbours *found) {
    order_parents(user, found);
    return hand_on(user, found, count_parents(user, found));
}

static bool keep_parent(void *user, const gembed_neighbours *found) {
    const family_search *self = user;
    order_parents(self, found);
    self->parents[found->query] =
        count_parents(self, found) ? self->list[0] : (relative){.score = (double)INFINITY};
    return true;
}

static bool mark_wanted(void *user, const gembed_neighbours *found) {
    const family_search *self = user;
    self->parents[found->query].score = 0;
    for (size_t i = 0; i < found->count; i++) self->parents[found->nodes[i]].score = 0;
    return true;
}

static bool list_children(void *user, const gembed_neighbours *found) {
    const family_search *self = user;
    const double depth = self->depths[found->query];
    size_t count = 0;
    for (size_t i = 0; i < found->count; i++) {
        const uint64_t node = found->nodes[i];
        const double distance = found->dissimilarities[i];
        const double behind =
            parent_score(self, distance, depth, self->depths[node]) - self->parents[node].score;
        /* The sure ones come first, and the nearest of those. */
        if (self->depths[node] > depth && isfinite(behind) && behind <= child_margin)
            self->list[count++] = (relative){behind > 1e-9 ? behind : -1 / (1 + distance), node, distance};
    }
    qsort(self->list, count, sizeof *self->list, compare_relatives);
    return hand_on(self, found, count);
}

/* By their likeliest parents, as far as those were sought. A parent is shallower, so this ends. */
static bool descends_from(const family_search *self, uint64_t node, uint64_t ancestor) {
    while (self->depths[node] > self->depths[ancestor] && isfinite(self->parents[node].score))
        node = self->parents[node].node;
    return node == ancestor;
}

static bool list_similar(void *user, const gembed_neighbours *found) {
    const family_search *self = user;
    const relative own = self->parents[found->query];
    size_t count = 0;
    for (size_t i = 0; i < found->count; i++) {
        const uint64_t node = found->nodes[i];
        if (descends_from(self, node, found->query) || descends_from(self, found->query, node)) continue;
        /* Twice the depth at which their paths from the origin part. */
        const double shared = self->depths[found->query] + self->depths[node] - found->dissimilarities[i];
        const relative other = self->parents[node];
        const bool sibling = isfinite(own.score) ? isfinite(other.score) && other.node == own.node
                                                 : is_known_root(self->model, node);
        self->list[count++] = (relative){-shared - (sibling ? 1e3 : 0), node, found->dissimilarities[i]};
    }
    qsort(self->list, count, sizeof *self->list, compare_relatives);
    return hand_on(self, found, count);
}

/* Finds the likeliest parent of every node that a list could hold. */
static gembed_status find_parents(family_search *self, const uint64_t *queries, size_t query_count,
                                  const gembed_search_options *wide, const gembed_monitor *monitor,
                                  gembed_error *err) {
    const uint32_t count = self->model->names.count;
    const bool every = !queries || query_count * wide->k >= 8 * (uint64_t)count;
    for (uint32_t node = 0; node < count; node++) {
        self->depths[node] = gembed_model_depth(self->model, node);
        self->parents[node].score = every ? 0 : (double)NAN;
    }
    gembed_status status =
        every ? GEMBED_OK
              : nearest_by_distance(self->model, queries, query_count, wide, NULL, mark_wanted, self, err);
    gembed_search_options above;
    gembed_search_options_init(&above, sizeof above);
    above.k = PARENT_CANDIDATES;
    above.parents = true;
    above.device = wide->device;
    above.threads = wide->threads;
    above.view = wide->view;
    uint64_t *wanted = allocate(count, sizeof *wanted);
    uint8_t *sought = allocate_bits(count);
    if (status == GEMBED_OK && !(wanted && sought)) status = OUT_OF_MEMORY(err, "searching");
    for (size_t more = 1; status == GEMBED_OK && more > 0;) { /* and their parents' too */
        more = 0;
        for (uint32_t node = 0; node < count; node++)
            if (!isnan(self->parents[node].score) && !bit_is_set(sought, node)) wanted[more++] = node;
        if (more)
            status = nearest_by_distance(self->model, wanted, more, &above, monitor, keep_parent, self, err);
        for (size_t i = 0; i < more; i++) bit_set_if(sought, wanted[i], true);
        for (size_t i = 0; status == GEMBED_OK && i < more; i++) {
            const relative parent = self->parents[wanted[i]];
            if (isfinite(parent.score) && !bit_is_set(sought, parent.node))
                self->parents[parent.node].score = 0;
        }
    }
    free(wanted);
    free(sought);
    return status;
}

static gembed_status check_question(const gembed_model *model, const gembed_search_options *options,
                                    gembed_error *err) {
    const char *flag = options->parents ? "--parents" : options->children ? "--children" : "--similar";
    if (options->parents + options->children + options->similar > 1)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "give one of --parents, --children and --similar");
    if (options->k == 0) return FAILURE(err, GEMBED_ERROR_ARGUMENT, "-k must be at least 1");
    if (!curves_negatively(model->options.space))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "%s needs a hyperbolic model, and this one's space is %s",
                       flag, gembed_space_name(model->options.space));
    if (model->context)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "%s needs a model trained without --context: with two tables, a node's vector is not "
                       "placed near its ancestors' vectors",
                       flag);
    if (!options->parents && (options->from || options->plus_count || options->minus_count))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "%s takes the model's own nodes, without --features, --plus or --minus", flag);
    return GEMBED_OK;
}

gembed_status gembed_nearest(const gembed_model *model, const uint64_t *queries, size_t query_count,
                             const gembed_search_options *options, const gembed_monitor *monitor,
                             gembed_neighbours_callback found, void *user, gembed_error *err) {
    const bool weighted = model->options.direct_weight >= enough_weight;
    family_search self = {model, .depth_weight = weighted ? weighted_depth_weight : plain_depth_weight,
                          .found = found, .user = user};
    gembed_search_options *own = &self.options;
    gembed_search_options_init(own, sizeof *own);
    gembed_status status = sized_import(own, options, err);
    if (status != GEMBED_OK) return status;
    const char *plain = own->known      ? "nearest --known"
                        : own->parents  ? "--parents"
                        : own->children ? "--children"
                        : own->similar  ? "--similar"
                                        : NULL;
    if (plain && refuse_triples(model, own->known, plain, err) != GEMBED_OK) return GEMBED_ERROR_ARGUMENT;
    const bool is_plain = !own->parents && !own->children && !own->similar;
    if (own->cosine && !is_plain)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "--cosine does not go with --parents, --children or --similar");
    if (is_plain)
        return (own->cosine ? nearest_by_cosine : nearest_by_distance)(model, queries, query_count, own,
                                                                       monitor, found, user, err);
    status = check_question(model, own, err);
    if (status != GEMBED_OK) return status;
    gembed_search_options wide = *own;
    wide.k = (uint64_t)fmin(model->names.count,
                            own->parents ? fmax(PARENT_CANDIDATES, (double)own->k)
                                         : fmax(own->candidates ? (double)own->candidates : OTHER_CANDIDATES,
                                                4 * (double)own->k));
    self.list = allocate(wide.k + PARENT_CANDIDATES, sizeof *self.list);
    self.nodes = allocate(wide.k, sizeof *self.nodes);
    self.distances = allocate(wide.k, sizeof *self.distances);
    self.depths = allocate(own->parents ? 0 : model->names.count, sizeof *self.depths);
    self.parents = allocate(own->parents ? 0 : model->names.count, sizeof *self.parents);
    if (!self.list || !self.nodes || !self.distances || !self.depths || !self.parents)
        status = OUT_OF_MEMORY(err, "searching");
    if (status == GEMBED_OK && !own->parents)
        status = find_parents(&self, queries, query_count, &wide, monitor, err);
    if (status == GEMBED_OK)
        status = nearest_by_distance(model, queries, query_count, &wide, monitor,
                                     own->parents    ? list_parents
                                     : own->children ? list_children
                                                     : list_similar,
                                     &self, err);
    free(self.list);
    free(self.nodes);
    free(self.distances);
    free(self.depths);
    free(self.parents);
    return status;
}
