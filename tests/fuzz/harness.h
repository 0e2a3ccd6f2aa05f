/* What the fuzz targets share. A broken invariant aborts, and libFuzzer keeps the input. */
#ifndef GEMBED_FUZZ_HARNESS_H
#define GEMBED_FUZZ_HARNESS_H

#include <limits.h>

#include "data/adjacency.h"
#include "data/features.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

_Noreturn void fail(const char *file, int line, const char *claim);
#define REQUIRE(claim) ((claim) ? (void)0 : fail(__FILE__, __LINE__, #claim))

typedef struct {
    const uint8_t *data;
    size_t size;
} byte_span;

typedef struct {
    byte_span content;
    gembed_read_options options;
    bool gzipped;
    uint8_t variant; /* the target's to interpret */
} text_input;

/* An input that starts with NUL, as no text does, spends three more bytes on options, and one that starts
 * with 1 or 2 spends four or five. Any other is read with the defaults, so that ordinary files are seeds. */
text_input choose_options(const uint8_t *data, size_t size);

typedef struct {
    char text[PATH_MAX];
} scratch_path;

/* These files lie in memory, and are removed at the end of the run. */
scratch_path scratch(const char *name);
scratch_path write_scratch(const char *name, byte_span content, bool gzipped);
size_t read_scratch(const char *name, uint8_t *data, size_t capacity);

/* Checks each note, and adds it to the digest if there is one. */
gembed_monitor checking_monitor(uint32_t *digest);
void digest_add(uint32_t *digest, const void *bytes, size_t size);
void digest_names(uint32_t *digest, const name_table *names);

/* A failure must blame the input in one line, and give no result. Returns whether the call succeeded. */
bool accepted(gembed_status status, const void *result, const gembed_error *err);

void check_names(const name_table *names, const char *forbidden);
void check_rows(const adjacency *rows, uint32_t target_count);
void check_features(const gembed_features *features);

#endif
