"""Placement and flags for random nests of loops and branches, against the same in program order.

For a long run: `python tests/passes/to_a5/test_pipes.py FIRST_SEED COUNT`.
"""

import sys
from itertools import count
from random import Random

import numpy as np
import pytest

import hfusion_xdsl as hx

GM, UB = "#hivm.address_space<gm>", "memref<8xi32, #hivm.address_space<ub>>"
WHOLE, ROW = f"memref<512xi32, {GM}>", f"memref<8xi32, strided<[1], offset: ?>, {GM}>"
CONSTANTS = (0, 1, 2, 3, 4, 5, 8, 16, 256)


class Kernel:
    """It reads `%a` and `%b`, and writes `%b` and `%c`. `%n` is 0, as only the run can tell."""

    def __init__(self, seed):
        self.random, self.names, self.lines = Random(seed), count(), []
        self.in_place = self.random.random() < 0.4
        self.add(*(f"%c{n} = arith.constant {n} : index" for n in CONSTANTS))
        if seed % 5 in (1, 2):  # Loops and branches that follow other work, and use its buffers.
            buffers = self.block([], ["%n", "%c1"], depth=0)
            self.loop(buffers, ["%n"], depth=1)
            self.block(buffers, ["%n", "%c2"], depth=1)
        elif seed % 5:
            self.loop([], ["%n"], depth=2)
        else:  # A straight run, which needs more flags than there are.
            for _ in range(12):
                self.block([], ["%n", "%c1", "%c2"], depth=0)

    def text(self, attributes=""):
        head = f"func.func @f(%a: {WHOLE}, %b: {WHOLE}, %c: {WHOLE}, %n: index) {attributes} {{"
        return "\n".join([head, *self.lines, "return", "}"])

    def add(self, *lines):
        self.lines += lines

    def value(self, text):
        self.add(f"{(name := f'%v{next(self.names)}')} = {text}")
        return name

    def constant(self, *choices):
        return f"%c{self.random.choice(choices)}"

    def row(self, root, indices):
        index = self.random.choice(indices[-3:])
        at = self.value(f"arith.muli {index}, {self.constant(0, 4, 8, 8, 16)} : index")
        at = self.value(f"arith.addi {at}, {self.constant(0, 0, 0, 8)} : index")
        at = self.value(f"arith.remui {at}, %c256 : index")
        view = f"to offset: [{at}], sizes: [8], strides: [1] : {WHOLE} to {ROW}"
        return self.value(f"memref.reinterpret_cast {root} {view}")

    def loop(self, buffers, indices, depth):
        end = self.value(f"arith.addi %n, {self.constant(0, 1, 3, 4, 5, 5)} : index")
        i, carried = f"%i{next(self.names)}", f"%k{next(self.names)}"
        bounds = f"{self.constant(0, 0, 1)} to {end} step {self.constant(1, 1, 2)}"
        self.value(f"scf.for {i} = {bounds} iter_args({carried} = %c1) -> (index) {{")
        self.block(buffers, [*indices, carried, i], depth)
        self.add(f"scf.yield {self.value(f'arith.addi {carried}, %c3 : index')} : index", "}")

    def branch(self, buffers, indices, depth):
        if self.random.random() < 0.5:
            rest = self.value(f"arith.remui {indices[-1]}, {self.constant(2, 3)} : index")
            test = self.value(f"arith.cmpi ne, {rest}, %c1 : index")
        else:
            sides = self.random.sample([self.constant(1, 2), self.random.choice(indices)], 2)
            margin = self.value(f"arith.subi {', '.join(sides)} : index")
            test = self.value(f"arith.cmpi sge, {margin}, %c0 : index")
        self.add(f"scf.if {test} {{")
        self.block(buffers, indices, depth)
        if self.random.random() < 0.5:
            self.add("} else {")
            if buffers and self.random.random() < 0.5:
                self.add(f"scf.for %lane{next(self.names)} = %c0 to %c2 step %c1 {{")
                self.scalar(buffers, self.random.choice(buffers))
                self.add("}")
            else:
                self.block(buffers, indices, depth)
        self.add("}")

    def scalar(self, buffers, target):
        value = self.value(f"memref.load {self.random.choice(buffers)}[%c1] : {UB}")
        self.add(f"memref.store {value}, {target}[%c2] : {UB}")

    def block(self, buffers, indices, depth):
        random, buffers = self.random, list(buffers)
        kinds = ["load", "copy", "copy", "store", "store", "read", "scalar"]
        for number in range(random.randint(2, 5)):
            kind = random.choice(kinds + ["loop", "branch"] * (depth > 0))
            if not buffers or (number == 0 and random.random() < 0.6):
                kind = "load"
            source = random.choice(buffers[-2:] or [None])
            if kind in ("load", "copy"):
                others = [buffer for buffer in buffers if buffer != source]
                if others and random.random() < 0.15:
                    target = random.choice(others)
                else:
                    buffers.append(target := self.value(f"memref.alloc() : {UB}"))
            if kind == "load":
                row = self.row(random.choice(["%a", "%b"]) if self.in_place else "%a", indices)
                self.add(f"hivm.hir.load ins({row} : {ROW}) outs({target} : {UB})")
            elif kind == "copy":
                self.add(f"hivm.hir.copy ins({source} : {UB}) outs({target} : {UB})")
            elif kind == "store":
                row = self.row(random.choice(["%b", "%c"]), indices)
                self.add(f"hivm.hir.store ins({source} : {UB}) outs({row} : {ROW})")
            elif kind == "read":
                word = self.value(f"memref.load {source}[%c0] : {UB}")
                row = self.row("%c", [self.value(f"arith.index_cast {word} : i32 to index")])
                self.add(f"hivm.hir.store ins({source} : {UB}) outs({row} : {ROW})")
            elif kind == "scalar":
                self.scalar(buffers, source)
            else:
                getattr(self, kind)(buffers, indices, depth - 1)
        return buffers


