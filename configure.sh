#!/bin/sh
# Points Bazel at the TensorFlow of $PYTHON, or else of python3. It writes only
# .tensorflow/. Run it again after TensorFlow changes.
set -eu
cd "$(dirname "$0")"

"${PYTHON:-python3}" - <<'PYTHON'
import json
import pathlib
import runpy
import shutil
import sys

try:
    flags = runpy.run_path("tf_sliding/_build/compiling.py")["flags"]()
except (ImportError, RuntimeError) as error:
    sys.exit(f"error: {sys.executable} has no usable TensorFlow: {error}")

repository = pathlib.Path(".tensorflow")
shutil.rmtree(repository, ignore_errors=True)
repository.mkdir()
own, *others = flags.include_dirs
(repository / "include").symlink_to(own)
# Of a whole environment's headers, TensorFlow's need only these.
(repository / "others").mkdir()
for folder in others:
    for name in ("absl", "google"):
        (repository / "others" / name).symlink_to(folder / name)
    for header in folder.glob("utf8_*.h"):
        (repository / "others" / header.name).symlink_to(header)
for library in flags.libraries:
    (repository / library.name).symlink_to(library)
(repository / "WORKSPACE").touch()
(repository / "BUILD").write_text(f"""\
cc_library(
    name = "framework",
    srcs = glob(["*.so*", "*.dylib"], allow_empty = True),
    hdrs = glob(["include/**", "others/**"], exclude = ["include/external/**"]),
    includes = ["include", "others"],
    visibility = ["//visibility:public"],
)
""")
values = {"COPTS": flags.compile, "LINKOPTS": flags.link, "PYTHON": sys.executable}
lines = [f"{name} = {json.dumps(value, ensure_ascii=False)}\n" for name, value in values.items()]
(repository / "flags.bzl").write_text("".join(lines))
print(f"Bazel will build against {flags.libraries[0].parent}")
PYTHON
