"""Functions that change a value's type, or only its marks, which are not tracked here."""

from functools import partial

from blueprint_compiler.hcl.conversion import convert
from blueprint_compiler.hcl.functions.signature import function, nullable
from blueprint_compiler.hcl.types import Type

for _kind in ("bool", "list", "map", "number", "set", "string"):
    function(f"to{_kind}", partial(convert, type_=Type(_kind)), needs="outline")(nullable)

for _name in ("ephemeralasnull", "nonsensitive", "sensitive"):
    function(_name, nullable, needs="outline", peeks=True)(nullable)
