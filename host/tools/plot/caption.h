/* The words under a picture, which say what was done to the model to draw it. */
#ifndef GEMBED_TOOLS_PLOT_CAPTION_H
#define GEMBED_TOOLS_PLOT_CAPTION_H

#include "tools/plot/scene.h"

/* Sentences that hold no text of the user's, each followed by a space. */
typedef struct {
    char text[2048];
    size_t length;
} caption;

void caption_of(const scene *picture, caption *words);

#endif
