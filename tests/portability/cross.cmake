# Keeps this system's C library out of a cross build. The header-only libraries come through links.
list(APPEND CMAKE_CXX_IMPLICIT_INCLUDE_DIRECTORIES /usr/include)
