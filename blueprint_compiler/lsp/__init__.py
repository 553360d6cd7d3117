"""The language server: lint's findings on unsaved text, completion, hover and definitions."""
