#include "machine/algorithm_rules.hpp"

#include <bit>

#include "base/limits.hpp"

namespace overlapsim {
namespace {

void declare_condition(Form& form, const char* key, std::optional<bool>& condition, const char* help) {
  form.custom(key, FieldType::flag(), help, [&condition](const Value& value) { condition = value.flag(); })
      .otherwise("either");
}

void declare_rule(Form& form, CollectiveOp op, AlgorithmRule& rule) {
  const Dimension bytes = Dimension::size;
  const Names<Algorithm>& all = algorithms_of(op);
  form.choice("algorithm", rule.algorithm, Names<Algorithm>(all.begin() + 1, all.end()),
              "What runs where the rule fits")
      .required();
  if (op == CollectiveOp::bcast)
    form.quantity("segment", rule.segment, bytes, "A tree or chain sends pieces of this size");
  form.count("ranks_from", rule.ranks_from, 1, limits::ranks, "The group has at least so many ranks");
  form.count("ranks_below", rule.ranks_below, 1, limits::ranks, "It has fewer than so many").otherwise("no limit");
  form.quantity("bytes_from", rule.bytes_from, bytes, "The task's bytes are at least these");
  form.quantity("bytes_up_to", rule.bytes_up_to, bytes, "They are at most these");
  form.quantity("bytes_below", rule.bytes_below, bytes, "They are fewer than these");
  form.quantity("bytes_times_ranks_below", rule.bytes_times_ranks_below, bytes,
                "The same for the bytes times the ranks");
  form.quantity("bytes_over_ranks_below", rule.bytes_over_ranks_below, bytes, "The same for the bytes over the ranks");
  declare_condition(form, "power_of_two", rule.power_of_two, "Whether the group's size is a power of two");
  declare_condition(form, "blocking", rule.blocking, "Whether the call is a blocking one");
  declare_condition(form, "alltoallv", rule.alltoallv, "Whether an all-to-all is called as MPI_Alltoallv");
}

}  // namespace

bool AlgorithmRule::fits(int ranks, double bytes, bool is_blocking) const {
  const bool is_power_of_two = std::has_single_bit(static_cast<unsigned>(ranks));
  return ranks >= ranks_from && ranks < ranks_below && bytes >= bytes_from && bytes <= bytes_up_to &&
         bytes < bytes_below && bytes * ranks < bytes_times_ranks_below && bytes / ranks < bytes_over_ranks_below &&
         power_of_two.value_or(is_power_of_two) == is_power_of_two && blocking.value_or(is_blocking) == is_blocking;
}

void declare_algorithms(Form& form, AlgorithmTable& table) {
  for (const auto& named : collective_op_names) {
    const CollectiveOp op = named.second;
    Field& field = form.custom(named.first, {"list of rules"}, "The first that fits holds, and else the library's own",
                               [&table, op](const Value& list) {
                                 AlgorithmRule rule;
                                 Form keys;
                                 declare_rule(keys, op, rule);
                                 for (const Value& item : list.items()) {
                                   rule = {};
                                   item.is_text() ? keys.field("algorithm").store(item) : keys.read(item);
                                   table[op].push_back(rule);
                                 }
                               });
    // The rules of all operations have the same keys, so one that has them all shows them.
    if (op != CollectiveOp::bcast) continue;
    AlgorithmRule defaults;
    Form keys;
    declare_rule(keys, op, defaults);
    field.item_help = keys.help();
  }
}

void SwitchPoints::write_into(AlgorithmTable& table) const {
  if (bruck_up_to || direct_up_to) {
    table[CollectiveOp::alltoall] = {{.algorithm = Algorithm::bruck, .bytes_up_to = bruck_up_to.value_or(256)},
                                     {.algorithm = Algorithm::direct, .bytes_up_to = direct_up_to.value_or(32768)},
                                     {.algorithm = Algorithm::pairwise}};
  }
  if (ring_from) {
    table[CollectiveOp::allreduce] = {
        {.algorithm = Algorithm::recursive_doubling, .bytes_over_ranks_below = *ring_from},
        {.algorithm = Algorithm::ring}};
  }
}

}  // namespace overlapsim
