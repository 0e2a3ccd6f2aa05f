/* RDF in N-Triples, and in N-Quads without the graphs. An IRI is named by its text, and a blank node by its
 * label. A statement about a literal joins no two nodes, so it is skipped, but rdfs:label gives a display
 * name. */
#include <stdlib.h>
#include <unistr.h>

#include "base/error.h"
#include "data/display_names.h"
#include "read/edge_reader.h"

static const char LABEL[] = "http://www.w3.org/2000/01/rdf-schema#label";

typedef enum { NO_TERM, IRI, BLANK_NODE, LITERAL } term_kind;

typedef struct {
    term_kind kind;
    table_field text; /* with its escapes */
    bool is_english;
} rdf_term;

static char *skip_blanks(char *at) {
    return at + strspn(at, " \t");
}

static bool is_empty_line(const char *at) {
    return *at == '\n' || *at == '#';
}

static char *scan_literal(char *at, rdf_term *term) {
    char *end = at + 1;
    for (; *end != '"'; end += 1 + (*end == '\\' && end[1] != '\n'))
        if (*end == '\n') return at;
    *term = (rdf_term){LITERAL, {at + 1, (uint32_t)(end - at - 1), false}, false};
    at = end + 1;
    if (*at == '@') {
        term->is_english =
            field_is_one_of((table_field){at + 1, (uint32_t)strcspn(at + 1, "-. \t\n"), false}, "en");
        return at + strcspn(at, ".< \t\n");
    }
    end = strncmp(at, "^^<", 3) == 0 ? at + strcspn(at, ">\n") : at;
    return *end == '>' ? end + 1 : at;
}

/* Moves past a term, and the blanks after it. */
static rdf_term take_term(char **cursor) {
    char *at = *cursor;
    rdf_term term = {NO_TERM, {at, 0, false}, false};
    size_t length = strcspn(at, *at == '<' ? "> \t\n" : "<\" \t\n");
    if (*at == '<' && at[length] == '>' && length > 1) {
        term = (rdf_term){IRI, {at + 1, (uint32_t)length - 1, false}, false};
        at += length + 1;
    } else if (strncmp(at, "_:", 2) == 0 && length > 2) {
        while (at[length - 1] == '.') length--;
        term = (rdf_term){BLANK_NODE, {at, (uint32_t)length, false}, false};
        at += length;
    } else if (*at == '"') {
        at = scan_literal(at, &term);
    }
    *cursor = skip_blanks(at);
    return term;
}

static bool is_node(rdf_term term) {
    return term.kind == IRI || term.kind == BLANK_NODE;
}

static bool take_statement(char *at, rdf_term terms[3]) {
    for (size_t i = 0; i < 3; i++) terms[i] = take_term(&at);
    const bool ends = *at == '.' || (is_node(take_term(&at)) && *at == '.');
    return is_node(terms[0]) && terms[1].kind == IRI && terms[2].kind != NO_TERM && ends &&
           is_empty_line(skip_blanks(at + 1));
}

static char *first_statement(const text_source *text) {
    for (char *line = text->at; line < text->end; line = (char *)rawmemchr(line, '\n') + 1)
        if (!is_empty_line(skip_blanks(line_content(line)))) return skip_blanks(line_content(line));
    return NULL;
}

bool is_ntriples_file(const text_source *text) {
    char *line = first_statement(text);
    rdf_term terms[3];
    return line && take_statement(line, terms);
}

bool is_other_rdf_file(const text_source *text) {
    static const char *const starts[] = {"@prefix ", "@base ", "PREFIX ", "BASE <", "<?xml ", "<rdf:RDF"};
    const char *line = first_statement(text);
    for (size_t i = 0; line && i < sizeof starts / sizeof *starts; i++)
        if (strncmp(line, starts[i], strlen(starts[i])) == 0) return true;
    return false;
}

