port-tree(1)

# NAME

port-tree - walk a source tree, and merge its port into the output

# SYNOPSIS

*port-tree* [*--exclude* _glob_]... *start*|*plan*|*merge* _src_ [_out_]

# DESCRIPTION

These are the steps of *gpuport-port*(1) that deal with whole trees; that page says
what is copied and how versions are merged. Use them to put a porter of your own
between *plan* and *merge*. Without _out_, _src_ is ported in place. The steps talk through
the work folder, _out_*/.gpuport/work*.

*start*
	Checks that neither folder is inside the other, makes _out_*/.gpuport*, and prints
	its absolute path.

*plan*
	Writes *sources* and *builds* to the work folder: the files for *hipify*(1) and for
	*port-build*(1), as paths from _src_, each ended by a NUL. Where the project has a
	back end for AMD, *shims* lists its shims, *covered* the files that include one, and
	the table *switches* how a build turns it on. Prints, as
	*gpuport-places*(5), the CUDA in other languages and the odd links.

*merge*
	Takes the port of each listed file from *stage/* in the work folder, and all else
	from _src_. Other files in the stage are added. Brings _out_ up to date, and prints
	the conflicts as *gpuport-places*(5). Texts are merged by *git-merge-file*(1).

# FILES

_out_*/.gpuport/manifest*
	The kind, mode and hash of each path as it was last ported. Records are appended
	as files are replaced, so a merge that is killed can be repeated.

_out_*/.gpuport/moves*, *intent*, *next*
	Only while a merge is under way, or after it died: the renames that it found, the
	records that it is about to write, and the file that it is about to put in place.

_out_*/.gpuport/base/*
	The texts of the last port, named by hash.

*share/gpuport/build/foreign.csv*
	The signs of CUDA that is not ported: file names, a pattern and a remedy.

*share/gpuport/build/switches.csv*
	The signs of a switch for AMD or for CUDA in a build file.

# EXIT STATUS

*0* if done. *1* if a conflict is open. *2* for misuse, a file that could not be read or
is missing from the stage, or a fault of the host.

# EXAMPLES

Port with *sed*:

```
mkdir src
echo 'cudaFree(p);' >src/a.cu
port-tree plan src out
mkdir out/.gpuport/work/stage
sed s/cuda/hip/ src/a.cu >out/.gpuport/work/stage/a.cu
port-tree merge src out
grep hipFree out/a.cu
```

# SEE ALSO

*gpuport-port*(1)
