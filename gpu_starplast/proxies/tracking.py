"""Whether a proxy's separability tracks an outcome across collections."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gpu_starplast.numerics.ranks import average_ranks
from gpu_starplast.numerics.streams import Stream

# Two collections always give +1 or -1.
MIN_TO_DESCRIBE = 3
# With fewer, a test over six proxies could be passed by little short of a perfect order.
MIN_TO_TEST = 8
# A descriptive rho this large is called tracking: a perfect order of three, one swap among four.
STRONG_RHO = 0.8
LEVEL = 0.05


@dataclass(frozen=True, eq=False)
class OutcomeResult:
    """One outcome against every proxy."""

    outcome: str
    values: dict[str, float]  # by collection, for those that have one
    descriptive: bool
    proxies: pd.DataFrame  # proxy, rho, p_value, size_fixed_rho, tracks
    verdict: str


def track(outcome: pd.Series, table: pd.DataFrame, resamples: int, stream: Stream) -> OutcomeResult:
    """`outcome` has a value for some collections of `table`."""
    outcome, proxies = outcome.dropna().sort_index(), list(table["proxy"].unique())
    wide = table.pivot(index="proxy", columns="dataset").loc[proxies]
    rho, fixed_rho, p_values = np.full((3, len(proxies)), np.nan)
    enough = len(outcome) >= MIN_TO_DESCRIBE
    tested = len(outcome) >= MIN_TO_TEST and resamples > 0
    if enough:
        target = _unit_ranks(outcome.to_numpy(float)[None, :])[0]
        plain, fixed = (
            _unit_ranks(wide[column][outcome.index].to_numpy(float))
            for column in ("separability", "size_fixed")
        )
        rho, fixed_rho = (np.round(each @ target, 12) + 0.0 for each in (plain, fixed))
    if tested:
        # The null is the best rho over all proxies, since any one of them would have been reported.
        places = np.tile(np.arange(len(target)), (resamples, 1))
        null = np.abs(target[stream.shuffle(places, len(target))] @ np.nan_to_num(plain).T)
        as_good = (np.round(null.max(axis=1), 12)[:, None] >= np.abs(rho)).sum(axis=0)
        p_values = np.where(np.isnan(rho), np.nan, (1 + as_good) / (1 + resamples))

    passes = p_values <= LEVEL if tested else np.abs(rho) >= STRONG_RHO
    frame = pd.DataFrame(
        {
            "proxy": proxies,
            "rho": rho,
            "p_value": p_values,
            "size_fixed_rho": fixed_rho,
            "tracks": np.select([np.isnan(rho), ~passes, rho > 0], ["", "no", "yes"], "inversely"),
        }
    )
    if not enough:
        verdict = (
            f"No verdict: rho needs {outcome.name} for at least {MIN_TO_DESCRIBE} collections."
        )
    elif np.isnan(rho).all():
        verdict = f"No verdict: {outcome.name}, or every proxy, is the same in all collections."
    else:
        verdict = _verdict(str(outcome.name), frame, len(outcome), tested)
    return OutcomeResult(str(outcome.name), outcome.to_dict(), not tested, frame, verdict)


def _unit_ranks(rows: NDArray[np.float64]) -> NDArray[np.float64]:
    """Ranks whose dot product is Spearman's rho; NaN for a row that is constant or incomplete."""
    ranks = average_ranks(np, np.nan_to_num(rows)) - (rows.shape[1] + 1) / 2
    norms = np.linalg.norm(ranks, axis=1)
    return ranks / np.where((norms > 0) & ~np.isnan(rows).any(axis=1), norms, np.nan)[:, None]


def _verdict(outcome: str, frame: pd.DataFrame, collections: int, tested: bool) -> str:
    def subject(rows: pd.DataFrame, verb: str) -> str:
        if len(rows) == len(frame):
            return f"Every proxy {verb}s"
        *others, last = rows["proxy"]
        return f"{', '.join(others)} and {last} {verb}" if others else f"{last} {verb}s"

    def rho(rows: pd.DataFrame) -> str:
        ends = dict.fromkeys(f"{each:+.2f}" for each in (rows["rho"].min(), rows["rho"].max()))
        return f"(rho {' to '.join(ends)})"

    along, against = (frame[frame["tracks"] == way] for way in ("yes", "inversely"))
    sentences = [f"No proxy tracks {outcome}."]
    if len(along):
        sentences = [f"{subject(along, 'track')} {outcome} {rho(along)}."]
    if len(along) > 1 and along["rho"].nunique() == 1:
        sentences.append("These collections cannot tell them apart.")
    if len(against):
        sentences.append(f"{subject(against, 'run')} opposite to it {rho(against)}.")
    if tested:
        sentences.append(f"Tested on {collections} collections, at p <= {LEVEL} over all proxies.")
    else:
        sentences.append(f"Descriptive only: rho over {collections} collections is not a test.")
    return " ".join(sentences)
