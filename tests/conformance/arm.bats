#!/usr/bin/env bats

load ../helpers

@test "every config that Arm's library ships for Mali generates, and verifies at a reduced size" {
    # The sizes are cut down alike, so that rows with the same fields share a build.
    awk -F, 'NR == 1 { print "dtype,m,n,k,batch,config"; next }
        { printf "%s,%d,%d,%d,%d,family=reshaped-only-rhs m0=%d n0=%d k0=%d h0=%d", $2,
              ($4 > 19 ? 19 : $4), 8 + $5 % 29 * 8, 8 + $6 % 13 * 8, ($7 > 2 ? 2 : $7), $8, $9, $10, $12
          printf " interleave_rhs=%d transpose_rhs=%d export_cl_image=%d\n", $14, $16, $17 }' \
        "$REFERENCE/shapes/acl_mali_tuned_configs.csv" >jobs.csv
    kbench --runs 0 jobs.csv >results.csv
    [ "$(column status <results.csv | sort | uniq -c | xargs)" = "168 ok" ]
}
