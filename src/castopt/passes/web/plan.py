"""Decides which values of a web get the new type, before anything is edited.

A value is *available* if it can be had in the new type, which needs all its inputs to be. It is *shared* if some
user needs the old type, and so then do its inputs. A shared value gets a twin; any other is retyped in place.
Buffers and weights cannot have twins, so if they are shared they are not available.
"""

from __future__ import annotations

from collections.abc import Callable

from castopt.analysis.buffers import Buffer
from castopt.analysis.casts import Cast, as_cast, contraction_fed_by
from castopt.analysis.flow import scalar_of
from castopt.dialects.conversions import is_portable
from castopt.ir.core import Operation, Pin, Use, Value, may_use
from castopt.ir.form import Edit
from castopt.ir.spec import Role, Trait
from castopt.ir.types import is_buffer
from castopt.passes.folds import Fold, spelling_like
from castopt.passes.web import generics, literals, memory
from castopt.passes.web.destinations import why_no_destination
from castopt.passes.web.goal import Goal
from castopt.rewrite.rewriter import Rewriter
from castopt.rewrite.rule import Kept, Outcome, protected
from castopt.semantics.formats import IntFormat, format_of

# Dialects whose ops take any signless integer or float.
_UNRESTRICTED = ("affine", "arith", "bufferization", "linalg", "memref", "tensor", "vector")


class Node:
    __slots__ = ("buffer", "inputs", "is_extended", "is_unique", "shared", "sinks", "targets", "unavailable", "value")

    def __init__(self, value: Value) -> None:
        self.value = value
        self.buffer: Buffer | None = None
        self.inputs: list[Node] = []
        self.targets: list[Node] = []
        self.sinks: list[tuple[Cast, Fold]] = []
        self.is_unique = False  # it cannot have a twin
        self.is_extended = False  # its twin is a new cast of it
        self.unavailable: Outcome = None
        self.shared: Outcome = None

    @property
    def role(self) -> Role | None:
        return self.value.op.role if self.value.op else None

    @property
    def is_accumulator(self) -> bool:
        return self.role in (Role.CONTRACTION, Role.SUM) and not self.is_extended


def _dead_ends(_: Rewriter) -> dict[object, Kept]:
    """The values that stopped a plan this round, so that a buffer with many readers is looked at once."""
    return {}


