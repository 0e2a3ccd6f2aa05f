#include "read/table_profile.h"

#include <math.h>
#include <stdlib.h>

#include "base/ascii.h"
#include "base/checksum.h"
#include "base/memory.h"
#include "read/edge_header.h"

static uint64_t hash_of(table_field field) {
    return (uint64_t)field.length << 32 | checksum_add(0, field.text, field.length);
}

static int compare_hashes(const void *a, const void *b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) - (*(const uint64_t *)a < *(const uint64_t *)b);
}

static size_t keep_distinct(uint64_t *hashes, size_t count) {
    qsort(hashes, count, sizeof *hashes, compare_hashes);
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || hashes[i] != hashes[kept - 1]) hashes[kept++] = hashes[i];
    return kept;
}

/* In the pattern, 9 is any digit and / any of "-/.". */
static bool starts_like(table_field field, const char *pattern) {
    for (uint32_t i = 0; pattern[i]; i++) {
        if (i == field.length) return false;
        if (pattern[i] == '9' ? !ascii_is_digit(field.text[i]) : !strchr("-/.", field.text[i])) return false;
    }
    return true;
}

/* A date, a year, or a Unix time from 1990 on, in seconds or in a smaller unit. */
static bool is_time(table_field field) {
    if (starts_like(field, "9999/99/99") || starts_like(field, "99/99/9999")) return true;
    const char *point = memchr(field.text, '.', field.length);
    const uint32_t digits = point ? (uint32_t)(point - field.text) : field.length;
    uint64_t value = 0;
    if (!whole_number((table_field){field.text, digits, false}, &value)) return false;
    if (digits == 4) return !point && value >= 1900 && value <= 2100;
    if (digits == 8) return value / 1000000 - 19 <= 1 && value / 100 % 100 - 1 < 12 && value % 100 - 1 < 31;
    while (value > UINT32_MAX) value /= 1000;
    return value >= 631152000 && value <= 2200000000;
}

static table_field before_first_digit(table_field field) {
    uint32_t length = 0;
    while (length < field.length && !ascii_is_digit(field.text[length])) length++;
    return (table_field){field.text, length, false};
}

static bool is_symbol(table_field field) {
    for (uint32_t i = 0; i < field.length; i++)
        if (ascii_is_digit(field.text[i]) || ascii_is_lower((char)ascii_lower(field.text[i]))) return false;
    return is_ascii(field.text, field.length) || field_is_one_of(field, "\u2192 \u21d2 \u2194 \u2014 \u2013");
}

static void add_field(column_profile *column, table_field field, char separator, uint64_t *last) {
    const table_field prefix = before_first_digit(field);
    uint64_t value = 0;
    const bool whole = whole_number(field, &value);
    column->increases &= whole && (column->filled == 0 || value > *last);
    if (column->filled == 0) column->prefix = prefix;
    if (!fields_equal(prefix, column->prefix)) column->prefix.length = 0;
    column->counts_rows &= whole && (column->filled == 0 || value == *last + 1);
    column->values[column->filled++] = hash_of(field);
    column->numbers += number_form_of(field, separator) != NUMBER_NONE || field_is_dictionary(field);
    column->words += is_column_name(field) && number_form_of(field, separator) == NUMBER_NONE &&
                     !field_is_dictionary(field);
    column->times &= is_time(field);
    column->symbols &= is_symbol(field);
    column->has_digits &= prefix.length < field.length;
    if (!whole) return;
    *last = value;
    column->zeros += value == 0;
    column->padded |= field.length > 1 && field.text[0] == '0';
    column->largest = fmax(column->largest, (double)value);
    column->mean += ((double)value - column->mean) / (double)++column->whole;
}

