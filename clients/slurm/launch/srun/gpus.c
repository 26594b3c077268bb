#include "clients/slurm/launch/srun/gpus.h"

#include "clients/dialect/slurm/gres.h"
#include "clients/slurm/launch/invocation.h"
#include "common/text.h"

static bool has_whole_gpus(const Placement *placement)
{
    WIRE_EACH (share, &placement->shares) {
        if (share->gpus.len > 0 && share->gpus.val->use == GPU_WHOLE) {
            return true;
        }
    }
    return false;
}

static void plan_binding(const Draft *draft, Pinning *pinning)
{
    const GpuWish *wish = &draft->gpus;
    const char *given = settings_value(&draft->settings, "gpu-bind");
    GpuBinding binding = {0};
    if (given) {
        slurm_parse_gpu_bind(given, &binding, NULL);
    } else if (wish->scope == GPUS_PER_TASK) {
        binding = (GpuBinding){wish->count, 1};
    } else if (wish->tasks_each) {
        binding = (GpuBinding){1, wish->tasks_each};
    }
    pinning->gpus = binding.count;
    pinning->gpu_sharers = binding.sharers;
    pinning->gpu_map = binding.map;
}

StepGpus *gpus_for_step(Step *step)
{
    static const char *const options[] = {"gres", "gpus", "gpus-per-node", "gpus-per-task"};
    static const StepGpuScope scopes[] = {[GPUS_PER_JOB] = STEP_GPUS_IN_ALL,
                                          [GPUS_PER_HOST] = STEP_GPUS_PER_HOST,
                                          [GPUS_PER_TASK] = STEP_GPUS_PER_TASK};
    const Draft *draft = &step->draft;
    const char *type = NULL;
    bool names_others = false;
    WIRE_EACH (request, &draft->spec.needs.requests) {
        bool is_type = g_str_equal(request->name, "gpu_type");
        type = is_type ? request->value : type;
        names_others = names_others || !is_type;
    }
    bool divides = has_whole_gpus(&step->row.view->running->placement);
    bool asks = false;
    for (size_t i = 0; i < G_N_ELEMENTS(options); i++) {
        const Setting *setting = settings_find(&draft->settings, options[i]);
        asks = asks || setting;
        if (setting && !setting->origin && !step->has_made_job &&
            (names_others ? i == 0 : !divides && draft->gpus.count > 0)) {
            launch_say("Warning: --%s has no effect on a step but to divide the GPUs that Rota has "
                       "given its job; give it to sbatch or salloc",
                       options[i]);
        }
    }
    plan_binding(draft, &step->wishes.plan.pinning);
    if (!asks || !divides || (names_others && draft->gpus.count == 0)) {
        return NULL;
    }
    const StepGpus gpus = {draft->gpus.count, scopes[draft->gpus.scope], g_strdup(type)};
    return g_memdup2(&gpus, sizeof gpus);
}
