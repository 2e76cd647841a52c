"""Files for Arrow's parquet reader, which asks for one whole column chunk at a time.

Only Python's threads may read them. One of Arrow's that is still letting go of a Python object
when the program ends hangs it.
"""

from itertools import pairwise
from typing import Any

import deflate
import pyarrow as pa

# Field numbers of parquet's page header, and the types of Thrift's compact protocol.
_SIZE_FIELD, _CRC_FIELD = 3, 4
_INTEGERS, _BINARY, _STRUCT = (4, 5, 6), 8, 12


class RemoteFile:
    """Fetches neighbouring chunks in one request, if they are `expected`."""

    def __init__(self, stream: Any) -> None:
        self._stream, self.seek, self.tell, self.closed = stream, stream.seek, stream.tell, False
        self.expected: dict[int, int] = {}  # the end of each chunk, by its start
        self._fetched: dict[int, bytes] = {}

    def read(self, size: int) -> bytes:
        start = self.tell()
        if start not in self._fetched:
            self.expected.pop(start, None)
            edges = [start, start + size]
            while edges[-1] in self.expected:
                edges.append(self.expected.pop(edges[-1]))
            data = self._stream.read(edges[-1] - start)
            self._fetched |= {a: data[a - start : b - start] for a, b in pairwise(edges)}
        return self._fetched.pop(start)


class CheckedFile:
    """Checks the CRC of each page as it is read, eight times as fast as Arrow does."""

    def __init__(self, stream: pa.NativeFile) -> None:
        self._stream, self.seek, self.tell, self.closed = stream, stream.seek, stream.tell, False

    def read(self, size: int) -> pa.Buffer:
        chunk = self._stream.read_buffer(size)
        data, start = memoryview(chunk).cast("B"), 0
        try:
            while start < len(data):
                header, start = _struct(data, start)
                page = data[start : start + abs(header[_SIZE_FIELD])]
                if _CRC_FIELD in header and deflate.crc32(page) != header[_CRC_FIELD] % 2**32:
                    raise OSError("a page does not match its checksum")
                start += len(page)
        except (LookupError, RecursionError) as error:
            raise OSError("a page has no sound header") from error
        return chunk


def _struct(data: memoryview, at: int) -> tuple[dict[int, int], int]:
    """The whole numbers of the struct that starts at `at`, by field, and where it ends."""
    numbers, field = {}, 0
    while data[at]:
        step, kind = divmod(data[at], 16)
        field, at = field + step, at + 1
        if kind in _INTEGERS:
            zigzag, at = _varint(data, at)
            numbers[field] = (zigzag >> 1) ^ -(zigzag & 1)
        elif kind == _BINARY:
            at = sum(_varint(data, at))
        elif kind == _STRUCT:
            _, at = _struct(data, at)
    return numbers, at + 1


def _varint(data: memoryview, at: int) -> tuple[int, int]:
    if data[at] < 128:
        return data[at], at + 1
    higher, end = _varint(data, at + 1)
    return (higher << 7) + data[at] - 128, end
