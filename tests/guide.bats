#!/usr/bin/env bats

load helpers

@test "gpuport(7) leads from a project and a log to a port and published trees" {
    run -0 run_examples gpuport.7
    [[ $output == *"3 of 3 compile"* || $output == *"2 of 2 compile"* ]]
    [ -s heat-hip/.gpuport/report.html ]
    mlgo-query --check heuristics/default.mlgo
    [[ $output == *heuristics/default.mlgo* ]]
}
