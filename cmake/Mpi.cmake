# MPI, as a module that the library loads only for --mpi. Sets GEMBED_WITH_MPI.

set(GEMBED_WITH_MPI OFF)
if(GEMBED_MPI)
  find_package(MPI 3 QUIET COMPONENTS C)
endif()
if(NOT GEMBED_MPI OR NOT MPI_C_FOUND)
  message(STATUS "This build has no MPI, so --mpi will not work")
  return()
endif()

set(GEMBED_WITH_MPI ON)
add_library(gembed_mpi MODULE host/comm/mpi/mpi_comm.c ${GEMBED_MODULE_BASE})
set_target_properties(gembed_mpi PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/gembed)
target_link_libraries(gembed_mpi PRIVATE gembed_settings MPI::MPI_C ${UNISTRING_LIBRARY})
