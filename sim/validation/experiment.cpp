#include "validation/experiment.hpp"

#include "bundle/bundle.hpp"
#include "input/form.hpp"
#include "input/text_file.hpp"
#include "scenario/platforms.hpp"

namespace overlapsim {
namespace {

Figure read_figure(const Value& object) {
  Figure figure;
  const auto keep = [](Json& slot) { return [&slot](const Value& value) { slot = value.json(); }; };
  const auto gate = [&figure](Figure::Gate kind) {
    return [&figure, kind](const Value& value) {
      figure.gate = kind;
      figure.limit = value.number(0, 1e9);
    };
  };
  Form form;
  form.text("quantity", figure.quantity, "What it is").required();
  form.custom("value", {"expression"}, "Over the runs' results", keep(figure.value)).required();
  form.custom("published", {"number"}, "", keep(figure.published));
  form.text("unit", figure.unit, "");
  form.custom("gate", {"share"}, "", gate(Figure::Gate::relative));
  form.custom("gate_points", {"difference"}, "", gate(Figure::Gate::points));
  form.custom("above", {"number"}, "", gate(Figure::Gate::above));
  form.custom("known_miss", {"share"}, "", [&](const Value& value) { figure.known_miss = value.number(0, 1e9); });
  form.text("set", figure.set, "");
  form.custom("rival", {"number"}, "", keep(figure.rival));
  form.read(object);
  if (figure.gate == Figure::Gate::above) figure.published = figure.limit;
  if (figure.published.is_null()) object.fail(R"(add "published", or "above" for an order or a trend)");
  return figure;
}

void declare_figures(Form& form, const char* key, std::vector<Figure>& figures) {
  form.custom(key, {"list"}, "", [&figures](const Value& list) {
    for (const Value& item : list.items()) figures.push_back(read_figure(item));
  });
}

Settings read_settings(const Value& object) {
  Settings settings;
  for (const std::string& path : object.keys()) settings.push_back(path + "=" + json_text(object.json()[path]));
  return settings;
}

Part read_part(const Value& object, const std::filesystem::path& file) {
  Part part;
  Form form;
  form.custom("scenario", {"example or object"}, "What runs",
              [&](const Value& value) {
                if (value.is_text()) {
                  part.scenario = load_scenario(
                      is_platform_name(value.text()) ? value.text() : (file.parent_path() / value.text()).string());
                  return;
                }
                part.scenario = {value.json(), file};
                anchor_paths(part.scenario.document, file.parent_path());
              })
      .required();
  form.custom("set", {"{path: value}"}, "",
              [&](const Value& value) { part.scenario = with_settings(part.scenario, read_settings(value)); });
  form.custom("runs", {"{name: settings}"}, "The runs",
              [&](const Value& runs) {
                for (const std::string& name : runs.keys())
                  part.runs.emplace_back(name, read_settings(Value(runs.json()[name], name)));
              })
      .required();
  form.custom("free", {"list"}, "", [&](const Value& list) {
    for (const Value& item : list.items()) part.free.push_back(item.text());
  });
  form.custom("borrowed", {"list"}, "", [&](const Value& list) {
    for (const Value& item : list.items()) part.borrowed.push_back(item.text());
  });
  declare_figures(form, "given", part.given);
  form.read(object);
  if (!part.free.empty() && part.given.empty()) object.fail(R"("free" needs "given" figures to fit to)");
  return part;
}

SetGate read_set_gate(const Value& object) {
  SetGate gate;
  Form form;
  form.text("set", gate.set, "Which figures").required();
  form.number("mean_error", gate.mean_error, 0, 1e9, "");
  form.count("right_sides", gate.right_sides, 0, 1000, "");
  form.read(object);
  return gate;
}

}  // namespace

Experiment load_experiment(const std::string& name) {
  const auto bundled = bundled_json("validation", name);
  if (!bundled && is_platform_name(name)) {
    refuse(R"(there is no experiment "{}". {})", printable(name), suggestion(name, bundled_names("validation")));
  }
  const Json document = parse_json(bundled ? std::string(*bundled) : read_text_file(name), name);
  Experiment experiment{std::filesystem::path(name).stem()};
  Form form;
  form.text("citation", experiment.citation, "Where the figures are published").required();
  form.custom("parts", {"list"}, "Scenarios, runs and fits",
              [&](const Value& list) {
                for (const Value& item : list.items()) experiment.parts.push_back(read_part(item, name));
              })
      .required();
  declare_figures(form, "predicted", experiment.predicted);
  form.flag("was_in_view", experiment.was_in_view, "The model was chosen knowing the predicted figures");
  declare_figures(form, "reported", experiment.reported);
  form.custom("sets", {"list"}, "", [&](const Value& list) {
    for (const Value& item : list.items()) experiment.set_gates.push_back(read_set_gate(item));
  });
  try {
    form.read(Value(document));
  } catch (const InputError& error) {
    refuse("{}: {}", name, error.what());
  }
  return experiment;
}

}  // namespace overlapsim
