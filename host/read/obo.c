#include "read/obo.h"

#include <stdlib.h>

#include "base/ascii.h"
#include "base/error.h"
#include "base/memory.h"
#include "data/display_names.h"
#include "text/table_sample.h"

static const char BLANKS[] = " \t";
static const char TAG_BYTES[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-";

static char *skip_blanks(char *at) {
    return at + strspn(at, BLANKS);
}

static bool ends_line(const char *at) {
    at += strspn(at, BLANKS);
    return *at == '\n' || *at == '!';
}

static bool starts_stanza(const char *line, const char *heading) {
    return strncmp(line, heading, strlen(heading)) == 0 && ends_line(line + strlen(heading));
}

bool is_obo_file(const text_source *text) {
    for (char *line = text->at; line < text->end; line = (char *)rawmemchr(line, '\n') + 1) {
        line = skip_blanks(line_content(line));
        if (strncmp(line, "format-version:", strlen("format-version:")) == 0 ||
            starts_stanza(line, "[Term]") || starts_stanza(line, "[Typedef]") ||
            starts_stanza(line, "[Instance]"))
            return true;
        if (!ends_line(line) && *line != '#' &&
            !(ascii_is_lower(*line) && line[strspn(line, TAG_BYTES)] == ':'))
            return false;
    }
    return false;
}

bool take_relationship(const char **list, table_field *item) {
    if (!*list) return false;
    *list += strspn(*list, ", ");
    *item = (table_field){*list, (uint32_t)strcspn(*list, ", "), false};
    *list += item->length;
    return item->length > 0;
}

bool wants_relationship(const ontology *self, table_field relationship) {
    const char *list = self->wanted;
    if (self->typed && (!list || !*list || field_is_one_of(relationship, "is_a"))) return true;
    for (table_field item; take_relationship(&list, &item);)
        if (fields_equal(item, relationship)) return true;
    return false;
}

typedef enum { IN_HEADER, IN_OTHER_STANZA, BEFORE_ID, IN_TERM } obo_place;

typedef struct {
    ontology *result;
    text_source *text;
    gembed_error *err;
    obo_place place;
    uint32_t term;
    uint64_t line, stanza_line;
} parser;

/* As in {source="x"}. The names of chemicals have braces too, with no such key in them. */
static bool starts_modifier(char *at) {
    if (*at != '{') return false;
    at = skip_blanks(at + 1);
    at += strcspn(at, "={}[](), \t\n");
    return *skip_blanks(at) == '=';
}

/* An id ends at a blank, and a name at a comment or a modifier that follows one. Unescapes it in place. */
static table_field take_value(char **cursor, bool is_id) {
    char *const start = skip_blanks(*cursor), *at = start, *to = start, *end = start;
    for (bool after_blank = true; *at != '\n'; at++) {
        if (is_id ? strchr(" \t!{", *at) != NULL : after_blank && (*at == '!' || starts_modifier(at))) break;
        after_blank = *at == ' ' || *at == '\t';
        const bool escaped = *at == '\\';
        at += escaped;
        if (*at == '\n') continue;
        *to++ = escaped && strchr("ntW", *at) ? ' ' : *at;
        if (to[-1] != ' ' && to[-1] != '\t') end = to;
    }
    *cursor = at;
    return (table_field){start, (uint32_t)(end - start), false};
}

static gembed_status check_length(const parser *self, table_field value) {
    if (value.length <= MAX_NAME_BYTES) return GEMBED_OK;
    return BAD_LINE(self->text, self->line, self->err, "\"%.*s...\" is longer than the limit of 4,096 bytes",
                    SHOW_FIELD(value));
}

static gembed_status intern_term(const parser *self, table_field id, uint32_t *term) {
    ontology *result = self->result;
    const uint32_t known = result->terms.count;
    if (known == MAX_NODES)
        return BAD_LINE(self->text, self->line, self->err, "more than the limit of 2,147,483,647 nodes");
    if (known == result->state_capacity) {
        uint8_t *states = reallocate(result->states, (size_t)known + 1, 2);
        if (!states) return OUT_OF_MEMORY(self->err, "the terms");
        result->states = states;
        result->state_capacity = 2 * ((size_t)known + 1);
    }
    result->states[known] = TERM_UNDECLARED;
    return name_table_intern(&result->terms, id.text, id.length, term, self->err);
}

/* The id that is the rest of a line. */
static gembed_status take_term(const parser *self, table_field tag, char *at, uint32_t *term) {
    const table_field id = take_value(&at, true);
    if (id.length == 0 || memchr(id.text, '\t', id.length) || !(ends_line(at) || *skip_blanks(at) == '{'))
        return BAD_LINE(
            self->text, self->line, self->err,
            "expected one id after \"%.*s\"; a comment starts with !, and \\W is a space in an id",
            SHOW_FIELD(tag));
    const gembed_status status = check_length(self, id);
    return status == GEMBED_OK ? intern_term(self, id, term) : status;
}

static gembed_status add_parent(const parser *self, table_field tag, char *at) {
    ontology *result = self->result;
    uint32_t parent = 0, kind = 0;
    gembed_status status = take_term(self, tag, at, &parent);
    if (status != GEMBED_OK) return status;
    if (!result->typed) return edge_list_add(&result->edges, self->term, parent, self->err);
    status = name_table_intern(&result->relationships, tag.text, tag.length, &kind, self->err);
    return status == GEMBED_OK
               ? edge_list_add_triple(&result->edges, (edge_ends){self->term, parent}, kind, self->err)
               : status;
}

static gembed_status add_relationship(const parser *self, char *at) {
    const table_field kind = take_value(&at, true);
    uint32_t number = 0;
    gembed_status status = check_length(self, kind);
    if (status != GEMBED_OK || kind.length == 0) return status;
    status = name_table_intern(&self->result->relationships, kind.text, kind.length, &number, self->err);
    return status == GEMBED_OK && wants_relationship(self->result, kind) ? add_parent(self, kind, at)
                                                                         : status;
}

static gembed_status set_name(const parser *self, char *at) {
    const table_field name = take_value(&at, false);
    const gembed_status status = check_length(self, name);
    if (status != GEMBED_OK || display_name_of(&self->result->terms, self->term)) return status;
    return display_name_set(&self->result->terms, self->term, name.text, name.length, self->err);
}

static gembed_status set_obsolete(const parser *self, char *at) {
    const table_field value = take_value(&at, true);
    if (!field_is_one_of(value, "true false"))
        return BAD_LINE(self->text, self->line, self->err,
                        "is_obsolete is \"%.*s\", and must be true or false", SHOW_FIELD(value));
    if (field_is_one_of(value, "true")) self->result->states[self->term] = TERM_OBSOLETE;
    return GEMBED_OK;
}

static gembed_status refuse_missing_id(const parser *self) {
    return BAD_LINE(self->text, self->stanza_line, self->err, "this [Term] does not start with its id");
}

/* Several stanzas may describe one term. */
static gembed_status start_term(parser *self, table_field tag, char *at) {
    if (!field_is_one_of(tag, "id")) return refuse_missing_id(self);
    const gembed_status status = take_term(self, tag, at, &self->term);
    if (status == GEMBED_OK && self->result->states[self->term] == TERM_UNDECLARED)
        self->result->states[self->term] = TERM_LIVE;
    self->place = IN_TERM;
    return status;
}

static gembed_status take_clause(parser *self, char *line) {
    table_field tag = {line, (uint32_t)strcspn(line, ":\n"), false};
    char *value = line + tag.length + 1;
    if (line[tag.length] != ':')
        return BAD_LINE(self->text, self->line, self->err,
                        "expected a tag, a colon and a value, as in \"is_a: X:1\", and got \"%.*s\"",
                        SHOW_FIELD(tag));
    while (tag.length > 0 && strchr(BLANKS, line[tag.length - 1])) tag.length--;
    if (self->place == BEFORE_ID) return start_term(self, tag, value);
    if (field_is_one_of(tag, "id"))
        return BAD_LINE(self->text, self->line, self->err, "a second id in one stanza; put [Term] above it");
    if (field_is_one_of(tag, "is_a")) return add_parent(self, text_field("is_a"), value);
    if (field_is_one_of(tag, "relationship")) return add_relationship(self, value);
    if (field_is_one_of(tag, "name")) return set_name(self, value);
    return field_is_one_of(tag, "is_obsolete") ? set_obsolete(self, value) : GEMBED_OK;
}

static gembed_status take_line(parser *self, char *line) {
    if (ends_line(line) || *line == '#') return GEMBED_OK;
    if (*line == '[' && line[1 + strspn(line + 1, TAG_BYTES)] == ']') {
        if (self->place == BEFORE_ID) return refuse_missing_id(self);
        const table_field heading = {line + 1, (uint32_t)strspn(line + 1, TAG_BYTES), false};
        self->place = field_is_one_of(heading, "term") ? BEFORE_ID : IN_OTHER_STANZA;
        self->stanza_line = self->line;
        return GEMBED_OK;
    }
    return self->place == BEFORE_ID || self->place == IN_TERM ? take_clause(self, line) : GEMBED_OK;
}

static bool is_continued(const char *start, const char *line_break) {
    const char *at = line_break;
    while (at > start && at[-1] == '\\') at--;
    return (line_break - at) % 2 == 1;
}

/* Moves past a line, and those that a backslash joins to it. `*line` is NULL at the end. */
static gembed_status next_line(parser *self, char **line) {
    text_source *text = self->text;
    self->line = text->line;
    *line = NULL;
    for (size_t length = 0;;) {
        if (length > MAX_LINE_BYTES)
            return BAD_LINE(text, self->line, self->err, "the line is longer than the limit of 16 MiB");
        const gembed_status status =
            text->at + length == text->end ? text_source_extend(text, self->err) : GEMBED_OK;
        if (status != GEMBED_OK || text->at == text->end) return status;
        if (text->at + length == text->end)
            return BAD_LINE(text, self->line, self->err, "a backslash continues the line, but the file ends");
        const char *line_break = rawmemchr(text->at + length, '\n');
        length = (size_t)(line_break + 1 - text->at);
        text->line++;
        char *start = skip_blanks(line_content(text->at));
        if (*start != '!' && is_continued(text->at, line_break)) continue;
        *line = start;
        text->at += length;
        return GEMBED_OK;
    }
}

gembed_status ontology_read(ontology *self, text_source *text, gembed_error *err) {
    parser reading = {self, text, err, .place = IN_HEADER};
    char *line = NULL;
    gembed_status status = GEMBED_OK;
    do {
        status = next_line(&reading, &line);
        if (line) status = take_line(&reading, line);
    } while (line && status == GEMBED_OK);
    if (status == GEMBED_OK && reading.place == BEFORE_ID) return refuse_missing_id(&reading);
    if (status == GEMBED_OK && self->terms.count == 0)
        return FAILURE(err, GEMBED_ERROR_INPUT, "%s: an OBO file with no [Term]", text->bytes.name);
    return status;
}

void ontology_free(ontology *self) {
    name_table_free(&self->terms);
    name_table_free(&self->relationships);
    edge_list_free(&self->edges);
    free(self->states);
}
