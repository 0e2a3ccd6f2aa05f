#include "read/lookalikes.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unicase.h>
#include <uninorm.h>

#include "base/ascii.h"
#include "base/monitor.h"
#include "data/graph.h"
#include "text/number.h"

/* The node that has this name in its plain Unicode form, or -1. */
static int64_t find_plain_form(const name_table *names, const char *name, size_t length) {
    uint8_t buffer[MAX_NAME_BYTES];
    size_t plain_length = sizeof buffer;
    uint8_t *plain = u8_normalize(UNINORM_NFKC, (const uint8_t *)name, length, buffer, &plain_length);
    bool differs = plain && (plain_length != length || memcmp(plain, name, length) != 0);
    int64_t node = differs ? name_table_find(names, (const char *)plain, plain_length) : -1;
    if (plain != buffer) free(plain);
    return node;
}

size_t spell_as_integer(const char *name, size_t length, char plain[INTEGER_ID_BYTES]) {
    const size_t prefix = side_prefix_length(name, length), sign = name[prefix] == '-';
    const char *digits = name + prefix + sign, *at = digits + strspn(digits, "0123456789");
    if (at == digits || (*at != '.' && ascii_lower(*at) != 'e') || (*digits == '0' && at > digits + 1) ||
        length >= INTEGER_ID_BYTES / 2)
        return 0;
    const size_t whole = (size_t)(at - name), decimals = *at == '.' ? strspn(at + 1, "0123456789") : 0;
    const char *exponent = at + (decimals ? 1 + decimals : 0);
    uint64_t shift = 0;
    /* Programs write the exponent's sign, which "1e3", a name in its own right, lacks. */
    if (*exponent && (ascii_lower(*exponent) != 'e' || exponent[1] != '+' ||
                      !whole_number(text_field(exponent + 2), &shift) || shift >= INTEGER_ID_BYTES / 2))
        return 0;
    if (decimals > shift && strspn(at + 1 + shift, "0") < decimals - shift) return 0;
    if (*digits == '0' && shift > 0) return 0;
    memcpy(plain, name, whole);
    memset(plain + whole, '0', shift);
    memcpy(plain + whole, at + 1, decimals < shift ? decimals : shift);
    return whole + shift;
}

/* A spreadsheet writes a long id as 1.23457E+11, and a double holds 16 digits. The others are gone. */
static bool was_rounded(const char *name) {
    const char *exponent = strpbrk(name + side_prefix_length(name, strlen(name)), "Ee"),
               *point = strchr(name, '.');
    return exponent && point && strlen(exponent) == 4 &&
           strcmp(exponent + 2, *exponent == 'E' && exponent - point == 6 ? "11" : "16") >= 0;
}

/* The node that has this id without its leading zeros, or -1. */
static int64_t find_unpadded(const name_table *names, const char *name, size_t length) {
    const size_t zeros = strspn(name, "0");
    return zeros > 0 && zeros < length && strspn(name, "0123456789") == length
               ? name_table_find(names, name + zeros, length - zeros)
               : -1;
}

typedef struct {
    uint64_t count;
    const char *plain, *other;
} twins;

static void add_twin(twins *found, const name_table *names, int64_t plain, const char *other) {
    if (plain >= 0 && found->count++ == 0)
        *found = (twins){1, name_table_name(names, (uint32_t)plain), other};
}

void warn_of_lookalikes(const name_table *names, const char *file, const char *number_advice,
                        const gembed_monitor *monitor) {
    if (!monitor || !monitor->note) return;
    twins numbers = {0}, forms = {0}, rounded = {0}, padded = {0};
    for (uint32_t node = 0; node < names->count; node++) {
        const char *name = name_table_name(names, node);
        const size_t length = name_table_length(names, node);
        char plain[INTEGER_ID_BYTES];
        const size_t plain_length = memchr(name, '.', length) || memchr(name, '+', length)
                                        ? spell_as_integer(name, length, plain)
                                        : 0;
        if (plain_length > 0) add_twin(&numbers, names, name_table_find(names, plain, plain_length), name);
        if (plain_length > 0 && was_rounded(name)) add_twin(&rounded, names, node, name);
        if (*name == '0') add_twin(&padded, names, find_unpadded(names, name, length), name);
        if (!is_ascii(name, length)) add_twin(&forms, names, find_plain_form(names, name, length), name);
    }
    if (padded.count >= 10 && 10 * padded.count >= names->count) /* a few may be codes such as 007 */
        monitor_note(monitor,
                     "warning: %s: %" PRIu64 " ids stand with and without leading zeros, so \"%.60s\" and "
                     "\"%.60s\" are two nodes; spell them alike if they are one",
                     file, padded.count, padded.plain, padded.other);
    if (numbers.count > 0 && number_advice)
        monitor_note(monitor,
                     "warning: %s: %" PRIu64
                     " id%s spelled in two ways, so \"%.60s\" and \"%.60s\" are two nodes; %s",
                     file, numbers.count, numbers.count == 1 ? " is" : "s are", numbers.plain, numbers.other,
                     number_advice);
    if (rounded.count > 0)
        monitor_note(monitor,
                     "warning: %s: a spreadsheet or a float seems to have rounded %" PRIu64
                     " of the ids, such as \"%.60s\", which "
                     "may have merged nodes; export them again as text",
                     file, rounded.count, rounded.other);
    if (forms.count > 0)
        monitor_note(
            monitor,
            "warning: %s: \"%.60s\" and \"%.60s\" are two nodes, as their Unicode form differs (%" PRIu64
            " such in all); spell them alike if they are one",
            file, forms.plain, forms.other, forms.count);
}

/* Interns the label without its case, its Unicode form and a last "." or ".0". False if memory runs out. */
static bool intern_folded(name_table *folded, const char *label, size_t length, uint32_t *number) {
    if (length > 2 && strcmp(label + length - 2, ".0") == 0) length--;
    if (length > 1 && label[length - 1] == '.') length--;
    size_t plain_length = 0;
    uint8_t *plain = u8_casefold((const uint8_t *)label, length, NULL, UNINORM_NFKC, NULL, &plain_length);
    bool interned =
        plain && name_table_intern(folded, (const char *)plain, plain_length, number, NULL) == GEMBED_OK;
    free(plain);
    return interned;
}

void warn_of_lookalike_labels(const name_table *labels, const char *file, const gembed_monitor *monitor) {
    name_table folded = {0};
    for (uint32_t label = 0, other = 0; label < labels->count; label++) {
        const char *text = name_table_name(labels, label);
        if (!intern_folded(&folded, text, name_table_length(labels, label), &other)) break;
        if (other == label) continue; /* until the first pair, the two tables number alike */
        monitor_note(monitor, "%s: \"%.60s\" and \"%.60s\" are two labels; spell them alike if they are one",
                     file, name_table_name(labels, other), text);
        break;
    }
    name_table_free(&folded);
}
