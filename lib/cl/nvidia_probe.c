/* Each probe is a kernel of 128 work-items that stores 1 for each item that saw the right result.
 */
#include "cl/nvidia.h"

#include "base/text.h"

#include <stdlib.h>

enum { THREADS = 128, GROUPS = 2, SPARE_BYTES = 8192 };

static const char outline[] = "__kernel __attribute__((reqd_work_group_size(128, 1, 1)))\n"
                              "void probe(__global int *right, __global uint *spare) {\n"
                              "const int t = get_local_id(0);\n"
                              "__local uint memory[%d] __attribute__((aligned(16)));\n"
                              "const uint skip = (0 - (uint)(size_t)memory) & 1023;\n"
                              "const uint at = (uint)(size_t)memory + skip;\n"
                              "volatile __local uint *tile = memory + skip / 4;\n"
                              "%s\n"
                              "right[get_global_id(0)] = is_right; }\n";

/* Ones times ones, 16 deep. */
static const char mma_probe[] =
    "float c[4] = {0}; const uint ones = 0x3c003c00;\n"
    "asm volatile(\"mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32 {%0,%1,%2,%3},"
    "{%4,%4,%4,%4},{%4,%4},{%0,%1,%2,%3};\""
    " : \"+f\"(c[0]), \"+f\"(c[1]), \"+f\"(c[2]), \"+f\"(c[3]) : \"r\"(ones));\n"
    "const int is_right = c[0] == 16 && c[3] == 16;";

static const char local_probe[] =
    "const int count = sizeof memory / 4; volatile __local uint *all = memory;\n"
    "for (int i = t; i < count; i += 128) all[i] = i;\n"
    "barrier(CLK_LOCAL_MEM_FENCE);\n"
    "int is_right = 1;\n"
    "for (int i = 127 - t; i < count; i += 128) is_right &= all[i] == i;";

static const char wgmma_probe[] =
    "float c[4] = {0}; const ulong d = (at & 0x3ffff) >> 4 | 0x4000004000010000;\n"
    "for (int i = t; i < 2048; i += 128) tile[i] = 0x3c003c00;\n"
    "asm volatile(\"fence.proxy.async.shared::cta;\" ::: \"memory\");\n"
    "barrier(CLK_LOCAL_MEM_FENCE);\n"
    "asm volatile(\"//@@wgmma.fence.sync.aligned;"
    " wgmma.mma_async.sync.aligned.m64n8k16.f32.f16.f16 {%0,%1,%2,%3},%4,%4,1,1,1,0,0;"
    " wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;\""
    " : \"+f\"(c[0]), \"+f\"(c[1]), \"+f\"(c[2]), \"+f\"(c[3]) : \"l\"(d) : \"memory\");\n"
    "const int is_right = c[0] == 16 && c[3] == 16;";

/* Maps 4 lines of 32 words, 256 bytes apart, and copies them. The wait is bounded. */
static const char tma_probe[] =
    "spare += get_group_id(0) * 1024;\n"
    "__global uint *map = spare + 512; const uint flag = at + 2048, draft = at + 1024;\n"
    "spare[t / 32 * 64 + t % 32] = t + 1; tile[256 + t] = 0;\n"
    "asm volatile(\"fence.proxy.async;\" ::: \"memory\");\n"
    "barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE);\n"
    "#define SET(field, size, rest) \" tensormap.replace.tile.\" #field \".shared::cta.b1024.\""
    " #size \" [%0],\" rest \";\"\n"
    "if (t == 0) asm volatile(\"//@@\" SET(global_address, b64, \"%1\") SET(rank, b32, \"1\")"
    " SET(box_dim, b32, \"0,32\") SET(box_dim, b32, \"1,4\") SET(global_dim, b32, \"0,32\")"
    " SET(global_dim, b32, \"1,4\") SET(global_stride, b64, \"0,%3\")"
    " SET(element_stride, b32, \"0,1\") SET(element_stride, b32, \"1,1\") SET(elemtype, b32, \"2\")"
    " SET(interleave_layout, b32, \"0\") SET(swizzle_mode, b32, \"0\") SET(fill_mode, b32, \"0\")"
    " \" mbarrier.init.shared::cta.b64 [%2],1; fence.proxy.async;\""
    " :: \"r\"(draft), \"l\"(spare), \"r\"(flag), \"l\"(256L) : \"memory\");\n"
    "barrier(CLK_LOCAL_MEM_FENCE);\n"
    "if (t < 32) asm volatile(\"//@@tensormap.cp_fenceproxy.global.shared::cta.tensormap::generic"
    ".release.gpu.sync.aligned [%0],[%1],128;"
    " fence.proxy.tensormap::generic.acquire.gpu [%0],128;\""
    " :: \"l\"(map), \"r\"(draft) : \"memory\");\n"
    "if (t == 0) asm volatile(\"//@@mbarrier.arrive.expect_tx.shared::cta.b64 _,[%2],512;"
    " cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
    " [%0],[%1,{%3,%3}],[%2];\" :: \"r\"(at), \"l\"(map), \"r\"(flag), \"r\"(0) : \"memory\");\n"
    "uint done = 0;\n"
    "for (int i = 0; i < 1000000 && !done; i++) asm volatile(\"{ .reg .pred p;"
    " mbarrier.test_wait.parity.shared::cta.b64 p,[%1],0; selp.u32 %0,1,0,p; }\""
    " : \"=r\"(done) : \"r\"(flag) : \"memory\");\n"
    "const int is_right = done && tile[t] == t + 1;";

