#include <inttypes.h>

#include "io/edge_reader.h"

/* Past the string, number or nested value that starts at `at`: at the next ':' or ',' or closing bracket. */
static const char *skip_literal(const char *at, const char *end) {
    size_t depth = 0;
    for (char quote = 0; at < end; at++) {
        if (quote) {
            if (*at == quote) quote = 0;
            if (*at == '\\' && at + 1 < end) at++;
        } else if (*at == '\'' || *at == '"') {
            quote = *at;
        } else if (strchr("{[(", *at)) {
            depth++;
        } else if (strchr(depth ? "}])" : "}]):,", *at)) {
            if (depth-- == 0) break;
        }
    }
    return at;
}

static table_field between(const char *start, const char *stop) {
    while (start < stop && *start == ' ') start++;
    while (stop > start && stop[-1] == ' ') stop--;
    return (table_field){start, (uint32_t)(stop - start), false};
}

/* NumPy 2 prints its numbers as "np.float64(0.5)". */
static table_field without_numpy_type(table_field value) {
    const char *open = memchr(value.text, '(', value.length);
    if (!open || value.length < 3 || memcmp(value.text, "np.", 3) != 0 || value.text[value.length - 1] != ')')
        return value;
    return between(open + 1, value.text + value.length - 1);
}

/* Finds the value of "weight", leaving `*value` blank if there is none. False if the dictionary is malformed.
 */
static bool find_weight_entry(table_field dictionary, table_field *value) {
    const char *end = dictionary.text + dictionary.length;
    const char *at = dictionary.text;
    *value = between(at, at);
    if (at[1] == '}') return true;
    do {
        const char *colon = skip_literal(at + 1, end);
        if (colon == end || *colon != ':') return false;
        table_field key = between(at + 1, colon);
        at = skip_literal(colon + 1, end);
        table_field entry = between(colon + 1, at);
        if (at == end || entry.length == 0) return false;
        if (field_is_one_of(key, "'weight' \"weight\"")) *value = without_numpy_type(entry);
    } while (*at == ',');
    return *at == '}';
}

/* A blank weight among given ones is more likely lost than meant to be 1. */
static gembed_status note_presence(edge_reader *reader, bool present, gembed_error *err) {
    uint64_t *first = present ? &reader->first_weighted_line : &reader->first_unweighted_line;
    if (*first) return GEMBED_OK;
    *first = reader->table.row.line;
    if (!reader->first_weighted_line || !reader->first_unweighted_line) return GEMBED_OK;
    return BAD_LINE(&reader->table.text, reader->first_unweighted_line, err,
                    "there is no weight, but line %" PRIu64 " has one; %s", reader->first_weighted_line,
                    edge_doubt_weight_advice(&reader->doubt));
}

gembed_status edge_weight_read(edge_reader *reader, table_field field, edge_weight *weight,
                               gembed_error *err) {
    table_reader *table = &reader->table;
    table_field number = field;
    const char *advice = edge_doubt_weight_advice(&reader->doubt);
    if (field_is_dictionary(field) && !find_weight_entry(field, &number))
        return BAD_LINE(&table->text, table->row.line, err, "the attributes \"%.*s\" are malformed; %s",
                        SHOW_FIELD(field), advice);
    *weight = (edge_weight){.value = 1, .given = number.length > 0};
    if (weight->given) {
        /* A later row may show what the first ones did not. */
        const bool extra_word =
            table->separator == ' ' && table->row.count > table->usual_count && !*reader->doubt.advice;
        gembed_status status = table_number(
            table, number, "weight",
            extra_word ? "names with spaces need quotes, or tabs or commas between them" : advice,
            &weight->value, err);
        if (status != GEMBED_OK) return status;
        if (weight->value < 0)
            return BAD_LINE(&table->text, table->row.line, err, "the weight %.*s is negative; %s",
                            SHOW_FIELD(number), advice);
    }
    return note_presence(reader, field.length > 0, err);
}
