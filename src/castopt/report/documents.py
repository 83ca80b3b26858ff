"""Reports for other programs: JSON, SARIF and Graphviz."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import PurePath
from urllib.parse import quote

from castopt.diagnostics import Location, printable
from castopt.report.remark import FileReport, Neighbour, Remark, UnknownOp, total

REPORT_VERSION = 1
SARIF_SCHEMA = "https://json.schemastore.org/sarif-2.1.0.json"

Json = dict[str, object]

_COLOURS = {"removed": "palegreen", "rewritten": "khaki", "kept": "lightsalmon", "added": "lightskyblue"}
_OUTCOMES = {
    "removed": "A pass removes this cast.",
    "rewritten": "A pass changes this cast.",
    "kept": "This cast stays.",
    "added": "A pass adds this cast in place of others.",
}


def render(
    suffix: str,
    reports: Sequence[FileReport],
    passes: Sequence[str],
    version: str,
    measured: Mapping[str, Json] = {},
) -> str:
    """The report in the format for a file suffix. `measured` has the JSON fields from a back end's run, by path."""
    if suffix == ".dot":
        return _dot(reports)
    document = _sarif(reports, version) if suffix == ".sarif" else _json(reports, passes, version, measured)
    # A byte that is not UTF-8 has no place in JSON, so it becomes a question mark.
    return json.dumps(document, indent=2, ensure_ascii=False).encode("utf-8", "replace").decode() + "\n"


def _json(reports: Sequence[FileReport], passes: Sequence[str], version: str, measured: Mapping[str, Json]) -> Json:
    files = [
        {
            "path": report.path,
            "errors": [{"message": error.message, **_place(error.location)} for error in report.errors],
            "total": total("total", report.tallies)._asdict(),
            "kinds": [tally._asdict() for tally in report.tallies],
            "unknown_ops": [_json_unknown_op(entry) for entry in report.unknown_ops],
            "casts": [_json_cast(remark) for remark in report.remarks],
            "arguments": [change._asdict() for change in report.arguments],
            "comparison": None,
            "diagnosis": None,
            **measured.get(report.path, {}),
        }
        for report in reports
    ]
    return {"format": "castopt-report", "version": REPORT_VERSION, "castopt": version, "passes": passes, "files": files}


def _json_unknown_op(entry: UnknownOp) -> Json:
    why = {"reason": entry.reason, "possible_casts": entry.possible_casts}
    return {"op": entry.op, "count": entry.occurrences, **_place(entry.first), **why}


def _json_cast(remark: Remark) -> Json:
    fields = ("op", "source_type", "result_type", "outcome", "rule", "exact", "code", "reason", "hint")
    more = {field: getattr(remark, field) for field in ("note", "bytes", "layer", "python_line")}
    blocker = remark.blocker and {"op": remark.blocker.op, **_place(remark.blocker.location)}
    return {
        **_place(remark.location),
        **{field: getattr(remark, field) for field in fields},
        "blocker": blocker,
        **more,
        "origin": remark.origin and str(remark.origin),
    }


def _place(location: Location) -> Json:
    return {"line": location.line, "column": location.column}


def _sarif(reports: Sequence[FileReport], version: str) -> Json:
    rules = {f"cast-{outcome}": text for outcome, text in _OUTCOMES.items()}
    rules |= {"bad-input": "The input is refused.", "harm": "The program is worse after the passes."}
    rules |= {"precision": "This op takes the model past its budget of error."}
    results = [_sarif_cast(remark) for report in reports for remark in report.remarks]
    results += [
        _sarif_result(rule, "error", error.message, error.location)
        for report in reports
        for rule, errors in (("bad-input", report.errors), ("harm", report.harm))
        for error in errors
    ]
    results += [
        _sarif_result("precision", found.severity.replace("remark", "note"), found.message, found.location)
        for report in reports
        for found in report.findings
    ]
    described = [{"id": name, "shortDescription": {"text": text}} for name, text in rules.items()]
    run = {
        "tool": {"driver": {"name": "castopt", "version": version, "rules": described}},
        "columnKind": "unicodeCodePoints",
        "results": results,
    }
    return {"$schema": SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}


def _sarif_cast(remark: Remark) -> Json:
    level = "warning" if remark.outcome in ("removed", "rewritten") else "note"
    result = _sarif_result(f"cast-{remark.outcome}", level, remark.message, remark.location)
    related = [(remark.blocker.location, remark.blocker.op)] if remark.blocker else []
    if isinstance(remark.origin, Location) and remark.origin.line:
        related.append((remark.origin, "the source of this cast"))
    if related:
        result["relatedLocations"] = [{**_sarif_location(place), "message": {"text": text}} for place, text in related]
    return {**result, "properties": _json_cast(remark)}


def _sarif_result(rule: str, level: str, message: str, location: Location) -> Json:
    # In a SARIF message, braces are placeholders and square brackets are links.
    text = message.replace("{", "{{").replace("}", "}}").replace("[", "\\[").replace("]", "\\]")
    return {"ruleId": rule, "level": level, "message": {"text": text}, "locations": [_sarif_location(location)]}


def _sarif_location(location: Location) -> Json:
    path = PurePath(location.file)
    uri = f"{'file://' if path.is_absolute() else ''}{quote(os.fsencode(path.as_posix()))}"
    region = {"startLine": location.line, "startColumn": max(location.column, 1)}  # a `loc(...)` may have column 0
    return {"physicalLocation": {"artifactLocation": {"uri": uri}, "region": region}}


def _dot(reports: Sequence[FileReport]) -> str:
    lines = [
        "digraph casts {",
        "  rankdir=LR;",
        '  node [shape=box, style="rounded,filled", fillcolor=white, fontname=Helvetica];',
    ]
    for number, report in enumerate(reports):
        lines += [f"  subgraph cluster_{number} {{", f"    label={_quoted(report.path)};"]
        lines += [f"    {line}" for line in _dot_file(report, f"f{number}")]
        lines.append("  }")
    return "\n".join([*lines, "}", ""])


def _dot_file(report: FileReport, prefix: str) -> list[str]:
    def node(place: Remark | Neighbour) -> str:
        is_added = isinstance(place, Remark) and place.outcome == "added"
        return f"{prefix}_{place.location.line}_{place.location.column}{'_added' if is_added else ''}"

    nodes: dict[str, str] = {}
    edges: dict[str, None] = {}
    for remark in report.remarks:
        for neighbour in filter(None, (remark.producer, *remark.users)):
            nodes.setdefault(node(neighbour), f"label={_quoted(neighbour.op, f'line {neighbour.location.line}')}")
        outcome = f"line {remark.location.line}: {remark.outcome}{f' by {remark.rule}' if remark.rule else ''}"
        origin = [f"from {remark.origin}"] if remark.origin else []
        label = _quoted(remark.op, f"{remark.source_type} to {remark.result_type}", outcome, *origin)
        nodes[node(remark)] = f"label={label}, fillcolor={_COLOURS[remark.outcome]}, tooltip={_quoted(remark.message)}"
        edges.update((f"{node(producer)} -> {node(remark)};", None) for producer in [remark.producer] if producer)
        edges.update((f"{node(remark)} -> {node(user)};", None) for user in remark.users)
    return [*(f"{name} [{attributes}];" for name, attributes in nodes.items()), *edges]


def _quoted(*lines: str) -> str:
    escaped = (printable(line).replace("\\", "\\\\").replace('"', '\\"').replace("&", "&amp;") for line in lines)
    return '"' + "\\n".join(escaped) + '"'
