"""Stands in for a compiler: it notes each unit and link, and gives a ready library."""

import os
import pathlib
import shutil
import sys
import time

library, log, *arguments = sys.argv[1:]
output = pathlib.Path(arguments[arguments.index("-o") + 1])
if "-shared" in arguments:
    output.write_bytes(b"half a library")
    with pathlib.Path(log).open("a") as lines:
        print("link", file=lines)
    time.sleep(float(os.environ.get("LINK_SECONDS", "0")))
    shutil.copyfile(library, output)
else:
    unit = pathlib.Path(arguments[arguments.index("-c") + 1]).read_text()
    with pathlib.Path(f"{log}.units").open("a") as lines:
        lines.write(unit)
    output.touch()
