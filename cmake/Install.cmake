# What `cmake --install` lays out. The parts find each other by relative paths, so the tree can be moved.

set(CMAKE_INSTALL_DOCDIR share/doc/gembed-gpu CACHE STRING "Where the manual goes, under the prefix")
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

function(gembed_limit_exports target)
  set(script ${PROJECT_SOURCE_DIR}/cmake/exports.map)
  target_link_options(${target} PRIVATE "LINKER:--version-script=${script}")
  set_property(TARGET ${target} APPEND PROPERTY LINK_DEPENDS ${script})
endfunction()

# Otherwise CMake pads the build's search path with empty entries, and those mean the working directory.
set_target_properties(gembed-gpu gembed PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)

file(RELATIVE_PATH bin_to_lib ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR})
set_property(TARGET gembed-gpu APPEND PROPERTY INSTALL_RPATH "$ORIGIN" "$ORIGIN/${bin_to_lib}")
install(TARGETS gembed-gpu)

gembed_limit_exports(gembed)
install(TARGETS gembed EXPORT gembed INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/gembed TYPE INCLUDE)

if(GEMBED_WITH_CUDA)
  gembed_limit_exports(gembed_cuda)
  set_target_properties(gembed_cuda PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
  # The module's dlopen of cuBLAS and cuSOLVER follows this path. NVIDIA's runfile and Arch's package put them in
  # these folders, and the loader may not have been told.
  set_property(TARGET gembed_cuda APPEND PROPERTY INSTALL_RPATH ${CUDAToolkit_LIBRARY_DIR}
    /usr/local/cuda-${CUDAToolkit_VERSION_MAJOR}/lib64 /usr/local/cuda/lib64 /opt/cuda/lib64)
  install(TARGETS gembed_cuda LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/gembed)
endif()

if(GEMBED_WITH_MPI)
  gembed_limit_exports(gembed_mpi)
  set_target_properties(gembed_mpi PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS gembed_mpi LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR}/gembed)
endif()

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/gembed)
install(EXPORT gembed FILE gembedConfig.cmake NAMESPACE gembed:: DESTINATION ${package_dir})
write_basic_package_version_file(gembedConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/gembedConfigVersion.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH lib_to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(cmake/gembed.pc.in gembed.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/gembed.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

install(FILES LICENSE README.md TYPE DOC)
install(DIRECTORY docs data TYPE DOC)
install(FILES ${GEMBED_REFERENCE_DIR}/gembed-gpu.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${GEMBED_REFERENCE_DIR}/gembed-gpu.bash RENAME gembed-gpu
  DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