static void profile_columns(table_profile *profile, const table_row *header) {
    profile->narrowest = SIZE_MAX;
    profile->widest = 0;
    for (const table_row *row = profile->rows; row < profile->rows + profile->count; row++) {
        if (row->count < profile->narrowest) profile->narrowest = row->count;
        if (row->count > profile->widest) profile->widest = row->count;
    }
    profile->width = profile->widest < PROFILED_COLUMNS ? profile->widest : PROFILED_COLUMNS;
    for (size_t at = 0; at < profile->width; at++) {
        column_profile *column = &profile->columns[at];
        *column = (column_profile){row_field(header, at), .times = true,       .symbols = true,
                                   .has_digits = true,    .counts_rows = true, .increases = true};
        uint64_t last = 0;
        for (size_t row = 0; row < profile->count; row++) {
            table_field field = row_field(&profile->rows[row], at);
            if (field.length > 2 && memcmp(field.text + field.length - 2, ".0", 2) == 0 &&
                name_is_id(column->name))
                field.length -= 2; /* pandas makes floats of a column of ids that has a gap */
            column->hashes[row] = hash_of(field);
            if (field.length > 0) add_field(column, field, profile->separator, &last);
        }
        column->distinct = keep_distinct(column->values, column->filled);
        column->times &= column->filled > 0;
        column->symbols &= column->filled > 0;
        column->counts_rows &= column->filled == profile->count && profile->count >= 3;
    }
}

/* The profile is of the rows below it. */
static bool stands_out_as_header(const table_profile *profile, const table_row *first) {
    bool stands_out = false;
    for (size_t at = 0; at < profile->width; at++) {
        const table_field field = row_field(first, at);
        const column_profile *column = &profile->columns[at];
        if (!is_column_name(field) || before_first_digit(field).length < field.length) return false;
        for (size_t other = 0; other < profile->width; other++)
            if (column_has_value(&profile->columns[other], field)) return false;
        stands_out |=
            column->has_digits || (column->distinct <= 5 && 20 * column->distinct <= column->filled);
    }
    return stands_out && first->count == profile->widest;
}

table_profile *table_profile_create(const table_reader *table) {
    table_profile *profile = allocate(1, sizeof *profile);
    if (!profile) return NULL;
    const table_row *first = table->sample->rows + table->first_sample_row;
    const size_t count = table->sample->count - table->first_sample_row;
    profile->separator = table->separator;
    profile->unmarked_header = false;
    if (table->header.count == 0 && count >= 3) {
        profile->rows = first + 1;
        profile->count = count - 1;
        profile_columns(profile, first);
        profile->unmarked_header = stands_out_as_header(profile, first);
        if (profile->unmarked_header) return profile;
    }
    profile->rows = first;
    profile->count = count;
    profile_columns(profile, &table->header);
    return profile;
}

static bool has_hash(const column_profile *column, uint64_t hash) {
    return bsearch(&hash, column->values, column->distinct, sizeof hash, compare_hashes) != NULL;
}

bool column_has_value(const column_profile *column, table_field value) {
    return has_hash(column, hash_of(value));
}

double columns_shared(const column_profile *a, const column_profile *b) {
    size_t shared = 0;
    for (size_t i = 0; i < a->distinct; i++) shared += has_hash(b, a->values[i]);
    return shared ? (double)shared / (double)(a->distinct < b->distinct ? a->distinct : b->distinct) : 0;
}

static bool within(double a, double b, double factor) {
    return a + 1 <= factor * (b + 1) && b + 1 <= factor * (a + 1);
}

bool columns_alike(const column_profile *a, const column_profile *b) {
    if (column_is_whole(a) && column_is_whole(b))
        return a->padded == b->padded && within(a->largest, b->largest, 2) && within(a->mean, b->mean, 3);
    return a->has_digits && b->has_digits && a->prefix.length > 0 && fields_equal(a->prefix, b->prefix);
}

double share_of_new_edges(const table_profile *profile, size_t a, size_t b) {
    const uint64_t *sources = profile->columns[a].hashes, *targets = profile->columns[b].hashes;
    uint64_t pairs[SAMPLE_ROWS];
    size_t count = 0;
    for (size_t row = 0; row < profile->count; row++)
        if (sources[row] != targets[row]) pairs[count++] = sources[row] * 0x9e3779b97f4a7c15U + targets[row];
    return (double)keep_distinct(pairs, count) / (double)profile->count;
}
