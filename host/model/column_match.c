#include "model/column_match.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/ascii.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "data/adjacency.h"

#define NO_COLUMN UINT32_MAX

enum { LISTED_NAMES = 6, LIST_BYTES = 320 };

typedef struct {
    column_fit fit;
    uint32_t *sources; /* each input's column in the file, or NO_COLUMN */
    uint32_t culprit;  /* the first input that stands in the way of a better fit */
    bool repeated;     /* the file has the culprit's name, but that does not tell the column */
} column_match;

/* Exports of one table differ in case, and R writes "body mass" as "body.mass". */
static void fold(column_names *names) {
    for (char *at = names->text; at < names->text + names->bytes; at++)
        *at = *at == ' ' || *at == '.' ? '_' : (char)ascii_lower(*at);
}

/* Numbers the encoder's names and then the file's, so that equal names get equal numbers. The empty one is
 * 0. */
static gembed_status number_names(const column_names *const sides[2], bool folded, uint32_t *numbers,
                                  gembed_error *err) {
    name_table seen = {0};
    gembed_status status = GEMBED_OK;
    for (size_t side = 0; side < 2 && status == GEMBED_OK; side++) {
        column_names names;
        status = column_names_copy(sides[side], &names, err);
        if (status == GEMBED_OK && folded) fold(&names);
        for (size_t at = 0; status == GEMBED_OK && at < names.bytes; at += strlen(names.text + at) + 1) {
            const char *name = names.text + at;
            uint32_t number = 0;
            if (*name) status = name_table_intern(&seen, name, strlen(name), &number, err);
            *numbers++ = *name ? number + 1 : 0;
        }
        free(names.text);
    }
    name_table_free(&seen);
    return status;
}

typedef struct {
    uint32_t inputs, columns; /* that bear the name */
    uint32_t column;          /* the last of those */
} name_use;

/* Gives each input the column of its name, where only one of each has it. Returns how many got none. */
static uint32_t pair_up(const uint32_t *numbers, uint32_t inputs, uint32_t columns, name_use *uses,
                        uint32_t *sources) {
    memset(uses, 0, ((size_t)inputs + columns + 1) * sizeof *uses);
    for (uint32_t input = 0; input < inputs; input++) uses[numbers[input]].inputs++;
    for (uint32_t column = 0; column < columns; column++) {
        uses[numbers[inputs + column]].columns++;
        uses[numbers[inputs + column]].column = column;
    }
    uint32_t unpaired = 0;
    for (uint32_t input = 0; input < inputs; input++) {
        const name_use use = uses[numbers[input]];
        if (use.inputs == 1 && use.columns == 1) sources[input] = use.column;
        unpaired += sources[input] == NO_COLUMN;
    }
    return unpaired;
}

/* For columns that the names alone cannot all find. Their places serve, unless a name speaks against that. */
static void judge_places(const uint32_t *numbers, uint32_t inputs, uint32_t columns, const name_use *uses,
                         column_match *match) {
    bool moved = false;
    uint32_t differing = NO_COLUMN;
    for (uint32_t input = inputs; input-- > 0;) {
        if (input < columns && numbers[input] == numbers[inputs + input]) continue;
        moved |= numbers[input] != 0 && uses[numbers[input]].columns > 0;
        differing = input;
    }
    match->fit = inputs != columns        ? COLUMNS_UNFIT
                 : moved                  ? COLUMNS_MISPLACED
                 : differing != NO_COLUMN ? COLUMNS_RENAMED
                                          : COLUMNS_BY_NAME;
    match->culprit = match->fit == COLUMNS_RENAMED ? differing : 0;
    while (match->fit < COLUMNS_RENAMED && match->sources[match->culprit] != NO_COLUMN) match->culprit++;
    match->repeated = uses[numbers[match->culprit]].columns > 0;
    for (uint32_t input = 0; input < inputs; input++) match->sources[input] = input;
}

