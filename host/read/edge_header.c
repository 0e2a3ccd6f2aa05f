#include "read/edge_header.h"

#include "text/number.h"

enum { INSPECTED_COLUMNS = 64 };

typedef struct {
    const char *source;
    const char *target;
    bool alone;    /* one of the two words makes a header likely without the other */
    bool everyday; /* often names of nodes, or of columns that hold times */
} role_words;

static const role_words roles[] = {
    {"source src", "target tgt trg dst dest destination", true, false},
    {"child hyponym", "parent hypernym", true, false},
    {"from", "to", false, false},
    {"origin", "dest destination", false, false},
    {"head", "tail", false, true},
    {"subject", "object", false, true},
    {"start", "end", false, true},
};

/* Words that add nothing to a role, and those that columns are numbered by, as in "protein1,protein2". */
static const char filler_words[] = "id ids node nodes vertex name key index idx label code";
static const char numbered_words[] = "id node vertex name user item gene protein word entity author person";

typedef enum { NO_MATCH, HOLDS_WORD, WORD_AND_FILLER, WORD_ALONE } match_strength;

typedef struct {
    size_t column;
    match_strength strength;
    column_name rest;
} role_match;

static role_match best_column(const table_row *row, const char *words, size_t excluded) {
    role_match best = {.column = NO_COLUMN};
    for (size_t column = 0; column < row->count && column < INSPECTED_COLUMNS; column++) {
        column_name name = split_words(row->fields[column]);
        column_name rest = words_without(&name, words);
        if (column == excluded || rest.count == name.count) continue;
        match_strength strength = rest.count == 0                                 ? WORD_ALONE
                                  : words_without(&rest, filler_words).count == 0 ? WORD_AND_FILLER
                                                                                  : HOLDS_WORD;
        if (strength > best.strength) best = (role_match){column, strength, rest};
    }
    return best;
}

/* Moves `match` to the column that has its role's word and the other's further words, if there is one. */
static bool match_like(const table_row *row, const char *words, const role_match *other, role_match *match) {
    for (size_t column = 0; column < row->count && column < INSPECTED_COLUMNS; column++) {
        const column_name name = split_words(row->fields[column]), rest = words_without(&name, words);
        if (column == other->column || rest.count == name.count || !same_words(&rest, &other->rest)) continue;
        *match = (role_match){column, other->strength, rest};
        return true;
    }
    return false;
}

static edge_header read_both_roles(const table_row *row, const role_words *role) {
    role_match source = best_column(row, role->source, NO_COLUMN);
    role_match target = best_column(row, role->target, source.column);
    /* One end's name and the other's id would make two nodes of each. */
    if (source.strength == WORD_AND_FILLER && target.strength == WORD_AND_FILLER &&
        !match_like(row, role->target, &source, &target))
        match_like(row, role->source, &target, &source);
    edge_header header = {WORDS_NONE, source.column, target.column};
    if (!source.strength || !target.strength) return header;
    bool bare = source.strength >= WORD_AND_FILLER && target.strength >= WORD_AND_FILLER;
    bool parallel = same_words(&source.rest, &target.rest);
    bool leading = source.column == first_named_column(row) || target.column == first_named_column(row);
    if (source.rest.has_digits || target.rest.has_digits)
        header.words = WORDS_ALIKE;
    else if (bare && !role->everyday)
        header.words = WORDS_SURE;
    else if (role->everyday ? bare && leading : role->alone || (parallel && (leading || row->count <= 3)))
        header.words = WORDS_LIKELY;
    return header;
}

