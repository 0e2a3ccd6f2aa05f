/* A model as a safetensors file. docs/reference/model-file.md specifies it. */
#include "store/model_file.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/error.h"
#include "base/memory.h"
#include "model/model.h"
#include "store/model_display_names.h"
#include "store/model_metadata.h"
#include "store/model_placer.h"
#include "store/model_ranker.h"
#include "store/model_relations.h"
#include "store/model_views.h"

#define VECTORS (node_table_at(TABLE_VECTORS).tensor)
#define CONTEXT (node_table_at(TABLE_CONTEXT).tensor)
static const char LAMBDA[] = "lambda";
static const char NAMES[] = "names";
static const char NAME_OFFSETS[] = "name_offsets";

enum { NAMES_AT_ONCE = 1024 };

/* The names end to end, without their NULs. The caller frees both tensors' data. */
static gembed_status pack_names(const name_table *names, tensor *text, tensor *offsets, gembed_error *err) {
    uint64_t count = names->count;
    uint64_t total = names->offsets[count] - count;
    char *bytes = allocate(total, 1);
    uint64_t *starts = allocate(count + 1, sizeof *starts);
    *text = (tensor){.name = NAMES, .dtype = "U8", .rank = 1, .shape = {total}, .data = bytes};
    *offsets =
        (tensor){.name = NAME_OFFSETS, .dtype = "I64", .rank = 1, .shape = {count + 1}, .data = starts};
    if (!bytes || !starts) return OUT_OF_MEMORY(err, "the model's names");
    starts[0] = 0;
    for (uint32_t node = 0; node < count; node++) {
        size_t length = name_table_length(names, node);
        memcpy(bytes + starts[node], name_table_name(names, node), length);
        starts[node + 1] = starts[node] + length;
    }
    return GEMBED_OK;
}

static gembed_status write_file(tensor_set *set, const char *path, gembed_error *err) {
    for (size_t i = 0; i < set->count; i++) tensor_measure(&set->tensors[i]);
    output_file file;
    gembed_status status = output_file_open(&file, path, err);
    if (status == GEMBED_OK) status = safetensors_write(set, &file, err);
    if (status == GEMBED_OK) status = output_file_commit(&file, err);
    output_file_close(&file);
    return status;
}

tensor node_table_tensor(node_table table, uint64_t nodes, uint64_t items, void *rows) {
    const node_table_traits traits = node_table_at(table);
    return (tensor){.name = traits.tensor,
                    .dtype = traits.type,
                    .rank = traits.holds_points ? 2 : 1,
                    .shape = {traits.holds_points ? nodes : nodes * items, traits.holds_points ? items : 0},
                    .data = rows};
}

static tensor lambda_tensor(const gembed_model *model) {
    return (tensor){
        .name = LAMBDA, .dtype = "F32", .rank = 1, .shape = {model->width}, .data = model->lambda};
}

static tensor roots_tensor(const gembed_model *model) {
    return (tensor){"roots", "U8", 1, {((uint64_t)model->names.count + 7) / 8}, .data = model->roots};
}

/* Takes over `set->tensors`. */
static gembed_status write_with(tensor_set *set, const tensor_set *added, const char *path,
                                gembed_error *err) {
    const size_t more = added ? added->count : 0;
    tensor *all = allocate(set->count + more, sizeof *all); /* names may lie in the old block */
    gembed_status status =
        all && (!added || !added->metadata || json_object_update(set->metadata, added->metadata) == 0)
            ? GEMBED_OK
            : OUT_OF_MEMORY(err, "the model's metadata");
    for (size_t i = 0; status == GEMBED_OK && i < set->count + more; i++)
        all[i] = i < set->count ? set->tensors[i] : added->tensors[i - set->count];
    if (status == GEMBED_OK)
        status = write_file(&(tensor_set){set->metadata, all, set->count + more}, path, err);
    free(all);
    free(set->tensors);
    return status;
}

