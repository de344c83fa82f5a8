"""Route, meter and budget the sandboxes of any SDK with an AutoPilot server."""

from ._client import AutoPilot
from ._errors import AutoPilotError, BudgetExceededError, ErrorCode
from ._fields import Size
from ._router import Choice
from ._tracker import Tracker

__all__ = ["AutoPilot", "AutoPilotError", "BudgetExceededError", "Choice", "ErrorCode", "Size", "Tracker"]
