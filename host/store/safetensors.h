/* The safetensors container: a header length, a JSON header, then the tensors' bytes. It knows nothing of
 * what a model holds. */
#ifndef GEMBED_STORE_SAFETENSORS_H
#define GEMBED_STORE_SAFETENSORS_H

#include <assert.h>
#include <jansson.h>

#include "base/mapped_file.h"
#include "base/output_file.h"

static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__,
              "tensors are read and written as they lie in memory");

enum { TENSOR_MAX_RANK = 8, SAFETENSORS_PREFIX_BYTES = 9, TENSOR_PIECE_BYTES = 4 << 20 };

typedef struct tensor {
    const char *name;
    const char *dtype; /* "F32", "I64", "U8", ... */
    uint32_t rank;
    uint64_t shape[TENSOR_MAX_RANK];
    void *data;
    uint64_t size;   /* in bytes */
    uint64_t offset; /* from the end of the header */
    /* In place of `data`, gives the bytes a piece at a time. */
    gembed_status (*source)(const struct tensor *item, uint64_t start, size_t size, void *piece,
                            gembed_error *err);
    void *context;
    uint32_t checksum; /* of its bytes, once they have been checked or written */
    bool finite;       /* it was checked, and holds floats that are all finite */
} tensor;

typedef struct {
    json_t *metadata; /* an object of strings */
    tensor *tensors;
    size_t count;
} tensor_set;

/* Owns its tensors' data until the caller takes it, leaving NULL. A zeroed one is safe to close. */
typedef struct {
    tensor_set content;
    json_t *header;
    FILE *stream;
    const char *label; /* for messages */
    bool size_known;   /* false for a pipe */
    uint64_t bytes_left;
    mapped_file mapping;
} safetensors_reader;

/* The bytes of one item; 0 for an unknown type. */
size_t dtype_size(const char *dtype);

/* Sets `size` from `dtype` and `shape`. False for an unknown type or an overflow. */
bool tensor_measure(tensor *item);

/* The tensor with this name, or NULL. */
tensor *tensor_set_find(const tensor_set *set, const char *name);

/* Whether the metadata's checksum is that of the content. Reorders the tensors. */
gembed_status tensor_set_verify(tensor_set *set, bool *matches, gembed_error *err);

/* Writes measured tensors, each aligned to its type, and adds their checksum to the metadata. Reorders
 * them. */
gembed_status safetensors_write(tensor_set *set, output_file *file, gembed_error *err);

/* Whether a file that starts with these bytes is meant to be safetensors. */
bool safetensors_has_prefix(const unsigned char prefix[SAFETENSORS_PREFIX_BYTES]);

/* Reads and checks the header; "-" is standard input. The tensors have no data yet. */
gembed_status safetensors_open(safetensors_reader *reader, const char *path, gembed_error *err);

/* Gives each tensor its data, from allocate_table. Those named in `mapped`, which may be NULL and ends with
 * NULL, stay in the file where it can be mapped. */
gembed_status safetensors_read_data(safetensors_reader *reader, const char *const *mapped, gembed_error *err);

/* Finds a tensor that must be there, with this type and rank. */
gembed_status require_tensor(const safetensors_reader *reader, const char *name, const char *dtype,
                             uint32_t rank, tensor **found, gembed_error *err);

void safetensors_close(safetensors_reader *reader);

/* The same for a caller that has taken mapped data, and so must keep the mapping. */
void safetensors_close_keeping(safetensors_reader *reader, mapped_file *mapping);

#endif