static gembed_status write_model(const gembed_model *model, json_t *metadata, const tensor_set *added,
                                 const char *path, gembed_error *err) {
    gembed_status status = model_check_rows(model, "the model was not saved", GEMBED_ERROR_DIVERGED, err);
    if (status == GEMBED_OK)
        status = model_check_views(model, "the model was not saved", GEMBED_ERROR_DIVERGED, err);
    if (status != GEMBED_OK) return status;
    tensor names, offsets, shown = {0};
    status = pack_names(&model->names, &names, &offsets, err);
    if (status == GEMBED_OK) status = pack_display_names(&model->names, &shown, err);
    tensor tensors[7 + RANKER_TENSORS + PLACER_TENSORS + RELATION_TENSORS] = {names, offsets};
    size_t count = 2;
    if (shown.data) tensors[count++] = shown;
    if (model->rows)
        tensors[count++] = node_table_tensor(TABLE_VECTORS, model->names.count, model->width, model->rows);
    if (model->context)
        tensors[count++] = node_table_tensor(TABLE_CONTEXT, model->names.count, model->width, model->context);
    if (model->lambda) tensors[count++] = lambda_tensor(model);
    if (model->roots) tensors[count++] = roots_tensor(model);
    count += list_ranker(model, tensors + count);
    count += list_relations(model, tensors + count);
    count += list_placer(model, tensors + count);
    tensor_set all = {metadata, NULL, 0};
    if (status == GEMBED_OK) status = list_with_views(model, tensors, count, &all, err);
    if (status == GEMBED_OK)
        status = write_with(&all, added, path, err);
    else
        free(all.tensors);
    free(names.data);
    free(offsets.data);
    free(shown.data);
    return status;
}

gembed_status model_file_write(const gembed_model *model, const tensor_set *added, const char *path,
                               gembed_error *err) {
    json_t *metadata = model ? model_metadata_format(&(model_metadata){model->options, model->info,
                                                                       model->run_checksum, model->held_out})
                             : model_metadata_format_version(1);
    if (!metadata) return OUT_OF_MEMORY(err, "the model's metadata");
    const gembed_status status = model ? write_model(model, metadata, added, path, err)
                                       : write_with(&(tensor_set){metadata, NULL, 0}, added, path, err);
    json_decref(metadata);
    return status;
}

gembed_status gembed_model_save(const gembed_model *model, const char *path, gembed_error *err) {
    return model_file_write(model, NULL, path, err);
}

gembed_status model_file_verify(safetensors_reader *reader, gembed_error *err) {
    bool matches = false;
    const gembed_status status = tensor_set_verify(&reader->content, &matches, err);
    if (status != GEMBED_OK || matches) return status;
    return FAILURE(err, GEMBED_ERROR_INPUT,
                   "%s: the file is damaged or was edited: its checksum does not match", reader->label);
}

/* `sound` bytes of the text are UTF-8 with no NUL, and a name starts where a character does. */
static bool is_valid_name(const tensor *text, size_t sound, uint64_t start, uint64_t end) {
    const unsigned char *bytes = text->data;
    return start < end && end <= sound && end - start <= MAX_NAME_BYTES &&
           (end == sound || (bytes[end] & 0xc0) != 0x80);
}

static gembed_status add_names(name_table *names, const char *text, const uint64_t *offsets, uint32_t count,
                               const char *label, gembed_error *err) {
    const uint32_t first = names->count;
    uint32_t starts[NAMES_AT_ONCE + 1], nodes[NAMES_AT_ONCE];
    for (uint32_t i = 0; i <= count; i++) starts[i] = (uint32_t)(offsets[i] - offsets[0]);
    const gembed_status status = name_table_intern_many(names, text + offsets[0], starts, count, nodes, err);
    for (uint32_t i = 0; status == GEMBED_OK && i < count; i++)
        if (nodes[i] != first + i)
            return FAILURE(err, GEMBED_ERROR_INPUT, "%s: two nodes are named \"%.100s\"", label,
                           name_table_name(names, nodes[i]));
    return status;
}

