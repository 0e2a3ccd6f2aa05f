/* Tensor sets: their sizes, their checksum, and writing them. */
#include "store/safetensors.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#include "base/checksum.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/strings.h"

enum { DATA_ALIGNMENT = 64 };

static size_t dtype_size(const char *dtype) {
    static const struct {
        const char *name;
        size_t size;
    } dtypes[] = {{"BOOL", 1}, {"U8", 1},  {"I8", 1},  {"U16", 2}, {"I16", 2}, {"F16", 2}, {"BF16", 2},
                  {"U32", 4},  {"I32", 4}, {"F32", 4}, {"U64", 8}, {"I64", 8}, {"F64", 8}};
    for (size_t i = 0; i < sizeof dtypes / sizeof *dtypes; i++)
        if (strcmp(dtype, dtypes[i].name) == 0) return dtypes[i].size;
    return 0;
}

bool tensor_measure(tensor *item) {
    item->size = dtype_size(item->dtype);
    if (item->size == 0) return false;
    for (uint32_t axis = 0; axis < item->rank; axis++)
        if (__builtin_mul_overflow(item->size, item->shape[axis], &item->size)) return false;
    return true;
}

tensor *tensor_set_find(const tensor_set *set, const char *name) {
    for (size_t i = 0; i < set->count; i++)
        if (strcmp(set->tensors[i].name, name) == 0) return &set->tensors[i];
    return NULL;
}

static int compare_keys(const void *a, const void *b) {
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static int compare_names(const void *a, const void *b) {
    return strcmp(((const tensor *)a)->name, ((const tensor *)b)->name);
}

/* The format allows no gaps, so only this order keeps every tensor aligned. */
static int compare_widest_type_first(const void *a, const void *b) {
    int wider = (int)dtype_size(((const tensor *)b)->dtype) - (int)dtype_size(((const tensor *)a)->dtype);
    return wider ? wider : compare_names(a, b);
}

static uLong add_text(uLong crc, const char *text) {
    return crc32_z(crc, (const Bytef *)text, strlen(text) + 1);
}

typedef gembed_status bytes_sink(void *target, const void *bytes, size_t size, gembed_error *err);

static gembed_status pour(const tensor *item, bytes_sink *sink, void *target, gembed_error *err) {
    if (!item->source) return sink(target, item->data, item->size, err);
    const size_t max = item->size < TENSOR_PIECE_BYTES ? item->size : TENSOR_PIECE_BYTES;
    void *piece = allocate(max, 1);
    gembed_status status = piece ? GEMBED_OK : OUT_OF_MEMORY(err, "a piece of the model");
    for (uint64_t start = 0; status == GEMBED_OK && start < item->size; start += max) {
        const size_t size = item->size - start < max ? item->size - start : max;
        status = item->source(item, start, size, piece, err);
        if (status == GEMBED_OK) status = sink(target, piece, size, err);
    }
    free(piece);
    return status;
}

static gembed_status into_checksum(void *crc, const void *bytes, size_t size, gembed_error *err) {
    (void)err;
    *(uint32_t *)crc = checksum_add(*(uint32_t *)crc, bytes, size);
    return GEMBED_OK;
}

static gembed_status into_file(void *file, const void *bytes, size_t size, gembed_error *err) {
    return output_file_write(file, bytes, size, err);
}

static gembed_status add_tensor(uint32_t *crc, const tensor *item, gembed_error *err) {
    char shape[TENSOR_MAX_RANK * 21] = "";
    for (uint32_t axis = 0, at = 0; axis < item->rank; axis++)
        at += snprintf(shape + at, sizeof shape - at, "%s%" PRIu64, axis ? "," : "", item->shape[axis]);
    *crc = (uint32_t)add_text(add_text(add_text(*crc, item->name), item->dtype), shape);
    return pour(item, into_checksum, crc, err);
}

gembed_status tensor_set_checksum(tensor_set *set, const char *skipped_key, uint32_t *checksum,
                                  gembed_error *err) {
    const char **keys = allocate(json_object_size(set->metadata), sizeof *keys);
    if (!keys) return OUT_OF_MEMORY(err, "the model's checksum");
    size_t key_count = 0;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(set->metadata, key, value) {
        if (strcmp(key, skipped_key) != 0) keys[key_count++] = key;
    }
    qsort(keys, key_count, sizeof *keys, compare_keys);
    qsort(set->tensors, set->count, sizeof *set->tensors, compare_names);
    uLong crc = 0;
    for (size_t i = 0; i < key_count; i++)
        crc = add_text(add_text(crc, keys[i]), json_string_value(json_object_get(set->metadata, keys[i])));
    free(keys);
    *checksum = (uint32_t)crc;
    gembed_status status = GEMBED_OK;
    for (size_t i = 0; status == GEMBED_OK && i < set->count; i++)
        status = add_tensor(checksum, &set->tensors[i], err);
    return status;
}

static json_t *describe_tensor(const tensor *item) {
    json_t *shape = json_array();
    for (uint32_t axis = 0; axis < item->rank; axis++) {
        if (json_array_append_new(shape, json_integer((json_int_t)item->shape[axis])) == 0) continue;
        json_decref(shape);
        return NULL;
    }
    uint64_t end = item->offset + item->size;
    return json_pack("{s:s, s:o, s:[I,I]}", "dtype", item->dtype, "shape", shape, "data_offsets",
                     (json_int_t)item->offset, (json_int_t)end);
}

static char *header_text(const tensor_set *set) {
    json_t *header = json_pack("{s:O}", "__metadata__", set->metadata);
    bool complete = header != NULL;
    for (size_t i = 0; complete && i < set->count; i++)
        complete = json_object_set_new(header, set->tensors[i].name, describe_tensor(&set->tensors[i])) == 0;
    char *text = complete ? json_text(header, JSON_COMPACT) : NULL;
    json_decref(header);
    return text;
}

static gembed_status write_header(const tensor_set *set, output_file *file, gembed_error *err) {
    char *text = header_text(set);
    if (!text) return OUT_OF_MEMORY(err, "the model's header");
    size_t length = strlen(text);
    size_t padding = -(sizeof(uint64_t) + length) % DATA_ALIGNMENT;
    uint64_t padded_length = length + padding;
    char spaces[DATA_ALIGNMENT];
    memset(spaces, ' ', sizeof spaces);
    gembed_status status = output_file_write(file, &padded_length, sizeof padded_length, err);
    if (status == GEMBED_OK) status = output_file_write(file, text, length, err);
    if (status == GEMBED_OK) status = output_file_write(file, spaces, padding, err);
    free(text);
    return status;
}

gembed_status safetensors_write(tensor_set *set, output_file *file, gembed_error *err) {
    qsort(set->tensors, set->count, sizeof *set->tensors, compare_widest_type_first);
    uint64_t offset = 0;
    for (size_t i = 0; i < set->count; i++) {
        set->tensors[i].offset = offset;
        offset += set->tensors[i].size;
    }
    gembed_status status = write_header(set, file, err);
    for (size_t i = 0; status == GEMBED_OK && i < set->count; i++)
        status = pour(&set->tensors[i], into_file, file, err);
    return status;
}
