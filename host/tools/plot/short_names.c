/* The names that are written beside the dots: short, with their informative part, and all different. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "tools/plot/markup.h"

/* In ems. A name of two lines shows its whole, or else its start and a later part. */
enum { NAME_WIDTH = 30, START_WIDTH = 10, QUALIFIER_WIDTH = 14 };

enum { ROUNDS = 8, SAMPLED_NAMES = 1000, NAME_BYTES = 5 * MAX_NAME_BYTES };

#define ELLIPSIS "\u2026"

const char *scene_full_name(const scene *picture, uint32_t node) {
    const char *shown = gembed_model_display_name(picture->model, node);
    return shown ? shown : name_table_name(&picture->model->names, node);
}

/* The start of the step that ends at `end`. */
static const char *step_before(const char *path, const char *end, const char *separator) {
    const char *start = path;
    for (const char *at = path; separator && (at = strstr(at, separator)) && at + strlen(separator) < end;)
        start = at += strlen(separator);
    return start;
}

/* Names are paths if most of them are another node's name and one more step. */
static const char *find_separator(const scene *picture) {
    static const char *const separators[] = {" > ",  " / ", " | ",  " \u00bb ", " \u203a ", " \u2192 ",
                                             " -> ", " - ", " :: ", "::",       "; ",       ">",
                                             "/",    "|",   "\\",   ";",        ":"};
    const name_table *names = &picture->model->names;
    for (size_t i = 0; i < sizeof separators / sizeof *separators; i++) {
        uint32_t tried = 0, paths = 0;
        for (uint32_t node = 0; node < names->count; node += names->count / SAMPLED_NAMES + 1, tried++) {
            const char *name = name_table_name(names, node);
            const size_t before = (size_t)(step_before(name, name + strlen(name), separators[i]) - name);
            paths += before && name_table_find(names, name, before - strlen(separators[i])) >= 0;
        }
        if (2 * paths >= tried) return separators[i];
    }
    return NULL;
}

/* What a name shows beyond the usual, to differ from others. */
typedef struct {
    uint32_t focus;    /* this byte of its last step */
    uint32_t steps_up; /* the step of its path that is this far above the last */
    bool id;
    bool number;
} detail;

/* A path says more than a display name that only repeats its last step. */
static const char *text_of(const scene *picture, uint32_t node, const char **last_step) {
    const char *id = name_table_name(&picture->model->names, node), *name = scene_full_name(picture, node);
    *last_step = step_before(id, id + strlen(id), picture->path_separator);
    if (strcmp(name, id) == 0 || strcmp(name, *last_step) == 0) return id;
    return *last_step = name;
}

typedef struct {
    char text[NAME_BYTES];
    size_t length;
} draft;

static void add(draft *name, const char *text, size_t length) {
    memcpy(name->text + name->length, text, length);
    name->length += length;
}

static void add_text(draft *name, const char *text) {
    add(name, text, strlen(text));
}

static void add_excerpt(draft *name, excerpt part) {
    add(name, part.text, part.length);
    if (part.cut) add_text(name, ELLIPSIS);
}

/* Cuts fall between words, where a space is near. */
enum { NEAR_BYTES = 12 };

static const char *word_start(const char *text, const char *at) {
    for (const char *start = at; start > text && at - start < NEAR_BYTES; start--)
        if (start[-1] == ' ') return start;
    while (at > text && (*at & 0xc0) == 0x80) at--;
    return at;
}

static void add_shortened(draft *name, const char *text, size_t length, size_t focus) {
    if (!excerpt_of(text, length, NAME_WIDTH).cut) {
        add(name, text, length);
        return;
    }
    const char *start_end = word_start(text, text + excerpt_of(text, length, START_WIDTH).length);
    const char *end = text + length, *rest = ending_of(text, length, NAME_WIDTH - START_WIDTH).text;
    if (text + focus >= start_end && text + focus < rest + NEAR_BYTES && focus < length) {
        rest = word_start(start_end, text + focus);
    } else {
        const char *space =
            memchr(rest - 1, ' ', end - rest < NEAR_BYTES ? (size_t)(end - rest) : NEAR_BYTES);
        if (space) rest = space + 1;
    }
    add(name, text, (size_t)(start_end - text));
    if (rest > start_end) add_text(name, rest[-1] == ' ' ? ELLIPSIS " " : ELLIPSIS);
    add_excerpt(name, excerpt_of(rest, (size_t)(end - rest), NAME_WIDTH - START_WIDTH));
}

