#include "inference/task_writer.hpp"

#include <algorithm>
#include <functional>

#include <fmt/core.h>

#include "graph/graph.hpp"

namespace overlapsim::recorded {
namespace {

/// The shortest period after which the marks repeat, by Knuth, Morris and Pratt's table of borders.
int period_of(const std::vector<bool>& marks) {
  std::vector<int> borders(marks.size());
  for (std::size_t index = 1; index < marks.size(); ++index) {
    int border = borders[index - 1];
    while (border > 0 && marks[index] != marks[border]) border = borders[border - 1];
    borders[index] = border + (marks[index] == marks[border] ? 1 : 0);
  }
  const int steps = std::ssize(marks);
  return 2 * borders.back() >= steps ? steps - borders.back() : steps;
}

Json rhythm_of(const Piece& piece, int steps) {
  if (std::ssize(piece.steps) == steps) return Json::object();
  if (piece.steps == std::vector{0}) return {{"once", "first"}};
  if (piece.steps == std::vector{steps - 1}) return {{"once", "last"}};
  std::vector<bool> runs(steps);
  for (const int step : piece.steps) runs[step] = true;
  const int every = period_of(runs);
  std::vector<int> with;
  std::vector<int> without;
  for (int phase = 0; phase < every; ++phase) (runs[phase] ? with : without).push_back(phase);
  if (with.size() == 1) return {{"every", every}, {"phase", with.front()}};
  return {{"every", every}, with.size() <= without.size() ? Json{"phases", with} : Json{"except", without}};
}

template <class Field>
Json by_part(const Item& item, Field field) {
  std::vector<int> values;
  for (const Part& part : item.parts) values.push_back(std::invoke(field, part));
  return std::ranges::count(values, values.front()) == std::ssize(values) ? Json(values.front()) : Json(values);
}

bool has_same_members(const Item& one, const Item& other) {
  return std::ranges::equal(one.parts, other.parts, {}, &Part::member, &Part::member);
}

}  // namespace

TaskWriter::TaskWriter(const Outline& outline, const Population& population, const std::vector<Role>& roles,
                       const std::set<int>& left_out, Amounts& amounts)
    : outline_(outline),
      items_(outline.items),
      population_(population),
      roles_(roles),
      left_out_(left_out),
      amounts_(amounts),
      stages_(stages_of(outline)),
      parameters_{{work_unit, "1 ms"}} {
  for (const Piece& piece : outline.loop.pieces) rhythms_.push_back(rhythm_of(piece, outline.loop.steps));
  // Tags that differ by rank mostly part the two directions on a side of 2, where it does not matter which is which.
  for (int index = 0; index < std::ssize(items_) && population.scales(); ++index) {
    if (items_[index].call.is_message() && !left_out.contains(index) && by_part(items_[index], &Part::tag).is_array())
      keeps_tags_ = false;
  }
}

/// A receive that is posted, a blocking send the other way along one axis, and the wait, with messages of no others.
bool TaskWriter::is_exchange(int first) const {
  if (first + 2 >= std::ssize(items_) || left_out_.contains(first)) return false;
  const Item& receive = items_[first];
  const Item& send = items_[first + 1];
  const Item& wait = items_[first + 2];
  const Role& inward = roles_[first];
  const Role& outward = roles_[first + 1];
  if (receive.call.kind != Kind::receive || send.call.kind != Kind::send || send.call.is_request ||
      send.call.is_buffered || wait.awaited != std::set<Item::Awaited>{{first, ""}} || !wait.work.empty() ||
      wait.inner_loop != receive.inner_loop || !has_same_members(wait, receive) || !inward.offset || !outward.offset ||
      !inward.conditions || !outward.conditions)
    return false;
  const auto is_only_with = [](const Item& item, int other) {
    return std::ranges::all_of(item.partners, [&](const auto& each) { return each.second == (each.first == other); });
  };
  return std::ranges::equal(*inward.offset, *outward.offset, {}, std::negate()) &&
         std::ranges::count(*outward.offset, 0) == population_.law.axes() - 1 && inward.conditions->of_rank.empty() &&
         outward.conditions->of_rank.empty() && inward.conditions->of_grid == outward.conditions->of_grid &&
         is_only_with(send, first) && is_only_with(receive, first + 1);
}

std::string TaskWriter::id_of(int index) const {
  const Kind kind = items_[index].call.kind;
  return fmt::format("{}_{}", kind == Kind::send ? "send" : (kind == Kind::receive ? "recv" : "call"), index);
}

/// "next_x_previous_y" is "mod(x + 1, px) * py + (y - 1)", if x is periodic and y is not.
std::string TaskWriter::peer_parameter(const Shape& offset) {
  std::vector<std::string> words;
  std::string text;
  for (int axis = 0; axis < std::ssize(offset); ++axis) {
    const int step = offset[axis];
    std::string place = coordinate_name(axis);
    if (step != 0) {
      words.push_back(fmt::format("{}{}_{}", step > 0 ? "next" : "previous",
                                  std::abs(step) > 1 ? std::to_string(std::abs(step)) : "", place));
      place = fmt::format("{} {} {}", place, step > 0 ? '+' : '-', std::abs(step));
      place = population_.law.is_periodic[axis] ? fmt::format("mod({}, {})", place, side_name(axis))
                                                : fmt::format("({})", place);
    }
    text = axis == 0 ? place
                     : fmt::format("{} * {} + {}", axis > 1 ? fmt::format("({})", text) : text, side_name(axis), place);
  }
  parameters_[joined(words, "_")] = text;
  return joined(words, "_");
}

void TaskWriter::add_conditions(Json& task, int index, bool has_walls) const {
  const std::optional<Role::Conditions>& conditions = roles_[index].conditions;
  if (!conditions) {
    for (const Part& part : items_[index].parts) task["only"].push_back(part.member);
    return;
  }
  std::vector<std::string> only = has_walls ? conditions->of_walls : std::vector<std::string>();
  only.insert(only.end(), conditions->of_rank.begin(), conditions->of_rank.end());
  if (!only.empty()) task["only"] = joined(only, " && ");
  if (!conditions->of_grid.empty()) task["if"] = joined(conditions->of_grid, " && ");
}

void TaskWriter::add_groups(Json& task, int index) const {
  const Role& role = roles_[index];
  if (role.axes) {
    for (int axis = 0; axis < population_.law.axes() && *role.axes + 1 != axis_set(population_.law.axes()); ++axis) {
      if ((*role.axes & axis_set(axis)) != 0) task["axes"].push_back(axis);
    }
  } else if (role.is_one_group) {
    task["group"] = 0;
  } else {
    std::vector<int> colours(population_.size());
    for (const Part& part : items_[index].parts) colours[part.member] = part.group;
    task["group"] = colours;
  }
  const Json root = by_part(items_[index], [&](const Part& part) { return root_place(part, population_); });
  if (root != 0) task["root"] = root;
  if (role.root != none || !role.axes) return;
  std::vector<std::string> sides;
  for (int axis = 0; axis < population_.law.axes(); ++axis) {
    if ((*role.axes & axis_set(axis)) != 0) sides.push_back(side_name(axis));
  }
  task["root"] = joined(sides, " * ") + " - 1";
}

void TaskWriter::add_tag(Json& task, const Item& item) const {
  if (const Json tag = by_part(item, &Part::tag); keeps_tags_ && tag != 0) task["tag"] = tag;
}

Json TaskWriter::bytes_of(int index) {
  const std::vector<std::string> values = amounts_.bytes_of(items_[index], roles_[index], stages_[index].call);
  return values.size() == 1 ? Json(values.front()) : Json(values);
}

void TaskWriter::add_compute(int index) {
  const Item& item = items_[index];
  if (summed_work(item) == 0) return;
  const bool is_on_some = roles_[index].conditions && std::ssize(item.parts) < population_.size();
  const Amounts::Work work = amounts_.work_of(item, is_on_some, stages_[index].compute);
  Json task{{"stage", stages_[index].compute},
            {"op", "compute"},
            {"work", work.by_rank.empty() ? Json(work.mean) : Json(work.by_rank)}};
  if (item.polls >= 1) task["poll_every"] = fmt::format("{} / threads / {:.3g}", work.even, item.polls + 1);
  if (work.follows_call) add_conditions(task, index);
  append(std::move(task), index);
}

void TaskWriter::add_call(int index) {
  const Item& item = items_[index];
  const Call& call = item.call;
  Json task = Json::object();
  if (call.is_request) task["id"] = id_of(index);
  task["stage"] = stages_[index].call;
  if (call.is_message()) {
    const std::optional<Shape>& offset = roles_[index].offset;
    task["op"] = call.kind == Kind::send ? "send" : "recv";
    task[call.kind == Kind::send ? "to" : "from"] = offset ? Json(peer_parameter(*offset)) : by_part(item, &Part::peer);
    add_tag(task, item);
    if (call.kind == Kind::send) task["bytes"] = bytes_of(index);
    if (call.is_buffered) task["buffered"] = true;
  } else {
    // Groups of an alltoallv can differ in their bytes only if it is written as an all-to-all.
    const Json bytes = bytes_of(index);
    task["op"] = op_name(Collective{.op = call.op, .is_vector = call.is_vector && !bytes.is_array()});
    if (call.op != CollectiveOp::barrier) task["bytes"] = bytes;
    const Algorithm algorithm = call.is_vector && bytes.is_array() ? Algorithm::scattered : call.algorithm;
    if (algorithm != Algorithm::library) task["algorithm"] = name_of(algorithm, algorithms_of(call.op));
    add_groups(task, index);
  }
  if (call.is_request) task["blocking"] = false;
  add_conditions(task, index);
  append(std::move(task), index);
}

/// A rank ignores the requests that it does not post, so a wait needs conditions only if some post one and wait later.
void TaskWriter::add_wait(int index) {
  const Item& item = items_[index];
  Json task{{"stage", stages_[index].call}, {"op", "wait"}, {"for", Json::array()}};
  bool is_for_all = true;
  for (const auto& [request, turn] : item.awaited) {
    if (left_out_.contains(request)) continue;
    task["for"].push_back(id_of(request) + turn);
    is_for_all = is_for_all && has_same_members(item, items_[request]);
  }
  if (task["for"].empty()) return;
  if (!is_for_all) add_conditions(task, index);
  if (is_for_all && last_item_ != none && items_[last_item_].piece == item.piece &&
      items_[last_item_].inner_loop == item.inner_loop) {
    Json& last = item.inner_loop == none ? tasks_.back() : tasks_.back()["tasks"].back();
    if (last["op"] == "wait" && !last.contains("only") && !last.contains("if")) {
      last["for"].insert(last["for"].end(), task["for"].begin(), task["for"].end());
      return;
    }
  }
  append(std::move(task), index);
}

void TaskWriter::add_exchange(int first) {
  const Shape offset = roles_[first + 1].offset.value_or(Shape());
  const auto axis = std::ranges::find_if(offset, [](int step) { return step != 0; }) - offset.begin();
  Json task{{"stage", stages_[first + 1].call},
            {"op", "exchange"},
            {"axis", axis},
            {"shift", offset[axis]},
            {"bytes", bytes_of(first + 1)}};
  if (!population_.law.is_periodic[axis]) task["periodic"] = false;
  if (task["bytes"].is_array()) {
    Json all(population_.size(), "0 B");
    for (std::size_t part = 0; part < task["bytes"].size(); ++part)
      all[items_[first + 1].parts[part].member] = task["bytes"][part];
    task["bytes"] = all;
  }
  add_conditions(task, first + 1, false);
  append(std::move(task), first);
}

void TaskWriter::append(Json task, int index) {
  const int loop = items_[index].inner_loop;
  task.update(rhythms_[items_[index].piece]);
  if (loop != none && (last_item_ == none || items_[last_item_].inner_loop != loop))
    tasks_.push_back({{"repeat", outline_.turns[loop]}, {"tasks", Json::array()}});
  (loop == none ? tasks_ : tasks_.back()["tasks"]).push_back(std::move(task));
  last_item_ = index;
}

Json TaskWriter::schedule() {
  for (int index = 0; index < std::ssize(items_); ++index) {
    add_compute(index);
    const Kind kind = items_[index].call.kind;
    if (is_exchange(index)) {
      add_compute(index + 1);
      add_exchange(std::exchange(index, index + 2));
    } else if (kind == Kind::wait) {
      add_wait(index);
    } else if (kind != Kind::end && !left_out_.contains(index)) {
      add_call(index);
    }
  }
  if (tasks_.empty()) tasks_.push_back({{"op", "compute"}, {"work", "0 s"}});
  Json sides = Json::array();
  for (const std::string& side : population_.law.sides)
    sides.push_back(Json::accept(side) ? Json::parse(side) : Json(side));
  return {{"kind", "graph"},           {"ranks", sides}, {"rank_order", "mpi-cart"}, {"steps", outline_.loop.steps},
          {"parameters", parameters_}, {"tasks", tasks_}};
}

}  // namespace overlapsim::recorded
