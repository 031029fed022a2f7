/* From the forms' text to a file: the types, and the helpers and arguments that the text names. */
#include "gen/vector/forms.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

/* Each may use those before it. A null `complex` means that one text serves all types. */
static const struct {
    const char *name, *real, *complex;
} helpers[] = {
    {"AT", "#define AT(l, p) ((l) * lda + bend * (l) * ((l) + 1) / 2 + (p))", NULL},
    {"IS_STORED", "#define IS_STORED(l, p) ((l) - (p) <= before && (p) - (l) <= after)", NULL},
    {"WINDOW",
     "#define WINDOW(channel, tap) \\\n"
     "    (((channel) * kh * kw + (transposes ? kh * kw - 1 - (tap) : (tap))) * oh * ow)",
     NULL},
    {"is_zero", "INLINE bool is_zero(value z) { return z == 0; }",
     "INLINE bool is_zero(value z) { return z.x == 0 && z.y == 0; }"},
    {"magnitude", "INLINE real magnitude(value z) { return fabs(z); }",
     "INLINE real magnitude(value z) { return fabs(z.x) + fabs(z.y); }"},
    {"conjugated", "INLINE value conjugated(bool does, value z) { return z; }",
     "INLINE value conjugated(bool does, value z) { return (value)(z.x, does ? -z.y : z.y); }"},
    {"on_diagonal", "INLINE value on_diagonal(bool is_real, value z) { return z; }",
     "INLINE value on_diagonal(bool is_real, value z) { return (value)(z.x, is_real ? 0 : z.y); }"},
    {"times", "INLINE value times(value s, value z) { return s * z; }",
     "INLINE value times(value s, value z) { return s.x * z + s.y * (value)(-z.y, z.x); }"},
    {"scaled", "INLINE value scaled(value s, value z) { return s * z; }",
     "/* With a real s, an infinite part of z must not make the other NaN. */\n"
     "INLINE value scaled(value s, value z) { return s.y == 0 ? s.x * z : times(s, z); }"},
    {"quotient", "INLINE value quotient(value z, value s) { return z / s; }",
     "INLINE value quotient(value z, value s)\n"
     "{\n"
     "    const value unit = s / fmax(fabs(s.x), fabs(s.y));\n"
     "    return times(conjugated(1, unit), z) / (s.x * unit.x + s.y * unit.y);\n"
     "}"},
    {"square",
     "INLINE real4 square(real x)\n"
     "{\n"
     "    const bool is_small = fabs(x) < SMALL, is_large = fabs(x) > LARGE;\n"
     "    const real y = x * (is_small ? UP : is_large ? DOWN : 1), z = y * y;\n"
     "    return (real4)(is_small ? z : 0, is_small || is_large ? 0 : z, is_large ? z : 0, 0);\n"
     "}",
     NULL},
    {"root",
     "INLINE real root(real4 s)\n"
     "{\n"
     "    return isnan(s.y) ? s.y : hypot(hypot(sqrt(s.x) / UP, sqrt(s.y)), sqrt(s.z) / DOWN);\n"
     "}",
     NULL},
    {"ranked",
     "INLINE total ranked(total best, real key, int at)\n"
     "{\n"
     "    best.at = key > best.key ? at : best.at;\n"
     "    best.key = fmax(key, best.key);\n"
     "    return best;\n"
     "}",
     NULL},
};

/* Between SMALL and LARGE, 2^32 squares neither underflow nor overflow. */
static const char *const square_scales[] = {
    "#define SMALL 0x1p-63f\n#define LARGE 0x1p46f\n#define UP 0x1p86f\n#define DOWN 0x1p-82f",
    "#define SMALL 0x1p-511\n#define LARGE 0x1p494\n#define UP 0x1p563\n#define DOWN 0x1p-530",
};

static const char *const stored_types[] = {
    [GP_F32] = "float",  [GP_F64] = "double",  [GP_F16] = "half",
    [GP_C32] = "float2", [GP_C64] = "double2", [GP_I32] = "int"};

static bool is_word(char c)
{
    return isalnum((unsigned char)c) || c == '_';
}

/* Whether the code has this identifier, outside its comments. */
static bool names(const char *code, const char *name)
{
    size_t length = strlen(name);
    for (const char *at = code; *at; at++) {
        if (strncmp(at, "/*", 2) == 0)
            at = strstr(at, "*/");
        else if (strncmp(at, name, length) == 0 && !is_word(at[length]) &&
                 (at == code || !is_word(at[-1])))
            return true;
    }
    return false;
}

