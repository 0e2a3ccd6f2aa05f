#include "read/graph_read.h"

#include <stdio.h>
#include <stdlib.h>

#include "base/error.h"
#include "base/memory.h"
#include "base/memory_limit.h"
#include "base/monitor.h"
#include "base/sized.h"
#include "data/closure.h"
#include "data/display_names.h"
#include "data/triples.h"
#include "gembed/train.h"
#include "read/display_names_read.h"
#include "read/edge_reader.h"
#include "read/input_files.h"
#include "read/obo.h"
#include "read/path_layout.h"
#include "read/triple_columns.h"
#include "text/table.h"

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

static uint64_t names_in_a_row(const gembed_name_list *list) {
    return list->rows.relations ? 3 : list->paired ? 2 : 1;
}

uint64_t gembed_name_list_count(const gembed_name_list *list) {
    return list->rows.count * names_in_a_row(list);
}

const char *gembed_name_list_at(const gembed_name_list *list, uint64_t index) {
    if (index >= gembed_name_list_count(list)) return NULL;
    const uint64_t row = index / names_in_a_row(list), place = index % names_in_a_row(list);
    if (list->rows.relations && place == 1)
        return name_table_name(&list->relations, list->rows.relations[row]);
    return name_table_name(&list->names, place ? list->rows.ends[row].target : list->rows.ends[row].source);
}

void gembed_name_list_free(gembed_name_list *list) {
    if (!list) return;
    name_table_free(&list->names);
    name_table_free(&list->relations);
    edge_list_free(&list->rows);
    free(list);
}

void gembed_read_options_init(gembed_read_options *options, size_t size) {
    sized_init(options, size,
               &(gembed_read_options){.struct_size = sizeof *options, .threads = GEMBED_DEFAULT});
}

/* A model must be able to record them. */
static gembed_status check_relationships(const char *list, gembed_error *err) {
    if (!list ||
        (strlen(list) < GEMBED_RELATIONSHIPS_BYTES && utf8_valid_prefix(list, strlen(list)) == strlen(list)))
        return GEMBED_OK;
    return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--relationships: expected up to %d bytes of UTF-8 text",
                   GEMBED_RELATIONSHIPS_BYTES - 1);
}

static gembed_status import_options(gembed_read_options *ours, const gembed_read_options *theirs,
                                    gembed_error *err) {
    gembed_read_options_init(ours, sizeof *ours);
    gembed_status status = sized_import(ours, theirs, err);
    ours->directed |= ours->closure || ours->paths || ours->relations;
    if (status == GEMBED_OK && ours->threads < GEMBED_DEFAULT)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--threads must be at least 1, not %d", ours->threads);
    if (status == GEMBED_OK && (unsigned)ours->layout > GEMBED_LAYOUT_TRANSPOSED)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "the layout option is not a gembed_layout");
    if (status == GEMBED_OK && ours->bipartite && (ours->one_kind || ours->closure))
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "--bipartite does not go with %s",
                       ours->closure ? "--closure" : "--no-bipartite");
    if (status == GEMBED_OK) status = table_options_check(ours, err);
    if (status == GEMBED_OK)
        status = (ours->relations ? triple_options_check
                  : ours->paths   ? paths_check
                                  : edge_columns_check)(ours, err);
    if (status == GEMBED_OK) status = check_relationships(ours->relationships, err);
    if (status == GEMBED_OK) status = check_relationships(ours->default_relationships, err);
    if (status == GEMBED_OK) status = display_names_check_options(ours, err);
    return status;
}

gembed_status gembed_read_options_check(const gembed_read_options *options, gembed_error *err) {
    gembed_read_options ours;
    return import_options(&ours, options, err);
}

/* What all the files gave. */
typedef struct {
    edge_reader reader;
    gembed_read_options *options; /* the reader's, which a hierarchy makes directed */
    const gembed_monitor *monitor;
    char label[sizeof(gembed_error) / 2];
    summary account;         /* of the first file that has a row */
    const char *empty_cause; /* should there be no edge */
    uint64_t files, comment_lines, relations;
    bool some_weighted, some_unweighted;
} edge_input;

static gembed_status refuse_empty(const edge_input *input, const gembed_graph_info *info, gembed_error *err) {
    const char *detail = info->self_loops_dropped + info->zero_weights_dropped > 0
                             ? " but self-loops and edges of weight 0, which are dropped"
                             : input->empty_cause;
    return FAILURE(err, GEMBED_ERROR_INPUT, "%s: there is no edge%s", input->label, detail);
}

