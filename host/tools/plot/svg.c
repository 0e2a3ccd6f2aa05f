/* The still picture: a title, the square with the model, the legend and the caption, on a white card that
 * reads the same on light and dark pages. */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/error.h"
#include "base/memory.h"
#include "tools/plot/caption.h"
#include "tools/plot/markup.h"
#include "tools/plot/scene.h"

/* Where things go in an SVG picture's square, in pixels from its top left corner. */

enum { SQUARE_SIZE = 800, SQUARE_CENTRE = 400, DISK_RADIUS = 380, NAME_FONT_SIZE = 13 };

typedef struct {
    double x, y, radius;
} spot;

typedef struct {
    double left, top, right, bottom;
} box;

typedef struct {
    name_lines name;
    box room;
    spot owner;
    bool bold;
    int side; /* -1, 0 or 1: it lies left of its dot, in line with it, or right of it */
} name_tag;

enum { NAME_LINE_HEIGHT = 16, TRIES_PER_NAME = 20 };

static spot spot_of(const scene *picture, uint32_t dot_number) {
    const dot *each = &picture->dots[dot_number];
    double scale = DISK_RADIUS;
    const double norm = hypot(each->x, each->y);
    if (scene_is_hyperbolic(picture) && norm > 0)
        scale *= tanh(picture->options.depth_scale * each->depth / 2) / norm;
    const double smallest = fmax(0.7, fmin(4, 22 / cbrt(picture->dot_count)));
    const double share = each->degree ? (double)each->degree / picture->dots[0].degree : 0;
    return (spot){SQUARE_CENTRE + scale * each->x, SQUARE_CENTRE - scale * each->y,
                  smallest + 4 * sqrt(share)};
}

static bool overlap(box a, box b) {
    return a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
}

static box box_round(spot at) {
    return (box){at.x - at.radius, at.y - at.radius, at.x + at.radius, at.y + at.radius};
}

/* Next to a name of two lines, another would read as a part of it. */
static box margin_of(const name_tag *tag) {
    const double margin = 5 * (tag->name.count - 1);
    return (box){tag->room.left - margin, tag->room.top - margin, tag->room.right + margin,
                 tag->room.bottom + margin};
}

static bool is_free(box room, const name_tag *tags, uint32_t count) {
    if (room.left < 2 || room.top < 0 || room.right > SQUARE_SIZE - 2 || room.bottom > SQUARE_SIZE)
        return false;
    for (uint32_t i = 0; i < count; i++)
        if (overlap(room, margin_of(&tags[i])) || overlap(room, box_round(tags[i].owner))) return false;
    return true;
}

static box room_beside(const name_tag *tag, int side, int rise) {
    const double half_width = NAME_FONT_SIZE * (tag->bold ? 1.05 : 1) * tag->name.width / 2 + 1,
                 half_height = NAME_FONT_SIZE * 0.62 + (tag->name.count - 1) * NAME_LINE_HEIGHT / 2.0;
    const double gap = side && rise ? tag->owner.radius * M_SQRT1_2 : tag->owner.radius + 1.5;
    const double x = tag->owner.x + side * (gap + half_width), y = tag->owner.y - rise * (gap + half_height);
    return (box){x - half_width, y - half_height, x + half_width, y + half_height};
}

/* Of the eight places round the dot, takes the free one that hides the fewest of the next main nodes. */
static bool find_room(const scene *picture, uint32_t owner, name_tag *tags, uint32_t count) {
    static const int places[][2] = {{1, 0}, {-1, 0}, {0, 1}, {0, -1}, {1, 1}, {-1, 1}, {1, -1}, {-1, -1}};
    enum { PLACES = sizeof places / sizeof *places, LOOK_AHEAD = 200 };
    name_tag *tag = &tags[count];
    for (uint32_t i = 0; i < count; i++)
        if (overlap(box_round(tag->owner), tags[i].room)) return false;
    double min = HUGE_VAL;
    for (int i = 0; i < PLACES; i++) {
        const box room = room_beside(tag, places[i][0], places[i][1]);
        if (!is_free(room, tags, count)) continue;
        double hidden = 0;
        for (uint32_t next = owner + 1; next < picture->dot_count && next <= owner + LOOK_AHEAD; next++)
            hidden += overlap(room, box_round(spot_of(picture, next))) *
                      (picture->dots[next].heads_branch ? 1 : 1.0 / next);
        /* A hierarchy has most room toward its root. */
        if (picture->branch_source != BRANCHES_NONE)
            hidden +=
                1e-6 * hypot(room.left + room.right - SQUARE_SIZE, room.top + room.bottom - SQUARE_SIZE);
        if (hidden < min) min = hidden, tag->room = room, tag->side = places[i][0];
    }
    return isfinite(min);
}

