// Reads dates and times in their ordinary spellings, as days since 1970.
#pragma once

#include <chrono>

#include "ganglion/io/table/read.hpp"

namespace ganglion::detail {

/// The fields of a date, before their order is known.
struct DateFields {
  struct Number {
    int value = 0;
    std::size_t digit_count = 0;
  };

  std::vector<Number> numbers;
  int month = 0;                    ///< From a month's name or a quarter; 0 if there is neither.
  char separator = 0;               ///< The first of - . /
  std::optional<double> seconds{};  ///< Since midnight in UTC.
};

/// Splits text such as "Fri, 1 Mar 2024 10:30 pm" or "2024-03-01T22:30:00+01:00" into its fields.
class DateScanner {
 public:
  static std::optional<DateFields> scan_date(std::string_view text) {
    constexpr std::size_t max_length = 60;
    if (text.size() > max_length) return {};
    DateScanner scanner;
    const std::string folded_text = normalize_name(text);
    for (scanner.rest_ = folded_text; !scanner.rest_.empty();) {
      if (!scanner.scan_token()) return {};
    }
    return std::move(scanner.fields_);
  }

 private:
  static constexpr double minute = 60, hour = 3600;

  static bool is_letter(char c) { return c >= 'a' && c <= 'z'; }

  std::string_view scan_run(bool (*predicate)(char)) {
    const std::string_view run(rest_.begin(), std::ranges::find_if_not(rest_, predicate));
    rest_.remove_prefix(run.size());
    return run;
  }

  /// A number that is too long has the value 0.
  DateFields::Number scan_number() {
    const std::string_view digits = scan_run(is_digit);
    DateFields::Number number{0, digits.size()};
    std::from_chars(digits.data(), digits.data() + digits.size(), number.value);
    return number;
  }

  bool scan_token() {
    if (is_letter(rest_[0])) return scan_word(scan_run(is_letter));
    if (is_digit(rest_[0])) {
      const DateFields::Number number = scan_number();
      if (rest_.starts_with(':')) return scan_time(number.value);
      fields_.numbers.push_back(number);
      return true;
    }
    if (fields_.separator == 0 && std::string_view("-./").contains(rest_[0])) fields_.separator = rest_[0];
    // The last three are the Chinese and Japanese signs for year, month and day.
    return std::ranges::any_of(
        std::array{" ", "-", ".", "/", ",", "\xE5\xB9\xB4", "\xE6\x9C\x88", "\xE6\x97\xA5"},
        [&](const char* separator) { return consume_prefix(rest_, separator); });
  }

  bool scan_word(std::string_view word) {
    constexpr std::string_view months[] = {"january",   "february", "march",    "april",
                                           "may",       "june",     "july",     "august",
                                           "september", "october",  "november", "december"};
    constexpr std::string_view weekdays[] = {"monday", "tuesday",  "wednesday", "thursday",
                                             "friday", "saturday", "sunday"};
    constexpr std::string_view fillers[] = {"t", "z", "utc", "gmt", "st", "nd", "rd", "th", "of", "at"};
    const auto is_abbreviated = [&](std::string_view name) {
      return word.size() >= 3 && name.starts_with(word);
    };
    if (const auto* month = std::ranges::find_if(months, is_abbreviated); month != std::end(months))
      return std::exchange(fields_.month, static_cast<int>(month - months) + 1) == 0;
    if (word == "q") {
      const int quarter = scan_number().value;
      return quarter >= 1 && quarter <= 4 && std::exchange(fields_.month, 3 * quarter - 2) == 0;
    }
    return std::ranges::any_of(weekdays, is_abbreviated) || std::ranges::contains(fillers, word);
  }

  /// Reads the rest of H:MM[:SS[.F]] [AM|PM] [+HH[:]MM].
  bool scan_time(int hours) {
    double seconds = 0;
    for (const double unit : {minute, 1.0}) {
      if (!consume_prefix(rest_, ":")) break;
      const DateFields::Number number = scan_number();
      if (number.digit_count != 2 || number.value > 60) return false;
      seconds += unit * number.value;
    }
    if (consume_prefix(rest_, ".")) {
      for (double unit = 1; const char digit : scan_run(is_digit)) seconds += (digit - '0') * (unit /= 10);
    }
    consume_prefix(rest_, " ");
    if (hours > 24) return false;
    if (consume_prefix(rest_, "am") || consume_prefix(rest_, "a.m.")) hours %= 12;
    if (consume_prefix(rest_, "pm") || consume_prefix(rest_, "p.m.")) hours = hours % 12 + 12;
    if (const bool is_east = consume_prefix(rest_, "+"); is_east || consume_prefix(rest_, "-")) {
      const DateFields::Number number = scan_number();
      double offset = number.digit_count == 4
                          ? hour * std::floor(number.value / 100.0) + minute * (number.value % 100)
                          : hour * number.value;
      if (consume_prefix(rest_, ":")) offset += minute * scan_number().value;
      seconds += is_east ? -offset : offset;
    }
    return !std::exchange(fields_.seconds, seconds + hour * hours);
  }

