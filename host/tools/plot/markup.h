/* Writing XML, and users' text inside it. */
#ifndef GEMBED_TOOLS_PLOT_MARKUP_H
#define GEMBED_TOOLS_PLOT_MARKUP_H

#include "base/output_file.h"
#include "tools/plot/scene.h"

/* After a failed write the others do nothing, so a writer checks `status` once, at its end. */
typedef struct {
    output_file *file;
    gembed_status status;
    gembed_error *err;
} markup;

void markup_bytes(markup *out, const void *bytes, size_t size);

/* For tags and numbers, up to 511 bytes at a time; never for users' text. */
void markup_print(markup *out, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* As much of a UTF-8 text as fits a width. */
typedef struct {
    const char *text;
    size_t length;
    bool cut;     /* an ellipsis follows */
    double width; /* in ems. The font is the viewer's, so this errs on the wide side. */
} excerpt;

excerpt excerpt_of(const char *text, size_t length, double max_width);

/* The end of a text, as much as fits. */
excerpt ending_of(const char *text, size_t length, double max_width);

/* A short name as it is written beside its dot: on one line, or on two with a space dropped between them. */
typedef struct {
    excerpt lines[2];
    int count;
    double width;
} name_lines;

name_lines lines_of(const char *name);

/* Escapes it. A character that XML forbids, or that would break the line, becomes U+FFFD. */
void markup_text(markup *out, excerpt part);

/* The writers of a scene. They need the C locale. */

gembed_status write_svg(const scene *picture, markup *out);
gembed_status write_page(const scene *picture, markup *out);

/* The files of page/, joined by the build, and cut where the data goes. */
extern const unsigned char page_before_data[], page_after_data[];

#endif
