/*
 * cuDNN's forward convolution, with the fastest of its algorithms for each problem. This interface
 * spends longer on the host than most layers take, so a call is recorded as a graph and replayed.
 */
#include "cuda.h"

#include "base/number.h"

#include <math.h>

/* From cudnn_graph.h and cudnn_cnn.h. Its formats are our enum gp_conv_layout. */
enum { DATA_FLOAT = 0, DATA_HALF = 2, DATA_BFLOAT16 = 9, CROSS_CORRELATION = 1 };
enum { TENSOR_OP_MATH = 1, FMA_MATH = 3, ALGORITHMS = 8 };
enum { TRIAL_CALLS = 5, CAPTURE_RELAXED = 2 };
#define WORKSPACE_BYTES ((size_t)2 << 30)

static struct {
    int (*create)(void **), (*create_tensor)(void **), (*create_filter)(void **);
    int (*create_convolution)(void **);
    int (*set_tensor)(void *, int format, int type, int rank, const int *sizes);
    int (*set_filter)(void *, int type, int format, int rank, const int *sizes);
    int (*set_convolution)(void *, int axes, const int *pads, const int *strides,
                           const int *dilations, int mode, int type);
    int (*set_groups)(void *, int), (*set_math)(void *, int);
    int (*forward)(void *handle, const void *alpha, void *input, address x, void *filter, address w,
                   void *convolution, int algorithm, address workspace, size_t bytes,
                   const void *beta, void *output, address y);
    int (*set_stream)(void *handle, void *stream), (*create_stream)(void **, unsigned flags);
    int (*begin_capture)(void *stream, int mode), (*end_capture)(void *stream, void **graph);
    int (*instantiate)(void **replay, void *graph, unsigned long long flags);
    int (*launch)(void *replay, void *stream), (*free_graph)(void *), (*free_replay)(void *);
    void *stream, *replay;
    void *handle, *input, *filter, *output, *convolution;
    address workspace;
} cudnn;

static enum gp_status open_library(struct harness *harness, struct gp_error *err)
{
    static const char *const files[] = {"libcudnn.so.9", "/usr/local/cuda/lib64/libcudnn.so.9",
                                        "libcudnn.so.8", NULL};
    const struct symbol symbols[] = {
        {"cudnnCreate", &cudnn.create},
        {"cudnnCreateTensorDescriptor", &cudnn.create_tensor},
        {"cudnnCreateFilterDescriptor", &cudnn.create_filter},
        {"cudnnCreateConvolutionDescriptor", &cudnn.create_convolution},
        {"cudnnSetTensorNdDescriptorEx", &cudnn.set_tensor},
        {"cudnnSetFilterNdDescriptor", &cudnn.set_filter},
        {"cudnnSetConvolutionNdDescriptor", &cudnn.set_convolution},
        {"cudnnSetConvolutionGroupCount", &cudnn.set_groups},
        {"cudnnSetConvolutionMathType", &cudnn.set_math},
        {"cudnnConvolutionForward", &cudnn.forward},
        {"cudnnSetStream", &cudnn.set_stream},
        {0},
    };
    const struct symbol driver[] = {
        {"cuStreamCreate", &cudnn.create_stream},
        {"cuStreamBeginCapture_v2", &cudnn.begin_capture},
        {"cuStreamEndCapture", &cudnn.end_capture},
        {"cuGraphInstantiateWithFlags", &cudnn.instantiate},
        {"cuGraphLaunch", &cudnn.launch},
        {"cuGraphDestroy", &cudnn.free_graph},
        {"cuGraphExecDestroy", &cudnn.free_replay},
        {0},
    };
    GP_TRY(peer_cublas.open(harness, err));
    GP_TRY(peer_link(files, symbols, err));
    GP_TRY(peer_link((const char *const[]){"libcuda.so.1", NULL}, driver, err));
    if (cudnn.create(&cudnn.handle) || cudnn.create_stream(&cudnn.stream, 0) ||
        cudnn.set_stream(cudnn.handle, cudnn.stream) || cudnn.create_tensor(&cudnn.input) ||
        cudnn.create_tensor(&cudnn.output) || cudnn.create_filter(&cudnn.filter) ||
        cudnn.create_convolution(&cudnn.convolution))
        return gp_fail(err, "it cannot make its handle and descriptors");
    return cuda_allocate(&cudnn.workspace, WORKSPACE_BYTES, err);
}

static bool suits(const struct gp_device *device)
{
    return peer_cublas.suits(device);
}

static bool supports(const struct gp_problem *problem)
{
    return problem->op == GP_CONV && !problem->epilogue && problem->out_dtype == problem->dtype;
}

