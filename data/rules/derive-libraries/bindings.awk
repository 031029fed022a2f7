# Lists what hip-python's .pxd files declare, in the form of ../derive/declarations.awk.

function declare(name, kind) {
    print name, kind, "binding", 0, "-"
}

/^ *#/ { next }

/^cdef .*\(/ {
    match($0, /[A-Za-z0-9_]+\(/)
    name = substr($0, RSTART, RLENGTH - 1)
    list = substr($0, RSTART + RLENGTH)
    gsub(/\([^()]*\)/, "", list)
    declare(name, "function")
    print name, "takes", list ~ /^\)/ ? 0 : gsub(/,/, "", list) + 1, 0, "-"
    next
}

/^    c(type)?def / {
    in_enum = $2 == "enum"
    name = $NF
    if (match($0, /\(\*[A-Za-z0-9_]+/))
        name = substr($0, RSTART + 2, RLENGTH - 2)
    sub(/[:[].*/, "", name)
    declare(name, $1 == "cdef" && $2 !~ /^(struct|union|enum)$/ ? "define" : "type")
    next
}

in_enum && /^        [A-Za-z]/ { declare($1, "numeric_literal") }
