"""Random graphs of tensor ops."""

from math import prod

from differential.builder import (
    ANY_NAN,
    BYTE_FLOATS,
    COMMON,
    EDGES,
    ELEMENTS,
    FLOATS,
    INTEGERS,
    ROUNDED,
    SMALL,
    Value,
    is_float,
    listed,
    typed,
)
from differential.moves import Moves, dims_of, with_dims
from differential.oracle import Case

MODES = ("rint", "round", "floor", "ceil", "trunc", "odd", "truncwithoverflow")


class Graph(Moves):
    COMPUTATIONS = (
        *("arithmetic", "arithmetic", "named", "named", "cast", "cast", "convert", "select"),
        *("inexact", "reduce", "reduce", "generic", "loop", "branch", "mixed", "mapped"),
        *("contraction", "lookup"),
    )

    def step(self, x, kinds):
        """Add an op on `x`, and return its result."""
        for _ in range(20):
            kind = self.pick(self.MOVES if x.slack == ROUNDED else kinds)
            if prod(x.shape) > 2 * self.volume:
                kind = "extract_slice"
            if (result := getattr(self, kind)(x)) is not None:
                self.pool.append(result)
                return result
        return x

    def grow(self, steps, kinds):
        for _ in range(steps):
            tensors = [x for x in self.pool if x.shape]
            self.step(tensors[-1] if self.chance(0.75) else self.pick(tensors), kinds)

    def operand(self, like):
        return self.scalar(like.element) if self.chance(0.25) else self.partner(like)

    def named(self, x):
        if x.element in BYTE_FLOATS:
            return None
        unary, binary = ["hfusion vnot"], ["hfusion vand", "hfusion vor", "hfusion vxor"]
        if x.slack:
            unary, binary = [], []
        if x.element != "i1":
            unary += ["hfusion relu"]
            binary += [f"linalg {f}" for f in ("add", "sub", "mul", "max_signed", "min_signed")]
        if x.element in INTEGERS:
            unary += ["hfusion absi"]
            binary += [f"hfusion {f}" for f in ("shli", "shrsi", "shrui")]
            binary += ["linalg max_unsigned", "linalg min_unsigned"]
        if x.element in FLOATS:
            unary += [f"linalg {f}" for f in ("abs", "negf", "ceil", "floor", "square")]
            binary += [f"hfusion {f}" for f in ("minf", "maxf", "minnumf", "maxnumf")]
        if self.chance(0.3):
            arity, choices, inputs = "unary", unary, [x]
        else:
            arity, choices, inputs = "binary", binary, self.random.sample([x, self.operand(x)], 2)
        dialect, function = self.pick(choices).split()
        if function.startswith("v") and any(each.slack for each in inputs):
            return None
        name = f"{dialect}.elemwise_{arity} {{fun = #{dialect}.{arity}_fn<{function}>}}"
        return self.structured(name, inputs, x, ANY_NAN * is_float(x.element))

    def inexact(self, x):
        return self.rounded(x) if x.element in FLOATS else None

    def cast(self, x):
        element = self.pick(ELEMENTS)
        attributes = [f"round_mode = #hfusion.round_mode<{self.pick(MODES)}>"]
        if self.chance(0.2):
            attributes.append("cast = #hfusion.type_fn<cast_unsigned>")
        elif self.chance(0.2):
            signs = self.pick(("si2si", "si2ui", "ui2si", "ui2ui"))
            attributes.append(f"unsigned_mode = #hfusion.unsigned_mode<{signs}>")
        if self.chance(0.25):
            attributes.append("enable_saturate = true")
        name = f"hfusion.cast {{{listed(attributes)}}}"
        result = self.structured(name, [x], x.but(element=element))
        return result.but(slack=ANY_NAN * (is_float(element) and is_float(x.element)))

    def convert(self, x):
        return self.converted(x, self.pick(ELEMENTS))

    def select(self, x):
        like = x.but(element="i1")
        if x.element in FLOATS and self.chance(0.2):
            name = self.pick(("isnan", "isinf", "isfinite"))
            test = self.emit(f"hfusion.{name} {x} : {x.type} -> $", like)
        elif self.chance(0.4):
            test = self.comparison(x)
        else:
            tests = ("veq", "vne", "vlt", "vle", "vgt", "vge")
            tests += ("vult", "vule", "vugt", "vuge") * (x.element in INTEGERS)
            name = f"hfusion.compare {{compare_fn = #hfusion.compare_fn<{self.pick(tests)}>}}"
            test = self.structured(name, [x, self.operand(x)], like).but(slack=0)
        if self.chance(0.2):
            return test
        like = x if self.chance(0.6) else x.but(element=self.pick(ELEMENTS))
        inputs = [test, self.operand(like), self.operand(like)]
        return self.structured("hfusion.select", inputs, like)

    def reduce(self, x):
        if x.element in BYTE_FLOATS:
            return None
        axes = sorted({self.axis(x) for _ in range(self.pick((1, 1, 2, 3)))})
        like = with_dims(x, [dim for at, dim in enumerate(dims_of(x)) if at not in axes])
        name, slack = self.combiner(x.element), ANY_NAN * is_float(x.element)
        if x.element == "f32" and self.values == "tame" and self.chance(0.6):
            name, slack = "arith.addf", ROUNDED
        init = self.constant(like) if self.chance(0.6) else self.partner(like)
        result = like.but(name=self.name(), slack=slack)
        a, b = (Value(self.name(), x.element) for _ in range(2))
        operands = f"ins({typed(x)}) outs({typed(init)}) dimensions = {axes}"
        with self.region(f"{result} = linalg.reduce {operands} ({a}: {a.type}, {b}: {b.type})"):
            self.line(f"linalg.yield {typed(self.op(name, *self.random.sample([a, b], 2)))}")
        if result.shape and self.chance(0.5):
            return result
        if not result.shape and self.chance(0.5):
            item = self.emit(f"tensor.extract {result}[] : {result.type}", x.element, result)
            spread = self.structured("linalg.fill", [item], x)
        else:
            operands = f"ins({typed(result)}) outs({self.empty(x)} : $)"
            spread = self.emit(f"linalg.broadcast {operands} dimensions = {axes}", x, result)
        if slack == ROUNDED or self.chance(0.3):
            return spread
        return self.op("arith.subf" if slack else "arith.xori", x, spread, slack=slack)

    def generic(self, x):
        """A `linalg.generic` whose second input is transposed or broadcast."""
        rank = len(x.shape)
        order = self.random.sample(range(rank), self.between(1, rank))
        other = self.partner(with_dims(x, [dims_of(x)[dim] for dim in order]))
        like = x.but(element=self.pick((x.element, *COMMON[::3])))
        maps = listed(_map(rank, dims) for dims in (range(rank), order, range(rank)))
        kinds = listed(['"parallel"'] * rank)
        operands = f"ins({typed(x, other)}) outs({typed(self.empty(like))})"
        result = like.but(name=self.name(), slack=ANY_NAN * is_float(like.element))
        opening = f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}"
        with self.region(f"{result} = {opening} {operands}", f"}} -> {like.type}"):
            items = [
                Value(self.name(), each.element, slack=each.slack) for each in (x, other, like)
            ]
            self.line(f"^bb0({listed(f'{item}: {item.type}' for item in items)}):")
            self.pool = items[:2]
            if self.chance(0.5):
                counter = self.emit(f"linalg.index {self.axis(x)} : index", "index")
                self.pool.append(self.converted(counter, x.element))
            value = self.converted(self.arithmetic(items[0]), like.element)
            self.line(f"linalg.yield {typed(value)}")
        return result

    def mixed(self, x):
        """linalg converts inputs of another type than the output."""
        like, cast = x.but(element=self.pick(COMMON)), self.pick(("signed", "unsigned"))
        if x.element in BYTE_FLOATS or {x.element, like.element} == {"f16", "bf16"}:
            return None
        function = f"fun = #linalg.binary_fn<{self.pick(('add', 'mul', 'max_signed'))}>"
        name = f"linalg.elemwise_binary {{cast = #linalg.type_fn<cast_{cast}>, {function}}}"
        return self.structured(name, [x, self.operand(like)], like, ANY_NAN)

    def mapped(self, x):
        inputs = [x, self.partner(x)]
        operands = f"ins({typed(*inputs)}) outs({typed(self.empty(x))})"
        result = x.but(name=self.name(), slack=ANY_NAN * is_float(x.element))
        a, b = items = [Value(self.name(), x.element, slack=each.slack) for each in inputs]
        with self.region(f"{result} = linalg.map {operands} ({a}: {a.type}, {b}: {b.type})"):
            self.pool = items
            self.line(f"linalg.yield {typed(self.arithmetic(self.arithmetic(a)))}")
        return result

    def contraction(self, x):
        """A `linalg.generic` that reduces a function of `x` to two results."""
        rank = len(x.shape)
        if rank < 2 or x.element in BYTE_FLOATS:
            return None
        kept = self.random.sample(range(rank), self.between(1, rank - 1))
        like = with_dims(x, [dims_of(x)[dim] for dim in kept])
        inits = [self.partner(like) for _ in range(self.pick((1, 1, 2)))]
        results = [like.but(name=self.name(), slack=ANY_NAN) for _ in inits]
        maps = listed(_map(rank, dims) for dims in (range(rank), *[kept] * len(inits)))
        kinds = listed('"parallel"' if dim in kept else '"reduction"' for dim in range(rank))
        opening = f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}"
        opening = f"{listed(results)} = {opening} ins({typed(x)}) outs({typed(*inits)})"
        with self.region(opening, f"}} -> ({listed(each.type for each in inits)})"):
            items = [Value(self.name(), x.element, slack=ANY_NAN) for _ in (x, *inits)]
            self.line(f"^bb0({listed(f'{item}: {item.type}' for item in items)}):")
            self.pool = items[:1]
            terms = [self.arithmetic(items[0]), items[0]]
            totals = [self.op(self.combiner(x.element), *pair) for pair in zip(items[1:], terms)]
            self.line(f"linalg.yield {typed(*totals)}")
        self.pool += results[1:]
        return results[0]

    def lookup(self, x):
        """A `linalg.generic` that reads `x` at places that other tensors give."""
        if 0 in x.shape:
            return None
        like = Value("", "i32", self.new_shape())
        places = [self.source(like, (0, size - 1)) for size in x.shape[:2]]
        like, rank = like.but(element=x.element, slack=x.slack), len(like.shape)
        maps = listed([_map(rank, range(rank))] * (len(places) + 1))
        kinds = listed(['"parallel"'] * rank)
        opening = f"linalg.generic {{indexing_maps = [{maps}], iterator_types = [{kinds}]}}"
        operands = f"ins({typed(*places)}) outs({typed(self.empty(like))})"
        result = like.but(name=self.name())
        with self.region(f"{result} = {opening} {operands}", f"}} -> {like.type}"):
            items = [Value(self.name(), each.element) for each in (*places, like)]
            self.line(f"^bb0({listed(f'{item}: {item.type}' for item in items)}):")
            at = [self.converted(item, "index") for item in items[:-1]]
            at += [self.index(self.between(0, size - 1)) for size in x.shape[2:]]
            item = self.emit(f"tensor.extract {x}[{listed(at)}] : {x.type}", x.element)
            self.line(f"linalg.yield {typed(item)}")
        return result

    def same_type(self, x):
        """Random ops from `x` to a value of its type that may be computed with."""
        kinds = ("flip", "insert_slice", "gather", "arithmetic", "named", "element", "reduce")
        for _ in range(self.between(0, 2)):
            result = self.step(x, kinds + ("loop", "branch") * (self.depth < 3))
            if (result.type, result.shape) == (x.type, x.shape) and result.slack < ROUNDED:
                x = result
        return x

    def loop(self, x):
        if x.dynamic:
            return None
        inits = [x, self.partner(x)][: self.between(1, 2)]
        stop = (self.runtime if self.chance(0.4) else self.index)(self.between(0, 4))
        bounds = f"{self.index(0)} to {stop} step {self.index(self.pick((1, 1, 2)))}"
        like, counter = x.but(slack=ANY_NAN * is_float(x.element)), self.name()
        results, carried = ([like.but(name=self.name()) for _ in inits] for _ in range(2))
        pairs = listed(f"{inner} = {init}" for inner, init in zip(carried, inits))
        opening = f"scf.for {counter} = {bounds} iter_args({pairs})"
        with self.region(f"{listed(results)} = {opening} -> ({listed(v.type for v in inits)})"):
            self.pool += carried
            yielded = [self.same_type(value) for value in carried]
            if x.shape[0] >= 4 and self.chance(0.5):
                row = x.but(shape=(1, *x.shape[1:]))
                offsets = listed([counter, *[0] * (len(x.shape) - 1)])
                window = f"[{offsets}] [{listed(row.shape)}] [{listed(1 for _ in x.shape)}]"
                whole = self.pick([x, *carried])
                row = self.emit(f"tensor.extract_slice {whole}{window} : {x.type} to $", row, like)
                row = self.same_type(row)
                text = f"tensor.insert_slice {row} into {yielded[0]}{window} : {row.type} into $"
                yielded[0] = self.emit(text, like)
            self.random.shuffle(yielded)
            self.line(f"scf.yield {typed(*yielded)}")
        self.pool += results[1:]
        return results[0]

    def branch(self, x):
        if x.dynamic:
            return None
        test = self.argument(Value("", "i1"))
        result = x.but(name=self.name(), slack=ANY_NAN * is_float(x.element))
        with self.region(f"{result} = scf.if {test} -> ({x.type})", None):
            self.line(f"scf.yield {typed(self.same_type(x))}")
        with self.region("} else"):
            self.line(f"scf.yield {typed(self.same_type(self.partner(x)))}")
        return result


