/*
 * The tiles schedule with warp specialisation. Groups stay for many tiles. Producer warps feed the
 * ring, and run ahead into the next tile while the consumers update C. Each stage has two
 * barriers, "full" and "empty".
 */
#include "gen/schedule/schedule.h"

enum { FLAGS_BYTES = 256, WARP_GROUP = 128 };
/* Three warp groups start with 168 registers each. */
enum { MOST_EVEN_ACCUMULATORS = 128, CONSUMER_REGISTERS = 240, PRODUCER_REGISTERS = 24 };

static const struct producer *producer_of(const struct plan *plan)
{
    return plan->config.copy == GP_COPY_TMA ? &gen_tma : &gen_async_producer;
}

/* Two teams that need more than an even share take registers from a whole producer warp group. */
static void plan_registers(struct plan *plan)
{
    int accumulators = plan->sides[LEFT].axis.count * plan->sides[RIGHT].axis.count;
    if (plan->config.copy != GP_COPY_TMA || plan->consumers != 2 * WARP_GROUP ||
        accumulators <= MOST_EVEN_ACCUMULATORS)
        return;
    plan->config.producers = WARP_GROUP / gen_subgroup(plan);
    plan->consumer_registers = CONSUMER_REGISTERS;
}

void gen_plan_pipeline(struct plan *plan)
{
    plan->consumers = plan->threads << plan->config.pingpong;
    plan_registers(plan);
    plan->group_size = plan->consumers + plan->config.producers * gen_subgroup(plan);
    plan->is_persistent = true;
    plan->flags_at = plan->local_bytes;
    plan->local_bytes += FLAGS_BYTES + producer_of(plan)->local_bytes;
}

int gen_producer_local_at(const struct plan *plan)
{
    return plan->flags_at + FLAGS_BYTES;
}

const char *gen_full_flag(struct gemm *g, const char *stage)
{
    return text(g, "(uint)(flags + $((%s) * 16))", stage);
}

void gen_await_start(struct gemm *g)
{
    const struct plan *plan = &g->plan;
    gp_line(g->out, "asm volatile(\"bar.sync 1, %d;\" ::: \"memory\");",
            producer_of(plan)->is_one_warp ? plan->consumers + gen_subgroup(plan)
                                           : plan->group_size);
}

void gen_await(struct gemm *g, bool for_empty)
{
    if (gp_helper(g->out, "void", "await", "uint flag, uint phase")) {
        gp_line(g->out, "uint is_open, tries = 0;");
        gp_open(g->out, "do");
        gp_line(g->out, "asm volatile(\"{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 "
                        "p, [%%1], %%2;\"\n"
                        "    \" selp.u32 %%0, 1, 0, p; }\" : \"=r\"(is_open) : \"r\"(flag), "
                        "\"r\"(phase) : \"memory\");");
        gp_line(g->out, "if (!is_open && ++tries == 1 << 24)\n"
                        "    asm volatile(\"trap;\"); /* a failed launch, sooner than a hang */");
        gp_close(g->out);
        gp_line(g->out, "while (!is_open);");
        gp_close(g->out);
    }
    gp_line(g->out, "await(flags + $(stage * 16 + %d), %s);", for_empty ? 8 : 0,
            for_empty ? "!phase" : "phase");
}

void gen_advance(struct gemm *g)
{
    gp_line(g->out, "if (++stage == %d)\n    stage = 0, phase ^= 1;", g->plan.config.stages);
}

void gen_for_works(struct gemm *g)
{
    gp_define(g->out, "stage", "0", 0, g->plan.config.stages - 1, true);
    gp_line(g->out, "uint phase = 0;");
    gp_for_range(g->out, "work", "group", "works", "groups");
    gen_grid_work(g);
    gp_let(g->out, "step_end", "ceil(k_end, %d)", g->plan.config.tile_k);
}

/* One work-item of each warp group says that a stage is free. */
static void emit_release(struct gemm *g, const char *condition, const char *stage)
{
    gp_if(g->out, "%s && thread %% %d == 0", condition, g->plan.product->team);
    gp_line(g->out,
            "asm volatile(\"mbarrier.arrive.shared::cta.b64 _, [%%0];\"\n"
            "    :: \"r\"((uint)(flags + %s * 16 + 8)) : \"memory\");",
            stage);
    gp_close(g->out);
}

