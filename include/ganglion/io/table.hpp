// CSV and TSV files, in and out. Needs fast_float and utf8proc: the CMake component "table".
#pragma once

#include "ganglion/io/table/read.hpp"
#include "ganglion/io/table/write.hpp"
