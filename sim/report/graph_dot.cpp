#include <boost/algorithm/string/replace.hpp>

#include "report/graph_writers.hpp"
#include "report/table.hpp"

namespace overlapsim {
namespace {

std::string escaped(std::string_view text) {
  std::string result = printable(text);
  boost::replace_all(result, "\\", "\\\\");
  boost::replace_all(result, "\"", "\\\"");
  boost::replace_all(result, "&", "&amp;");
  return result;
}

std::string detail(const Task& task) {
  std::string text = name_of(task.op, op_names);
  if (task.op == Op::compute) {
    text = (task.cost.flops > 0 ? quantity_text(task.cost.flops, Dimension::flops) : time_text(task.cost.work)) +
           " on " + name_of(task.lane, lane_names);
  } else if (task.op != Op::wait && task.op != Op::barrier && task.op != Op::recv) {
    text += " " + size_text(task.bytes);
  }
  return task.every > 1 ? fmt::format("{}, every {} steps", text, task.every) : text;
}

}  // namespace

std::string graph_dot(const Graph& graph) {
  const std::vector<int> ranks = ranks_by_program(graph);
  std::string text = "digraph schedule {\n  node [shape=box, style=filled];\n";
  for (std::size_t program = 0; program < graph.programs.size(); ++program) {
    text += fmt::format("  subgraph cluster_{} {{\n    label=\"{} ranks\";\n", program, ranks[program]);
    int position = 0;
    for (const Task& task : graph.programs[program]) {
      text +=
          fmt::format("    t{}_{} [label=\"{}\\n{}\", fillcolor=\"{}\"];\n", program, position,
                      escaped(graph.names[task.name]), detail(task), task.op == Op::compute ? "#cce6f7" : "#f7d9b8");
      const auto add_edges = [&](const std::vector<int>& sources, const char* style) {
        for (const int source : sources)
          text += fmt::format("    t{0}_{1} -> t{0}_{2} [style={3}];\n", program, source, position, style);
      };
      add_edges(task.after, "solid");
      add_edges(task.after_start, "dotted");
      add_edges(task.waits_for, "dashed");
      ++position;
    }
    text += "  }\n";
  }
  return text + "}\n";
}

}  // namespace overlapsim
