# Pairs CUDA's names with HIP's, and prints one line of a table for each: LIBRARY,ROW.
# Input lines are "cuda VERSION", "hip VERSION" (each oldest first) or "clang VERSION", followed
# by a line of declarations.awk, and the lines of spellings.txt.

# Two names are twins if they are spelled alike but for prefix, case, underscores and synonyms.
function plain(name,    key, i) {
    if (name in plain_of)
        return plain_of[name]
    key = name
    sub(/^(HIP|hip)/, "", key)
    gsub(/_/, "", key)
    key = tolower(key)
    for (i = 1; i <= synonyms; i++)
        sub(synonym[i], meaning[i], key)
    return plain_of[name] = key
}

function library_of(name, file) {
    if (name ~ private)
        return ""
    if (file == "cuComplex.h")
        return name ~ /^(make_)?cu[A-Z]/ ? "complex" : ""
    if (file == "nvrtc.h")
        return name ~ /^(_?nvrtc|NVRTC_)/ ? "rtc" : ""
    if (file ~ /^(cuda_(fp|bf|pipeline)|sm_|device_(atomic|double|fp|functions)|math_functions)/)
        return "device"
    if (name !~ /^((make_)?cuda[A-Zl]|cu[A-Z]|CU[a-zA-Z_]|CIG_|NVCL_|cl_(context|event)_flags)/)
        return ""
    return file ~ /^cuda([A-Z].*)?\.h$/ ? "driver" : "runtime"
}

function is_declared(name) {
    return name in built_in || name in first && first[name] <= version && version <= latest[name]
}

function has_same_arity(name, target,    count) {
    for (count = 0; count < 32; count++)
        if ((name, count) in takes && (target, count) in takes)
            return 1
    return !(name in has_arity) || !(target in has_arity)
}

# Like is paired with like, so that the type cudaFoo_t never becomes the function hipFoo.
function fits(name, target) {
    if (!is_declared(target))
        return 0
    if (kind[name] ~ /define|numeric/)
        return hip_kind[target] ~ /define|numeric/ || hip_kind[target] == "type" && name ~ /^cuda/
    return hip_kind[target] == "define" || hip_kind[target] == kind[name] && has_same_arity(name, target)
}

# Of several twins, the last one in the letter case of `spelled`.
function twin(name, spelled,    count, all, i, best) {
    if (fits(name, spelled))
        return spelled
    count = spelled ~ /^(hip|HIP)/ ? split(twins[plain(spelled)], all, " ") : 0
    for (i = 1; i <= count; i++)
        if (fits(name, all[i]) && (best == "" || (all[i] ~ /^HIP/) == (spelled ~ /^HIP/)))
            best = all[i]
    return best
}

function type_twin(name, spelled,    found) {
    # The driver's handles have no suffix, and HIP's have one.
    if (name ~ /^CU[a-z]/ && (found = twin(name, spelled "_t")) || (found = twin(name, spelled)))
        return found
    # A tag or a versioned type stands for the plain type.
    sub(/(_enum|_union|_t|V2)?(_v[0-9])?(_st)?$/, "", spelled)
    return (found = twin(name, spelled)) ? found : twin(name, spelled "_t")
}

function respell(name, stem,    i, spelled, found) {
    for (i = 1; i <= rules; i++) {
        spelled = stem
        if (sub(pattern[i], replacement[i], spelled))
            if (found = kind[name] == "type" ? type_twin(name, spelled) : twin(name, spelled))
                return found
    }
}

function target_of(name,    i, count, all, spelled, found) {
    count = split(exceptions[name], all, " ")
    for (i = 1; i <= count; i++)
        if (all[i] == "-" || is_declared(all[i]))
            return all[i] == "-" ? "" : all[i]
    if (found = respell(name, name))
        return found
    spelled = name
    if (kind[name] == "numeric_literal" && sub(ending, "", spelled) && (found = respell(name, spelled)))
        return found
    spelled = name
    if (sub(/_[vV][12]$/, "", spelled) && spelled in kind && (found = target_of(spelled)))
        return has_same_arity(name, found) ? found : ""
    return library[name] == "device" && is_declared(name) && hip_kind[name] != "word" && name !~ directed ? name : ""
}

