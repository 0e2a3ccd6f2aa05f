/* Whether another pair of columns is more plainly the edges than the pair that was guessed. */
#include <math.h>
#include <stdio.h>

#include "read/edge_doubt.h"

/* Whole numbers up to this are ordinary weights, though they are nodes' names too. */
static const double small_weight = 10;

typedef struct {
    size_t at[2];
    const column_profile *first, *second;
    double new_edges, shared;
    bool alike, named_alike;
    double score;
} column_pair;

static bool is_text(const column_profile *column) {
    return 2 * column->numbers < column->filled;
}

static bool are_related(const column_pair *pair) {
    return pair->alike || pair->shared > 0;
}

static bool holds(const column_pair *pair, size_t column) {
    return pair->at[0] == column || pair->at[1] == column;
}

static bool identifies_rows(const table_profile *profile, const column_profile *column) {
    return column->counts_rows ||
           (column->distinct == profile->count && profile->count >= 2 && names_the_row(column->name)) ||
           (column->increases && profile->count >= 50);
}

static bool could_hold_nodes(const table_profile *profile, const column_profile *column) {
    const bool fractions = !is_text(column) && column->whole < column->numbers;
    return 2 * column->filled > profile->count && !fractions && !column->symbols &&
           !names_a_weight(column->name) && !(column->times && column->largest > 2100) &&
           !(column->times && is_text(column));
}

static double handicap(const table_profile *profile, const column_profile *column) {
    if (!could_hold_nodes(profile, column)) return 4;
    if (identifies_rows(profile, column)) return 1.5;
    return profile->count < 2                       ? 0
           : column->distinct == 1                  ? 1
           : 8 * column->distinct <= profile->count ? 0.5
                                                    : 0;
}

static column_pair pair_of(const table_profile *profile, size_t a, size_t b) {
    column_pair pair = {{a, b},
                        &profile->columns[a],
                        &profile->columns[b],
                        share_of_new_edges(profile, a, b),
                        .shared = columns_shared(&profile->columns[a], &profile->columns[b])};
    pair.alike = columns_alike(pair.first, pair.second);
    pair.named_alike = name_two_ends(pair.first->name, pair.second->name);
    /* Whole numbers coincide by chance. */
    const double shared = fmin(1, 2 * pair.shared) * (is_text(pair.first) ? 2 : 1);
    pair.score = 4 * pair.new_edges + shared + pair.alike + pair.named_alike - handicap(profile, pair.first) -
                 handicap(profile, pair.second);
    return pair;
}

/* The best other pair. Its score is -infinity if there is none. */
static column_pair find_rival(const table_profile *profile, const column_pair *guess) {
    column_pair best = {.score = -HUGE_VAL};
    for (size_t a = 0; a < profile->width; a++) {
        for (size_t b = a + 1; b < profile->width; b++) {
            if ((holds(guess, a) && holds(guess, b)) || !could_hold_nodes(profile, &profile->columns[a]) ||
                !could_hold_nodes(profile, &profile->columns[b]))
                continue;
            const column_pair pair = pair_of(profile, a, b);
            if (pair.score > best.score) best = pair;
        }
    }
    return best;
}

/* A tree is often listed by its nodes' numbers, each with a parent that came before. */
static bool lists_parents(const table_profile *profile, const column_pair *pair) {
    for (const table_row *row = profile->rows; row < profile->rows + profile->count; row++) {
        uint64_t child = 0, parent = 0;
        if (whole_number(row_field(row, pair->at[0]), &child) &&
            whole_number(row_field(row, pair->at[1]), &parent) && parent >= child)
            return false;
    }
    return column_is_whole(pair->second);
}

static bool only_numbers_the_rows(const table_profile *profile, const column_pair *guess,
                                  const column_pair *rival) {
    const size_t rows = profile->count;
    if (holds(rival, guess->at[0]) || rival->new_edges < 0.6) return false;
    if (is_text(rival->first) && are_related(rival) && !are_related(guess))
        return guess->first->distinct == rows && rows >= 3;
    if (!identifies_rows(profile, guess->first)) return false;
    if (!guess->first->counts_rows && !names_the_row(guess->first->name) && guess->shared > 0 &&
        !rival->named_alike)
        return false; /* sorted nodes */
    if (rival->named_alike) return rival->new_edges >= 0.9 || !lists_parents(profile, guess);
    if (is_text(rival->first) || is_text(rival->second))
        return is_text(rival->first) && is_text(rival->second) && names_the_row(guess->first->name) &&
               rival->new_edges >= 0.9 && rival->first->distinct < rows && rival->second->distinct < rows;
    if (lists_parents(profile, guess))
        return rival->alike && rival->second->largest > small_weight && rival->new_edges == 1 && rows >= 50;
    if (names_the_row(guess->first->name)) return are_related(rival);
    return rival->alike && rival->second->largest > small_weight && !guess->second->counts_rows &&
           (rows >= 10 || guess->shared == 0);
}

