"""95% intervals."""

import numpy as np

Z_95 = 1.959964


def wilson_interval(share: float, size: float) -> tuple[float, float]:
    """The 95% interval of a share of this many independent trials."""
    z2 = Z_95**2 / size
    centre = (share + z2 / 2) / (1 + z2)
    reach = np.sqrt(z2 * share * (1 - share) + z2**2 / 4) / (1 + z2)
    return float(np.clip(centre - reach, 0, share)), float(np.clip(centre + reach, share, 1))
