/* A command's result: named values, described once and printed as a plain table or as one JSON object. */
#ifndef GEMBED_CLI_REPORT_H
#define GEMBED_CLI_REPORT_H

#include <jansson.h>
#include <stdio.h>

#include "gembed/gembed.h"

/* A zeroed one is empty and ready. */
typedef struct {
    json_t *values;
    char *prose;
    size_t prose_length;
    bool incomplete;       /* memory ran out, which report_print reports */
    bool keeps_table;      /* the prose follows the table, and does not replace it */
    bool explains_failure; /* it is printed even if the command fails */
} report;

void report_flag(report *result, const char *key, bool value);
void report_count(report *result, const char *key, uint64_t value);

/* These are null in JSON, and left out of the table, for 0, for a value that is not finite, and for NULL. */
void report_count_if_any(report *result, const char *key, uint64_t value);
void report_real(report *result, const char *key, double value);
void report_text(report *result, const char *key, const char *text);

/* Starts the list under `key`, so that it is there even if it stays empty. */
void report_list(report *result, const char *key);

/* Adds `item` to the list under `key`, and frees it. */
void report_append(report *result, const char *key, report *item);

/* Adds `item` as an object under `key`, or null if it is empty, and frees it. The table leaves it out. */
void report_nest(report *result, const char *key, report *item);

/* Adds to the text that the plain output shows in place of the table, and that JSON leaves out. */
void report_say(report *result, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* The same for a paragraph, which it wraps and ends with a line break. */
void report_paragraph(report *result, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* A list of numbers, which the table shows on one line. */
void report_counts(report *result, const char *key, const uint32_t *values, size_t count);
void report_reals(report *result, const char *key, const double *values, size_t count);

/* `free_nodes`, and the list `views`. */
void report_views(report *result, const gembed_model *model);

/* `gamma` and `eigenvalues`, which are null unless CDMCA made the model. */
void report_spectrum(report *result, const gembed_model *model);

/* The method and the options that a model was trained with. */
void report_model_options(report *result, const gembed_model *model);

gembed_status report_print(const report *result, bool as_json, FILE *stream, gembed_error *err);
void report_free(report *result);

#endif
