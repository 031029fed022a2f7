/* Kernel launches: chevrons that an editor spaced out, and hipLaunchKernelGGL on request. */
#include "unit.h"

struct launch {
    struct range kernel, opening, closing;
};

/* The last of the tokens from `first` on that spell three of `mark` in all, or 0. */
static int three_marks(const struct unit *unit, int first, char mark)
{
    int count = 0, i = first;
    for (; count < 3 && is_any(unit, i, mark == '<' ? "< << <<<" : "> >> >>>"); i++)
        count += unit->tokens[i].length;
    return count == 3 ? i - 1 : 0;
}

static bool find_closing(const struct unit *unit, struct launch *launch)
{
    for (int i = launch->opening.last + 1; i < unit->end && !is_any(unit, i, "; ) } <<<"); i++) {
        int last = three_marks(unit, i, '>');
        bool ends_macro = unit->tokens[i].directive && unit->tokens[last + 1].kind == BREAK;
        if (last && (is(unit, last + 1, "(") || ends_macro)) {
            launch->closing = (struct range){i, last};
            return true;
        }
        if (unit->tokens[i].partner > i)
            i = unit->tokens[i].partner;
    }
    return false;
}

/* In parentheses if a comma among template arguments would split it in a macro. */
static void print_macro_argument(FILE *out, const struct unit *unit, struct range argument)
{
    bool has_comma = false;
    for (int i = argument.first; i <= argument.last; i++)
        has_comma |= is(unit, i, ",") && !(unit->tokens[i].parent >= argument.first &&
                                           is(unit, unit->tokens[i].parent, "("));
    bool is_braced = is(unit, argument.first, "{");
    fputs(is_braced ? "(dim3" : has_comma ? "(" : "", out);
    render(out, unit, argument);
    fputs(is_braced || has_comma ? ")" : "", out);
}

static bool write_macro(struct unit *unit, const struct launch *launch)
{
    struct range config[MOST_ARGUMENTS];
    int count = split_arguments(unit, launch->opening.last, launch->closing.first, config);
    int open = launch->closing.last + 1, close = unit->tokens[open].partner;
    if (count < 2 || count > 4 || !launch->kernel.first || !close ||
        is(unit, launch->kernel.first - 1, "define") ||
        is(unit, config[count - 1].first, "__VA_ARGS__"))
        return false;
    char *text;
    size_t size;
    FILE *out = cli_need(open_memstream(&text, &size));
    bool is_template = find_any(unit, launch->kernel, "<");
    fputs(is_template ? "HIP_KERNEL_NAME(" : "", out);
    render(out, unit, launch->kernel);
    fputs(is_template ? ")" : "", out);
    for (int i = 0; i < 4; i++) {
        fputs(i < count ? ", " : ", 0", out);
        if (i < count)
            print_macro_argument(out, unit, config[i]);
    }
    if (close > open + 1)
        fputs(unit->tokens[open].end == unit->tokens[open + 1].start ? ", " : ",", out);
    close_text(out);
    replace(unit, (struct range){launch->kernel.first, open}, "hipLaunchKernelGGL(%s", text);
    free(text);
    stats_count(&unit->stats, CONVERTED, "kernel_launch", "CUDA RT API", "cudaLaunchKernel");
    return true;
}

void port_launch(struct unit *unit, int token)
{
    if (unit->tokens[token].text[0] != '<' || is_any(unit, token - 1, "operator < <<"))
        return;
    struct launch launch = {.opening = {token, three_marks(unit, token, '<')}};
    if (!launch.opening.last || !find_closing(unit, &launch))
        return;
    unit->has_kernels = unit->has_device_code = true;
    launch.kernel = (struct range){operand_start(unit, token - 1), token - 1};
    struct range head = function_head(unit, token);
    if (find_any(unit, head, "__global__ __device__") && !find_any(unit, head, "__host__"))
        warn(unit, token, "launch", "dynamic parallelism", "is unsupported in HIP",
             "launch this kernel from the host, or call it as a __device__ function");
    struct range config[MOST_ARGUMENTS];
    int count = split_arguments(unit, launch.opening.last, launch.closing.first, config);
    if (count > 2 && !unit->is_hip)
        check_shared_size(unit, config[2], false);
    if (unit->options->launch_macro && write_macro(unit, &launch))
        return;
    for (int i = count; i-- > 0;)
        if (is(unit, config[i].first, "{") &&
            unit->tokens[config[i].first].partner == config[i].last) {
            replace(unit, (struct range){config[i].first, config[i].first}, "dim3(");
            replace(unit, (struct range){config[i].last, config[i].last}, ")");
        }
    if (launch.opening.last > launch.opening.first)
        replace(unit, launch.opening, "<<<");
    if (launch.closing.last > launch.closing.first)
        replace(unit, launch.closing, ">>>");
}
