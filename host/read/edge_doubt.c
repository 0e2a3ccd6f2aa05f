#include "read/edge_doubt.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/monitor.h"
#include "text/columns.h"

enum { SHOWN_COLUMNS = 12, SHOWN_BYTES = 18, MAX_FEW = 5 * SAMPLE_ROWS };

void doubt_raise(edge_doubt *doubt, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    format_line(doubt->cause, sizeof doubt->cause, format, arguments);
    va_end(arguments);
}

void doubt_advise(edge_doubt *doubt, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    format_line(doubt->advice, sizeof doubt->advice, format, arguments);
    va_end(arguments);
}

static void show_first_row(const table_profile *profile, edge_doubt *doubt) {
    const table_row *row = profile->rows;
    const int max = row->count <= 4 ? 3 * SHOWN_BYTES : SHOWN_BYTES;
    doubt->line = row->line;
    for (size_t at = 0; at < row->count && at < SHOWN_COLUMNS; at++) {
        const table_field name = profile->columns[at].name, value = row->fields[at];
        summary_add(&doubt->first_row, "%zu: %.*s%s\"%.*s%s\"", at + 1,
                    name.length < SHOWN_BYTES ? (int)name.length : SHOWN_BYTES, name.text,
                    name.length ? " " : "", (int)value.length < max ? (int)value.length : max, value.text,
                    (int)value.length > max ? "..." : "");
    }
    if (row->count > SHOWN_COLUMNS)
        summary_add(&doubt->first_row, "and %zu more", row->count - SHOWN_COLUMNS);
}

/* With another numeric column at hand, a tenth of zeros is suspect. Alone, zeros often mark non-edges. */
static bool doubt_zero_weights(const table_profile *profile, const edge_columns *guess, edge_doubt *doubt) {
    const column_profile *weights = &profile->columns[guess->weight];
    size_t other = NO_COLUMN;
    for (size_t at = guess->weight + 1; at < profile->width; at++) {
        const column_profile *column = &profile->columns[at];
        if (column->numbers == profile->count && column->zeros == 0 && !column->times &&
            !column->counts_rows && !names_no_weight(column->name))
            other = at; /* totals come last */
    }
    const double min_share = other == NO_COLUMN ? 0.75 : 0.1;
    if (profile->count < 5 || (double)weights->zeros <= min_share * (double)profile->count) return false;
    doubt_raise(doubt, "column %zu is read as weights, and drops %zu of the first %zu edges at weight 0",
                guess->weight + 1, weights->zeros, profile->count);
    if (other == NO_COLUMN)
        doubt_advise(doubt, "pass --unweighted if they are edges too");
    else
        doubt_advise(doubt, "pass --columns %zu,%zu,%zu for the weights in that last column",
                     guess->source + 1, guess->target + 1, other + 1);
    return true;
}

bool doubt_the_weights(const table_profile *profile, const edge_columns *guess, edge_doubt *doubt) {
    if (guess->weight >= profile->width || names_a_weight(profile->columns[guess->weight].name)) return false;
    const column_profile *weights = &profile->columns[guess->weight];
    if (field_is_one_of(weights->name, "pvalue p_value p.value p-value pval padj fdr qvalue q_value")) {
        doubt_raise(
            doubt, "column %zu is read as weights, but holds p-values, so the weakest links would weigh most",
            guess->weight + 1);
        doubt_advise(doubt, "pass --unweighted");
        return true;
    }
    const bool numbers_rows = weights->counts_rows && weights->zeros > 0;
    if (!weights->times && !numbers_rows) return doubt_zero_weights(profile, guess, doubt);
    doubt_raise(doubt, "column %zu is read as weights, but %s", guess->weight + 1,
                weights->times ? "looks like times" : "counts the rows");
    doubt_advise(doubt, "pass --unweighted");
    return true;
}

static bool all_rows_have_pipes(const table_profile *profile) {
    for (const table_row *row = profile->rows; row < profile->rows + profile->count; row++)
        if (!memchr(row->start, '|', (size_t)(row->next - row->start))) return false;
    return profile->separator == ' ' || profile->separator == ',';
}

/* As "7:0.5" is a neighbour and its weight. */
static bool is_numbered_pair(table_field field) {
    const char *colon = memchr(field.text, ':', field.length);
    uint64_t number = 0;
    return colon && whole_number((table_field){field.text, (uint32_t)(colon - field.text), false}, &number);
}

/* Without the weights, such rows would pass for edges. */
static void advise_on_odd_rows(const table_profile *profile, edge_doubt *doubt) {
    const table_field first = row_field(profile->rows, 0), second = row_field(profile->rows, 1),
                      third = row_field(profile->rows, 2);
    const bool nested = profile->widest > 3 && first.length > 0 && strchr("[(", first.text[0]);
    const bool pairs =
        profile->columns[1].numbers == 0 && is_numbered_pair(second) && is_numbered_pair(third);
    const bool ragged =
        profile->widest > 3 && profile->narrowest < profile->widest && column_is_whole(&profile->columns[2]);
    if (*doubt->cause && all_rows_have_pipes(profile)) {
        const edge_doubt before = *doubt;
        doubt_advise(doubt, "pass --separator pipe if pipes part the columns, or else %s", before.advice);
    } else if (nested || pairs || (ragged && !*doubt->advice)) {
        doubt_advise(
            doubt,
            "the rows do not seem to be one edge each; write a source, a target and any weight in each row");
    }
}

gembed_status edge_doubt_find(const table_reader *table, const edge_columns *guess, edge_doubt *doubt,
                              gembed_error *err) {
    if (table->first_sample_row >= table->sample->count) return GEMBED_OK;
    table_profile *profile = table_profile_create(table);
    if (!profile) return OUT_OF_MEMORY(err, "reading");
    if (!doubt_the_layout(table, profile, doubt) && !doubt_the_nodes(table, profile, guess, doubt))
        doubt_the_weights(profile, guess, doubt);
    advise_on_odd_rows(profile, doubt);
    show_first_row(profile, doubt);
    free(profile);
    if (!doubt->certain) return GEMBED_OK;
    return BAD_LINE(&table->text, doubt->line, err, "%s; %s. The first row is %s", doubt->cause,
                    doubt->advice, doubt->first_row.text);
}

static bool has_few_values(const edge_doubt *doubt, const edge_list *edges, uint64_t first) {
    uint32_t seen[MAX_FEW];
    size_t count = 0;
    const uint64_t stride = 1 + (edges->count - first) / 20000;
    for (uint64_t edge = first; edge < edges->count; edge += stride) {
        const edge_ends ends = edges->ends[edge];
        const uint32_t node = doubt->proviso == SIGN_NEEDS_FEW_SOURCES ? ends.source : ends.target;
        size_t at = 0;
        while (at < count && seen[at] != node) at++;
        if (at < count) continue;
        if (count == doubt->few || count == MAX_FEW) return false;
        seen[count++] = node;
    }
    return true;
}

void edge_doubt_warn(const edge_doubt *doubt, const table_reader *table, const edge_list *edges,
                     uint64_t first) {
    if (!*doubt->cause || (doubt->proviso != SIGN_STANDS && !has_few_values(doubt, edges, first))) return;
    monitor_note(table->monitor, "warning: %s:%" PRIu64 ": %s; %s. The first row is %s",
                 table->text.bytes.name, doubt->line, doubt->cause, doubt->advice, doubt->first_row.text);
}

const char *edge_doubt_weight_advice(const edge_doubt *doubt) {
    return *doubt->advice ? doubt->advice : "correct it, or pass --unweighted to ignore the weights";
}
