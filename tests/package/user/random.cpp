// The smallest program that needs both ganglion's headers and Eigen's.
#include <ganglion/core/random.hpp>

int main() { return ganglion::Random().uniform_matrix<float>(2, 3).size() == 6 ? 0 : 1; }
