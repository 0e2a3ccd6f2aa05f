cmake_minimum_required(VERSION 3.20)
project(gembed VERSION 0.2.0 LANGUAGES C DESCRIPTION "Graph embedding on a GPU or a tuned CPU back end")

option(GEMBED_CUDA "Build the CUDA back end when nvcc is found" ON)
option(GEMBED_CUDA_HOPPER_ONLY "Compile the kernels for sm_90 alone, which is enough to test without a GPU" OFF)
option(GEMBED_MPI "Build the MPI module when MPI is found" ON)
option(GEMBED_PYTHON "Build the Python package; needs nanobind" OFF)
option(GEMBED_TESTS "Build the tests" OFF)
option(GEMBED_WERROR "Treat warnings as errors" OFF)
option(GEMBED_SANITIZE "Build all host code with the address and undefined-behaviour sanitizers" OFF)
option(GEMBED_SANITIZE_THREADS "Build all host code with ThreadSanitizer; needs Clang" OFF)
option(GEMBED_BASELINE_ONLY "Build the CPU kernels for the baseline instruction set alone" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_C_STANDARD 11)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

include(cmake/Dependencies.cmake)

set(GEMBED_SANITIZER_FLAGS -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer)

# What every target of this project is compiled with.
add_library(gembed_settings INTERFACE)
target_include_directories(gembed_settings INTERFACE include host kernels)
target_include_directories(gembed_settings SYSTEM INTERFACE ${JANSSON_INCLUDE_DIR} ${UNISTRING_INCLUDE_DIR}
  ${DEFLATE_INCLUDE_DIR} ${LAPACKE_INCLUDE_DIR} ${CBLAS_INCLUDE_DIR})
target_compile_definitions(gembed_settings INTERFACE _GNU_SOURCE GEMBED_VERSION="${PROJECT_VERSION}")
target_compile_options(gembed_settings INTERFACE
  "$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;$<$<BOOL:${GEMBED_WERROR}>:-Werror>>"
  "$<$<COMPILE_LANGUAGE:C>:-Wshadow;-Wconversion;-Wno-sign-conversion;-Wdouble-promotion;-Wvla>"
  "$<$<COMPILE_LANGUAGE:C>:-ffp-contract=off>" # see rank_job.h
  "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes;-Wformat=2>")
if(GEMBED_SANITIZE)
  target_compile_options(gembed_settings INTERFACE "$<$<COMPILE_LANGUAGE:C,CXX>:${GEMBED_SANITIZER_FLAGS};-g1>")
  # At -O3 the sanitized kernels take minutes to compile.
  set(CMAKE_C_FLAGS_RELEASE "-O1")
  target_link_options(gembed_settings INTERFACE ${GEMBED_SANITIZER_FLAGS})
elseif(GEMBED_SANITIZE_THREADS)
  target_compile_options(gembed_settings INTERFACE -fsanitize=thread -g1 -DGEMBED_PLAIN_INLINE
    -Wno-double-promotion) # Clang counts NAN as one
  set(CMAKE_C_FLAGS_RELEASE "-O1")
  target_link_options(gembed_settings INTERFACE -fsanitize=thread)
endif()

# What a back end needs of the library, for one that is built as a module.
set(GEMBED_MODULE_BASE host/base/error.c host/base/memory.c)
list(TRANSFORM GEMBED_MODULE_BASE PREPEND ${PROJECT_SOURCE_DIR}/)

add_subdirectory(kernels)
include(cmake/Cuda.cmake)
include(cmake/Mpi.cmake)

file(GLOB_RECURSE library_sources CONFIGURE_DEPENDS host/*.c)
list(FILTER library_sources EXCLUDE REGEX "/host/(cli|backend/cuda|comm/mpi)/[^/]*$")
file(GLOB cli_sources CONFIGURE_DEPENDS host/cli/*.c)

# The tests link these objects directly, to reach what the shared library hides.
add_library(gembed_objects OBJECT ${library_sources})
include(host/tools/plot/page.cmake)
target_link_libraries(gembed_objects PUBLIC
  gembed_settings gembed_cpu_kernels OpenMP::OpenMP_C ZLIB::ZLIB ${DEFLATE_LIBRARY} ${JANSSON_LIBRARY} ${UNISTRING_LIBRARY}
  ${CMAKE_DL_LIBS} m)

target_include_directories(gembed_objects SYSTEM PRIVATE ${MPFR_INCLUDE_DIR})
target_link_libraries(gembed_objects PUBLIC ${MPFR_LIBRARY})
target_compile_definitions(gembed_objects PRIVATE GEMBED_WITH_CUDA=$<BOOL:${GEMBED_WITH_CUDA}>)
set_property(SOURCE host/comm/comm.c PROPERTY COMPILE_DEFINITIONS GEMBED_WITH_MPI=$<BOOL:${GEMBED_WITH_MPI}>)

add_library(gembed SHARED)
target_link_libraries(gembed PRIVATE gembed_objects)
target_include_directories(gembed INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>)
set_target_properties(gembed PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION 0)

# The command line sees only the library's public API. It has its own copy of the code that words a message.
list(FILTER cli_sources EXCLUDE REGEX "/(main|reference)\\.c$")
add_library(gembed_commands OBJECT ${cli_sources} host/base/error.c host/base/memory.c host/base/monitor.c host/base/strings.c)
target_link_libraries(gembed_commands PUBLIC gembed gembed_settings ${JANSSON_LIBRARY} ${UNISTRING_LIBRARY} m)
add_executable(gembed-gpu host/cli/main.c)
target_link_libraries(gembed-gpu PRIVATE gembed_commands)

add_custom_target(product DEPENDS gembed-gpu $<$<BOOL:${GEMBED_WITH_CUDA}>:gembed_cuda>
  $<$<BOOL:${GEMBED_WITH_MPI}>:gembed_mpi>)
if(NOT SKBUILD) # a wheel has a layout of its own
  include(cmake/Reference.cmake)
  include(cmake/Install.cmake)
  include(cmake/Package.cmake)
endif()
if(GEMBED_PYTHON)
  add_subdirectory(python)
endif()

if(GEMBED_TESTS OR GEMBED_SANITIZE_THREADS)
  add_executable(shared_handles tests/threads/shared_handles.c)
  target_link_libraries(shared_handles PRIVATE gembed gembed_settings pthread)
endif()

if(GEMBED_TESTS)
  enable_language(CXX)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
