#include "ganglion/train/progress_bar.hpp"

#include "ganglion/train/options.hpp"
#include "support/catch.hpp"

namespace {

std::string capture_bar_output(const std::vector<gn::Progress>& epochs) {
  std::FILE* file = std::tmpfile();
  REQUIRE(file != nullptr);
  const gn::TrainOptions options{.callback = gn::ProgressBar(file)};
  bool should_continue = true;
  for (const gn::Progress& progress : epochs) should_continue = options.callback(progress) && should_continue;
  CHECK(should_continue);
  REQUIRE(std::fseek(file, 0, SEEK_SET) == 0);
  std::string text;
  for (int c = std::fgetc(file); c != EOF; c = std::fgetc(file)) text += static_cast<char>(c);
  std::fclose(file);
  return text;
}

}  // namespace

TEST_CASE("The progress bar shows the first and last epochs, overwrites old text and ends its line") {
  CHECK(capture_bar_output({{1, 4, 0.123456}, {4, 4, 0.5, {}, true}}) ==
        "\r[#####...............] 1/4  loss 0.1235\r[####################] 4/4  loss 0.5   \n");
  CHECK(capture_bar_output({{3000000000, 6000000000, 2, 3, true}}) ==
        "\r[##########..........] 3000000000/6000000000  loss 2  validation 3\n");
}

#ifndef _WIN32
TEST_CASE("The progress bar draws nothing when not on a terminal") {
  std::FILE* file = std::tmpfile();
  REQUIRE(file != nullptr);
  const int saved = dup(STDERR_FILENO);
  dup2(fileno(file), STDERR_FILENO);
  const bool should_continue = gn::ProgressBar{}({1, 1, 0.5, {}, true});
  dup2(saved, STDERR_FILENO);
  close(saved);
  CHECK(should_continue);
  CHECK(lseek(fileno(file), 0, SEEK_END) == 0);
  std::fclose(file);
}
#endif
