"""The command that checks the backends."""

from pathlib import Path
from typing import Annotated, Any

from typer import Option

from gpu_starplast.cli.output import check_output, emit, progress, say
from gpu_starplast.errors import BackendError

BugReport = Annotated[
    Path | None,
    Option("--output", "-o", help="Write all that a bug report needs: .json, .tsv and so on."),
]


def doctor(output: BugReport = None) -> None:
    """Show which backends work here, each checked against NumPy, and what the others lack."""
    from gpu_starplast.backend.choice import get_backend
    from gpu_starplast.report.doctor import bug_report, check_backends, checks_table
    from gpu_starplast.report.machine import describe_installation, describe_machine
    from gpu_starplast.report.tables import write_table

    check_output(output)
    facts = describe_machine()
    for name, fact in facts.items():
        say(f"{name}: {fact}")
    facts |= describe_installation() if output else {}
    with progress() as tell:

        def before_each(rows: list[dict[str, Any]]) -> None:
            if not rows[-1]["operation"]:
                tell(f"checking {rows[-1]['backend']}")
            # A CUDA library can end the process, and the file must then say where.
            if output:
                write_table(bug_report(rows, facts), output)

        rows = check_backends(before_each=before_each)
    checks = checks_table(rows)
    emit(bug_report(rows, facts) if output else checks.drop(columns="detail"), output)
    say(f"--backend auto starts on {get_backend().name}.")
    unsound = checks["backend"][checks["status"].isin(["wrong", "failed"])].unique()
    if len(unsound):
        report = output or "the file from `gpu-starplast doctor -o doctor.json`"
        raise BackendError(
            f"{' and '.join(unsound)} did not pass. Choose a backend that did with --backend, "
            f"and report this with {report}."
        )
