#include "execd/gear/gpu_access.h"

#include "common/text.h"

#include <sys/stat.h>
#include <sys/sysmacros.h>

WIRE_DEFINE_AUTO(DeviceNumberList)

static bool find_number(const char *path, DeviceNumber *number)
{
    struct stat node;
    if (stat(path, &node) != 0 || !S_ISCHR(node.st_mode)) {
        return false;
    }
    *number = (DeviceNumber){major(node.st_rdev), minor(node.st_rdev)};
    return true;
}

static bool is_among(const DeviceNumberList *list, DeviceNumber number)
{
    WIRE_EACH (item, list) {
        if (item->major == number.major && item->minor == number.minor) {
            return true;
        }
    }
    return false;
}

static bool add_own(const Gpu *gpu, DeviceNumberList *own, GError **error)
{
    WIRE_EACH (path, &gpu->devices) {
        if (!find_number(*path, WIRE_PUSH(own))) {
            return error_set(error, ROTA_ERROR_SYSTEM, "GPU %s: %s is not a character device",
                             gpu->id, *path);
        }
    }
    return true;
}

/* Returns true if that puts the GPU out of the run's sight. */
static bool deny(const Gpu *gpu, const DeviceNumberList *own, DeviceNumberList *denied)
{
    bool is_hidden = false;
    WIRE_EACH (path, &gpu->devices) {
        DeviceNumber number;
        if (find_number(*path, &number) && !is_among(own, number)) {
            is_hidden = true;
            if (!is_among(denied, number)) {
                *WIRE_PUSH(denied) = number;
            }
        }
    }
    return is_hidden;
}

/* CUDA numbers only the GPUs that it can open. So numbers from 0 are right if those are all the
 * run's own, and otherwise only a UUID is sure. */
bool gpu_access_plan(Assignment *assignment, bool fences, GError **error)
{
    const Launch *launch = &assignment->launch;
    const Share *share = run_own_share(launch, assignment->host);
    g_auto(DeviceNumberList) own = {0};
    bool by_number = fences;
    guint count = 0;
    WIRE_EACH (gpu, &launch->gear.gpus) {
        if (run_gpu_grant(share, gpu) && !add_own(gpu, &own, error)) {
            return false;
        }
    }
    WIRE_EACH (gpu, &launch->gear.gpus) {
        if (run_gpu_grant(share, gpu)) {
            by_number = by_number && !gpu->is_instance;
        } else if (fences && !deny(gpu, &own, &assignment->limits.denied_devices)) {
            by_number = false;
        }
    }
    WIRE_EACH (gpu, &launch->gear.gpus) {
        if (run_gpu_grant(share, gpu)) {
            *WIRE_PUSH(&assignment->visible_gpus) =
                by_number ? g_strdup_printf("%u", count) : g_strdup(text_or(gpu->uuid, gpu->id));
            count++;
        }
    }
    return count == share->gpus.len ||
           error_set(error, ROTA_ERROR_SYSTEM, "a GPU that the job was given is gone");
}
