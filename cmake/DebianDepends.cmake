# CPack runs this on the staged files. Its own search for dependencies would make MPI one, and only those who
# use --mpi need that.
if(NOT CPACK_GENERATOR STREQUAL DEB)
  return()
endif()

set(staged ${CPACK_TEMPORARY_DIRECTORY})
file(GLOB_RECURSE library ${staged}/*/libgembed.so.${CPACK_PACKAGE_VERSION})
file(GLOB_RECURSE module ${staged}/*/libgembed_cuda.so)
file(GLOB program ${staged}/*/bin/gembed-gpu)

# dpkg-shlibdeps insists on the first, and needs the second to follow $ORIGIN.
file(WRITE ${CPACK_TOPLEVEL_DIRECTORY}/debian/control "")
file(MAKE_DIRECTORY ${staged}/DEBIAN)
execute_process(COMMAND dpkg-shlibdeps -O --ignore-missing-info ${program} ${library} ${module}
  WORKING_DIRECTORY ${CPACK_TOPLEVEL_DIRECTORY} OUTPUT_STRIP_TRAILING_WHITESPACE
  RESULT_VARIABLE failed OUTPUT_VARIABLE found ERROR_VARIABLE complaints)
file(REMOVE_RECURSE ${staged}/DEBIAN)
if(failed OR NOT found MATCHES "^shlibs:Depends=(.*)")
  message(FATAL_ERROR "dpkg-shlibdeps, of the package dpkg-dev, failed: ${failed}\n${complaints}")
endif()

string(REPLACE ", " ";" packages "${CMAKE_MATCH_1}")
list(APPEND packages liblapacke) # loaded on demand, so the search misses it
list(JOIN packages ", " CPACK_DEBIAN_PACKAGE_DEPENDS)
