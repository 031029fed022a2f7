# Pairs the names of CUDA's libraries with ROCm's, and prints LIBRARY,ROW for each.
# It reads spellings.txt and arguments.txt, then lines of "cuda VERSION" or "rocm VERSION"
# (each oldest first) followed by a declaration. A target counts only where ROCm declares it.

function plain(name) {
    sub(/_(t|st|enum)$/, "", name)
    gsub(/_/, "", name)
    return tolower(name)
}

function prefixed(name, side) {
    if (name ~ /^_*(cub[\/:]|CUB_|Cub)/)
        sub(/cub/, "hipcub", name) || sub(/CUB/, "HIPCUB", name) || sub(/Cub/, "Hipcub", name)
    else if (side == "roc")
        sub(/^(cudnn|CUDNN)/, "miopen", name) || sub(/^(cu|CU)/, "roc", name)
    else
        sub(/cu/, "hip", name) || sub(/CU/, "HIP", name)
    return name
}

# Bindings leave out macros and device code, so a name is gone only if they had it before.
function is_declared(name) {
    if (!(name in first) || first[name] > version)
        return 0
    return name in last_bound ? version <= last_bound[name] || last_bound[name] == rocm_count \
                              : version <= latest[name] || latest[name] == last_headers
}

function is_alike(name, target) {
    if (kind[name] == "define" && name ~ /^cu[a-z]+[A-Z]/)
        return 1
    if (kind[name] ~ /define|numeric/)
        return rocm_kind[target] ~ /define|numeric/
    return rocm_kind[target] == kind[name] || rocm_kind[target] == "define" ||
           kind[name] == "type" && rocm_kind[target] == "word"
}

# Of the names that are spelled alike, a typedef is better than a tag.
function rank(name) {
    return name ~ /^_|_$|_st$/ ? 0 : name ~ /_t$/ ? 2 : 1
}

function twin(name, spelled,    count, all, i, best) {
    if (is_declared(spelled) && is_alike(name, spelled))
        return spelled
    count = split(twins[plain(spelled)], all, " ")
    for (i = 1; i <= count; i++)
        if (is_declared(all[i]) && is_alike(name, all[i]) && (best == "" || rank(all[i]) > rank(best)))
            best = all[i]
    return best
}

# A rule is a list of patterns and replacements, of which the first must match.
function respell(name, rule,    count, words, i) {
    count = split(rule, words, " ")
    if (name !~ words[1])
        return ""
    for (i = 1; i < count; i += 2)
        sub(words[i], words[i + 1] == "-" ? "" : words[i + 1], name)
    return name
}

function target_of(name, side,    i, spelled, found) {
    if (side == "hip" && library[name] == "dnn")
        return ""
    for (i = 1; i <= rules; i++) {
        if (rule_side[i] !~ side || (spelled = respell(name, rule[i])) == "")
            continue
        if (spelled == "none")
            return ""
        if (found = twin(name, spelled ~ /^_*(cu|CU|Cu)/ ? prefixed(spelled, side) : spelled))
            return found
    }
    return twin(name, prefixed(name, side))
}

# "1-3 X 5" is "$1, $2, $3, X, $5".
function expand(template,    count, words, i, ends, n, out) {
    count = split(template, words, " ")
    for (i = 1; i <= count; i++) {
        if (words[i] ~ /^[1-9][0-9]*(-[0-9]+)?$/) {
            split(words[i] "-" words[i], ends, "-")
            for (n = ends[1] + 0; n <= ends[2] + 0; n++)
                out = out ", $" n
        } else {
            out = out ", " words[i]
        }
    }
    gsub(/~/, " ", out)
    sub(/, ;,/, ";", out)
    return substr(out, 3)
}

# The new arguments, or "" if they stay. Where they differ and no template says how, a list of the
# target's own length makes hipify warn of each call.
function arguments_of(name, target, side,    i, count, list, wanted) {
    for (i = 1; i <= templates && target != ""; i++) {
        count = split(template[i], list, ",")
        if (template_side[i] == side && name ~ template_pattern[i] && (target, count) in takes)
            return template[i]
    }
    for (count = 0; count < 40; count++) {
        if ((name, count) in takes && (target, count) in takes)
            return ""
        if ((target, count) in takes)
            wanted = count
    }
    return name in has_arity && wanted ? expand("1-" wanted) : ""
}

function header_for(arguments) {
    return arguments ~ /gpuport_size_into/ ? "gpuport/sizes.h" : ""
}

function note_of(name, target,    i) {
    for (i = 1; i <= notes; i++)
        if (name ~ note_pattern[i] && (target != "") == note_is_for_ported[i])
            return note[i]
}

