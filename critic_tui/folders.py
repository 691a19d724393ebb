"""Where critic keeps its files: by XDG's rules, on macOS too."""

from platformdirs.unix import Unix

FOLDERS = Unix("critic")
