"""The array types that the layers pass to each other."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Words = NDArray[np.int64]
Array = NDArray[Any]
