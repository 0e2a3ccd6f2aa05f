// The loops that measure a ceiling must really move every word that they are credited with.
#include "backends/harness.h"

namespace ceiling_test {

using Ceiling = OnBackend;

TEST_P(Ceiling, MovesTheRowsThatItCounts) {
    for (const uint32_t width : {10, 128, 200}) {
        const device_settings settings = {0, 2, 0};
        ceiling_table table = {301, width, 0};
        gembed_error err;
        void *opened = nullptr;
        Require(backend_->ceiling_open(&settings, &table, &opened, &err), err);
        const std::unique_ptr<void, void (*)(void *)> ceiling(opened, backend_->ceiling_close);
        EXPECT_THAT(table.row_bytes, testing::AllOf(testing::Ge(4 * width), testing::Lt(4 * width + 64)));

        // The visit numbers wrap round.
        const ceiling_range marking = {0U - CEILING_GROUP, 5 * CEILING_GROUP, 27, 0x80000005U, 8};
        std::vector<uint32_t> words(table.rows);
        for (uint32_t i = 0; i < marking.visits; i++)
            if (i % CEILING_GROUP < marking.rewritten)
                words.at(ceiling_row(marking.first_visit + i, table.rows)) = marking.mark;
        uint32_t checksum = 0;
        Require(backend_->ceiling_visit(opened, &marking, &checksum, &err), err);

        for (const bool copied : {false, true}) {
            if (copied) {
                Require(backend_->ceiling_copy(opened, &err), err);
                std::copy_n(words.begin(), table.rows / 2, words.begin() + table.rows / 2);
            }
            const ceiling_range reading = {640, (width == 10 ? 300 : 9) * CEILING_GROUP, 0, 2, CEILING_GROUP};
            uint32_t expected = 0;
            for (uint32_t i = 0; i < reading.visits; i++)
                expected += table.row_bytes / 4 * words.at(ceiling_row(reading.first_visit + i, table.rows));
            Require(backend_->ceiling_visit(opened, &reading, &checksum, &err), err);
            EXPECT_EQ(checksum, expected) << width << " " << copied;
        }
    }
}

TEST_ON_EVERY_BACKEND(Ceiling);

TEST(CeilingRows, AreSpreadAsRandomOnesWouldBe) {
    const uint32_t rows = 100000;
    std::vector<bool> hit(rows);
    for (uint32_t visit = 0; visit < rows; visit++) hit.at(ceiling_row(visit, rows)) = true;
    EXPECT_NEAR(std::count(hit.begin(), hit.end(), false), rows * std::exp(-1.0), 500);
}

} // namespace ceiling_test
