#include "base/checksum.h"

#include <zlib.h>

enum { PARTS = 64, MIN_SHARED_BYTES = 4 << 20 };

uint32_t checksum_add(uint32_t crc, const void *bytes, size_t size) {
    const Bytef *start = bytes;
    const size_t part_size = size < MIN_SHARED_BYTES ? 0 : size / PARTS, shared = PARTS * part_size;
    uLong sum = crc;
    if (shared > 0) {
        uLong sums[PARTS];
#pragma omp parallel for schedule(dynamic)
        for (size_t part = 0; part < PARTS; part++)
            sums[part] = crc32_z(0, start + part * part_size, part_size);
        for (size_t part = 0; part < PARTS; part++) sum = crc32_combine(sum, sums[part], (z_off_t)part_size);
    }
    return (uint32_t)(size > shared ? crc32_z(sum, start + shared, size - shared) : sum);
}
