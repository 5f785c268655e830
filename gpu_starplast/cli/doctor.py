"""The command that checks the backends."""

from gpu_starplast.cli.options import Output
from gpu_starplast.cli.output import check_output, emit, progress, say
from gpu_starplast.errors import BackendError


def doctor(output: Output = None) -> None:
    """Show which backends work here, each checked against NumPy, and what the others lack."""
    from gpu_starplast.backend.choice import get_backend
    from gpu_starplast.report.doctor import check_backends, describe_machine

    check_output(output)
    for name, fact in describe_machine().items():
        say(f"{name}: {fact}")
    with progress() as tell:
        checks = check_backends(progress=tell)
    emit(checks, output)
    say(f"--backend auto takes {get_backend().name}.")
    unsound = checks["backend"][checks["status"].isin(["wrong", "failed"])].unique()
    if len(unsound):
        raise BackendError(
            f"{' and '.join(unsound)} did not pass. Choose a backend that did with --backend, "
            "and report this output."
        )
