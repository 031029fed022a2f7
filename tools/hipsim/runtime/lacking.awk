# From the porting rules, prints C that defines each function of ROCm to stop the program with its
# name. The definitions are weak, so those that the runtime has take their place.
BEGIN {
    FS = ","
    print "void hipsim_lacks(const char *name, const void *site);"
    print "#define LACKS(name) __attribute__((weak)) void name(void) { hipsim_lacks(#name, 0); }"
}
!/,(define|numeric_literal|type|include|device_[a-z]*),/ {
    for (i = 2; i <= NF; i++)
        if ($i ~ /^(hip|roc|miopen|nccl)[A-Za-z0-9_]+$/ && !seen[$i]++)
            print "LACKS(" $i ")"
}
