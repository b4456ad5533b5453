"""Every RPC, message field and enum value, as a running coordinator describes them through gRPC reflection."""

import re
import subprocess
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from io import BytesIO
from pathlib import Path

from .compare import lost
from .programs import Server

REFLECTION = "grpc.reflection.v1.ServerReflection/ServerReflectionInfo"
FILE_BY_NAME, FILE_WITH_SYMBOL, LIST_SERVICES = 3, 4, 7
UNIMPLEMENTED = "12"


class Message:
    """A protobuf message of integers, strings and messages. The numbers below are those of `descriptor.proto`."""

    def __init__(self, encoded: bytes) -> None:
        self.integers: dict[int, int] = defaultdict(int)
        self.strings: dict[int, list[bytes]] = defaultdict(list)
        stream = BytesIO(encoded)
        while stream.tell() < len(encoded):
            number, wire_type = divmod(read_varint(stream), 8)
            if wire_type == 0:
                self.integers[number] = read_varint(stream)
            else:
                self.strings[number].append(stream.read(read_varint(stream)))

    def text(self, number: int) -> str:
        return b"".join(self.strings[number]).decode()

    def children(self, number: int) -> list["Message"]:
        return [Message(encoded) for encoded in self.strings[number]]

    def name(self) -> str:
        return self.text(1)


def read_varint(stream: BytesIO) -> int:
    [byte] = stream.read(1)
    return byte if byte < 128 else byte - 128 + 128 * read_varint(stream)


def call(server: Server, method: str, request: bytes) -> tuple[str, bytes]:
    """The gRPC status, which is empty if the call has not ended, and the first reply."""
    with tempfile.TemporaryDirectory() as folder:
        headers = Path(folder, "headers")
        command = ["curl", "--silent", "--noproxy", "*", "--http2-prior-knowledge", "--max-time", "20"]
        command += ["--header", "content-type: application/grpc", "--dump-header", str(headers)]
        command += ["--data-binary", "@-", f"http://{server.grpc}/{method}"]
        framed = b"\0" + len(request).to_bytes(4) + request
        reply = subprocess.run(command, input=framed, capture_output=True, check=False).stdout
        if not headers.exists() or not headers.read_text().startswith("HTTP/2 200"):
            # curl may drop an answer that comes before its request has been read, as only this one does.
            return UNIMPLEMENTED, b""
        return "".join(re.findall(r"grpc-status: (\d+)", headers.read_text())), reply[5:]


def reflect(server: Server, question: int, subject: str) -> Message:
    return Message(call(server, REFLECTION, bytes([8 * question + 2, len(subject)]) + subject.encode())[1])


def files(server: Server) -> list[Message]:
    services = [
        one.name() for listing in reflect(server, LIST_SERVICES, "*").children(6) for one in listing.children(1)
    ]
    questions = [(FILE_WITH_SYMBOL, service) for service in services]
    found: dict[str, Message] = {}
    while questions:
        for file in (file for reply in reflect(server, *questions.pop()).children(4) for file in reply.children(1)):
            if file.name() not in found:
                found[file.name()] = file
                questions += [(FILE_BY_NAME, imported.decode()) for imported in file.strings[3]]
    return list(found.values())


def type_facts(scope: str, messages: list[Message], enums: list[Message]) -> Iterator[str]:
    for enum in enums:
        yield from (f"{scope}.{enum.name()}.{value.name()} = {value.integers[2]}" for value in enum.children(2))
    for message in messages:
        name = f"{scope}.{message.name()}"
        for field in message.children(2):
            kind = f"label {field.integers[4]}, type {field.integers[5]} {field.text(6)}"
            yield f"{name}.{field.name()} = {field.integers[3]} ({kind.strip()})"
        yield from type_facts(name, message.children(3), message.children(4))


def facts(server: Server) -> Iterator[str]:
    for file in files(server):
        package = file.text(2)
        yield from type_facts(package, file.children(4), file.children(5))
        for service in file.children(6):
            for rpc in service.children(2):
                method = f"{package}.{service.name()}/{rpc.name()}"
                request = "stream " * rpc.integers[5] + rpc.text(2)
                reply = "stream " * rpc.integers[6] + rpc.text(3)
                yield f"{method}({request}) returns ({reply})"
                # Watch never ends. Any other call answers an empty request at once, if only to refuse it.
                if rpc.name() != "Watch" and call(server, method, b"")[0] != UNIMPLEMENTED:
                    yield f"{method} is served"


def check(old: Server, new: Server) -> Iterator[str]:
    yield from lost(set(facts(old)), set(facts(new)), at_least=200)