/* The top of a hierarchy, and the heads of its coloured branches. */
static bool is_named_first(const scene *picture, uint32_t dot_number) {
    const dot *each = &picture->dots[dot_number];
    return each->heads_branch ||
           (picture->coloured_by_branch && each->colour == COLOUR_OTHER && dot_number < 3);
}

/* Names the main nodes, passing over those with no room. `tags` holds `max_names`. Returns how many. */
static uint32_t place_names(const scene *picture, name_tag *tags) {
    const uint32_t wanted = (uint32_t)picture->options.max_names;
    uint32_t count = 0;
    for (int heads = 1; heads >= 0; heads--)
        for (uint32_t i = 0; count < wanted && i < picture->dot_count && i < TRIES_PER_NAME * wanted; i++) {
            if (is_named_first(picture, i) != heads) continue;
            tags[count] = (name_tag){.name = lines_of(scene_short_name(picture, i)),
                                     .owner = spot_of(picture, i),
                                     .bold = picture->dots[i].heads_branch};
            tags[count].owner.radius = fmax(tags[count].owner.radius, 2.2);
            count += find_room(picture, i, tags, count);
        }
    return count;
}

enum {
    MARGIN = 20,
    TEXT_WIDTH = SQUARE_SIZE - 2 * MARGIN,
    TITLE_FONT_SIZE = 20,
    TITLE_HEIGHT = 36,
    LEGEND_COLUMNS = 3,
    LEGEND_FONT_SIZE = 14,
    LEGEND_ROW_HEIGHT = 21,
    CAPTION_FONT_SIZE = 13,
    CAPTION_ROW_HEIGHT = 18,
    MAX_DOTS_WITH_TOOLTIPS = 2000
};

static excerpt fitted(const char *text, double pixels, double font_size) {
    return excerpt_of(text, strlen(text), pixels / font_size);
}

/* The signed radius of the circle through two spots that meets the rim at right angles. That circle also
 * passes through a's inverse in the rim, and the law of sines gives the rest. */
static double geodesic_radius(spot a, spot b) {
    const double ax = (a.x - SQUARE_CENTRE) / DISK_RADIUS, ay = (a.y - SQUARE_CENTRE) / DISK_RADIUS;
    const double bx = (b.x - SQUARE_CENTRE) / DISK_RADIUS, by = (b.y - SQUARE_CENTRE) / DISK_RADIUS;
    const double cross = ax * by - ay * bx;
    if (cross == 0) return HUGE_VAL;
    return hypot(a.x - b.x, a.y - b.y) * hypot(1 - ax * bx - ay * by, cross) / (2 * cross);
}

static void write_edge(const scene *picture, dot_pair edge, markup *out) {
    const spot a = spot_of(picture, edge.source), b = spot_of(picture, edge.target);
    const double chord = hypot(a.x - b.x, a.y - b.y);
    const double radius = scene_is_line(picture)         ? 0.6 * (a.x - b.x)
                          : scene_is_hyperbolic(picture) ? geodesic_radius(a, b)
                                                         : HUGE_VAL;
    markup_print(out, "<path d=\"M%.1f %.1f", a.x, a.y);
    /* An arc rises chord^2 / 8r from its chord. Under a twentieth of a pixel it is a line. */
    if (chord * chord > 0.4 * fabs(radius))
        markup_print(out, "A%.1f %.1f 0 0 %d ", fabs(radius), fabs(radius), radius < 0);
    else
        markup_print(out, "L");
    markup_print(out, "%.1f %.1f\"", b.x, b.y);
    const double width = limb_width(picture, edge);
    if (width > 0) markup_print(out, " stroke-width=\"%.1f\" stroke-opacity=\"0.6\"", width);
    markup_print(out, "/>\n");
}

static void write_edge_group(const scene *picture, bool faint, const char *attributes, markup *out) {
    for (uint32_t colour = COLOUR_NONE + 1; colour-- > 0;) {
        markup_print(out, "<g stroke=\"%s\"%s>\n", palette[colour], attributes);
        for (const dot_pair *edge = picture->edges; edge < picture->edges + picture->edge_count; edge++)
            if (edge_colour(picture, *edge) == colour && (edge->kind != EDGE_MAIN) == faint)
                write_edge(picture, *edge, out);
        markup_print(out, "</g>\n");
    }
}

