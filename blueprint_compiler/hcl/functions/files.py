"""Functions that read files, which they do only through the scope's reader, and that render templates."""

from functools import partial

from blueprint_compiler.hcl.errors import EvaluationError, HclSyntaxError
from blueprint_compiler.hcl.evaluator import value_of
from blueprint_compiler.hcl.functions import call_function
from blueprint_compiler.hcl.functions.signature import function, mapping, text
from blueprint_compiler.hcl.parser import parse_template
from blueprint_compiler.hcl.scope import Evaluation, Scope
from blueprint_compiler.hcl.traversal import references
from blueprint_compiler.hcl.values import UNKNOWN, Value, excerpt

_STEPS_PER_FILE = 100


@function("file", text, in_context=True)
def file(run: Evaluation, path: str) -> Value:
    run.spend(_STEPS_PER_FILE)
    content = run.scope.read_file(path) if run.scope.read_file else None
    return UNKNOWN if content is None else content


@function("fileexists", text, in_context=True)
def fileexists(run: Evaluation, path: str) -> Value:
    return UNKNOWN if file(run, path) is UNKNOWN else True


def _of_content(name: str, run: Evaluation, path: str) -> Value:
    return call_function(name, [file(run, path)], run)


function("filebase64", text, in_context=True)(partial(_of_content, "base64encode"))
for _hash in ("base64sha256", "base64sha512", "md5", "sha1", "sha256", "sha512"):
    function(f"file{_hash}", text, in_context=True)(partial(_of_content, _hash))


@function("templatefile", text, mapping, needs="outline", in_context=True)
def templatefile(run: Evaluation, path: str, variables: dict[str, Value]) -> Value:
    source = file(run, path)
    return source if source is UNKNOWN else _render(run, source, variables, path.rpartition("/")[2])


@function("templatestring", text, mapping, needs="outline", in_context=True)
def templatestring(run: Evaluation, source: str, variables: dict[str, Value]) -> Value:
    return _render(run, source, variables, "the template")


def _render(run: Evaluation, source: str, variables: dict[str, Value], name: str) -> Value:
    # Parsing costs far more inside a tag than outside, and only parsing can tell how long the tags are.
    run.spend(len(source) if "{" in source else source.count("\n"))
    outer = run.scope, run.bound
    run.scope, run.bound = Scope(variables, run.scope.functions, run.scope.read_file), {}
    try:
        template = parse_template(source)
        for reference in references(template):
            if reference.root not in variables:
                raise EvaluationError(f"no value is given for {excerpt(reference.root)}", reference.start)
        return value_of(template, run)
    except (EvaluationError, HclSyntaxError) as error:
        line = source.count("\n", 0, error.start) + 1
        kind = type(error) if isinstance(error, EvaluationError) else EvaluationError
        raise kind(f"{error.message} (line {line} of {name})") from None
    finally:
        run.scope, run.bound = outer