void summarize_building(summary *account, const gembed_graph_info *info) {
    summary_count(account, info->duplicates_merged, "duplicate", "merged");
    summary_count(account, info->self_loops_dropped, "self-loop", "dropped");
    summary_count(account, info->zero_weights_dropped, "edge", "of weight 0 dropped");
    summary_count(account, info->closure_edges_added, "edge", "added by the closure");
}

static void report(edge_input *input, const gembed_graph_info *info) {
    summary *account = &input->account;
    if (input->reader.options->bipartite) summary_add(account, "nodes named left:ID and right:ID");
    summary_count(account, input->relations, "relation", "found");
    summary_count(account, info->comment_lines, "comment line", "skipped");
    summarize_building(account, info);
    monitor_note(input->monitor, "%s: %s", input->label, account->text);
}

static gembed_status build_share(edge_reader *reader, const gembed_monitor *monitor, gembed_graph **graph,
                                 gembed_error *err) {
    const bool directed = reader->options->directed;
    gembed_status status = shard_sift(reader->ranks, directed, &reader->edges, &reader->kept, err);
    edge_list_free(&reader->edges);
    if (status == GEMBED_OK)
        status = graph_build(&reader->names, &reader->kept, true, reader->work, monitor, graph, err);
    return status == GEMBED_OK ? shard_add_up(reader->ranks, directed, *graph, err) : status;
}

static gembed_status build_graph(edge_input *input, gembed_graph **graph, gembed_error *err) {
    edge_reader *reader = &input->reader;
    gembed_error cause;
    if (reader->options->relations && reader->edges.count == 0)
        return refuse_empty(input, &(gembed_graph_info){0}, err);
    gembed_status status = reader->ranks ? build_share(reader, input->monitor, graph, &cause)
                           : reader->options->relations
                               ? graph_build_triples(&reader->names, &reader->relations, &reader->edges,
                                                     reader->work, input->monitor, graph, &cause)
                               : graph_build(&reader->names, &reader->edges, reader->options->directed,
                                             reader->work, input->monitor, graph, &cause);
    if (status == GEMBED_OK && reader->options->closure)
        status = graph_close(*graph, memory_limit(), input->monitor, &cause);
    if (status != GEMBED_OK) return FAILURE(err, status, "%s: %s", input->label, cause.message);
    gembed_graph_info *info = &(*graph)->info;
    if (info->edges == 0) return refuse_empty(input, info, err);
    info->comment_lines = input->comment_lines;
    info->files = input->files;
    info->unweighted = reader->options->unweighted;
    info->integer_ids = reader->options->integer_ids || reader->integer_tables == input->files;
    memcpy(info->columns, reader->columns, sizeof info->columns);
    report(input, info);
    return GEMBED_OK;
}

static gembed_status name_nodes(const edge_input *input, gembed_graph *graph, gembed_error *err) {
    const gembed_read_options *options = input->options;
    const char *paths = paths_option(options), *relationships = options->relationships
                                                                    ? options->relationships
                                                                    : options->default_relationships;
    snprintf(graph->info.paths, sizeof graph->info.paths, "%s", paths ? paths : "");
    snprintf(graph->info.relationships, sizeof graph->info.relationships, "%s",
             relationships ? relationships : "");
    gembed_status status = paths ? name_by_last_parts(&graph->names, paths, err) : GEMBED_OK;
    for (size_t i = 0; i < 2 && status == GEMBED_OK; i++)
        status = display_names_take(&graph->names, &input->reader.labels[i], err);
    return status == GEMBED_OK && options->names ? display_names_read(graph, options, input->monitor, err)
                                                 : status;
}

static gembed_status read_ontology(edge_input *input, gembed_error *err) {
    const gembed_read_options *options = input->options;
    const char *file = input->reader.table.text.bytes.name;
    if (options->bipartite || options->paths)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT, "%s: an OBO file does not go with %s", file,
                       options->paths ? "--paths" : "--bipartite");
    if (!options->directed && input->files > 1)
        return FAILURE(err, GEMBED_ERROR_ARGUMENT,
                       "%s: an OBO file is directed, and the files before it are not; pass --directed", file);
    input->options->directed = true;
    input->empty_cause = ": no term in use has a parent by is_a or --relationships";
    return read_obo_file(&input->reader, err);
}

