#include "tools/export/format.h"

#include <stdio.h>
#include <string.h>

#include "base/ascii.h"
#include "base/error.h"
#include "base/output_file.h"
#include "base/sized.h"
#include "base/strings.h"

static const char WHITE_SPACE[] = " \t\n\v\f\r";

/* clang-format off */
static const export_format formats[] = {
    [GEMBED_EXPORT_TSV] = {"tsv", .separator = '\t'},
    [GEMBED_EXPORT_WORD2VEC] = {"word2vec", {".vec", ".w2v", ".emb"}, .barred_in_names = WHITE_SPACE,
                                .separator = ' ', .read_as_floats = true},
    [GEMBED_EXPORT_WORD2VEC_BIN] = {"word2vec-bin", {".bin"}, .barred_in_names = WHITE_SPACE,
                                    .separator = ' ', .binary = true, .read_as_floats = true},
    [GEMBED_EXPORT_NPY] = {"npy", {".npy"}, .names_extension = ".names.txt", .barred_in_names = "\n\r",
                           .binary = true},
    [GEMBED_EXPORT_PROJECTOR] = {"projector", .names_extension = ".metadata.tsv",
                                 .barred_in_names = "\t\n\r", .separator = '\t'},
    [GEMBED_EXPORT_CSV] = {"csv", .separator = ','},
};
/* clang-format on */

static const gembed_export_options defaults = {.struct_size = sizeof defaults,
                                               .format = GEMBED_EXPORT_DEFAULT,
                                               .coords = GEMBED_COORDS_DEFAULT,
                                               .threads = GEMBED_DEFAULT};

const char *gembed_export_format_name(int32_t format) {
    return (size_t)format < sizeof formats / sizeof *formats ? formats[format].name : NULL;
}

void gembed_export_options_init(gembed_export_options *options, size_t size) {
    sized_init(options, size, &defaults);
}

static gembed_export_format format_by_extension(const char *path) {
    for (int32_t format = 0; gembed_export_format_name(format); format++)
        for (const char *const *extension = formats[format].extensions; *extension; extension++)
            if (has_extension(path, *extension)) return (gembed_export_format)format;
    return GEMBED_EXPORT_TSV;
}

static gembed_status check_options(const char *path, const export_plan *plan, gembed_error *err) {
    const gembed_export_options *options = &plan->options;
    if (options->threads < 1 && options->threads != GEMBED_DEFAULT)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--threads must be at least 1");
    if (options->labels && options->format != GEMBED_EXPORT_PROJECTOR)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "%s has no place for labels", plan->format->name);
    /* gensim, NumPy and pandas would try to unpack a file of such a name. */
    if (has_extension(path, ".gz"))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "%s: an export is not compressed; leave out -o and pipe it through gzip", path);
    return GEMBED_OK;
}

/* vectors.npy gets vectors.names.txt. Another extension stays, or run.1 and run.2 would share their names. */
static gembed_status name_second_file(const char *path, export_plan *plan, gembed_error *err) {
    if (output_is_in_place(path))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--format %s writes two files; name the first with -o",
                       plan->format->name);
    char *names = plan->files.names_path;
    if (!replace_extension(path, plan->format->binary ? ".npy" : ".tsv", plan->format->names_extension, names,
                           sizeof plan->files.names_path))
        return FAILURE(err, GEMBED_ERROR_IO, "cannot write the names file: its path is too long");
    return gembed_check_output(names, err);
}

/* A path that is too long is left empty, since only a model with relations needs it. */
static void name_relation_file(const char *path, const export_plan *plan, const char *content, char *name,
                               size_t room) {
    const bool commas = export_table_separator(plan) == ',';
    char extension[32];
    snprintf(extension, sizeof extension, ".%s.%s", content, commas ? "csv" : "tsv");
    const char *own = commas ? ".csv" : plan->options.format == GEMBED_EXPORT_NPY ? ".npy" : ".tsv";
    if (output_is_in_place(path) || !replace_extension(path, own, extension, name, room)) *name = '\0';
}

gembed_status export_plan_make(const char *path, const gembed_export_options *options, export_plan *plan,
                               gembed_error *err) {
    *plan = (export_plan){.options = defaults, .files.struct_size = sizeof plan->files};
    gembed_status status = sized_import(&plan->options, options, err);
    if (status == GEMBED_OK) status = gembed_check_output(path, err);
    if (status != GEMBED_OK) return status;
    if (plan->options.format == GEMBED_EXPORT_DEFAULT) plan->options.format = format_by_extension(path);
    if (!gembed_export_format_name(plan->options.format))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "unknown export format %d", (int)plan->options.format);
    plan->format = &formats[plan->options.format];
    plan->files.format = plan->options.format;
    plan->files.binary = plan->format->binary;
    name_relation_file(path, plan, "relations", plan->files.relations_path,
                       sizeof plan->files.relations_path);
    name_relation_file(path, plan, "biases", plan->files.biases_path, sizeof plan->files.biases_path);
    status = check_options(path, plan, err);
    return status == GEMBED_OK && plan->format->names_extension ? name_second_file(path, plan, err) : status;
}

gembed_status gembed_export_check(const char *path, const gembed_export_options *options,
                                  gembed_export_files *files, gembed_error *err) {
    export_plan plan;
    gembed_status status = export_plan_make(path, options, &plan, err);
    if (status == GEMBED_OK) sized_export(files, &plan.files);
    return status;
}