static gembed_status unpack_names(const safetensors_reader *reader, gembed_model *model, gembed_error *err) {
    tensor *text = NULL;
    tensor *offsets = NULL;
    gembed_status status = require_tensor(reader, NAMES, "U8", 1, &text, err);
    if (status == GEMBED_OK) status = require_tensor(reader, NAME_OFFSETS, "I64", 1, &offsets, err);
    if (status != GEMBED_OK) return status;
    const uint64_t *starts = offsets->data;
    uint64_t nodes = model->info.nodes;
    if (offsets->shape[0] != nodes + 1 || starts[0] != 0 || starts[nodes] != text->size)
        return FAILURE(err, GEMBED_ERROR_INPUT, "%s: the model does not have one name for each vector",
                       reader->label);
    const size_t sound = utf8_valid_prefix(text->data, strnlen(text->data, text->size));
    for (uint32_t node = 0; node < nodes; node++)
        if (!is_valid_name(text, sound, starts[node], starts[node + 1]))
            return FAILURE(err, GEMBED_ERROR_INPUT,
                           "%s: the name of node %" PRIu32 " is not 1 to %d bytes of UTF-8 text",
                           reader->label, node, MAX_NAME_BYTES);
    status = name_table_reserve(&model->names, nodes, text->size, err);
    for (uint64_t first = 0; status == GEMBED_OK && first < nodes; first += NAMES_AT_ONCE)
        status = add_names(&model->names, text->data, starts + first,
                           (uint32_t)(nodes - first < NAMES_AT_ONCE ? nodes - first : NAMES_AT_ONCE),
                           reader->label, err);
    return status;
}

/* Takes the vectors from the reader, so that they are never held twice. */
static gembed_status unpack_vectors(safetensors_reader *reader, gembed_model *model, gembed_error *err) {
    tensor *vectors = NULL;
    gembed_status status = require_tensor(reader, VECTORS, "F32", 2, &vectors, err);
    if (status != GEMBED_OK) return status;
    model->width = row_width(model->options.space, model->options.dim);
    model->info.nodes = vectors->shape[0];
    if (model->info.nodes == 0 || model->info.nodes > MAX_NODES || vectors->shape[1] != model->width)
        return FAILURE(err, GEMBED_ERROR_INPUT,
                       "%s: expected 1 to %d vectors of %" PRIu32 " numbers, not %" PRIu64 " of %" PRIu64,
                       reader->label, MAX_NODES, model->width, vectors->shape[0], vectors->shape[1]);
    model->rows = vectors->data;
    vectors->data = NULL;
    return GEMBED_OK;
}

static gembed_status unpack_context(safetensors_reader *reader, gembed_model *model, gembed_error *err) {
    tensor *context = tensor_set_find(&reader->content, CONTEXT);
    if (!context) return GEMBED_OK;
    if (strcmp(context->dtype, "F32") != 0 || context->rank != 2 || context->shape[0] != model->info.nodes ||
        context->shape[1] != model->width)
        return FAILURE(err, GEMBED_ERROR_INPUT,
                       "%s: the tensor \"%s\" does not have the type and shape of \"%s\"", reader->label,
                       CONTEXT, VECTORS);
    model->options.context = true;
    model->context = context->data;
    context->data = NULL;
    return GEMBED_OK;
}

static gembed_status unpack_lambda(safetensors_reader *reader, gembed_model *model, gembed_error *err) {
    if (!traits_of(model->options.space)->weighted) return GEMBED_OK;
    tensor *lambda = NULL;
    const gembed_status status = require_tensor(reader, LAMBDA, "F32", 1, &lambda, err);
    if (status != GEMBED_OK) return status;
    if (lambda->shape[0] != model->width)
        return FAILURE(err, GEMBED_ERROR_INPUT,
                       "%s: the tensor \"%s\" does not have one weight for each dimension", reader->label,
                       LAMBDA);
    model->lambda = lambda->data;
    lambda->data = NULL;
    return GEMBED_OK;
}

static gembed_status unpack_roots(safetensors_reader *reader, gembed_model *model, gembed_error *err) {
    const tensor wanted = roots_tensor(model);
    tensor *roots = tensor_set_find(&reader->content, wanted.name);
    const gembed_status status = roots ? check_shape(reader, roots, &wanted, err) : GEMBED_OK;
    if (!roots || status != GEMBED_OK) return status;
    model->roots = roots->data;
    roots->data = NULL;
    return GEMBED_OK;
}

