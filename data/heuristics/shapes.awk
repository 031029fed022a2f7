# Prints `count` GEMM shapes whose sizes are log-uniform from 1 to `most`, the same in every awk.
# `flops` bounds the work of one. With `varied`, half have round sizes, and some are transposed or
# batched, as in applications.
function uniform() {
    seed = seed * 48271 % 2147483647
    return seed / 2147483647
}

function size(is_round,    value, unit) {
    value = int(exp(uniform() * log(most + 1)))
    for (unit = 1; is_round && unit * 4 <= value; unit *= 2)
        ;
    return int(value / unit) * unit
}

BEGIN {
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
        if ((flops && work > flops) || (varied && work < 1e6 && uniform() < 0.8))
            continue
        printf "random-%d,%d,%d,%d,%d,%d,%d\n", ++made, m, n, k, batch, (turn >= 0.85),
            (turn >= 0.6 && turn < 0.85 || turn >= 0.95)
    }
}
