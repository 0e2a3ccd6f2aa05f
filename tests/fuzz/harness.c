#include "harness.h"

#include <dirent.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <unistr.h>
#include <zlib.h>

#include "data/display_names.h"

#define PICK(choices, byte) (choices)[(byte) % (sizeof(choices) / sizeof *(choices))]

static char folder[] = "/dev/shm/gembed-fuzz-XXXXXX";

void fail(const char *file, int line, const char *claim) {
    fprintf(stderr, "%s:%d: this does not hold: %s\n", file, line, claim);
    abort();
}

text_input choose_options(const uint8_t *data, size_t size) {
    static const char *const separators[] = {NULL, NULL, NULL, "tab", "space", "comma", "semicolon", "|"};
    static const char *const encodings[] = {NULL, NULL, NULL, NULL, NULL, "cp1252", "utf-16", "shift_jis"};
    static const char *const comments[] = {NULL, NULL, "", "/\""};
    static const char *const columns[] = {NULL, NULL, NULL, NULL, "2,1", "1,3,2", "a,b", "b,1,w"};
    static const char *const missing[] = {NULL, NULL, "", "0"};
    static const char *const paths[] = {NULL, " > ", " / ", "::"};
    static const char *const relationships[] = {NULL, "part_of", "a, is_a,", ""};
    text_input input = {.content = {data, size}};
    gembed_read_options *options = &input.options;
    gembed_read_options_init(options, sizeof *options);
    if (size < 5 || data[0] > 3 || size < 4U + data[0]) return input;
    const size_t header = 4 + data[0];
    input.content = (byte_span){data + header, size - header};
    options->separator = PICK(separators, data[1]);
    options->encoding = PICK(encodings, data[1] >> 3);
    options->comment = PICK(comments, data[1] >> 6);
    options->columns = PICK(columns, data[2]);
    options->header = (gembed_header)((data[2] >> 3 & 3) % 3);
    options->directed = data[2] & 32;
    options->closure = data[2] & 64;
    options->unweighted = data[2] & 128;
    input.gzipped = data[3] & 1;
    input.variant = data[3] >> 1;
    if (header == 4) return input;
    options->layout = (gembed_layout)(data[4] & 3);
    options->missing = PICK(missing, data[4] >> 2);
    options->bipartite = data[4] & 16;
    options->integer_ids = data[4] & 32;
    options->no_quotes = data[4] & 64;
    options->default_columns = data[4] & 128 ? "b,a,w" : NULL;
    if (header == 5) return input;
    *(data[5] & 4 ? &options->default_paths : &options->paths) = PICK(paths, data[5]);
    *(data[5] & 4 ? &options->default_relationships : &options->relationships) =
        PICK(relationships, data[5] >> 3);
    if (data[5] & 96)
        *(data[5] & 128 ? &options->default_columns : &options->columns) = data[5] & 32 ? "2" : "a";
    options->relations = header == 7;
    return input;
}

static void remove_folder(void) {
    DIR *files = opendir(folder);
    REQUIRE(files);
    for (const struct dirent *file; (file = readdir(files));) unlinkat(dirfd(files), file->d_name, 0);
    closedir(files);
    rmdir(folder);
}

scratch_path scratch(const char *name) {
    static bool made;
    if (!made) REQUIRE(mkdtemp(folder) && atexit(remove_folder) == 0);
    made = true;
    scratch_path path;
    snprintf(path.text, sizeof path.text, "%s/%s", folder, name);
    return path;
}

scratch_path write_scratch(const char *name, byte_span content, bool gzipped) {
    const scratch_path path = scratch(name);
    gzFile file = gzopen(path.text, gzipped ? "w1" : "wT");
    REQUIRE(file && gzfwrite(content.data, 1, content.size, file) == content.size && gzclose(file) == Z_OK);
    return path;
}

