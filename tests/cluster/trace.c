/* Linked into a copy of the command line, this appends every slot that the CPU trains to the file $TRACE.PID.
 * A node is written as the first two numbers of its row, which a tiny --lr leaves as they are in the model.
 * So the trace shows what was really in the partition buffer, and owes nothing to the code that put it
 * there. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "backend/cpu/cpu_trainer.h"

/* NOLINTBEGIN(clang-diagnostic-reserved-*): the linker's names */
__typeof__(cpu_train_start) __real_cpu_train_start, __wrap_cpu_train_start;

gembed_status __wrap_cpu_train_start(void *trainer, const train_range *range, node_pair *trace,
                                     gembed_error *err) {
    const cpu_trainer *self = trainer;
    const size_t count = range->count * self->job.slots;
    const float masked[] = {NAN, NAN};
    char path[4096];
    snprintf(path, sizeof path, "%s.%d", getenv("TRACE"), (int)getpid());
    FILE *file = fopen(path, "ab");
    trace = calloc(count, sizeof *trace);
    if (!file || !trace) abort();
    const gembed_status status = __real_cpu_train_start(trainer, range, trace, err);
    for (const node_pair *slot = trace; slot < trace + count; slot++) {
        fwrite(self->state.rows + slot->source * self->stride, sizeof masked, 1, file);
        fwrite(slot->target == MASKED_NODE ? masked : self->state.target_rows + slot->target * self->stride,
               sizeof masked, 1, file);
    }
    free(trace);
    fclose(file);
    return status;
}
/* NOLINTEND(clang-diagnostic-reserved-*) */
