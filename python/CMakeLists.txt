# The Python package. In a plain build it is laid out in site/ for the tests; for a wheel it is installed.

enable_language(CXX)
find_package(OpenMP REQUIRED COMPONENTS CXX)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
  OUTPUT_STRIP_TRAILING_WHITESPACE)
find_package(nanobind CONFIG REQUIRED)

nanobind_add_module(_core NB_STATIC NB_SUPPRESS_WARNINGS NB_DOMAIN gembed src/core.cpp src/handles.cpp)
set_target_properties(_core PROPERTIES CXX_STANDARD 17 CXX_EXTENSIONS OFF)
target_link_libraries(_core PRIVATE gembed_commands OpenMP::OpenMP_CXX)

if(NOT SKBUILD)
  set(site ${PROJECT_BINARY_DIR}/site/gembed)
  set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${site})
  file(MAKE_DIRECTORY ${site})
  file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/gembed gembed/*.py)
  foreach(module ${modules})
    file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/gembed/${module} ${site}/${module} SYMBOLIC)
  endforeach()
  return()
endif()

# A wheel holds no symbolic links, so the library has one name.
set_property(TARGET gembed PROPERTY VERSION)
set_property(TARGET gembed PROPERTY SOVERSION)
set_property(TARGET gembed PROPERTY OUTPUT_NAME gembed-python)
set_target_properties(_core gembed gembed-gpu PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
set_property(TARGET _core PROPERTY INSTALL_RPATH "$ORIGIN/lib")
set_property(TARGET gembed-gpu PROPERTY INSTALL_RPATH "$ORIGIN/../lib")
install(TARGETS _core DESTINATION gembed)
install(TARGETS gembed DESTINATION gembed/lib)
install(TARGETS gembed-gpu DESTINATION gembed/bin)
install(FILES gembed_command.py DESTINATION .)

add_library(gembed_blas MODULE src/blas.c)
target_link_libraries(gembed_blas PRIVATE ${LAPACKE_LIBRARY})
target_link_options(gembed_blas PRIVATE LINKER:--no-as-needed)
set_target_properties(gembed_blas PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
target_compile_definitions(gembed_objects PRIVATE GEMBED_LAPACKE="$ORIGIN/gembed/libgembed_blas.so")
install(TARGETS gembed_blas DESTINATION gembed/lib/gembed)

if(GEMBED_WITH_CUDA)
  # Where pip puts NVIDIA's libraries for CUDA 13 and 12, and then a toolkit's usual folders.
  set(nvidia $ORIGIN/../../../nvidia)
  set_property(TARGET gembed_cuda PROPERTY INSTALL_RPATH ${nvidia}/cu13/lib ${nvidia}/cublas/lib ${nvidia}/cusolver/lib
    ${CUDAToolkit_LIBRARY_DIR} /usr/local/cuda/lib64)
  install(TARGETS gembed_cuda DESTINATION gembed/lib/gembed)
endif()
