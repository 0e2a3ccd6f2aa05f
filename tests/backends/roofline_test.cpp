// The loops that measure a roofline must really move every word that they are credited with.
#include "backends/harness.h"

namespace roofline_test {

using Roofline = OnBackend;

TEST_P(Roofline, MovesTheRowsThatItCounts) {
    for (const uint32_t width : {10, 128, 200}) {
        const device_settings settings = {0, 2, 0};
        roofline_table table = {301, width, 0};
        gembed_error err;
        void *opened = nullptr;
        Require(backend_->roofline_open(&settings, &table, &opened, &err), err);
        const std::unique_ptr<void, void (*)(void *)> roofline(opened, backend_->roofline_close);
        EXPECT_THAT(table.row_bytes, testing::AllOf(testing::Ge(4 * width), testing::Lt(4 * width + 64)));

        // The visit numbers wrap round.
        const roofline_range marking = {0U - ROOFLINE_GROUP, 5 * ROOFLINE_GROUP, 27, 0x80000005U, 8};
        std::vector<uint32_t> words(table.rows);
        for (uint32_t i = 0; i < marking.visits; i++)
            if (i % ROOFLINE_GROUP < marking.rewritten)
                words.at(roofline_row(marking.first_visit + i, table.rows)) = marking.mark;
        uint32_t checksum = 0;
        Require(backend_->roofline_visit(opened, &marking, &checksum, &err), err);

        for (const bool copied : {false, true}) {
            if (copied) {
                Require(backend_->roofline_copy(opened, &err), err);
                std::copy_n(words.begin(), table.rows / 2, words.begin() + table.rows / 2);
            }
            const roofline_range reading = {640, (width == 10 ? 300 : 9) * ROOFLINE_GROUP, 0, 2,
                                            ROOFLINE_GROUP};
            uint32_t expected = 0;
            for (uint32_t i = 0; i < reading.visits; i++)
                expected += table.row_bytes / 4 * words.at(roofline_row(reading.first_visit + i, table.rows));
            Require(backend_->roofline_visit(opened, &reading, &checksum, &err), err);
            EXPECT_EQ(checksum, expected) << width << " " << copied;
        }
    }
}

TEST_ON_EVERY_BACKEND(Roofline);

TEST(RooflineRows, AreSpreadAsRandomOnesWouldBe) {
    const uint32_t rows = 100000;
    std::vector<bool> hit(rows);
    for (uint32_t visit = 0; visit < rows; visit++) hit.at(roofline_row(visit, rows)) = true;
    EXPECT_NEAR(std::count(hit.begin(), hit.end(), false), rows * std::exp(-1.0), 500);
}

} // namespace roofline_test
