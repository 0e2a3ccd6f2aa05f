/* Tensor sets: their sizes, their checksum, and writing them. */
#include "store/safetensors.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "base/checksum.h"
#include "base/error.h"
#include "base/memory.h"
#include "base/strings.h"

static const char CHECKSUM[] = "checksum";

enum { DATA_ALIGNMENT = 64, CHECKSUM_BYTES = sizeof "crc32:01234567" };
/* A piece is still in the cache when it is written, after its checksum has been taken. */
enum { WRITTEN_PIECE_BYTES = 2 << 20 };

size_t dtype_size(const char *dtype) {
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

/* Takes the checksum of the tensor's bytes. Where there is a `file`, they also go there. */
static gembed_status pass_over(tensor *item, output_file *file, gembed_error *err) {
    const size_t max = item->source ? TENSOR_PIECE_BYTES : file ? WRITTEN_PIECE_BYTES : item->size;
    const bool checks_floats = !file && strcmp(item->dtype, "F32") == 0;
    void *room = item->source ? allocate(item->size < max ? item->size : max, 1) : NULL;
    gembed_status status = item->source && !room ? OUT_OF_MEMORY(err, "a piece of the model") : GEMBED_OK;
    item->checksum = 0;
    item->finite = checks_floats;
    for (uint64_t start = 0; status == GEMBED_OK && start < item->size; start += max) {
        const size_t size = item->size - start < max ? item->size - start : max;
        const void *piece = item->source ? room : (const char *)item->data + start;
        if (item->source) status = item->source(item, start, size, room, err);
        if (status != GEMBED_OK) break;
        item->checksum = checks_floats ? checksum_add_floats(item->checksum, piece, size, &item->finite)
                                       : checksum_add(item->checksum, piece, size);
        if (file) status = output_file_write(file, piece, size, err);
    }
    free(room);
    return status;
}

static gembed_status pass_over_all(tensor_set *set, output_file *file, gembed_error *err) {
    gembed_status status = GEMBED_OK;
    for (size_t i = 0; status == GEMBED_OK && i < set->count; i++)
        status = pass_over(&set->tensors[i], file, err);
    return status;
}

static uint32_t add_text(uint32_t crc, const char *text) {
    return checksum_add(crc, text, strlen(text) + 1);
}

static uint32_t add_tensor(uint32_t crc, const tensor *item) {
    char shape[TENSOR_MAX_RANK * 21] = "";
    for (uint32_t axis = 0, at = 0; axis < item->rank; axis++)
        at += snprintf(shape + at, sizeof shape - at, "%s%" PRIu64, axis ? "," : "", item->shape[axis]);
    crc = add_text(add_text(add_text(crc, item->name), item->dtype), shape);
    return checksum_join(crc, item->checksum, item->size);
}

/* Of the metadata and the tensors' checksums, whatever their order in a file. Reorders the tensors. */
static gembed_status checksum_text(tensor_set *set, char text[CHECKSUM_BYTES], gembed_error *err) {
    const char **keys = allocate(json_object_size(set->metadata), sizeof *keys);
    if (!keys) return OUT_OF_MEMORY(err, "the model's checksum");
    size_t key_count = 0;
    const char *key = NULL;
    json_t *value = NULL;
    json_object_foreach(set->metadata, key, value) {
        if (strcmp(key, CHECKSUM) != 0) keys[key_count++] = key;
    }
    qsort(keys, key_count, sizeof *keys, compare_keys);
    qsort(set->tensors, set->count, sizeof *set->tensors, compare_names);
    uint32_t crc = 0;
    for (size_t i = 0; i < key_count; i++)
        crc = add_text(add_text(crc, keys[i]), json_string_value(json_object_get(set->metadata, keys[i])));
    free(keys);
    for (size_t i = 0; i < set->count; i++) crc = add_tensor(crc, &set->tensors[i]);
    snprintf(text, CHECKSUM_BYTES, "crc32:%08" PRIx32, crc);
    return GEMBED_OK;
}

gembed_status tensor_set_verify(tensor_set *set, bool *matches, gembed_error *err) {
    const char *stored = json_string_value(json_object_get(set->metadata, CHECKSUM));
    char actual[CHECKSUM_BYTES];
    gembed_status status = pass_over_all(set, NULL, err);
    if (status == GEMBED_OK) status = checksum_text(set, actual, err);
    *matches = status == GEMBED_OK && stored && strcmp(stored, actual) == 0;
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

/* Its length does not depend on the tensors' checksums. Leaves the tensors in the order of the file. */
static gembed_status write_header(tensor_set *set, output_file *file, gembed_error *err) {
    char checksum[CHECKSUM_BYTES];
    gembed_status status = checksum_text(set, checksum, err);
    if (status != GEMBED_OK) return status;
    if (json_object_set_new(set->metadata, CHECKSUM, json_string(checksum)) != 0)
        return OUT_OF_MEMORY(err, "the model's metadata");
    qsort(set->tensors, set->count, sizeof *set->tensors, compare_widest_type_first);
    for (size_t i = 0; i < set->count; i++)
        set->tensors[i].offset = i ? set->tensors[i - 1].offset + set->tensors[i - 1].size : 0;
    char *text = header_text(set);
    if (!text) return OUT_OF_MEMORY(err, "the model's header");
    size_t length = strlen(text);
    size_t padding = -(sizeof(uint64_t) + length) % DATA_ALIGNMENT;
    uint64_t padded_length = length + padding;
    char spaces[DATA_ALIGNMENT];
    memset(spaces, ' ', sizeof spaces);
    status = output_file_write(file, &padded_length, sizeof padded_length, err);
    if (status == GEMBED_OK) status = output_file_write(file, text, length, err);
    if (status == GEMBED_OK) status = output_file_write(file, spaces, padding, err);
    free(text);
    return status;
}

/* The header comes first and holds the checksum. A file gets it again at the end; a pipe needs a pass
 * before. */
gembed_status safetensors_write(tensor_set *set, output_file *file, gembed_error *err) {
    const bool rewinds = output_file_can_rewind(file);
    gembed_status status = rewinds ? GEMBED_OK : pass_over_all(set, NULL, err);
    if (status == GEMBED_OK) status = write_header(set, file, err);
    if (status == GEMBED_OK) status = pass_over_all(set, file, err);
    if (status == GEMBED_OK && rewinds) status = output_file_rewind(file, err);
    return status == GEMBED_OK && rewinds ? write_header(set, file, err) : status;
}
