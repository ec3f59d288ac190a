// Names the TensorFlow release that this library fits. The loader looks for the
// text in the file, because a library must be judged before it is loaded.

#ifndef TF_SLIDING_TENSORFLOW
#error "Compile with the flags from tf_sliding/_build/compiling.py."
#endif

#define TF_SLIDING_QUOTE(tokens) #tokens
#define TF_SLIDING_TEXT(macro) TF_SLIDING_QUOTE(macro)

extern "C" const char kTfSlidingStamp[] =
    "tf_sliding library for TensorFlow " TF_SLIDING_TEXT(TF_SLIDING_TENSORFLOW);
