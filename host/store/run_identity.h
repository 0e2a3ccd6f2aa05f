/* What makes a run this run and no other: its inputs and every option that shapes its result. */
#ifndef GEMBED_STORE_RUN_IDENTITY_H
#define GEMBED_STORE_RUN_IDENTITY_H

#include <jansson.h>

#include "data/graph.h"
#include "model/model.h"

/* Names and their values, as text. A name is a flag, such as "--dim", or the plural of an input, such as
 * "edges". A checkpoint holds them, so they never change, and a new option is left out at its usual value. */
typedef struct {
    json_t *values; /* NULL once memory has run out */
} run_identity;

/* `command` is the one that the run belongs to. */
run_identity identity_of(const char *command);

void identity_add(run_identity *run, const char *name, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* Those that a model records, and the earlier model. */
void identity_add_options(run_identity *run, const gembed_train_options *options);

/* Call after that, where some options are still left to their defaults. */
void identity_drop_unset(run_identity *run);

/* `edges` and `nodes` name its two checksums. `arcs` is arcs_checksum(). */
void identity_add_graph(run_identity *run, const char *edges, const char *nodes, const gembed_graph *graph,
                        uint64_t arcs);

uint32_t names_checksum(const name_table *names);

/* Never 0. */
uint64_t identity_checksum(const run_identity *run);

/* Adds the values to a checkpoint's metadata. False if memory runs out. */
bool identity_store(const run_identity *run, json_t *metadata);

/* Refuses the metadata of another run's checkpoint, naming what differs. */
gembed_status identity_compare(const run_identity *run, json_t *metadata, const char *label,
                               gembed_error *err);

void identity_free(run_identity *run);

#endif
