import sys

from blueprint_compiler.cli import main

sys.exit(main())