class Plan:
    def __init__(self, seed: Cast, goal: Goal, rewriter: Rewriter) -> None:
        self.seed = seed
        self.goal = goal
        self.refused: dict[Operation, Kept] = {}
        self.edits: dict[Operation, list[Edit]] = {}  # to the literals of constants and attributes
        self.commits: list[Callable[[], object]] = []  # store the converted weights
        self.nodes: dict[Value, Node] = {}
        self._rewriter = rewriter
        self._flow = goal.flow
        self._dead_ends = rewriter.analysis(_dead_ends)
        self._unexplored: list[Node] = []
        self._node(seed.source)
        while self._unexplored:
            self._explore(self._unexplored.pop())
        self._propagate()
        self.converted = self._wanted()
        if seed.op not in self.refused and (kept := self._why_not_worthwhile() or self._convert_literals()):
            self.refused.update((cast.op, kept) for node in self.converted for cast, _ in node.sinks)

    def _node(self, value: Value) -> Node:
        value = self._flow.node(value)
        if value not in self.nodes:
            self.nodes[value] = Node(value)
            self._unexplored.append(self.nodes[value])
        return self.nodes[value]

    def _explore(self, node: Node) -> None:
        value = node.value
        node.is_extended = not is_buffer(value.type) and self.goal.may_extend(value)
        if node.is_extended:
            node.shared = Kept("its old users stay")
            return
        explore = self._explore_buffer if is_buffer(value.type) else self._explore_value
        node.unavailable = self._dead_ends.get((value, self.goal.key)) or explore(node)
        if node.unavailable:
            self._dead_ends[value, self.goal.key] = node.unavailable
            if self.seed.source is value:
                self.refused[self.seed.op] = node.unavailable
        elif node.buffer:
            self._follow_uses(node, node.buffer.reads)
        elif len(value.uses) > 1 and self._is_cheap_to_copy(node):
            # Following its other users would join webs that have nothing else in common.
            node.shared = Kept(f"{value.name} has other users", value.op)
            self._follow_uses(node, [(self.seed.op, 0)] if self.seed.source is value else [])
        else:
            self._follow_uses(node, list(value.uses))

    def _is_cheap_to_copy(self, node: Node) -> bool:
        """A splat, an empty tensor, or a tensor filled with a constant."""
        op = node.value.op
        filler = op.operands[0].op if op and op.has(Trait.FILL) else op
        return filler is not None and filler.role in (Role.CONSTANT, Role.EMPTY) and not node.is_unique

    def _explore_buffer(self, node: Node) -> Outcome:
        buffer = self._flow.buffers.analyse(node.value)
        node.buffer, node.is_unique = buffer, True
        if kept := memory.why_not_retype(buffer, self.goal):
            return kept
        if buffer.constant:
            return literals.why_not_convert(buffer.constant.op, self.goal, self._rewriter)
        for writer, link in self._flow.written_links(buffer):
            if link is not None:
                kept = self._link(node, [link])
            elif writer.role is Role.CONTRACTION:
                kept = self.goal.check_contraction(writer)
            else:
                kept = Kept(f"'{writer.name}' writes {self.goal.old} values to the buffer", writer)
            if kept:
                return kept
        return None

    def _explore_value(self, node: Node) -> Outcome:
        value, goal = node.value, self.goal
        op = value.op or (value.block.region.op if value.block else None)
        if op is not None and op.is_protected:
            return protected(op)
        if value.pin is Pin.FROZEN or op is None:
            return Kept(f"{value.name} is defined or used in a way that is not understood", op)
        if cast := as_cast(value.op):
            usable = cast.changes_only_elements and may_use(op, cast.source)
            return goal.check_cast(cast) if usable else Kept("an earlier cast changes more than the elements", op)
        if not self._takes_new_type(op):
            return Kept(f"'{op.name}' may not take {goal.new}", op)
        if value.pin:
            node.shared = self._rewriter.why_not_replace(value)
        if node.role is Role.CONSTANT:
            node.is_unique = not literals.may_copy(op, goal, self._rewriter)
            return literals.why_not_convert(op, goal, self._rewriter)
        if node.role is Role.EMPTY:
            return None
        return self._explore_accumulator(node, op) if node.is_accumulator else self._explore_links(node, op)

    def _explore_accumulator(self, node: Node, op: Operation) -> Outcome:
        if node.value.index or node.value.pin:
            return Kept(f"this result of '{op.name}' keeps its type", op)
        narrowing = spelling_like(self.seed, self.goal.new, self.goal.old, self._rewriter)
        node.is_unique = op.role is Role.SUM or not (narrowing and generics.can_narrow_like(self.seed, node.value))
        starts = [(op, op.form.destination)] if op.has(Trait.ACCUMULATES) and op.form.destination is not None else []
        return self.goal.check_contraction(op) or why_no_destination(node.value, starts) or self._link(node, starts)

    def _explore_links(self, node: Node, op: Operation) -> Outcome:
        links = self._flow.links(node.value)
        if links is None:
            if node.value.op is None:
                return Kept(f"some of the elements arrive as {self.goal.old}, in the argument {node.value.name}", op)
            return Kept(f"some of the elements are computed in {self.goal.old} by '{op.name}'", op)
        node.is_unique = not generics.can_grow(op) if op.role is Role.GENERIC else bool(op.regions)
        return why_no_destination(node.value, links) or self._link(node, links)

    def _takes_new_type(self, op: Operation) -> bool:
        number, dialect = format_of(self.goal.new), op.form.spec.dialect
        is_typed = isinstance(number, IntFormat) and not number.is_signless
        return is_portable(number) or dialect == self.goal.dialect or (dialect in _UNRESTRICTED and not is_typed)

    def _link(self, node: Node, links: list[Use]) -> Outcome:
        for op, index in links:
            source = op.operands[index]
            if op.is_protected:
                return protected(op)
            if scalar_of(self._flow.node(source)) != self.goal.old:
                return Kept(f"'{op.name}' converts its operand", op)
            if not is_buffer(source.type) and (source.home is None or source.home.region.fence is not op.fence):
                return Kept("the elements enter a region that may be isolated", op.fence.op)
            node.inputs.append(self._node(source))
        return None

    def _follow_uses(self, node: Node, uses: list[Use]) -> None:
        for op, index in uses:
            if op.is_protected:
                node.shared = protected(op)
            elif index == 0 and (cast := as_cast(op)):
                fold = self._fold(cast, node.value)
                if isinstance(fold, Kept):
                    node.shared = self.refused[op] = fold._replace(blocker=fold.blocker or op)
                else:
                    node.sinks.append((cast, fold))
            elif (target := self._flow.target(op, index)) and scalar_of(target) == self.goal.old:
                if target is not node.value:
                    node.targets.append(self._node(target))
            elif op.role is not Role.QUERY or index:
                node.shared = Kept(f"'{op.name}' uses the elements as {self.goal.old}", op)

    def _fold(self, cast: Cast, value: Value) -> Fold | Kept:
        if not cast.changes_only_elements or cast.source_type == cast.result_type:
            return Kept("a cast of the elements does more, or less, than convert them", cast.op)
        if value.home is None or value.home.region.fence is not cast.op.fence:
            return Kept("the elements enter a region that may be isolated", cast.op.fence.op)
        if cast.conversion.is_lossless and (multiply := contraction_fed_by(cast.result)):
            return Kept(f"this is how a contraction of {self.goal.old} values is written", multiply)
        fold = self.goal.fold(cast)
        is_gone = isinstance(fold, Fold) and fold.spelling is None
        return (self._rewriter.why_not_replace(cast.result) if is_gone else None) or fold

    def _propagate(self) -> None:
        users: dict[Node, list[Node]] = {node: [] for node in self.nodes.values()}
        sources: dict[Node, list[Node]] = {node: list(node.inputs) for node in users}
        for node in users:
            for source in node.inputs:
                users[source].append(node)
            for target in node.targets:
                sources[target].append(node)
        pending = [node for node in users if node.unavailable or node.shared]
        while pending:
            node = pending.pop()
            if node.shared and node.is_unique and not node.unavailable:
                node.unavailable = node.shared
            for user in users[node] if node.unavailable else ():
                if not user.unavailable:
                    user.unavailable = node.unavailable
                    pending.append(user)
            # A shared accumulator is retyped all the same, and narrowed for its other users.
            burden = node.unavailable or (None if node.is_accumulator else node.shared)
            for source in sources[node] if burden else ():
                if not source.shared:
                    source.shared = burden
                    pending.append(source)

    def _wanted(self) -> list[Node]:
        """The nodes that the folded casts need, and the users of those that change in place."""
        for node in self.nodes.values():
            if node.unavailable:
                self.refused.update((cast.op, node.unavailable) for cast, _ in node.sinks)
        wanted = dict.fromkeys(node for node in self.nodes.values() if node.sinks and not node.unavailable)
        pending = list(wanted)
        while pending:
            node = pending.pop()
            for other in node.inputs if node.shared else node.inputs + node.targets:
                if other not in wanted:
                    wanted[other] = None
                    pending.append(other)
        return list(wanted)

    def _why_not_worthwhile(self) -> Outcome:
        sinks = [fold for node in self.converted for _, fold in node.sinks]
        origins = [node for node in self.converted if node.role is Role.CAST and not node.is_extended]
        removed = sum(fold.spelling is None for fold in sinks) + sum(not node.shared for node in origins)
        shared = [node for node in self.converted if node.shared]
        added = [node for node in shared if node.is_extended or node.is_accumulator or node.role is Role.SHAPE_CAST]
        must_gain = not self.goal.changes_rounding or any(node.role is Role.ARITHMETIC for node in self.converted)
        if removed - len(added) >= must_gain:
            return None
        culprit = next((node.shared for node in (*added, *origins) if node.shared), None)
        return Kept("no fewer casts would be left, as other users need the old type", culprit and culprit.blocker)

    def _convert_literals(self) -> Outcome:
        for node in self.converted:
            op = node.buffer.constant.op if node.buffer and node.buffer.constant else node.value.op
            if op and op.role in (Role.CONSTANT, Role.GLOBAL, Role.MONOTONE) and not node.is_extended:
                converted = literals.convert(op, self.goal, self._rewriter)
                if isinstance(converted, Kept):
                    return converted
                self.edits[op] = converted.edits
                self.commits += converted.commits
        return None
