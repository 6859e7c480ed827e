// Parses a model file into a tree, within ModelFileLimits and without the parser's exceptions.
#pragma once

#include <memory>
#include <nlohmann/json.hpp>
#include <variant>

#include "ganglion/io/model_file/format.hpp"
#include "ganglion/io/source.hpp"

namespace ganglion::detail {

/// A parsed value. It replaces nlohmann's tree, whose destructor allocates and so aborts when out of memory.
struct Node {
  using Bytes = std::vector<std::uint8_t>;
  using Array = std::vector<Node>;
  struct Member;
  using Object = std::vector<Member>;

  /// The value of a string, a byte string, an array or an object; null if the node has another type.
  template <class Value>
  Value* get_if() const {
    const auto* pointer = std::get_if<std::unique_ptr<Value>>(&value);
    return pointer ? pointer->get() : nullptr;
  }

  inline const Node* find_member(std::string_view key) const;

  /// The pointers keep a node at 16 bytes, since JSON has one for each weight. A negative integer is a
  /// double.
  std::variant<std::monostate, bool, std::uint64_t, double, std::unique_ptr<std::string>,
               std::unique_ptr<Bytes>, std::unique_ptr<Array>, std::unique_ptr<Object>>
      value;
};

struct Node::Member {
  std::string key;
  Node node;
};

/// Null if this is not an object, or lacks the key.
inline const Node* Node::find_member(std::string_view key) const {
  if (const Object* object = get_if<Object>()) {
    for (const auto& [name, member] : *object) {
      if (name == key) return &member;
    }
  }
  return nullptr;
}

/// Builds the tree from the events of nlohmann's SAX parser, whose interface fixes the public names.
class DocumentBuilder {
 public:
  Node root;
  std::string error_message;

  bool null() { return add_node({}); }
  bool boolean(bool value) { return add_node({value}); }
  bool number_integer(std::int64_t value) {
    return value < 0 ? add_node({static_cast<double>(value)}) : add_node({static_cast<std::uint64_t>(value)});
  }
  bool number_unsigned(std::uint64_t value) { return add_node({value}); }
  bool number_float(double value, const std::string&) { return add_node({value}); }
  bool string(std::string& value) { return add_node({std::make_unique<std::string>(std::move(value))}); }
  bool binary(Node::Bytes& value) { return add_node({std::make_unique<Node::Bytes>(std::move(value))}); }
  bool start_object(std::size_t) { return open_container({std::make_unique<Node::Object>()}); }
  bool start_array(std::size_t) { return open_container({std::make_unique<Node::Array>()}); }
  bool end_object() { return close_container(); }
  bool end_array() { return close_container(); }

  bool key(std::string& name) {
    const bool is_duplicate = stack_.back().find_member(name) != nullptr;
    Node::Object& object = *stack_.back().get_if<Node::Object>();
    object.push_back({std::move(name), {}});
    return check_limit(!is_duplicate, "corrupted: an object has a duplicate key") &&
           check_limit(object.size() <= ModelFileLimits::key_count, "corrupted: an object has too many keys");
  }

  bool parse_error(std::size_t position, const std::string&, const std::exception&) {
    error_message = text("corrupted, truncated or not a model file: parse error at byte ", position);
    return false;
  }

 private:
  bool check_limit(bool condition, const char* message) {
    if (!condition) error_message = message;
    return condition;
  }

  bool add_node(Node node) {
    if (stack_.empty()) {
      root = std::move(node);
    } else if (auto* array = stack_.back().get_if<Node::Array>()) {
      array->push_back(std::move(node));
    } else {
      stack_.back().get_if<Node::Object>()->back().node = std::move(node);
    }
    return check_limit(++value_count_ <= ModelFileLimits::value_count,
                       "too large: expected at most 2^25 values outside binary tables");
  }

  bool open_container(Node container) {
    stack_.push_back(std::move(container));
    return check_limit(stack_.size() <= ModelFileLimits::depth, "not a model file: nested too deeply") &&
           check_limit(++container_count_ <= ModelFileLimits::container_count,
                       "too large: expected at most 2^15 objects and arrays");
  }

  bool close_container() {
    Node container = std::move(stack_.back());
    stack_.pop_back();
    return add_node(std::move(container));
  }

  std::vector<Node> stack_;  ///< The containers that are still open.
  std::size_t value_count_ = 0, container_count_ = 0;
};

/// A binary model file starts with the tag of a MessagePack map of at most 15 keys.
inline bool is_message_pack(std::string_view bytes) { return !bytes.empty() && (bytes[0] & 0xF0) == 0x80; }

/// Verifies the checksum, if there is one, and parses either encoding.
inline Node parse_document(const Source& source) {
  const bool is_binary = is_message_pack(source.bytes);
  if (is_binary && has_checksum(source.bytes)) {
    const std::string_view payload(source.bytes.data(), source.bytes.size() - checksum_size);
    source.require(compute_crc32(payload) == load_little_endian<std::uint32_t>(&source.bytes[payload.size()]),
                   "corrupted: the checksum does not match the contents");
  }
  using Format = nlohmann::json::input_format_t;
  DocumentBuilder builder;
  if (!nlohmann::json::sax_parse(source.bytes, &builder, is_binary ? Format::msgpack : Format::json))
    source.fail(builder.error_message);
  return std::move(builder.root);
}

}  // namespace ganglion::detail
