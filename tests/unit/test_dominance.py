"""The dominator tree against the definition of dominance."""

import random
from io import BytesIO

from castopt.dialects import Dialects
from castopt.ir.dominance import DominatorTree
from castopt.syntax.blobs import read_source
from castopt.syntax.parser import parse_module


def reached(edges, without=None):
    seen, stack = set(), [0]
    while stack:
        if (block := stack.pop()) not in seen and block != without:
            seen.add(block)
            stack += edges[block]
    return seen


def test_a_block_dominates_those_that_cannot_be_reached_without_it(seed):
    generator = random.Random(seed)
    for _ in range(100):
        count = generator.randint(2, 14)
        edges = [[generator.randrange(1, count) for _ in range(generator.randint(1, 3))] for _ in range(count)]
        body = "".join(f"^b{n}:\nt.branch [{', '.join(f'^b{to}' for to in edges[n])}]\n" for n in range(count))
        module = parse_module(*read_source(BytesIO(f"t.f {{\n{body}}}\n".encode()), "f"), Dialects())
        (region,) = module.ops()[0].regions
        tree, order = DominatorTree(region), DominatorTree(region).preorder()
        for index, block in enumerate(region.blocks):
            dominated = {n for n, other in enumerate(region.blocks) if tree.dominates(block, other)}
            assert dominated == reached(edges) - reached(edges, without=index)
            assert all(order.index(block) <= order.index(region.blocks[n]) for n in dominated)
