"""Printing with aliases written out."""

from io import BytesIO

import pytest

from castopt import InputError
from castopt.dialects import Dialects
from castopt.syntax.blobs import read_source
from castopt.syntax.parser import parse_module
from castopt.syntax.printer import print_module

DEFINITIONS = """\
#map = affine_map<(d0) -> (d0)>
#set = affine_set<(d0) : (d0 >= 0, d0 <= 4)>
#1 = 7
!function = (i32) -> i32
!element = f32
!tensor = tensor<4x!element>
#line = loc("a":1:2)
#call = loc(callsite(#line at #line))
"""


def local(text, keep_layout=False):
    module = parse_module(*read_source(BytesIO(text.encode()), "f"), Dialects())
    return print_module(module, keep_layout, local_scope=True)


@pytest.mark.parametrize(
    ("written", "printed"),
    [
        ("a.b {m = [#map]} : !tensor", "a.b {m = [affine_map<(d0) -> (d0)>]} : tensor<4xf32>"),
        ("a.b @f(!function) -> !function", "a.b @f((i32) -> i32) -> ((i32) -> i32)"),
        ("a.b {at = #line} loc(#call)", 'a.b {at = loc("a":1:2)} loc(callsite("a":1:2 at "a":1:2))'),
        ('a.b loc(fused<#line>[#line, "n"(#line)])', 'a.b loc(fused<loc("a":1:2)>["a":1:2, "n"("a":1:2)])'),
        ("a.b #set loc(#line)", 'a.b affine_set<(d0) : (d0 >= 0, d0 <= 4)> loc("a":1:2)'),
        ('%p:2 = a.b "#map", #map.x, #map<1>\na.c %p#1, #1', '%p:2 = a.b "#map", #map.x, #map<1>\na.c %p#1, 7'),
    ],
)
def test_aliases_are_written_out(written, printed):
    assert local(f"{DEFINITIONS}{written}\n") == f"{printed}\n"


def test_layout_and_resources_stay():
    rest = '{-# dialect_resources: { builtin: { w: "0x0100000001" } } #-}\n'
    assert local(f"!t = f32\na.b   !t // !t\n{rest}", keep_layout=True) == f"a.b   f32 // !t\n{rest}"


def test_a_long_chain_of_aliases_is_written_out():
    chain = "".join(f"#a{n + 1} = #a{n}\n" for n in range(3000))
    assert local(f"#a0 = 1\n{chain}a.b #a3000\n") == "a.b 1\n"


def test_aliases_that_cannot_be_written_out_are_refused():
    with pytest.raises(InputError, match="in terms of itself"):
        local("#a = [#b]\n#b = [#a]\na.b #a\n")
    doubling = "".join(f"#a{n + 1} = [#a{n}, #a{n}]\n" for n in range(60))
    with pytest.raises(InputError, match="too long"):
        local(f"#a0 = 1\n{doubling}a.b #a60\n")
