/* Questions to a model: nearest nodes, analogies, likely parents and distances. docs/guides/search.md
 * explains them.
 */
#ifndef GEMBED_SEARCH_H
#define GEMBED_SEARCH_H

#include "gembed/core.h"
#include "gembed/graph.h"
#include "gembed/model.h"

/* The distance, or minus the similarity of that space, from the source's vector to the target's, or to its
 * context vector if the model has those. NaN if either node is past the last. */
GEMBED_API double gembed_model_dissimilarity(const gembed_model *model, uint64_t source, uint64_t target);

/* A vector's distance from the origin, which in a hyperbolic model of a hierarchy grows with a node's level.
 * NaN past the last node. */
GEMBED_API double gembed_model_depth(const gembed_model *model, uint64_t node);

/* gembed_model_find_node, and failing that gembed_model_find_display_name. An unknown name is
 * GEMBED_ERROR_INPUT with the nearest spellings in its message, and so is an ambiguous one, with its ids. */
GEMBED_API gembed_status gembed_model_require_node(const gembed_model *model, const char *name,
                                                   uint64_t *node, gembed_error *err);

typedef struct {
    size_t struct_size;
    uint64_t k;
    /* For suggesting links: a query's neighbours here are left out, and the rest are scored as by
     * gembed_model_dissimilarity. Otherwise a context table plays no part. */
    const gembed_graph *known;
    /* For analogies: each query first moves as from minus[i] to plus[i], for each i. The origin stands in
     * where one list is shorter, and these nodes are left out. */
    const uint64_t *plus;
    size_t plus_count;
    const uint64_t *minus;
    size_t minus_count;
    const char *device; /* NULL for "auto" */
    int32_t threads;
    bool parents; /* the likeliest parents come first; for hyperbolic models with one table */
    /* NULL, or a model in the same space whose nodes are the queries, such as gembed_embed makes. A query's
     * namesake in its view is left out. */
    const gembed_model *from;
    int32_t view; /* only this view's nodes, or for 0 those with free vectors; GEMBED_DEFAULT for all */
    uint64_t candidates;    /* the nearest nodes among which the next two look; 0 for the usual number */
    bool children, similar; /* like `parents`, and one of the three at most */
    uint64_t cosine; /* unless 0, a dissimilarity is minus the cosine of two vectors; not with those three */
} gembed_search_options;

/* What one query found, nearest or likeliest first. It lasts until the callback returns, and can gain members
 * at its end. */
typedef struct {
    uint64_t query;
    size_t count; /* k, or fewer where no more nodes qualify */
    const uint64_t *nodes;
    const double *dissimilarities;
    const char *device;
} gembed_neighbours;

/* Called on the calling thread, once for each query and in their order. Return false to cancel. */
typedef bool (*gembed_neighbours_callback)(void *user, const gembed_neighbours *neighbours);

/* Sets the defaults. `size` is `sizeof *options`. */
GEMBED_API void gembed_search_options_init(gembed_search_options *options, size_t size);

/* Finds the k nearest other nodes of each query, exactly; ties go to the lower node number. With NULL
 * `queries`, every node is one. `options` may be NULL. */
GEMBED_API gembed_status gembed_nearest(const gembed_model *model, const uint64_t *queries,
                                        size_t query_count, const gembed_search_options *options,
                                        const gembed_monitor *monitor, gembed_neighbours_callback found,
                                        void *user, gembed_error *err);

/* Names as a file lists them, in order and with their repeats. */
typedef struct gembed_name_list gembed_name_list;

/* One name to a line; blank lines are skipped. Of the options, only the encoding plays a part. */
GEMBED_API gembed_status gembed_name_list_read(const char *path, const gembed_read_options *options,
                                               const gembed_monitor *monitor, gembed_name_list **list,
                                               gembed_error *err);

/* The source and then the target of each row of an edge list. With `relations`, the head, the relation
 * and the tail. */
GEMBED_API gembed_status gembed_name_list_read_pairs(const char *path, const gembed_read_options *options,
                                                     const gembed_monitor *monitor, gembed_name_list **list,
                                                     gembed_error *err);

GEMBED_API uint64_t gembed_name_list_count(const gembed_name_list *list);

/* NULL past the last. */
GEMBED_API const char *gembed_name_list_at(const gembed_name_list *list, uint64_t index);

GEMBED_API void gembed_name_list_free(gembed_name_list *list);

#endif
