# awk -v make=clblast_c.h|clblast.h|exports.c|callers.c -f interface.awk enums.txt routines.txt [TEMPLATE]
#
# Prints a header, from a template whose lines @ENUMS@ and @ROUTINES@ it replaces, or the exported
# functions. Those of the C++ interface are C functions under the names that the Itanium C++ ABI
# gives them, so the library needs no C++ compiler or runtime. callers.c is for the benchmark: it
# makes each call of the C interface from a struct clblast_call.

BEGIN {
    define("S", "GP_F32", "S", "float", "float", "f", "f")
    define("D", "GP_F64", "D", "double", "double", "d", "d")
    define("C", "GP_C32", "Sc", "cl_float2", "float", "St7complexIfE", "f")
    define("Z", "GP_C64", "Dz", "cl_double2", "double", "St7complexIdE", "d")
    define("H", "GP_F16", "H", "cl_half", "cl_half", "t", "t")
    count = split("layout Layout side Side triangle Triangle a_transpose Transpose b_transpose " \
        "Transpose diagonal Diagonal kernel_mode KernelMode", words)
    for (i = 1; i < count; i += 2)
        enum_of[words[i]] = words[i + 1]
    part_name["o"] = "offset"; part_name["O"] = "offsets"; part_name["i"] = "inc"
    part_name["l"] = "ld"; part_name["s"] = "stride"
    field_of["cos"] = field_of["alpha"] = field_of["alphas"] = "alpha"
    field_of["sin"] = field_of["beta"] = field_of["betas"] = "beta"
    if (make == "exports.c")
        print "#include \"clblast/call.h\""
    if (make == "callers.c")
        print "#include \"callers.h\""
}

function define(letter, dtype, prefix, c, c_real, mangled, mangled_real) {
    dtype_of[letter] = dtype; prefix_of[letter] = prefix
    c_of[letter] = c; c_real_of[letter] = c_real
    mangled_of[letter] = mangled; mangled_real_of[letter] = mangled_real
}

# ---- Parameters. In the types, T is the routine's scalar and U its real scalar.

function add(name, c, cxx, mangled, field) {
    parameters++
    names[parameters] = name; c_types[parameters] = c; cxx_types[parameters] = cxx
    mangled_types[parameters] = mangled
    field_names[parameters] = substr(field, 2, index(field, " ") - 2)
    if (field != "")
        fields = fields ", " field
}

function add_size(name, field) {
    add(name, "const size_t", "const size_t", "m", field == "" ? "" : field " = " name)
}

function add_operand(word,    parts, slot, qualifier, i, part, name) {
    split(word, parts, ":")
    slot = ".operands[" (parts[2] + 0) "]."
    qualifier = parts[2] ~ /!/ ? "" : "const "
    name = parts[1] "_buffer"
    add(name, qualifier "cl_mem", qualifier "cl_mem", "P7_cl_mem", slot "buffer = " name)
    for (i = 1; i <= length(parts[3]); i++) {
        part = part_name[substr(parts[3], i, 1)]
        name = parts[1] "_" part
        if (part == "offsets")
            add(name, "const size_t *", "const size_t *", "PKm", slot "offsets = " name)
        else
            add_size(name, slot (part == "inc" ? "ld" : part))
    }
}

function add_scalar(word,    name, type) {
    name = word
    type = sub(/^real_/, "", name) ? "U" : "T"
    has_scalar[type] = 1
    if (name == "alphas" || name == "betas")
        add(name, "const T *", "const T *", "PKT_", "." field_of[name] " = " name ", .is_listed_" field_of[name] " = 1")
    else
        add(name, "const " type, "const " type, type, "." field_of[name] " = &" name \
            (type == "U" ? ", .is_real_" name " = 1" : ""))
}

function read_parameters(    i, word) {
    parameters = has_scalar["T"] = has_scalar["U"] = 0
    fields = $0 ~ /batch_count/ ? "" : ", .batch_count = 1"
    for (i = 5; i <= NF; i++) {
        word = $i
        if (word in enum_of)
            add(word, "const CLBlast" enum_of[word], "const " enum_of[word],
                "NS_" length(enum_of[word]) enum_of[word] "E", "." word " = " word)
        else if (word ~ /:/)
            add_operand(word)
        else if (word in field_of || word ~ /^real_/)
            add_scalar(word)
        else if (word !~ /^temp_/)
            add_size(word, word ~ /_(offset|ld)$/ ? "" : "." word)
    }
    add("queue", "cl_command_queue *", "cl_command_queue *", "PP17_cl_command_queue", ".queue = queue")
    if ($NF == "temp_size")
        add($NF, "size_t *", "size_t &", "Rm", ".temp_size = temp_size")
    else
        add("event", "cl_event *", "cl_event *", "PP9_cl_event", ".event = event")
    if ($NF == "temp_buffer")
        add($NF, "cl_mem", "cl_mem", "P7_cl_mem", "")
}

function c_parameters(scalar, real,    i, type, list) {
    for (i = 1; i <= parameters; i++) {
        type = c_types[i]
        if (type ~ /^const T( |$)/)
            sub(/T/, scalar, type)
        else if (type == "const U")
            type = "const " real
        list = list (i > 1 ? "," : "") "\n    " type (type ~ /\*$/ ? "" : " ") names[i]
    }
    return list
}

