// The code generator that all C exports share. A model adds a c_source() overload built on CWriter.
#pragma once

#include <algorithm>

#include "ganglion/core/check.hpp"
#include "ganglion/core/names.hpp"
#include "ganglion/io/source.hpp"

namespace ganglion {

/// The options of a C export.
///
///     std::string source = gn::c_source(net, {.prefix = "wine"});  // defines wine_evaluate
struct COptions {
  /// The prefix of every identifier in the file. The default is the file's stem, or "model".
  std::string prefix{};
};

namespace detail {

inline bool is_c_letter(char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); }
inline bool is_c_identifier_character(char c) { return is_c_letter(c) || (c >= '0' && c <= '9') || c == '_'; }

/// A string literal in which nothing can end a comment, start a trigraph or depend on the character set.
inline std::string quote_c_string(std::string_view text) {
  std::string literal = "\"";
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte >= ' ' && byte < 127 && !std::string_view("\"\\?*").contains(c)) {
      literal += c;
    } else {
      literal += {'\\', static_cast<char>('0' + byte / 64), static_cast<char>('0' + byte / 8 % 8),
                  static_cast<char>('0' + byte % 8)};
    }
  }
  return literal + '"';
}

/// One C99 file for a model of scalar type T. In its code, `$` stands for the prefix, `@T` for float or
/// double, and `@f` for the suffix of a float's literals and functions, as in `exp@f(1.0@f)`.
template <class T>
class CWriter {
  static_assert(std::is_same_v<T, float> || std::is_same_v<T, double>,
                "ganglion: C export needs float or double");

