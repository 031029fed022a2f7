# Lists what C headers declare, one line each: NAME KIND GROUP DEPRECATED FILE.
# KIND is function, type, numeric_literal, define or word (any other identifier).
# A line of KIND "takes" follows each function, with its number of parameters for GROUP.
# GROUP is the Doxygen group that is open at that place.

function declare(name, kind) {
    print name, kind, group, (deprecated && kind == "function") + 0, file
}

function without_comments(line,    out, at) {
    for (out = ""; line != "";) {
        if (in_comment) {
            if (!(at = index(line, "*/")))
                break
            line = substr(line, at + 2)
            in_comment = 0
        } else if (!match(line, /\/[*\/]|"([^"\\]|\\.)*"/)) {
            return out line
        } else {
            out = out substr(line, 1, RSTART - 1) " "
            if (substr(line, RSTART, 2) == "//")
                break
            in_comment = substr(line, RSTART, 2) == "/*"
            line = substr(line, RSTART + RLENGTH)
        }
    }
    return out
}

# Decides about the identifier before `token`.
function classify(token) {
    if (before ~ /^(struct|union|enum|class)$/ && token != "(")
        declare(last, "type")
    else if (scope[depth] == "enum" && before ~ /^[{,]$/)
        declare(last, "numeric_literal")
    else if (scope[depth] == "open" && in_typedef && (parens ? token == ")" && !lists : token ~ /^[;,]$/))
        declare(last, "type")
    else if (scope[depth] == "open" && token == "(" && !parens && !in_typedef)
        declare(callee = last, "function")
    else
        declare(last, "word")
}

function count_parameters(token) {
    if (token == "(" && !parens)
        commas = 0
    if (parens != 1 || callee == "")
        return
    commas += token == ","
    if (token == "=" || token == "__dparm")
        print callee, "takes", commas, 0, file
    if (token == ")") {
        print callee, "takes", last == "(" || last == "void" ? 0 : commas + 1, 0, file
        callee = ""
    }
}

function take(token) {
    if (token == "__device_builtin__")
        return
    if (last ~ /^[A-Za-z_]/)
        classify(token)
    count_parameters(token)
    if (token ~ /DEPRECATED/ && token !~ /^DEPRECATED_CUDA_/) # hipSPARSE's hold only on NVIDIA
        deprecated = 1
    if (token == "typedef" && scope[depth] == "open")
        in_typedef = 1
    if (token == "enum" || token == "namespace")
        opening = token == "enum" ? "enum" : "open"
    if (token == "(")
        opening = ""
    parens += (token == "(") - (token == ")")
    if (token == ")" && !parens)
        lists++
    if (token == "{")
        scope[++depth] = last == "extern" ? "open" : opening
    if (token == "}" && depth)
        depth--
    if (token ~ /^[;{}]$/) {
        opening = callee = ""
        parens = lists = deprecated = 0
    }
    if (token == ";" && scope[depth] == "open")
        in_typedef = 0
    before = last
    last = token
}

FNR == 1 {
    file = FILENAME
    sub(/.*\//, "", file)
    group = "-"
    scope[depth = 0] = "open"
    in_comment = in_typedef = continued = parens = deprecated = 0
    last = before = ""
}

match($0, /\\defgroup +[A-Z0-9_]+/) { group = substr($0, RSTART + 10, RLENGTH - 10) }

{
    sub(/\r$/, "")
    line = without_comments($0)
    if (continued || line ~ /^[ \t]*#/) {
        if (!continued && sub(/^[ \t]*#[ \t]*define[ \t]+/, "", line) && match(line, /^[A-Za-z0-9_]+/))
            declare(substr(line, 1, RLENGTH), "define")
        # The driver's functions are macros for their versions, which users also name.
        if (match(line, /cu[A-Z][A-Za-z0-9]*_v[0-9]/))
            declare(substr(line, RSTART, RLENGTH), "function")
        continued = $0 ~ /\\$/
        next
    }
    while (match(line, /[A-Za-z0-9_]+|[^ \t]/)) {
        token = substr(line, RSTART, RLENGTH)
        line = substr(line, RSTART + RLENGTH)
        take(token)
    }
}