/* "id1,id2", "Gene A,Gene B". */
static edge_header read_numbered_pair(const table_row *row) {
    edge_header header = {WORDS_NONE, NO_COLUMN, NO_COLUMN};
    size_t first = first_named_column(row);
    for (size_t column = first; column + 1 < row->count && column < INSPECTED_COLUMNS; column++) {
        column_name a = split_words(row->fields[column]);
        column_name b = split_words(row->fields[column + 1]);
        if (!holds_word(&a, numbered_words) || !holds_word(&b, numbered_words)) continue;
        column_name stem_a = words_without(&a, "1 a");
        column_name stem_b = words_without(&b, "2 b");
        if (stem_a.count + 1 == a.count && stem_b.count + 1 == b.count && same_words(&stem_a, &stem_b))
            return (edge_header){WORDS_LIKELY, column, column + 1};
        if (column == first) header.words = WORDS_ALIKE;
    }
    return header;
}

/* "Category,Parent Category", "id,name,parent_id", "drug,target". A "source" further right than that is more
 * often where the row came from. */
static edge_header read_one_role(const table_row *row, const char *words, bool is_source) {
    role_match match = best_column(row, words, NO_COLUMN);
    size_t first = first_named_column(row);
    if (!match.strength || match.column < first || row->count < 2) return (edge_header){WORDS_NONE, 0, 0};
    bool parent = names_a_parent(row->fields[match.column]);
    if (!parent && match.column > first + 1) return (edge_header){WORDS_NONE, 0, 0};
    size_t other = match.column == first ? first + 1 : first;
    column_name other_name = split_words(row->fields[other]);
    bool sure = match.strength >= WORD_AND_FILLER && other_name.count > 0 &&
                words_without(&other_name, filler_words).count == 0;
    for (size_t column = first; column < row->count && column < INSPECTED_COLUMNS; column++) {
        column_name name = split_words(row->fields[column]);
        if (name.count == 0 || !same_words(&name, &match.rest)) continue;
        other = column;
        sure = true;
        break;
    }
    header_words verdict = match.rest.has_digits ? WORDS_ALIKE : sure && parent ? WORDS_SURE : WORDS_LIKELY;
    return is_source ? (edge_header){verdict, match.column, other}
                     : (edge_header){verdict, other, match.column};
}

/* What pandas writes for a frame without column names: ",0,1". */
static edge_header read_pandas_default(const table_row *row) {
    bool matches = row->count >= 3 && row->fields[0].length == 0 && field_is_one_of(row->fields[1], "0") &&
                   field_is_one_of(row->fields[2], "1") && row->line == 1;
    return (edge_header){matches ? WORDS_SURE : WORDS_NONE, 1, 2};
}

static bool is_id(const column_name *name) {
    return name->count >= 2 && field_is_one_of(name->words[name->count - 1], filler_words);
}

/* "userId,movieId". The columns stay where they are guessed to be. */
static edge_header read_two_kinds(const table_row *row) {
    const size_t first = first_named_column(row);
    const table_field a = row_field(row, first), b = row_field(row, first + 1);
    const column_name words[] = {split_words(a), split_words(b)};
    const bool bare = words[0].count == 2 && words[1].count == 2 && is_id(&words[0]) && is_id(&words[1]);
    return (edge_header){bare && name_two_kinds(a, b) ? WORDS_LIKELY : WORDS_NONE, NO_COLUMN, NO_COLUMN};
}

static void keep_better(edge_header *best, edge_header other) {
    if (other.words > best->words) *best = other;
}

static bool has_number_beside(const table_row *row, const edge_header *header) {
    for (size_t column = 0; column < row->count && column < INSPECTED_COLUMNS; column++)
        if (column != header->source && column != header->target &&
            (number_form_of(row->fields[column], ' ') != NUMBER_NONE ||
             field_is_dictionary(row->fields[column])))
            return true;
    return false;
}

