kreport(1)

# NAME

kreport - compare the results of nights

# SYNOPSIS

*kreport* [_option_]... [_results_.csv]...

# DESCRIPTION

Each file holds the results of one night, from *ktune*(1) or *kbench*(1), oldest
first. *kreport* lists each problem's winner in the last night, and compares it with
the winner of the night before. Problems are matched by their sizes, layout,
types, device and *cold*, and not by name. With one file it lists the winners.

A config's time is the median of its latest rows, of which undisturbed ones count
first, and then those of the *final* stage. A config that is *wrong* on any problem
wins none that night.

The column *noise* is the margin for a change. It is the sum over both nights of
the winner's spread, or of the control kernel's spread through the night if that
is larger. The spread of a config with three rows or more is that between them.
The margin is never below *--threshold*. The verdicts are:

[[ *same*
:< The change is within the noise.
|  *faster*
:  The time fell by more than the noise.
|  *slower*
:  It rose by more than the noise: a regression.
|  *broken*
:  The problem had an *ok* row, and now has only others: a regression.
|  *inconclusive*
:  A winner's row is marked *disturbed*, or over a fifth of a night's rows are; or the time rose by over 20%, and the noise is larger still.
|  *new*
:  The night before has no time for the problem.
|  *absent*
:  The last night has no row for it.
|  *failed*
:  Neither night has a time for it.

# OPTIONS

*--html* _file_
	Also write one self-contained page: the table, the first 20 failed
	candidates, and charts of speed by shape, the trend over all the nights, the
	progress of the last search, and failures. Past 2,000 problems its table
	lists only regressions. Without *gnuplot*(1), the charts are left out.

*--verdict* _text_
	Begin the page with this line. *gpuport-nightly*(7) says there whether it published.

*--csv*
	Print the table as CSV.

*--by* _column_
	Take each value of _column_ as a night, in the order of first appearance.
	A config is then always the *same* as itself.

*--threshold* _percent_
	The least change that counts (3).

There may be up to 1,000 nights. Time grows with the number of rows, and memory
with that of the largest file.

# EXIT STATUS

[[ 0
:< No regression, which includes an inconclusive comparison.
|  1
:  Some problem is *slower* or *broken*.
|  2
:  Misuse or bad input. No page is written.

# EXAMPLES

```
printf 'm,n,k,status,time_ms,spread\\n512,512,512,ok,2.0,0.01\\n' >old.csv
printf 'm,n,k,status,time_ms,spread\\n512,512,512,ok,2.4,0.01\\n' >new.csv
kreport --html report.html old.csv new.csv || echo "exit status $?"
```

# SEE ALSO

*ktune*(1), *gpuport-tune*(1), *gpuport-nightly*(7)
