gpuport-internals(7)

# NAME

gpuport-internals - how gpuport is built, and how to add to it

# LAYOUT

[[ _tools/_
:< A file or folder for each executable. Only hipify links libclang.
|  _pipelines/_
:  The shell scripts and the makefile that chain them.
|  _lib/_
:  libgpuport. _gpuport.h_ is public; what only the tools use is in a private symbol version.
|  _data/_
:  Porting rules, compatibility headers, shapes, devices, shipped trees, examples.
|  _tests/_
:  bats suites, C property tests, conformance checks and benchmarks.

In _lib/_, dependencies point one way: _base_ (errors, files, tables), _problem_, then
_ir_ and _gen_, _mlgo_ and _cl_, then _blas_. The generator never calls OpenCL: it takes a
*gpuport-device*(5), and so is tested anywhere. The library returns a status and a
message, and neither prints nor exits. _lib/cli_, which does, is linked into the tools.

*make test* runs the suites, with parsers under ASan and UBSan. *make lint* runs
clang-format, the compiler with -Werror, clang-tidy and shellcheck. *make conformance
REFERENCE=*_dir_ checks against reference material that cannot be shipped. _.ci/run_
does all three on a bare machine.

# THE GENERATOR

One tiled product serves every routine. It has four independent parts:

[[ *view*
:< Where element (x, k) of an operand lies, and whether it is there: _view.c_, _window.c_, _mirror.c_. _pack.c_ copies one view to another.
|  *schedule*
:  Who loads what, and when: _tiles.c_ with _copy.c_ and _tma.c_, _panels.c_, _direct.c_. _grid.c_ hands out tiles and parts of k, and _reduce.c_ adds the parts.
|  *product*
:  The inner instruction: _fma.c_, _mma.c_, _wgmma.c_.
|  *update*
:  From the sums to C: _update.c_, _walk.c_ for the edges, _block.c_ through local memory.

Generation has two steps. *gen_plan* settles a config for a variant of problem and a
device, without allocating; fitting, the cost model (_model.c_, _cost.c_), the search
space (_space.c_) and the built-in rules (_rules.c_) work on plans alone. Then the parts
print it. The header comment that they write is the only thing that the launcher reads.

A product tells the update where its sums lie through a *struct axis* for rows and one
for columns. So a new matrix instruction needs a plan function, a *struct product*, and
a value of the key *product*, and inherits every view and update.

The emitter (_lib/ir/source.h_) takes printf-like lines, in which each $(...) is an
integer expression over variables with ranges. Five passes rewrite those: *unroll*,
*simplify*, *hoist*, *share* and *tidy*. *GPUPORT_LOG=trace* prints the source after each.

Three habits of compilers shape the printed code. NVIDIA's leaves index arithmetic in
a loop but folds a pointer's, so the loop steps pointers. It ignores a register cap
for a kernel with a required group size, so a kernel has one or the other. AMD's
loads the fragments of all unrolled rounds first, so other GPUs get a loop.

# THE VERIFIER

_lib/verify_ is a static library that kbench, the benchmarks and the tests link.
_tools/kbench_ runs jobs in a pool of worker processes, and _tools/kbench/t1_ reads
and runs T1 problems.

A *trial* (_trial.h_) defines a problem's inputs by hashes, so the device fills its own
buffers. A full reference for a large product would take minutes, so its factors are
*pooled*. The steps of k are dealt in turn to a few segments. In each segment, a row of
A copies one of up to 256 random base rows, which is its class there. A row's classes
are the digits of a pseudo-random permutation of its number in the whole batch: no two
rows are equal, and there is no period. B's columns are made likewise.

The host computes a table of each base row times each base column, by segment, which
takes some tens of milliseconds. An element of the product is then the sum of one entry
for each segment. _data/kernels/verify.cl_ forms that sum for every element, in double
if the device has it, applies beta, the bias and the activation, and compares. The
inputs' buffers are checksummed before and after the call.

[[ _trial.c_, _routine.c_, _conv.c_
:< A *struct family* each: the operands as strided tensors, and the lines to multiply.
|  _pooling.c_, _reference.c_
:  Which factors are pooled, and the table.
|  _word.c_, _values.c_, _tolerance.c_
:  Number formats, the values that inputs take, and the error that is allowed.
|  _harness.c_, _compare.c_, _verdict.c_
:  The buffers and their guard zones, the comparison, and its message.
|  _stopwatch.c_
:  Device time.

*make test-mutants* changes one index in printed kernels, keeps the mutants whose
results differ on independent inputs, and counts those that kbench catches.

# ADDING A PORTING RULE

A rule is a row of a table in _data/rules_; *gpuport-rules*(5) has the columns, and the
scripts there derive rows from CUDA's and ROCm's headers. What a rename cannot do is
a pass in _tools/hipify_, which adds edits on the original bytes. Add the case to
_tests/hipify.bats_.

# ADDING A SCHEDULE

. Add the family, and any keys, to *struct gp_config* and the table in _params.c_. Parsing,
  *kgen --keys*, the search and the trees all read that table. A new key needs a default
  that keeps old configs as they were.
. Write its share of the plan, which sets the group size, local memory and both axes,
  and call it from *gen_plan*.
. Write its kernel: *gen_kernel*, *gen_grid_work*, loads through *gen_view_value*, and
  *gen_finish* with the results in *sums*. _direct.c_ is the shortest example.
. Offer it in _space.c_, and give it a time in the model.
. Add a row to _tests/fixtures/kgen/schedules.csv_, which Oclgrind runs, and the keys to
  *gpuport-config*(5).

Raise *GP_GENERATOR_VERSION* when a job's kernel may change speed: results of an older
version then serve only as hints.

# ADDING A ROUTINE

. Add its *op* and traits in _lib/problem_, and say how its sizes become the m, n and k of
  a product.
. Give its operands a view, and its result a mask, in _lib/gen_. No schedule changes.
. Teach _lib/verify_ the same, in plain loops. It must share no code with the generator.
. Add the public function, which builds a problem and calls the dispatcher, and its page.

*gpuport-routines*(7) shows how each present routine maps to the product.

# COMPATIBILITY

Functions, flags and columns of a release keep working in later ones, and stored
results, trees and statistics keep opening. Public structs grow only at their end,
and carry their size.

# EXIT STATUS

Every tool exits with 0 when it is done, 1 for a negative answer, and 2 for misuse, bad
input or a fault of the host.

# EXAMPLES

Watch the passes:

```
GPUPORT_LOG=trace kgen m=64 n=64 k=64 config=family=tiles 2>trace >gemm.cl
grep '^=== After' trace
```

# SEE ALSO

*kgen*(1), *gpuport-config*(5), *gpuport-rules*(5), *gpuport*(7)
