"""The fields that the container and its compact streams are made of."""

import struct
from typing import Any

from undertint.errors import InputError


class Malformed(InputError):
    """A message opened under the key, but does not follow the format."""

    def __init__(self, cause: str) -> None:
        super().__init__(f"the hidden message cannot be read: {cause}. It is malformed, or from a newer undertint")


def varint(number: int) -> bytes:
    """Unsigned LEB128: seven bits a byte, lowest first."""
    return bytes([number]) if number < 0x80 else bytes([number & 0x7F | 0x80]) + varint(number >> 7)


def signed(number: int) -> bytes:
    return varint(2 * number if number >= 0 else -2 * number - 1)


def counted(data: bytes) -> bytes:
    return varint(len(data)) + data


class Reader:
    """Reads fields from untrusted bytes, and raises Malformed when they run out."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._position = 0

    def take(self, count: int) -> bytes:
        start, self._position = self._position, self._position + count
        if self._position > len(self._data):
            raise Malformed("it ends too early")
        return self._data[start : self._position]

    def rest(self) -> bytes:
        return self.take(len(self._data) - self._position)

    def byte(self) -> int:
        return self.take(1)[0]

    def varint(self) -> int:
        number = 0
        for shift in range(0, 35, 7):
            byte = self.byte()
            number |= (byte & 0x7F) << shift
            if byte < 0x80:
                return number
        raise Malformed("a number is too long")

    def counted(self) -> bytes:
        return self.take(self.varint())

    def unpack(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(layout, self.take(struct.calcsize(layout)))

    def signed(self) -> int:
        number = self.varint()
        return ~(number >> 1) if number & 1 else number >> 1
