#include "base/choice.h"

#include <string.h>
#include <strings.h>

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
