// A self-contained HTML page of text, tables and plots. Needs only Eigen.
#pragma once

#include "ganglion/io/plot.hpp"

namespace ganglion {

/// An HTML page, built from top to bottom. All text is escaped, and never interpreted as markup.
///
///   gn::Page("Results").heading("The fit").figure(plot, "A caption").save("results.html");
class Page {
 public:
  explicit Page(const std::string& title) : title_(title) { append_element("h1", title); }

  /// A section's heading, at level 2, or a subheading down to level 6.
  Page& heading(std::string_view text, int level = 2) {
    detail::require_between("level", level, 2, 6);
    return append_element(detail::text('h', level), text);
  }

  Page& paragraph(std::string_view text) { return append_element("p", text); }

  /// Text whose spaces and lines are kept, such as code or a program's output.
  Page& preformatted(std::string_view text) { return append_element("pre", text); }

  /// A link to a file, by its path from the page's directory.
  Page& link(std::string_view text, std::string_view file) {
    detail::append(body_, {"<p><a href='./", detail::percent_encode_path(file), "'>",
                           detail::escape_markup(text), "</a></p>\n"});
    return *this;
  }

  /// A table with a header row, unless that is empty. format_number() makes cells from numbers.
  GANGLION_COLD Page& table(const std::vector<std::string>& header,
                            const std::vector<std::vector<std::string>>& rows) {
    for (const auto& row : rows) {
      detail::require(header.empty() || row.size() == header.size(), "rows: expected ", header.size(),
                      " cells, one for each heading, got ", row.size());
    }
    body_ += "<div class='table'><table>\n";
    append_table_row("th", header);
    for (const auto& row : rows) append_table_row("td", row);
    body_ += "</table></div>\n";
    return *this;
  }

  /// A plot. Consecutive figures are side by side if they fit.
  Page& figure(const Plot& plot, std::string_view caption = "") { return trusted_svg(plot.svg(), caption); }

  /// A figure from SVG markup, which goes into the page unchecked.
  Page& trusted_svg(std::string_view svg, std::string_view caption = "") {
    detail::append(body_, {"<figure>", svg});
    if (!caption.empty()) append_element("figcaption", caption);
    body_ += "</figure>\n";
    return *this;
  }

  /// The whole document.
  std::string html() const {
    std::string document = "<!DOCTYPE html>\n<html lang='en'>\n<head>\n<meta charset='utf-8'>\n";
    document += "<meta name='viewport' content='width=device-width, initial-scale=1'>\n";
    detail::append(document, {"<title>", detail::escape_markup(title_), "</title>\n<style>", style_sheet,
                              "</style>\n</head>\n<body>\n", body_, "</body>\n</html>\n"});
    return document;
  }

  /// Writes the page as an HTML file.
  void save(const std::filesystem::path& path) const { detail::write_file(path, html()); }

 private:
  static constexpr const char* style_sheet = R"(
body { max-width: 1040px; margin: 2em auto; padding: 0 1em; background: #fff; color: #1f2933;
       font: 15px/1.5 Helvetica, Arial, sans-serif; }
h2 { margin-top: 1.8em; padding-bottom: .2em; border-bottom: 1px solid #d9dee4; }
pre { padding: .8em 1em; background: #f5f7fa; border-radius: 6px; font-size: 13px; overflow-x: auto; }
figure { display: inline-block; max-width: 100%; margin: .6em 1em .6em 0; vertical-align: top; }
figure > svg { max-width: 100%; height: auto; }
figcaption { width: 0; min-width: 100%; color: #616e7c; font-size: 13px; }
.table { margin: 1em 0; overflow-x: auto; }
table { border-collapse: collapse; font-variant-numeric: tabular-nums; }
th, td { padding: .25em .9em; border-bottom: 1px solid #e4e7eb; text-align: right; }
th { background: #f5f7fa; }
th:first-child, td:first-child { text-align: left; }
)";

  GANGLION_COLD Page& append_element(std::string_view tag, std::string_view text) {
    detail::append(body_, {"<", tag, ">", detail::escape_markup(text), "</", tag, ">\n"});
    return *this;
  }

  void append_table_row(const char* tag, const std::vector<std::string>& cells) {
    if (cells.empty()) return;
    body_ += "<tr>";
    for (const std::string& cell : cells) append_element(tag, cell);
    body_ += "</tr>\n";
  }

  std::string title_, body_;
};

}  // namespace ganglion
