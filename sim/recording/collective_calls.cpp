#include "recording/collective_calls.hpp"

#include <fmt/core.h>

namespace overlapsim::recorded {

std::optional<Call> collective_call(std::string_view name, Trace& trace) {
  using enum CollectiveOp;
  static const std::map<std::string_view, CollectiveOp> ops{{"Barrier", barrier},
                                                            {"Bcast", bcast},
                                                            {"Reduce", reduce},
                                                            {"Allreduce", allreduce},
                                                            {"Gather", gather},
                                                            {"Gatherv", gather},
                                                            {"Scatter", scatter},
                                                            {"Scatterv", scatter},
                                                            {"Allgather", allgather},
                                                            {"Allgatherv", allgather},
                                                            {"Alltoall", alltoall},
                                                            {"Alltoallv", alltoall},
                                                            {"Alltoallw", alltoall},
                                                            {"Reduce_scatter", reduce_scatter},
                                                            {"Reduce_scatter_block", reduce_scatter},
                                                            {"Scan", allreduce},
                                                            {"Exscan", allreduce},
                                                            {"new", barrier}};
  const auto found = ops.find(name);
  if (found == ops.end()) return std::nullopt;
  if (name == "Scan" || name == "Exscan") ++trace.changed[fmt::format("MPI_{} as an allreduce", name)];
  if (name == "new") ++trace.changed["making a communicator as a barrier"];
  return Call{.kind = Kind::collective, .is_vector = name == "Alltoallv" || name == "Alltoallw", .op = found->second};
}

}  // namespace overlapsim::recorded
