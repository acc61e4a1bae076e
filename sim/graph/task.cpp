#include "graph/task.hpp"

#include <map>

namespace overlapsim {

const Names<Op> op_names{{"compute", Op::compute},   {"send", Op::send},           {"recv", Op::recv},
                         {"exchange", Op::exchange}, {"wait", Op::wait},           {"write", Op::write},
                         {"alltoall", Op::alltoall}, {"allreduce", Op::allreduce}, {"allgather", Op::allgather},
                         {"bcast", Op::bcast},       {"barrier", Op::barrier}};

const Names<Lane> lane_names{{"team", Lane::team}, {"workers", Lane::workers}, {"master", Lane::master}};

const Names<Store> store_names{{"file-system", Store::file_system}, {"memory", Store::memory}};

const Names<Algorithm>& algorithms_of(Op op) {
  using enum Algorithm;
  static const std::map<Op, Names<Algorithm>> table{
      {Op::alltoall,
       {{"direct", direct},
        {"pairwise", pairwise},
        {"ring", ring},
        {"torus", torus},
        {"bruck", bruck},
        {"auto", by_size}}},
      {Op::allreduce, {{"recursive-doubling", recursive_doubling}, {"ring", ring}, {"auto", by_size}}},
      {Op::allgather, {{"ring", ring}, {"auto", by_size}}},
      {Op::bcast, {{"binomial", binomial}, {"auto", by_size}}},
      {Op::barrier, {{"recursive-doubling", recursive_doubling}, {"auto", by_size}}}};
  return table.at(op);
}

}  // namespace overlapsim
