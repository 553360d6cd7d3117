import sys

from blueprint_compiler.cli import script

sys.exit(script())