def check(seed):
    kernel, inputs = Kernel(seed), [np.arange(512, dtype=np.int32) * k for k in (1, 3, 5)]
    expected = hx.run(kernel.text('attributes {hfusion.next_pass = "a5-place"}'), [*inputs, 0])
    room = "{ub_bytes=1312}" if seed % 4 == 0 else ""
    report = hx.run(hx.apply(kernel.text(), f"a5-place{room},a5-synchronise"), [*inputs, 0])
    assert not report.remarks
    for name, array in expected.outputs.items():
        np.testing.assert_array_equal(report.outputs[name], array)


@pytest.mark.parametrize("seed", range(20))
def test_pipes_keep_the_order_of_the_program(seed):
    check(seed)


def test_loads_that_pad_with_other_values_are_both_made():
    short, part = f"memref<5xi32, {GM}>", "memref<5xi32, strided<[1]>, #hivm.address_space<ub>>"
    lines = [f"func.func @f(%x: {short}, %y1: memref<8xi32, {GM}>, %y2: memref<8xi32, {GM}>) {{"]
    for k in (1, 2):
        pad = f"pad_mode = <PadValue> pad_value = %pad{k} : i32"
        lines += (
            f"%pad{k} = arith.constant {k} : i32",
            f"%row{k} = memref.alloc() : {UB}",
            f"%part{k} = memref.subview %row{k}[0] [5] [1] : {UB} to {part}",
            f"hivm.hir.load ins(%x : {short}) outs(%part{k} : {part}) {pad}",
            f"hivm.hir.store ins(%row{k} : {UB}) outs(%y{k} : memref<8xi32, {GM}>)",
        )
    module = hx.apply("\n".join([*lines, "return", "}"]), "a5-place,a5-synchronise")
    x = np.arange(5, dtype=np.int32)
    outputs = hx.run(module, [x, np.zeros(8, np.int32), np.zeros(8, np.int32)]).outputs
    for k in (1, 2):
        np.testing.assert_array_equal(outputs[f"arg{k}"], np.pad(x, (0, 3), constant_values=k))


if __name__ == "__main__":
    first, number = map(int, sys.argv[1:])
    for seed in range(first, first + number):
        try:
            check(seed)
        except (AssertionError, hx.CompileError) as error:
            print(seed, str(error)[:300])
