/* Training. docs/reference/training.md gives the formulas and the defaults. */
#ifndef GEMBED_TRAIN_H
#define GEMBED_TRAIN_H

#include "gembed/checkpoint.h"
#include "gembed/core.h"
#include "gembed/graph.h"

typedef struct gembed_model gembed_model;

enum {
    GEMBED_MAX_DIM = 1024,
    GEMBED_MAX_NEGATIVES = 1024,
    GEMBED_MAX_POSITIVES = 1024,
    GEMBED_MAX_THREADS = 4096,
    GEMBED_MAX_WINDOW = 100,
    GEMBED_MAX_SHARED_NEGATIVES = 64
};

/* An integer option with this value, or a real one that is NaN, is chosen to suit the graph and the other
 * options. */
enum { GEMBED_DEFAULT = -1 };

typedef enum {
    GEMBED_SPACE_HYPERBOLIC = 0,
    GEMBED_SPACE_EUCLIDEAN = 1,
    GEMBED_SPACE_SPHERE = 2,
    GEMBED_SPACE_INNER = 3,
    GEMBED_SPACE_SIPS = 4, /* the inner product of all numbers but the last, plus both last ones */
    GEMBED_SPACE_IPDS = 5, /* the last `negative_dims` products count negatively */
    GEMBED_SPACE_WIPS = 6  /* each product has a learned weight */
} gembed_space;

typedef enum {
    GEMBED_LOSS_SOFTMAX = 0,
    GEMBED_LOSS_LOGISTIC = 1,
    GEMBED_LOSS_SIGMOID = 2,
    GEMBED_LOSS_HINGE = 3,
    GEMBED_LOSS_RAMP = 4,
    GEMBED_LOSS_POISSON = 5
} gembed_loss;

typedef enum {
    GEMBED_SAMPLER_DEFAULT = -1, /* `simple` when `fixed_samples` is set, else `auto` */
    GEMBED_SAMPLER_AUTO = 0,
    GEMBED_SAMPLER_SIMPLE = 1,
    GEMBED_SAMPLER_SKIPGRAM = 2
} gembed_sampler;

typedef enum {
    GEMBED_PRESET_NONE = -1,
    GEMBED_PRESET_LINE = 0,
    GEMBED_PRESET_DEEPWALK = 1,
    GEMBED_PRESET_NODE2VEC = 2
} gembed_preset;

/* What a model is for. docs/guides/training.md says what each one does. */
typedef enum {
    GEMBED_TASK_NONE = -1,
    GEMBED_TASK_LINKS = 0, /* the model also gets a ranker, and is measured on held-out edges */
    GEMBED_TASK_CLASSES = 1,
    GEMBED_TASK_HIERARCHY = 2 /* the graph must have been read with `closure` */
} gembed_task;

/* Where the vectors of a new run begin. */
typedef enum {
    GEMBED_START_DEFAULT = -1, /* `radial` for a hierarchy in few hyperbolic dimensions */
    GEMBED_START_RANDOM = 0,
    GEMBED_START_RADIAL = 1 /* each branch in a wedge of its own; the graph must list every ancestor */
} gembed_start;

/* How a GPU holds the rows while it trains them. Steps are computed, and models are saved, in float32. */
typedef enum {
    GEMBED_PRECISION_FP32 = 0,
    GEMBED_PRECISION_BF16 = 1 /* half the bytes, with stochastic rounding; for the presets, on a GPU */
} gembed_precision;

typedef struct { /* NOLINT(clang-analyzer-optin.performance.Padding): it grows at its end */
    size_t struct_size;
    gembed_space space;
    int32_t dim;
    double radius; /* INFINITY for none, in flat spaces */
    gembed_loss loss;
    int32_t power; /* the loss takes the distance (1) or its square (2) */
    double temperature;
    double threshold;
    gembed_sampler sampler;
    int32_t positives;
    int32_t negatives;
    int32_t hard_negatives;
    double alpha; /* skipgram negatives follow the degree to this power */
    double noise_positive;
    double noise_negative;
    double epochs;
    double learning_rate;
    uint64_t
        fixed_samples; /* when not 0, every epoch is a pass over the same sample of this many sequences */
    uint64_t seed;
    /* How the work is run. A model does not record these. */
    const char *device; /* NULL for "auto" */
    int32_t threads;    /* on the CPU */
    int32_t in_flight;  /* the most samples worked on at once; at least one for each thread */
    /* An earlier model of the same space and dimension, to start from. The result holds its nodes, in their
     * order, and then the new ones. Options left to their default follow it where they shape the space. */
    const gembed_model *init;
    bool freeze; /* its nodes stay where they are */
    /* node2vec's biases: a walk steps back with weight 1 / p, and away from its last node with 1 / q. */
    double p;
    double q;
    double negative_weight;   /* of each skipgram negative in the loss */
    double weight_decay;      /* for inner products without a radius */
    double warm_up;           /* the share of the run in which the learning rate rises */
    int32_t window;           /* a positive pair is the two ends of a walk of 1 to this many steps */
    int32_t shared_negatives; /* this many consecutive skipgram samples have the same negatives */
    int32_t negative_dims;    /* of `ipds` */
    gembed_preset preset;     /* whose defaults apply; gembed_train_options_preset() sets it */
    bool context;             /* targets have a table of their own */
    const gembed_checkpoint_options *checkpoints; /* NULL for none */
    bool deterministic; /* the same bytes for the same seed, with any number of threads */
    /* The most bytes of rows and edges that are trained at once; 0 for what the device has free. A larger job
     * is trained in parts. A model does not record it. */
    uint64_t memory;
    gembed_precision precision;
    gembed_task task;     /* whose defaults apply; gembed_train_options_task() sets it */
    bool propagate;       /* the run ends with spectral propagation */
    bool guarantee;       /* for links: the model never sees the edges that measure it */
    double direct_weight; /* in a closure, of the edge to a parent; those to other ancestors weigh 1 */
    gembed_start start;
    uint32_t reserved; /* where a shorter struct has its padding */
    bool relations;    /* the edges are triples; gembed_train_options_relations() sets it */
} gembed_train_options;

