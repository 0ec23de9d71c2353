from typing import Literal

from tools import ops, run


def main(service: Literal["api", "worker"], minutes: float = 10) -> None:
    """Restart a service, wait until it is healthy, and check again later.

    minutes: How long to wait before the second check.
    """
    job = ops.restart(service)

    def it_is_healthy() -> bool:
        return bool(ops.get_service(service)["healthy"])

    run.wait_until(it_is_healthy, every=5, timeout=300)
    run.status(f"{service} is healthy after job {job['job']}.")
    run.wait(minutes * 60, "Waiting to check again")
    if not it_is_healthy():
        raise RuntimeError(f"{service} came up, but is no longer healthy.")
    print(f"Restarted {service} (job {job['job']}). It is still healthy.")