def _map(rank, dims):
    counters, results = (listed(f"d{dim}" for dim in each) for each in (range(rank), dims))
    return f"affine_map<({counters}) -> ({results})>"


def _program(random, only_moves):
    graph = Graph(random)
    graph.pool.append(graph.new_tensor(graph.pick(ELEMENTS)))
    kinds = graph.MOVES + graph.COMPUTATIONS * 2 * (not only_moves)
    graph.grow(graph.pick((1, 1, 1, 1, 2, 2, 2, 2, 3, 3, 4, 7)), kinds)
    results = [graph.pool[-1], *(graph.pick(graph.pool) for _ in range(graph.pick((0, 0, 1, 2))))]
    text = graph.function(results)
    return Case(text, tuple(graph.inputs), only_moves=only_moves, **graph.machine())


def movement(random):
    return _program(random, only_moves=True)


def computation(random):
    return _program(random, only_moves=False)


def elementwise(random):
    """One or two ops on many odd values, to try each instruction sequence on each type."""
    graph = Graph(random)
    graph.values, element = "wild", graph.pick(dict.fromkeys(ELEMENTS))
    graph.pool.append(graph.source(Value("", element, (graph.pick((257, 700)),))))
    kinds = ("arithmetic", "arithmetic", "named", "cast", "cast", "convert", "select", "mixed")
    graph.grow(graph.pick((1, 1, 2)), (*kinds, "inexact"))
    return Case(graph.function(graph.pool[-1:]), tuple(graph.inputs), **graph.machine())


def large(random):
    """A few moves on more data than the whole of UB holds."""
    graph = Graph(random)
    graph.volume, graph.dynamism = graph.pick((40_000, 140_000)), graph.pick((0, 0, 0, 0, 0.4))
    shape = [graph.pick(graph.pick((SMALL, SMALL, EDGES))) for _ in range(graph.pick((0, 1, 1, 2)))]
    long = graph.volume // prod(shape) + graph.between(0, 3)
    shape.insert(graph.pick((0, 0, len(shape))), max(2, long))
    dynamic = frozenset(dim for dim in range(len(shape)) if graph.chance(graph.dynamism))
    graph.pool.append(graph.source(Value("", graph.pick(ELEMENTS), tuple(shape), dynamic)))
    graph.grow(graph.pick((1, 1, 2)), (*graph.MOVES, "concat", "pad"))
    text, cores = graph.function(graph.pool[-1:]), graph.machine()["cores"]
    return Case(text, tuple(graph.inputs), cores=cores, only_moves=True)
