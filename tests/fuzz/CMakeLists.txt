# The libFuzzer targets: a project of their own, since they need clang. Only the parsers and what they fill are compiled
# again, with the sanitizers and without threads. The rest comes from the ordinary build.
cmake_minimum_required(VERSION 3.20)
project(gembed_fuzz LANGUAGES C)

set(GEMBED_BUILD "" CACHE PATH "A build of this tree that has made the target gembed_archive")
get_filename_component(root ../.. ABSOLUTE)

set(CMAKE_C_STANDARD 11)
set(sanitizers -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all)
add_compile_options(-O1 -gline-tables-only -fno-omit-frame-pointer -fsanitize=fuzzer-no-link ${sanitizers})
add_compile_definitions(_GNU_SOURCE)
include_directories(${root}/include ${root}/host ${root}/kernels)

file(GLOB parsers CONFIGURE_DEPENDS ${root}/host/text/*.c ${root}/host/read/*.c ${root}/host/store/*.c ${root}/host/model/*.c)
list(FILTER parsers EXCLUDE REGEX "/(text_sink|match)\\.c$")
foreach(name adjacency arc_sort build closure display_names labels names)
  list(APPEND parsers ${root}/host/data/${name}.c)
endforeach()
add_library(parsers OBJECT ${parsers} harness.c)

foreach(target edges labels features npy model checkpoint points)
  add_executable(${target} ${target}.c)
  target_link_options(${target} PRIVATE -fsanitize=fuzzer ${sanitizers})
  target_link_libraries(${target} PRIVATE parsers ${GEMBED_BUILD}/tests/libgembed_archive.a
    ${GEMBED_BUILD}/kernels/libgembed_cpu_kernels.a gomp z deflate jansson unistring ${CMAKE_DL_LIBS} m)
endforeach()
target_link_options(edges PRIVATE -Wl,--wrap=memory_limit)
target_sources(model PRIVATE model_mutator.c)
target_sources(checkpoint PRIVATE model_mutator.c ${root}/host/methods/sgd/state.c)
target_sources(points PRIVATE ${root}/host/theory/tree_points.c)
target_link_libraries(points PRIVATE mpfr gmp)
