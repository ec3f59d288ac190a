load("@tensorflow//:flags.bzl", "COPTS", "LINKOPTS", "PYTHON")

cc_library(
    name = "core",
    srcs = glob(["cc/core/**/*.cc"]),
    hdrs = glob(["cc/core/**/*.h"]),
    copts = COPTS,
    linkopts = ["-pthread"],
    linkstatic = True,
)

KERNELS = glob([
    "cc/kernels/**/*.cc",
    "cc/ops/**/*.cc",
])

# TensorFlow's headers cost more than our code, so they are read only once.
genrule(
    name = "one_unit",
    outs = ["one_unit.cc"],
    cmd = "printf '#include \"%s\"\\n' " + " ".join(KERNELS) + " >$@",
)

cc_library(
    name = "kernel_sources",
    textual_hdrs = KERNELS + glob(["cc/kernels/**/*.h"]),
)

# Name this file in TF_SLIDING_LIBRARY.
cc_binary(
    name = "tf_sliding.so",
    srcs = ["one_unit.cc"],
    copts = COPTS,
    linkopts = LINKOPTS,
    linkshared = True,
    visibility = ["//visibility:public"],
    deps = [
        ":core",
        ":kernel_sources",
        "@tensorflow//:framework",
    ],
)

# It needs the system's GoogleTest, so `//...` leaves it out.
cc_test(
    name = "core_test",
    size = "small",
    srcs = glob([
        "cc/tests/**",
        "cc/kernels/unpublished/iterator_prefix.*",
    ]),
    copts = COPTS,
    linkopts = [
        "-lgtest_main",
        "-lgtest",
    ],
    tags = ["manual"],
    deps = [":core"],
)

# A shell test, so that it runs in the Python that has TensorFlow.
sh_test(
    name = "library_test",
    size = "small",
    srcs = ["tests/bazel/library_test.sh"],
    data = [
        "tests/package/main_job.py",
        ":tf_sliding.so",
    ] + glob(["tf_sliding/**/*.py"]),
    env = {
        "PYTHON": PYTHON.replace("$", "$$"),
        "TF_SLIDING_LIBRARY": "$(rootpath :tf_sliding.so)",
    },
)
