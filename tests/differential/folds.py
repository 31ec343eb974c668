"""Random reductions, scans, sorts, histograms and matrix products."""

from itertools import accumulate
from math import prod

import numpy as np
from hypothesis import reject

from differential import meanings
from differential.builder import (
    ANY_NAN,
    BYTE_FLOATS,
    COMMON,
    EXACT,
    FLOATS,
    INTEGERS,
    Value,
    declared,
    is_float,
    listed,
    typed,
)
from differential.maps import Maps, generic_head
from differential.meanings import OPS
from differential.operands import dims_of, resized, with_dims


def _rows(array, kept):
    """One row for each position in the dims that are not kept, in row-major order."""
    others = [dim for dim in range(array.ndim) if dim not in kept]
    count = prod(array.shape[dim] for dim in others)
    return array.transpose([*others, *kept]).reshape(count, *(array.shape[dim] for dim in kept))


class Folds(Maps):
    FOLDS = (*["reduce"] * 6, "contraction", "contraction", "scan", "scan", "sort", "arg_reduce")
    FOLDS += ("histogram", "matmul")

    def reduced_dims(self, x, given=None):
        dims = set(given or ())
        self.repeat(lambda: dims.add(self.axis(x)), 0 if given else 1, 3, 0.2)
        kept = [dim for dim in range(len(x.shape)) if dim not in dims]
        return sorted(dims), kept, with_dims(x, [dims_of(x)[dim] for dim in kept])

    def folded(self, x, kept, inits, head, body, closing="}"):
        """The results of an op whose region `body` writes. `head` takes the region's arguments."""
        results = [self.fresh(init, ANY_NAN) for init in inits]
        items = self.items([x, *results])
        opening, label = head(declared(items))
        with self.region(f"{listed(results)} = {opening}", closing) as block:
            if label:
                self.line(label)
            self.pool = items[:1]
            yielded = body(*items)
            self.line(f"linalg.yield {typed(*yielded)}")

        def step():
            totals = [self.get(init) for init in inits]
            for row in _rows(self.get(x), kept):
                self.bind(items, [row, *totals])
                block()
                totals = [np.broadcast_to(self.get(value), row.shape) for value in yielded]
            self.bind(results, totals)

        self.do(step)
        return results

    def reduce(self, x, dims=None):
        if x.element in BYTE_FLOATS:
            return None
        dims, kept, like = self.reduced_dims(x, dims)
        name = self.combiner(x.element, prod(x.shape[dim] for dim in dims))
        order = self.pick(("any",) * 8 + ("last", "last", "first", "chain"))
        init = self.partner(like) if self.chance(0.4) else self.constant(like)
        terms, init = (self.term(name, each) if order == "any" else each for each in (x, init))
        opening = f"linalg.reduce ins({typed(terms)}) outs({typed(init)}) dimensions = {dims}"

        def body(item, total):
            if order == "chain" and x.element in INTEGERS:
                return [
                    self.op("arith.addi", self.op("arith.muli", total, self.splat(total, 3)), item)
                ]
            if order == "any":
                return [self.combined(name, total, item)]
            return [total if order == "first" else item]

        [result] = self.folded(
            terms, kept, [init], lambda items: (f"{opening} ({items})", ""), body
        )
        if result.shape and not self.chance(0.4):
            return result
        if not result.shape and self.chance(0.5):
            spread = self.filled(x, self.extract(result, []))
        else:
            spread = self.spread(result, x, dims)
        if not self.chance(0.7):
            return spread
        return self.op("arith.subf" if is_float(x.element) else "arith.xori", x, spread)

    def contraction(self, x):
        """A `linalg.generic` that reduces functions of `x` to one result or two."""
        rank = len(x.shape)
        if rank < 2 or x.element in BYTE_FLOATS:
            return None
        kept = self.shuffled(range(rank))[: self.between(1, rank - 1)]
        like = with_dims(x, [dims_of(x)[dim] for dim in kept])
        count = prod(size for dim, size in enumerate(x.shape) if dim not in kept)
        names = [self.combiner(x.element, count) for _ in range(self.pick((1, 1, 2)))]
        inits = [self.term(name, self.partner(like)) for name in names]
        head = generic_head(
            [range(rank), *[kept] * len(inits)], [d not in kept for d in range(rank)]
        )
        opening = f"{head} ins({typed(x)}) outs({typed(*inits)})"

        def body(item, *totals):
            terms = [self.term(*pair) for pair in zip(names, [self.arithmetic(item), item])]
            return [self.combined(*each) for each in zip(names, totals, terms)]

        closing = f"}} -> ({listed(init.type for init in inits)})"
        results = self.folded(
            x, kept, inits, lambda items: (opening, f"^bb0({items}):"), body, closing
        )
        self.pool += results[1:]
        return results[0]

    def arg_reduce(self, x):
        dims, kept, like = self.reduced_dims(x)
        if x.element not in COMMON or 0 in x.shape:
            return None
        x = self.term("arith.addf", x) if is_float(x.element) else x  # It then holds no NaN.
        name, is_left = self.pick(("max", "min")), not self.chance(0.3)
        is_unsigned = x.element in INTEGERS and self.chance(0.2)
        inits = [self.empty(like), self.empty(like.but(element="i32"))]
        results = [self.fresh(init, ANY_NAN) for init in inits]
        flags = f"tie_break_left = {is_left}, unsigned_src = {is_unsigned}".lower()
        self.line(
            f"{listed(results)} = hfusion.reduce_with_index {{{flags}}} <{name}> ins({typed(x)}) "
            f"outs({typed(*inits)}) dimensions = {dims} -> {listed(each.type for each in inits)}"
        )

        def step():
            rows = _rows(self.get(x), kept)
            keys = meanings.unsigned(rows) if is_unsigned else rows
            best = keys == getattr(keys, name)(axis=0)
            at = best.argmax(0) if is_left else len(best) - 1 - best[::-1].argmax(0)
            self.bind(results, [np.take_along_axis(rows, at[None], 0)[0], at.astype(np.int32)])

        self.do(step)
        result = self.pick(results)
        return result if kept else self.spread(result, x.but(element=result.element), dims)

    def scan(self, x):
        if x.element not in COMMON:
            return None
        axis, way = self.axis(x), self.pick((1, 1, -1))
        if is_float(x.element):
            scans = {"addf": "cumsum", "maximumf": "cummax", "minimumf": "cummin"}
            scans |= {"maxnumf": "cummax", "minnumf": "cummin"}
        else:
            scans = {"addi": "cumsum", "muli": "cumprod", "maxsi": "cummax", "minsi": "cummin"}
        name, scan = self.pick(scans.items())
        x, flag = self.term(f"arith.{name}", x), " {propagate_nan = false}" * ("num" in name)

        def meaning(array):
            if not array.size:
                return array
            rows = np.moveaxis(array.astype(np.float32) if name == "addf" else array, axis, 0)
            rows = np.stack(list(accumulate(rows[::way], OPS[f"arith.{name}"])))[::way]
            return np.moveaxis(rows, 0, axis).astype(array.dtype)

        text = f"hfusion.{scan} {x}{flag} : $ cum_dims = [{axis}] reverse = {str(way < 0).lower()} -> $"
        return self.emit(text, x, meaning, x, slack=ANY_NAN)

    def sort(self, x):
        axis, is_descending = self.axis(x), self.chance(0.4)
        if x.element not in COMMON or prod(x.shape) > 1100 or self.has_float_sum:
            return None
        likes = [x, x.but(element="i32")][: self.between(1, 2)]
        slack = ANY_NAN if x.slack == EXACT else x.slack  # Different NaNs have no stated order.
        results = [self.fresh(like, slack) for like in likes]
        how = f"descending = {str(is_descending).lower()} sort_axis = {axis}"
        types = listed(like.type for like in likes)
        self.line(f"{listed(results)} = hfusion.sort ins({typed(x)}) {how} -> {types}")

        def step():
            order = meanings.sorting_order(array := self.get(x), axis, is_descending)
            nans = meanings.unsigned(array)[array != array]
            if results[1:] and len(nans if x.slack == ANY_NAN else set(nans)) > 1:
                reject()
            self.bind(results, [np.take_along_axis(array, order, axis), order.astype(np.int32)])

        self.do(step)
        self.pool += results[:-1]
        return results[-1]

    def histogram(self, x):
        if x.element not in INTEGERS or x.dynamic:
            return None
        while len(x.shape) > 1:
            x = self.collapse(x)
        bins = self.size_within(40)
        x = x if self.values == "tame" else self.op("arith.andi", x, self.splat(x, 31))
        inputs = [x, self.partner(x.but(element="i1"))] if self.chance(0.4) else [x]

        def meaning(array, mask=True):
            counts = [np.sum((array == number) & mask) for number in range(bins)]
            return np.array(counts, np.int32)

        operands, types = listed([x, bins, *inputs[1:]]), listed(each.type for each in inputs)
        text = f"hfusion.histogram {operands} : {types} -> $"
        return self.emit(text, Value("i32", (bins,)), meaning, *inputs)

    def matmul(self, x):
        if len(x.shape) != 2 or x.element not in INTEGERS + FLOATS:
            return None
        columns = self.size_within(min(33, 20_000 // max(1, prod(x.shape))))
        other = self.partner(with_dims(x, [dims_of(x)[1], (columns, False)]))
        element = "f32" if is_float(x.element) else self.pick((x.element, "i64"))
        init = self.partner(resized(x, 1, columns, False).but(element=element))
        inputs = [self.term("arith.addf", y) if is_float(element) else y for y in (x, other, init)]

        def meaning(a, b, total):
            return total + a.astype(total.dtype) @ b.astype(total.dtype)

        text = f"linalg.matmul ins({typed(*inputs[:2])}) outs({typed(inputs[2])}) -> $"
        return self.emit(text, init, meaning, *inputs, slack=ANY_NAN)
