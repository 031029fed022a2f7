# Lists the headers, macros and classes of CUB or hipCUB, in the form of
# ../derive/declarations.awk. A class is one that is declared at the left margin.

FNR == 1 {
    header = FILENAME
    sub(/.*\/(hip)?cub\//, "", header)
    space = FILENAME ~ /\.cuh$/ ? "cub" : "hipcub"
    is_public = header !~ /(detail|agent|dispatch|specializations)\//
    if (is_public && header !~ /^backend/)
        print space "/" header, "include", "-", 0, "cub"
}

is_public && /^[ \t]*#[ \t]*define[ \t]/ {
    sub(/^[ \t]*#[ \t]*define[ \t]+/, "")
    match($0, /^[A-Za-z0-9_]+/)
    print substr($0, 1, RLENGTH), "define", "-", 0, "cub"
}

# hipCUB also makes classes by aliases, so any mention counts there.
is_public && (space == "hipcub" || /^(class|struct) /) && !/^ *(\*|\/[*\/])/ {
    if (match($0, /(class|struct|using) (Block|Warp|Device|Grid)[A-Z][A-Za-z0-9]*/)) {
        name = substr($0, RSTART, RLENGTH)
        sub(/.* /, "", name)
        print space "::" name, "type", "-", 0, "cub"
    }
}
