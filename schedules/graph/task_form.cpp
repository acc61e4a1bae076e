#include "schedules/graph/task_form.hpp"

#include <algorithm>

#include "base/limits.hpp"

namespace overlapsim {
namespace {

using enum Dimension;

Field& noted(Form& form, const char* key, const char* type, const char* help) {
  return form.custom(key, type, help, [](const Value& /*value*/) {});
}

}  // namespace

TaskForm::TaskForm(Scope& scope, const Grid& ranks) : scope_(scope), ranks_(ranks) {
  for (const auto& named : op_names) declare(forms_[named.second], named.second);
}

Field& TaskForm::count(Form& form, const char* key, int& target, int least, int most, const char* help) {
  Field& field = form.count(key, target, least, most, help);
  field.store = [this, &target, least, most](const Value& value) { target = scope_.count(value, least, most); };
  return field;
}

Field& TaskForm::quantity(Form& form, const char* key, double& target, Dimension dimension, const char* help) {
  Field& field = form.quantity(key, target, dimension, help);
  field.store = [this, &target, dimension](const Value& value) { target = scope_.quantity(value, dimension); };
  return field;
}

int TaskForm::read_axis(const Value& value) {
  const std::string name = value.is_text() ? lower_case(value.text()) : "";
  const int axis =
      name == "x" || name == "y" || name == "z" ? name.front() - 'x' : scope_.count(value, 0, limits::axes);
  if (axis >= ranks_.axes()) value.fail("the grid of ranks has {} axes, numbered from 0", ranks_.axes());
  return axis;
}

void TaskForm::declare(Form& form, Op op) {
  noted(form, "id", "text", "Its name, for other tasks and for --set").otherwise("its op and place");
  form.choice("op", task_.op, op_names, "What it does").required();
  noted(form, "after", "list of ids", "What it follows. In a loop, id[i-1] is the turn before")
      .otherwise("the task before it");
  noted(form, "only", "list of ranks, or a condition", "Who runs it, as in [0, 3] or \"x == 0\"")
      .otherwise("every rank");
  noted(form, "if", "condition", "Leaves the task out where this is false, as in \"i > 0\"");
  noted(form, "stage", "text", "The row of the report that it counts toward").otherwise("its id");
  count(form, "every", task_.every, 1, limits::steps, "It runs in every so many steps");
  count(form, "phase", task_.phase, 0, limits::steps, "In which of those steps, from 0");
  if (op == Op::compute) {
    declare_compute(form);
  } else if (op == Op::wait) {
    noted(form, "for", "list of ids", "Non-blocking tasks to complete").required();
  } else {
    declare_operation(form, op);
  }
}

void TaskForm::declare_compute(Form& form) {
  quantity(form, "work", task_.cost.work, time, "Its time on one thread");
  quantity(form, "flops", task_.cost.flops, flops, "Or its flops");
  quantity(form, "memory_traffic", task_.cost.memory_traffic, size, "Bytes that it needs from the node's memory");
  quantity(form, "counted_flops", task_.counted_flops, flops, "Useful flops, for the report").otherwise("flops");
  form.choice("on", task_.lane, lane_names, "Which threads run it");
  count(form, "chunks", task_.chunks, 1, 1'000'000'000, "Pieces of the loop that cannot be divided");
  form.flag("new_region", task_.opens_region, "Whether it pays node.fork_join");
  quantity(form, "poll_every", task_.poll_every, time, "Wall time between free calls to MPI_Test");
}

void TaskForm::declare_operation(Form& form, Op op) {
  if (op != Op::barrier) {
    Field& bytes =
        quantity(form, "bytes", task_.bytes, size, "Of a message: a pair's in an alltoall, a rank's in an allgather");
    if (op != Op::recv) bytes.required();
  }
  form.custom("blocking", "true | false", "false only posts it, and a wait must follow",
              [this](const Value& value) { task_.mode = value.flag() ? Mode::blocking : Mode::request; })
      .otherwise("true");
  if (op == Op::send || op == Op::recv) {
    form.custom(op == Op::send ? "to" : "from", "rank", "The other side",
                [this](const Value& value) {
                  task_.peer = scope_.count(value, 0, limits::ranks);
                  if (task_.peer >= ranks_.size())
                    value.fail("there is no rank {}: ranks go from 0 to {}", task_.peer, ranks_.size() - 1);
                })
        .required();
    count(form, "tag", task_.tag, 0, 1'000'000'000, "Messages match in order, by rank and tag");
  } else if (op == Op::exchange) {
    form.custom("axis", "axis", "Of the grid of ranks", [this](const Value& value) { task_.axis = read_axis(value); })
        .otherwise("0");
    count(form, "shift", task_.shift, -limits::ranks, limits::ranks, "It sends to +shift and receives from -shift");
    form.flag("periodic", task_.periodic, "false puts walls at the ends");
  } else if (op == Op::write) {
    form.choice("store", task_.store, store_names, "Where it writes");
  } else {
    form.custom("axes", "list of axes", "One group for each line or plane along them",
                [this](const Value& list) {
                  task_.axes = 0;
                  for (const Value& item : list.items()) task_.axes |= axis_set(read_axis(item));
                })
        .otherwise("all");
    task_.algorithm = algorithms_of(op).front().second;
    form.choice("algorithm", task_.algorithm, algorithms_of(op), "Its rounds; auto chooses by size");
    quantity(form, "measured_time", task_.measured_time, time, "It takes this long, and loads no link")
        .otherwise("simulated");
  }
}

Task TaskForm::read(const Value& object) {
  const auto op = object.find("op");
  if (!op) object.fail(R"(add "op", such as "compute" or "exchange", or "repeat" for a loop)");
  task_ = {.op = op->choice(op_names)};
  if (is_collective(task_.op)) task_.algorithm = algorithms_of(task_.op).front().second;
  if (task_.op == Op::recv) task_.bytes = limits::largest_quantity;
  Form& form = forms_.at(task_.op);
  form.read(object);
  if (task_.op == Op::compute && !form.given("work") && !form.given("flops") && !form.given("memory_traffic")) {
    object.fail(R"(add its cost: "work", as in "2 ms", or "flops")");
  }
  if (task_.phase >= task_.every) object.fail(R"("phase" must be below "every", which is {})", task_.every);
  return task_;
}

std::vector<FieldHelp> TaskForm::help() const {
  std::vector<FieldHelp> rows;
  std::vector<std::vector<std::string>> ops;
  for (const auto& [name, op] : op_names) {
    for (const FieldHelp& row : forms_.at(op).help()) {
      const auto known = std::find_if(rows.begin(), rows.end(), [&](const FieldHelp& other) {
        return other.path == row.path && other.type == row.type && other.default_text == row.default_text;
      });
      const std::size_t index = known - rows.begin();
      if (index == rows.size()) {
        rows.push_back(row);
        ops.emplace_back();
      }
      ops[index].push_back(name);
    }
  }
  for (std::size_t index = 0; index < rows.size(); ++index) {
    if (ops[index].size() < op_names.size() - 3) rows[index].help = joined(ops[index]) + ": " + rows[index].help;
  }
  return rows;
}

}  // namespace overlapsim
