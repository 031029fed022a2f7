# Bash completion for gpuport's tools. Each tool's options come from its own --help.
# shellcheck shell=bash
_gpuport() {
    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD - 1]} choices=
    [[ $word == = ]] && word= || [[ $before != = ]] || before=${COMP_WORDS[COMP_CWORD - 2]}
    case $before in
    --device) choices='gpu cpu' ;;
    dtype | out_dtype) choices='f32 f64 f16 bf16 tf32 c32 c64 qasymm8' ;;
    order) choices='row col' ;;
    trans_a | trans_b) choices='N T C' ;;
    heuristic) choices=$(echo gemm-type gemm-config-{native,reshaped-only-rhs,reshaped}) ;;
    *) [[ $word != -* ]] || choices=$("$1" --help 2>/dev/null | grep -oE -- '--[a-z][a-z0-9-]*') ;;
    esac
    [[ $word != -* ]] || choices+=' --help --version'
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word" | sort -u)
}
complete -o default -F _gpuport @PROGRAMS@
