/* A model that loads must save and load again as it was, and be fit for use. */
#include "model/model.h"

#include <math.h>
#include <string.h>

#include "gembed/gembed.h"
#include "harness.h"

enum { EXPORT_FORMATS = GEMBED_EXPORT_CSV + 1, MAX_SAVED_BYTES = 1 << 16, MAX_COLUMNS = 126 };

static uint32_t digest_model(const gembed_model *model) {
    const size_t table_bytes = (size_t)model->names.count * model->width * sizeof(float);
    uint32_t digest = 0;
    digest_names(&digest, &model->names);
    digest_add(&digest, model->rows, table_bytes);
    digest_add(&digest, model->context, table_bytes);
    digest_add(&digest, model->lambda, model->width * sizeof(float));
    digest_add(&digest, model->node_views, model->names.count);
    digest_add(&digest, model->eigenvalues, model->width * sizeof(double));
    for (uint32_t view = 0; view < model->info.views; view++)
        digest_add(&digest, model->encoders[view].columns.text, model->encoders[view].columns.bytes);
    return digest;
}

static void check_round_trip(const gembed_model *model) {
    static uint8_t first[MAX_SAVED_BYTES], second[MAX_SAVED_BYTES];
    const scratch_path path = scratch("saved");
    gembed_model *again = NULL;
    REQUIRE(gembed_model_save(model, path.text, NULL) == GEMBED_OK);
    const size_t size = read_scratch("saved", first, sizeof first);
    REQUIRE(gembed_model_load(path.text, &again, NULL) == GEMBED_OK);
    REQUIRE(digest_model(again) == digest_model(model));
    REQUIRE(gembed_model_save(again, path.text, NULL) == GEMBED_OK);
    REQUIRE(read_scratch("saved", second, sizeof second) == size && memcmp(first, second, size) == 0);
    gembed_model_free(again);
}

static void check_vectors(const gembed_model *model) {
    gembed_model_info info = {.struct_size = sizeof info};
    gembed_model_describe(model, &info);
    REQUIRE(info.nodes > 0 && !gembed_model_node_name(model, info.nodes));
    check_names(&model->names, "");
    double vector[GEMBED_MAX_DIM + 1];
    const size_t size = gembed_model_vector_size(model, GEMBED_COORDS_DEFAULT);
    REQUIRE(size > 0 && size <= GEMBED_MAX_DIM + 1);
    for (uint64_t node = 0; node < info.nodes; node++) {
        REQUIRE(gembed_model_find_node(model, gembed_model_node_name(model, node)) == (int64_t)node);
        REQUIRE(gembed_model_node_view(model, node) <= info.views);
        REQUIRE(gembed_model_vector(model, node, GEMBED_COORDS_DEFAULT, vector, size, NULL) == GEMBED_OK);
        for (size_t i = 0; i < size; i++) REQUIRE(isfinite(vector[i]));
    }
}

static void check_export(const gembed_model *model, uint32_t choice) {
    const gembed_monitor monitor = checking_monitor(NULL);
    const scratch_path path = scratch("export");
    gembed_export_options options;
    gembed_export_options_init(&options, sizeof options);
    options.format = (gembed_export_format)(choice % EXPORT_FORMATS);
    gembed_error err = {""};
    const gembed_status status = gembed_export(model, path.text, &options, &monitor, &err);
    if (status != GEMBED_OK) accepted(status, NULL, &err);
}

/* With a row of as many ones as the view has features, below a header or not. */
static void check_embedding(const gembed_model *model, uint32_t view, bool with_header) {
    gembed_view_info info = {.struct_size = sizeof info};
    REQUIRE(gembed_model_describe_view(model, view, &info) && info.features > 0);
    const uint32_t columns = info.features < MAX_COLUMNS ? info.features : MAX_COLUMNS;
    char row[(size_t)4 * MAX_COLUMNS + sizeof "name\nnew"], *end = stpcpy(row, with_header ? "name" : "");
    for (uint32_t i = 0; with_header && i < columns; i++) {
        *end++ = ' ';
        *end++ = (char)('a' + (columns - 1 - i) % 26);
    }
    end = stpcpy(end, with_header ? "\nnew" : "new");
    for (uint32_t i = 0; i < columns; i++) end = stpcpy(end, " 1");
    const size_t length = (size_t)(end - row);
    const scratch_path path = write_scratch("features", (byte_span){(const uint8_t *)row, length}, false);
    gembed_features *features = NULL;
    REQUIRE(gembed_features_read(path.text, NULL, NULL, &features, NULL) == GEMBED_OK);
    const gembed_embed_options options = {sizeof options, .view = (int32_t)view, .threads = 1,
                                          .append = true};
    gembed_model *larger = NULL;
    gembed_error err = {""};
    const gembed_status status = gembed_embed(model, features, &options, NULL, &larger, NULL, &err);
    if (accepted(status, larger, &err)) check_round_trip(larger);
    gembed_model_free(larger);
    gembed_features_free(features);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const scratch_path path = write_scratch("model", (byte_span){data, size}, false);
    gembed_model *model = NULL;
    gembed_error err = {""};
    const gembed_status status = gembed_model_load(path.text, &model, &err);
    if (!accepted(status, model, &err)) return 0;
    REQUIRE(gembed_is_model_file(path.text));
    const uint32_t choice = digest_model(model);
    check_vectors(model);
    check_round_trip(model);
    check_export(model, choice);
    if (model->info.views > 0) check_embedding(model, 1 + choice % model->info.views, choice & 256);
    gembed_model_free(model);
    return 0;
}
