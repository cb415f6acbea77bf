"""gunicorn reads this file unasked. The settings are in app/server/, shared with `ebbnote serve`."""

import sys

from app.domain.errors import BadSetting
from app.server import gunicorn_settings

try:
    globals().update(gunicorn_settings())
except BadSetting as error:
    sys.exit(str(error))
