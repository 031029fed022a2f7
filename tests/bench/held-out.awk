# Splits the output of kshapes into `held` shapes, written to test.csv, and up to `shown` others, to
# train.csv. No shape for training has the (m, k) or the (n, k) of one that is held out.
BEGIN { FS = "," }

NR == 1 {
    for (i = 1; i <= NF; i++)
        column[$i] = i
    print >(folder "/test.csv")
    print >(folder "/train.csv")
    next
}

2 * $column["m"] * $column["n"] * $column["k"] * $column["batch"] <= flops {
    seed = seed * 48271 % 2147483647
    at = 1 + seed % ++count
    rows[count] = rows[at]
    rows[at] = $0
}

function families(row,    cells) {
    split(row, cells)
    by_m = "m" cells[column["m"]] " " cells[column["k"]]
    by_n = "n" cells[column["n"]] " " cells[column["k"]]
}

END {
    for (i = 1; i <= count; i++) {
        families(rows[i])
        if (i <= held) {
            taken[by_m] = taken[by_n] = 1
            print rows[i] >(folder "/test.csv")
        } else if (!(by_m in taken) && !(by_n in taken) && shown-- > 0) {
            print rows[i] >(folder "/train.csv")
        }
    }
}
