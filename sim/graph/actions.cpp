#include "graph/actions.hpp"

#include <map>

#include "base/overloaded.hpp"

namespace overlapsim {

const Names<CollectiveOp> collective_op_names{{"alltoall", CollectiveOp::alltoall},
                                              {"allreduce", CollectiveOp::allreduce},
                                              {"allgather", CollectiveOp::allgather},
                                              {"bcast", CollectiveOp::bcast},
                                              {"barrier", CollectiveOp::barrier}};

const Names<Lane> lane_names{{"team", Lane::team}, {"workers", Lane::workers}, {"master", Lane::master}};

const Names<Store> store_names{{"file-system", Store::file_system}, {"memory", Store::memory}};

const Names<Algorithm>& algorithms_of(CollectiveOp op) {
  using enum Algorithm;
  static const std::map<CollectiveOp, Names<Algorithm>> table{
      {CollectiveOp::alltoall,
       {{"direct", direct},
        {"pairwise", pairwise},
        {"ring", ring},
        {"torus", torus},
        {"bruck", bruck},
        {"auto", by_size}}},
      {CollectiveOp::allreduce, {{"recursive-doubling", recursive_doubling}, {"ring", ring}, {"auto", by_size}}},
      {CollectiveOp::allgather, {{"ring", ring}, {"auto", by_size}}},
      {CollectiveOp::bcast, {{"binomial", binomial}, {"auto", by_size}}},
      {CollectiveOp::barrier, {{"recursive-doubling", recursive_doubling}, {"auto", by_size}}}};
  return table.at(op);
}

std::string op_name(const Action& action) {
  using Name = std::string;
  return std::visit(
      Overloaded{[](const Compute&) -> Name { return "compute"; }, [](const Send&) -> Name { return "send"; },
                 [](const Receive&) -> Name { return "recv"; }, [](const Exchange&) -> Name { return "exchange"; },
                 [](const Wait&) -> Name { return "wait"; }, [](const Write&) -> Name { return "write"; },
                 [](const Collective& collective) { return name_of(collective.op, collective_op_names); }},
      action);
}

}  // namespace overlapsim
