#include "inference/laws.hpp"
#include "inference/time_loop.hpp"
#include "recording/matching.hpp"
#include "recording/otf2_events.hpp"
#include "support.hpp"

namespace overlapsim::testing {
namespace {

using ::testing::ElementsAre;
using ::testing::Not;

std::vector<recorded::Symbol> symbols_of(const std::string& letters) {
  std::vector<recorded::Symbol> symbols;
  for (const char letter : letters) symbols.push_back({.number = letter, .weight = 1.0 / std::ssize(letters)});
  return symbols;
}

TEST(Inference, AStepKeepsItsRareVariantsAndAdditions) {
  // The usual step is "abcdef". Every fifth has "x" for its "a", and "r" follows every tenth.
  std::string letters = "setu";
  for (int step = 0; step < 40; ++step)
    letters += std::string(step % 5 == 4 ? "x" : "a") + "bcdef" + (step % 10 == 2 ? "r" : "");
  const recorded::TimeLoop loop = recorded::find_time_loop(symbols_of(letters + "z$"));
  EXPECT_EQ(loop.steps, 40);
  int covered = 0;
  for (const recorded::Piece& piece : loop.pieces) {
    covered += piece.length * static_cast<int>(piece.starts.size());
    if (letters.substr(piece.starts.front(), piece.length) != "r") continue;
    EXPECT_THAT(piece.steps, ElementsAre(2, 12, 22, 32));
  }
  EXPECT_EQ(covered, letters.size() + 2);
}

TEST(Inference, PiecesSpellOutAnyProgramInTheirOrder) {
  for (unsigned seed = 0; seed < 200; ++seed) {
    Dice dice(seed);
    std::string letters;
    for (int words = dice.between(0, 60); words > 0; --words)
      letters += dice.pick({"abc", "abc", "abc", "abd", "e", "ee", "cab"});
    const recorded::TimeLoop loop = recorded::find_time_loop(symbols_of(letters += '$'));
    std::string spelt;
    for (int step = 0; step < loop.steps; ++step) {
      for (const recorded::Piece& piece : loop.pieces) {
        if (std::ranges::count(piece.steps, step) > 0) spelt += letters.substr(piece.starts.front(), piece.length);
      }
    }
    EXPECT_EQ(spelt, letters) << seed;
  }
}

TEST(Inference, LawsComeBackFromThreeSamples) {
  const std::vector<Grid> grids{Grid({2, 2, 2}), Grid({4, 2, 2}), Grid({4, 4, 3})};
  const auto sampled = [&](const std::function<double(const Grid&)>& value) {
    std::vector<recorded::Sample> samples;
    for (const Grid& grid : grids) samples.push_back({&grid, value(grid)});
    return samples;
  };
  const recorded::Expectation face{true, {1, 1, 0}};
  EXPECT_EQ(
      recorded::law_of_bytes(sampled([](const Grid& grid) { return 8e4 / grid.extent(0) / grid.extent(1); }), face)
          .text,
      "80000 B / px / py");
  EXPECT_EQ(recorded::law_of_bytes(sampled([](const Grid& grid) { return 48e3 / grid.size(); }), face).text,
            "48000 B / ranks");
  const auto widened = [](const Grid& grid) {
    return 1e4 * (1.0 / grid.extent(0) + 0.25) * (1.0 / grid.extent(1) + 0.25);
  };
  EXPECT_THAT(recorded::law_of_bytes(sampled(widened), face).text, HasSubstr("B * (1 / px + 0.25) * (1 / py + 0.25)"));
  EXPECT_EQ(recorded::law_of_work(sampled([](const Grid& grid) { return 80.0 / grid.size() + 10; }), true, 1).text,
            "80 / ranks + 10");
  // Some microseconds that seem to grow are noise in a task that runs once, and a law in one that runs in each step.
  const auto microseconds = sampled([](const Grid& grid) { return 0.002 * grid.size(); });
  EXPECT_THAT(recorded::law_of_work(microseconds, false, 1).text, Not(HasSubstr("* ranks")));
  EXPECT_EQ(recorded::law_of_work(microseconds, false, 1000).text, "0.002 * ranks");
}

/// As Score-P writes them: a collective's bytes are summed over the members, and each completion is an event.
TEST(Inference, Otf2EventsGiveCallsWithTheirWorkAndBytes) {
  enum Region { init, solve, irecv, send, wait, allreduce, put, finalize };
  recorded::TraceBuilder builder;
  builder.trace.calls.resize(2);
  const recorded::Otf2Definitions definitions{.ticks_a_second = 1000,
                                              .regions = {{init, "MPI_Init"},
                                                          {solve, "void solve(int)"},
                                                          {irecv, "MPI_Irecv"},
                                                          {send, "MPI_Send"},
                                                          {wait, "MPI_Wait"},
                                                          {allreduce, "MPI_Allreduce"},
                                                          {put, "MPI_Put"},
                                                          {finalize, "MPI_Finalize"}},
                                              .communicators = {{7, {{1, 0}, builder.group_of({1, 0})}}}};
  for (const unsigned rank : {0U, 1U}) {
    recorded::Otf2Events events(definitions, builder, static_cast<int>(rank));
    std::uint64_t time = 1'000'000 * rank;  // The clocks are far apart.
    const auto call = [&](Region region, int compute, const std::function<void()>& inside) {
      events.enter(time += compute, region);
      inside();
      events.leave(time += 50);
    };
    call(init, 0, [] {});
    events.enter(time, solve);
    call(irecv, 3, [&] { events.post(recorded::Kind::receive, 1); });
    call(send, 0, [&] { events.send({rank, 7, 5, 4096}); });
    call(wait, 20, [&] { events.complete(recorded::Otf2Events::Message{rank, 7, 5, 4096}, 1); });
    call(put, 1, [] {});
    call(allreduce, 1, [&] { events.collective({"Allreduce", 7, 0, 48, 48}); });
    EXPECT_THAT(refusal([&] { events.finish(); }), HasSubstr("cut off"));
    call(finalize, 0, [] {});
    events.finish();
  }
  recorded::match_collectives(builder);
  recorded::match_messages(builder.trace);
  const recorded::Calls& calls = builder.trace.calls[1];
  ASSERT_EQ(calls.size(), 5);
  EXPECT_EQ(std::tuple(calls[0].peer, calls[0].partner, calls[1].bytes, calls[3].bytes), std::tuple(0, 1, 4096, 24));
  EXPECT_THAT(calls[2].work, close_to(0.02));
  EXPECT_THAT(calls[3].work, close_to(0.002));
  EXPECT_EQ(builder.trace.sites[calls[1].site], "solve");
  EXPECT_EQ(recorded::counts_text(builder.trace.left_out), "MPI_Put (2)");
}

}  // namespace
}  // namespace overlapsim::testing
