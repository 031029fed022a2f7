mlgo-train(1)

# NAME

mlgo-train - turn measured results into decision trees

# SYNOPSIS

*mlgo-train* [_option_]... [_results_.csv]... [_KEY_=_VALUE_]...

# DESCRIPTION

*mlgo-train* reads the results of *ktune*(1) or *kbench*(1), and prints a
*gpuport-mlgo*(5) file that picks a config for any shape. It needs no device, and
the same rows in any order give the same bytes.

There is one tree for each op, type, epilogue, transposition, side and layout, on each
*device*, *driver*, *generator* and value of *cold*. Results that differ in these
are never pooled, and a warning says when one device has several sets. A
column-major problem counts as its row-major twin.

Trees are also stamped with an *architecture* and a *vendor*, by which similar
devices find them. These come from columns or words of those names, else from the
device's name where it tells them.

## Which rows count

Only rows with status *ok* and a config are learnt from. A config that is *wrong* on
any problem is left out of all trees for that device and type. A job's time is the
median of its rows, of which undisturbed ones count first, and then those of the
*final* stage. A config that was not measured on a shape is taken to be slower there
than all that were, so trees are smaller and better when winners are also measured
on other shapes, as *ktune* does.

## The loss

A leaf holds the config that loses the least time against each shape's best config,
weighted by *count*. Leaves are split until every shape has a config within
*--tolerance* of its best, and no further. So each tuned shape gets its own winner,
however small its share of the time. If *--max-leaves* does not suffice for that,
the leaves go where they save the most time.

For each tree, standard error gets the time lost, as a percentage of the best
configs' time, and the geometric mean of the picks' speed. The cross-validated
figures are the same for shapes that the tree was not shown. They are those of the
leaves alone, before the library suits them to the shape, and leave out picks that
have no measurement.

## For Arm's library

With *--arm*, the output is plain DotMLGO for Arm Compute Library and Arm NN. It is
learnt from the families *native*, *reshaped-only-rhs* and *reshaped*, in f32, f16
and qasymm8. Each family gets a tree, and a *gemm-type* tree chooses among them by
the times of their picks. Configs that Arm's library would ignore are left out; that
includes *native* for floats, and *reshaped* for qasymm8.

The times are those of gpuport's kernels in Arm's layouts, not of Arm's own kernels.
No Mali GPU was available to test on: the files are checked against Arm's reader
only.

# OPTIONS

*-o*, *--output* _file_
	Replace _file_, by rename, instead of writing to standard output.

*--only* _KEY_=_VALUE_
	Use only the rows that have this cell. It may be repeated.

*--max-leaves* _n_
	The most leaves in a tree (256). With 1, each tree is the best single config.

*--tolerance* _x_
	A config within this fraction of a shape's best time is as good (0.01).

*--folds* _n_
	The folds of the cross-validation (5), or 0 for none.

*--arm*
	Write plain DotMLGO.

*--ip* _name_
	With *--arm*, the GPU's name in the file. By default it comes from a column
	*ip*, or a Mali's name. Any other device is *midgard*, as it is to Arm's library.

*-q*, *--quiet*
	Print no summary, and skip the cross-validation.

Time and memory grow in proportion to the number of rows.

# EXIT STATUS

[[ 0
:< The trees were written.
|  2
:  Misuse, bad input, or no row to learn from. Nothing is written.

# EXAMPLES

```
cat >results.csv <<END
m,n,k,config,time_ms,status,device
1,1024,512,family=reshaped-only-rhs m0=1 n0=8 h0=4,0.11,ok,Mali-G710
1,1024,512,family=reshaped v0=2 h0=2,0.35,ok,Mali-G710
512,1024,512,family=reshaped-only-rhs m0=4 n0=8 h0=4,2.9,ok,Mali-G710
512,1024,512,family=reshaped v0=2 h0=2,2.1,ok,Mali-G710
END
mlgo-train results.csv >device.mlgo
mlgo-train --arm --output arm.mlgo results.csv
mlgo-query arm.mlgo heuristic=gemm-type ip=g710 m=400 n=1024 k=512 |
    grep -x reshaped
```

# SEE ALSO

*ktune*(1), *mlgo-query*(1), *gpuport-tune*(1), *gpuport-mlgo*(5)
