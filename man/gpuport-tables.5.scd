gpuport-tables(5)

# NAME

gpuport-tables - problems, jobs and results

# DESCRIPTION

The tuning tools pass one kind of row. A *problem* is a call. A *job* is a problem with a
config. A *result* is a job with its measurement. Tables are CSV with a header;
columns are found by name, unknown ones pass through, and an empty cell has its
default. _key_=_value_ words on a command line are one row or, beside a file, set that
column in every row. *-* is standard input, and so is no file and no word.

A word is refused if its key is one edit or transposition away from a column's name of
five letters or more, as in *dtpye=f16*. These pass through with a warning: such a column in a
file, another library's name for a column (*datatype*, *batch_count*), and a config's key
given as a word (*tile_m=32* for *config='tile_m=32'*).

# PROBLEMS

A GEMM is C = epilogue(alpha \* op(A) \* op(B) + beta \* C), where op(A) is m by k and
op(B) is k by n. *gpuport-routines*(7) and *gpuport-vectors*(7) have the other values of *op* and their columns.

[[ *m*, *n*, *k*
:< Required; 0 to 2^31 - 1.
|  *batch* (1)
:  How many such products.
|  *op* (gemm)
:  conv, where there is a *descriptor*.
|  *dtype* (f32)
:  f32, f64, f16, bf16, tf32, c32, c64, qasymm8, or fp8 as e4m3 or e5m2. f16 and bf16 are summed in f32. tf32 is stored as f32, and f32 never becomes it.
|  *out_dtype* (as dtype)
:  Also f32 for f16, bf16 and tf32, and i32 for qasymm8. fp8 needs f32, f16 or bf16.
|  *trans_a*, *trans_b* (0)
:  0 or N, 1 or T, or C for the conjugate transpose.
|  *order* (row)
:  row or col.
|  *lda*, *ldb*, *ldc* (dense)
:  Leading dimensions, in elements.
|  *offset_a*, *offset_b*, *offset_c* (0)
:  Where the matrix begins in its buffer, which may span 2^48 elements.
|  *stride_a*, *stride_b*, *stride_c* (dense)
:  From one item of the batch to the next. 0 repeats an input; results may not overlap.
|  *alpha* (1), *beta* (0)
:  Complex ones as 1+2i. With beta 0, C is not read; with alpha 0, A and B are not.
|  *epilogue* (none)
:  bias, relu and gelu, joined by + in this order. GELU is the exact form. Complex types take only bias, and qasymm8 no gelu.
|  *bias_by* (column), *offset_bias* (0)
:  Whether the bias has a value for each column of C or for each row, and where it begins in its buffer.
|  *zero_a*, *zero_b*, *zero_c* (0)
:  The zero points of qasymm8.
|  *format_b* (same), *scaling_a*, *scaling_b* (none), *zeros_b* (0)
:  Quantised weights and scales. *gpuport-quantised*(7) has these, and their offsets.
|  *allow_half* (0)
:  1 lets a mobile GPU sum an f16 gemm or conv in half precision. See *gpuport-targets*(7).
|  *name*, *count* (1)
:  A label, and how often the application makes the call.

qasymm8 sums (a - zero_a) \* (b - zero_b) and an i32 bias in 32 bits, and has beta 0.
i32 output is that sum. qasymm8 output is alpha \* sum in f32, rounded to nearest even,
plus zero_c, clamped to 0..255.

# JOBS AND RESULTS

[[ *config*
:< See *gpuport-config*(5). Empty is the library's own choice.
|  *kernel*
:  In place of a config, a kernel file or T1 problem of your own.
|  *device*, *driver*, *generator*
:  Where it ran, and the generator's version.
|  *timestamp*, *cold*
:  When, in UTC; 1 if the caches were flushed.
|  *status*
:  ok, wrong, build, launch, crash, timeout, or unfit for this device.
|  *time_ms*, *spread*, *gflops*
:  The median time of all the call's kernels, the interquartile range over that median, and the speed.
|  *error*
:  The worst error over its tolerance.
|  *detail*
:  Why, in words.

# AS PEOPLE SAVE THEM

One reader serves every tool. It takes:

- commas, semicolons or tabs, as the header has them; quoted cells; a BOM; CRLF
- names in any letter case, and with blanks, dashes or parentheses: Trans A, Time (ms)
- up to 20 lines of title above the header, empty rows, a repeated header, code fences
- a row of sums under a table of shapes, which is skipped with a warning
- 1024.0 and 1.024e3 for whole numbers, and a decimal comma

It refuses by name what could mean two things, such as 1,024, and what is not UTF-8
text, such as UTF-16. A row may have 1 MiB and 1024 columns; a longer one is refused
as soon as it is met.

A cell that a spreadsheet would run as a formula is written with an apostrophe
before it, which the reader removes. No output depends on the locale.

Tables, logs, trees and source trees are data: none of their text reaches a kernel, a
shell or a page unescaped. The file that a *kernel* cell names is code, and runs on
your device.

# EXIT STATUS

A tool exits with 2 on a bad table, and names the file, the line and the cell.

# EXAMPLES

```
printf 'Layers\\nName;M;N;K;Alpha\\nfirst;64;1024.0;32;0,5\\n' >saved.csv
kshapes saved.csv dtype=f16
```

# SEE ALSO

*kshapes*(1), *kbench*(1), *ktune*(1), *gpuport*(7)
