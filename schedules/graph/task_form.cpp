#include "schedules/graph/task_form.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "base/limits.hpp"

namespace overlapsim {
namespace {

using enum Dimension;

Field& noted(Form& form, const char* key, FieldType type, const char* help) {
  return form.custom(key, std::move(type), help, [](const Value& /*value*/) {});
}

/// It may hold a list, with a value for each rank that runs the task.
Field& by_rank(Field& field) {
  field.type.may_be_several = true;
  return field;
}

}  // namespace

TaskForm::TaskForm(Scope& scope, const Grid& ranks, std::optional<int> steps)
    : scope_(scope), ranks_(ranks), steps_(steps) {
  std::vector<Action> blanks{Compute(), Send(), Receive{.bytes = limits::largest_quantity}, Exchange(), Wait(), Write(),
                             Copy(),    Sync()};
  for (const auto& [name, op] : collective_op_names) blanks.emplace_back(Collective{.op = op});
  blanks.emplace_back(Collective{.op = CollectiveOp::alltoall, .is_vector = true});
  blanks.emplace_back(Collective{.op = CollectiveOp::neighbours, .algorithm = Algorithm::direct});
  for (const Action& blank : blanks) ops_.push_back(op_name(blank));
  for (const Action& blank : blanks) {
    OpForm& added = forms_.emplace_back(OpForm{blank});
    declare_task(added.form);
    std::visit([&](auto& action) { this->declare(added.form, action); }, added.action);
  }
}

Field& TaskForm::count(Form& form, const char* key, int& target, int least, int most, const char* help) {
  Field& field = form.count(key, target, least, most, help);
  field.store = [this, &target, least, most](const Value& value) { target = scope_.count(value, least, most); };
  return by_rank(field);
}

template <class Target>
Field& TaskForm::quantity(Form& form, const char* key, Target& target, Dimension dimension, const char* help) {
  Field& field = form.quantity(key, target, dimension, help);
  field.store = [this, &target, dimension](const Value& value) { target = scope_.quantity(value, dimension); };
  return by_rank(field);
}

int TaskForm::read_axis(const Value& value) {
  const std::string name = value.is_text() ? lower_case(value.text()) : "";
  const int axis =
      name == "x" || name == "y" || name == "z" ? name.front() - 'x' : scope_.count(value, 0, limits::axes);
  if (axis >= ranks_.axes()) value.fail("the grid of ranks has {} axes, numbered from 0", ranks_.axes());
  return axis;
}

void TaskForm::declare_task(Form& form) {
  noted(form, "id", FieldType::text(), "Its name, for other tasks and for --set").otherwise("its op and place");
  noted(form, "op", FieldType::choice(ops_), "What it does").required();
  noted(form, "after", {"list of ids"}, "What it follows. In a loop, id[i-1] is the turn before")
      .otherwise("the task before it");
  noted(form, "only", {"list of ranks, or a condition"}, "Who runs it, as in [0, 3] or \"x == 0\"")
      .otherwise("every rank");
  noted(form, "if", {"condition"}, "Leaves the task out where this is false, as in \"i > 0\"");
  noted(form, "stage", FieldType::text(), "The row of the report that it counts toward").otherwise("its id");
  declare_rhythm(form);
}

void TaskForm::declare_rhythm(Form& form) {
  Rhythm& rhythm = task_.rhythm;
  const auto mark = [this, &rhythm](const Value& list) {
    std::set<int> phases;
    for (const Value& item : list.items()) phases.insert(scope_.count(item, 0, limits::steps));
    if (phases.empty()) list.fail("give at least one phase");
    rhythm.phases.assign(phases.begin(), phases.end());
  };
  count(form, "every", rhythm.every, 1, limits::steps, "It runs in every so many steps");
  by_rank(form.custom("phase", FieldType::whole_number(0, limits::steps), "In which of those steps, from 0", mark))
      .otherwise("0");
  form.custom("phases", {"list of phases"}, "Or in several of them", mark);
  form.custom("except", {"list of phases"}, "Or in all but these", mark);
  noted(form, "once", FieldType::choice({"first", "last"}), "In place of every: the one step that it runs in");
}

void TaskForm::finish_rhythm(const Value& object, const Form& form) {
  Rhythm& rhythm = task_.rhythm;
  const auto ways =
      std::ranges::count_if(std::array{"phase", "phases", "except"}, [&](const char* key) { return form.given(key); });
  if (ways > 1) object.fail(R"(give only one of "phase", "phases" and "except")");
  rhythm.skips_marked = form.given("except");
  if (rhythm.phases.back() >= rhythm.every) object.fail(R"("phase" must be below "every", which is {})", rhythm.every);
  if (rhythm.runs_within(rhythm.every) == 0) object.fail(R"("except" leaves out every step: raise "every")");
  if (!form.given("once")) return;
  if (ways > 0 || form.given("every")) object.fail(R"(give "once" or "every", not both)");
  if (!steps_) object.fail(R"("once" needs the schedule's "steps": add those)");
  rhythm = {*steps_, {object.at("once").position_in({"first", "last"}) == 0 ? 0 : *steps_ - 1}};
}

void TaskForm::declare(Form& form, Compute& loop) {
  quantity(form, "work", loop.cost.work, time, "Its time on one thread, or alone on the GPU");
  quantity(form, "flops", loop.cost.flops, flops, "Or its flops");
  quantity(form, "memory_traffic", loop.cost.memory_traffic, size, "Bytes that it needs from the node's memory");
  quantity(form, "working_set", loop.working_set, size,
           "The data that this traffic goes round in, which a cache may hold")
      .otherwise("it is never cached");
  quantity(form, "counted_flops", loop.counted_flops, flops, "Useful flops, for the report").otherwise("flops");
  form.choice("on", loop.lane, lane_names, "Which threads run it, or gpu for a kernel");
  count(form, "chunks", loop.chunks, 1, 1'000'000'000, "Pieces of the loop that cannot be divided");
  form.flag("new_region", loop.opens_region, "Whether it pays node.fork_join");
  quantity(form, "poll_every", loop.poll_every, time, "Wall time between free calls to MPI_Test");
  form.flag("high_priority", loop.has_high_priority, "On a GPU: it runs before the other streams' kernels");
  declare_launch(form);
}

void TaskForm::declare_launch(Form& form) {
  count(form, "stream", task_.stream, 0, limits::streams - 1,
        "On a GPU: it starts when the one before it there has ended");
  noted(form, "waits_for", {"list of ids"}, "On a GPU: kernels and copies of other streams that must have ended first");
}

void TaskForm::declare(Form& form, Copy& copy) {
  declare_bytes(form, copy.bytes);
  form.choice("direction", copy.direction, direction_names,
              "to-peer takes the GPUs' links, and no other rank waits for it")
      .required();
  declare_launch(form);
}

void TaskForm::declare(Form& form, Sync& /*sync*/) {
  count(form, "stream", task_.stream, 0, limits::streams - 1, "").otherwise("0; for a sync, all");
}

void TaskForm::declare_buffer(Form& form) {
  form.choice("buffer", task_.has_gpu_buffer, {{"host", false}, {"gpu", true}}, "Where its data lie");
}

void TaskForm::check_gpu_keys(const Value& object, const Form& form) {
  if (task_.is<Sync>() && !form.given("stream")) task_.stream = none;
  if (!task_.is<Compute>()) return;
  for (const char* key : {"stream", "waits_for", "high_priority"}) {
    if (form.given(key) && !task_.is_kernel()) object.fail(R"("{}" is for a kernel: add "on": "gpu")", key);
  }
}

Field& TaskForm::declare_bytes(Form& form, double& bytes) {
  return quantity(form, "bytes", bytes, size,
                  "Of a message: a pair's in an alltoall, a rank's in a gather, allgather or scatter")
      .required();
}

void TaskForm::declare_blocking(Form& form) {
  form.flag("blocking", is_blocking_, "false only posts it, and a wait must follow");
}

void TaskForm::declare_peer(Form& form, const char* key, int& peer, Tag& tag) {
  form.custom(key, {"rank"}, "The other side",
              [this, &peer](const Value& value) {
                peer = scope_.count(value, -limits::ranks, 2 * limits::ranks);
                if (peer < 0 || peer >= ranks_.size())
                  value.fail("there is no rank {}: ranks go from 0 to {}", peer, ranks_.size() - 1);
              })
      .required();
  constexpr int largest_tag = 1'000'000'000;
  by_rank(form.custom("tag", FieldType::whole_number(0, largest_tag), "Messages match in order, by rank and tag",
                      [this, &tag](const Value& value) { tag = scope_.count(value, 0, largest_tag); }))
      .otherwise("0");
}

void TaskForm::declare(Form& form, Send& send) {
  declare_bytes(form, send.bytes);
  declare_blocking(form);
  declare_buffer(form);
  declare_peer(form, "to", send.to, send.tag);
  form.flag("buffered", send.is_buffered, "true never waits for the receiver, as with MPI_Bsend");
}

void TaskForm::declare(Form& form, Receive& receive) {
  declare_bytes(form, receive.bytes).otherwise("").is_required = false;
  declare_blocking(form);
  declare_buffer(form);
  declare_peer(form, "from", receive.from, receive.tag);
}

void TaskForm::declare(Form& form, Exchange& exchange) {
  declare_bytes(form, exchange.bytes);
  declare_blocking(form);
  declare_buffer(form);
  form.custom("axis", {"axis"}, "Of the grid of ranks",
              [this, &exchange](const Value& value) { exchange.axis = read_axis(value); })
      .otherwise("0");
  count(form, "shift", exchange.shift, -limits::ranks, limits::ranks, "It sends to +shift and receives from -shift");
  form.flag("periodic", exchange.periodic, "false puts walls at the ends");
}

void TaskForm::declare(Form& form, Wait& /*wait*/) {
  noted(form, "for", {"list of ids"}, "Non-blocking tasks to complete").required();
}

void TaskForm::declare(Form& form, Write& write) {
  declare_bytes(form, write.bytes);
  declare_blocking(form);
  form.choice("store", write.store, store_names, "Where it writes");
}

void TaskForm::declare_edges(Form& form, const Collective& collective) {
  noted(form, "file", FieldType::text("path"), "Its messages, as CSV with the columns from, to and bytes");
  noted(form, "edges", {"list of [from, to, bytes]"}, "Or its messages, written here");
  if (collective.is_vector) {
    noted(form, "bytes", FieldType::quantity(size), "Or what `rank` sends to `peer`");
    return;
  }
  noted(form, "count", FieldType::number(0, limits::mesh_neighbours),
        "Or a synthetic mesh: the mean rank's neighbours");
  noted(form, "bytes", FieldType::quantity(size), "Of that mesh's mean message");
  noted(form, "dimensions", FieldType::whole_number(2, 3), "Of that mesh").otherwise("3");
  noted(form, "seed", FieldType::whole_number(0, limits::steps), "Another number gives another mesh").otherwise("0");
}

void TaskForm::check_edge_keys(const Value& object, const Form& form) const {
  const bool is_vector = task_.as<Collective>().is_vector;
  const char* third = is_vector ? "bytes" : "count";
  const auto sources =
      std::ranges::count_if(std::array{"file", "edges", third}, [&](const char* key) { return form.given(key); });
  if (sources != 1) object.fail(R"(give one of "file", "edges" and "{}")", third);
  for (const char* key : {"bytes", "dimensions", "seed"}) {
    if (!is_vector && form.given(key) && !form.given("count"))
      object.fail(R"("{}" is for a synthetic mesh, which needs "count")", key);
  }
}

void TaskForm::declare(Form& form, Collective& collective) {
  if (takes_edges(collective)) {
    declare_edges(form, collective);
  } else if (collective.op != CollectiveOp::barrier) {
    declare_bytes(form, collective.bytes);
  }
  declare_blocking(form);
  declare_buffer(form);
  if (collective.op == CollectiveOp::neighbours) return;
  form.custom("axes", {"list of axes"}, "One group for each line or plane along them",
              [this, &collective](const Value& list) {
                collective.grouping.axes = 0;
                for (const Value& item : list.items()) collective.grouping.axes |= axis_set(read_axis(item));
              })
      .otherwise("all");
  noted(form, "group", {"expression, or a value for each rank"},
        "In place of axes: the ranks that run it and have one value form a group");
  Names<Algorithm> algorithms = algorithms_of(collective.op);
  std::erase_if(algorithms, [&](const auto& named) { return collective.is_vector && !suits_alltoallv(named.second); });
  form.choice("algorithm", collective.algorithm, algorithms,
              "Its rounds; auto leaves them to the platform's MPI library");
  if (collective.is_vector) return;
  if (has_root(collective.op)) count(form, "root", collective.root, 0, limits::ranks, "A place in the group");
  if (collective.op == CollectiveOp::bcast)
    quantity(form, "segment", collective.segment, size, "The pieces of a named algorithm that is pipelined; 0 for one");
  quantity(form, "measured_time", collective.measured_time, time, "It takes this long, and loads no link")
      .otherwise("simulated");
}

TaskForm::OpForm& TaskForm::form_of(const Value& object) {
  const auto op = object.find("op");
  if (!op) object.fail(R"(add "op", such as "compute" or "exchange", or "repeat" for a loop)");
  return forms_[op->position_in(ops_)];
}

Task TaskForm::read(const Value& object) {
  auto& [blank, action, form] = form_of(object);
  action = blank;
  task_ = {};
  is_blocking_ = true;
  form.read(object);
  task_.action = action;
  task_.mode = is_blocking_ ? Mode::blocking : Mode::request;
  if (task_.is<Compute>() && !form.given("work") && !form.given("flops") && !form.given("memory_traffic")) {
    object.fail(R"(add its cost: "work", as in "2 ms", or "flops")");
  }
  if (task_.is<Collective>() && form.given("axes") && form.given("group"))
    object.fail(R"(give "axes" or "group", not both)");
  if (task_.is<Collective>() && takes_edges(task_.as<Collective>())) check_edge_keys(object, form);
  check_gpu_keys(object, form);
  finish_rhythm(object, form);
  return task_;
}

std::vector<FieldHelp> TaskForm::help() const {
  std::vector<FieldHelp> rows;
  std::vector<std::vector<std::string>> ops;
  for (const OpForm& op : forms_) {
    for (const FieldHelp& row : op.form.help()) {
      const auto known = std::find_if(rows.begin(), rows.end(), [&](const FieldHelp& other) {
        return other.path == row.path && other.type.wording == row.type.wording && other.is_required == row.is_required;
      });
      const std::size_t index = known - rows.begin();
      if (index == rows.size()) {
        rows.push_back(row);
        ops.emplace_back();
      }
      ops[index].push_back(op_name(op.blank));
    }
  }
  // A key that nearly every op takes needs no list of them.
  constexpr std::size_t few_exceptions = 5;
  for (std::size_t index = 0; index < rows.size(); ++index) {
    if (ops[index].size() + few_exceptions < ops_.size())
      rows[index].help = joined(ops[index]) + ": " + rows[index].help;
  }
  return rows;
}

}  // namespace overlapsim
