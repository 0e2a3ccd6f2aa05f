/* A model's vectors, for other programs. docs/guides/exports.md describes the coordinates and the formats. */
#ifndef GEMBED_EXPORT_H
#define GEMBED_EXPORT_H

#include "gembed/core.h"
#include "gembed/labels.h"
#include "gembed/model.h"

/* Only hyperbolic models have a choice. */
typedef enum {
    GEMBED_COORDS_DEFAULT = -1, /* the Poincare ball, unit vectors on the sphere, else plain coordinates */
    GEMBED_COORDS_POINCARE = 0,
    GEMBED_COORDS_LORENTZ = 1, /* the hyperboloid, with its time coordinate first */
    GEMBED_COORDS_TANGENT = 2, /* the logarithmic map at the origin: a point's direction times its depth */
    /* The upper half-space, with the height first. The maps of relations act on it, so it is their default.
     */
    GEMBED_COORDS_HALF_SPACE = 3
} gembed_coords;

typedef enum {
    GEMBED_EXPORT_DEFAULT = -1, /* by the file's extension, else TSV */
    GEMBED_EXPORT_TSV = 0,
    GEMBED_EXPORT_WORD2VEC = 1,
    GEMBED_EXPORT_WORD2VEC_BIN = 2,
    GEMBED_EXPORT_NPY = 3, /* these two put the names in a second file, named after the first */
    GEMBED_EXPORT_PROJECTOR = 4,
    GEMBED_EXPORT_CSV = 5 /* for spreadsheets; no extension chooses it */
} gembed_export_format;

typedef struct {
    size_t struct_size;
    gembed_export_format format;
    gembed_coords coords;
    int32_t threads;
    const gembed_labels *labels; /* for a second column in the projector's metadata */
    bool context;                /* writes the context table in place of the vectors */
} gembed_export_options;

typedef struct {
    size_t struct_size;
    gembed_export_format format; /* never the default */
    bool binary;
    char names_path[4096]; /* empty where the format has one file */
    uint64_t reserved;     /* starts the rest past the padding of a shorter struct */
    /* For a model with relations. Empty where the vectors go to no file, and then these are not written. */
    char relations_path[4096], biases_path[4096];
} gembed_export_files;

/* The names that the command line uses. Values count up from 0; NULL past the last. */
GEMBED_API const char *gembed_coords_name(int32_t coords);
GEMBED_API const char *gembed_export_format_name(int32_t format);

/* The numbers in one vector: `dim`, or one more on the sphere and the hyperboloid. 0 when the model's space
 * has no such coordinates. */
GEMBED_API size_t gembed_model_vector_size(const gembed_model *model, gembed_coords coords);

/* Writes one node's coordinates to `vector`, which has room for `capacity` numbers. */
GEMBED_API gembed_status gembed_model_vector(const gembed_model *model, uint64_t node, gembed_coords coords,
                                             double *vector, size_t capacity, gembed_error *err);

/* The same from the context table, which a model has if its options say `context`. */
GEMBED_API gembed_status gembed_model_context_vector(const gembed_model *model, uint64_t node,
                                                     gembed_coords coords, double *vector, size_t capacity,
                                                     gembed_error *err);

/* Writes every node's coordinates, node after node. `vectors` has room for `capacity` numbers, and needs the
 * node count times gembed_model_vector_size(). */
GEMBED_API gembed_status gembed_model_vectors(const gembed_model *model, gembed_coords coords,
                                              double *vectors, size_t capacity, gembed_error *err);

/* The same from the context table. */
GEMBED_API gembed_status gembed_model_context_vectors(const gembed_model *model, gembed_coords coords,
                                                      double *vectors, size_t capacity, gembed_error *err);

/* Sets the defaults. `size` is `sizeof *options`. */
GEMBED_API void gembed_export_options_init(gembed_export_options *options, size_t size);

/* Checks all that can be checked without a model, including that the files could be written, and says what
 * they would be. `options` and `files` may be NULL. */
GEMBED_API gembed_status gembed_export_check(const char *path, const gembed_export_options *options,
                                             gembed_export_files *files, gembed_error *err);

/* Writes every node's name and vector. The files appear whole and together, or not at all; "-" is standard
 * output. `options` may be NULL. */
GEMBED_API gembed_status gembed_export(const gembed_model *model, const char *path,
                                       const gembed_export_options *options, const gembed_monitor *monitor,
                                       gembed_error *err);

#endif
