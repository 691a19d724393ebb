"""Rewrite the syntax of Python 3.12 and later as that of 3.11, line for line.

The result is never run. It keeps every name and line number, for the index, and what is evaluated
lazily still is not sure to be evaluated, for the proofs.
"""

import re
import zlib

import tree_sitter
import tree_sitter_python

_LANGUAGE = tree_sitter.Language(tree_sitter_python.language())
_MAX_INDENTS = 200  # tree-sitter crashes the process near 500 levels
_LAZY_IMPORT = re.compile(r"^([ \t]*)lazy +(?=import |from )", re.MULTILINE)
_INDENT = re.compile(r"^[ \t\f]+", re.MULTILINE)
_PATTERNS = """
(function_definition type_parameters: (_) @parameters)
(class_definition type_parameters: (_) @parameters)
(type_alias_statement) @alias
(except_clause "," ) @handler
(string (string_start) @start (#match? @start "[fFtT]")) @template
(_ body: [(list_splat) (dictionary_splat)] @unpacking (for_in_clause))
"""
_QUERY = tree_sitter.Query(_LANGUAGE, _PATTERNS)


def rewritten(text: str) -> str:
    if len(set(_INDENT.findall(text))) > _MAX_INDENTS:
        return text
    source = _LAZY_IMPORT.sub(r"\1if True: ", text).encode(errors="replace")
    root = tree_sitter.Parser(_LANGUAGE).parse(source).root_node
    captures = tree_sitter.QueryCursor(_QUERY).captures(root)
    edits = [
        edit
        for kind, nodes in captures.items()
        if kind != "start"
        for node in nodes
        for edit in _edits(kind, node)
    ]
    pieces, done = [], 0
    for start, end, replacement in sorted(edits, key=lambda edit: (edit[0], -edit[1])):
        if start >= done:
            lost_lines = source.count(b"\n", start, end) - replacement.count(b"\n")
            pieces += [source[done:start], replacement, b"\\\n" * lost_lines]
            done = end
    return b"".join([*pieces, source[done:]]).decode(errors="replace")


def _edits(kind: str, node: tree_sitter.Node) -> list[tuple[int, int, bytes]]:
    start, end = node.start_byte, node.end_byte
    if kind == "parameters":
        return [(start, end, b"")]
    if kind == "unpacking":
        return [(start, node.children[0].end_byte, b"")]
    if kind == "alias":
        left, right = map(node.child_by_field_name, ("left", "right"))
        name = re.match(rb"[^\[\s]*", left.text or b"") if left else None
        return [(start, right.start_byte, name[0] + b" = lambda: ")] if right and name else []
    if kind == "handler":
        values = node.children_by_field_name("value")
        if len(values) < 2:
            return []
        first, last = values[0].start_byte, values[-1].end_byte
        return [(first, first, b"("), (last, last, b")")]
    if node.has_error:
        return []
    fields = b"".join(b"{%b}" % name for name in _names_in(node))
    # The text stays as words and a checksum, so that an edit to it is still a change.
    text = node.text or b""
    plain = b" ".join(re.findall(rb"[A-Za-z]{2,}", text))
    return [(start, end, b'f"%b %b %d"' % (fields, plain, zlib.crc32(text)))]


def _names_in(template: tree_sitter.Node) -> list[bytes]:
    """Return the expressions of an f-string or t-string that are plain names, dotted or not."""
    fields = (part.child_by_field_name("expression") for part in template.children)
    texts = (field.text or b"" for field in fields if field)
    return [text for text in texts if re.fullmatch(rb"[A-Za-z_]\w*(\.[A-Za-z_]\w*)*", text)]
