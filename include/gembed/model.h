/* Trained models: saving, loading and exporting. docs/reference/model-file.md specifies the file. */
#ifndef GEMBED_MODEL_H
#define GEMBED_MODEL_H

#include "gembed/core.h"
#include "gembed/graph.h"
#include "gembed/train.h"

typedef enum {
    GEMBED_METHOD_FREE = 0, /* a vector of its own for each node */
    GEMBED_METHOD_PMVGE = 1,
    GEMBED_METHOD_CDMCA = 2
} gembed_method;

typedef struct {
    size_t struct_size;
    uint64_t nodes;
    uint64_t edges;   /* of the graph it was trained on */
    uint64_t samples; /* steps taken */
    uint32_t format_version;
    bool directed;
    bool closure;
    uint64_t graph_checksum; /* of the edges it was trained on; 0 if the file does not say */
    gembed_method method;
    uint32_t views;          /* each has an encoder */
    double done;             /* the share of the run that is behind a checkpoint */
    bool checkpoint;         /* it was loaded from one, and so is unfinished */
    uint64_t isolated_nodes; /* that had no edge in that graph */
    bool bipartite;          /* these four are as in that graph's info */
    char columns[GEMBED_COLUMNS_BYTES];
    bool unweighted, integer_ids;
    uint64_t earlier_edges; /* 0, or the most that a model it started from was trained on, if that is more */
    uint64_t display_names; /* the nodes that have one */
    char paths[GEMBED_PATHS_BYTES], relationships[GEMBED_RELATIONSHIPS_BYTES]; /* as in that graph's info */
    uint64_t relations; /* 0 unless it was trained on triples */
} gembed_model_info;

enum { GEMBED_MAX_HIDDEN_LAYERS = 8 };

typedef struct {
    size_t struct_size;
    uint64_t nodes;
    uint32_t features;      /* that its encoder takes */
    uint32_t hidden_layers; /* 0 for a linear map */
    uint32_t hidden_units[GEMBED_MAX_HIDDEN_LAYERS];
    bool centred; /* these three say what is done to the features first */
    bool scaled;
    bool unit_rows;
} gembed_view_info;

/* Values count up from 0; NULL past the last. */
GEMBED_API const char *gembed_method_name(int32_t method);

/* Whether a file starts as a model does. It consumes nothing, and so is false for a pipe. */
GEMBED_API bool gembed_is_model_file(const char *path);

/* "-" is standard input. */
GEMBED_API gembed_status gembed_model_load(const char *path, gembed_model **model, gembed_error *err);

/* The same checks, but the vectors stay in the file, which is faster and shares their memory between
 * processes. A pipe is loaded. While the model lasts, the file may be replaced, as gembed_model_save() does,
 * but not written to: the vectors would change, and cutting it short raises SIGBUS. */
GEMBED_API gembed_status gembed_model_map(const char *path, gembed_model **model, gembed_error *err);

/* Whether a mapped model's file has been written to, so that results cannot be trusted. */
GEMBED_API bool gembed_model_file_changed(const gembed_model *model);

/* The file appears whole or not at all; "-" is standard output. */
GEMBED_API gembed_status gembed_model_save(const gembed_model *model, const char *path, gembed_error *err);

GEMBED_API void gembed_model_describe(const gembed_model *model, gembed_model_info *info);

/* Views count from 1. View 0 is the nodes with free vectors, and has no features. False past the last
 * view. */
GEMBED_API bool gembed_model_describe_view(const gembed_model *model, uint32_t view, gembed_view_info *info);

/* 0 for a node with a free vector, and past the last node. */
GEMBED_API uint32_t gembed_model_node_view(const gembed_model *model, uint64_t node);

/* The options it was trained with, every default resolved. `size` is `sizeof *options`. */
GEMBED_API void gembed_model_options(const gembed_model *model, gembed_train_options *options, size_t size);

/* The `columns` of its info, which last as long as it does. */
GEMBED_API const char *gembed_model_columns(const gembed_model *model);

/* Likewise its `paths` and its `relationships`. */
GEMBED_API const char *gembed_model_paths(const gembed_model *model);
GEMBED_API const char *gembed_model_relationships(const gembed_model *model);

/* The `dim` weights of a `wips` model, which last as long as it does; NULL in other spaces. */
GEMBED_API const float *gembed_model_lambda(const gembed_model *model);

/* NULL past the last node. */
GEMBED_API const char *gembed_model_node_name(const gembed_model *model, uint64_t node);

/* What people call the node. NULL if it has no display name, and past the last one. */
GEMBED_API const char *gembed_model_display_name(const gembed_model *model, uint64_t node);

/* As gembed_graph_set_display_names. */
GEMBED_API gembed_status gembed_model_set_display_names(gembed_model *model, const char *const *names,
                                                        size_t count, gembed_error *err);

/* Counts the nodes with this display name or, if there is none, with it in another case. The first `room` of
 * them go to `nodes`. */
GEMBED_API size_t gembed_model_find_display_name(const gembed_model *model, const char *name, uint64_t *nodes,
                                                 size_t room);

/* The node with this name, or -1. Failing an exact match, "2:cat" finds the "cat" of view 2, and "cat" finds
 * "2:cat" if no other view has one. */
GEMBED_API int64_t gembed_model_find_node(const gembed_model *model, const char *name);

/* A model of one view's nodes alone. */
GEMBED_API gembed_status gembed_model_of_view(const gembed_model *model, int32_t view, gembed_model **part,
                                              gembed_error *err);

GEMBED_API void gembed_model_free(gembed_model *model);

#endif