/* The step that lies `up` above the last, or NULL. */
static const char *step_above(const char *path, const char *step, const char *separator, uint32_t up,
                              size_t *length) {
    for (; up > 0; up--) {
        if (step == path) return NULL;
        const char *end = step - strlen(separator);
        step = step_before(path, end, separator);
        *length = (size_t)(end - step);
    }
    return step;
}

static void compose(const scene *picture, uint32_t node, detail shown, draft *name) {
    const char *last = NULL, *text = text_of(picture, node, &last), *separator = picture->path_separator;
    name->length = 0;
    /* The highest step that is needed, and then the parent. */
    for (uint32_t up = shown.steps_up; up > 0; up = up > 1) {
        size_t length = 0;
        const char *step = step_above(text, last, separator, up, &length);
        add_excerpt(name, excerpt_of(step, length, QUALIFIER_WIDTH));
        add_text(name, separator);
        if (up > 2) add_text(name, ELLIPSIS), add_text(name, separator);
    }
    add_shortened(name, last, strlen(last), shown.focus);
    if (shown.id) {
        const char *id = name_table_name(&picture->model->names, node);
        const excerpt end = ending_of(id, strlen(id), QUALIFIER_WIDTH);
        add_text(name, end.text == id ? " (" : " (" ELLIPSIS);
        add_excerpt(name, end);
        add_text(name, ")");
    }
    if (shown.number) name->length += (size_t)sprintf(name->text + name->length, " #%" PRIu32, node + 1);
}

static void tell_apart(const scene *picture, uint32_t node, uint32_t rival, detail *shown) {
    const char *last = NULL, *text = text_of(picture, node, &last), *other = NULL;
    text_of(picture, rival, &other);
    size_t same = 0, length = 0;
    while (last[same] && last[same] == other[same]) same++;
    if (last[same] != other[same] && same > shown->focus)
        shown->focus = (uint32_t)same;
    else if (step_above(text, last, picture->path_separator, shown->steps_up + 1, &length))
        shown->steps_up++;
    else
        shown->id = text != name_table_name(&picture->model->names, node);
}

static gembed_status compose_all(scene *picture, const detail *details, gembed_error *err) {
    name_table_free(&picture->short_names);
    picture->short_names = (name_table){0};
    gembed_status status = GEMBED_OK;
    for (uint32_t i = 0; i < picture->dot_count && status == GEMBED_OK; i++) {
        draft name;
        compose(picture, picture->dots[i].node, details[i], &name);
        status = name_table_intern(&picture->short_names, name.text, name.length,
                                   &picture->dots[i].short_name, err);
    }
    return status;
}

/* `holders` takes the first and the last dot that have each short name. */
static void refine(const scene *picture, bool last_round, uint32_t (*holders)[2], detail *details) {
    const dot *dots = picture->dots;
    for (uint32_t i = picture->dot_count; i-- > 0;) holders[dots[i].short_name][0] = i;
    for (uint32_t i = 0; i < picture->dot_count; i++) holders[dots[i].short_name][1] = i;
    for (uint32_t i = 0; i < picture->dot_count; i++) {
        const uint32_t *ends = holders[dots[i].short_name], rival = ends[ends[0] == i];
        if (rival == i) continue;
        if (last_round)
            details[i].number = true;
        else
            tell_apart(picture, dots[i].node, dots[rival].node, &details[i]);
    }
}

gembed_status scene_shorten_names(scene *picture, gembed_error *err) {
    picture->path_separator = find_separator(picture);
    detail *details = allocate_zeroed(picture->dot_count, sizeof *details);
    uint32_t(*holders)[2] = allocate(picture->dot_count, sizeof *holders);
    gembed_status status =
        details && holders ? compose_all(picture, details, err) : OUT_OF_MEMORY(err, "the picture's names");
    for (int round = 1;
         round <= ROUNDS && status == GEMBED_OK && picture->short_names.count < picture->dot_count; round++) {
        refine(picture, round == ROUNDS, holders, details);
        status = compose_all(picture, details, err);
    }
    free(details);
    free(holders);
    return status;
}
