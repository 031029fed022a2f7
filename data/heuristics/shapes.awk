# Prints `count` GEMM shapes whose sizes are log-uniform from `least` (1) to `most`, the same
# in every awk. `flops` and `least_flops` bound the work of one. Sizes are multiples of `unit` (1).
# With `varied`, half have round sizes, and some are transposed or
# batched, as in applications.
function uniform() {
    seed = seed * 48271 % 2147483647
    return seed / 2147483647
}

function size(is_round,    value, step) {
    value = int(least * exp(uniform() * log((most + 1) / least)))
    for (step = unit; is_round && step * 4 <= value; step *= 2)
        ;
    return int(value / step) * step
}

BEGIN {
    least = least ? least : 1
    unit = unit ? unit : 1
    print "name,m,n,k,batch,trans_a,trans_b"
    for (i = 0; i < 8; i++)
        uniform()
    for (made = 0; made < count;) {
        is_round = varied && made % 2
        m = size(is_round)
        n = size(is_round)
        k = size(is_round)
        batch = varied && m * n <= 262144 && uniform() < 0.1 ? 2 ^ int(2 + 6 * uniform()) : 1
        turn = varied ? uniform() : 0
        work = 2 * m * n * k * batch
        # Every config takes the same time on the smallest products, so few of them are needed.
        if ((flops && work > flops) || work < least_flops || (varied && work < 1e6 && uniform() < 0.8))
            continue
        printf "random-%d,%d,%d,%d,%d,%d,%d\n", ++made, m, n, k, batch, (turn >= 0.72),
            (turn >= 0.4 && turn < 0.72 || turn >= 0.97)
    }
}