 public:
  /// Writes the sizes, the declarations of $_evaluate and optionally $_classify, the names, and
  /// the values of the inputs for missing cells.
  CWriter(const COptions& options, const std::string& description, Index input_count, Index output_count,
          const Names& names, bool has_classify, const std::vector<T>& fill_values = {})
      : prefix_(options.prefix.empty() ? "model" : options.prefix) {
    require(is_c_letter(prefix_[0]) && std::ranges::all_of(prefix_, is_c_identifier_character),
            "prefix: expected a letter and then letters, digits or underscores, got ", excerpt(prefix_));
    append_code("/* ", description,
                ", exported by ganglion.\n * C99, with no heap and no state. */\n#include "
                "<float.h>\n#include <math.h>\n#include <stdint.h>\n\n");
    if (sizeof(T) == 8) require_64_bit_double("This model computes in double. Export a float model.");
    append_code("#define $_INPUTS ", input_count, "\n#define $_OUTPUTS ", output_count, "\n\n");
    append_code("#ifdef __cplusplus\nextern \"C\" {\n#endif\n");
    append_code(
        "/* Writes the outputs for x to y and returns 0, or returns -1 if an input is not finite. */\n"
        "int $_evaluate(const @T x[$_INPUTS], @T y[$_OUTPUTS]);\n");
    if (has_classify) {
      append_code(
          "/* Returns the class of x, from 0, or -1 if an input is not finite. */\n"
          "int $_classify(const @T x[$_INPUTS]);\n");
    }
    const std::pair<const char*, const std::vector<std::string>&> lists[] = {
        {"input", names.inputs}, {"output", names.outputs}, {"class", names.classes}};
    for (const auto& [kind, list] : lists) {
      if (!list.empty()) append_code("extern const char *const $_", kind, "_names[", list.size(), "];\n");
    }
    if (!fill_values.empty()) {
      append_code(
          "/* The value of each input if its column is missing. */\nextern const @T "
          "$_fill_values[$_INPUTS];\n");
    }
    append_code(
        "#ifdef __cplusplus\n}\n#endif\n\n/* With this defined, the file serves as its own header. */\n"
        "#ifndef $_DECLARATIONS_ONLY\n\n");
    for (const auto& [kind, list] : lists) {
      if (list.empty()) continue;
      append_code("const char *const $_", kind, "_names[", list.size(), "] = {\n");
      for (const std::string& name : list) source_ += "  " + quote_c_string(name) + ",\n";
      append_code("};\n");
    }
    if (!fill_values.empty()) {
      append_code("const @T $_fill_values[$_INPUTS] = {\n");
      for (const T value : fill_values) source_ += "  " + format_literal(value) + ",\n";
      append_code("};\n");
    }
    const bool is_float = sizeof(T) == 4;
    append_code(R"(
/* Tests the exponent bits in volatile memory, because -ffast-math assumes that isfinite() is true. */
static int $_all_finite(const @T *x) {
  typedef )",
                is_float ? "uint32_t" : "uint64_t", R"( Bits;
  const Bits exponent_mask = )",
                is_float ? "0x7F800000ul" : "0x7FF0000000000000ull", R"(;
  volatile union { @T value; Bits bits; } number;
  for (long i = 0; i < $_INPUTS; ++i) {
    number.value = x[i];
    if ((number.bits & exponent_mask) == exponent_mask) return 0;
  }
  return 1;
}

)");
  }

  /// Appends a compile-time error with `reason` for targets such as AVR, whose double has 32 bits.
  CWriter& require_64_bit_double(const char* reason) {
    return append_code("#if DBL_MANT_DIG < 53\n#error \"double has fewer than 64 bits on this target. ",
                       reason, "\"\n#endif\n\n");
  }

  /// Appends the parts and expands their placeholders. They must not contain user-supplied text.
  template <class... Parts>
  CWriter& append_code(const Parts&... parts) {
    const std::string pattern = text(parts...);
    for (std::size_t i = 0; i < pattern.size(); ++i) {
      if (pattern[i] == '$') {
        source_ += prefix_;
      } else if (pattern[i] == '@') {
        source_ += pattern[++i] == 'T' ? get_type_name<T>() : sizeof(T) == 4 ? "f" : "";
      } else {
        source_ += pattern[i];
      }
    }
    return *this;
  }

  /// Appends `static const TYPE $_name[count]`, of floating-point numbers or integers.
  template <class Value>
  CWriter& append_array(const std::string& name, const Value* values, Index count) {
    append_code("static const ", get_type_name<Value>(), " $_", name, "[", count, "] = {");
    for (Index i = 0; i < count; ++i)
      source_.append(i % 6 == 0 ? "\n  " : " ").append(format_literal(values[i])) += ',';
    return append_code("\n};\n");
  }

  /// Appends a plain Eigen vector or matrix, in its storage order.
  template <class Plain>
  CWriter& append_array(const std::string& name, const Plain& values) {
    return append_array(name, values.data(), values.size());
  }

  /// A C literal that round-trips exactly.
  template <class Value>
  static std::string format_literal(Value value) {
    std::string digits;
    append_number(digits, value);
    if constexpr (std::is_floating_point_v<Value>) {
      require_finite_number("weights", value);
      if (digits.find_first_of(".e") == std::string::npos) digits += ".0";
      if (sizeof(Value) == 4) digits += 'f';
    } else if constexpr (std::is_unsigned_v<Value>) {
      digits += 'u';
    }
    return digits;
  }

  /// Appends $_dot_product, and for several outputs $_argmax, which returns the index of the first maximum.
  CWriter& append_dense_helpers(Index output_count) {
    append_code(R"(
static @T $_dot_product(const @T *a, const @T *b, long count) {
  @T sum = 0;
  for (long i = 0; i < count; ++i) sum += a[i] * b[i];
  return sum;
}

)");
    return output_count == 1 ? *this : append_code(R"(static int $_argmax(const @T *values, int count) {
  int best_index = 0;
  for (int i = 1; i < count; ++i) {
    if (values[i] > values[best_index]) best_index = i;
  }
  return best_index;
}

)");
  }

  /// The complete source file.
  std::string source() const { return source_ + "\n#endif\n"; }

 private:
  /// The smallest fundamental C type that is wide enough on every target.
  template <class Value>
  static std::string get_type_name() {
    if (std::is_floating_point_v<Value>) return sizeof(Value) == 4 ? "float" : "double";
    return text(std::is_unsigned_v<Value> ? "unsigned "
                : sizeof(Value) == 1      ? "signed "
                                          : "",
                sizeof(Value) == 1   ? "char"
                : sizeof(Value) == 2 ? "short"
                : sizeof(Value) == 4 ? "long"
                                     : "long long");
  }

  std::string prefix_, source_;
};

}  // namespace detail
}  // namespace ganglion
