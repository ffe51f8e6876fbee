"""Why a case has no time, and how an exception is put into one line."""

import os
import re
import sysconfig
import traceback

_LIBRARIES = (os.path.dirname(__file__) + os.sep, sysconfig.get_path("stdlib") + os.sep)
_INSTALLED_OR_GENERATED = re.compile(r"-packages/|\.pyx$|/torchinductor_|^<frozen|^<eval_with_key")


class Problem(Exception):
    """A case could not be measured. Its text is the whole reason."""

    event = "failed"


class Skip(Problem):
    """Raise it from a workload that this machine cannot run. The case is skipped, which is no failure."""

    event = "skipped"


class CaptureFailed(Skip):
    """A framework may be left half way through its capture."""


class Wrong(Problem):
    event = "wrong"


class Mistake(Exception):
    """In a declaration, or in what the user typed."""


def _is_users(file: str) -> bool:
    return not (file.startswith(_LIBRARIES) or _INSTALLED_OR_GENERATED.search(file))


def explain(error: BaseException) -> str:
    """Its first line, and where it arose: the innermost line of the user's own code, if there is one."""
    places = [(frame.filename, frame.lineno) for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, SyntaxError) and error.filename:
        places.append((error.filename, error.lineno))
    places = [place for place in places if _is_users(place[0])] or places
    text = (error.msg if isinstance(error, SyntaxError) else str(error)).strip().partition("\n")[0]
    cause = text if isinstance(error, (Problem, Mistake)) else f"{type(error).__name__}: {text}".removesuffix(": ")
    return f"{cause} ({os.path.basename(places[-1][0])}:{places[-1][1]})" if places else cause


def as_problem(error: Exception) -> Problem:
    """One that holds no frames, and so none of their GPU memory."""
    if isinstance(error, Problem):
        return type(error)(str(error))
    return (Skip if type(error).__name__ == "OutOfMemoryError" else Problem)(explain(error))
