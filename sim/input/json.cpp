#include "input/json.hpp"

#include <algorithm>
#include <vector>

#include <nlohmann/json.hpp>

#include "base/error.hpp"
#include "base/limits.hpp"
#include "base/names.hpp"

namespace overlapsim {
namespace {

/// Builds the document as the library would, but sees each key and each level before it is stored.
class CheckedBuilder final : public nlohmann::json_sax<Json> {
 public:
  CheckedBuilder(Json& root, const std::string& origin) : root_(root), origin_(origin) {}

  bool null() override { return store(nullptr); }
  bool boolean(bool value) override { return store(value); }
  bool number_integer(number_integer_t value) override { return store(value); }
  bool number_unsigned(number_unsigned_t value) override { return store(value); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return store(value); }
  bool string(string_t& value) override { return store(value); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(Json::object()); }
  bool start_array(std::size_t /*size*/) override { return open(Json::array()); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(string_t& key) override {
    key_ = plain_key(key);
    const Json& object = *open_.back();
    if (object.contains(key_)) refuse(R"({}: the key "{}" is given twice: keep one)", origin_, printable(key));
    if (object.size() >= limits::keys_in_object) {
      refuse("{}: an object is past the limit of {} keys", origin_, limits::keys_in_object);
    }
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& /*token*/, const Json::exception& error) override {
    const std::string what = error.what();
    const bool after_comma = what.find("unexpected '}'") != what.npos || what.find("unexpected ']'") != what.npos;
    const bool bad_bytes = what.find("UTF-8") != what.npos;
    refuse("{}: not valid JSON: {}{}{}", origin_, printable(what.substr(what.find("] ") + 2)),
           after_comma ? ". Remove any comma before the closing bracket" : "",
           bad_bytes ? ". Save the file as UTF-8" : "");
  }

 private:
  Json& slot() {
    if (open_.empty()) return root_;
    return open_.back()->is_array() ? open_.back()->emplace_back() : (*open_.back())[key_];
  }
  bool store(Json value) {
    slot() = std::move(value);
    return true;
  }
  bool open(Json empty) {
    if (open_.size() >= limits::nesting) refuse("{}: nesting is past the limit of {} levels", origin_, limits::nesting);
    open_.push_back(&(slot() = std::move(empty)));
    return true;
  }
  bool close() {
    open_.pop_back();
    return true;
  }

  Json& root_;
  const std::string& origin_;
  std::vector<Json*> open_;
  std::string key_;
};

}  // namespace

Json parse_json(std::string_view text, const std::string& origin) {
  Json root;
  CheckedBuilder builder(root, origin);
  Json::sax_parse(text, &builder, Json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
  return root;
}

std::string plain_key(std::string_view key) {
  std::string plain = lower_case(trimmed(key));
  std::replace(plain.begin(), plain.end(), '-', '_');
  return plain;
}

std::string json_text(const Json& json, int indent) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace overlapsim
