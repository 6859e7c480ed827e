// Comes before every source file of the MinGW build, with the macros that a Windows program has.
#pragma once

#ifdef _WIN32
#include <windows.h>
#endif
