/* A back end is one table of coarse calls. Schedules, progress and metrics are written once, above it. */
#ifndef GEMBED_BACKEND_BACKEND_H
#define GEMBED_BACKEND_BACKEND_H

#include "common/algebra_job.h"
#include "common/encoder_job.h"
#include "common/first_rows.h"
#include "common/relation_maps.h"
#include "common/risk_job.h"
#include "common/roofline_job.h"
#include "common/search_job.h"
#include "common/train_job.h"
#include "gembed/device.h"
#include "schema/node_tables.h"

/* The CUDA module exports its table under this name. It must come from the same release as the library. */
#define BACKEND_MODULE_SYMBOL "gembed_cuda_backend"

typedef struct {
    int32_t ordinal;    /* which GPU */
    uint32_t threads;   /* for work on the host */
    uint32_t in_flight; /* the most samples at once; `train_open` sets it to what it will use */
} device_settings;

typedef struct {
    uint64_t id; /* no two cards have the same */
    uint64_t free_bytes;
} gpu_state;

/* What lining up the arrays of a job's sampling tables may add to their bytes. */
enum { SAMPLING_TABLE_SLACK = 256 };

typedef struct {
    node_tables tables; /* a trainer starts from their rows, and may train them where they are */
    /* In a bilinear space, a row of weights and one of biases, which each range reads afresh. */
    const float *coefficients;
    /* NULL, or a row that each range sets to its sum of bilinear_weight_pull() over the pairs that moved. */
    float *weight_pulls;
    /* 0 for a whole job. A partition buffer keeps this much room for the sampling tables of the jobs that it
     * is given, and its first job's node count is the rows that it has room for. */
    uint64_t job_bytes;
    /* With relations: the maps' records, which each range reads and brings up to date, aligned to a cache
     * line; and the triples of each relation. The maps move at the end of every period, and of the range. */
    float *map_records;
    const uint64_t *relation_sizes;
} train_memory;

typedef struct {
    uint64_t resident; /* what --memory counts, besides the sampling tables */
    uint64_t on_host;  /* what the host needs, beyond the rows that it gave or else the resident ones */
} train_footprint;

typedef enum { COPY_TO_DEVICE, COPY_TO_HOST } copy_direction;

typedef struct {
    node_table table;
    uint32_t first, count;
} row_range;

/* From row `first` on, some rows go to the host and others take their place. Either count may be 0. */
typedef struct {
    node_table table;
    uint32_t first, leaving, arriving;
    void *to_host; /* these two have no padding, and do not overlap */
    const void *from_host;
} row_exchange;

static inline row_exchange one_way(row_range rows, copy_direction direction, void *on_host) {
    const bool leaves = direction == COPY_TO_HOST;
    const row_exchange exchange = {rows.table, rows.first, leaves ? rows.count : 0, leaves ? 0 : rows.count,
                                   on_host,    on_host};
    return exchange;
}

/* result = factor * left * right + kept * result. No operand is empty. */
typedef struct {
    panel left, right, result;
    bool left_transposed, right_transposed;
    double factor, kept;
} panel_product;

static inline uint32_t product_depth(const panel_product *product) {
    return product->right_transposed ? product->right.columns : product->right.rows;
}

static inline uint32_t lesser(uint32_t a, uint32_t b) {
    return a < b ? a : b;
}

/* matrix * v = value * metric * v, for symmetric matrices in the host's memory, which are overwritten. The
 * `count` largest values come first in `values`, ascending, and their vectors are the matrix's first rows. */
typedef struct {
    uint32_t order, count;
    double *matrix;
    double *metric;   /* positive definite; or NULL for the identity, and then `count` is `order` */
    double *values;   /* room for `order` */
    bool values_only; /* only without a metric */
} eigen_job;

/* What a job needs on a GPU besides the driver. Each includes the one before. */
typedef enum { GPU_LIBRARY_NONE, GPU_LIBRARY_BLAS, GPU_LIBRARY_SOLVER } gpu_library;