/* Where a run's time goes. */
typedef enum {
    GEMBED_PHASE_READING = 0,
    GEMBED_PHASE_PLANNING = 1,  /* checking the graph, and choosing the device */
    GEMBED_PHASE_STARTING = 2,  /* the first rows, or those of a checkpoint */
    GEMBED_PHASE_TABLES = 3,    /* building the sampling tables, or cutting the graph into parts */
    GEMBED_PHASE_STAGING = 4,   /* what of moving them to the device did not overlap the rest */
    GEMBED_PHASE_TRAINING = 5,  /* with its checkpoints */
    GEMBED_PHASE_FINISHING = 6, /* fetching the rows, and bringing them within the radius */
    GEMBED_PHASE_SAVING = 7,
    GEMBED_PHASE_TRIALS = 8 /* all that a task does on held-out edges */
} gembed_phase;

enum { GEMBED_MAX_PHASES = 12 };

typedef struct {
    size_t struct_size;
    char device[32];
    char device_description[256];
    uint64_t samples;
    double seconds;   /* of the training loop alone */
    double loss;      /* the mean per sample, at the end of the run */
    uint32_t threads; /* 0 on a GPU */
    uint32_t in_flight;
    uint64_t new_nodes;    /* those that the `init` model lacks */
    uint64_t fixed_nodes;  /* frozen, or with no edge in the graph */
    uint64_t rows_read;    /* by all the steps; a row that one step reads twice counts once */
    uint64_t rows_written; /* fixed rows count as if they had moved */
    /* Those of `samples` that were taken before this call. The other figures cover the whole run, except that
     * a run which had finished has no device, time or loss. */
    uint64_t resumed_samples;
    bool already_finished;
    uint32_t ranks;
    uint32_t parts; /* this and the rest are 0 unless the job was trained in parts */
    uint32_t sweeps;
    uint64_t resident_bytes; /* on each rank's device */
    double swap_seconds;     /* that this rank's host spent on parts in this call, also while a GPU trained */
    /* In this call, for each gembed_phase; 0 for one that it lacks. */
    double phase_seconds[GEMBED_MAX_PHASES];
    /* In this call: the rows and sampling tables that were copied to and from this rank's device, and what
     * this rank sent to others while it trained. */
    uint64_t bus_bytes;
    uint64_t sent_bytes;
} gembed_train_report;

/* The names that the command line and the model file use. Values count up from 0; NULL past the last. */
GEMBED_API const char *gembed_space_name(int32_t space);
GEMBED_API const char *gembed_loss_name(int32_t loss);
GEMBED_API const char *gembed_sampler_name(int32_t sampler);
GEMBED_API const char *gembed_preset_name(int32_t preset);
GEMBED_API const char *gembed_task_name(int32_t task);
GEMBED_API const char *gembed_start_name(int32_t start);
GEMBED_API const char *gembed_precision_name(int32_t precision);
GEMBED_API const char *gembed_phase_name(int32_t phase);

typedef struct {
    size_t struct_size;
    const char *name;
    double diameter;   /* of the whole space; INFINITY for none */
    int32_t curvature; /* -1, 0 or 1 */
    bool similarity;   /* pairs are scored by a similarity, and not by a distance */
    bool has_encoders; /* gembed_train_encoders() can train in it */
    bool has_theorem;  /* the bounds that use its geometry apply */
} gembed_space_info;

/* False past the last space. */
GEMBED_API bool gembed_space_describe(int32_t space, gembed_space_info *info);

/* Sets the defaults. `size` is `sizeof *options`. */
GEMBED_API void gembed_train_options_init(gembed_train_options *options, size_t size);

/* Changes initialised options to those of a published method. Set your own after it. */
GEMBED_API void gembed_train_options_preset(gembed_train_options *options, gembed_preset preset);

/* Changes initialised options to those that suit a task on this graph. Set your own after it. `graph` may be
 * NULL, to check the options before there is one. */
GEMBED_API void gembed_train_options_task(gembed_train_options *options, gembed_task task,
                                          const gembed_graph *graph);

/* The task that a graph's shape suggests; none for triples. */
GEMBED_API gembed_task gembed_task_suggest(const gembed_graph *graph);

/* Checks all that can be checked without a graph, including that a GPU which was asked for can be used. */
GEMBED_API gembed_status gembed_train_options_check(const gembed_train_options *options, gembed_error *err);

/* Trains a new model. `options` and `report` may be NULL. */
GEMBED_API gembed_status gembed_train(const gembed_graph *graph, const gembed_train_options *options,
                                      const gembed_monitor *monitor, gembed_model **model,
                                      gembed_train_report *report, gembed_error *err);

#endif