/* Whether end `end` of the guess is a relation or a type, which the rival leaves out. */
static bool is_a_label(const table_profile *profile, const column_pair *guess, const column_pair *rival,
                       int end) {
    const column_profile *label = &profile->columns[guess->at[end]];
    const column_profile *other = holds(guess, rival->at[1]) ? rival->first : rival->second;
    if (holds(rival, guess->at[end]) || 2 * label->distinct > other->distinct) return false;
    const bool merges_rows = guess->new_edges < 0.85 * rival->new_edges;
    if (is_text(other))
        return are_related(rival) ? !are_related(guess) || (merges_rows && 2 * guess->new_edges < 1)
                                  : merges_rows && !are_related(guess) && rival->new_edges >= 0.9 &&
                                        other->distinct < profile->count && is_text(label);
    if (other->padded || rival->named_alike)
        return are_related(rival) && (merges_rows || !are_related(guess));
    if (!rival->alike || other->largest <= small_weight || guess->alike || other->name.length > 0)
        return false;
    return merges_rows || (end == 1 && profile->count >= 50 && 2 * other->distinct >= profile->count);
}

/* As in "x_id,x_name,y_id,y_name". */
static bool describe_one_node(const table_profile *profile, const column_pair *guess,
                              const column_pair *rival) {
    const size_t pairs = (size_t)lround(guess->new_edges * (double)profile->count);
    const bool one_to_one =
        pairs == 0 || (guess->first->distinct == pairs && guess->second->distinct == pairs);
    return one_to_one && profile->count >= 3 && are_related(rival) && (pairs == 0 || !are_related(guess)) &&
           (pairs == 0 || rival->named_alike || is_text(rival->first) || 2 * pairs <= profile->count) &&
           (holds(rival, guess->at[0]) || holds(rival, guess->at[1]));
}

/* As in "duration,start_station,end_station". */
static bool weights_are_nodes(const table_profile *profile, const column_pair *guess,
                              const column_pair *rival) {
    return profile->count >= 20 && holds(rival, guess->at[1]) && !holds(rival, guess->at[0]) &&
           rival->shared >= 0.5 && guess->shared < 0.25 &&
           names_share_a_word(rival->first->name, rival->second->name) &&
           !names_share_a_word(guess->first->name, guess->second->name);
}

static void raise_for_label(const column_pair *guess, int end, edge_doubt *doubt) {
    const size_t values = (end ? guess->second : guess->first)->distinct;
    doubt_raise(doubt,
                "column %zu is read as the %s, but its first rows have only %zu value%s, as a label would",
                guess->at[end] + 1, end ? "target" : "source", values, values == 1 ? "" : "s");
    doubt->proviso = end ? SIGN_NEEDS_FEW_TARGETS : SIGN_NEEDS_FEW_SOURCES;
    doubt->few = 5 * values + 5;
}

static bool find_sign(const table_profile *profile, const column_pair *guess, const column_pair *rival,
                      edge_doubt *doubt) {
    const bool two_ends = are_related(rival) || rival->named_alike || is_text(rival->second);
    for (int end = 0; end < 2 && !*doubt->cause; end++) {
        const column_profile *column = &profile->columns[guess->at[end]];
        doubt->certain = column->symbols && column->distinct <= 3 && profile->narrowest >= 3;
        if (doubt->certain)
            doubt_raise(doubt, "column %zu holds only marks, and no nodes", guess->at[end] + 1);
        else if (column->times && !profile->columns[guess->at[!end]].times && !holds(rival, guess->at[end]) &&
                 two_ends)
            doubt_raise(doubt, "column %zu is read as nodes, but looks like times", guess->at[end] + 1);
        else if (column->numbers == profile->count && 2 * column->whole < column->numbers &&
                 column->zeros == 0 && are_related(rival) && !are_related(guess))
            doubt_raise(doubt, "column %zu is read as nodes, but holds fractions", guess->at[end] + 1);
    }
    if (*doubt->cause) return true;
    if (only_numbers_the_rows(profile, guess, rival))
        doubt_raise(doubt, "column %zu is read as the source, but seems only to number the rows",
                    guess->at[0] + 1);
    else if (is_a_label(profile, guess, rival, 1))
        raise_for_label(guess, 1, doubt);
    else if (is_a_label(profile, guess, rival, 0))
        raise_for_label(guess, 0, doubt);
    else if (weights_are_nodes(profile, guess, rival))
        doubt_raise(doubt, "column %zu is read as the source, but two later columns hold the same nodes",
                    guess->at[0] + 1);
    else if (describe_one_node(profile, guess, rival))
        doubt_raise(doubt, "columns %zu and %zu are read as an edge, but seem to describe one node",
                    guess->at[0] + 1, guess->at[1] + 1);
    return *doubt->cause != '\0';
}