/* A set of consumers waits for its turn at the ring, or hands it to the other set. */
static void pass_turn(struct gemm *g, bool waits)
{
    if (!g->plan.config.pingpong)
        return;
    gp_if(g->out, "%s", waits ? "work > group" : "work + groups < works");
    gp_line(g->out, "asm volatile(\"bar.%s %%0, %d;\" :: \"r\"((int)($(%s))) : \"memory\");",
            waits ? "sync" : "arrive", g->plan.consumers, waits ? "2 + turn" : "3 - turn");
    gp_close(g->out);
}

/* Every other piece of work is the other set's, whose stages this one only counts. */
static void open_own_turn(struct gemm *g)
{
    int stages = g->plan.config.stages;
    gp_line(g->out, "turn ^= 1;");
    gp_if(g->out, "turn + warp / %d == 1", g->plan.threads / gen_subgroup(&g->plan));
    gp_line(g->out, "const uint ahead = $(stage + max(step_end - step_begin, 0));");
    gp_line(g->out, "stage = ahead %% %d, phase ^= ahead / %d %% 2;", stages, stages);
    gp_else(g->out);
}

static void emit_consumer(struct gemm *g)
{
    const struct product *product = g->plan.product;
    bool overlaps = g->plan.config.overlap;
    bool takes_turns = g->plan.config.pingpong;
    product->begin(g);
    if (takes_turns)
        gp_define(g->out, "turn", "1", 0, 1, true);
    gen_for_works(g);
    if (takes_turns)
        open_own_turn(g);
    gen_acc_declare(g);
    pass_turn(g, true);
    if (overlaps)
        gp_line(g->out, "int before = 0;");
    gp_for_range(g->out, "step", "step_begin", "step_end", "1");
    gen_await(g, false);
    if (producer_of(&g->plan)->needs_publishing)
        product->publish(g);
    product->multiply(g, "0");
    product->wait(g, overlaps);
    emit_release(g, overlaps ? "step > step_begin" : "1", overlaps ? "before" : "stage");
    if (overlaps)
        gp_line(g->out, "before = stage;");
    gen_advance(g);
    gp_close(g->out);
    pass_turn(g, false);
    product->end(g);
    if (overlaps)
        emit_release(g, "step_end > step_begin", "before");
    gen_finish(g);
    gen_close(g, 1 + takes_turns);
}

/* By one work-item of the third warp, and of the fourth: lanes would only take turns. */
static void emit_flags(struct gemm *g)
{
    const struct plan *plan = &g->plan;
    const int counts[] = {producer_of(plan)->is_one_warp ? 1 : plan->group_size - plan->consumers,
                          plan->threads / plan->product->team};
    for (int is_empty = 0; is_empty < 2; is_empty++) {
        gp_if(g->out, "thread == %d", (2 + is_empty) * gen_subgroup(plan));
        gp_for(g->out, "i", GP_UNROLLED, "%d", plan->config.stages);
        gp_line(g->out,
                "asm volatile(\"mbarrier.init.shared::cta.b64 [%%0], %d;\"\n"
                "    :: \"r\"((uint)(flags + $(i * 16 + %d))) : \"memory\");",
                counts[is_empty], 8 * is_empty);
        gp_close(g->out);
        plan->product->publish(g);
        gp_close(g->out);
    }
}

static void share_registers(struct gemm *g, bool is_consumer)
{
    if (g->plan.consumer_registers)
        gp_line(g->out, "asm volatile(\"//@@setmaxnreg.%s.sync.aligned.u32 %d;\");",
                is_consumer ? "inc" : "dec", is_consumer ? CONSUMER_REGISTERS : PRODUCER_REGISTERS);
}

void gen_pipeline(struct gemm *g)
{
    const struct plan *plan = &g->plan;
    const struct producer *producer = producer_of(plan);
    int groups = (int)plan->device->compute_units * plan->occupancy;
    gen_formula(g, "groups", 1, "min(works, %d)", groups);
    if (producer->declare)
        producer->declare(g);
    gen_kernel(g, "gemm", "groups", plan->group_size);
    gen_local_declare(g);
    gen_local_tiles(g);
    gp_define(g->out, "group", "get_group_id(0)", 0, groups, false);
    gen_phase(g, "Each stage has two barriers: \"full\", and 8 bytes on, \"empty\".");
    gp_line(g->out, "const uint flags = (uint)(size_t)(bytes + %d);", plan->flags_at);
    emit_flags(g);
    if (producer->prepare)
        producer->prepare(g);

    gen_phase(g, "The last warps feed the ring; the others multiply.");
    gp_if(g->out, "thread >= %d", plan->consumers);
    share_registers(g, false);
    producer->emit(g);
    gp_else(g->out);
    gen_await_start(g);
    share_registers(g, true);
    emit_consumer(g);
    gp_close(g->out);

    gp_close(g->out);
}
