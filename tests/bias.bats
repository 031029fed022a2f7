#!/usr/bin/env bats
# A bias by row or by column, at an offset.

load helpers

@test "a bias by row or by column at an offset is right, in each order and kind of update" {
    cat >jobs.csv <<'END'
m,n,k,order,bias_by,offset_bias,config
19,33,8,row,row,3,
19,33,8,col,row,0,tile_m=16 tile_n=16 tile_k=8 staged=1
19,33,8,col,column,5,tile_m=16 tile_n=16 tile_k=8 inlined=0
END
    kbench jobs.csv epilogue=bias+relu >results.csv
    [ "$(column status <results.csv | xargs)" = 'ok ok ok' ]
}

@test "gp_gemm takes a bias by row at an offset, and checks its buffer" {
    "$BUILD/tests/vectors" bias
}

@test "a kernel for a bias by column does not serve one by row" {
    kgen m=8 n=8 k=8 epilogue=bias >column.cl
    run -2 kbench column.cl bias_by=row
    [[ $output == *'printed for another'* ]]
}

@test "the bias of a convolution has no rows" {
    run -2 kgen descriptor=ic4ih8oc4kh3 epilogue=bias bias_by=row
    [ "$output" = 'kgen: bias_by is column, or for a gemm also row' ]
}
