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
    flags = runpy.run_path("tf_sliding/_compile.py")["flags"]()
except (ImportError, RuntimeError) as error:
    sys.exit(f"error: {sys.executable} has no usable TensorFlow: {error}")

repository = pathlib.Path(".tensorflow")
shutil.rmtree(repository, ignore_errors=True)
repository.mkdir()
(repository / "include").symlink_to(flags.include_dir)
(repository / flags.framework_library.name).symlink_to(flags.framework_library)
(repository / "WORKSPACE").touch()
(repository / "BUILD").write_text(f"""\
cc_library(
    name = "framework",
    srcs = ["{flags.framework_library.name}"],
    hdrs = glob(["include/**"], exclude = ["include/external/**"]),
    includes = ["include"],
    visibility = ["//visibility:public"],
)
""")
values = {"COPTS": flags.compile, "LINKOPTS": flags.link, "PYTHON": sys.executable}
lines = [f"{name} = {json.dumps(value, ensure_ascii=False)}\n" for name, value in values.items()]
(repository / "flags.bzl").write_text("".join(lines))
print(f"Bazel will build against {flags.framework_library.parent}")
PYTHON
