// How a sample is to move a row that others may be moving; see common/contention.h.
#ifndef GEMBED_CUDA_LOADS_CUH
#define GEMBED_CUDA_LOADS_CUH

#include "common/contention.h"
#include "cuda/train_launch.cuh"

// In one number, to spare a register or a shuffle: the damping, negated where the step is added.
struct Contention {
    float packed;

    // 0 for no step at all.
    DEVICE float Damping() const {
        return fabsf(packed);
    }

    DEVICE bool Adds() const {
        return packed < 0.0f;
    }
};

// Without hubs, the loads are not read: on a large graph each would be one more trip to memory.
class Loads {
public:
    DEVICE Loads(const train_job &job, const TrainArguments &arguments)
        : state_(arguments.state), has_hubs_(__ldg(&state_.totals->has_hubs) != 0),
          all_add_(all_rows_contended(&job, arguments.groups)), weight_(arguments.job.load_weight) {}

    DEVICE float Read(bool is_target, uint32_t node) const {
        return has_hubs_ ? __ldg((is_target ? state_.target_loads : state_.loads) + node) : 0.0f;
    }

    DEVICE Contention Of(float load, float chance) const {
        const float damping = hub_damping(weight_ * load, chance);
        return {all_add_ || load > CONTENDED_LOAD ? -damping : damping};
    }

private:
    const cuda_train_state &state_;
    const bool has_hubs_, all_add_;
    const float &weight_; // in the arguments, where it takes no register
};

#endif
