#include "replay/shortcuts/slice.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "replay/shortcuts/narrow_links.hpp"
#include "replay/shortcuts/rank_sample.hpp"
#include "replay/shortcuts/same_work.hpp"

namespace overlapsim {
namespace {

/// Delays spread from plane to plane, and a shorter ring has fewer of them.
constexpr double least_planes = 4;

/// So many let its steps be extrapolated as soon as those of the whole job.
constexpr double least_sliced_ranks = 8192;

/// With three, the slice's neighbours on its two sides are different nodes.
constexpr int least_copies = 3;

/// Whether all faces travel together. Where they take turns, the ranks fall into patterns that a slice does not find,
/// and it can be off by a tenth.
bool sends_faces_together(const Program& program) {
  using Faces = std::set<std::pair<int, int>>;
  const auto add = [](Faces& faces, const Task& task) {
    if (const auto* exchange = task.if_is<Exchange>()) faces.emplace(exchange->axis, exchange->shift);
  };
  Faces all;
  for (const Task& task : program) add(all, task);
  return std::ranges::all_of(program, [&](const Task& task) {
    Faces awaited;
    for (const int request : task.waits_for()) add(awaited, program[request]);
    return task.is<Exchange>() ? task.mode == Mode::request : awaited.empty() || awaited == all;
  });
}

/// Collectives, named peers and walls tell the planes apart. With a task that leaves out steps, the first step would
/// not show how long the ranks wait for messages.
bool suits_slice(const Program& program, int plane_axis) {
  const auto suits = [&](const Task& task) {
    if (task.is<Collective>() || task.is<Send>() || task.is<Receive>()) return false;
    const auto* exchange = task.if_is<Exchange>();
    if (exchange != nullptr && exchange->axis == plane_axis && !exchange->periodic) return false;
    return task.rhythm.is_constant() || task.is<Write>();
  };
  return std::ranges::all_of(program, suits) && sends_faces_together(program);
}

/// How many planes the farthest exchange crosses.
int reach_along(const Graph& graph, int axis) {
  int reach = 1;
  for (const Program& program : graph.programs) {
    for (const Task& task : program) {
      const auto* exchange = task.if_is<Exchange>();
      if (exchange != nullptr && exchange->axis == axis) reach = std::max(reach, std::abs(exchange->shift));
    }
  }
  return reach;
}

/// Whether the first ranks' messages take twice as long on a link as in a switch, as the routes would otherwise set the
/// pace. Nor may they be eager: senders would run ahead, and the delays of all copies would add up round the ring.
bool has_long_messages(const Setup& setup, int ranks) {
  const NetworkSpec& network = setup.platform.network;
  const double least_bytes = 2 * (network.hop_latency + network.queue_latency) * network.link_bandwidth;
  for (int rank = 0; rank < ranks; ++rank) {
    const auto is_short = [&](const Task& task) {
      return task.is<Exchange>() &&
             (task.sent_bytes(rank) < least_bytes || setup.platform.mpi.is_eager(task.sent_bytes(rank), false));
    };
    if (std::ranges::any_of(setup.graph.program(rank), is_short)) return false;
  }
  return true;
}

/// Whether every run of so many ranks fills the next so many nodes, in the same way and with the same work.
bool is_periodic(const Setup& setup, int ranks, int nodes) {
  const SameWork have_same_work(setup.graph);
  for (int rank = 0; rank < setup.graph.ranks.size(); ++rank) {
    const int first = rank % ranks;
    if (setup.node_of(first) >= nodes || setup.node_of(rank) != setup.node_of(first) + rank / ranks * nodes ||
        !have_same_work(rank, first))
      return false;
  }
  return true;
}

}  // namespace

std::optional<Slice> find_slice(const Setup& setup, int row_length) {
  const Grid& ranks = setup.graph.ranks;
  const Noise& noise = setup.job.noise;
  if (ranks.size() < least_copies * least_sliced_ranks * row_length || setup.topology().leaf_span() == 1 ||
      setup.placement.tenancy.varies_by_link() || (noise.varies_by_rank() && !can_sample_ranks(noise)))
    return std::nullopt;
  int place = ranks.axes() - 1;
  while (ranks.extent(ranks.axis_by_speed(place)) == 1) --place;
  const int axis = ranks.axis_by_speed(place);
  const int planes = ranks.extent(axis);
  const int plane = ranks.stride(axis);
  const auto suits = [&](const Program& program) { return suits_slice(program, axis); };
  if (!std::ranges::all_of(setup.graph.programs, suits)) return std::nullopt;

  const int nodes = std::ranges::max(setup.placement.node_of) + 1;
  const double wanted_planes = std::max(
      {std::max(least_planes, least_noisy_period(noise)) * reach_along(setup.graph, axis), planes / most_slice_copies,
       std::max(least_sliced_ranks * row_length, least_noisy_ranks(setup.job)) / plane});
  for (const int period : divisors(planes)) {
    const double periods = std::ceil(wanted_planes / period);
    const int all_periods = planes / period;
    if (periods * least_copies > all_periods || nodes % all_periods != 0 ||
        !is_periodic(setup, period * plane, nodes / all_periods))
      continue;
    if (!has_long_messages(setup, period * plane) || has_narrow_links(setup)) break;
    return Slice{nodes / all_periods * static_cast<int>(periods), nodes};
  }
  return std::nullopt;
}

}  // namespace overlapsim
