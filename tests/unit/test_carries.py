"""A mistake in the `carries` of an op definition is reported when the definition is made."""

import re

import pytest

from castopt.dialects.definitions import carries


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("operands yield -> results", "unknown source 'yield'; expected operands, "),
        ("yields -> result", "unknown target 'result'; expected results, "),
        ("results -> yields", "unknown source 'results'"),
        ("yields:first -> results", "unknown source 'yields:first'"),
        ("operands:1 -> results", "unknown source 'operands:1'"),
        ("yields *operands -> results", "must have '*operands' as its first source"),
        ("yields results", "is not of the form 'sources -> targets'"),
        ("yields ->", "is not of the form 'sources -> targets'"),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(ValueError, match=re.escape(message)):
        carries(text)
