/* The start of NumPy's .npy format, versions 1 to 3, and its numbers. */
#ifndef GEMBED_IO_NPY_HEADER_H
#define GEMBED_IO_NPY_HEADER_H

#include "io/byte_source.h"

typedef struct {
    uint64_t rows, columns; /* a vector is one column */
    char kind;              /* NumPy's letter: f, i, u or b; 0 if the file is no array */
    uint32_t item_bytes;
    bool big_endian;
    bool by_column; /* Fortran's order */
} npy_header;

/* Reads up to the first number. */
gembed_status npy_header_read(byte_source *source, npy_header *header, gembed_error *err);

/* Fails if the file ends first. */
gembed_status npy_read_bytes(byte_source *source, void *bytes, size_t size, gembed_error *err);

double npy_value(const npy_header *header, const unsigned char *item);

#endif
