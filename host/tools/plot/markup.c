#include "tools/plot/markup.h"

#include <math.h>
#include <stdarg.h>
#include <string.h>
#include <unictype.h>
#include <unistr.h>
#include <uniwidth.h>

static const double ELLIPSIS_WIDTH = 1, ONE_LINE_WIDTH = 13;

void markup_bytes(markup *out, const void *bytes, size_t size) {
    if (out->status == GEMBED_OK) out->status = output_file_write(out->file, bytes, size, out->err);
}

void markup_print(markup *out, const char *format, ...) {
    char text[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    markup_bytes(out, text, strlen(text));
}

static bool is_showable(ucs4_t character) {
    return !uc_is_cntrl(character) && !uc_is_property_not_a_character(character);
}

static double width_of(ucs4_t character) {
    if (!is_showable(character)) return 1.1;
    if (character >= 0x80) {
        const int columns = uc_width(character, "UTF-8");
        return columns == 0 ? 0 : columns == 2 ? 1.3 : 0.9;
    }
    if (strchr(" !'(),-./:;I[]fijlrt|", (int)character)) return 0.34;
    if (strchr("%@MWmw", (int)character)) return 1;
    return character == '&' || uc_is_upper(character) ? 0.78 : 0.6;
}

excerpt excerpt_of(const char *text, size_t length, double max_width) {
    excerpt whole = {.text = text}, shortened = whole;
    while (whole.length < length && whole.width <= max_width) {
        if (whole.width + ELLIPSIS_WIDTH <= max_width)
            shortened = (excerpt){text, whole.length, true, whole.width + ELLIPSIS_WIDTH};
        ucs4_t character = 0;
        whole.length += u8_mbtouc(&character, (const uint8_t *)text + whole.length, length - whole.length);
        whole.width += width_of(character);
    }
    return whole.width <= max_width ? whole : shortened;
}

excerpt ending_of(const char *text, size_t length, double max_width) {
    excerpt end = {.text = text + length};
    ucs4_t character = 0;
    for (const uint8_t *before = NULL;
         (before = u8_prev(&character, (const uint8_t *)end.text, (const uint8_t *)text));) {
        if (end.width + width_of(character) > max_width) break;
        end.width += width_of(character);
        end.text = (const char *)before;
    }
    end.length = (size_t)(text + length - end.text);
    return end;
}

name_lines lines_of(const char *name) {
    const size_t length = strlen(name);
    const excerpt whole = excerpt_of(name, length, HUGE_VAL);
    name_lines best = {{whole}, 1, whole.width};
    double least = whole.width;
    for (size_t at = 1; whole.width > ONE_LINE_WIDTH && at + 1 < length; at++) {
        if (name[at] != ' ' || name[at + 1] == '>') continue;
        const excerpt first = excerpt_of(name, at, HUGE_VAL),
                      second = excerpt_of(name + at + 1, length - at - 1, HUGE_VAL);
        const double width = fmax(first.width, second.width);
        /* A path breaks between its steps, unless that is much wider. */
        const double cost = name[at - 1] == '>' ? width / 2 : width;
        if (cost < least) least = cost, best = (name_lines){{first, second}, 2, width};
    }
    return best;
}

static const char *replacement_for(ucs4_t character) {
    if (character == '&') return "&amp;";
    if (character == '<') return "&lt;";
    if (character == '>') return "&gt;";
    return is_showable(character) ? NULL : "\ufffd";
}

void markup_text(markup *out, excerpt part) {
    for (size_t at = 0, size = 0; at < part.length; at += size) {
        ucs4_t character = 0;
        size = u8_mbtouc(&character, (const uint8_t *)part.text + at, part.length - at);
        const char *replacement = replacement_for(character);
        markup_bytes(out, replacement ? replacement : part.text + at,
                     replacement ? strlen(replacement) : size);
    }
    if (part.cut) markup_print(out, "\u2026");
}