static void write_edges(const scene *picture, markup *out) {
    if (picture->edge_count == 0) return;
    const double strength = fmin(1, 8 / cbrt(picture->edge_count)), opacity = 0.1 + 0.4 * strength;
    markup_print(out, "<g id=\"edges\" fill=\"none\" stroke-width=\"%.2f\" stroke-opacity=\"%.2f\">\n",
                 0.2 + 0.8 * strength, opacity);
    char fainter[sizeof " stroke-opacity=\"0.000\""];
    snprintf(fainter, sizeof fainter, " stroke-opacity=\"%.3f\"", fmin(1, opacity * strength / 2));
    if (picture->branches_cross || picture->options.implied_edges)
        write_edge_group(picture, true, fainter, out);
    write_edge_group(picture, false, "", out);
    markup_print(out, "</g>\n");
}

static void write_dots(const scene *picture, markup *out) {
    markup_print(out, "<g id=\"nodes\" stroke=\"#fff\" stroke-width=\"%.1f\">\n",
                 picture->dot_count <= MAX_DOTS_WITH_TOOLTIPS ? 0.5 : 0);
    for (uint32_t i = picture->dot_count; i-- > 0;) {
        const spot at = spot_of(picture, i);
        markup_print(out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%.1f\" fill=\"%s\"", at.x, at.y, at.radius,
                     palette[picture->dots[i].colour]);
        if (picture->dot_count > MAX_DOTS_WITH_TOOLTIPS) {
            markup_print(out, "/>\n");
            continue;
        }
        markup_print(out, "><title>");
        const char *name = scene_full_name(picture, picture->dots[i].node),
                   *id = name_table_name(&picture->model->names, picture->dots[i].node);
        markup_text(out, fitted(name, HUGE_VAL, 1));
        if (strcmp(name, id) != 0) {
            markup_print(out, "\n");
            markup_text(out, fitted(id, HUGE_VAL, 1));
        }
        markup_print(out, "</title></circle>\n");
    }
    markup_print(out, "</g>\n");
}

/* A name is anchored on its dot's side, so that it stays next to it in any font. */
static void write_names(const name_tag *tags, uint32_t count, const char *attributes, markup *out) {
    static const char *const anchors[] = {"end", "middle", "start"};
    markup_print(out, "<g %s font-size=\"%d\">\n", attributes, NAME_FONT_SIZE);
    for (const name_tag *tag = tags; tag < tags + count; tag++) {
        const double inner_width = tag->room.right - tag->room.left - 2;
        for (int line = 0; line < tag->name.count; line++) {
            markup_print(out, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\"%s>",
                         (tag->room.left + tag->room.right - tag->side * inner_width) / 2,
                         tag->room.top + 0.96 * NAME_FONT_SIZE + line * NAME_LINE_HEIGHT,
                         anchors[tag->side + 1], tag->bold ? " font-weight=\"bold\"" : "");
            markup_text(out, tag->name.lines[line]);
            markup_print(out, "</text>\n");
        }
    }
    markup_print(out, "</g>\n");
}

/* In a crowd, an outline tells which dot a name belongs to. */
static void write_named_dots(const name_tag *tags, uint32_t count, markup *out) {
    markup_print(out, "<g fill=\"none\" stroke=\"#1f2328\" stroke-width=\"0.9\">\n");
    for (const name_tag *tag = tags; tag < tags + count; tag++)
        markup_print(out, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%.1f\"/>\n", tag->owner.x, tag->owner.y,
                     tag->owner.radius);
    markup_print(out, "</g>\n");
}

static void write_square(const scene *picture, name_tag *tags, markup *out) {
    if (scene_is_hyperbolic(picture) || scene_is_map(picture))
        markup_print(
            out, "<circle id=\"rim\" cx=\"%d\" cy=\"%d\" r=\"%d\" fill=\"#fafbfc\" stroke=\"#8c959f\"/>\n",
            SQUARE_CENTRE, SQUARE_CENTRE, DISK_RADIUS);
    write_edges(picture, out);
    write_dots(picture, out);
    const uint32_t count = place_names(picture, tags);
    /* The halo is a copy underneath, since not every viewer knows `paint-order`. */
    write_names(tags, count,
                "aria-hidden=\"true\" fill=\"#fff\" stroke=\"#fff\" stroke-width=\"3.5\" "
                "stroke-linejoin=\"round\" opacity=\"0.9\"",
                out);
    write_named_dots(tags, count, out);
    write_names(tags, count, "id=\"names\"", out);
}

enum { LEGEND_COUNT_WIDTH = 5 * LEGEND_FONT_SIZE };