static bool run(cl_context context, cl_device_id device, cl_program program)
{
    const size_t local = THREADS, global = THREADS * GROUPS;
    cl_int right[THREADS * GROUPS] = {0};
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, NULL);
    cl_kernel kernel = clCreateKernel(program, "probe", NULL);
    cl_mem results = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof right, right, NULL);
    cl_mem spare = clCreateBuffer(context, CL_MEM_READ_WRITE, SPARE_BYTES, NULL, NULL);
    bool works =
        !clSetKernelArg(kernel, 0, sizeof results, &results) &&
        !clSetKernelArg(kernel, 1, sizeof spare, &spare) &&
        !clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &global, &local, 0, NULL, NULL) &&
        !clEnqueueReadBuffer(queue, results, CL_TRUE, 0, sizeof right, right, 0, NULL, NULL);
    for (size_t i = 0; i < global; i++)
        works &= right[i] == 1;
    clReleaseMemObject(spare);
    clReleaseMemObject(results);
    clReleaseKernel(kernel);
    clReleaseCommandQueue(queue);
    return works;
}

static bool probe(cl_context context, cl_device_id device, const char *name, const char *body,
                  int local_bytes)
{
    struct gp_error err = {.message = "it did not run, or gave a wrong result"};
    char *source = gp_text_format(outline, local_bytes / 4, body);
    cl_program program = NULL;
    bool works = source && gp_cl_build(context, device, source, "", &program, &err) == GP_OK;
    if (works) {
        works = run(context, device, program);
        clReleaseProgram(program);
    }
    gp_log(GP_LOG_TRACE, "probe of %s with %d bytes of local memory: %s", name, local_bytes,
           works ? "works" : err.message);
    free(source);
    return works;
}

void gp_nvidia_probe(cl_device_id device, struct gp_device *description)
{
    /* What a block can have on Hopper, on the A100, and on the others since Ampere. */
    static const int local_kib[] = {227, 163, 99};
    enum { SMALL = 16384 };
    int sm = gp_device_sm(description);
    cl_context context = sm >= 80 ? clCreateContext(NULL, 1, &device, NULL, NULL, NULL) : NULL;
    if (!context)
        return;
    unsigned *features = &description->features;
    if (probe(context, device, "ptx", mma_probe, SMALL))
        *features |= GP_FEATURE_PTX;
    for (size_t i = 0; i < GP_COUNT(local_kib) && !(*features & GP_FEATURE_LARGE_LOCAL); i++)
        /* The driver keeps a little for itself. */
        if (probe(context, device, "large-local", local_probe, local_kib[i] * 1024 - 128)) {
            *features |= GP_FEATURE_LARGE_LOCAL;
            description->large_local_bytes = local_kib[i] * 1024 - 128;
        }
    if (sm == 90 && *features & GP_FEATURE_PTX &&
        probe(context, device, "wgmma", wgmma_probe, SMALL))
        *features |= GP_FEATURE_WGMMA;
    if (*features & GP_FEATURE_WGMMA && probe(context, device, "tma", tma_probe, SMALL))
        *features |= GP_FEATURE_TMA;
    clReleaseContext(context);
}