size_t read_scratch(const char *name, uint8_t *data, size_t capacity) {
    const scratch_path path = scratch(name);
    FILE *file = fopen(path.text, "rb");
    REQUIRE(file);
    const size_t size = fread(data, 1, capacity, file);
    fclose(file);
    return size;
}

void digest_add(uint32_t *digest, const void *bytes, size_t size) {
    if (digest && bytes) *digest = (uint32_t)crc32_z(*digest, bytes, size);
}

void digest_names(uint32_t *digest, const name_table *names) {
    for (uint32_t node = 0; node < names->count; node++) {
        const char *shown = display_name_of(names, node);
        if (shown) digest_add(digest, shown, strlen(shown) + 1);
    }
    digest_add(digest, names->bytes, names->offsets[names->count]);
}

static void check_line(const char *line) {
    REQUIRE(*line && !u8_check((const uint8_t *)line, strlen(line)) && !strpbrk(line, "\n\r\t\x1b"));
}

static void check_note(void *digest, const char *line) {
    check_line(line);
    digest_add(digest, line, strlen(line));
}

gembed_monitor checking_monitor(uint32_t *digest) {
    return (gembed_monitor){.struct_size = sizeof(gembed_monitor), .user = digest, .note = check_note};
}

bool accepted(gembed_status status, const void *result, const gembed_error *err) {
    REQUIRE((status == GEMBED_OK) == (result != NULL));
    if (status == GEMBED_OK) return true;
    check_line(err->message);
    REQUIRE(status == GEMBED_ERROR_INPUT || (status == GEMBED_ERROR_ARGUMENT && strstr(err->message, "--")) ||
            (status == GEMBED_ERROR_MEMORY && strstr(err->message, "memory")));
    return false;
}

void check_names(const name_table *names, const char *forbidden) {
    for (uint32_t node = 0; node < names->count; node++) {
        const char *name = name_table_name(names, node);
        const size_t length = name_table_length(names, node);
        REQUIRE(length >= 1 && length <= MAX_NAME_BYTES && strcspn(name, forbidden) == length);
        REQUIRE(!u8_check((const uint8_t *)name, length));
        REQUIRE(name_table_find(names, name, length) == node);
        const char *shown = display_name_of(names, node);
        if (!shown) continue;
        REQUIRE(*shown && strlen(shown) <= MAX_NAME_BYTES && !strpbrk(shown, "\t\r\n"));
        REQUIRE(!u8_check((const uint8_t *)shown, strlen(shown)) &&
                display_names_find(names, shown, NULL, 0) > 0);
    }
}

static void check_ascending(const uint32_t *numbers, uint64_t count, uint32_t bound) {
    for (uint64_t i = 0; i < count; i++)
        REQUIRE(numbers[i] < bound && (i == 0 || numbers[i - 1] < numbers[i]));
}

void check_rows(const adjacency *rows, uint32_t target_count) {
    REQUIRE(rows->offsets[0] == 0);
    for (uint32_t row = 0; row < rows->node_count; row++) {
        REQUIRE(rows->offsets[row] <= rows->offsets[row + 1]);
        check_ascending(rows->targets + rows->offsets[row], adjacency_degree(rows, row), target_count);
    }
}

void check_features(const gembed_features *features) {
    const feature_matrix *matrix = &features->matrix;
    REQUIRE(matrix->rows > 0 && matrix->rows == features->names.count);
    REQUIRE(matrix->columns <= GEMBED_MAX_FEATURES && (matrix->columns > 0 || matrix->offsets));
    check_names(&features->names, "\t\r\n");
    REQUIRE(!features->columns.text || column_names_are_valid(&features->columns, matrix->columns));
    for (uint32_t at = 0; at < matrix->rows; at++) {
        const feature_row row = matrix_row(matrix, at);
        if (row.indices) check_ascending(row.indices, row.count, matrix->columns);
        for (uint32_t i = 0; i < row.count; i++) REQUIRE(isfinite(row.values[i]));
    }
}
