# The system's libraries. A build that lacks some names them all at once, with their Debian packages.

# `library` is empty for one that is loaded at run time.
macro(gembed_find name library header package)
  find_path(${name}_INCLUDE_DIR ${header})
  if(NOT "${library}" STREQUAL "")
    find_library(${name}_LIBRARY ${library})
  endif()
  if(NOT ${name}_INCLUDE_DIR OR (NOT "${library}" STREQUAL "" AND NOT ${name}_LIBRARY))
    list(APPEND gembed_missing ${package})
  endif()
endmacro()

find_package(OpenMP REQUIRED COMPONENTS C)
find_package(ZLIB QUIET)
if(NOT ZLIB_FOUND)
  list(APPEND gembed_missing zlib1g-dev)
endif()
gembed_find(DEFLATE deflate libdeflate.h libdeflate-dev) # for its CRC-32, which is several times as fast as zlib's
gembed_find(JANSSON jansson jansson.h libjansson-dev)
gembed_find(UNISTRING unistring unistr.h libunistring-dev)
gembed_find(MPFR mpfr mpfr.h libmpfr-dev)
gembed_find(LAPACKE lapacke lapacke.h liblapacke-dev)
gembed_find(CBLAS "" cblas.h libopenblas-dev)
if(GEMBED_PYTHON)
  find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
  if(NOT Python_FOUND)
    list(APPEND gembed_missing python3-dev)
  endif()
endif()

if(gembed_missing)
  list(JOIN gembed_missing " " packages)
  message(FATAL_ERROR "Some system libraries are missing. On Debian or Ubuntu, install them with:\n"
    "  sudo apt-get install ${packages}")
endif()