function quoted(text) {
    return text ~ /,/ ? "\"" text "\"" : text
}

function type_of(name) {
    if (kind[name] != "function")
        return kind[name]
    return name ~ /^(curand(_|[0-9]*$)|skipahead|curandMake)/ ? "device_library" : "library"
}

function print_row(name, target, since, until,    arguments) {
    arguments = arguments_of(name, target, "hip")
    sub(/^hipcub::/, "", target)
    print library[name], name, target, since, until, roc, roc_since, type_of(name),
          deprecated[name], last[name] == newest[library[name]] ? "" : "yes", rocm_deprecated[target],
          quoted(arguments), quoted(roc_arguments), header_for(arguments),
          header_for(roc_arguments), quoted(note_of(name, target roc))
}

function choose_roc(name) {
    version = rocm_count
    roc = library[name] ~ /^(blas|rand|sparse|solver|dnn)$/ ? target_of(name, "roc") : ""
    roc_arguments = arguments_of(name, roc, "roc")
    roc_since = roc != "" && first[roc] > 1 ? rocm_version[first[roc]] : ""
}

# One row for each run of ROCm's versions with the same target.
function print_rows(name,    now, target, since, printed) {
    choose_roc(name)
    for (version = 1; version <= rocm_count; version++) {
        if ((now = target_of(name, "hip")) == target)
            continue
        if (target != "")
            print_row(name, target, since, rocm_version[version])
        printed += target != ""
        target = now
        since = version > 1 && now != "" ? rocm_version[version] : ""
    }
    if (target != "" || !printed)
        print_row(name, target, since, "")
}

function rest_of_line(from,    i, out) {
    for (i = from; i <= NF; i++)
        out = out (i > from ? " " : "") $i
    return out
}

function library_of(name, file,    i) {
    for (i = 1; i <= libraries && name !~ private; i++)
        if (file ~ library_files[i] && name ~ library_names[i])
            return library_name[i]
}

BEGIN { OFS = "," }

$1 == "library" { library_name[++libraries] = $2; library_files[libraries] = $3; library_names[libraries] = $4 }
$1 == "private" { private = private (private ? "|" : "") $2 }
$1 == "rule" { rule_side[++rules] = $2; rule[rules] = rest_of_line(3) }
$1 == "remedy" || $1 == "caution" {
    note_pattern[++notes] = $2
    note[notes] = rest_of_line(3)
    note_is_for_ported[notes] = $1 == "caution"
}
$1 == "arguments" {
    template_side[++templates] = $2
    template_pattern[templates] = "^" $3 "$"
    template[templates] = expand(rest_of_line(4))
}

# The first cuBLAS had the same names with no handle; they mean what cublas_v2.h makes of them.
$4 == "takes" && $1 ~ /^(cuda|rocm)$/ {
    if ($7 != "cublas.h") {
        takes[$3, $5]
        has_arity[$3]
    }
    next
}

# Functions with bodies and array types look like mere words.
$1 == "cuda" && $4 == "word" && $3 ~ /^curand(_poisson4?|DirectionVectors(32|64)_t)$/ {
    $4 = $3 ~ /_t$/ ? "type" : "function"
}

$1 == "cuda" && $4 != "word" && (owner = library_of($3, $7)) {
    newest[owner] = $2
    if (!($3 in kind) || kind[$3] == "define")
        kind[$3] = $4 == "define" && $3 ~ /^cublas[A-Z][a-z]/ ? "function" : $4
    if ($6 && !deprecated[$3])
        deprecated[$3] = "yes"
    library[$3] = owner
    last[$3] = $2
}

$1 == "rocm" && $3 ~ /^_*(hip|HIP|Hip|roc|ROC|miopen|MIOPEN|nccl|NCCL|CUB_|BEGIN_|END_|skipahead|mtgp32|bsr|csr|prune)/ {
    if ($2 != rocm_version[rocm_count])
        rocm_version[++rocm_count] = $2
    if (!($3 in first)) {
        first[$3] = rocm_count
        twins[plain($3)] = twins[plain($3)] " " $3
    }
    if (!($3 in rocm_kind) || rocm_kind[$3] ~ /word|define/ && $4 != "word")
        rocm_kind[$3] = $4
    if ($5 == "binding") {
        last_bound[$3] = rocm_count
        next
    }
    # A later release may take a deprecation back.
    if ($4 == "function" && !$6 && latest[$3] != rocm_count)
        rocm_deprecated[$3] = ""
    if ($4 == "function" && $6 && !rocm_deprecated[$3])
        rocm_deprecated[$3] = rocm_count > 1 ? $2 : "yes"
    latest[$3] = last_headers = rocm_count
}

END {
    for (name in kind)
        print_rows(name)
}
