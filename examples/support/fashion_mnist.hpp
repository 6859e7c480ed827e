// Reads Fashion-MNIST (Xiao, Rasul and Vollgraf, 2017; MIT license) from its four gzipped IDX files.
#pragma once

#include <zlib.h>

#include <array>
#include <cstdlib>
#include <memory>
#include <string>

#include <ganglion/neuron.hpp>

namespace fashion_mnist {

inline constexpr int image_width = 28;
inline constexpr int pixel_count = image_width * image_width;
inline constexpr std::array class_names{"T-shirt", "trouser", "pullover", "dress", "coat",
                                        "sandal",  "shirt",   "sneaker",  "bag",   "ankle boot"};

/// The training set or the test set.
struct Split {
  ganglion::Matrix<float> images;  ///< One row per image, with pixels in [0, 1].
  Eigen::VectorXi labels;
};

/// Returns the environment variable FASHION_MNIST, or else the directory of Debian's dataset-fashion-mnist.
inline std::string get_default_directory() {
  const char* directory = std::getenv("FASHION_MNIST");
  return directory ? directory : "/usr/share/datasets/fashion-mnist";
}

/// Reads an IDX file of unsigned bytes with `axis_count` axes into one row per item.
inline ganglion::Matrix<unsigned char> read_idx(const std::string& path, int axis_count, int item_size) {
  constexpr long long unsigned_byte_magic = 0x800, max_item_count = 1'000'000;
  // zlib also reads uncompressed files.
  gzFile compressed = gzopen((path + ".gz").c_str(), "rb");
  const std::unique_ptr<gzFile_s, int (*)(gzFile)> file(compressed ? compressed : gzopen(path.c_str(), "rb"),
                                                        gzclose);
  if (file == nullptr) {
    throw ganglion::Error("cannot open " + path +
                          ".gz: install dataset-fashion-mnist, or set FASHION_MNIST to its directory");
  }
  const auto read_big_endian = [&] {
    long long value = 0;
    for (int i = 0; i < 4; ++i) value = value * 256 + gzgetc(file.get());
    return value;
  };
  const long long magic = read_big_endian(), item_count = read_big_endian();
  bool is_valid = magic == unsigned_byte_magic + axis_count && item_count > 0 && item_count <= max_item_count;
  for (int axis = 1; axis < axis_count; ++axis) is_valid = is_valid && read_big_endian() == image_width;
  if (!is_valid) {
    throw ganglion::Error(path +
                          ": expected an IDX file of at most a million 28 x 28 images, or of their labels");
  }
  ganglion::Matrix<unsigned char> bytes(item_count, item_size);
  if (gzread(file.get(), bytes.data(), static_cast<unsigned>(bytes.size())) != bytes.size()) {
    throw ganglion::Error(path + ": truncated; expected " + std::to_string(bytes.size()) + " bytes of data");
  }
  return bytes;
}

/// Loads the split whose `name` is "train" or "t10k".
inline Split load_split(const std::string& name, const std::string& directory = get_default_directory()) {
  return {read_idx(directory + "/" + name + "-images-idx3-ubyte", 3, pixel_count).cast<float>() / 255.0F,
          read_idx(directory + "/" + name + "-labels-idx1-ubyte", 1, 1).cast<int>()};
}

}  // namespace fashion_mnist
