#include "machine/measured.hpp"

#include <nlohmann/json.hpp>

#include "base/limits.hpp"

namespace overlapsim {
namespace {

void read_measured_rows(const Value& list, std::vector<MeasuredTable::Row>& rows) {
  MeasuredTable::Row row;
  Form form;
  form.quantity("bytes", row.bytes, Dimension::size, "").required();
  form.rate("measured", row.seconds, Dimension::time, "").required();
  form.rate("model", row.model, Dimension::time, "").required();
  form.text("algorithm", row.algorithm, "");
  for (const Value& item : list.items()) {
    row = {};
    form.read(item);
    if (!rows.empty() && row.bytes <= rows.back().bytes) item.fail("list the rows in rising order of size");
    rows.push_back(row);
  }
  if (rows.empty()) list.fail("give at least one row");
}

MeasuredTable read_measured_table(const Value& object) {
  MeasuredTable table;
  Form form;
  form.text("benchmark", table.benchmark, "").required();
  form.count("ranks", table.ranks, 1, limits::ranks, "").required();
  form.count("nodes", table.nodes, 1, limits::nodes, "").required();
  form.shape("shape", table.shape, 1, limits::axes, "");
  form.custom("rows", {"list"}, "", [&](const Value& list) { read_measured_rows(list, table.rows); }).required();
  form.read(object);
  table.benchmark = lower_case(table.benchmark);
  return table;
}

}  // namespace

void declare_measured(Form& form, MeasuredSpec& measured) {
  form.custom("tables", {"list of {benchmark, ranks, nodes, shape, rows}"},
              "Each row has its bytes, the measured time and the model's. A collective's time is scaled by their ratio",
              [&measured](const Value& list) {
                for (const Value& item : list.items()) measured.tables.push_back(read_measured_table(item));
              });
  form.number("trend_share", measured.trend_share, 0, 1,
              "Past the largest job, the ratio keeps this share of its trend between the two largest");
  form.number(
      "jump", measured.jump, 1e-3, 1e3,
      "A change in the ratio's logarithm of more than this for a doubling is taken more for a jump than a trend");
}

Json table_json(const MeasuredTable& table) {
  constexpr int digits = 5;
  Json json{{"benchmark", table.benchmark}, {"ranks", table.ranks}, {"nodes", table.nodes}};
  if (!table.shape.empty()) json["shape"] = table.shape;
  for (const MeasuredTable::Row& row : table.rows) {
    Json& entry = json["rows"].emplace_back(Json{{"bytes", fmt::format("{:.0f} B", row.bytes)},
                                                 {"measured", quantity_text(row.seconds, Dimension::time, digits)},
                                                 {"model", quantity_text(row.model, Dimension::time, digits)}});
    if (!row.algorithm.empty()) entry["algorithm"] = row.algorithm;
  }
  return json;
}

}  // namespace overlapsim