  std::string_view rest_;
  DateFields fields_;
};

/// The days since 1970, or none if the fields are no date in this order. The order matters only for three
/// numbers that do not start with a year of four digits.
inline std::optional<double> convert_to_days(const DateFields& fields, DateOrder order) {
  using Number = DateFields::Number;
  constexpr double seconds_per_day = 86400;
  const std::vector<Number>& numbers = fields.numbers;
  const double time = fields.seconds.value_or(0) / seconds_per_day;
  if (numbers.empty()) return fields.seconds && fields.month == 0 ? std::optional(time) : std::nullopt;

  const bool starts_with_year = numbers[0].digit_count == 4;
  Number year = starts_with_year ? numbers[0] : numbers.back(), month{fields.month}, day{1};
  const std::size_t field_count = numbers.size() + (fields.month > 0 ? 1 : 0);
  if (field_count == 1 && numbers[0].digit_count == 8) {
    year = {numbers[0].value / 10000, 4};
    month = {numbers[0].value / 100 % 100};
    day = {numbers[0].value % 100};
  } else if (field_count == 2) {
    // 2024-03, 03/2024, March 2024 and Excel's Mar-24; but 2024.03 is a number.
    if (fields.month == 0) month = numbers[starts_with_year ? 1 : 0];
    if (fields.month == 0 && fields.separator == '.') return {};
    if (year.digit_count != 4 && (fields.month == 0 || fields.separator != '-')) return {};
  } else if (field_count != 3) {
    return {};
  } else if (fields.month > 0) {
    day = numbers[starts_with_year ? 1 : 0];
  } else if (starts_with_year || order == DateOrder::year_first) {
    std::tie(year, month, day) = std::tie(numbers[0], numbers[1], numbers[2]);
  } else {
    day = numbers[order == DateOrder::day_first ? 0 : 1];
    month = numbers[order == DateOrder::day_first ? 1 : 0];
  }
  constexpr int first_short_year = 69, min_year = 1500, max_year = 2300;  // POSIX reads 69 as 1969.
  if (year.digit_count == 2) year.value += year.value < first_short_year ? 2000 : 1900;
  if (year.value < min_year || year.value > max_year || month.digit_count > 2 || day.digit_count > 2)
    return {};
  const auto date = std::chrono::year(year.value) / month.value / day.value;
  if (!date.ok()) return {};
  return static_cast<double>(std::chrono::sys_days(date).time_since_epoch().count()) + time;
}

/// The distinct texts of a column, read as dates in each order.
class DateColumn {
 public:
  DateColumn(const Table<double>& table, Index column)
      : table_(table), column_(column), texts_(table.read_variants(column)) {
    for (const LabelVariant& variant : texts_.variants) {
      const auto fields = variant.is_missing ? std::nullopt : DateScanner::scan_date(variant.text);
      for (Reading& reading : readings_) {
        // Only dashes make a short year first likely enough to consider it unasked.
        const bool is_unlikely = reading.order == DateOrder::year_first && fields &&
                                 fields->separator != '-' &&
                                 table.text().options.date_order != DateOrder::year_first;
        reading.days.push_back(fields && !is_unlikely ? convert_to_days(*fields, reading.order)
                                                      : std::nullopt);
        if (reading.days.back()) reading.valid_count += variant.count;
      }
    }
  }

  /// The largest number of cells that are dates in one order.
  Index count_dates() const {
    return std::ranges::max_element(readings_, {}, &Reading::valid_count)->valid_count;
  }

  struct Dates {
    Eigen::VectorXd days;  ///< NaN where the cell is missing.
    DateOrder order;       ///< Automatic if the cells do not depend on it.
  };

  /// Reads the cells in the order that the table's options set, or else in the only one that fits them, or
  /// else in `default_order`. Any other ambiguity, and a cell that is no date, is an error.
  Dates read_dates(DateOrder default_order) const {
    const DateOrder set_order = table_.text().options.date_order;
    const Reading& best = *std::ranges::max_element(readings_, {}, [&](const Reading& reading) {
      return std::tuple(reading.order == set_order, reading.valid_count, reading.order == default_order);
    });
    std::vector<double> days(texts_.variants.size());
    DateOrder order = DateOrder::automatic;
    for (std::size_t i = 0; i < days.size(); ++i) {
      const LabelVariant& variant = texts_.variants[i];
      if (variant.is_missing) {
        store_nan(days[i], 0);
        continue;
      }
      if (!best.days[i])
        table_.fail_at(variant.first_row, column_, "expected a date, got ", excerpt(variant.text));
      days[i] = *best.days[i];
      for (const Reading& other : readings_) {
        if (other.days[i] == best.days[i] || (&other == &readings_[2] && !other.days[i])) continue;
        order = best.order;
        // Dates with dots start with the day everywhere.
        if (other.valid_count < best.valid_count || order == set_order || order == default_order ||
            (order == DateOrder::day_first && DateScanner::scan_date(variant.text)->separator == '.'))
          continue;
        table_.fail_at(variant.first_row, column_, excerpt(variant.text), " may be ", best.order, " or ",
                       other.order, "; set the date_order option");
      }
    }
    return {texts_.indices.unaryExpr([&](int index) { return days[to_size(index)]; }), order};
  }

 private:
  struct Reading {
    DateOrder order;
    std::vector<std::optional<double>> days{};
    Index valid_count = 0;
  };

  const Table<double>& table_;
  Index column_;
  ColumnVariants texts_;
  std::array<Reading, 3> readings_{
      {{DateOrder::day_first}, {DateOrder::month_first}, {DateOrder::year_first}}};
};

}  // namespace ganglion::detail
