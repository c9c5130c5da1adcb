"""LAPACK's fastest QR, without the GIL.

SciPy's Python wrapper holds it, so threads would take turns. NumPy's QR is up to five times slower.
"""

from ctypes import CFUNCTYPE, PYFUNCTYPE, byref, c_char_p, c_int, c_void_p, py_object, pythonapi

import numpy as np
from scipy.linalg import cython_lapack

from pcashrink.arrays import Array

_name_of = PYFUNCTYPE(c_char_p, py_object)(("PyCapsule_GetName", pythonapi))
_address_of = PYFUNCTYPE(c_void_p, py_object, c_char_p)(("PyCapsule_GetPointer", pythonapi))
_capsule = cython_lapack.__pyx_capi__["dgeqrt"]
_dgeqrt = CFUNCTYPE(None, *[c_void_p] * 9)(_address_of(_capsule, _name_of(_capsule)))


def qr_factor(matrix: Array) -> Array:
    """R of the QR decomposition."""
    packed, panel = np.array(matrix, dtype=np.float64, order="F"), min(32, *matrix.shape)
    m, n, nb, info = (byref(c_int(value)) for value in (*packed.shape, panel, 0))
    t, work = np.empty((2, panel * packed.shape[1]))
    _dgeqrt(m, n, nb, packed.ctypes.data, m, t.ctypes.data, nb, work.ctypes.data, info)
    return np.triu(packed[: packed.shape[1]])
