set(CMAKE_CXX_STANDARD 17)
set(CMAKE_CXX_FLAGS_RELEASE "-O1") # the tests' own code takes longer to compile than to run

set(GEMBED_GTEST_SOURCE "" CACHE PATH "GoogleTest's sources, where it is not installed")
if(GEMBED_GTEST_SOURCE)
  set(INSTALL_GTEST OFF CACHE BOOL "")
  add_subdirectory(${GEMBED_GTEST_SOURCE} googletest EXCLUDE_FROM_ALL)
else()
  find_package(GTest REQUIRED CONFIG)
endif()

# C++ headers take most of the time to compile and to lint, so the target's files share one copy.
function(gembed_compile_as_one target)
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0
    UNITY_BUILD_CODE_BEFORE_INCLUDE "// NOLINTNEXTLINE(bugprone-suspicious-include)")
endfunction()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
gembed_compile_as_one(test_support)
target_compile_options(test_support PRIVATE -O0)
target_include_directories(test_support PUBLIC .)
target_compile_definitions(test_support PRIVATE GEMBED_SOURCE_DIR="${PROJECT_SOURCE_DIR}"
                                                GEMBED_BUILD_DIR="${PROJECT_BINARY_DIR}")
target_link_libraries(test_support PUBLIC gembed_settings GTest::gmock GTest::gtest ${JANSSON_LIBRARY})

set(GEMBED_TEST_CODE_FROM "" CACHE PATH "Another build of this tree, whose compiled tests are linked to this one's product")

# One test program from every .cpp file in a folder.
function(gembed_add_tests name folder)
  if(GEMBED_TEST_CODE_FROM)
    set(code ${GEMBED_TEST_CODE_FROM}/tests/lib${name}_code.a)
  else()
    file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
    set(code ${name}_code)
    add_library(${code} STATIC ${sources})
    target_link_libraries(${code} PRIVATE test_support)
    gembed_compile_as_one(${code}) # each file keeps its helpers in a namespace of its own name
    set_target_properties(${code} PROPERTIES ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests)
  endif()
  add_executable(${name} $<TARGET_OBJECTS:test_support>)
  target_link_libraries(${name} PRIVATE -Wl,--whole-archive ${code} -Wl,--no-whole-archive
    test_support GTest::gmock_main ${ARGN})
  set_target_properties(${name} PROPERTIES LINKER_LANGUAGE CXX)
  add_test(NAME ${name} COMMAND ${name} --gtest_brief=1)
endfunction()

gembed_add_tests(unit_tests unit gembed_objects)
gembed_add_tests(backend_tests backends gembed_objects)
set_tests_properties(backend_tests PROPERTIES COST 1)
gembed_add_tests(cli_tests cli)
add_dependencies(cli_tests gembed-gpu)
if(NOT GEMBED_TEST_CODE_FROM)
  target_compile_options(cli_tests_code PRIVATE -O0) # it only waits for the binary
endif()

gembed_add_cpu_kernels(wide 16 -O1 -DGEMBED_PLAIN_INLINE)
add_library(gembed_wide_lanes MODULE backends/wide_lanes.c ${GEMBED_MODULE_BASE} ../host/base/memory_limit.c
  "$<FILTER:$<TARGET_OBJECTS:gembed_objects>,INCLUDE,/cpu/(cpu_|linear_)[^/]*$>")
target_link_libraries(gembed_wide_lanes PRIVATE
  gembed_kernels_wide gembed_settings OpenMP::OpenMP_C ${UNISTRING_LIBRARY} ${CMAKE_DL_LIBS} m)
add_dependencies(backend_tests gembed_wide_lanes)

add_subdirectory(faults)

add_executable(traced-gembed-gpu cluster/trace.c $<TARGET_OBJECTS:gembed-gpu>
  "$<FILTER:$<TARGET_OBJECTS:gembed_commands>,EXCLUDE,/base/[^/]*$>")
target_link_libraries(traced-gembed-gpu PRIVATE gembed_objects)
target_link_options(traced-gembed-gpu PRIVATE LINKER:--wrap=cpu_train_start)

if(CUDAToolkit_FOUND)
  add_subdirectory(cudasim)
  add_library(gembed_cudasim MODULE)
  cudasim_add_sources(gembed_cudasim ${GEMBED_CUDA_SOURCES})
  target_link_libraries(gembed_cudasim PRIVATE ${UNISTRING_LIBRARY} ${CMAKE_DL_LIBS})
  # The same, altered by the linker: it finds no stand-in for the library, or a call goes through modules/.
  function(gembed_add_altered_simulator name wrapped)
    add_library(gembed_cudasim_${name} MODULE $<TARGET_OBJECTS:gembed_cudasim> ${ARGN})
    target_link_libraries(gembed_cudasim_${name} PRIVATE cudasim ${UNISTRING_LIBRARY} ${CMAKE_DL_LIBS})
    target_link_options(gembed_cudasim_${name} PRIVATE LINKER:--wrap=${wrapped})
  endfunction()
  gembed_add_altered_simulator(no_blas cublasCreate_v2)
  gembed_add_altered_simulator(no_solver cusolverDnCreate)
  gembed_add_altered_simulator(wrong cudaMemcpy modules/wrong_numbers.c)
  target_link_options(gembed_cudasim_wrong PRIVATE LINKER:--wrap=cudaMemcpyAsync,--wrap=cudaMemcpy2DAsync)
  add_dependencies(backend_tests gembed_cudasim)
  add_dependencies(cli_tests gembed_cudasim)
else()
  message(STATUS "Without the CUDA toolkit's headers, the tests of the CUDA back end are skipped")
endif()

# For tests/fuzz, which compiles its own sources. They are listed here for the linter.
add_library(gembed_archive STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:gembed_objects>)
file(GLOB fuzz_sources CONFIGURE_DEPENDS fuzz/*.c)
add_library(fuzz_sources OBJECT EXCLUDE_FROM_ALL ${fuzz_sources})
target_link_libraries(fuzz_sources PRIVATE gembed_settings)
