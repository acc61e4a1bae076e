#include "report/page.hpp"

#include <boost/algorithm/string/replace.hpp>

#include "bundle/bundle.hpp"

namespace overlapsim {

std::string html_page(const Json& content) {
  std::string page(bundled_files().at("sim/report/page/page.html"));
  std::string script;
  for (const std::string name : {"words", "curves", "lanes", "timelines", "page"})
    script += bundled_files().at("sim/report/page/" + name + ".js");
  boost::replace_first(page, "/*SCRIPT*/", script);
  // No text of a user's can then end the script element that holds the data.
  boost::replace_first(page, "/*DATA*/", boost::replace_all_copy(json_text(content), "<", "\\u003c"));
  return page;
}

}  // namespace overlapsim
