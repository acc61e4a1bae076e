#pragma once

#include <map>
#include <optional>
#include <string>
#include <variant>
#include <vector>

namespace overlapsim {

/// A time that is a sum of a machine's three basic costs.
struct ClosedForm {
  double collectives = 0;  ///< Times an all-to-all's start-up.
  double messages = 0;     ///< Times a message's latency and overhead.
  double bytes = 0;        ///< Over a link's bandwidth.
};

/// Of all the transposes of one step.
struct TransposeBounds {
  ClosedForm lower;
  ClosedForm upper;
};

/// A pipeline of `items` hides nothing behind the first item's first stages, or the last item's last.
struct PipelineEnds {
  std::vector<std::string> stages;
  int items = 1;
};

/// What a generator knows of its schedule that the graph does not show.
struct Facts {
  std::map<std::string, std::variant<double, std::string>> named;  ///< For the result. Its heading shows the texts.
  std::map<std::string, std::string> stage_meanings{};             ///< What the stages do, in words.
  std::optional<TransposeBounds> transpose_bounds{};
  std::optional<PipelineEnds> pipeline_ends{};
};

}  // namespace overlapsim