/* Long entries get wider columns. */
static int legend_columns(const scene *picture) {
    const int room = TEXT_WIDTH / LEGEND_COLUMNS - LEGEND_COUNT_WIDTH;
    for (uint32_t i = 0; i < picture->legend_count; i++)
        if (fitted(picture->legend[i].text, room, LEGEND_FONT_SIZE).cut) return LEGEND_COLUMNS - 1;
    return LEGEND_COLUMNS;
}

static void write_legend(const scene *picture, markup *out) {
    const int columns = legend_columns(picture), column_width = TEXT_WIDTH / columns;
    markup_print(out, "<g id=\"legend\" font-size=\"%d\">\n", LEGEND_FONT_SIZE);
    for (int i = 0; i < (int)picture->legend_count; i++) {
        const legend_entry *entry = &picture->legend[i];
        const int x = MARGIN + i % columns * column_width;
        const int y = SQUARE_SIZE + i / columns * LEGEND_ROW_HEIGHT + LEGEND_FONT_SIZE;
        markup_print(out, "<circle cx=\"%d\" cy=\"%d\" r=\"6\" fill=\"%s\"/>", x + 6, y - 5,
                     palette[entry->colour]);
        markup_print(out, "<text x=\"%d\" y=\"%d\"%s>", x + 18, y,
                     entry->colour < LABEL_COLOURS ? "" : " font-style=\"italic\"");
        markup_text(out, fitted(entry->text, column_width - LEGEND_COUNT_WIDTH, LEGEND_FONT_SIZE));
        /* The left-to-right mark keeps the count after a right-to-left label. */
        markup_print(out, "<tspan fill=\"#59636e\">&#x200e; (%" PRIu32 ")</tspan></text>\n",
                     entry->dot_count);
    }
    markup_print(out, "</g>\n");
}

/* Takes the words that fit on a line from a caption, which ends in a space. */
static excerpt take_line(const char **rest) {
    excerpt line = fitted(*rest, TEXT_WIDTH, CAPTION_FONT_SIZE);
    line.length = (size_t)((const char *)memrchr(*rest, ' ', line.length) - *rest);
    line.cut = false;
    *rest += line.length + 1;
    return line;
}

static void write_caption(const char *rest, int top, markup *out) {
    markup_print(out, "<g id=\"caption\" font-size=\"%d\" fill=\"#59636e\">\n", CAPTION_FONT_SIZE);
    for (int y = top + CAPTION_ROW_HEIGHT; *rest; y += CAPTION_ROW_HEIGHT) {
        markup_print(out, "<text x=\"%d\" y=\"%d\">", MARGIN, y);
        markup_text(out, take_line(&rest));
        markup_print(out, "</text>\n");
    }
    markup_print(out, "</g>\n");
}

/* A title lies above y = 0, so that the square is in the same place with or without one. */
static void write_opening(const char *title, int bottom, markup *out) {
    const int top = title ? -TITLE_HEIGHT : 0, height = bottom - top;
    markup_print(
        out,
        "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
        "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%d\" viewBox=\"0 %d %d %d\" "
        "font-family=\"Helvetica, Arial, 'Liberation Sans', sans-serif\" fill=\"#1f2328\">\n"
        "<rect y=\"%d\" width=\"%d\" height=\"%d\" rx=\"8\" fill=\"#fff\"/>\n",
        SQUARE_SIZE, height, top, SQUARE_SIZE, height, top, SQUARE_SIZE, height);
    if (!title) return;
    markup_print(out, "<text id=\"title\" x=\"%d\" y=\"-2\" font-size=\"%d\">", MARGIN, TITLE_FONT_SIZE);
    markup_text(out, fitted(title, TEXT_WIDTH, TITLE_FONT_SIZE));
    markup_print(out, "</text>\n");
}

gembed_status write_svg(const scene *picture, markup *out) {
    name_tag *tags = allocate((size_t)picture->options.max_names, sizeof *tags);
    if (!tags) return OUT_OF_MEMORY(out->err, "the picture's names");
    caption words;
    caption_of(picture, &words);
    const int legend_rows =
        ((int)picture->legend_count + legend_columns(picture) - 1) / legend_columns(picture);
    const int caption_top = SQUARE_SIZE + legend_rows * LEGEND_ROW_HEIGHT;
    int bottom = caption_top + MARGIN;
    for (const char *rest = words.text; *rest; take_line(&rest)) bottom += CAPTION_ROW_HEIGHT;
    write_opening(picture->options.title, bottom, out);
    write_square(picture, tags, out);
    write_legend(picture, out);
    write_caption(words.text, caption_top, out);
    markup_print(out, "</svg>\n");
    free(tags);
    return out->status;
}
