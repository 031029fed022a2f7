gpuport-places(5)

# NAME

gpuport-places - the table of lines that need a person after a port

# DESCRIPTION

The porting tools write their warnings as a CSV table, and *stats-merge*(1) reads any
table with the columns *file*, *line* and *reason* as one. So your own checks can join
the report.

[[ *Column*
:[ *Meaning*
|  *file*
:  the path from the root of the tree
|  *line*
:  from 1; 0 for a whole file
|  *name*
:  the construct, by which places are grouped: a name, a header, "inline PTX"
|  *kind*
:  one word; see below
|  *reason*
:  what is wrong
|  *remedy*
:  what to do
|  *source*
:  the text of the line

A porter's *line* is that of the source. A compiler's or a conflict's is that of the
port, which may have a few more lines at the top. Of several rows for one file,
line and name, one is kept.

The kinds of *hipify*(1) are on its page. The other tools add:

[[ *build*
:[ a line of a build file that needs a second look
|  *foreign*
:  CUDA in a language or build system that is not ported
|  *file*
:  an unreadable or special file, or an odd link
|  *conflict*
:  an open merge conflict
|  *error*
:  the first error of a file that does not compile
|  *dependency*
:  the same, where it is a header, library or program that is not installed
|  *link*
:  the cause of a link that fails
|  *finding*
:  a fault that *hipsim*(1) found in a test
|  *test*
:  a test that fails
|  *pytorch*
:  a remark on what is left for PyTorch to rename

*port-check*(1) writes two more columns: *unit*, the file that was compiled, and
*status*, which is *ok*, *included*, *missing* or *failed*. *file* may then be a header of *unit*.

# EXIT STATUS

A tool that reads a malformed table names the line, and exits with *2*.

# EXAMPLES

```
cat >review.csv <<'END'
file,line,name,kind,reason,remedy
scan.cu,40,tile size,review,is tuned for 48 KiB,measure it again
END
stats-merge --format summary review.csv | grep '1  tile size'
```

# SEE ALSO

*gpuport-port*(1), *stats-merge*(1), *gpuport-tables*(5)
