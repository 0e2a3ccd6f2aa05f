# The CPU kernels are one source, compiled for each instruction set and chosen at run time.
function(gembed_add_cpu_kernels name lanes)
  add_library(gembed_kernels_${name} OBJECT ${PROJECT_SOURCE_DIR}/kernels/cpu/kernels.c
    ${PROJECT_SOURCE_DIR}/kernels/cpu/encoder.c ${PROJECT_SOURCE_DIR}/kernels/cpu/scan.c
    ${PROJECT_SOURCE_DIR}/kernels/cpu/sparse_product.c)
  target_link_libraries(gembed_kernels_${name} PRIVATE gembed_settings)
  target_compile_definitions(gembed_kernels_${name} PRIVATE
    REAL_LANES=${lanes} KERNELS_SYMBOL=cpu_kernels_${name} KERNELS_NAME="${name}")
  target_compile_options(gembed_kernels_${name} PRIVATE -fno-math-errno -Wno-psabi ${ARGN})
endfunction()

# As a property of the source it comes after, and so overrules, the project's own setting.
set_source_files_properties(cpu/kernels.c cpu/encoder.c cpu/scan.c PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)

gembed_add_cpu_kernels(baseline 4)
add_library(gembed_cpu_kernels STATIC $<TARGET_OBJECTS:gembed_kernels_baseline>)
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64" AND NOT GEMBED_BASELINE_ONLY)
  gembed_add_cpu_kernels(avx2 8 -mavx2 -mfma -mbmi2 -mprfchw)
  gembed_add_cpu_kernels(avx512 16 -mavx512f -mavx512vl -mavx512dq -mavx512bw -mfma -mbmi2 -mprfchw)
  target_sources(gembed_cpu_kernels PRIVATE
    $<TARGET_OBJECTS:gembed_kernels_avx2> $<TARGET_OBJECTS:gembed_kernels_avx512>)
  set_property(SOURCE ${PROJECT_SOURCE_DIR}/host/backend/cpu/instruction_set.c DIRECTORY ${PROJECT_SOURCE_DIR}
    PROPERTY COMPILE_DEFINITIONS GEMBED_WITH_AVX)
endif()
