// The choices that ranking and search make before and between blocks, on given times.
#include <gmock/gmock.h>
#include <string>
#include <vector>

extern "C" {
#include "eval/blocks.h"
}

namespace blocks_test {

// The notes of a job over a million nodes. Its first block takes `first_seconds`, and each other a quarter
// second.
std::vector<std::string> NotesOf(uint64_t queries, uint64_t block_queries, double first_seconds,
                                 double *told_at = nullptr) {
    std::vector<std::string> notes;
    const gembed_monitor monitor = {sizeof monitor, &notes,
                                    [](void *user, const char *line) {
                                        static_cast<std::vector<std::string> *>(user)->emplace_back(line);
                                    },
                                    nullptr};
    forecast time = {};
    time.doing = "ranking";
    time.advice = "pass --queries";
    forecast_expect(&time, queries, 1000000);
    for (uint64_t done = 0; done < queries; done += block_queries) {
        forecast_add(&time, 1e6 * double(block_queries), done ? 0.25 : first_seconds, &monitor);
        if (told_at && notes.empty()) *told_at = time.seconds;
    }
    return notes;
}

TEST(Forecast, TellsOnceAndEarlyOfAJobThatTakesMinutesOrHours) {
    double told_at = 0;
    EXPECT_THAT(
        NotesOf(240000, 100, 0.25, &told_at),
        testing::ElementsAre(
            "ranking for 240000 queries will take about 10 minutes; to finish sooner, pass --queries"));
    EXPECT_LT(told_at, 2);
    EXPECT_THAT(NotesOf(72000, 1, 0.25), testing::ElementsAre(testing::HasSubstr("about 5 hours")));
}

TEST(Forecast, SaysNothingOfAShortJobEvenAfterASlowStart) {
    EXPECT_THAT(NotesOf(40000, 100, 0.25), testing::IsEmpty());
    EXPECT_THAT(NotesOf(40000, 100, 20), testing::IsEmpty());
}

TEST(Blocks, AFewQueriesStayOnTheCpuHoweverLargeTheModel) {
    const rank_job job = {GEMBED_SPACE_INNER, 1024, 2000000000, nullptr, nullptr, nullptr, nullptr};
    EXPECT_FALSE(ranking_gains_from_gpu(&job, 20));
    EXPECT_TRUE(ranking_gains_from_gpu(&job, 1000));
}

TEST(Blocks, StartSmallOnALargeModelAndStayWithinTheirBuffers) {
    const rank_job job = {GEMBED_SPACE_INNER, 128, 10000000, nullptr, nullptr, nullptr, nullptr};
    device gpu = {};
    gpu.is_gpu = true;
    pace blocks = pace_of_blocks(&job, &gpu, 5000);
    EXPECT_LE(blocks.items, 16U);
    for (int i = 0; i < 10; i++) pace_record(&blocks, blocks.items, 1e-6);
    EXPECT_EQ(blocks.items, 5000U);
    EXPECT_EQ(begin_block(&blocks, 9000), 4992U);
    EXPECT_EQ(begin_block(&blocks, 77), 77U);
    EXPECT_EQ(pace_of_blocks(&job, &gpu, 1).items, 1U);
}

} // namespace blocks_test