const char *stream_body(const struct stream *s)
{
    bool is_complex = gp_dtype_is_complex(s->variant.dtype);
    return is_complex && s->row->complex_body ? s->row->complex_body : s->row->body;
}

const char *stream_unroll(const struct stream *s)
{
    return s->g->plan.target->is_cpu ? "" : "#pragma unroll\n";
}

const char *stream_indent(struct stream *s, const char *lines, int levels)
{
    const char *done = "";
    for (const char *end; (end = strchr(lines, '\n')); lines = end + 1)
        done = text(s->g, "%s%.*s\n%*s", done, (int)(end - lines), lines, 4 * levels, "");
    return text(s->g, "%s%s", done, lines);
}

void stream_define(struct stream *s, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *lines = gp_pool_vtext(&s->g->out->pool, format, args);
    va_end(args);
    s->definitions = text(s->g, "%s\n%s", s->definitions, lines);
}

static bool uses_operand(struct stream *s, const char *code, char c)
{
    return names(code, text(s->g, "load_%c", c)) || (c == 'a' && names(code, "PEEK")) ||
           names(code, text(s->g, "store_%c", c));
}

static const char *open_operands(struct stream *s, const char *code)
{
    struct gemm *g = s->g;
    const char *lines = "";
    if (s->row->takes_items)
        lines = "\n"
                "if (BUSY && has_items) {\n"
                "    __global const long *own = items + item * 8L;\n"
                "    offset_a = own[0], offset_b = own[1], offset_c = own[2];\n"
                "    alpha = *(__global const value *)(own + 4), beta = *(__global const value "
                "*)(own + 6);\n"
                "}";
    if (s->row->form == stream_product && uses_operand(s, code, 'c'))
        lines = "\nif (in_place)\n    c_buffer = b_buffer;";
    for (enum gp_operand operand = GP_A; operand <= GP_C; operand++) {
        char c = "abc"[operand];
        if (uses_operand(s, code, c))
            lines = text(g, "%s\n__global %s *%c = %c_buffer + offset_%c + item * stride_%c;",
                         lines, stored_types[gp_operand_dtype(g->plan.call, operand)], c, c, c, c);
    }
    return lines;
}

void stream_kernel(struct stream *s, const char *name, const char *groups, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    const char *code = gp_pool_vtext(&s->g->out->pool, format, args);
    va_end(args);
    int first = (int)strcspn(code, "\n");
    s->kernels[s->kernel_count].name = name;
    s->kernels[s->kernel_count].groups = groups;
    s->kernels[s->kernel_count++].body =
        text(s->g, "const index_t group = get_group_id(0);\n%.*s%s%s", first, code,
             open_operands(s, code), code + first);
}

static void print_types(struct stream *s, const char *code)
{
    struct gemm *g = s->g;
    const struct stream_variant *v = &s->variant;
    bool is_double = v->dtype == GP_F64 || v->dtype == GP_C64;
    const char *real = is_double ? "double" : "float";
    gp_line(g->out, "#define INLINE static inline __attribute__((always_inline))");
    if (is_double)
        gp_line(g->out, "#pragma OPENCL EXTENSION cl_khr_fp64 : enable");
    gp_blank(g->out);
    gp_line(g->out, "typedef %s index_t;\ntypedef %s real;\ntypedef %s%s value;",
            g->out->index_type, real, real, gp_dtype_is_complex(v->dtype) ? "2" : "");
    if (names(code, "real4"))
        gp_line(g->out, "typedef %s4 real4;\n%s", real, square_scales[is_double]);
    gp_line(g->out, "#define THREADS %d", v->threads);
    if (names(code, "ITEM"))
        gp_line(g->out, "#define ITEM %d /* positions for each work-item */", v->item);
    if (names(code, "LINES"))
        gp_line(g->out, "#define LINES %d /* of the matrix, for each work-group */", v->lines);
    gp_line(g->out, "#define BUSY %s",
            g->plan.target->is_cpu
                ? "(get_work_dim() == 1) /* else the launch only loads the kernel */"
                : "1");
    for (enum gp_operand operand = GP_A; operand <= GP_C; operand++) {
        char c = "abc"[operand];
        bool is_half = gp_operand_dtype(g->plan.call, operand) == GP_F16;
        if (names(code, text(g, "load_%c", c)))
            gp_line(g->out,
                    is_half ? "#define load_%c(i) vload_half(0, %c + (i))"
                            : "#define load_%c(i) %c[i]",
                    c, c);
        if (names(code, text(g, "store_%c", c)))
            gp_line(g->out,
                    is_half ? "#define store_%c(i, z) vstore_half(z, 0, %c + (i))"
                            : "#define store_%c(i, z) (%c[i] = (z))",
                    c, c);
    }
}

