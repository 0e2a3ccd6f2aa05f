#ifndef GEMBED_BASE_CHECKSUM_H
#define GEMBED_BASE_CHECKSUM_H

#include <stddef.h>
#include <stdint.h>

/* Continues zlib's CRC-32 over more bytes, on all threads if they are many. */
uint32_t checksum_add(uint32_t crc, const void *bytes, size_t size);

#endif