static gembed_status match_by_name(const view_encoder *encoder, const gembed_features *features,
                                   column_match *match, gembed_error *err) {
    const column_names *const sides[2] = {&encoder->columns, &features->columns};
    const uint32_t inputs = encoder->layers[0].inputs, columns = features->matrix.columns;
    uint32_t *numbers = allocate_zeroed((size_t)inputs + columns, sizeof *numbers), unpaired = inputs;
    name_use *uses = allocate((size_t)inputs + columns + 1, sizeof *uses);
    match->sources = allocate(inputs, sizeof *match->sources);
    gembed_status status = numbers && uses && match->sources ? GEMBED_OK : OUT_OF_MEMORY(err, "the columns");
    for (uint32_t input = 0; status == GEMBED_OK && input < inputs; input++)
        match->sources[input] = NO_COLUMN;
    for (int folded = 0; folded < 2 && unpaired > 0 && status == GEMBED_OK; folded++) {
        status = number_names(sides, folded, numbers, err);
        if (status == GEMBED_OK) unpaired = pair_up(numbers, inputs, columns, uses, match->sources);
    }
    match->fit = inputs == columns ? COLUMNS_BY_NAME : COLUMNS_AMONG_MORE;
    if (status == GEMBED_OK && unpaired > 0) judge_places(numbers, inputs, columns, uses, match);
    free(numbers);
    free(uses);
    return status;
}

/* Numbered columns have names only for a file that has those very numbers, as pandas keeps them. */
static gembed_status match_columns(const view_encoder *encoder, const gembed_features *features,
                                   column_match *match, gembed_error *err) {
    const feature_matrix *matrix = &features->matrix;
    const bool fits = matrix->offsets || matrix->columns == encoder->layers[0].inputs;
    const column_match by_place = {.fit = fits ? COLUMNS_BY_PLACE : COLUMNS_UNFIT};
    *match = by_place;
    if (!encoder->columns.text || !features->columns.text) return GEMBED_OK;
    const gembed_status status = match_by_name(encoder, features, match, err);
    const bool numbered =
        column_names_count_up(&encoder->columns) || column_names_count_up(&features->columns);
    if (status == GEMBED_OK && (match->fit == COLUMNS_BY_NAME || !numbered)) return GEMBED_OK;
    free(match->sources);
    *match = by_place;
    return status;
}

gembed_status columns_fit(const view_encoder *encoder, const gembed_features *features, column_fit *fit,
                          gembed_error *err) {
    column_match match;
    const gembed_status status = match_columns(encoder, features, &match, err);
    *fit = match.fit;
    free(match.sources);
    return status;
}

static const char *list_names(const view_encoder *encoder, char list[LIST_BYTES]) {
    const uint32_t inputs = encoder->layers[0].inputs;
    size_t used = 0;
    for (uint32_t input = 0; input < inputs && input < LISTED_NAMES; input++)
        used += (size_t)snprintf(list + used, LIST_BYTES - used, "%s\"%.40s\"", input ? ", " : "",
                                 column_name_at(&encoder->columns, input));
    if (inputs > LISTED_NAMES)
        snprintf(list + used, LIST_BYTES - used, " and %" PRIu32 " more", inputs - LISTED_NAMES);
    return list;
}

static gembed_status refuse(const view_encoder *encoder, uint32_t view, const gembed_features *features,
                            const column_match *match, gembed_error *err) {
    char list[LIST_BYTES];
    if (!match->sources)
        return FAILURE(err, GEMBED_ERROR_INPUT,
                       "%s: the rows have %" PRIu32 " features, and view %" PRIu32 " takes %" PRIu32,
                       features->label, features->matrix.columns, view, encoder->layers[0].inputs);
    return FAILURE(err, GEMBED_ERROR_INPUT,
                   "%s: %s column is named \"%.60s\"; give the columns of view %" PRIu32 ", which are %s",
                   features->label, match->repeated ? "here or in training, more than one" : "no",
                   column_name_at(&encoder->columns, match->culprit), view, list_names(encoder, list));
}