/* A list of paths seldom passes for edges, and the reader's own message would be about something else. */
static gembed_status read_edges_unless_paths(edge_reader *reader, gembed_error *err) {
    table_reader *table = &reader->table;
    const char *paths = NULL;
    gembed_status status = reader->options->columns || reader->options->bipartite
                               ? GEMBED_OK
                               : paths_suspect(table, reader->options, &paths, err);
    const uint64_t line = paths ? table->sample->rows[0].line : 0;
    if (status == GEMBED_OK) status = read_edge_table(reader, err);
    if (paths && status == GEMBED_ERROR_INPUT &&
        (*paths == ' ' || (reader->edges.count == 0 && !*reader->doubt.cause)))
        return BAD_LINE(&table->text, line, err,
                        "this looks like a list of paths; pass --paths '%s' to read it, or --columns "
                        "SOURCE,TARGET if it holds edges",
                        paths);
    if (paths && status == GEMBED_OK && *paths == ' ')
        monitor_note(
            table->monitor,
            "warning: %s: read as edges, but looks like a list of paths; pass --paths '%s' if it is one",
            table->text.bytes.name, paths);
    return status;
}

static gembed_status read_table(edge_reader *reader, gembed_error *err) {
    static gembed_status (*const by_layout[])(edge_reader *, gembed_error *) = {
        [GEMBED_LAYOUT_EDGES] = read_edges_unless_paths,
        [GEMBED_LAYOUT_ADJACENCY] = read_neighbour_lists,
        [GEMBED_LAYOUT_MATRIX] = read_dense_matrix,
        [GEMBED_LAYOUT_TRANSPOSED] = read_transposed_edges};
    const gembed_read_options *options = reader->options;
    const bool has_paths =
        paths_option(options) && options->layout == GEMBED_LAYOUT_EDGES && !options->bipartite;
    const gembed_status status = is_matrix_file(&reader->table) ? read_matrix_file(reader, err)
                                 : has_paths                    ? read_paths_or_edges(reader, err)
                                                                : by_layout[options->layout](reader, err);
    return status == GEMBED_OK ? table_finish(&reader->table, err) : status;
}

static gembed_status read_triples(edge_input *input, bool is_rdf, gembed_error *err) {
    edge_reader *reader = &input->reader;
    if (is_other_rdf_file(&reader->table.text))
        return FAILURE(err, GEMBED_ERROR_INPUT,
                       "%s: this looks like Turtle or XML; convert it to N-Triples, as with "
                       "rapper or riot",
                       reader->table.text.bytes.name);
    if (is_rdf) input->empty_cause = ": every object is a literal";
    const gembed_status status = is_rdf ? read_ntriples(reader, err) : read_triple_table(reader, err);
    return status == GEMBED_OK ? table_finish(&reader->table, err) : status;
}

static gembed_status read_content(edge_input *input, bool *is_table, gembed_error *err) {
    edge_reader *reader = &input->reader;
    const bool is_ontology = is_obo_file(&reader->table.text), is_rdf = is_ntriples_file(&reader->table.text);
    *is_table = !is_ontology && !(is_rdf && reader->options->relations);
    if (is_ontology) return read_ontology(input, err);
    if (reader->options->relations) return read_triples(input, is_rdf, err);
    if (is_rdf && !reader->options->columns)
        monitor_note(input->monitor,
                     "warning: %s: this looks like N-Triples; pass --columns 1,3 for plain edges, or "
                     "--relations to keep their types",
                     reader->table.text.bytes.name);
    return read_table(reader, err);
}

static void take_account(edge_input *input, bool is_table) {
    const edge_reader *reader = &input->reader;
    const table_reader *table = &reader->table;
    input->comment_lines += table->comment_lines;
    if (table->comments_like_data > 0)
        input->empty_cause = ", only comments; pass --comment '' if names start with a comment mark";
    else if (table->header_reason != HEADER_NONE)
        input->empty_cause = " below the header; pass --no-header if that line is an edge";
    if (table->usual_count == 0 && is_table) return;
    if (!*input->account.text)
        input->account = reader->account;
    else if (strcmp(input->account.text, reader->account.text) != 0)
        monitor_note(input->monitor, "%s: %s", table->text.bytes.name, reader->account.text);
    const bool was_mixed = input->some_weighted && input->some_unweighted;
    *(reader->first_weighted_line ? &input->some_weighted : &input->some_unweighted) = true;
    if (!was_mixed && input->some_weighted && input->some_unweighted && reader->edges.weights)
        monitor_note(input->monitor,
                     "warning: %s: only some of the files have weights, so the others' edges weigh 1; pass "
                     "--unweighted to ignore them all",
                     table->text.bytes.name);
}