/* The checksum's pass has looked at every number, which spares another. */
static gembed_status check_rows(const safetensors_reader *reader, const gembed_model *model,
                                gembed_error *err) {
    bool finite = true;
    for (size_t i = 0; i < reader->content.count; i++) {
        const tensor *item = &reader->content.tensors[i];
        finite &= item->finite || strcmp(item->dtype, "F32") != 0;
    }
    return finite ? model_check_finite_rows(model, reader->label, err)
                  : model_check_rows(model, reader->label, GEMBED_ERROR_INPUT, err);
}

static gembed_status read_model(safetensors_reader *reader, bool maps, gembed_model *model,
                                gembed_error *err) {
    const char *const mapped[] = {VECTORS, CONTEXT, NAMES, NAME_OFFSETS, NULL};
    const json_t *strings = reader->content.metadata;
    model_metadata metadata;
    gembed_status status = model_metadata_check_version(strings, reader->label, err);
    if (status == GEMBED_OK) status = safetensors_read_data(reader, maps ? mapped : NULL, err);
    if (status == GEMBED_OK) status = model_file_verify(reader, err);
    if (status == GEMBED_OK && json_object_get(strings, CHECKPOINT_KEY) &&
        !tensor_set_find(&reader->content, VECTORS))
        return FAILURE(err, GEMBED_ERROR_INPUT,
                       "%s: a checkpoint that holds no vectors yet; repeat its command with --resume",
                       reader->label);
    if (status == GEMBED_OK) status = model_metadata_parse(strings, reader->label, &metadata, err);
    if (status != GEMBED_OK) return status;
    model->options = metadata.options;
    model->info = metadata.info;
    model->run_checksum = metadata.run_checksum;
    model->held_out = metadata.held_out;
    status = unpack_vectors(reader, model, err);
    if (status == GEMBED_OK) status = unpack_context(reader, model, err);
    if (status == GEMBED_OK) status = unpack_lambda(reader, model, err);
    if (status == GEMBED_OK) status = unpack_names(reader, model, err);
    if (status == GEMBED_OK) status = unpack_display_names(reader, &model->names, err);
    if (status == GEMBED_OK) status = unpack_views(reader, model, err);
    if (status == GEMBED_OK) status = unpack_relations(reader, model, err);
    if (status == GEMBED_OK) status = unpack_roots(reader, model, err);
    if (status == GEMBED_OK) status = unpack_ranker(reader, model, err);
    if (status == GEMBED_OK) status = unpack_placer(reader, model, err);
    return status == GEMBED_OK ? check_rows(reader, model, err) : status;
}

static gembed_status open_model(const char *path, bool maps, gembed_model **model, gembed_error *err) {
    *model = allocate_zeroed(1, sizeof **model);
    if (!*model) return OUT_OF_MEMORY(err, "the model");
    safetensors_reader reader;
    gembed_status status = safetensors_open(&reader, path, err);
    if (status == GEMBED_OK) status = read_model(&reader, maps, *model, err);
    safetensors_close_keeping(&reader, &(*model)->file);
    if (status != GEMBED_OK) {
        gembed_model_free(*model);
        *model = NULL;
    }
    return status;
}

gembed_status gembed_model_load(const char *path, gembed_model **model, gembed_error *err) {
    return open_model(path, false, model, err);
}

gembed_status gembed_model_map(const char *path, gembed_model **model, gembed_error *err) {
    return open_model(path, true, model, err);
}

bool gembed_model_file_changed(const gembed_model *model) {
    return mapped_file_changed(&model->file);
}

static bool starts_like_a_model(int descriptor) {
    unsigned char prefix[SAFETENSORS_PREFIX_BYTES];
    off_t position = lseek(descriptor, 0, SEEK_CUR);
    return position >= 0 && pread(descriptor, prefix, sizeof prefix, position) == sizeof prefix &&
           safetensors_has_prefix(prefix);
}

bool gembed_is_model_file(const char *path) {
    if (strcmp(path, "-") == 0) return starts_like_a_model(STDIN_FILENO);
    struct stat file;
    int descriptor = stat(path, &file) == 0 && S_ISREG(file.st_mode) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0) return false;
    bool is_model = starts_like_a_model(descriptor);
    close(descriptor);
    return is_model;
}