/* The character of the escape at `*at`, which moves past it; 0 if there is none. */
static ucs4_t take_escape(const char **at, bool in_literal) {
    static const char letters[] = "tbnrf\"'\\", meanings[] = "\t \n\r \"'\\";
    const char kind = (*at)[1], *letter = strchr(letters, kind);
    *at += 2;
    if (letter) return in_literal ? (ucs4_t)meanings[letter - letters] : 0;
    const size_t length = kind == 'u' ? 4 : 8;
    char digits[9] = "";
    if ((kind != 'u' && kind != 'U') || strspn(*at, "0123456789abcdefABCDEF") < length) return 0;
    memcpy(digits, *at, length);
    *at += length;
    return (ucs4_t)strtoul(digits, NULL, 16);
}

/* In place. False for an escape that names no character, or one that an IRI cannot hold. */
static bool unescape(rdf_term *term) {
    char *to = (char *)term->text.text;
    if (!memchr(to, '\\', term->text.length)) return true;
    for (const char *at = to, *end = at + term->text.length; at < end;) {
        if (*at != '\\') {
            *to++ = *at++;
            continue;
        }
        const ucs4_t character = take_escape(&at, term->kind == LITERAL);
        const int length = character >= (term->kind == LITERAL ? 1 : ' ') && at <= end
                               ? u8_uctomb((uint8_t *)to, character, (int)(at - to))
                               : -1;
        if (length < 0) return false;
        to += length;
    }
    term->text.length = (uint32_t)(to - term->text.text);
    return true;
}

/* The first label stands, unless a later one is in English. One that does not fit or decode is only a
 * literal. */
static gembed_status offer_label(edge_reader *reader, table_field node, rdf_term label, gembed_error *err) {
    if (!unescape(&label) || label.text.length > MAX_NAME_BYTES || node.length > MAX_NAME_BYTES)
        return GEMBED_OK;
    name_table *labels = &reader->labels[label.is_english];
    uint32_t number = 0;
    const gembed_status status = name_table_intern(labels, node.text, node.length, &number, err);
    if (status != GEMBED_OK || display_name_of(labels, number)) return status;
    return display_name_set(labels, number, label.text.text, label.text.length, err);
}

static gembed_status add_statement(edge_reader *reader, char *line, triple_batch *batch, uint64_t *literals,
                                   gembed_error *err) {
    const table_reader *table = &reader->table;
    rdf_term terms[3];
    if (!take_statement(line, terms))
        return BAD_LINE(
            &table->text, table->row.line, err,
            "expected a subject, a predicate, an object and a full stop, as in \"<a> <b> <c> .\"; convert "
            "Turtle to N-Triples first");
    if (!unescape(&terms[0]) || !unescape(&terms[1]) || (is_node(terms[2]) && !unescape(&terms[2])))
        return BAD_LINE(&table->text, table->row.line, err,
                        "a backslash in an IRI must start \\uXXXX or \\UXXXXXXXX for a visible character");
    if (is_node(terms[2]))
        return triple_batch_add(reader, batch, (table_field[]){terms[0].text, terms[1].text, terms[2].text},
                                err);
    ++*literals;
    return fields_equal(terms[1].text, text_field(LABEL)) ? offer_label(reader, terms[0].text, terms[2], err)
                                                          : GEMBED_OK;
}

gembed_status read_ntriples(edge_reader *reader, gembed_error *err) {
    text_source *text = &reader->table.text;
    triple_batch batch = {0};
    uint64_t literals = 0;
    gembed_status status = GEMBED_OK;
    while (status == GEMBED_OK && (text->at < text->end || !text->finished)) {
        if (text->at == text->end) {
            status = text_source_extend(text, err);
            continue;
        }
        char *line = skip_blanks(line_content(text->at));
        text->at = (char *)rawmemchr(line, '\n') + 1;
        reader->table.row.line = text->line++;
        reader->table.comment_lines += *line == '#';
        if (!is_empty_line(line)) status = add_statement(reader, line, &batch, &literals, err);
    }
    if (status == GEMBED_OK) status = triple_batch_flush(reader, &batch, err);
    edge_batch_free(&batch.ends);
    summary_add(&reader->account, "N-Triples");
    summary_count(&reader->account, literals, "statement", "with a literal skipped");
    return status;
}