static gembed_status read_file(void *context, const char *path, gembed_error *err) {
    edge_input *input = context;
    edge_reader *reader = &input->reader;
    reader->doubt = (edge_doubt){.certain = false};
    reader->account = (summary){""};
    reader->first_weighted_line = reader->first_unweighted_line = 0;
    input->files++;
    const gembed_table *held = table_in_memory(input->options, path);
    gembed_read_options own = *input->options; /* a table in memory has its own */
    if (held) reader->options = &own;
    gembed_status status = table_open_input(&reader->table, path, &own, input->monitor, err);
    bool is_table = !held;
    if (status == GEMBED_OK)
        status = held ? read_memory_table(reader, held, err) : read_content(input, &is_table, err);
    reader->options = input->options;
    if (status == GEMBED_OK) take_account(input, is_table);
    table_close(&reader->table);
    return status;
}

/* A table in memory may have a folder's path for its title. */
static gembed_status read_path(edge_input *input, const char *path, gembed_error *err) {
    return table_in_memory(input->options, path) ? read_file(input, path, err)
                                                 : visit_parts(path, read_file, input, err);
}

static gembed_status read_files(edge_input *input, const char *path, gembed_error *err) {
    edge_reader *reader = &input->reader;
    const gembed_read_options *options = reader->options;
    reader->work = work_on(options->threads);
    reader->renames = options->integer_ids || (options->missing && *options->missing);
    input->empty_cause = "";
    gembed_status status = read_path(input, path, err);
    for (size_t i = 0; i < options->more_file_count && status == GEMBED_OK; i++)
        status = read_path(input, options->more_files[i], err);
    if (status != GEMBED_OK) return status;
    snprintf(input->label, sizeof input->label, "%s%s", strcmp(path, "-") == 0 ? "standard input" : path,
             options->more_file_count ? " and the rest" : "");
    summary_count(&input->account, input->files > 1 ? input->files : 0, "file", "joined");
    input->relations = reader->relations.count;
    status = check_relationships_found(reader, input->label, err);
    return status == GEMBED_OK ? resolve_names(reader, input->label, input->monitor, &input->account, err)
                               : status;
}

void edge_reader_close(edge_reader *reader) {
    table_close(&reader->table);
    name_table_free(&reader->names);
    name_table_free(&reader->relationships);
    name_table_free(&reader->relations);
    name_table_free(&reader->labels[0]);
    name_table_free(&reader->labels[1]);
    edge_list_free(&reader->edges);
    edge_list_free(&reader->kept);
    row_free(&reader->known.header);
    free(reader->known.text);
}

gembed_status graph_read_shard(comm *ranks, const char *path, const gembed_read_options *options,
                               const gembed_monitor *monitor, gembed_graph **graph, gembed_error *err) {
    *graph = NULL;
    gembed_read_options ours;
    edge_input input = {{.options = &ours}, &ours, .monitor = monitor};
    gembed_status status = import_options(&ours, options, err);
    const bool shared = ranks && ranks->place.size > 1;
    const bool whole = ours.closure || ours.relations;
    if (shared && !whole) input.reader.ranks = ranks;
    if (status == GEMBED_OK) status = read_files(&input, path, err);
    if (status == GEMBED_OK) status = build_graph(&input, graph, err);
    if (status == GEMBED_OK) status = name_nodes(&input, *graph, err);
    if (status == GEMBED_OK && shared && whole) shard_cut(ranks, *graph);
    if (status != GEMBED_OK) {
        gembed_graph_free(*graph);
        *graph = NULL;
    }
    edge_reader_close(&input.reader);
    return status;
}

gembed_status gembed_graph_read(const char *path, const gembed_read_options *options,
                                const gembed_monitor *monitor, gembed_graph **graph, gembed_error *err) {
    return graph_read_shard(NULL, path, options, monitor, graph, err);
}

gembed_status gembed_name_list_read_pairs(const char *path, const gembed_read_options *options,
                                          const gembed_monitor *monitor, gembed_name_list **list,
                                          gembed_error *err) {
    *list = NULL;
    gembed_read_options ours;
    edge_input input = {{.options = &ours}, &ours, .monitor = monitor};
    edge_reader *reader = &input.reader;
    gembed_status status = import_options(&ours, options, err);
    ours.unweighted = true;
    if (status == GEMBED_OK) status = read_files(&input, path, err);
    const gembed_graph_info as_listed = {.comment_lines = input.comment_lines};
    if (status == GEMBED_OK && reader->edges.count == 0) status = refuse_empty(&input, &as_listed, err);
    if (status == GEMBED_OK && !(*list = allocate(1, sizeof **list))) status = OUT_OF_MEMORY(err, "reading");
    if (status == GEMBED_OK) {
        report(&input, &as_listed);
        **list = (gembed_name_list){reader->names, reader->edges, true, reader->relations};
        reader->names = reader->relations = (name_table){0};
        reader->edges = (edge_list){0};
    }
    edge_reader_close(reader);
    return status;
}
