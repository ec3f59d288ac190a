workspace(name = "tf_sliding")

# Written by ./configure.sh: the installed TensorFlow, and the flags that fit it.
local_repository(
    name = "tensorflow",
    path = ".tensorflow",
)
