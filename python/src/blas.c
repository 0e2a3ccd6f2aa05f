/* An empty module that depends on LAPACKE, so that auditwheel puts that in the wheel, and the library can
 * still load it late. */
typedef int gembed_blas_module;
