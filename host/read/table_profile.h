/* What the first rows of a table show of each column, and of pairs of them. */
#ifndef GEMBED_READ_TABLE_PROFILE_H
#define GEMBED_READ_TABLE_PROFILE_H

#include "text/table.h"

enum { PROFILED_COLUMNS = 32 };

typedef struct {
    table_field name; /* blank without a header */
    size_t filled, distinct;
    size_t numbers, whole, zeros, words; /* of the filled fields; words are neither numbers nor missing */
    bool padded;                         /* a whole number has a leading zero */
    bool times, symbols, has_digits;     /* these three hold for every filled field */
    bool counts_rows;                    /* whole numbers, each 1 more than the last */
    bool increases;                      /* whole numbers, each more than the last */
    double largest, mean;                /* of the whole numbers */
    table_field prefix;                  /* up to the first digit, if that is the same in every field */
    uint64_t hashes[SAMPLE_ROWS];        /* of each row's field */
    uint64_t values[SAMPLE_ROWS];        /* the distinct ones, sorted */
} column_profile;

typedef struct {
    const table_row *rows;
    size_t count;
    size_t narrowest, widest;
    size_t width;         /* the columns below */
    bool unmarked_header; /* a first row was left out, since it seems to name the columns in unknown words */
    char separator;
    column_profile columns[PROFILED_COLUMNS];
} table_profile;

/* For a table that has begun, until its first table_next. Release it with free(); NULL without memory. */
table_profile *table_profile_create(const table_reader *table);

static inline bool column_is_whole(const column_profile *column) {
    return column->filled > 0 && column->whole == column->filled;
}

bool column_has_value(const column_profile *column, table_field value);

/* The values that both have, as a share of those of the one with fewer. */
double columns_shared(const column_profile *a, const column_profile *b);

/* Whether they are spelled alike: whole numbers of a like size, or numbered names with the same prefix. */
bool columns_alike(const column_profile *a, const column_profile *b);

/* The share of the rows that would add an edge between these columns, being no repeat and no self-loop. */
double share_of_new_edges(const table_profile *profile, size_t a, size_t b);

#endif