edge_header edge_header_read(const table_row *row) {
    const size_t role_count = sizeof roles / sizeof *roles;
    edge_header best = {WORDS_NONE, NO_COLUMN, NO_COLUMN};
    for (size_t i = 0; i < role_count; i++) keep_better(&best, read_both_roles(row, &roles[i]));
    keep_better(&best, read_numbered_pair(row));
    for (size_t i = 0; i < role_count && best.words < WORDS_LIKELY; i++) {
        if (!roles[i].alone) continue;
        keep_better(&best, read_one_role(row, roles[i].target, false));
        keep_better(&best, read_one_role(row, roles[i].source, true));
    }
    keep_better(&best, read_two_kinds(row));
    if (row->count == 3 && has_number_beside(row, &best))
        best.words = WORDS_NONE; /* "from to 12" is an edge */
    keep_better(&best, read_pandas_default(row));
    if (best.words < WORDS_LIKELY) best.source = best.target = NO_COLUMN;
    return best;
}

size_t named_weight_column(const table_row *header, size_t source, size_t target) {
    size_t found = NO_COLUMN;
    for (size_t column = 0; column < header->count; column++) {
        column_name name = split_words(header->fields[column]);
        if (column == source || column == target || !names_a_weight(header->fields[column])) continue;
        if (name.count == 1) return column;
        bool of_a_node = holds_word(&name, "source src target tgt dst from to child parent node");
        if (found == NO_COLUMN && !of_a_node) found = column;
    }
    return found;
}

bool names_a_weight(table_field name) {
    column_name words = split_words(name);
    return holds_word(&words, "weight weights");
}

bool names_the_row(table_field name) {
    const column_name words = split_words(name);
    return words.count > 0 &&
           words_without(&words, "id index idx key no number num uuid pk row rowid edge link record line")
                   .count == 0;
}

bool name_is_id(table_field name) {
    const column_name words = split_words(name);
    return is_id(&words);
}

bool names_share_a_word(table_field a, table_field b) {
    const column_name first = split_words(a), second = split_words(b);
    return first.count >= 2 && first.count == second.count &&
           (fields_match(first.words[0], second.words[0]) ||
            fields_match(first.words[first.count - 1], second.words[first.count - 1]));
}

bool name_two_ends(table_field a, table_field b) {
    const column_name first = split_words(a), second = split_words(b);
    return (is_id(&first) && is_id(&second) &&
            fields_match(first.words[first.count - 1], second.words[second.count - 1])) ||
           name_two_kinds(a, b);
}

/* No data can tell user 7 from film 7, so it takes the words. Those of one row may mean the same nodes. */
// NOLINTBEGIN(bugprone-suspicious-missing-comma)
static const char *const node_kinds[] = {"user userid uid customer member person people author actor student "
                                         "patient viewer reader buyer client visitor "
                                         "reviewer player employee account director",
                                         "item itemid iid movie movieid film product book isbn asin song "
                                         "track paper article page post document doc game app "
                                         "anime recipe video news question sku",
                                         "artist album",
                                         "playlist basket order session cart invoice transaction",
                                         "tag term word keyword topic genre category",
                                         "business venue place poi location store shop restaurant hotel",
                                         "course class school",
                                         "group team club company project repo",
                                         "gene protein",
                                         "drug compound chemical",
                                         "disease phenotype"};
// NOLINTEND(bugprone-suspicious-missing-comma)

enum { NO_KIND = sizeof node_kinds / sizeof *node_kinds };

static size_t kind_of(const column_name *name) {
    size_t kind = 0;
    while (kind < NO_KIND && !holds_word(name, node_kinds[kind])) kind++;
    return kind;
}

bool name_two_kinds(table_field a, table_field b) {
    const column_name first = split_words(a), second = split_words(b);
    const size_t kind = kind_of(&first), other = kind_of(&second);
    return kind != other && kind != NO_KIND && other != NO_KIND;
}

bool names_a_parent(table_field name) {
    column_name words = split_words(name);
    return holds_word(&words, "parent hypernym");
}

bool names_no_weight(table_field name) {
    column_name words = split_words(name);
    return holds_word(&words,
                      "id key index type kind label class relation time timestamp ts date datetime year");
}
