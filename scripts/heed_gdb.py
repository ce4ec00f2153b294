"""Makes gdb's `print` show the shape and values of a heed::Tensor or a heed::Variable.

`./run lesson N --gdb` loads it. For a program of your own: gdb -x scripts/heed_gdb.py PROGRAM
It only reads memory, so it works on a core dump too.
"""

import math
import struct
from collections.abc import Callable

import gdb  # type: ignore[import-not-found, import-untyped]

# In the order of heed::DType: the name, and the code that `struct` knows it by.
DTYPES = [("float32", "f"), ("float64", "d"), ("int32", "i"), ("bool", "?")]
SHOWN_IN_FULL = 400  # elements; a larger tensor shows three at each end of an axis


def pointee(shared: gdb.Value) -> gdb.Value | None:
    """What a std::shared_ptr points to."""
    return shared["_M_ptr"].dereference() if shared["_M_ptr"] else None


def sizes(shape: gdb.Value) -> list[int]:
    stored, count = shape["sizes_"]["_M_elems"], int(shape["count_"])
    if not 0 <= count <= stored.type.strip_typedefs().range()[1] + 1:
        raise ValueError
    return [int(stored[i]) for i in range(count)]


def describe_tensor(tensor: gdb.Value) -> str:
    storage = pointee(tensor["storage_"])
    if storage is None:
        return "undefined"
    name, code = DTYPES[int(tensor["dtype_"])]
    width = struct.calcsize(code)
    shape, strides = sizes(tensor["shape_"]), sizes(tensor["strides_"])
    if min(shape, default=0) < 0:
        raise ValueError
    first_byte = int(storage["bytes_"]["_M_b"]["_M_p"])  # the pointer inside a std::atomic

    def element(place: int) -> str:
        if not 0 <= place * width < int(storage["size_"]):
            raise ValueError
        raw = gdb.selected_inferior().read_memory(first_byte + place * width, width)
        (value,) = struct.unpack(code, bytes(raw))
        return f"{value:.6g}" if isinstance(value, float) else str(value).lower()

    def nested(axis: int, place: int) -> str:
        if axis == len(shape):
            return element(place)
        size = shape[axis]
        shorten = size > 6 and math.prod(shape) > SHOWN_IN_FULL
        shown = [0, 1, 2, size - 3, size - 2, size - 1] if shorten else range(size)
        parts = [nested(axis + 1, place + i * strides[axis]) for i in shown]
        if shorten:
            parts.insert(3, "...")
        separator = ", " if axis == len(shape) - 1 else ",\n" + " " * (axis + 1)
        return f"[{separator.join(parts)}]"

    values = "[]" if 0 in shape else nested(0, int(tensor["offset_"]))
    return f"{name} {shape} =" + ("\n" if "\n" in values else " ") + values


def describe_variable(variable: gdb.Value) -> str:
    state = pointee(variable["state_"])
    if state is None:
        return "undefined"
    value, node = describe_tensor(state["value"]), pointee(state["node"])
    if node is None:
        return f"constant: {value}"
    operation = node["operation"]["_M_dataplus"]["_M_p"].string(errors="replace")
    grad = describe_tensor(node["grad"])
    return f"{operation}: {value}" + ("" if grad == "undefined" else f", grad {grad}")


class Printer:
    def __init__(self, describe: Callable[[gdb.Value], str], value: gdb.Value) -> None:
        self._describe = describe
        self._value = value

    def to_string(self) -> str:
        try:
            return self._describe(self._value)
        except (gdb.error, IndexError, OverflowError, ValueError):
            return "<unreadable: not constructed yet, or optimised away>"


def find_printer(value: gdb.Value) -> Printer | None:
    if value.type.code in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF):
        value = value.referenced_value()
    describers: dict[str, Callable[[gdb.Value], str]] = {
        "heed::Shape": lambda shape: str(sizes(shape)),
        "heed::Tensor": describe_tensor,
        "heed::Variable": describe_variable,
    }
    describe = describers.get(value.type.strip_typedefs().unqualified().tag or "")
    return Printer(describe, value) if describe else None


gdb.pretty_printers.append(find_printer)
# `step` should enter heed's functions, not the standard library's.
gdb.execute("skip -rfunction ^(std|fmt)::", to_string=True)
