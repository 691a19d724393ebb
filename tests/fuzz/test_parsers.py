"""Whatever the text, each parser of ours keeps its promise or raises its own error."""

from contextlib import suppress
from pathlib import PurePosixPath

from hypothesis import given
from hypothesis import strategies as st

from critic_tui.change.patch_text import as_git_wrote_it, binaries_in, commits_in, prefix_depth
from critic_tui.code.newer_syntax import rewritten
from critic_tui.code.settings import Settings, options_of
from critic_tui.critics.judgement import Prediction
from critic_tui.critics.quotes import locate
from critic_tui.errors import UsageError
from critic_tui.model.answers import BadAnswer, read_answer
from critic_tui.model.masking import Masker
from critic_tui.text import lines_of, printable


def made_of(pieces):
    """Text that is mostly of the pieces between the bars, since pure noise gets nowhere."""
    piece = st.sampled_from(pieces.split("|"))
    return st.lists(st.one_of(piece, piece, piece, st.text(max_size=3)), max_size=25).map("".join)


@given(
    made_of(
        '\n|\r\n|diff --git |--- |+++ |a/x.py|b/x.py|/dev/null|"|\t| |@@ -1 +1 @@|-a|+b|\\|/'
        f"|\x1b[1m|Binary files | and | differ|Only in a: |From {'0' * 40} |index |rename from "
    )
)
def test_patches(text):
    with suppress(UsageError):
        patch, root = as_git_wrote_it(text.encode(), "it"), PurePosixPath("/a")
        assert prefix_depth(patch, root) >= 0
        assert sum(map(len, commits_in(patch))) <= len(patch)
        assert len(binaries_in(patch, root)) <= patch.count(b"Binary files")


@given(
    st.sampled_from(["pytest.ini", "setup.cfg", "pyproject.toml", "pytest.toml"]),
    made_of(
        "[pytest]\n|[tool:pytest]\n|[tool.pytest.ini_options]\n|python_files|testpaths|addopts"
        "|norecursedirs|python_classes| = |\n|  |'|\"|[|]|*|[!|z-a|\\|--ignore=|1|..|/|{}"
    ),
)
def test_pytest_options(name, text):
    settings = Settings("", options_of(name, text))
    patterns = settings.files, settings.classes, settings.test_paths, settings.skipped_folders
    assert all(pattern.pattern for pattern in (*patterns, settings.ignored))


@given(
    made_of(
        "type A|[T]| = |def f|class C|(|)|:|\n|    |f'{|t\"{|'|\"|}|a|except A, B|try: 1\n|lazy "
        "|import a|[*a for a in b]|\\\n|é"
    )
)
def test_newer_syntax_keeps_every_line(text):
    assert rewritten(text).count("\n") == text.count("\n")


@given(
    made_of(
        "password|api_key|token|secret: |\n|  |=| = |: |\"|'|[|]|(|)|,|://|@|?|&|;|Bearer |>-"
        "|Hunter2xyz9|a1b2c3d4e5f6a7b8|default=|--|ENV |<|>"
    ),
    st.sampled_from(["a.py", "a.yml"]),
)
def test_masking_keeps_every_line_and_a_plain_secret_never_survives(noise, path):
    masker, text = Masker(), f'{noise}\n\npassword = "Opensesame42"\n'
    masker.learn(text, path)
    masked = masker.mask(text)
    assert (masked.count("\n"), "Opensesame42" in masked) == (text.count("\n"), False)


@given(
    *[made_of("\n|  |12 |+|-|```|…|return a|x = 1|MASKED_1|(|\f")] * 2, st.none() | st.integers()
)
def test_a_quotation_is_placed_inside_its_file(quote, text, near):
    line = locate(quote, text, near)
    assert line is None or 1 <= line <= len(lines_of(text))


@given(
    made_of(
        '{|}|[|]|,|"verdict":|"PASS"|"fail"|"confidence":|90|1e999|true|"explanation":|""|```json\n|```'
    )
)
def test_answers(text):
    with suppress(BadAnswer):
        assert read_answer(Prediction, text)["verdict"] in ("pass", "fail")


@given(st.text(st.characters()))
def test_no_control_code_reaches_a_screen(text):
    shown = printable(text)
    assert not {*shown.encode()} & {*range(32), 127} - {9, 10}
    assert printable(shown) == shown
