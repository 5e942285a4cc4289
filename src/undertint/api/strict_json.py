"""Results as JSON that any parser takes."""

import json
import math
import os
from collections.abc import Mapping


def dumps(result: object) -> str:
    """One line in ASCII: paths become strings, and infinities and NaN become null."""
    return json.dumps(_finite(result), default=os.fspath)


def _finite(value: object) -> object:
    if isinstance(value, Mapping):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
