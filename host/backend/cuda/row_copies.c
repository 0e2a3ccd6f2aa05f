#include "backend/cuda/row_copies.h"

#include "backend/cuda/cuda_backend.h"
#include "cuda/reverse_rows.h"

/* Rows arrive in a piece's place while the next piece leaves, so only one piece each way has the bus
 * alone. */
enum { PIECES = 8 };

cudaError_t row_copier_open(row_copier *self) {
    cudaError_t status = cudaStreamCreateWithFlags(&self->to_device, cudaStreamNonBlocking);
    if (status == cudaSuccess) status = cudaStreamCreateWithFlags(&self->to_host, cudaStreamNonBlocking);
    return status == cudaSuccess ? cudaEventCreateWithFlags(&self->left, cudaEventDisableTiming) : status;
}

cudaError_t queue_copy(void *to, size_t to_stride, const void *from, size_t from_stride, size_t count,
                       enum cudaMemcpyKind kind, cudaStream_t stream) {
    const size_t row = to_stride < from_stride ? to_stride : from_stride;
    return to_stride == from_stride
               ? cudaMemcpyAsync(to, from, count * row, kind, stream)
               : cudaMemcpy2DAsync(to, to_stride, from, from_stride, row, count, kind, stream);
}

/* A wait is for what the event had captured when the wait was queued, so one event serves every piece. */
static cudaError_t exchange_piece(const row_copier *self, device_table table, const row_exchange *exchange,
                                  uint32_t done, uint32_t count) {
    char *rows = table.rows + ((size_t)exchange->first + done) * table.stride;
    const size_t on_host = done * table.host_stride;
    const bool leaves = done < exchange->leaving;
    cudaError_t status = cudaSuccess;
    if (leaves)
        status = queue_copy((char *)exchange->to_host + on_host, table.host_stride, rows, table.stride,
                            lesser(count, exchange->leaving - done), cudaMemcpyDeviceToHost, self->to_host);
    if (status != cudaSuccess || done >= exchange->arriving) return status;
    if (leaves) status = cudaEventRecord(self->left, self->to_host);
    if (leaves && status == cudaSuccess) status = cudaStreamWaitEvent(self->to_device, self->left, 0);
    if (status != cudaSuccess) return status;
    return queue_copy(rows, table.stride, (const char *)exchange->from_host + on_host, table.host_stride,
                      lesser(count, exchange->arriving - done), cudaMemcpyHostToDevice, self->to_device);
}

cudaError_t row_copier_exchange(const row_copier *self, device_table table, const row_exchange *exchange) {
    const uint32_t all = exchange->leaving > exchange->arriving ? exchange->leaving : exchange->arriving,
                   piece = exchange->leaving && exchange->arriving ? all / PIECES + 1 : all;
    cudaError_t status = cudaSuccess;
    for (uint64_t done = 0; status == cudaSuccess && done < all; done += piece)
        status = exchange_piece(self, table, exchange, (uint32_t)done, piece);
    return status;
}

/* For both even if one fails, so that no copy outlives its host memory. */
cudaError_t row_copier_wait(const row_copier *self) {
    const cudaError_t arrived = cudaStreamSynchronize(self->to_device),
                      left = cudaStreamSynchronize(self->to_host);
    return arrived == cudaSuccess ? left : arrived;
}

/* Destroying a stream does not wait for its copies. */
void row_copier_close(row_copier *self) {
    if (self->left) {
        cuda_check(row_copier_wait(self), "freeing memory", NULL);
        cuda_check(cudaEventDestroy(self->left), "freeing memory", NULL);
    }
    if (self->to_device) cuda_check(cudaStreamDestroy(self->to_device), "freeing memory", NULL);
    if (self->to_host) cuda_check(cudaStreamDestroy(self->to_host), "freeing memory", NULL);
    *self = (row_copier){0};
}

cudaError_t rotate_device_rows(device_table table, row_range rows, uint32_t moved) {
    char *first = table.rows + rows.first * table.stride;
    cudaError_t status = cuda_launch_reverse_rows(first, table.stride, moved);
    if (status == cudaSuccess)
        status = cuda_launch_reverse_rows(first + moved * table.stride, table.stride, rows.count - moved);
    if (status == cudaSuccess) status = cuda_launch_reverse_rows(first, table.stride, rows.count);
    return status == cudaSuccess ? cudaStreamSynchronize(NULL) : status;
}
