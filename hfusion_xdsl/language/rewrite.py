"""Rewrites a kernel's syntax tree, so that its control flow can depend on run-time values.

Python still runs the function, in one frame and with its own lines and columns. Each construct
asks an object of `branches` or `loops` what to do, and behaves as written if it is on constants.
"""

import ast
import inspect
import linecache
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from tokenize import TokenError
from types import CellType, CodeType, FunctionType, SimpleNamespace
from typing import Any, TypeVar, cast

from . import branches, expressions, loops
from .constants import plain

Node = TypeVar("Node", bound=ast.AST)

_RUNTIME, _CALL = "<runtime>", "<call>"
"""Variables that the rewrite adds. No name in a source can clash with them."""

_FUNCTIONS = SimpleNamespace(
    **{each.__name__: each for each in (branches.Call, branches.Branch, branches.choose)},
    **{each.__name__: each for each in (loops.Loop, loops.jump, plain)},
    **{name: getattr(expressions, name) for name in expressions.__all__},
)
_SCOPES = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef | ast.Lambda
_UNMOVABLE = ast.NamedExpr | ast.Yield | ast.YieldFrom


def _walk(nodes: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """The nodes and all below them, but for what nested functions and classes hold."""
    for node in nodes:
        yield node
        if not isinstance(node, _SCOPES):
            yield from _walk(ast.iter_child_nodes(node))


def _has(kind: Any, *nodes: ast.AST) -> bool:
    return any(isinstance(node, kind) for node in _walk(nodes))


def _always_returns(statements: list[ast.stmt]) -> bool:
    return any(
        isinstance(each, ast.Return)
        or (
            isinstance(each, ast.If) and _always_returns(each.body) and _always_returns(each.orelse)
        )
        for each in statements
    )


def _at(model: ast.AST, node: Node) -> Node:
    """`node`, with the position of `model` wherever it has none. Of a statement, its first line."""
    ast.copy_location(node, model)
    if isinstance(model, ast.stmt) and isinstance(node, ast.stmt | ast.expr):
        node.end_lineno, node.end_col_offset = model.lineno, model.col_offset + 1
    return ast.fix_missing_locations(node)


def _load(name: str) -> ast.expr:
    return ast.Name(name, ast.Load())


def _member(owner: str, name: str) -> ast.expr:
    return ast.Attribute(_load(owner), name, ast.Load())


def _call(owner: str, name: str, *arguments: ast.expr) -> ast.expr:
    return ast.Call(_member(owner, name), list(arguments), [])


def _expression(model: ast.expr, name: str, *arguments: ast.expr) -> ast.expr:
    """A call of the run time that takes the place of `model`."""
    function = _member(_RUNTIME, name)
    for part in ast.walk(function):  # On one line, or Python gives the call the last line.
        ast.copy_location(part, model)
        vars(part).update(end_lineno=model.lineno, end_col_offset=model.col_offset + 1)
    return _at(model, ast.Call(function, list(arguments), []))


def _store(name: str, value: ast.expr) -> ast.stmt:
    return ast.Assign([ast.Name(name, ast.Store())], value)


def _arguments(names: Iterable[str] = ()) -> ast.arguments:
    return ast.arguments([], [ast.arg(name) for name in names], None, [], [], None, [])


def _thunk(body: ast.expr) -> ast.expr:
    return ast.Lambda(_arguments(), body)


def _is_constexpr(annotation: ast.expr) -> bool:
    match annotation:
        case ast.Name("constexpr") | ast.Attribute(_, "constexpr"):
            return True
        case _:
            return False


class _Expressions(ast.NodeTransformer):
    def __init__(self, local_names: set[str]):
        self._locals = local_names

    def visit(self, node: ast.AST) -> Any:
        return node if isinstance(node, _SCOPES | ast.pattern) else super().visit(node)

    def _is_global(self, node: ast.expr) -> bool:
        if not isinstance(node, ast.Name):
            return False
        return isinstance(node.ctx, ast.Load) and node.id not in self._locals

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return _expression(node, "plain", node) if self._is_global(node) else node

    def _attribute(self, node: ast.Attribute) -> ast.expr:
        name = ast.Constant(node.attr)
        node.value = _expression(node.value, "receiver", self.visit(node.value), name)
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        if not isinstance(node.ctx, ast.Load):
            return self.generic_visit(node)
        return _expression(node, "plain", self._attribute(node))

    def visit_Call(self, node: ast.Call) -> ast.expr:
        if isinstance(node.func, ast.Attribute):
            self._attribute(node.func)
        elif self._is_global(node.func):
            node.func = _expression(node.func, "callee", node.func)
        else:
            node.func = self.visit(node.func)
        node.args = [self.visit(each) for each in node.args]
        node.keywords = [self.visit(each) for each in node.keywords]
        return node

    def visit_List(self, node: ast.List | ast.ListComp) -> ast.expr:
        self.generic_visit(node)
        is_target = isinstance(node, ast.List) and not isinstance(node.ctx, ast.Load)
        return node if is_target else _expression(node, "listed", node)

    def visit_ListComp(self, node: ast.ListComp) -> ast.expr:
        return self.visit_List(node)

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.expr:
        self.generic_visit(node)
        return _expression(node, "not_", node.operand) if isinstance(node.op, ast.Not) else node

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        self.generic_visit(node)
        name = "and_" if isinstance(node.op, ast.And) else "or_"
        return _expression(node, name, *map(_thunk, node.values))

    def visit_IfExp(self, node: ast.IfExp) -> ast.expr:
        self.generic_visit(node)
        return _expression(node, "choose", node.test, _thunk(node.body), _thunk(node.orelse))


class _Statements:
    def __init__(self, local_names: set[str]):
        self._locals = local_names
        self._expression = _Expressions(local_names).visit
        self._open: list[tuple[str, bool]] = []
        """The variable of each construct around the statement, and whether that is a loop."""

    def _capture(self, *nodes: ast.AST) -> ast.expr:
        """A lambda whose cells are the variables that these nodes assign."""
        stored = set[str]()
        for node in _walk(nodes):
            if isinstance(getattr(node, "ctx", None), ast.Store | ast.Del):
                while isinstance(node, ast.Subscript):
                    node = node.value
                stored |= {node.id} if isinstance(node, ast.Name) else set()
        return _thunk(ast.Tuple([*map(_load, sorted(stored & self._locals))], ast.Load()))

    def block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        """What follows a `return` in a branch runs only on the paths that have not taken it."""
        rewritten: list[ast.stmt] = []
        for at, each in enumerate(statements):
            if not (rest := statements[at + 1 :]) or not _has(ast.Return, each):
                rewritten += self._statement(each)
                continue
            if _always_returns([each]):
                return rewritten + self._statement(each)
            if isinstance(each, ast.If) and _always_returns(each.body):
                each.orelse += rest
                return rewritten + self._statement(each)
            if isinstance(each, ast.If) and _always_returns(each.orelse):
                each.body += rest
                return rewritten + self._statement(each)
            return rewritten + self._statement(each) + self._while_running(rest)
        return rewritten

    def _while_running(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        return self._branch(statements[0], _member(_CALL, "running"), statements, [])

    def _branch(
        self, model: ast.stmt, test: ast.expr, body: list[ast.stmt], orelse: list[ast.stmt]
    ) -> list[ast.stmt]:
        name, capture = f"<{len(self._open)}>", self._capture(*body, *orelse)
        self._open.append((name, False))
        statements = [
            _store(name, _call(_RUNTIME, "Branch", _load(_CALL), test, capture)),
            ast.If(_call(name, "then"), self.block(body), []),
            ast.If(_call(name, "otherwise"), self.block(orelse) or [ast.Pass()], []),
            ast.Expr(_call(name, "join")),
        ]
        self._open.pop()
        return [_at(model, each) for each in statements]

    def _loop(self, node: ast.For | ast.While) -> list[ast.stmt]:
        name, returns = f"<{len(self._open)}>", _has(ast.Return, *node.body)
        if isinstance(node, ast.For):
            capture, target = self._capture(node.target, *node.body), node.target
            iterator = _call(name, "over", self._expression(node.iter), self._capture(target))
        else:
            capture, target = self._capture(*node.body), ast.Name("<unused>", ast.Store())
            iterator = _call(name, "until_false", _thunk(self._expression(node.test)))
        rewrite = self._while_running if returns else self.block
        self._open.append((name, True))
        inside = rewrite(node.body)
        self._open.pop()
        statements = [
            _store(name, _call(_RUNTIME, "Loop", _load(_CALL), capture)),
            ast.For(target, iterator, inside, rewrite(node.orelse) if node.orelse else []),
        ]
        return [_at(node, each) for each in statements]

    def _jump(self, node: ast.Break | ast.Continue) -> list[ast.stmt]:
        loop = max(at for at, (_, is_loop) in enumerate(self._open) if is_loop)
        keyword = ast.Constant("break" if isinstance(node, ast.Break) else "continue")
        left = [_load(name) for name, _ in self._open[loop:]]
        return [_at(node, ast.Expr(_call(_RUNTIME, "jump", keyword, *left))), node]

    def _assignment(self, model: ast.stmt, targets: list[ast.expr], value: ast.expr) -> ast.stmt:
        name = ast.Constant(_target(targets[0]))
        return _at(model, ast.Assign(targets, _expression(value, "assigned", value, name)))

    def _statement(self, node: ast.stmt) -> list[ast.stmt]:
        visit = self._expression
        match node:
            case ast.If():
                return self._branch(node, visit(node.test), node.body, node.orelse)
            case ast.For() | ast.While():
                return self._loop(node)
            case ast.Break() | ast.Continue():
                return self._jump(node)
            case ast.Return():
                value = [] if node.value is None else [visit(node.value)]
                leave = ast.Return(_call(_CALL, "returned"))
                return [_at(node, ast.If(_call(_CALL, "returns", *value), [leave], []))]
            case ast.Assert():
                message = node.msg and visit(node.msg)
                test = _call(
                    _RUNTIME, "holds", visit(node.test), _thunk(message or ast.Constant(""))
                )
                return [_at(node, ast.Assert(test, message))]
            case ast.Assign():
                return [self._assignment(node, [*map(visit, node.targets)], visit(node.value))]
            case ast.AnnAssign(value=ast.expr() as value) if _is_constexpr(node.annotation):
                return [_at(node, ast.Assign([visit(node.target)], visit(value)))]
            case ast.AnnAssign(value=ast.expr() as value):
                return [self._assignment(node, [visit(node.target)], visit(value))]
            case ast.AugAssign(target=ast.Name(name) as target):
                again = self._assignment(node, [target], _at(target, _load(name)))
                return [visit(node), again]
            case _:
                return [self._other(node)]

    def _other(self, node: Node) -> Node:
        """A statement that Python runs as it is, or a clause of one, with its parts rewritten."""
        if isinstance(node, _SCOPES):
            return node
        for field, value in ast.iter_fields(node):
            if not isinstance(value, list):
                setattr(node, field, self._part(value))
            elif (parts := cast(list[Any], value)) and isinstance(parts[0], ast.stmt):
                setattr(node, field, self.block(parts))
            else:
                setattr(node, field, [self._part(each) for each in parts])
        return node

    def _part(self, part: object) -> object:
        if isinstance(part, ast.ExceptHandler | ast.match_case):
            return self._other(part)
        return self._expression(part) if isinstance(part, ast.AST) else part


def _target(node: ast.expr) -> Any:
    """The name that is assigned, or those that a tuple unpacks to."""
    if isinstance(node, ast.Tuple | ast.List) and not _has(ast.Starred, *node.elts):
        return tuple(map(_target, node.elts))
    return node.id if isinstance(node, ast.Name) else ""


def _definition(code: CodeType, lines: list[str]) -> ast.FunctionDef | None:
    """The `def` that `code` was compiled from, with its lines and columns in the file."""
    try:
        block = inspect.getblock(lines[code.co_firstlineno - 1 :])
        is_indented = bool(block) and block[0][:1].isspace()
        module = ast.parse("if 1:\n" * is_indented + "".join(block))
    except (SyntaxError, ValueError, TokenError):
        return None
    found = next((each for each in _walk(module.body) if isinstance(each, _SCOPES)), None)
    if not isinstance(found, ast.FunctionDef) or found.name != code.co_name:
        return None
    names = [each.arg for each in (*found.args.posonlyargs, *found.args.args)]
    if names != list(code.co_varnames[: code.co_argcount]):
        return None
    return ast.increment_lineno(found, code.co_firstlineno - 1 - is_indented)


def _can_rewrite(definition: ast.FunctionDef, fn: Callable[..., Any]) -> bool:
    # Triton has neither `:=` nor `yield`, which would mean something else in a lambda.
    if _has(_UNMOVABLE, *definition.body):
        return False
    # A notebook such as marimo renames some globals before it compiles a cell.
    spelled = {name for node in ast.walk(definition) for name in _names(node)}
    used = (name for name in fn.__code__.co_names if name.isidentifier())
    return all(name in spelled or name not in fn.__globals__ for name in used)


def _names(node: ast.AST) -> Iterator[str]:
    return (value for _, value in ast.iter_fields(node) if isinstance(value, str))


def _compiled(definition: ast.FunctionDef, original: CodeType) -> CodeType:
    body, last = definition.body, list[ast.stmt]()
    if _has(ast.Return, *(each for each in body if not isinstance(each, ast.Return))):
        end = ast.Pass(lineno=body[-1].end_lineno or 0, col_offset=body[-1].col_offset)
        body = [*body, _at(end, ast.Return())]
        last = [_at(end, ast.Return(_call(_CALL, "returned")))]
    start = _at(definition, _store(_CALL, _call(_RUNTIME, "Call")))
    rewriter = _Statements({*original.co_varnames, *original.co_cellvars})
    definition.body = [start, *rewriter.block(body), *last]
    # An enclosing function makes free variables of those that were, and of the run time.
    outer = ast.parse("def outer(): pass")
    vars(outer.body[0]).update(
        args=_arguments([_RUNTIME, *original.co_freevars]), body=[definition]
    )
    definition.name, definition.decorator_list = "<kernel>", []
    code = compile(
        ast.fix_missing_locations(outer), original.co_filename, "exec", dont_inherit=True
    )
    for name in ("outer", definition.name):
        code = next(c for c in code.co_consts if isinstance(c, CodeType) and c.co_name == name)
    return code.replace(co_name=original.co_name, co_qualname=original.co_qualname)


class Traceable:
    """A function of a kernel, and its source as that was when it was defined."""

    def __init__(self, fn: Callable[..., Any]):
        self.fn = fn
        linecache.checkcache(file := fn.__code__.co_filename)
        self._lines = linecache.getlines(file, fn.__globals__)

    @cached_property
    def rewritten(self) -> Callable[..., Any]:
        """What to call while tracing. Without its source, that is the function as it is."""
        fn, original = self.fn, self.fn.__code__
        definition = _definition(original, self._lines)
        if definition is None or not _can_rewrite(definition, fn):
            return fn
        code = _compiled(definition, original)
        cells = dict(zip(original.co_freevars, fn.__closure__ or ()))
        cells[_RUNTIME] = CellType(_FUNCTIONS)
        closure = tuple(cells[name] for name in code.co_freevars)
        function = FunctionType(code, fn.__globals__, None, plain(fn.__defaults__), closure)
        function.__kwdefaults__ = {k: plain(v) for k, v in (fn.__kwdefaults__ or {}).items()}
        return function
