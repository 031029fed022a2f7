/* The host's code is told the compute capability and the warp size that the ported kernels have. */
#include "ast.h"

enum { WARP_SIZE = 32, HIGHEST_DEMAND = 8 };

/* The major capability below which `if (major < 8) exit(1);` stops the program, or 0. */
static int demanded_major(const struct unit *unit, int major)
{
    int open = unit->tokens[major].parent;
    if (!is_any(unit, major + 1, "< <=") || !is(unit, open - 1, "if") ||
        !unit->tokens[open].partner)
        return 0;
    struct range body = {unit->tokens[open].partner + 1, unit->tokens[open].partner + 1};
    if (is(unit, body.first, "{"))
        body.last = unit->tokens[body.first].partner;
    bool stops =
        find_any(unit, body, "exit abort throw") ||
        (find_any(unit, body, "return") && find_any(unit, function_head(unit, major), "main"));
    int64_t least = integer_value(unit, major + 2) + is(unit, major + 1, "<=");
    /* The port's minor is 0, which `major < 7 || (major == 7 && minor < 2)` also stops. */
    int minor = find_any(unit, (struct range){major, unit->tokens[open].partner}, "minor");
    if (minor && is(unit, major + 1, "<") && is(unit, minor + 1, "<") &&
        integer_value(unit, minor + 2) > 0)
        least++;
    return stops && least <= HIGHEST_DEMAND ? (int)least : 0;
}

void choose_capability(struct unit *unit)
{
    unit->capability = unit->options->capability;
    bool asks_device = strstr(unit->source, "cudaDeviceProp") ||
                       strcasestr(unit->source, "CapabilityMajor") ||
                       strstr(unit->source, "CAPABILITY_MAJOR");
    for (int i = MARGIN; i < unit->end && asks_device; i++) {
        int major =
            is(unit, i, "major") && !unit->tokens[i].is_frozen ? demanded_major(unit, i) : 0;
        if (major * 100 <= unit->capability)
            continue;
        unit->capability = major * 100;
        char *reason =
            cli_format("is taken to be %d.0 in this file, which stops below that", major);
        char *remedy =
            cli_format("if other files test it, port them with --capability %d.0", major);
        warn(unit, i, "arch", "the compute capability", reason, remedy);
        free(reason);
        free(remedy);
    }
}

/* What the host must see for a member of the device's properties, or an attribute; else -1. */
static int kernels_value(const struct unit *unit, int token)
{
    return has_trait(unit, token, "warp_size") ? WARP_SIZE
           : has_trait(unit, token, "major")   ? unit->capability / 100
           : has_trait(unit, token, "minor")   ? unit->capability % 100 / 10
                                               : -1;
}

static void warn_of_device_value(struct unit *unit, int token)
{
    if (has_trait(unit, token, "warp_size"))
        warn(unit, token, "lanes", NULL,
             "is 64 on many AMD GPUs, while the ported kernels keep warps of 32",
             "use 32 wherever this value must agree with a kernel");
    else if (has_trait(unit, token, "major"))
        warn(unit, token, "arch", NULL,
             "is 9 or more on AMD GPUs, while the ported kernels are those for an older GPU",
             "use the capability of the port wherever this value chooses a kernel");
}

/* Whether the value goes straight into a message. */
static bool is_printed(const struct unit *unit, struct range value)
{
    int open = unit->tokens[value.last].parent;
    return (is(unit, value.first - 1, "<<") && !is(unit, open, "(") &&
            unit->tokens[value.first - 2].text[0] == '"') ||
           (is(unit, open, "(") && is_any(unit, open - 1, "printf fprintf sprintf snprintf") &&
            is(unit, value.first - 1, ",") && is_any(unit, value.last + 1, ", )"));
}

static void port_property(struct unit *unit, int member, int value)
{
    struct range object = {operand_start(unit, member - 2), member - 2};
    struct range whole = {object.first, member};
    if (!object.first || is_any(unit, member + 1, "= (") || is_printed(unit, whole) ||
        (is(unit, object.first - 1, "&") && is_any(unit, object.first - 2, "( , =")))
        return;
    CXType type = type_of(unit, object);
    char *name = cuda_struct_name(type);
    if (name && strcmp(name, "cudaDeviceProp") == 0) {
        bool has_effect = find_any(unit, object, "( ++ --");
        char *text = rendered(unit, has_effect ? object : whole);
        if (has_effect)
            replace(unit, whole, "((void)%s, %d)", text, value);
        else
            replace(unit, whole, strstr(text, "*/") ? "%d" : "%d /* %s */", value, text);
        for (int i = whole.first; i <= whole.last; i++)
            unit->tokens[i].rule = NULL;
        free(text);
    } else if (!type.kind && strstr(unit->source, "DeviceProp")) {
        warn_of_device_value(unit, member);
    }
    free(name);
}

static void call_with_values(struct unit *unit, int name, const char *function, int value, int more)
{
    replace(unit, (struct range){name, name}, "%s", function);
    char *values = cli_format(more < 0 ? "%d, " : "%d, %d, ", value, more);
    surround(unit, (struct range){name + 1, name + 1}, "", values);
    need_header(unit, "gpuport/capability.h");
    free(values);
}

static void port_attribute(struct unit *unit, int attribute, int value)
{
    int name = unit->tokens[attribute].parent - 1;
    if (name >= MARGIN && unit->tokens[name].rule && is(unit, attribute + 1, ",") &&
        is(unit, attribute - 1, ",") &&
        is_any(unit, name, "cudaDeviceGetAttribute cuDeviceGetAttribute"))
        call_with_values(unit, name, "gpuport_attribute_as", value, -1);
    else
        warn_of_device_value(unit, attribute);
}

void port_device_queries(struct unit *unit)
{
    for (int i = MARGIN; i < unit->end && !unit->is_hip; i++) {
        const struct token *it = &unit->tokens[i];
        bool is_member = it->kind == NAME && is_any(unit, i - 1, ". ->");
        int value = !it->is_frozen && (it->rule || is_member) ? kernels_value(unit, i) : -1;
        if (value >= 0 && is_member)
            port_property(unit, i, value);
        else if (value >= 0 && rule_is(it->rule, "numeric_literal"))
            port_attribute(unit, i, value);
        else if (it->rule && is(unit, i, "cuDeviceComputeCapability") && is(unit, i + 1, "(") &&
                 unit->tokens[i].parent)
            call_with_values(unit, i, "gpuport_capability_as", unit->capability / 100,
                             unit->capability % 100 / 10);
    }
}
