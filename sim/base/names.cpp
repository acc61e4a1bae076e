#include "base/names.hpp"

#include <algorithm>
#include <cctype>
#include <numeric>
#include <utility>

#include <boost/locale/encoding_utf.hpp>

namespace overlapsim {
namespace {

constexpr std::size_t longest_printed = 200;
constexpr std::size_t most_listed = 30;

char lower(char letter) { return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter; }

bool same_letter(char one, char other) {
  const auto plain = [](char letter) { return letter == '-' || letter == ' ' ? '_' : lower(letter); };
  return plain(one) == plain(other);
}

std::size_t edit_distance(std::string_view one, std::string_view other) {
  std::vector<std::size_t> row(other.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : one) {
    std::size_t diagonal = row[0]++;
    for (std::size_t at = 1; at < row.size(); ++at) {
      const std::size_t replaced = diagonal + (same_letter(letter, other[at - 1]) ? 0 : 1);
      diagonal = std::exchange(row[at], std::min({replaced, row[at] + 1, row[at - 1] + 1}));
    }
  }
  return row.back();
}

}  // namespace

std::string lower_case(std::string_view text) {
  std::string result(text);
  std::transform(result.begin(), result.end(), result.begin(), lower);
  return result;
}

std::string_view trimmed(std::string_view text) {
  const auto first = text.find_first_not_of(" \t\r\n");
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(" \t\r\n") - first + 1);
}

bool same_name(std::string_view one, std::string_view other) {
  return std::equal(one.begin(), one.end(), other.begin(), other.end(), same_letter);
}

bool mentions(std::string_view text, std::string_view name) {
  const std::string padded = " " + lower_case(text) + " ";
  const auto is_in_word = [](unsigned char letter) { return std::isalnum(letter) != 0 || letter == '_'; };
  for (std::size_t at = padded.find(name, 1); at != padded.npos && at + name.size() < padded.size();
       at = padded.find(name, at + 1)) {
    if (!is_in_word(padded[at - 1]) && !is_in_word(padded[at + name.size()])) return true;
  }
  return false;
}

std::string joined(const std::vector<std::string>& words, std::string_view separator) {
  std::string text;
  for (const std::string& word : words) {
    if (&word != words.data()) text += separator;
    text += word;
  }
  return text;
}

std::string suggestion(std::string_view unknown, const std::vector<std::string>& known) {
  unknown = unknown.substr(0, longest_printed);
  std::string mend;
  std::size_t least = std::max<std::size_t>(2, unknown.size() / 2 + 1);
  for (const std::string& name : known) {
    const std::size_t distance = edit_distance(unknown, std::string_view(name).substr(0, longest_printed));
    if (distance >= least) continue;
    least = distance;
    mend = "Did you mean \"" + printable(name) + "\"? ";
  }
  if (known.size() > most_listed) return mend + "Check its spelling.";
  std::vector<std::string> shown(known.size());
  std::transform(known.begin(), known.end(), shown.begin(), printable);
  return mend + "Known: " + joined(shown) + ".";
}

std::string without_controls(std::string_view text) {
  // That drops broken characters.
  std::string result = boost::locale::conv::utf_to_utf<char>(text.data(), text.data() + text.size());
  const auto is_control = [](unsigned char byte) { return byte < ' ' || byte == 0x7F; };
  std::replace_if(result.begin(), result.end(), is_control, '?');
  return result;
}

std::string printable(std::string_view text) {
  return without_controls(text.substr(0, longest_printed)) + (text.size() > longest_printed ? "..." : "");
}

}  // namespace overlapsim