function type_of(name,    key) {
    if (library[name] == "device")
        return kind[name] == "function" ? "device_function" : kind[name] == "type" ? "device_type" : kind[name]
    if (kind[name] != "function")
        return kind[name]
    key = group[name]
    gsub(/^CUDA(RT)?_+|_DEPRECATED$/, "", key)
    return library[name] == "complex" ? "complex" : key in category ? category[key] : "library"
}

function print_row(name, target, since, until) {
    if (target != name || since until != "")
        print library[name], name, target, since, until, type_of(name), deprecated[name],
              last[name] == cuda_newest ? "" : cuda_after[last[name]], hip_deprecated[target]
}

# One row for each run of HIP's versions with the same target. An older version may spell the
# newest one's target otherwise; any other twin that it has would do something else.
function print_rows(name,    newest, now, target, since) {
    version = hip_count
    newest = target_of(name)
    for (version = 1; version <= hip_count && newest != ""; version++) {
        now = target_of(name)
        if (now !~ /JIT/ && plain(now) != plain(newest))
            now = ""
        if (now == target)
            continue
        if (target != "")
            print_row(name, target, since, hip_version[version])
        target = now
        since = version > 1 ? hip_version[version] : ""
    }
    print_row(name, target, since, "")
}

BEGIN { OFS = "," }

$1 == "private" { private = private (private ? "|" : "") $2 }
$1 == "rule" { pattern[++rules] = $2; replacement[rules] = $3 }
$1 == "name" { for (i = 3; i <= NF; i++) exceptions[$i] = exceptions[$i] " " $2 }
$1 == "synonym" { synonym[++synonyms] = $2; meaning[synonyms] = $3 }
$1 == "shorten" { ending = $2 }
$1 == "directed" { directed = $2 }
$1 == "group" { for (i = 3; i <= NF; i++) category[$i] = $2 }

$4 == "takes" && $1 ~ /^(cuda|hip)$/ {
    takes[$3, $5]
    has_arity[$3]
    next
}

$1 == "cuda" && $4 != "word" && (owner = library_of($3, $7)) {
    if ($2 != cuda_newest) {
        cuda_after[cuda_newest] = $2
        cuda_oldest = cuda_oldest ? cuda_oldest : $2
        cuda_newest = $2
    }
    # A function is often a macro too, which chooses its version.
    if (!($3 in kind) || kind[$3] == "define" && $4 != "define" || group[$3] ~ /^-$|HIGHLEVEL/ && $4 == kind[$3]) {
        kind[$3] = $4
        group[$3] = $5
    }
    if (!($3 in library) || $3 ~ /^CU[a-z]/ && owner == "driver")
        library[$3] = owner
    if (($6 || $5 ~ /DEPRECATED/ && $4 == "function") && !deprecated[$3] && $5 !~ /HIGHLEVEL/)
        deprecated[$3] = $2 == cuda_oldest ? "yes" : $2
    last[$3] = $2
}

$1 == "hip" {
    if ($2 != hip_version[hip_count])
        hip_version[++hip_count] = $2
    if (!($3 in hip_kind) && $3 ~ /^(hip|HIP)/)
        twins[plain($3)] = twins[plain($3)] " " $3
    if (!($3 in hip_kind) || hip_kind[$3] ~ /word|define/ && $4 != "word")
        hip_kind[$3] = $4
    if ($4 == "function" && latest[$3] != hip_count)
        hip_deprecated[$3] = !$6 ? "" : hip_deprecated[$3] ? hip_deprecated[$3] : hip_count > 1 ? $2 : "yes"
    if (!($3 in first))
        first[$3] = hip_count
    latest[$3] = hip_count
}

$1 == "clang" && $4 ~ /function|define/ {
    built_in[$3]
    hip_kind[$3] = "function"
}

END {
    for (name in kind)
        print_rows(name)
}
