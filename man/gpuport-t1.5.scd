gpuport-t1(5)

# NAME

gpuport-t1 - T1 tuning problems and T4 results, for your own kernels

# DESCRIPTION

A T1 file describes an OpenCL kernel, its arguments and a space of parameters,
in the JSON format of Kernel Tuner and KTT. *ktune*(1) searches the space and
*kbench*(1) runs any of it. An operand whose name ends in _.json_ is a T1 file.

A T1 problem is code, as its kernel runs with your rights. Its expressions are
never handed to Python, and script fills are refused.

A config is a _NAME_=_value_ word for each parameter. Only the file's own values
are accepted, and each reaches the kernel as a macro. Paths are relative to the
T1 file. Keys that this page does not name are ignored, *Device* and *Search*
among them.

# THE SPACE

*ConfigurationSpace.TuningParameters*
	Each has a *Name* and *Values*: an expression for a list of numbers, or of
	strings without blanks. True and False become 1 and 0. *Default* is one of them.

*ConfigurationSpace.Conditions*
	Each has an *Expression* that must be true.

*Budget*
	Each has a *BudgetValue* and a *Type*: TuningDuration in seconds,
	ConfigurationCount or ConfigurationFraction. *kbench --list* prints them as
	the columns *budget* and *evals*.

# THE KERNEL

These are the keys of *KernelSpecification*.

*Language*, *KernelFile*, *KernelName*, *CompilerOptions*
	The language must be OpenCL. The kernel's folder is searched for included
	files, unless its path has a blank.

*LocalSize*, *GlobalSize*
	Each has expressions *X*, *Y* and *Z*; the last two default to 1. The global
	size counts work-items, or groups if *GlobalSizeType* is CUDA or Vulkan.

*ProblemSize*, *GridDivX*, *GridDivY*, *GridDivZ*
	With a divisor, or without a GlobalSize, the grid is as in Kernel Tuner: the
	problem's size over the product of the divisors, rounded up, gives the
	groups. A missing divisor is the local size.

*Arguments*
	In the order of the call. *MemoryType* is Scalar, Vector or Local. *Type* is
	bool, int8 to int64, uint8 to uint64, half, float, double, one of the last
	three with a width such as float4, or custom with a *TypeSize*. *Size* counts
	elements.

*ReferenceArguments*
	The right contents, after one call, of the Vector that *TargetName* names.
	With a *Size*, only that many elements are compared.

*FillType* gives the contents of an argument or a reference. A Vector without
one has all its bits set, which is NaN.

[[ Constant
:< *FillValue*, which may be an expression.
|  Random
:  Uniform from 0 up to *FillValue* (1; 100 for integers), from *RandomSeed*.
|  Generator
:  The expression in *DataSource*, where *i* counts the numbers from 0.
|  BinaryRaw
:  The file in *DataSource*, which has exactly the *Size* if one is given.

*ValidationMethod* says what may not exceed *ValidationThreshold* (0.0001; 0 for
integers). NaN never passes.

[[ SideBySideComparison
:< Each difference. This is the default.
|  SideBySideRelativeComparison
:  Each difference over the right value, unless that is 0.
|  AbsoluteDifference
:  The sum of the differences.

A write just past the end of a Vector is *wrong*.

# WITHOUT A REFERENCE

If there are no *ReferenceArguments*, the config with each parameter's *Default* runs first,
and the others must agree with its output. That config is trusted: if it crashes or hangs, every row does.

The outputs are the Vectors with *Output* set or, if there is none, all that are not ReadOnly by their
*AccessType*. Each that the default config changes is compared, unless its size differs in this config.
Integers must be equal. Other numbers may differ by 0.0001 of the output's largest, or 0.01 in half.

Where configs rightly differ, as in a buffer of partial sums, mark the true outputs, or set
*CheckAgainstDefault* to false. Then, or if there is no default config that builds and launches, a
result is *ok*, and its detail begins with "unverified".

# EXPRESSIONS

They have Python's meaning, in 64-bit integers and doubles, and may hold:

- decimal numbers, quoted strings, True, False and the parameters' names;
- the operators + - \* / // % \*\* and parentheses, where / is real division;
- comparisons, which chain, and *in*, *not in*, *and*, *or* and *not*;
- _a_ *if* _test_ *else* _b_;
- lists, + on lists, indexing, and [_x_ *for* _name_ *in* _list_ *if* _test_],
  though not nested;
- *range*, *list*, *min* and *max*. Of a parameter alone, the last two look at
  all its values;
- *ProblemSize*, as a list.

Anything else is refused by name. So is a problem past one of these limits:

[[ an expression
:< 65,536 bytes; 100 levels deep
|  a list
:  65,536 items
|  parameters
:  64, with 4,096 values each
|  arguments, references
:  64 of each
|  the space
:  1,000,000 configs, found in 300 million steps
|  the T1 file, the kernel
:  16 MiB each

# T4 RESULTS

One JSON document cannot be appended to safely, so ktune keeps its log as a
table, and *ktune --t4* _FILE_ writes the T4 document from it. The document has
*schema_version* 1.0.0, times in milliseconds, and an entry in *results* for each
config that was tried. Its *invalidity* comes from the row's status.

[[ correct
:< ok
|  correctness
:  wrong
|  compile
:  build
|  runtime
:  launch, crash
|  timeout
:  timeout
|  constraints
:  unfit

# EXIT STATUS

kbench and ktune exit with 2 on a T1 file that they refuse.

# EXAMPLES

A kernel with two parameters, checked against a reference:

```
cat > triple.cl <<'END'
__kernel void triple(__global float *y, __global const float *x)
{
    for (int i = 0; i < EACH; i++)
        y[get_global_id(0) * EACH + i] = 3 * x[get_global_id(0) * EACH + i];
}
END
cat > triple.json <<'END'
{"ConfigurationSpace": {
   "TuningParameters": [
     {"Name": "GROUP", "Type": "int", "Values": "[32, 64]"},
     {"Name": "EACH", "Type": "int", "Values": "[1, 4]"}],
   "Conditions": [{"Expression": "GROUP * EACH <= 128"}]},
 "KernelSpecification": {
   "Language": "OpenCL", "KernelFile": "triple.cl", "KernelName": "triple",
   "GlobalSize": {"X": "4096 // EACH"}, "LocalSize": {"X": "GROUP"},
   "Arguments": [
     {"Name": "y", "Type": "float", "MemoryType": "Vector", "Size": 4096},
     {"Name": "x", "Type": "float", "MemoryType": "Vector", "Size": 4096,
      "FillType": "Generator", "DataSource": "i % 7"}],
   "ReferenceArguments": [
     {"Name": "right", "TargetName": "y",
      "FillType": "Generator", "DataSource": "3 * (i % 7)"}]}}
END
kbench --list triple.json
kbench triple.json config='GROUP=32 EACH=4'
```

# SEE ALSO

*kbench*(1), *ktune*(1)
