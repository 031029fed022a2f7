gpuport-tune(1)

# NAME

gpuport-tune - tune a list of shapes, and write heuristics and a report

# SYNOPSIS

*gpuport-tune* [_option_]... [_shapes_.csv]... [_key_=_value_]... _out_

# DESCRIPTION

*gpuport-tune* searches with *ktune*(1), prints the winners with *kreport*(1), trains
trees with *mlgo-train*(1), and has *kbench*(1) verify and time the trees' pick for
every shape. The shapes are tables of problems (*gpuport-tables*(5); *-* is standard
input), or _key_=_value_ words. It writes these files in the folder _out_:

[[ _results.csv_
:< Every measurement. A second run resumes from it, and may add other shapes or types.
|  _heuristics.mlgo_
:  The trees. It is replaced only if every pick verifies.
|  _picks.csv_
:  The result of each pick.
|  _report.html_
:  The page of *kreport*(1).

A program that calls *gp_gemm*(3) uses the trees when *GPUPORT_HEURISTICS* names that
file. Ctrl-C ends the search, and the rest goes on with what it has found.

# OPTIONS

*--budget* _seconds_
	The wall time of the search for all shapes, builds included (60). Training
	and one run of each pick come after it.

*--device* _device_
	An index, part of a name, *gpu* or *cpu*. The default is *GPUPORT_DEVICE*, else
	the first GPU, else the CPU.

*--seed*, *--evals*, *--families*, *--candidates*, *--hints*, *--leaders*, *--cold*, *--timeout*, *--build-timeout*, *--workers*, *--kbench*
	As in *ktune*(1).

# EXIT STATUS

[[ 0
:< Every shape is tuned, and every pick verifies.
|  1
:  A shape has no *ok* row, or a pick failed.
|  2
:  Misuse, bad input, no device, or a fault of the host.

# EXAMPLES

```
printf 'name,m,n,k,count\\nsmall,64,64,64,100\\n' >shapes.csv
gpuport-tune --budget 30 --evals 2 shapes.csv tuned
mlgo-query tuned/heuristics.mlgo m=96 n=64 k=80
```

# SEE ALSO

*gpuport*(7), *gpuport-nightly*(7), *kshapes*(1), *ktune*(1)
