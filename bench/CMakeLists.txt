add_library(gembed_concurrency MODULE concurrency_model/ring.c concurrency_model/sample.c ${GEMBED_MODULE_BASE})
target_link_libraries(gembed_concurrency PRIVATE gembed_settings ${UNISTRING_LIBRARY} m)
# Sums over a row may be vectorised, and a minimum needs no call.
target_compile_options(gembed_concurrency PRIVATE -fno-math-errno -fassociative-math -fno-signed-zeros -fno-trapping-math)
