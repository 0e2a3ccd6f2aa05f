#include "tools/export/relation_files.h"

#include <float.h>

#include "model/relations.h"
#include "text/name_field.h"
#include "text/number.h"

static gembed_status write_row(const export_plan *plan, const char *name, const char *word,
                               const float *numbers, size_t count, output_file *file, gembed_error *err) {
    const char separator = export_table_separator(plan);
    char field[NAME_FIELD_BYTES], text[DECIMAL_BYTES + 1] = {separator};
    name = name_field(name, separator, field);
    gembed_status status = output_file_write(file, name, strlen(name), err);
    if (status == GEMBED_OK && word)
        status = output_file_write(file, text, (size_t)(stpcpy(text + 1, word) - text), err);
    for (size_t i = 0; status == GEMBED_OK && i < count; i++) {
        const char *end = write_decimal(text + 1, (double)numbers[i], FLT_DECIMAL_DIG);
        status = output_file_write(file, text, (size_t)(end - text), err);
    }
    return status == GEMBED_OK ? output_file_write(file, "\n", 1, err) : status;
}

/* Without the byte-order mark, Excel would not read the names as UTF-8. */
static gembed_status open_table(const export_plan *plan, const char *path, output_file *file,
                                gembed_error *err) {
    const gembed_status status = output_file_open(file, path, err);
    if (status != GEMBED_OK || export_table_separator(plan) != ',') return status;
    return output_file_write(file, "\xef\xbb\xbf", 3, err);
}

gembed_status export_write_maps(const export_plan *plan, const gembed_model *model, output_file *file,
                                gembed_error *err) {
    gembed_status status = open_table(plan, plan->files.relations_path, file, err);
    for (uint32_t map = 0; status == GEMBED_OK && map < 2 * model->relations.count; map++)
        status = write_row(plan, name_table_name(&model->relations, map / 2),
                           map % 2 == GEMBED_HEADS ? "heads" : "tails", model_map(model, map),
                           (size_t)MAP_ROWS * model->width, file, err);
    return status;
}

gembed_status export_write_biases(const export_plan *plan, const gembed_model *model, output_file *file,
                                  gembed_error *err) {
    gembed_status status = open_table(plan, plan->files.biases_path, file, err);
    for (uint32_t node = 0; status == GEMBED_OK && node < model->names.count; node++)
        status =
            write_row(plan, name_table_name(&model->names, node), NULL, model->biases + node, 1, file, err);
    return status;
}
