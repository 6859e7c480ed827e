#include <ganglion/io/model_file.hpp>
#include <ganglion/io/onnx.hpp>
#include <ganglion/io/table.hpp>

int main() {
  std::stringstream file("a;b\n1,5;2\n");
  return ganglion::read_table(file).numbers()(0, 0) == 1.5F ? 0 : 1;
}
