stats-merge(1)

# NAME

stats-merge - add up porting statistics into one report

# SYNOPSIS

*stats-merge* [*--format* _format_] [*-o* _file_] [*--*_format_ _file_]... [_file_]...

# DESCRIPTION

*stats-merge* reads any mix of these, told apart by content:

- the statistics of *hipify*(1) and of hipify-clang, of 2018 or 2025, as text or CSV;
- the statistics of hipify-perl;
- the warnings of all three, as they stand among the statistics in a log;
- tables of *gpuport-places*(5);
- tables with the columns *fact* and *value*, for the head of the report: *project*,
  *switch*, *target*, *rocm*, *gpu*, *changes*, *build* and *test*.

Totals in the input are ignored and computed anew. The order of the inputs does
not change the result. A source file that is given twice counts once; if its two
sets of figures differ, the one that ports more counts, with a warning. A file
that could not be ported counts as processed, and adds to no other figure.

The short type names of 2018 become those of 2025. hipify-perl counts by HIP name,
so the CUDA names that share one are counted together, as "_a_ or _b_".

Names are ranked by their harm, then with what was seen to fail before what is only
foreseen, and then by the files affected:

[[ *harm*
:[ *Kinds of places*
|  *wrong*
:  the port may compute something else: *lanes*, *arch*, *review*, a name that an *#if* tests, and any kind not known
|  *build*
:  it stops the build: names that are not ported, errors, conflicts
|  *slow*
:  it is ported at some cost: *speed*, *compat*
|  *advice*
:  it is ported, with a remark: *deprecated*, *pytorch*

A file "to look at" has a place of the first two, and counts once, under its worst.

# OPTIONS

*-f*, *--format* _format_
	What to print; *text* by default.

*-o*, *--output* _file_
	Replace _file_ with it instead.

*--*_format_ _file_
	Write _format_ to _file_, as in *--html report.html*. Several may be given.

# FORMATS

*text*, *csv*
	Each file and the totals, as hipify-clang prints them. Both can be read again.

*table*
	A CSV row for each file: *file*, *converted*, *unconverted*, *replaced_bytes*,
	*total_bytes*, *changed_lines*, *total_lines*, *seconds*, *warnings*,
	*conversion_percent*, *places* and *failed*.

*places*
	A row of *gpuport-places*(5) for each place, in the order of the page.

*summary*
	The totals, and the first five names of each harm.

*html*
	One page, with no script and nothing to load: the facts, the counts, and the
	ranked names. Each opens to its lines, reason and remedy. An error in a header
	counts for each file that it stops.

*json*
	An object with *version* (1), *facts*, *total*, *files*, *blockers* and *checks*. A file has the
	table's figures, and *converted_refs* and *unconverted_refs*, each with *by_type*,
	*by_api* and *by_name*. A blocker has *name*, *harm*, *advice* (it needs no person),
	*references*, *files* and *places*. A check has *unit*, *status* and *name*.

Names and source lines stay text in every format. The page and the JSON leave out
bytes that are not UTF-8.

# EXIT STATUS

*0* if done. *2* for misuse, or an input that is missing, malformed, cut short or
larger than 1 GiB; nothing is written then.

# EXAMPLES

```
echo 'void a(void *p) { cudaFree(p); }' >a.cu
echo 'void b() { cudaDeviceReset(); }' >b.cu
hipify --no-output --o-stats=a.csv a.cu
hipify --no-output --print-stats b.cu 2>b.log
stats-merge --html report.html --summary - a.csv b.log |
    grep 'in 2 of 2 source files'
```

# SEE ALSO

*gpuport-port*(1), *hipify*(1), *gpuport-places*(5)