static int describe(const struct gp_problem *problem)
{
    const struct gp_conv_shape *shape = &problem->conv;
    int type = problem->dtype == GP_F32   ? DATA_FLOAT
               : problem->dtype == GP_F16 ? DATA_HALF
                                          : DATA_BFLOAT16;
    int axes = shape->axes[0].in * shape->axes[0].out * shape->axes[0].taps > 1 ? 3 : 2;
    int input[5] = {(int)shape->mb, (int)shape->ic}, output[5] = {(int)shape->mb, (int)shape->oc};
    int filter[5] = {(int)shape->oc, (int)(shape->ic / shape->groups)};
    int pads[3], strides[3], dilations[3], format = problem->conv_layout;
    for (int i = 0; i < axes; i++) {
        const struct gp_conv_axis *axis = &shape->axes[3 - axes + i];
        input[2 + i] = (int)axis->in;
        output[2 + i] = (int)axis->out;
        filter[2 + i] = (int)axis->taps;
        pads[i] = (int)axis->pad;
        strides[i] = (int)axis->stride;
        dilations[i] = (int)axis->gap + 1;
    }
    return cudnn.set_tensor(cudnn.input, format, type, axes + 2, input) ||
           cudnn.set_tensor(cudnn.output, format, type, axes + 2, output) ||
           cudnn.set_filter(cudnn.filter, type, format, axes + 2, filter) ||
           cudnn.set_convolution(cudnn.convolution, axes, pads, strides, dilations,
                                 CROSS_CORRELATION, DATA_FLOAT) ||
           cudnn.set_groups(cudnn.convolution, (int)shape->groups) ||
           cudnn.set_math(cudnn.convolution, type == DATA_FLOAT ? FMA_MATH : TENSOR_OP_MATH);
}

static int forward(const struct gp_problem *p, int algorithm)
{
    const float alpha = (float)p->alpha[0], beta = (float)p->beta[0];
    return cudnn.forward(cudnn.handle, &alpha, cudnn.input, cuda_operand(p, GP_A), cudnn.filter,
                         cuda_operand(p, GP_B), cudnn.convolution, algorithm, cudnn.workspace,
                         WORKSPACE_BYTES, &beta, cudnn.output, cuda_operand(p, GP_C));
}

/* False if the algorithm does not take the problem. Its first call may load or build kernels. */
static bool record(const struct gp_problem *problem, int algorithm)
{
    void *graph = NULL;
    if (cudnn.replay)
        cudnn.free_replay(cudnn.replay);
    cudnn.replay = NULL;
    if (forward(problem, algorithm) || cudnn.begin_capture(cudnn.stream, CAPTURE_RELAXED))
        return false;
    int code = forward(problem, algorithm);
    bool is_recorded = cudnn.end_capture(cudnn.stream, &graph) == 0 && code == 0 &&
                       cudnn.instantiate(&cudnn.replay, graph, 0) == 0;
    if (graph)
        cudnn.free_graph(graph);
    return is_recorded;
}

static enum gp_status call(struct harness *harness, const struct task *task, struct gp_error *err)
{
    int code = cudnn.launch(cudnn.replay, cudnn.stream);
    (void)harness, (void)task;
    return code == 0 ? GP_OK : gp_fail_as(err, GP_LAUNCH, "cuGraphLaunch: error %d", code);
}

static enum gp_status wait_for_device(struct harness *harness, struct gp_error *err)
{
    return peer_cublas.wait(harness, err);
}

/* Infinite for an algorithm that does not take the problem. The first call is not timed. */
static double time_algorithm(struct harness *harness, const struct task *task, int algorithm)
{
    if (!record(&task->problem, algorithm) || call(harness, task, NULL) != GP_OK ||
        wait_for_device(harness, NULL) != GP_OK)
        return INFINITY;
    double start = gp_clock_now();
    for (int i = 0; i < TRIAL_CALLS; i++)
        call(harness, task, NULL);
    return wait_for_device(harness, NULL) == GP_OK ? gp_clock_now() - start : INFINITY;
}

/* The library's own search also tries its default arithmetic, which rounds f32 to tf32. */
static enum gp_status load(struct harness *harness, const struct task *task, struct gp_error *err)
{
    double least = INFINITY;
    int best = 0;
    GP_TRY(peer_cublas.load(harness, task, err));
    if (describe(&task->problem) != 0)
        return gp_fail_as(err, GP_UNFIT, "it cannot describe this convolution");
    for (int algorithm = 0; algorithm < ALGORITHMS; algorithm++) {
        double seconds = time_algorithm(harness, task, algorithm);
        if (seconds < least)
            least = seconds, best = algorithm;
    }
    if (isinf(least) || !record(&task->problem, best) || wait_for_device(harness, NULL) != GP_OK)
        return gp_fail_as(err, GP_UNFIT, "none of its algorithms takes this convolution");
    return task->problem.beta[0] != 0 ? peer_cublas.load(harness, task, err) : GP_OK;
}

static enum gp_status collect(struct harness *harness, const struct task *task,
                              struct gp_error *err)
{
    return peer_cublas.collect(harness, task, err);
}

const struct peer peer_cudnn = {
    .name = "cudnn",
    .suits = suits,
    .open = open_library,
    .supports = supports,
    .load = load,
    .call = call,
    .wait = wait_for_device,
    .collect = collect,
};
