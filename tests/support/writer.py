"""What the generators of random programs share: lines of text, and fresh names."""

from contextlib import contextmanager


def listed(items):
    return ", ".join(items)


def names(values):
    return listed(value.name for value in values)


def types(values):
    return listed(value.type for value in values)


def declared(values):
    return listed(f"{value.name}: {value.type}" for value in values)


class Writer:
    """A value is a named tuple with a `name`, that knows its `type`."""

    def __init__(self, generator):
        self.random = generator
        self.lines = []
        self.functions = []
        self._count = 0

    def fresh(self, prefix="%v"):
        self._count += 1
        return f"{prefix}{self._count}"

    def define(self, text):
        self.lines.append(f"{(name := self.fresh())} = {text}")
        return name

    def like(self, value, text):
        return value._replace(name=self.define(text))

    def renamed(self, values):
        return [value._replace(name=self.fresh()) for value in values]

    def several(self, values, text):
        """An op whose results are like these values."""
        results = self.renamed(values)
        self.lines.append(f"{names(results)} = {text}")
        return results

    @contextmanager
    def function(self, name, arguments, visibility="private"):
        """Gives a list for the results. What is written meanwhile is the function's body."""
        outer, self.lines, results = self.lines, [], []
        yield results
        head = f"func.func {visibility} {name}({declared(arguments)}) -> ({types(results)}) {{"
        self.functions.append("\n".join([head, *self.lines, f"return {names(results)} : {types(results)}", "}\n"]))
        self.lines = outer

    def call(self, name, arguments, results):
        return self.several(
            results, f"func.call {name}({names(arguments)}) : ({types(arguments)}) -> ({types(results)})"
        )

    def text(self):
        return "".join(self.functions)
