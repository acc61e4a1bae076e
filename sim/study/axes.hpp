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
  bool empty() const { return paths_.empty(); }
  /// The rows of those points, with the paths that were "varied" and the "axes" that these lie on.
  Json around(const Json& rows) const { return {{"varied", paths_}, {"axes", axis_of_path_}, {"rows", rows}}; }

 private:
  void note_path(const std::string& text);

  std::vector<std::vector<Settings>> axes_;
  std::vector<std::string> paths_;
  std::vector<int> axis_of_path_;
};

}  // namespace overlapsim