typedef struct {
    int driver, runtime; /* of CUDA, as 1000 * major + 10 * minor; the driver's is the latest that it runs */
    int blas[3], solver[3]; /* major, minor and patch; zeros for a library that does not load */
} gpu_versions;

typedef struct {
    const char *version;
    /* Fails, saying why, where there is no device. */
    gembed_status (*count_devices)(int32_t *count, gembed_error *err);
    /* Fills all of `info` but its name. Fails for a device that cannot run the kernels. */
    gembed_status (*describe)(int32_t ordinal, gembed_device_info *info, gembed_error *err);
    /* These three are for a GPU. */
    gembed_status (*inspect)(const device_settings *settings, gpu_state *state, gembed_error *err);
    /* A call that needs a library loads it anyway. This tells beforehand whether it can. */
    gembed_status (*load_library)(gpu_library library, gembed_error *err);
    gembed_status (*read_versions)(gpu_versions *versions, gembed_error *err);

    /* These two are NULL unless a trainer has memory of its own. They follow `train_open`, which may then
     * run on another thread. The first completes a whole job that was opened with only its lists of arcs, and
     * works out the arcs' sources itself. */
    gembed_status (*train_add_tables)(void *trainer, const sampling_tables *tables, gembed_error *err);
    /* Makes the first rows of both tables of points, and empties the cache of negatives. */
    gembed_status (*train_start_rows)(void *trainer, const first_rows *rule, gembed_error *err);

    train_footprint (*train_bytes)(const device_settings *settings, const train_job *job,
                                   const train_memory *memory);
    /* The job's tables and the memory's arrays must outlive the trainer. If it sets `*trainer`, close that
     * even after a failure. */
    gembed_status (*train_open)(device_settings *settings, const train_job *job, const train_memory *memory,
                                void **trainer, gembed_error *err);
    /* Takes in the same job with other sampling tables, at this offset in the room for them. They must last
     * until another job is used. The job in use is not disturbed, if its tables lie elsewhere. */
    gembed_status (*train_load_job)(void *trainer, const train_job *job, uint64_t offset, gembed_error *err);
    /* Later ranges train the job that was loaded last. */
    void (*train_use_job)(void *trainer);
    /* `on_host` is unpadded rows, in single precision also where the job has bf16 ones. */
    gembed_status (*train_copy)(void *trainer, row_range rows, copy_direction direction, void *on_host,
                                gembed_error *err);
    /* May return before the copies are done, and they do not wait for a range that has started. */
    gembed_status (*train_exchange)(void *trainer, const row_exchange *exchange, gembed_error *err);
    /* Waits for every exchange, but not for a range. */
    gembed_status (*train_wait)(void *trainer, gembed_error *err);
    /* Puts the first `moved` of these rows of points behind the others. No range or exchange may be
     * running. */
    gembed_status (*train_rotate)(void *trainer, row_range rows, uint32_t moved, gembed_error *err);
    /* Host memory that the device copies at its full speed. It lasts as long as the trainer, which has at
     * most one. */
    gembed_status (*train_pin)(void *trainer, size_t bytes, void **buffer, gembed_error *err);
    /* May return before its work is done, so that rows which the job lacks can be exchanged meanwhile.
     * `trace`, if not NULL, gets every slot drawn. */
    gembed_status (*train_start)(void *trainer, const train_range *range, node_pair *trace,
                                 gembed_error *err);
    gembed_status (*train_finish)(void *trainer, train_totals *totals, gembed_error *err);
    void (*train_close)(void *trainer);

    /* A session computes on arrays that stay on the device. Its calls run in order and may return before they
     * are done; a copy to the host waits for them. If `repeatable`, no result depends on the number of
     * threads. If it sets `*session`, close that even after a failure. */
    gembed_status (*session_open)(const device_settings *settings, gpu_library library, bool repeatable,
                                  void **session, gembed_error *err);
    gembed_status (*allocate)(void *session, size_t bytes, void **array, gembed_error *err); /* zeroed */
    void (*release)(void *array);
    /* Writes zeros if `from` is NULL. */
    gembed_status (*copy)(void *session, void *to, const void *from, size_t bytes, copy_direction direction,
                          gembed_error *err);
    gembed_status (*multiply)(void *session, const panel_product *product, gembed_error *err);
    gembed_status (*multiply_floats)(void *session, const float_product *product, gembed_error *err);
    gembed_status (*multiply_sparse)(void *session, const sparse_product *product, gembed_error *err);
    gembed_status (*eigenpairs)(void *session, const eigen_job *job, gembed_error *err);
    gembed_status (*run_stage)(void *session, const encoder_stage *stage, gembed_error *err);
    void (*session_close)(void *session);

    /* The job's rows must outlive the ranker. */
    gembed_status (*rank_open)(const device_settings *settings, const rank_job *job, void **ranker,
                               gembed_error *err);
    /* Tallies every node, the query included, into zeroed tallies. */
    gembed_status (*rank_run)(void *ranker, const rank_block *block, gembed_error *err);
    gembed_status (*rank_search)(void *ranker, const search_block *block, gembed_error *err);
    void (*rank_close)(void *ranker);

    /* The job's arrays must outlive the risk evaluator. */
    gembed_status (*risk_open)(const device_settings *settings, const risk_job *job, void **risk_evaluator,
                               gembed_error *err);
    gembed_status (*risk_run)(void *risk_evaluator, const risk_range *range, gembed_error *err);
    void (*risk_close)(void *risk_evaluator);

    gembed_status (*roofline_open)(const device_settings *settings, roofline_table *table, void **roofline,
                                   gembed_error *err);
    /* Copies the first half of the rows over the second. This and the next return when the work is done. */
    gembed_status (*roofline_copy)(void *roofline, gembed_error *err);
    /* Gives the sum of all the words that it read, modulo 2^32. */
    gembed_status (*roofline_visit)(void *roofline, const roofline_range *range, uint32_t *checksum,
                                    gembed_error *err);
    void (*roofline_close)(void *roofline);
} backend;

