#pragma once

#include <nlohmann/json.hpp>

#include "inference/amounts.hpp"
#include "inference/stages.hpp"
#include "input/json.hpp"

namespace overlapsim::recorded {

/// Writes an outline as a `graph` schedule. What a role cannot say is written rank by rank, which holds for one trace.
class TaskWriter {
 public:
  /// The calls of the items in `left_out` are not written.
  TaskWriter(const Outline& outline, const Population& population, const std::vector<Role>& roles,
             const std::set<int>& left_out, Amounts& amounts);

  Json schedule();

 private:
  bool is_exchange(int first) const;
  std::string id_of(int index) const;
  std::string peer_parameter(const Shape& offset);
  void add_conditions(Json& task, int index, bool has_walls = true) const;
  void add_groups(Json& task, int index) const;
  void add_tag(Json& task, const Item& item) const;
  Json bytes_of(int index);
  void add_compute(int index);
  void add_call(int index);
  void add_wait(int index);
  void add_exchange(int first);
  void append(Json task, int index);

  const Outline& outline_;
  const std::vector<Item>& items_;
  const Population& population_;
  const std::vector<Role>& roles_;
  const std::set<int>& left_out_;
  Amounts& amounts_;
  std::vector<ItemStages> stages_;
  std::vector<Json> rhythms_;  ///< By piece.
  bool keeps_tags_ = true;
  Json parameters_;
  Json tasks_ = Json::array();
  int last_item_ = none;
};

}  // namespace overlapsim::recorded