function c_name(letter,    name) {
    name = $2
    sub(/\?/, letter, name)
    sub(/#/, prefix_of[letter], name)
    return "CLBlast" name
}

# A routine whose scalars are all real takes the real type as its one template argument.
function cxx_declaration(    i, type, list) {
    for (i = 1; i <= parameters; i++) {
        type = has_scalar["T"] || cxx_types[i] != "const U" ? cxx_types[i] : "const T"
        list = list (i > 1 ? "," : "") "\n    " type (type ~ /[*&]$/ ? "" : " ") names[i] \
            (names[i] == "event" || names[i] == "temp_buffer" ? " = nullptr" : "")
    }
    return "template <typename T" (has_scalar["T"] && has_scalar["U"] ? ", typename U" : "") \
        ">\nStatusCode " $1 "(" list ");\n"
}

# ---- Mangling. A type that was spelt out before is referred to by its number.

function remember(type) {
    seen[type] = "S" (candidates ? substr("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ", candidates, 1) : "") "_"
    candidates++
}

function mangle(type,    text) {
    if (length(type) == 1)
        return type
    if (type in seen)
        return seen[type]
    text = type ~ /^[PKR]/ ? substr(type, 1, 1) mangle(substr(type, 2)) : type
    if (type ~ /^St7complex/)
        remember("St7complex")
    remember(type)
    return text
}

function cxx_name(letter,    name, i, type) {
    split("", seen)
    candidates = 0
    remember("clblast")
    remember($1)
    name = "_ZN7clblast" length($1) $1 "I"
    if (has_scalar["T"] || !has_scalar["U"])
        name = name mangle(mangled_of[letter])
    name = name (has_scalar["U"] ? mangled_real_of[letter] : "") "EE" mangle("NS_10StatusCodeE")
    for (i = 1; i <= parameters; i++) {
        type = mangled_types[i]
        name = name mangle(type == "U" && has_scalar["T"] ? "T0_" : type ~ /^[TU]$/ ? "T_" : type)
    }
    return name
}

# std::complex is passed as a struct of two numbers is.
function print_function(name, letter, scalar) {
    printf "\nCLBLAST_EXPORTED CLBlastStatusCode %s(%s)\n{\n", name, c_parameters(scalar, c_real_of[letter])
    printf "    return clblast_serve(&(struct clblast_call){GP_%s, %s%s});\n}\n", $3, dtype_of[letter], fields
}

function print_caller(name, letter,    i, list, type) {
    for (i = 1; i <= parameters; i++) {
        type = c_types[i] == "const T" ? c_of[letter] : c_types[i] == "const U" ? c_real_of[letter] : ""
        list = list (i > 1 ? ", " : "") (type ? "*(const " type " *)" : "") "call->" field_names[i]
    }
    printf "static int call_%s(void (*function)(void), const struct clblast_call *call)\n", name
    printf "{\n    return ((__typeof__(%s) *)function)(%s);\n}\n", name, list
    callers = callers sprintf("    {\"%s\", GP_%s, %s, %d, %d, call_%s},\n", name, $3, dtype_of[letter],
        $0 ~ /batch_count/, $0 ~ /alphas/, name)
}

END {
    if (make == "callers.c")
        printf "const struct caller callers[] = {\n%s    {0},\n};\n", callers
}

# ---- The inputs

FILENAME ~ /\.txt$/ && /^(#|$)/ { next }

FILENAME ~ /enums\.txt$/ {
    if (!($1 in constants))
        enums[++enum_count] = $1
    for (i = 3; i <= NF; i++) {
        sub(/=/, " = ", $i)
        constants[$1] = constants[$1] "    " (make == "clblast.h" ? "k" : "CLBlast" ($2 == "-" ? "" : $2)) $i ",\n"
    }
    next
}

FILENAME ~ /routines\.txt$/ {
    read_parameters()
    if (make == "clblast.h" && $1 != "-")
        routines = routines cxx_declaration() "\n"
    for (l = 1; l <= length($4); l++) {
        letter = substr($4, l, 1)
        if (make == "clblast_c.h")
            routines = routines "CLBlastStatusCode " c_name(letter) "(" c_parameters(c_of[letter], c_real_of[letter]) ");\n\n"
        if (make == "callers.c" && $NF !~ /^temp_/)
            print_caller(c_name(letter), letter)
        if (make == "exports.c")
            print_function(c_name(letter), letter, c_of[letter])
        if (make == "exports.c" && $1 != "-")
            print_function(cxx_name(letter), letter, letter ~ /[CZ]/ ? "struct complex_" c_real_of[letter] : c_of[letter])
    }
    next
}

$0 == "@ENUMS@" {
    for (i = 1; i <= enum_count; i++)
        if (make == "clblast.h")
            printf "enum class %s {\n%s};\n\n", enums[i], constants[enums[i]]
        else
            printf "typedef enum CLBlast%s_ {\n%s} CLBlast%s;\n\n", enums[i], constants[enums[i]], enums[i]
    next
}

$0 == "@ROUTINES@" { printf "%s", routines; next }

{ print }
