// Declares CLI11 options whose values are taken exactly as typed, or rejected.
#pragma once

#include <CLI/CLI.hpp>
#include <charconv>
#include <format>
#include <iostream>
#include <limits>
#include <ranges>

namespace tabular {

using Strings = std::vector<std::string>;

inline std::string join_strings(const Strings& parts, std::string_view separator) {
  return parts | std::views::join_with(separator) | std::ranges::to<std::string>();
}

/// CLI11 reads "[a,b]" as a list, "{}" as no value, "--name=" as a request for the next argument, and "010"
/// as octal. So parse_arguments() appends a space to each value, which disables those rules, and the options
/// here remove it and convert the text themselves. Every option except --help takes one value.
class CommandLine {
 public:
  /// Takes one value, and throws std::invalid_argument to reject it.
  using Parser = std::function<void(const std::string&)>;

  CommandLine(const std::string& name, const std::string& description) : app_(description, name) {}

  CLI::Option* add_option(const std::string& name, const std::string& help, const Parser& parse_value) {
    CLI::callback_t callback = [=](const CLI::results_t& values) {
      try {
        for (const std::string& value : values) parse_value(value.substr(0, value.size() - 1));
      } catch (const std::invalid_argument& error) {
        throw CLI::ValidationError(name, error.what());
      }
      return true;
    };
    return app_.add_option(name, std::move(callback), help)->type_name("TEXT");
  }

  CLI::Option* add_text(const std::string& name, std::string& result, const std::string& help) {
    return add_option(name, help, [&result](const std::string& value) { result = require_nonempty(value); });
  }

  CLI::Option* add_path(const std::string& name, std::string& result, const std::string& help) {
    return add_text(name, result, help)->type_name("FILE");
  }

  /// An option that may be repeated.
  CLI::Option* add_texts(const std::string& name, Strings& results, const std::string& help) {
    const auto append_text = [&results](const std::string& value) {
      results.push_back(require_nonempty(value));
    };
    return add_option(name, help, append_text)->take_all();
  }

  CLI::Option* add_choice(const std::string& name, const Strings& choices, const std::string& help,
                          const Parser& set_choice) {
    const auto parse_choice = [=](const std::string& value) {
      if (!std::ranges::contains(choices, value))
        throw std::invalid_argument(std::format("expected one of {}, got {:?}", choices, value));
      set_choice(value);
    };
    return add_option(name, help, parse_choice)->type_name(join_strings(choices, " "));
  }

  template <class Number>
  CLI::Option* add_number(const std::string& name, Number& result, const std::string& help,
                          std::type_identity_t<Number> min,
                          std::type_identity_t<Number> max = std::numeric_limits<Number>::max()) {
    const auto set_number = [=, &result](const std::string& value) {
      result = parse_number(value, min, max);
    };
    return add_option(name, help, set_number)->type_name(std::is_integral_v<Number> ? "INT" : "FLOAT");
  }

  /// Positive integers, separated by commas.
  CLI::Option* add_sizes(const std::string& name, std::vector<std::ptrdiff_t>& results,
                         const std::string& help) {
    const auto append_sizes = [&results](const std::string& value) {
      for (const auto part : std::views::split(require_nonempty(value), ','))
        results.push_back(parse_number(std::string_view(part), 1, std::numeric_limits<int>::max()));
    };
    return add_option(name, help, append_sizes)->take_all()->type_name("INT,...");
  }

  bool has_option(const std::string& name) const { return app_.count(name) > 0; }

  /// Parses the arguments and calls `body`. Returns the exit status.
  int run_program(int argc, char** argv, const std::function<void()>& body) {
    try {
      parse_arguments(Strings(argv + 1, argv + argc));
      body();
      return 0;
    } catch (const CLI::ParseError& error) {
      return app_.exit(error);
    } catch (const std::exception& error) {
      std::cerr << app_.get_name() << ": " << error.what() << '\n';
      return 1;
    }
  }

 private:
  static std::string require_nonempty(const std::string& value) {
    if (value.empty()) throw std::invalid_argument("expected a value, got an empty string");
    return value;
  }

  template <class Number>
  static Number parse_number(std::string_view text, Number min, Number max) {
    Number number{};
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    // NaN fails both comparisons.
    if (error == std::errc() && end == text.data() + text.size() && number >= min && number <= max)
      return number;
    throw std::invalid_argument(std::format("expected a decimal {} from {} to {}, got {:?}",
                                            std::is_integral_v<Number> ? "integer" : "number", min, max,
                                            text));
  }

  void parse_arguments(Strings arguments) {
    bool expects_value = false, has_options_ended = false;
    for (std::string& argument : arguments) {
      const bool may_be_option = !expects_value && !has_options_ended && argument.starts_with('-');
      const CLI::Option* option = may_be_option ? app_.get_option_no_throw(argument) : nullptr;
      expects_value = option != nullptr && option != app_.get_help_ptr();
      if (may_be_option && argument == "--") {
        has_options_ended = true;
      } else if (option == nullptr) {
        argument += ' ';
      }
    }
    std::ranges::reverse(arguments);  // CLI11 consumes them from the back.
    app_.parse(arguments);
  }

  CLI::App app_;
};

}  // namespace tabular
