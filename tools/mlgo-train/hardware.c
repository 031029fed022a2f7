/* Results name only their device, and trees should also serve others of its kind. */
#include "train.h"

#include "base/text.h"

#include <fnmatch.h>
#include <string.h>

/* The first pattern that matches counts. */
static const struct {
    const char *pattern, *architecture, *vendor;
} names[] = {
    {"pthread*", "cpu", ""},
    {"cpu-*", "cpu", ""},
    {"basic-*", "cpu", ""},
    {"*CPU*", "cpu", ""},
    {"*Xeon*", "cpu", ""},
    {"*Processor*", "cpu", ""},
    {"NVIDIA *H[128]00*", "sm_90", "NVIDIA"},
    {"NVIDIA *B200*", "sm_100", "NVIDIA"},
    {"NVIDIA A[18]00[ -]*", "sm_80", "NVIDIA"},
    {"NVIDIA GeForce RTX 30*", "sm_86", "NVIDIA"},
    {"NVIDIA GeForce RTX 40*", "sm_89", "NVIDIA"},
    {"NVIDIA GeForce RTX 50*", "sm_120", "NVIDIA"},
    {"NVIDIA L4*", "sm_89", "NVIDIA"},
    {"Tesla V100*", "sm_70", "NVIDIA"},
    {"Tesla T4*", "sm_75", "NVIDIA"},
    {"NVIDIA *", "", "NVIDIA"},
    {"Tesla *", "", "NVIDIA"},
    {"gfx*", "", "Advanced Micro Devices"},
    {"Mali-*", "", "ARM"},
    {"Intel(R) *Graphics*", "", "Intel"},
};

struct hardware hardware_guess(const char *device)
{
    struct hardware hardware = {"", ""};
    for (size_t i = 0; i < GP_COUNT(names); i++)
        if (fnmatch(names[i].pattern, device, 0) == 0) {
            gp_text_print(hardware.architecture, sizeof hardware.architecture, "%s",
                          names[i].architecture);
            hardware.vendor = names[i].vendor;
            break;
        }
    gp_device_architecture_of_name(device, hardware.architecture, sizeof hardware.architecture);
    return hardware;
}
