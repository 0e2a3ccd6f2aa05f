/* Tells word2vec's text format from other tables. */
#ifndef GEMBED_IO_WORD2VEC_TEXT_H
#define GEMBED_IO_WORD2VEC_TEXT_H

#include "io/text_source.h"

/* The numbers in each row, if the text is "ROWS COLUMNS" and then such rows, as far as it looks; else 0. It
 * consumes nothing, but may move the window. */
size_t word2vec_text_columns(text_source *text);

#endif
