"""A length of time as people read it, alike on an alert and in a report."""

from datetime import timedelta


def length(time: timedelta) -> str:
    """As `45 s`, `12 min`, `3 h 5 min` or `2 d 4 h`."""
    seconds = max(round(time.total_seconds()), 0)
    days, hours, minutes = seconds // 86400, seconds // 3600 % 24, seconds // 60 % 60
    if days:
        return f"{days} d {hours} h".removesuffix(" 0 h")
    if hours:
        return f"{hours} h {minutes} min".removesuffix(" 0 min")
    return f"{minutes} min" if minutes else f"{seconds} s"
