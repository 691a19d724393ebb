"""The only code that executes anything of the project's."""
