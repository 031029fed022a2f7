/* A library that multiplies matrices: gpuport, or one that it is measured against. */
#ifndef BENCH_PEER_H
#define BENCH_PEER_H

#include "verify/stopwatch.h"

struct task {
    struct gp_problem problem;
    const char *config; /* gpuport's; "" for its own choice */
    cl_event *done;     /* if not null, a peer on OpenCL sets it to the call's last event */
    bool rotates;       /* each call takes another copy of B, so that no cache holds it */
};

/* Any function but `supports` and `call` may be null. */
struct peer {
    const char *name;
    bool (*suits)(const struct gp_device *device); /* whether it runs unless asked for */
    enum gp_status (*open)(struct harness *harness, struct gp_error *err);
    bool (*supports)(const struct gp_problem *problem);
    /* Compiles what the task needs. Many threads call this at once. */
    void (*prepare)(struct harness *harness, const struct task *task);
    /* Copies the operands from the harness to where the library wants them. */
    enum gp_status (*load)(struct harness *harness, const struct task *task, struct gp_error *err);
    /* Enqueues one product. */
    enum gp_status (*call)(struct harness *harness, const struct task *task, struct gp_error *err);
    enum gp_status (*wait)(struct harness *harness, struct gp_error *err);
    /* For device time. It makes the peer's context current. */
    struct stopwatch (*stopwatch)(struct harness *harness);
    /* Copies the result back to the harness. */
    enum gp_status (*collect)(struct harness *harness, const struct task *task,
                              struct gp_error *err);
};

/* CLBlast cannot take back tuned parameters, so that peer runs after all the others have. */
enum { GPUPORT, CUBLAS, CUDNN, CLBLAST, OPENBLAS, CLBLAST_TUNED, PEERS };
extern const struct peer peer_gpuport, peer_cublas, peer_cudnn, peer_clblast, peer_openblas,
    peer_clblast_tuned;
extern const struct peer *const peers[PEERS];

/* The config that gpuport runs for the task; "" if it has none. */
void peer_gpuport_config(struct harness *harness, const struct task *task, char *config,
                         size_t size);

struct symbol {
    const char *name;
    void *pointer; /* the address of a function pointer */
};

/* Loads the first of `files` that is there. Both lists end with a null name. */
enum gp_status peer_link(const char *const *files, const struct symbol *symbols,
                         struct gp_error *err);

/* The bytes of an operand's buffer, and their copying from or to the harness. */
size_t peer_bytes(const struct gp_problem *problem, enum gp_operand operand);
enum gp_status peer_read(struct harness *harness, enum gp_operand operand, size_t offset,
                         size_t bytes, void *to, struct gp_error *err);
enum gp_status peer_write_c(struct harness *harness, size_t offset, size_t bytes, const void *from,
                            struct gp_error *err);

/* How many copies of B the task takes in turn: four times the largest cache of a GPU, or 1. */
enum { MOST_COPIES = 256 };
int peer_copies(const struct task *task);

/* A gemm, or another routine, with the types and options that every BLAS has. */
bool peer_is_plain_blas(const struct gp_problem *problem);
bool peer_is_plain_routine(const struct gp_problem *problem);

/* The leading dimension, or the increment of a vector. */
int peer_ld(const struct gp_problem *problem, enum gp_operand operand);

/* The peers' calls for ops other than gemm. With a null `explanation`, it only builds. */
enum gp_status gpuport_routine(struct harness *harness, const struct task *task,
                               struct gp_error *err);
enum gp_status gpuport_explain_routine(cl_command_queue queue, const struct harness *harness,
                                       const struct task *task, struct gp_explanation *explanation);
bool clblast_has_routine(const struct gp_problem *problem);
enum gp_status clblast_routine(struct harness *harness, const struct task *task,
                               struct gp_error *err);

/* CBLAS's numbers for these, which are CLBlast's too. */
int peer_order(const struct gp_problem *problem);
int peer_transpose(enum gp_transpose transpose);

#endif