static void declare_operands(struct stream *s, const char *code)
{
    struct gemm *g = s->g;
    for (enum gp_operand operand = GP_A; operand <= GP_C; operand++) {
        const char *type = stored_types[gp_operand_dtype(g->plan.call, operand)];
        const char *const arguments[][2] = {
            {text(g, "__global %s *", type), text(g, "%c_buffer", "abc"[operand])},
            {"long", text(g, "offset_%c", "abc"[operand])},
            {g->out->index_type, text(g, "ld%c", "abc"[operand])},
            {"long", text(g, "stride_%c", "abc"[operand])},
        };
        for (size_t i = 0; i < GP_COUNT(arguments); i++)
            if (names(code, arguments[i][1]))
                gen_argument(g, arguments[i][0], arguments[i][1]);
    }
    if (names(code, "items"))
        gen_argument(g, "__global const long *", "items");
    for (int i = 0; i < 2; i++)
        if (names(code, i ? "beta" : "alpha"))
            gen_argument(g, "value", i ? "beta" : "alpha");
}

/* The header comment gives this job's value of each number that the file names. */
static void declare_numbers(struct stream *s, const char *code)
{
    struct gemm *g = s->g;
    struct gp_problem seen;
    struct gp_stream stream;
    gp_stream_lower(g->plan.call, &seen, &stream);
    const struct {
        const char *name;
        int64_t value;
    } numbers[] = {
#define NUMBER(name) {#name, stream.name},
        GP_STREAM_NUMBERS(NUMBER)
#undef NUMBER
    };
    const char *line = "this job has", *header = g->header;
    for (size_t i = 0; i < GP_COUNT(numbers); i++) {
        if (names(code, numbers[i].name))
            gen_argument(g, g->out->index_type, numbers[i].name);
        else if (!names(header, numbers[i].name))
            continue;
        line = text(g, "%s %s = %" PRId64 ",", line, numbers[i].name, numbers[i].value);
        if (strlen(line) > 60) {
            gen_header_line(g, "%s", line);
            line = "   ";
        }
    }
    if (names(code, "AT"))
        line = text(g, "%s lda = %" PRId64 ", offset_a = %" PRId64 ";", line, seen.layout[GP_A].ld,
                    seen.layout[GP_A].offset);
    gen_header_line(g, "%s see gpuport-vectors(7)", line);
}

void stream_emit(struct gemm *g)
{
    struct stream s = {g, .variant = stream_variant(g->plan.call, &g->plan.config, g->plan.device),
                       .definitions = ""};
    bool is_complex = gp_dtype_is_complex(s.variant.dtype);
    s.row = &stream_rows[s.variant.row];
    g->header = "";
    if (!s.variant.is_wide)
        gen_header_line(g, "needs: is_small");
    s.row->form(&s);

    const char *code = s.definitions, *used = "";
    for (int i = 0; i < s.kernel_count; i++)
        code = text(g, "%s\n%s", code, s.kernels[i].body);
    /* A GPU keeps many loads in flight only if no branch parts them. */
    if (names(code, "PEEK"))
        used = text(g,
                    "\n/* An element of A, whose value counts only if it holds. */\n#define "
                    "PEEK(holds, i) %s",
                    g->plan.target->is_cpu ? "((holds) ? load_a(i) : (value)(0))"
                                           : "load_a((holds) ? (i) : 0)");
    code = text(g, "%s%s", code, used);
    for (size_t i = GP_COUNT(helpers); i-- > 0;) {
        const char *helper =
            is_complex && helpers[i].complex ? helpers[i].complex : helpers[i].real;
        if (names(code, helpers[i].name)) {
            used = text(g, "\n%s%s", helper, used);
            code = text(g, "%s\n%s", code, helper);
        }
    }
    declare_operands(&s, code);
    declare_numbers(&s, code);
    print_types(&s, code);
    gp_line(g->out, "%s%s", s.definitions, used);
    for (int i = 0; i < s.kernel_count; i++) {
        gen_kernel(g, s.kernels[i].name, s.kernels[i].groups, s.variant.threads);
        gp_line(g->out, "%s", s.kernels[i].body);
        gp_close(g->out);
    }
}
