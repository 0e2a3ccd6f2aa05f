#include "text/table_sample.h"

#include "base/error.h"
#include "text/number.h"

/* Gives a row that cannot be split no fields and one line. Returns false if memory runs out. */
static bool split_leniently(table_sample *sample, table_row *row, char *start, const char *end) {
    row_outcome outcome = row_split(row, start, end, sample->separator, sample->quotes);
    sample->too_wide |= outcome == ROW_TOO_WIDE;
    if (outcome != ROW_SPLIT) {
        row->count = 0;
        row->width = 0;
        row->line_count = 1;
        row->next = (char *)rawmemchr(start, '\n') + 1;
    }
    return outcome != ROW_NO_MEMORY;
}

gembed_status sample_take(table_sample *sample, const text_source *text, char separator,
                          const char *comment_marks, gembed_error *err) {
    sample->count = 0;
    sample->comment.count = 0;
    sample->too_wide = false;
    sample->separator = separator;
    uint64_t line = text->line;
    for (char *at = text->at; at < text->end && sample->count < SAMPLE_ROWS;) {
        at = line_content(at);
        char *mark = comment_mark(at, comment_marks);
        table_row *row = mark && sample->count == 0 ? &sample->comment : &sample->rows[sample->count];
        const char *end = mark ? (char *)rawmemchr(at, '\n') + 1 : text->end;
        if (!split_leniently(sample, row, mark ? mark + 1 : at, end)) return OUT_OF_MEMORY(err, "a row");
        row->line = line;
        line += row->line_count;
        bool empty = row->count == 0 && (row->width > 0 || separator == ' ');
        bool blank_in_any_dialect = at + strspn(at, " \t,;") + 1 == row->next;
        sample->count += !mark && !empty && !blank_in_any_dialect;
        at = row->next;
    }
    return GEMBED_OK;
}

void sample_free(table_sample *sample) {
    for (size_t i = 0; i < SAMPLE_ROWS; i++) row_free(&sample->rows[i]);
    row_free(&sample->comment);
}

size_t sample_count_numbers(const table_sample *sample, size_t first, size_t column, size_t *filled) {
    size_t numbers = 0;
    *filled = 0;
    for (size_t i = first; i < sample->count; i++) {
        table_field field = row_field(&sample->rows[i], column);
        *filled += field.length > 0;
        numbers += number_form_of(field, sample->separator) != NUMBER_NONE || field_is_dictionary(field);
    }
    return numbers;
}

/* Rows as Python and NumPy print them: "(1, 2)", "[('a', 'b')," or " [3 4]]". */

static bool opens(char c) {
    return c == '(' || c == '[';
}

static bool closes(char c) {
    return c == ')' || c == ']';
}

static void double_the_quotes(char *start, const char *end) {
    for (char *at = start; at < end && *at != '{'; at++) {
        const bool starts_field = at == start || at[-1] == ' ' || at[-1] == ',';
        char *closing =
            starts_field && (*at == '\'' || *at == '"') ? memchr(at + 1, *at, end - at - 1) : NULL;
        if (!closing) continue;
        *at = *closing = '"';
        at = closing;
    }
}

bool unwrap_tuple(char *line, bool change) {
    char *const line_end = rawmemchr(line, '\n');
    char *start = line + strspn(line, "([ "), *end = line_end;
    while (end > start && strchr(")], ", end[-1])) end--;
    /* In "(0, 0) (0, 1)" the brackets belong to the names. */
    ptrdiff_t depth = 0, min = 0;
    for (const char *at = start; at < end; at++) {
        depth += opens(*at) - closes(*at);
        if (depth < min) min = depth;
    }
    for (; min < 0 && start > line; depth += opens(*start)) min += opens(*--start);
    while (depth > 0 && end < line_end) depth -= closes(*end++);
    if (line + strcspn(line, "([\n") >= start || end[strcspn(end, ")]\n")] == '\n') return false;
    if (!change) return true;
    memset(line, ' ', start - line);
    memset(end, ' ', line_end - end);
    double_the_quotes(start, end);
    return true;
}

bool sample_holds_tuples(const table_sample *sample) {
    for (size_t i = 0; i < sample->count; i++)
        if (!unwrap_tuple(sample->rows[i].start, false)) return false;
    return sample->count > 0;
}

/* Tells the separator by splitting the first rows each way. A name may hold any of the other candidates. */

enum { TAB, SEMICOLON, COMMA, PIPE, SPACE, CANDIDATES };
static const char candidates[CANDIDATES] = {'\t', ';', ',', '|', ' '};

typedef struct {
    size_t rows;
    size_t split;        /* rows of two or more fields */
    size_t uniform;      /* the most rows of one such width */
    size_t pairs;        /* rows of two fields, or with a number in the third */
    size_t weighted;     /* rows with a number in the third field and no comma or semicolon before it */
    size_t dangling;     /* rows whose first field ends in a comma or semicolon */
    size_t lone_pipes;   /* rows that have a pipe as their first or second field */
    size_t valued;       /* rows in which the judge finds values */
    size_t quoted_twice; /* rows whose first two fields are quoted */
    bool header;
    bool quoted;
    bool too_wide;
} separator_fit;

static bool holds_punctuation(table_field field) {
    return memchr(field.text, ',', field.length) || memchr(field.text, ';', field.length);
}

static bool has_sure_header(const table_sample *sample, const header_judge *judge) {
    for (size_t i = 0; i + 1 < sample->count && i <= MAX_TITLE_ROWS; i++) {
        const table_row *row = &sample->rows[i];
        size_t width_below = sample->rows[i + 1].width;
        bool fits = sample->separator == ' ' ? width_below == row->width : width_below >= 2;
        if (row->count >= 2 && fits && judge->judge && judge->judge(row, judge->context) == WORDS_SURE)
            return true;
    }
    return false;
}