/* The calls that both back ends provide, each under its own prefix. */
/* clang-format off */
#define EACH_WORK_CALL(X) \
    X(train_bytes) X(train_open) X(train_load_job) X(train_use_job) X(train_copy) X(train_exchange) \
    X(train_wait) X(train_rotate) X(train_pin) X(train_start) X(train_finish) \
    X(train_close) X(session_open) X(allocate) X(release) X(copy) X(multiply) X(multiply_floats) \
    X(multiply_sparse) X(eigenpairs) X(run_stage) X(session_close) X(rank_open) X(rank_run) X(rank_search) \
    X(rank_close) X(risk_open) X(risk_run) X(risk_close) X(roofline_open) X(roofline_copy) X(roofline_visit) \
    X(roofline_close)
/* clang-format on */

static inline gembed_status train_take_range(const backend *calls, void *trainer, const train_range *range,
                                             train_totals *totals, node_pair *trace, gembed_error *err) {
    const gembed_status status = calls->train_start(trainer, range, trace, err);
    return status == GEMBED_OK ? calls->train_finish(trainer, totals, err) : status;
}

/* Brings the host's rows of a whole job up to date. */
static inline gembed_status train_read_tables(const backend *calls, void *trainer, const node_tables *tables,
                                              uint32_t nodes, gembed_error *err) {
    gembed_status status = GEMBED_OK;
    for (int table = 0; status == GEMBED_OK && table < NODE_TABLES; table++) {
        const row_range all = {(node_table)table, 0, nodes};
        if (tables->row_bytes[table] && tables->rows[table] && node_table_at(table).is_trained)
            status = calls->train_copy(trainer, all, COPY_TO_HOST, tables->rows[table], err);
    }
    return status;
}

#endif
