#include "input/expression.hpp"
#include "scenario/platforms.hpp"
#include "study/axes.hpp"
#include "support.hpp"

namespace overlapsim::testing {
namespace {

using enum Dimension;

TEST(Units, AreReadAsPeopleTypeThem) {
  const std::vector<std::tuple<const char*, Dimension, double>> cases{
      {"1.2 us", time, 1.2e-6},        {"1.2\u00b5s", time, 1.2e-6},
      {"1.2 \u03bcs", time, 1.2e-6},   {"3 msec", time, 3e-3},
      {"2 Hours", time, 7200},         {"64 KiB", size, 65536},
      {"1e3 bytes", size, 1000},       {"8 bit", size, 1},
      {"5GBps", bandwidth, 5e9},       {"40 Gbps", bandwidth, 5e9},
      {"100 Gb/s", bandwidth, 12.5e9}, {"5 GB/sec", bandwidth, 5e9},
      {"16 GFlops", speed, 16e9},      {"16 GFLOP/S", speed, 16e9},
      {"2 GFlops", flops, 2e9},        {"1\u00a0MB", size, 1e6}};
  for (const auto& [text, dimension, value] : cases)
    EXPECT_THAT(parse_quantity(text, dimension), close_to(value)) << text;
}

TEST(Units, NameWhatIsWrong) {
  const std::vector<std::tuple<const char*, Dimension, const char*>> cases{
      {"5", size, "needs a unit"}, {"5 us", bandwidth, "is a time"},
      {"1,5 GB", size, "comma"},   {"5 gb/s", bandwidth, "bits or bytes"},
      {"-1 s", time, "negative"},  {"nan s", time, "not a time"},
      {"1e99 s", time, "limit"},   {"3 apples", size, "unknown unit"}};
  for (const auto& entry : cases) {
    EXPECT_THAT(refusal([&] { parse_quantity(std::get<0>(entry), std::get<1>(entry)); }),
                HasSubstr(std::get<2>(entry)));
  }
}

double evaluate(const std::string& text, Dimension dimension) {
  Scope scope;
  scope.set("n", 100);
  scope.set("ranks", 8);
  scope.define("rate", [&] { return scope.amount(Value(Json("2 GB/s"))); });
  scope.define("loop", [&] { return scope.amount(Value(Json("loop + 1"))); });
  return scope.quantity(Value(Json(text), "here"), dimension);
}

TEST(Expressions, CarryUnits) {
  EXPECT_THAT(evaluate("16 B * N^3 / ranks", size), close_to(2e6));
  EXPECT_THAT(evaluate("1 us + 4 MB / rate", time), close_to(2.001e-3));
  EXPECT_THAT(evaluate("max(1 KiB, 8 B * ceil(n / ranks))", size), close_to(1024));
  EXPECT_THAT(evaluate("sqrt(4 B * 9 B)", size), close_to(6));
  EXPECT_THAT(evaluate("n > 50 ? 1e-3 s : 2 ms", time), close_to(1e-3));
  EXPECT_EQ(evaluate("8 B * (n - 100)", size), 0);
}

TEST(Expressions, AreRefusedWithTheirPlace) {
  const std::vector<std::pair<const char*, const char*>> cases{
      {"n * 8", "no unit"},          {"n * 8 us", "the unit s"},
      {"1 GB + 1 us", "unit"},       {"8 B * ransk", R"(Did you mean "ranks")"},
      {"8 B / (n - 100)", "finite"}, {"8 B * (n", "parenthesis"},
      {"8 B * (n = 3)", "=="},       {"1,5 * 1 B", "comma"},
      {"1 B * loop", "itself"},      {"0 < n <= 2 ? 1 B : 2 B", "chain"},
      {"1 B - 2 B", "negative"}};
  for (const auto& entry : cases) {
    EXPECT_THAT(refusal([&] { evaluate(entry.first, size); }), AllOf(HasSubstr("here"), HasSubstr(entry.second)));
  }
}

TEST(JsonText, TakesCommentsAndAnyCaseButNoKeyTwice) {
  EXPECT_EQ(parse_json("// note\r\n{\"Link-Bandwidth\": 1 /* note */}", "f"), Json({{"link_bandwidth", 1}}));
  EXPECT_THAT(refusal([] { parse_json(R"({"a": 1, "A": 2})", "f"); }), HasSubstr("twice"));
  EXPECT_THAT(refusal([] { parse_json(std::string(1000, '['), "f"); }), HasSubstr("limit"));
}

TEST(Settings, ReachTasksByIdInsideLoops) {
  const Scenario scenario = graph("1", R"({"repeat": 3, "tasks": [{"id": "a.b", "op": "compute", "work": "8 ms"}]})");
  EXPECT_THAT(time_of(with_settings(scenario, {"schedule.tasks.a.b.work=16 ms"})), close_to(6e-3));
  EXPECT_THAT(refusal([&] { with_settings(scenario, {"schedule.tasks.a.c.work=1 s"}); }), HasSubstr("a.b"));
}

TEST(Settings, OfAPlatformAndOfItsKeysHoldInEitherOrder) {
  const Json platform = resolve_platform(
      with_settings(load_scenario("gkv-k"), {"platform.mpi.latency=9 us", "platform=FX10"}).document["platform"]);
  EXPECT_EQ(platform["mpi"]["latency"], "9 us");
  EXPECT_EQ(platform["node"]["cores"], 16);
  EXPECT_FALSE(platform["sources"].contains("mpi.latency"));
}

TEST(Settings, ThatWouldChangeNothingAreRefused) {
  EXPECT_THAT(refusal([] { with_settings(load_scenario("starter"), {"schedule.parameters.cel=1 ns"}); }),
              HasSubstr(R"(mean "cell")"));
  EXPECT_THAT(refusal(with_settings(load_scenario("pf3d-cielo"), {"platform.network.link_bandwidth=1 GB/s"})),
              HasSubstr("axis_bandwidth"));
}

TEST(Settings, OfTheNodesHaveTheSplitChosen) {
  EXPECT_EQ(run(with_settings(load_scenario("gkv-fx10"), {"job.nodes=128"}))["schedule"]["split"], "32x2x2x2");
  EXPECT_THAT(refusal(with_settings(load_scenario("gkv-fx10"), {"job.nodes=128", "schedule.split=[8,2,2,2]"})),
              HasSubstr("job.nodes"));
}

TEST(Extends, ChangesOnlyTheNamedKeys) {
  const TemporaryFile base("base.json", R"({"extends": "k", "mpi": {"collective_latency": "5 us"}})");
  const Json platform =
      resolve_platform({{"extends", base.path()},
                        {"network", {{"topology", "crossbar"}, {"nodes", 4}}},
                        {"mpi", {{"collective_latency", {{"bcast", "1 us"}}}, {"eager_limit", nullptr}}}});
  EXPECT_FALSE(platform["network"].contains("shape"));
  EXPECT_FALSE(platform["mpi"].contains("eager_limit"));
  EXPECT_EQ(platform["mpi"]["collective_latency"]["barrier"], "5 us");
  EXPECT_EQ(platform["mpi"]["collective_latency"]["bcast"], "1 us");
}

TEST(Platforms, AreToldApartByTheirFiguresAlone) {
  const auto with_link = [](const char* bandwidth) {
    return fingerprint(resolve_platform({{"extends", "fat-tree"}, {"network", {{"link_bandwidth", bandwidth}}}}));
  };
  EXPECT_EQ(with_link("12.5GBps"), fingerprint(resolve_platform("fat-tree")));
  EXPECT_NE(with_link("12.6GBps"), fingerprint(resolve_platform("fat-tree")));
}

TEST(Extends, RefusesALoop) {
  const std::string name = TemporaryFile("loop.json", "").path();
  const TemporaryFile file("loop.json", fmt::format(R"({{"extends": "{}"}})", name));
  EXPECT_THAT(refusal([&] { resolve_platform(name); }), HasSubstr("loop"));
}

TEST(SweepValues, SplitOnlyAtOuterCommasAndExpandRanges) {
  EXPECT_EQ(list_values("a=[1,2],{\"b\":1,\"c\":2},max(1,2)"),
            Settings({"a=[1,2]", "a={\"b\":1,\"c\":2}", "a=max(1,2)"}));
  EXPECT_EQ(list_values("a=1..3,8..40*2,100..120+10"),
            Settings({"a=1", "a=2", "a=3", "a=8", "a=16", "a=32", "a=100", "a=110", "a=120"}));
  EXPECT_THAT(refusal([] { list_values("a=0..8*2"); }), HasSubstr("rising"));
  EXPECT_THAT(refusal([] { list_values("a=1..2000000000"); }), HasSubstr("limit"));
}

}  // namespace
}  // namespace overlapsim::testing