static separator_fit measure_fit(const table_sample *sample, const header_judge *judge) {
    separator_fit fit = {
        .rows = sample->count, .header = has_sure_header(sample, judge), .too_wide = sample->too_wide};
    for (size_t i = 0; i < sample->count; i++) {
        const table_row *row = &sample->rows[i];
        if (row->width < 2) continue;
        size_t alike = 0;
        for (size_t other = i; other < sample->count; other++)
            alike += sample->rows[other].width == row->width;
        if (alike > fit.uniform) fit.uniform = alike;
        table_field first = row_field(row, 0);
        table_field third = row_field(row, 2);
        bool weight = number_form_of(third, sample->separator) != NUMBER_NONE || field_is_dictionary(third);
        fit.split++;
        fit.valued += judge->has_values && judge->has_values(row, sample->separator);
        fit.quoted |= first.quoted || row_field(row, 1).quoted;
        fit.quoted_twice += first.quoted && row_field(row, 1).quoted;
        fit.pairs += weight || row->width == 2;
        fit.weighted += weight && !holds_punctuation(first) && !holds_punctuation(row_field(row, 1));
        fit.dangling += first.length > 0 && strchr(",;", first.text[first.length - 1]);
        fit.lone_pipes += field_is_one_of(first, "|") || field_is_one_of(row_field(row, 1), "|");
    }
    return fit;
}

static bool is_most(size_t count, const separator_fit *fit) {
    return 2 * count > fit->rows;
}

static bool fits_better(const separator_fit *a, const separator_fit *b) {
    return a->split > b->split || (a->split == b->split && a->uniform > b->uniform);
}

/* Names often hold pipes, as in "sp|P12345|", so those must fit better than anything else does. */
static bool pipes_fit_best(const separator_fit *fits) {
    for (size_t i = 0; i < CANDIDATES; i++)
        if (i != PIPE && fits[i].uniform >= fits[PIPE].uniform && !is_most(fits[i].lone_pipes, &fits[i]))
            return false;
    return is_most(fits[PIPE].uniform, &fits[PIPE]) && !is_most(fits[TAB].split, &fits[TAB]);
}

static size_t best_candidate(const separator_fit *fits) {
    for (size_t i = 0; i < CANDIDATES; i++)
        if (fits[i].header) return i;
    if (pipes_fit_best(fits)) return PIPE;
    const separator_fit *tab = &fits[TAB];
    const separator_fit *space = &fits[SPACE];
    if (is_most(tab->split, tab) && !is_most(tab->dangling, tab)) {
        bool mixed_with_spaces = tab->uniform < tab->rows && space->uniform == space->rows;
        return mixed_with_spaces ? SPACE : TAB;
    }
    if (is_most(space->weighted, space)) return SPACE; /* the commas are in the weights */
    size_t best = fits_better(&fits[COMMA], &fits[SEMICOLON]) ? COMMA : SEMICOLON;
    if (space->quoted_twice > fits[best].quoted_twice && is_most(space->quoted_twice, space))
        return SPACE; /* the commas are in the names */
    if (is_most(fits[best].split, &fits[best])) return best;
    if (!fits_better(&fits[best], tab)) best = TAB;
    return fits_better(space, &fits[best]) || fits[best].split == 0 ? SPACE : best;
}

/* Spaces split whatever tabs do, so they are a rival only if they find more columns. */
static char find_rival(const separator_fit *fits, size_t best) {
    if (fits[best].header || fits[best].quoted) return 0;
    for (size_t i = SEMICOLON; i < CANDIDATES; i++) {
        if (i == best || fits[i].uniform < fits[i].rows || fits[i].pairs < fits[i].rows) continue;
        if (best == TAB ? i == SPACE && fits[SPACE].weighted > fits[TAB].weighted
                        : !is_most(fits[best].weighted, &fits[best]) && !is_most(fits[i].dangling, &fits[i]))
            return candidates[i];
    }
    return 0;
}

/* The first candidate that finds values in about as many rows as any does; CANDIDATES if none finds any. */
static size_t best_for_values(const separator_fit *fits, char *rival) {
    size_t max = 0, best = 0;
    for (size_t i = 0; i < CANDIDATES; i++)
        if (fits[i].valued > max) max = fits[i].valued;
    while (best < CANDIDATES && 2 * fits[best].valued <= max) best++;
    *rival = best == COMMA && fits[SPACE].valued == max ? ' ' : 0;
    return best;
}

gembed_status sample_choose_separator(table_sample *sample, const text_source *text,
                                      const char *comment_marks, const header_judge *judge, char *rival,
                                      gembed_error *err) {
    separator_fit fits[CANDIDATES];
    for (size_t i = 0; i < CANDIDATES; i++) {
        gembed_status status = sample_take(sample, text, candidates[i], comment_marks, err);
        if (status != GEMBED_OK) return status;
        fits[i] = measure_fit(sample, judge);
    }
    size_t best = best_for_values(fits, rival);
    if (best == CANDIDATES) {
        best = best_candidate(fits);
        *rival = find_rival(fits, best);
    }
    /* If nothing else splits a row, the error should be about the columns. */
    for (size_t i = 0; i < CANDIDATES; i++)
        if (fits[i].too_wide && fits[best].split == 0) best = i;
    return sample_take(sample, text, candidates[best], comment_marks, err);
}
