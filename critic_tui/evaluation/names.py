"""The methods by name. Light enough for `--help` to import."""

METHODS = {
    "critic": "proofs, our evidence for each test, and a second look",
    "isolated-patch": "each test alone, with the plain patch",
    "isolated-function": "each test alone, with the patch in its functions",
    "isolated-source": "each test alone, with those functions afterwards",
    "holistic": "all tests at once, with the patch in its functions",
    "holistic-source": "all tests at once, with the functions afterwards",
    "change-aware": "the candidate against the gold patch",
    "reference-free": "the candidate against the issue text",
    "reference-free-hints": "the same, with the comments on the issue",
    "static": "proofs alone: a test passes unless proved to fail",
    "similarity": "passes if the patch is like the gold patch",
    "random": "tests pass by chance, as often as they really do",
    "always-pass": "everything passes",
}
