// Runs the examples in an output directory, and collects their output and figures in its index.html.
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <print>
#include <set>
#include <sstream>

#include <ganglion/io/page.hpp>

#ifdef _WIN32
#define popen _popen
#define pclose _pclose
#endif

namespace fs = std::filesystem;

/// Returns the leading comment of the file `source`.
std::string read_leading_comment(const fs::path& source) {
  std::ifstream file(source);
  std::string comment;
  for (std::string line; std::getline(file, line) && line.starts_with("//");) comment += line.substr(2);
  return comment;
}

/// Runs `program`, echoes its stdout and appends it to `output`. Returns whether its exit status is 0.
bool run_program(const fs::path& program, std::string& output) {
  // A relative path avoids passing shell metacharacters in the parent directories' names to popen.
  // NOLINTNEXTLINE(bugprone-command-processor)
  std::FILE* pipe = popen(fs::relative(program).make_preferred().string().c_str(), "r");
  if (pipe == nullptr) return false;
  for (char line[4096]; std::fgets(line, sizeof line, pipe) != nullptr;) {
    std::fputs(line, stdout);
    std::fflush(stdout);
    output += line;
  }
  return pclose(pipe) == 0;
}

/// Adds the working directory's figures and pages that are not in `known_files`, ordered by their first
/// occurrence in `output`.
void add_new_files(ganglion::Page& page, const std::string& output, std::set<std::string>& known_files) {
  std::set<std::pair<std::size_t, std::string>> files;
  for (const auto& entry : fs::directory_iterator(".")) {
    const std::string name = entry.path().filename().string();
    if (known_files.insert(name).second) files.emplace(output.find(name), name);
  }
  for (const auto& [position, name] : files) {
    if (fs::path(name).extension() == ".html") page.link("Open " + name, name);
    if (fs::path(name).extension() != ".svg") continue;
    std::ostringstream svg;
    svg << std::ifstream(name).rdbuf();
    page.trusted_svg(svg.str());
  }
}

int main(int argc, char** argv) {
  if (argc < 4) {
    std::fputs("usage: example_runner SOURCE_DIRECTORY OUTPUT_DIRECTORY PROGRAM...   (absolute paths)\n",
               stderr);
    return 2;
  }
  fs::create_directories(argv[2]);
  fs::current_path(argv[2]);

  ganglion::Page page("ganglion: the examples");
  page.paragraph(
      "Each section is one program's own output. A value marked printed is in the textbook, one marked "
      "derived was computed from printed ones, and one marked ours is not specified by the textbook.");
  std::set<std::string> known_files;
  bool succeeded = true;
  for (int i = 3; succeeded && i < argc; ++i) {
    const std::string name = fs::path(argv[i]).stem().string();
    std::println("\n== {} ==", name);
    std::fflush(stdout);
    std::string output;
    succeeded = run_program(argv[i], output);
    if (!succeeded) std::println(stderr, "The example {} failed.", name);
    page.heading(succeeded ? name : name + " (failed)");
    page.paragraph(read_leading_comment(fs::path(argv[1]) / (name + ".cpp"))).preformatted(output);
    add_new_files(page, output, known_files);
  }
  page.save("index.html");
  std::println("\nThe examples' page: {}", fs::absolute("index.html").string());
  return succeeded ? 0 : 1;
}
