"""All that differs between Linux and macOS.

`setup.py` runs this file before the package or TensorFlow is installed, so it imports
from neither.
"""

import dataclasses
import mmap
import pathlib
import platform
import struct
import sys
from collections.abc import Callable


@dataclasses.dataclass(frozen=True)
class System:
    """How a library is built for one operating system, and how its file looks."""

    name: str
    framework: str  # TensorFlow's library.
    shared_suffix: str
    compile: tuple[str, ...]
    link: tuple[str, ...]
    compiler_advice: str
    wheel_prefix: str
    magic: bytes
    # The size that a library's headers promise. It may raise `struct.error`.
    promised_size: Callable[[bytes], int]


def _elf_size(content: bytes) -> int:
    # The linker puts the table of sections last, but auditwheel's tools may not.
    segments, sections, segment_bytes, count, section_bytes, section_count = (
        struct.unpack_from("<QQ6xHHHH", content, 0x20)
    )
    ends = [
        sum(struct.unpack_from("<8xQ16xQ", content, segments + i * segment_bytes))
        for i in range(count)
    ]
    return int(max([sections + section_bytes * section_count, *ends]))


def _mach_o_size(content: bytes) -> int:
    segment_command, position, end = 0x19, 32, 0
    for _ in range(*struct.unpack_from("<I", content, 16)):
        command, command_bytes = struct.unpack_from("<II", content, position)
        if command == segment_command:
            end = max(end, sum(struct.unpack_from("<QQ", content, position + 40)))
        position += max(command_bytes, 8)
    return end


LINUX = System(
    name="linux",
    framework="libtensorflow_framework.so.2",
    shared_suffix=".so",
    # These let our own functions be inlined, and call the others directly.
    compile=("-fno-semantic-interposition", "-fno-plt"),
    # A symbol that this release lacks fails the build, not the load.
    link=("-Wl,-z,defs", "-Wl,--as-needed", "-pthread"),
    compiler_advice="on Debian or Ubuntu: apt-get install g++",
    wheel_prefix="linux",
    magic=b"\x7fELF",
    promised_size=_elf_size,
)

# Earlier releases of its C++ library cannot print floats with `std::to_chars`.
_OLDEST_MACOS = "-mmacosx-version-min=14.0"
MACOS = System(
    name="darwin",
    framework="libtensorflow_framework.2.dylib",
    shared_suffix=".dylib",
    compile=(_OLDEST_MACOS,),
    # Apple's linker refuses a missing symbol by itself.
    link=(_OLDEST_MACOS, "-Wl,-dead_strip_dylibs"),
    compiler_advice="on macOS: xcode-select --install",
    wheel_prefix="macosx_14_0",
    magic=b"\xcf\xfa\xed\xfe",
    promised_size=_mach_o_size,
)


def host() -> System:
    """Returns the system that this process runs on."""
    for system in (LINUX, MACOS):
        if system.name == sys.platform:
            return system
    if sys.platform in ("win32", "cygwin"):
        raise RuntimeError(
            "tf_sliding does not run on Windows itself, where TensorFlow's library "
            "lacks what a dataset plugin needs. Install it inside WSL, the Windows "
            "Subsystem for Linux: https://learn.microsoft.com/windows/wsl/install"
        )
    raise RuntimeError(f"tf_sliding needs Linux or macOS, not {sys.platform}.")


def wheel_tag() -> str:
    """Returns the platform of a wheel that is built here. Python's may name two."""
    return f"{host().wheel_prefix}_{platform.machine()}"


def cache_name() -> str:
    """Returns a name that differs between machines that cannot share a library."""
    parts = platform.libc_ver() if host() is LINUX else (host().name,)
    return "-".join((platform.machine(), *parts))


def mapped_path(address: int, size: int) -> pathlib.Path | None:
    """Returns the file behind a whole map of this process. Only Linux says."""
    end = address + -(-size // mmap.PAGESIZE) * mmap.PAGESIZE
    try:
        return pathlib.Path(f"/proc/self/map_files/{address:x}-{end:x}").readlink()
    except OSError:
        return None
