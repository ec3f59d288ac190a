load("@tensorflow//:flags.bzl", "COPTS", "LINKOPTS", "PYTHON")

cc_library(
    name = "core",
    srcs = glob(["cc/core/**/*.cc"]),
    hdrs = glob(["cc/core/**/*.h"]),
    copts = COPTS,
    linkopts = ["-pthread"],
    linkstatic = True,
)

# Name this file in TF_SLIDING_LIBRARY.
cc_binary(
    name = "tf_sliding.so",
    srcs = glob([
        "cc/kernels/**",
        "cc/ops/**",
    ]),
    copts = COPTS,
    linkopts = LINKOPTS,
    linkshared = True,
    visibility = ["//visibility:public"],
    deps = [
        ":core",
        "@tensorflow//:framework",
    ],
)

cc_test(
    name = "core_test",
    size = "small",
    srcs = glob(["cc/tests/**"]),
    copts = COPTS,
    deps = [":core"],
)

# A shell test, so that it runs in the Python that has TensorFlow.
sh_test(
    name = "library_test",
    size = "small",
    srcs = ["tests/bazel/library_test.sh"],
    data = [
        "tests/bazel/check_library.py",
        ":tf_sliding.so",
    ] + glob(["tf_sliding/**/*.py"]),
    env = {
        "PYTHON": PYTHON.replace("$", "$$"),
        "TF_SLIDING_LIBRARY": "$(rootpath :tf_sliding.so)",
    },
)
