"""Standard output and error that outlive their reader, as in `harness run ogi | head`."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, redirect_stderr, redirect_stdout
from typing import IO, Any


class _Forgiving:
    """A stream that drops what is written to it once its reader has gone."""

    def __init__(self, stream: IO[Any]) -> None:
        self._stream = stream

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._stream, name)
        return _Forgiving(found) if name == "buffer" else found

    def write(self, data: Any) -> int:
        with self._dropping():
            self._stream.write(data)
        return len(data)

    def flush(self) -> None:
        with self._dropping():
            self._stream.flush()

    @contextmanager
    def _dropping(self) -> Iterator[None]:
        try:
            yield
        except BrokenPipeError:
            # The descriptor itself is replaced, for the sake of Python's last flush and of children.
            nowhere = os.open(os.devnull, os.O_WRONLY)
            os.dup2(nowhere, self._stream.fileno())
            os.close(nowhere)


@contextmanager
def dropping_unread_output() -> Iterator[None]:
    with ExitStack() as stack:
        for stream, redirect in ((sys.stdout, redirect_stdout), (sys.stderr, redirect_stderr)):
            if stream is not None and not isinstance(stream, _Forgiving):
                forgiving = _Forgiving(stream)
                stack.enter_context(redirect(forgiving))
                stack.callback(forgiving.flush)
        yield
