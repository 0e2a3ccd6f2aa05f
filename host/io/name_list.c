#include "io/name_list.h"

#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/sized.h"
#include "io/table.h"

/* As a row of one field, so that quotes and stray spaces mean what they do in any table. */
static gembed_status add_line(gembed_name_list *list, table_reader *table, gembed_error *err) {
    text_source *text = &table->text;
    table_row *row = &table->row;
    const row_outcome outcome = row_split(row, line_content(text->at), text->end, '\t', QUOTES_ENCLOSE);
    if (outcome == ROW_NO_MEMORY) return OUT_OF_MEMORY(err, "reading");
    if (outcome != ROW_SPLIT || row->count > 1)
        return BAD_LINE(text, text->line, err,
                        "expected one name, with no tab, and quoted whole or not at all");
    row->line = text->line;
    text->line += row->line_count;
    text->at = row->next;
    if (row->count == 0) return GEMBED_OK;
    row_unescape(row, '\t');
    uint32_t name = 0;
    gembed_status status = table_check_name(table, row->fields[0], err);
    if (status == GEMBED_OK)
        status = name_table_intern(&list->names, row->fields[0].text, row->fields[0].length, &name, err);
    return status == GEMBED_OK ? edge_list_add(&list->rows, name, name, err) : status;
}

gembed_status gembed_name_list_read(const char *path, const gembed_read_options *options,
                                    const gembed_monitor *monitor, gembed_name_list **list,
                                    gembed_error *err) {
    gembed_read_options ours;
    gembed_read_options_init(&ours, sizeof ours);
    table_reader table = {0};
    *list = allocate_zeroed(1, sizeof **list);
    gembed_status status = *list ? sized_import(&ours, options, err) : OUT_OF_MEMORY(err, "reading");
    if (status == GEMBED_OK) status = table_open(&table, path, ours.encoding, monitor, err);
    while (status == GEMBED_OK && (table.text.at < table.text.end || !table.text.finished))
        status = table.text.at < table.text.end ? add_line(*list, &table, err)
                                                : text_source_extend(&table.text, err);
    if (status == GEMBED_OK && (*list)->rows.count == 0)
        status = FAILURE(err, GEMBED_ERROR_INPUT, "%s: there is no name", table.text.bytes.name);
    table_close(&table);
    if (status == GEMBED_OK) return GEMBED_OK;
    gembed_name_list_free(*list);
    *list = NULL;
    return status;
}

uint64_t gembed_name_list_count(const gembed_name_list *list) {
    return list->rows.count * (list->paired ? 2 : 1);
}

const char *gembed_name_list_at(const gembed_name_list *list, uint64_t index) {
    if (index >= gembed_name_list_count(list)) return NULL;
    const edge_ends row = list->rows.ends[list->paired ? index / 2 : index];
    return name_table_name(&list->names, index % 2 ? row.target : row.source);
}

void gembed_name_list_free(gembed_name_list *list) {
    if (!list) return;
    name_table_free(&list->names);
    edge_list_free(&list->rows);
    free(list);
}
