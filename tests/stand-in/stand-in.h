/*
 * An OpenCL driver that stands in for a described GPU. Kernels are compiled for the host, and only
 * the vendors' instructions are replaced. It shares no code with the generator, and is written
 * from the vendors' documents. See gpuport-targets(7).
 */
#ifndef STAND_IN_H
#define STAND_IN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define EXPORT __attribute__((visibility("default")))

enum { MOST_LANES = 64, MOST_ITEMS = 1024, MOST_PARAMETERS = 96, MOST_KERNELS = 16 };

/* ---- device.c: the row of the file that STANDIN_DEVICE names */

const char *device_text(const char *column); /* "" if there is none */
bool device_has(const char *feature);
bool device_is(const char *architecture); /* by its start */
/* Whether STANDIN_FAULT names this fault. */
bool has_fault(const char *name);
/* Points at the answer to a query of clGetDeviceInfo, and gives its size; 0 if there is none. */
size_t device_answer(unsigned query, const void **answer);

/* ---- compile.c */

struct module {
    void *library;
    char *local, *local_end; /* its local memory */
    struct entry {
        char name[64];
        void (*call)(void **arguments);
        int lanes;         /* of a sub-group */
        size_t group_size; /* that it requires, or 0 */
    } entries[MOST_KERNELS];
};

/* Says in `log` why it fails. */
bool module_build(const char *source, const char *options, struct module *module, FILE *log);

/* ---- group.c: work-items as fibers */

struct range {
    unsigned dimensions;
    size_t global[3], local[3];
};

/* False if the kernel broke a rule, which is then printed. */
bool run_kernel(const struct module *module, const struct entry *entry, void **arguments,
                const struct range *range);
_Noreturn void fault(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Waits for the whole sub-group, whose last lane calls `act` with the `data` of each. */
typedef void collective(const void *what, void *const *data, int lanes);
void together(collective *act, const void *what, void *data);
/* For all lanes of a sub-group that waits. It is a fault if all wait, and none notes progress. */
void let_others_run(void);
void note_progress(void);
int own_item(void);
int own_lane(void);
/* Local memory by the low 32 bits of its address. */
char *local_at(uint32_t address, size_t bytes);
/* Those 32 bits, from the low 18. */
uint32_t local_address(uint32_t low);
bool is_local(const void *address);

/* ---- number.c */

enum type { F64, F32, TF32, F16, BF16, E4M3, E5M2, S32, U32, S16, U16, S8, U8, S4, U4, TYPES };
extern const struct type_info {
    const char *name;
    int bits, exponent_bits, mantissa_bits; /* integers have 0, and 1 if they are signed */
} types[TYPES];

double decode(enum type type, uint64_t bits);
uint64_t encode(enum type type, double value); /* to nearest even; integers wrap */

/* ---- matrix.c */

struct place {
    int line, k; /* of a result: its row and column */
};

/* Where a lane's element lies, counted from the low bits of its first register. */
struct matrix;
typedef struct place placement(const struct matrix *matrix, int lane, int element);

struct matrix {
    const char *name, *architecture;
    int m, n, k;
    enum type a, b, c;
    placement *place_a, *place_b, *place_c;
};

struct fragments {
    const void *a, *b;
    void *c;
    size_t a_bytes, b_bytes, c_bytes;
};

/* A collective of a struct matrix on each lane's struct fragments: c += a * b. */
collective multiply;

/* ---- builtins.c: AMD's and Intel's built-in functions */

extern const struct matrix matrices[]; /* ends with a null name */
/* Prints macros for those that the device has. */
void define_builtins(FILE *out);

/* ---- ptx.c and hopper.c */

/* Registers: a statement's operands, then its own names and constants. */
enum { OPERANDS = 144, REGISTERS = OPERANDS + 32 };

/* A number for standin_ptx; negative, with the reason in `log`, if it has no such instruction. */
int ptx_parse(const char *text, FILE *log);
void ptx_begin_item(void);
void hopper_begin_group(void);

/* ---- banks.c */

void banks_end_group(int items, int lanes);

/* As standard.cl has it. */
struct image {
    void *pixels;
    int width, height, is_half;
};

#endif
