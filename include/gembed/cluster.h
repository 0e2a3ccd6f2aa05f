/* Training by several processes that mpirun or srun started. docs/guides/partitioned-training.md says how to
 * launch them.
 *
 * Every rank makes the same calls in the same order, from the thread that joined. A call that fails on one
 * rank fails on all of them, with the same status and message. */
#ifndef GEMBED_CLUSTER_H
#define GEMBED_CLUSTER_H

#include "gembed/model.h"

typedef struct gembed_cluster gembed_cluster;

enum { GEMBED_MAX_RANKS = 512 };

/* Loads the MPI module, and starts MPI unless the program has. MPI cannot be started twice in a process. */
GEMBED_API gembed_status gembed_cluster_join(gembed_cluster **cluster, gembed_error *err);

/* From 0. */
GEMBED_API uint32_t gembed_cluster_rank(const gembed_cluster *cluster);

/* Whether MPI itself has failed on this rank. The others cannot be told, and it can only leave. */
GEMBED_API bool gembed_cluster_is_broken(const gembed_cluster *cluster);

/* Gives every rank the first failure that any of them passes in, so that none waits for one that has given
 * up. */
GEMBED_API gembed_status gembed_cluster_agree(gembed_cluster *cluster, gembed_status status,
                                              gembed_error *err);

/* Reads `edges`, trains, and saves one model at `output`; every rank must see both paths. It also removes the
 * checkpoint. The devices "auto" and "cuda" go by a rank's place on its machine. `share` gets a model of the
 * nodes that this rank holds, and the report's `new_nodes` counts those of all ranks. Both options and the
 * report may be NULL. */
GEMBED_API gembed_status gembed_cluster_train(gembed_cluster *cluster, const char *edges, const char *output,
                                              const gembed_read_options *reading,
                                              const gembed_train_options *options,
                                              const gembed_monitor *monitor, gembed_model **share,
                                              gembed_train_report *report, gembed_error *err);

/* Waits for the other ranks to leave. */
GEMBED_API void gembed_cluster_leave(gembed_cluster *cluster);

#endif
