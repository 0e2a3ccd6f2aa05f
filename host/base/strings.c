#include "base/strings.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "base/ascii.h"
#include "base/memory.h"

const char *choose_by_name(const char *list, const char *(*name_of)(int32_t), bool *chosen) {
    for (int32_t i = 0; name_of(i); i++) chosen[i] = !list;
    for (const char *name = list; name;) {
        name += strspn(name, " ");
        const size_t length = strcspn(name, ",");
        int32_t i = 0;
        while (name_of(i) && (strncasecmp(name_of(i), name, length) != 0 || name_of(i)[length])) i++;
        if (!name_of(i)) return name;
        chosen[i] = true;
        name = name[length] ? name + length + 1 : NULL;
    }
    return NULL;
}

int listed_name_length(const char *place) {
    const size_t length = strcspn(place, ",");
    return length < 200 ? (int)length : 200;
}

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

static bool same_letter(char a, char b) {
    return a == b || ((a ^ b) == ' ' && (a | ' ') >= 'a' && (a | ' ') <= 'z');
}

size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length, size_t max) {
    a_length = smaller(a_length, EDIT_DISTANCE_BYTES);
    b_length = smaller(b_length, EDIT_DISTANCE_BYTES);
    if (a_length > b_length + max || b_length > a_length + max) return max + 1;
    size_t rows[3][EDIT_DISTANCE_BYTES + 1];
    for (size_t j = 0; j <= b_length; j++) rows[0][j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t *row = rows[i % 3], min = i;
        const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            row[j] =
                smaller(above[j - 1] + !same_letter(a[i - 1], b[j - 1]), smaller(above[j], row[j - 1]) + 1);
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) && same_letter(a[i - 2], b[j - 1]))
                row[j] = smaller(row[j], two_above[j - 2] + 1);
            min = smaller(min, row[j]);
        }
        if (min > max) return min;
    }
    return rows[a_length % 3][b_length];
}

char *json_text(const json_t *value, size_t flags) {
    const size_t length = json_dumpb(value, NULL, 0, flags);
    char *text = length ? allocate_zeroed(length + 1, 1) : NULL;
    if (text && json_dumpb(value, text, length, flags) == length) return text;
    free(text);
    return NULL;
}

bool has_extension(const char *path, const char *extension) {
    if (strlen(path) < strlen(extension)) return false;
    const char *at = path + strlen(path) - strlen(extension);
    for (; *at && ascii_lower(*at) == *extension; at++) extension++;
    return !*at;
}

bool replace_extension(const char *path, const char *old, const char *extension, char *result, size_t room) {
    const int stem = (int)(strlen(path) - (has_extension(path, old) ? strlen(old) : 0));
    return (size_t)snprintf(result, room, "%.*s%s", stem, path, extension) < room;
}