static void advise_pair(const table_reader *table, const table_profile *profile, const column_pair *pair,
                        edge_doubt *doubt) {
    const table_row *header = profile->unmarked_header ? profile->rows - 1 : &table->header;
    size_t weight = named_weight_column(header, pair->at[0], pair->at[1]);
    const size_t next = (pair->at[0] > pair->at[1] ? pair->at[0] : pair->at[1]) + 1;
    if (weight == NO_COLUMN && next + 1 == profile->widest && next < profile->width) {
        const column_profile *column = &profile->columns[next];
        if (column->numbers == profile->count && column->zeros == 0 && !column->times &&
            !column->counts_rows && !names_no_weight(column->name))
            weight = next;
    }
    char third[24] = "";
    if (weight != NO_COLUMN) snprintf(third, sizeof third, ",%zu", weight + 1);
    const bool two_kinds = pair->shared > 0 && name_two_kinds(pair->first->name, pair->second->name);
    const bool like_triples =
        pair->at[0] == 0 && pair->at[1] == 2 && (profile->widest == 3 || is_text(&profile->columns[1]));
    doubt_advise(doubt, "pass --columns %zu,%zu%s%s%s if those are the edges%s", pair->at[0] + 1,
                 pair->at[1] + 1, third, profile->unmarked_header ? " --header" : "",
                 two_kinds ? " --bipartite" : "",
                 like_triples ? ", or --relations if the rows are triples" : "");
}

/* A column named "source" may say where the row came from. */
static bool doubt_named_source(const table_reader *table, const table_profile *profile,
                               const column_pair *guess, edge_doubt *doubt) {
    const bool comes_last = guess->at[0] > guess->at[1];
    if (are_related(guess) || !is_text(guess->first) || !field_is_one_of(guess->first->name, "source src"))
        return false;
    for (size_t at = 0; at < guess->at[1]; at++) {
        const column_profile *column = &profile->columns[at];
        if (at == guess->at[0] || !could_hold_nodes(profile, column) || column->counts_rows ||
            names_the_row(column->name) || column->distinct <= guess->first->distinct)
            continue;
        const column_pair rival = pair_of(profile, at, guess->at[1]);
        if (rival.new_edges < guess->new_edges) continue;
        if (!comes_last && !(is_text(column) && column->distinct < profile->count &&
                             4 * guess->first->distinct <= column->distinct))
            continue;
        raise_for_label(guess, 0, doubt);
        doubt_raise(
            doubt,
            "column %zu is read as the source, but may say where a row came from, and column %zu is unused",
            guess->at[0] + 1, at + 1);
        advise_pair(table, profile, &rival, doubt);
        return true;
    }
    return false;
}

/* Text where the weights should be. --unweighted is right only if the first two columns are the nodes. */
static void advise_on_text(const table_reader *table, const table_profile *profile, const column_pair *guess,
                           const column_pair *rival, edge_doubt *doubt) {
    const bool spaces = table->separator == ' ', ragged = profile->narrowest < profile->widest;
    if (rival->score > guess->score && !(spaces && ragged)) {
        if (!*doubt->cause) doubt_raise(doubt, "the third column holds no weights, and may hold nodes");
        advise_pair(table, profile, rival, doubt);
        doubt->certain = true;
    } else if ((spaces && ragged) || (!are_related(guess) && rival->score == guess->score)) {
        doubt_advise(
            doubt, "choose the nodes' columns with --columns, or pass --relations if the rows are triples%s",
            spaces ? "; names with spaces need quotes, or tabs or commas between them" : "");
    } else if (profile->widest == 3 && !*doubt->advice) {
        doubt_advise(doubt,
                     "pass --unweighted to ignore that column, or --relations%s if the rows are triples",
                     profile->columns[2].distinct < profile->columns[1].distinct ? " --columns 1,3,2" : "");
    }
}

bool doubt_the_nodes(const table_reader *table, const table_profile *profile, const edge_columns *columns,
                     edge_doubt *doubt) {
    if (profile->width < 3 || columns->source >= profile->width || columns->target >= profile->width)
        return false;
    const column_pair guess = pair_of(profile, columns->source, columns->target);
    if (columns->named) return doubt_named_source(table, profile, &guess, doubt);
    const column_pair rival = find_rival(profile, &guess);
    if (rival.score > guess.score - 1 && find_sign(profile, &guess, &rival, doubt))
        advise_pair(table, profile, &rival, doubt);
    const column_profile *weights =
        columns->weight < profile->width ? &profile->columns[columns->weight] : NULL;
    if (weights && 2 * weights->words > weights->filled)
        advise_on_text(table, profile, &guess, &rival, doubt);
    return *doubt->cause != '\0';
}
