#include "store/model_display_names.h"

#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "data/display_names.h"

static const char DISPLAY_NAMES[] = "display_names";

gembed_status pack_display_names(const name_table *names, tensor *packed, gembed_error *err) {
    if (names->shown.count == 0) return GEMBED_OK;
    char *bytes = allocate(names->shown.last_byte + names->count, 1), *end = bytes;
    if (!bytes) return OUT_OF_MEMORY(err, "the display names");
    for (uint32_t node = 0; node < names->count; node++) {
        const char *text = display_name_of(names, node);
        end = stpcpy(end, text ? text : "") + 1;
    }
    *packed = (tensor){DISPLAY_NAMES, "U8", 1, {(uint64_t)(end - bytes)}, .data = bytes};
    return GEMBED_OK;
}

gembed_status unpack_display_names(const safetensors_reader *reader, name_table *names, gembed_error *err) {
    tensor *packed = tensor_set_find(&reader->content, DISPLAY_NAMES);
    if (!packed) return GEMBED_OK;
    gembed_status status = require_tensor(reader, DISPLAY_NAMES, "U8", 1, &packed, err);
    if (status != GEMBED_OK) return status;
    const char *at = packed->data, *end = at + packed->size;
    uint32_t node = 0;
    for (; node < names->count && at < end && status == GEMBED_OK; node++) {
        const size_t length = strnlen(at, (size_t)(end - at));
        if (at + length == end || length > MAX_NAME_BYTES || utf8_valid_prefix(at, length) < length) break;
        status = display_name_set(names, node, at, length, err);
        at += length + 1;
    }
    if (status != GEMBED_OK || (node == names->count && at == end)) return status;
    return FAILURE(err, GEMBED_ERROR_INPUT,
                   "%s: the tensor \"%s\" does not hold up to %d bytes of UTF-8 text for each node",
                   reader->label, DISPLAY_NAMES, MAX_NAME_BYTES);
}