static void describe(const view_encoder *encoder, uint32_t view, const gembed_features *features,
                     const column_match *match, const gembed_monitor *monitor) {
    char list[LIST_BYTES];
    if (match->fit == COLUMNS_RENAMED)
        monitor_note(monitor,
                     "warning: %s: the column \"%.60s\" is taken as \"%.60s\", which had its place in "
                     "training; view %" PRIu32 " has %s",
                     features->label, column_name_at(&features->columns, match->culprit),
                     column_name_at(&encoder->columns, match->culprit), view, list_names(encoder, list));
    else if (match->fit == COLUMNS_AMONG_MORE)
        monitor_note(monitor, "%s: ignoring %" PRIu32 " of the columns, which training never saw",
                     features->label, features->matrix.columns - encoder->layers[0].inputs);
    else if (match->fit == COLUMNS_BY_PLACE && encoder->columns.text &&
             !column_names_count_up(&encoder->columns))
        monitor_note(monitor, "%s: the columns have no names, so they are taken as %s", features->label,
                     list_names(encoder, list));
}

static gembed_status copy_sparse_in_order(const feature_matrix *matrix, const uint32_t *sources,
                                          uint32_t inputs, feature_matrix *arranged, gembed_error *err) {
    const uint64_t max = matrix_value_count(matrix);
    *arranged = (feature_matrix){matrix->rows, inputs, allocate_zeroed(matrix->rows + 1ULL, sizeof(uint64_t)),
                                 allocate(max, sizeof(uint32_t)), allocate(max, sizeof(double))};
    uint32_t *input_of = allocate(matrix->columns, sizeof *input_of);
    double *by_input = allocate(inputs, sizeof *by_input);
    const bool has_room = arranged->offsets && arranged->indices && arranged->values && input_of && by_input;
    for (uint32_t column = 0; has_room && column < matrix->columns; column++) input_of[column] = NO_COLUMN;
    for (uint32_t input = 0; has_room && input < inputs; input++) input_of[sources[input]] = input;
    for (uint32_t at = 0; has_room && at < matrix->rows; at++) {
        const uint64_t first = arranged->offsets[at];
        uint64_t end = first;
        for (uint64_t i = matrix->offsets[at]; i < matrix->offsets[at + 1]; i++) {
            const uint32_t input = input_of[matrix->indices[i]];
            if (input == NO_COLUMN) continue;
            arranged->indices[end++] = input;
            by_input[input] = matrix->values[i];
        }
        qsort(arranged->indices + first, end - first, sizeof(uint32_t), compare_nodes);
        for (uint64_t i = first; i < end; i++) arranged->values[i] = by_input[arranged->indices[i]];
        arranged->offsets[at + 1] = end;
    }
    free(input_of);
    free(by_input);
    return has_room ? GEMBED_OK : OUT_OF_MEMORY(err, "the features");
}

static gembed_status copy_in_order(const feature_matrix *matrix, const uint32_t *sources, uint32_t inputs,
                                   feature_matrix *arranged, gembed_error *err) {
    bool moves = matrix->columns != inputs;
    for (uint32_t input = 0; input < inputs; input++) moves |= sources[input] != input;
    if (!moves) return GEMBED_OK;
    if (matrix->offsets) return copy_sparse_in_order(matrix, sources, inputs, arranged, err);
    double *values = allocate(matrix->rows, inputs * sizeof *values);
    if (!values) return OUT_OF_MEMORY(err, "the features");
    *arranged = (feature_matrix){.rows = matrix->rows, .columns = inputs, .values = values};
    for (uint32_t row = 0; row < matrix->rows; row++)
        for (uint32_t input = 0; input < inputs; input++)
            *values++ = matrix_row(matrix, row).values[sources[input]];
    return GEMBED_OK;
}

gembed_status columns_arrange(const view_encoder *encoder, uint32_t view, const gembed_features *features,
                              const gembed_monitor *monitor, feature_matrix *arranged, gembed_error *err) {
    column_match match;
    *arranged = (feature_matrix){0};
    gembed_status status = match_columns(encoder, features, &match, err);
    if (status == GEMBED_OK && match.fit < COLUMNS_RENAMED)
        status = refuse(encoder, view, features, &match, err);
    if (status == GEMBED_OK) describe(encoder, view, features, &match, monitor);
    if (status == GEMBED_OK && match.sources)
        status = copy_in_order(&features->matrix, match.sources, encoder->layers[0].inputs, arranged, err);
    free(match.sources);
    return status;
}
