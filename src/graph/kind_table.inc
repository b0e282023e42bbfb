// Every kind of node: FUSEVEC_KIND(name, traits, work). graph/operands.hpp names the operands of each.
// clang-format off

// An array or a single value in `Node::storage`, from element `Node::bits` on.
FUSEVEC_KIND(Buffer, Leaf | Passed, 1)
// A host number, passed at launch.
FUSEVEC_KIND(Argument, Leaf | Passed, 1)
// An extent or a stride: an Argument of type I64, of which the signature knows the class and its equals.
FUSEVEC_KIND(Size, Leaf | Passed, 1)
// A host number, written into the source.
FUSEVEC_KIND(Literal, Leaf, 1)
// The array 0, 1, 2, ... of type I64.
FUSEVEC_KIND(Position, Leaf, 0)
// An array of unspecified elements, as the base of a Scatter.
FUSEVEC_KIND(Undefined, Leaf, 1)
// A loop's state or an operator's operand. detail: the depth of its trace.
FUSEVEC_KIND(Parameter, Leaf, 1)

// An array's element as a mapped callable sees it: a single value until a Broadcast closes it.
FUSEVEC_KIND(Element, 0, 1)
// A single value, or an array at least as long, with this node's length.
FUSEVEC_KIND(Broadcast, Elementwise, 0)
// detail: the Op, which gives the work. Select, And and Or drop the faults of what they discard.
FUSEVEC_KIND(Operation, Elementwise, 0)
// A value, with a fault where it is not ok. detail: the FaultKind.
FUSEVEC_KIND(Check, Elementwise, 1)
// The smaller of two single I64s, with a fault if they differ.
FUSEVEC_KIND(SameLength, Elementwise, 1)
// Its results are its final state. A fault ends it.
FUSEVEC_KIND(Loop, Elementwise | ClosesTrace, 64)
// `Node::function` of its operands. A span is two of them: its array, then its length.
FUSEVEC_KIND(Call, Elementwise, 16)
// Result `detail` of a Loop or a boundary.
FUSEVEC_KIND(Field, Elementwise, 0)
// Its operand, as a term apart from those with another `detail`. So what two passes over some rows compute
// from them is not shared and stored, and no filter moves past it.
FUSEVEC_KIND(Afresh, Elementwise, 0)
// A result of a radix sort, with a note of what was sorted. Only builders read that.
FUSEVEC_KIND(Sorted, Elementwise, 0)
// One value in two forms, of which the planner keeps one. detail: the Preference.
FUSEVEC_KIND(Either, Elementwise, 0)

// Reads of an array at another position. None is checked: the builder keeps them in range.
// Element i is source[offset + i * stride]. With more axes, each coordinate of i has a stride.
FUSEVEC_KIND(View, 0, 1)
// Element i is source[i - 1], or source[i + 1] with the flag Forward. At the end it is source[i].
FUSEVEC_KIND(Neighbour, 0, 1)
// source[index] where `when` holds, else zero.
FUSEVEC_KIND(Read, Elementwise, 1)
// The last s in [0, count) with offsets[s] <= position, else 0. It is cheap for rising positions.
FUSEVEC_KIND(Locate, Elementwise, 16)

// A single total for each field.
FUSEVEC_KIND(Reduce, Boundary | ClosesTrace, 1)
// The inclusive arrays, then the exclusive arrays, then the single totals.
FUSEVEC_KIND(Scan, Boundary | ClosesTrace | HasEpilogue, 1)
// Each segment's total. The offsets are I64s with any values, one more than the segments.
FUSEVEC_KIND(ReduceSegments, Boundary | ClosesTrace | HasEpilogue | WalksResults, 1)
// Of an array [outer, length, inner], the total of each piece of each line: [outer, pieces, inner].
FUSEVEC_KIND(ReduceAlong, Boundary | ClosesTrace | Along, 1)
// The running totals, which start afresh in each piece.
FUSEVEC_KIND(ScanAlong, Boundary | ClosesTrace | Along, 1)
// Each Tiny or Short line of adjacent elements in order. It is not stable.
FUSEVEC_KIND(SortAlong, Boundary | ClosesTrace | Along, 1)
// How many elements of a mask are true, as an I64.
FUSEVEC_KIND(Count, Boundary, 1)
// The elements that a mask keeps; its length is their Count. With a rank, it keeps the head or the tail of each
// run, and the builder gives the length. The rank is the run's number, from a Scan whose first field counts heads.
FUSEVEC_KIND(Compact, Boundary, 1)
// A base with values written to it. The index is in range where the mask holds. detail: the ScatterOp.
FUSEVEC_KIND(Scatter, Boundary, 1)
// Keys, and maybe one array of values, stable and ascending. device::SortRequest has the types.
FUSEVEC_KIND(RadixSort, Boundary | WalksResults | StandsAlone | NeedsLength, 1)
// Stable, as is Merge.
FUSEVEC_KIND(MergeSort, Boundary | ClosesTrace | WalksResults | StandsAlone | NeedsLength, 1)
FUSEVEC_KIND(Merge, Boundary | ClosesTrace | WalksResults | StandsAlone, 1)
// A batch of matrix products, by the device's BLAS. 16-bit floats give F32.
FUSEVEC_KIND(Matmul, Boundary | WalksResults | StandsAlone | NeedsLength, 1)
// clang-format on
