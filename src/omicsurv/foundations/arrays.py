"""Names for array types."""

import numpy as np
from numpy.typing import NDArray

# float64 and int64 at run time; NumPy's own annotations rarely track the width.
Floats = NDArray[np.floating]
Ints = NDArray[np.integer]
Bools = NDArray[np.bool_]
