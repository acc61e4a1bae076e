#pragma once

#include <string>
#include <vector>

#include "scenario/settings.hpp"

namespace overlapsim {

/// "PATH=A,B,C". Commas inside brackets, braces or quotes do not split. "2..16*2" is 2,4,8,16, and "1..4" is 1,2,3,4.
Settings list_values(const std::string& text);

/// The points of a sweep: every combination of its axes, the last changing fastest.
class Axes {
 public:
  void add(const std::string& text);
  /// Its values move together with those of the last axis.
  void add_to_last(const std::string& text);

  std::vector<Settings> points() const;
  /// For each of `paths()`, its axis.
  const std::vector<int>& axis_of_path() const { return axis_of_path_; }
  const std::vector<std::string>& paths() const { return paths_; }

 private:
  void note_path(const std::string& text);

  std::vector<std::vector<Settings>> axes_;
  std::vector<std::string> paths_;
  std::vector<int> axis_of_path_;
};

}  // namespace overlapsim
