"""Lets a Python program act out the words of scripted_program.c, on the stand-in for CUPTI."""

import ctypes
import os

PATH = os.environ["BUILD"] + "/for-python/scripted.so"
library = ctypes.CDLL(PATH, ctypes.RTLD_GLOBAL)
ctypes.CDLL(os.environ["CUDA_INJECTION64_PATH"], os.RTLD_LAZY)
library.seem_an_hour_old()
assert library.main(2, (ctypes.c_char_p * 2)(b"", b"stacks")) == 0

# These add no frame to a stack. The first lets go of the GIL meanwhile, as PyTorch's operators do.
act = library.act_out
act_with_gil = ctypes.PyDLL(PATH).act_out
