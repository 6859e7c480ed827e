// What every model file has around its model: the format, the version, the kind, the scalar type and the
// names.
#pragma once

#include "ganglion/io/model_file/reader.hpp"
#include "ganglion/io/model_file/writer.hpp"

namespace ganglion {

/// The version of the schema that save() writes, and the newest that load() reads.
inline constexpr int model_file_version = 2;

enum class Encoding {
  automatic,  ///< Binary for a path that ends in .msgpack, and otherwise JSON.
  json,
  binary  ///< The same schema as MessagePack, with each table's values as raw bytes, and a checksum.
};

struct LoadOptions {
  bool convert = false;  ///< Lets a float model load a file of doubles, or the reverse.
  std::uint64_t max_bytes = detail::ModelFileLimits::byte_count;
};

namespace detail {

template <class Model>
concept HasNames = requires(const Model& model) { model.names(); };

/// The root object of a file.
template <class Model>
struct FileContents {
  using Scalar = Model::Scalar;
  static_assert(std::is_same_v<Scalar, float> || std::is_same_v<Scalar, double>,
                "ganglion: model files hold float or double");
  static constexpr const char* scalar_name = std::is_same_v<Scalar, float> ? "float" : "double";

  Stored<Model> model{};
  Names names{};
  std::string format = "ganglion", kind = Stored<Model>::kind, scalar = scalar_name;
  int version = model_file_version;

  template <class Archive>
  void visit_fields(Archive& archive) {
    archive("format", format)("version", version)("kind", kind)("scalar", scalar);
    if constexpr (HasNames<Model>) archive("names", names);
    archive("model", model);
  }
};

template <class Model>
void write_contents(FileContents<Model>& contents, bool is_binary, ByteSink sink) {
  Encoder encoder(is_binary, std::move(sink));
  Writer(&encoder).write_value("file", contents);
}

/// Copies the model's state, and validates it in a dry run, so that an invalid model writes no byte.
template <class Model>
FileContents<Model> prepare_contents(const Model& model, bool is_binary) {
  FileContents<Model> contents{Stored<Model>(model)};
  if constexpr (HasNames<Model>) contents.names = model.names();
  write_contents(contents, is_binary, nullptr);
  return contents;
}

inline FileHeader read_header(const Source& source, const Node& root, const char* expected_kind,
                              const char* expected_scalar, bool convert) {
  const Node* format_node = root.find_member("format");
  const std::string* format = format_node ? format_node->get_if<std::string>() : nullptr;
  source.require(format != nullptr && *format == "ganglion", "not a ganglion model file");
  Reader reader(source, root, {});
  std::int64_t version = 0;
  reader("version", version);
  source.require(version <= model_file_version, "written by a newer ganglion: expected version ",
                 model_file_version, " or lower, got ", version);
  source.require(version >= 1, "corrupted: version: expected at least 1, got ", version);
  source.require(version == 1 || !is_message_pack(source.bytes) || has_checksum(source.bytes),
                 "corrupted: expected a checksum at the end of a binary file of version ", version);
  std::string kind, scalar;
  reader("kind", kind)("scalar", scalar);
  source.require(scalar == "float" || scalar == "double", "corrupted: scalar: expected float or double, got ",
                 excerpt(scalar));
  source.require(kind == expected_kind, "expected a model of the kind \"", expected_kind, "\", got ",
                 excerpt(kind));
  source.require(scalar == expected_scalar || convert, "expected a model of ", expected_scalar,
                 ", got one of ", scalar, "; load it as that, or set the convert option");
  return {.version = version, .has_doubles = scalar == "double"};
}

template <class Model>
Model decode_model(const Source& source, const LoadOptions& options) {
  FileContents<Model> contents;
  {
    const Node root = parse_document(source);
    // A file of the kind that a model type has replaced is converted.
    if constexpr (requires { typename Stored<Model>::Predecessor; }) {
      using Predecessor = Stored<Model>::Predecessor;
      const Node* kind_node = root.find_member("kind");
      const std::string* kind = kind_node ? kind_node->get_if<std::string>() : nullptr;
      if (kind != nullptr && *kind == Stored<Predecessor>::kind)
        return Model(decode_model<Predecessor>(source, options));
    }
    Reader reader(source, root,
                  read_header(source, root, Stored<Model>::kind, contents.scalar_name, options.convert));
    contents.visit_fields(reader);
  }
  const auto build_model = [&] {
    Model model = contents.model.build_model();
    if constexpr (HasNames<Model>) model.set_names(std::move(contents.names));
    return model;
  };
#if GANGLION_EXCEPTIONS
  try {
    return build_model();
  } catch (const Error& error) {
    source.fail("corrupted: ", error.what());
  }
#else
  return build_model();
#endif
}

}  // namespace detail
}  // namespace ganglion
