#!/usr/bin/env bats
load helpers

FORMS=$ROOT/tests/fixtures/statistics

# The block of totals in the text form, on one line.
totals() {
    sed -n "/'GLOBAL'/,\$p" | tr -s ' \n' ' '
}

@test "statistics of 2018, of 2025 and of hipify-perl add up, with totals recomputed" {
    run -0 stats-merge "$FORMS"/*
    sums=$(totals <<<"$output")
    [[ $sums == *"CONVERTED refs count: 9 UNCONVERTED refs count: 4 CONVERSION %: 69.2 "* ]]
    [[ $sums == *"CHANGED lines of code: 5 TOTAL lines of code: 50 "* ]]
    [[ $sums == *"CONVERTED refs by type: library: 1 memory: 4 "* ]]
    [[ $sums == *" cudaDeviceSynchronize or cudaThreadSynchronize: 3 cudaFree: 2 cudaMalloc: 3 "* ]]
    [[ $sums == *"UNCONVERTED refs by names: cudaBindSurfaceToArray: 3 "* ]]
    [[ $sums == *"CONVERTED files: 3 PROCESSED files: 5 " ]]
}

@test "neither the order of the inputs nor a repeated one changes any format" {
    for format in text csv table places summary json html; do
        stats-merge -f $format "$FORMS"/* >one
        stats-merge -f $format "$FORMS"/perl.txt "$FORMS"/*2025* "$FORMS"/* >other
        cmp one other
    done
}

@test "its own text and CSV read back as the same statistics" {
    stats-merge --text all.txt --csv all.csv "$FORMS"/*
    stats-merge all.txt | cmp - all.txt
    stats-merge <all.csv | cmp - all.txt
}

@test "two different ports of one file count once, in either order, with a warning" {
    sed 's/^cudaMalloc;2/cudaMalloc;3/; s/^CONVERTED refs count;3/CONVERTED refs count;4/' \
        "$FORMS/clang-2018.csv" >later.csv
    run -0 --separate-stderr stats-merge -f table later.csv "$FORMS/clang-2018.csv"
    [ "$(column converted <<<"$output")" = 4 ]
    # shellcheck disable=SC2154 # run sets it
    [[ $stderr == "stats-merge: old.cu: warning: has two different sets of statistics"* ]]
    [ "$(stats-merge -f table "$FORMS/clang-2018.csv" later.csv | column converted)" = 4 ]
}

@test "names that do not add up get a warning, except hipify-perl's unnamed launches" {
    sed 's/refs count: 4/refs count: 6/' "$FORMS/perl.txt" >launches.txt
    run -0 stats-merge -o out launches.txt
    [ -z "$output" ]
    grep -v '^cudaFree' "$FORMS/clang-2018.csv" >lost.csv
    run -0 stats-merge -o out lost.csv
    [[ $output == *"'old.cu' has 3 CONVERTED refs, but their names add up to 2" ]]
}

@test "hipify's statistics of both years and its warnings are read" {
    printf '#include <cuda_runtime.h>\nvoid f(void *p) { cudaFree(p); asm("pmevent.sync " EVENT); cublasXtCreate(0); }\n' >a.cu
    hipify --no-output --quiet-warnings --o-stats=new.csv --o-warnings=places.csv a.cu
    hipify --no-output --quiet-warnings --o-stats=old.csv --stats-form=2018 a.cu
    [ "$(stats-merge -f table new.csv | column converted)" = 2 ]
    [ "$(stats-merge -f table old.csv | column converted)" = 2 ]
    stats-merge -f places new.csv places.csv | grep -q '^a.cu,2,cublasXtCreate,unsupported,'
}

@test "what blocks the most files comes first, and a name that is ported blocks nothing" {
    run -0 stats-merge -f summary "$FORMS"/*
    [ "$output" = "9 of 13 references ported, in 3 of 5 source files
files to look at: 3
stops the build:
     2  cudaBindSurfaceToArray
     1  cudaGraphicsVDPAURegisterVideoSurface" ]
}

@test "the report ranks by harm, counts each file once, and is headed by the facts" {
    printf '%s\n' file,line,name,kind,reason {a,b,c}.cu,1,atomicAdd,speed,r {a,b}.cu,2,nvml.h,header,r \
        a.cu,3,warpSize,lanes,r d.cu,4,cudaOld,deprecated,r >places.csv
    printf '%s\n' fact,value 'project,<app>' gpu,gfx1030 target,6.4 'switch,make USE_HIP=1' >facts.csv
    run -0 stats-merge --html page.html --json report.json --summary - places.csv facts.csv
    [ "$(xargs <<<"$output")" = "AMD back end already there: make USE_HIP=1 0 of 0 references ported, in 0 of 0 \
source files files to look at: 2 may be wrong: 1 warpSize stops the build: 2 nvml.h is slow: 3 atomicAdd" ]
    [ "$(jq -r '.blockers[].harm' report.json | xargs)" = 'wrong build slow advice' ]
    grep -q '<b>2</b>files to look at<br><small>1 may be wrong; 1 more' page.html
    [[ $(<page.html) == *'<h1>&#60;app&#62;: CUDA'*'ROCm<dd>6.4'*'GPU<dd>gfx1030'* ]]
}

@test "the JSON has the totals, the files and each place" {
    stats-merge --json report.json "$FORMS"/*
    [ "$(jq -c '[.total.converted, .total.failed_files, (.files | length)]' report.json)" = '[9,1,5]' ]
    [ "$(jq -c '.blockers[0].files' report.json)" = '["left.cu","old.cu"]' ]
    [ "$(jq -c '.blockers[1].places[0] | [.file, .line]' report.json)" = '["new.cu",4]' ]
}

@test "names and source lines stay text in the page, the table and the JSON" {
    printf 'file,line,name,kind,reason,remedy,source\n%s\n' \
        $'=cmd().cu,3,<b>,x,<script>alert(1)</script>,"a ""b""",a < b && \xe9' >places.csv
    sed "s/old.cu/=cmd().cu/" "$FORMS/clang-2018.csv" >stats.csv
    stats-merge --html page.html --json report.json --table table.csv places.csv stats.csv
    run -1 grep -E '<script|<b>,|src=|href=|url\(' page.html
    grep -qF '<b>Reason:</b> &#60;script&#62;alert(1)&#60;/script&#62;' page.html
    grep -qF '<pre>a &#60; b &#38;&#38; </pre>' page.html
    grep -q "^'=cmd().cu," table.csv
    [ "$(jq -r '.blockers[0].places[0].remedy' report.json)" = 'a "b"' ]
}

@test "a BOM, CRLF and no final newline read the same" {
    { printf '\xef\xbb\xbf' && sed 's/$/\r/' "$FORMS/clang-2025.csv" | head -c -2; } >windows.csv
    cmp <(stats-merge windows.csv) <(stats-merge "$FORMS/clang-2025.csv")
}

@test "a spreadsheet's padding and quotes, and a terminal's colours, read the same" {
    sed -E 's/([^;]+)/"\1"/g; s/$/;;/' "$FORMS/clang-2025.csv" >saved.csv
    sed 's/warning:/\x1b[1;35m&\x1b[0m/' "$FORMS/clang-2025.txt" >coloured.txt
    cmp <(stats-merge -f json saved.csv coloured.txt) <(stats-merge -f json "$FORMS"/*2025*)
}

@test "bad input gets one message, and the output file stays as it was" {
    echo kept >out
    run -2 stats-merge -o out nowhere.csv
    [ "$output" = "stats-merge: nowhere.csv: No such file or directory" ]
    sed 's/^cudaFree;1/cudaFree;many/' "$FORMS/clang-2018.csv" >cell.csv
    run -2 stats-merge -o out cell.csv
    [[ $output == "stats-merge: cell.csv:24: "*many* ]]
    head -n 4 "$FORMS/clang-2018.csv" >short.csv
    run -2 stats-merge -o out short.csv
    [[ $output == *"was the file cut short?" ]]
    echo 'int main() {}' >code.cu
    run -2 stats-merge -o out code.cu
    [[ $output == "stats-merge: code.cu: holds no porting statistics"* ]]
    [ "$(cat out)" = kept ]
}

@test "statistics cut off at any line are read or refused cleanly" {
    cat "$FORMS"/* >all
    for size in $(seq 1 131 "$(wc -c <all)"); do
        head -c "$size" all >part
        run "$SANITIZED/bin/stats-merge" --html page --json json part
        [[ $status == [02] && $output != *Sanitizer* && $output != *"runtime error"* ]]
    done
}

@test "a name in an #if may be wrong, and an error that was seen comes before what is foreseen" {
    printf '%s\n' file,line,name,kind,reason,source 'a,1,gone,unsupported,r,gone();' 'b,1,gone,unsupported,r,gone();' \
        'c,1,seen,error,r,' 'd,1,CUDA_VERSION,version,r,# if CUDA_VERSION > 9' >places.csv
    [ "$(stats-merge -f json places.csv | jq -r '.blockers[] | .name, .harm' | xargs)" = 'CUDA_VERSION wrong seen build gone build' ]
}

@test "the examples of stats-merge(1) and gpuport-places(5) run" {
    run_examples stats-merge.1
    run_examples gpuport-places.5
}
