"""Tells from its text what a file is meant to be. A broken blueprint is still one, so signs count, not a parse."""

import re
from pathlib import Path

from blueprint_compiler.blueprint.yaml_reader import read_documents
from blueprint_compiler.files.reading import ON_DISK, Files, decoded

from .repository import YAML_SUFFIXES

# Documents and templates may hold a blueprint's text without being one.
_NEVER_BLUEPRINTS = (".md", ".rst", ".j2", ".jinja", ".tftpl", ".tpl", ".tf", ".py", ".sh", ".toml")
_MODULE_LIST = r"(?m)^[ \t-]{0,40}modules:.*\n(?:[ \t]*(?:#.*)?\n){0,40}[ \t]*-[ \t{]*(?:id|source):"


def rough_text(path: Path, files: Files = ON_DISK) -> str:
    """As much of a regular file's text as can be read."""
    try:
        return decoded(files.read(path), "replace") if files.is_file(path) else ""
    except OSError:
        return ""


def is_blueprint(path: Path, files: Files = ON_DISK) -> bool:
    """It takes two signs of a blueprint, so that one misspelt key hides none and one borrowed key makes none."""
    if path.suffix.lower() in _NEVER_BLUEPRINTS:
        return False
    text = rough_text(path, files)
    if not any(word in text for word in ("blueprint_name", "_groups", "modules")):
        return False
    keys = _top_level_keys(text)
    own = keys & {"blueprint_name", "deployment_groups"}
    if keys == own:
        return bool(own)
    signs = len(own) + ("vars" in keys)
    return signs > 1 or (signs == 1 and re.search(_MODULE_LIST, text) is not None)


def is_deployment_file(path: Path) -> bool:
    keys = _top_level_keys(rough_text(path))
    return bool(keys) and keys <= {"vars", "pins", "terraform_backend_defaults"}


def is_unreadable_yaml(path: Path) -> bool:
    """Whether a YAML file is empty or past reading, and so may have been anything. A Helm template is neither."""
    if not path.name.lower().endswith(YAML_SUFFIXES) or "{{" in rough_text(path):
        return False
    source = ON_DISK.source(path, [])
    return not (source and read_documents(source, []))


def _top_level_keys(text: str) -> set[str]:
    first = re.search(r"(?m)^(?!%)(?:--- )?([ \t]*)(?!---|\.\.\.)([^\s#])", text)
    if first is None:
        return set()
    if first[2] == "{":  # JSON or flow style, where indentation says nothing
        return set(re.findall(r"""[{,\n][ \t]{0,8}["']?([\w-]+)["']? ?:""", text))
    return set(re.findall(rf"""(?m)^(?:{first[1]})?["']?(\w[\w-]*)["']?[ \t]*:""", text))
