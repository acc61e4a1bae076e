#include "input/form.hpp"

#include <algorithm>
#include <cmath>

namespace overlapsim {

Field& Field::required() {
  is_required = true;
  return *this;
}

Field& Field::in_doubt(double factor) {
  doubt = factor;
  return *this;
}

Field& Field::otherwise(std::string text) {
  default_text = std::move(text);
  return *this;
}

Field& Form::custom(std::string key, FieldType type, std::string help, std::function<void(const Value&)> store) {
  return fields_.emplace_back(Field{{std::move(key), std::move(type), std::move(help)}, std::move(store)});
}

Field& Form::flag(std::string key, bool& target, std::string help) {
  return custom(std::move(key), FieldType::flag(), std::move(help),
                [&target](const Value& value) { target = value.flag(); })
      .otherwise(target ? "true" : "false");
}

Field& Form::text(std::string key, std::string& target, std::string help) {
  return custom(std::move(key), FieldType::text(), std::move(help),
                [&target](const Value& value) { target = value.text(); });
}

Field& Form::count(std::string key, int& target, int least, int most, std::string help) {
  return custom(std::move(key), FieldType::whole_number(least, most), std::move(help),
                [&target, least, most](const Value& value) { target = value.count(least, most); })
      .otherwise(target < least ? "" : std::to_string(target));
}

Field& Form::number(std::string key, double& target, double least, double most, std::string help) {
  Field& field = custom(std::move(key), FieldType::number(least, most), std::move(help),
                        [&target, least, most](const Value& value) { target = value.number(least, most); });
  if (target > 0) field.prior = target;
  return field.otherwise(fmt::format("{:g}", target));
}

Field& Form::quantity(std::string key, double& target, Dimension dimension, std::string help) {
  Field& field = custom(std::move(key), FieldType::quantity(dimension), std::move(help),
                        [&target, dimension](const Value& value) { target = value.quantity(dimension); });
  if (target > 0 && !std::isinf(target)) field.prior = target;
  return field.otherwise(std::isinf(target) ? "no limit" : (target <= 0 ? "" : quantity_text(target, dimension, 6)));
}

Field& Form::quantity(std::string key, std::optional<double>& target, Dimension dimension, std::string help) {
  return custom(std::move(key), FieldType::quantity(dimension), std::move(help),
                [&target, dimension](const Value& value) { target = value.quantity(dimension); });
}

Field& Form::rate(std::string key, double& target, Dimension dimension, std::string help) {
  Field& field = quantity(std::move(key), target, dimension, std::move(help));
  field.store = [&target, dimension](const Value& value) {
    target = value.quantity(dimension);
    if (target == 0) value.fail(R"(write a value above zero, as in "{}")", example_quantity(dimension));
  };
  return field;
}

Field& Form::shape(std::string key, Shape& target, int least_axes, int most_axes, std::string help, int least) {
  const std::string type = least_axes == most_axes ? fmt::format("{} whole numbers", most_axes)
                                                   : fmt::format("{} to {} whole numbers", least_axes, most_axes);
  const auto store = [&target, least_axes, most_axes, least, type](const Value& value) {
    const std::vector<Value> items = value.items();
    if (std::ssize(items) < least_axes || std::ssize(items) > most_axes) {
      value.fail("write a list of {} in square brackets; this has {}", type, items.size());
    }
    target.clear();
    for (const Value& item : items) target.push_back(item.count(least, 1'000'000'000));
  };
  return custom(std::move(key), {type}, std::move(help), store).otherwise(target.empty() ? "" : shape_text(target));
}

Form& Form::section(std::string key, std::string help, Need need) {
  Field& field = custom(std::move(key), {"object"}, std::move(help), nullptr);
  if (need == Need::required) field.required();
  field.section = std::make_shared<Form>();
  return *field.section;
}

void Form::read(const Value& object, Missing missing) {
  for (const std::string& key : object.keys()) {
    if (std::any_of(fields_.begin(), fields_.end(), [&](const Field& field) { return field.path == key; })) continue;
    std::vector<std::string> known;
    for (const Field& field : fields_) known.push_back(field.path);
    object.fail(R"(unknown key "{}". {})", printable(key), suggestion(key, known));
  }
  for (Field& field : fields_) {
    const std::optional<Value> value = object.find(field.path);
    field.is_given = value.has_value();
    if (value && !field.store) {
      field.section->read(*value, missing);
    } else if (value) {
      field.store(*value);
    } else if (field.is_required && missing == Missing::refuse) {
      object.fail(R"(add the key "{}" ({}): {})", field.path, field.type.wording, field.help);
    }
  }
}

Field& Form::field(std::string_view key) {
  return *std::find_if(fields_.begin(), fields_.end(), [&](const Field& field) { return field.path == key; });
}

bool Form::given(std::string_view key) const {
  return std::any_of(fields_.begin(), fields_.end(),
                     [&](const Field& field) { return field.path == key && field.is_given; });
}

std::vector<FieldHelp> Form::help(const std::string& prefix) const {
  std::vector<FieldHelp> rows;
  for (const Field& field : fields_) {
    rows.emplace_back(field).path.insert(0, prefix);
    for (const FieldHelp& row : field.item_help) rows.emplace_back(row).path.insert(0, prefix + field.path + "[].");
    if (!field.section) continue;
    for (FieldHelp& row : field.section->help(prefix + field.path + ".")) rows.push_back(std::move(row));
  }
  return rows;
}

}  // namespace overlapsim
