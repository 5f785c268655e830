"""One integrated, calibrated neighbour space over gene networks and measurements."""

from importlib import import_module
from typing import Any

__version__ = "0.3.0"

# Names load on first use, so that `--help` and the queries pay only for what they need.
_HOMES = {
    "BackendError": "errors",
    "InputError": "errors",
    "StarplastError": "errors",
    "Dataset": "io.loading",
    "load_dataset": "io.loading",
    "null_organism": "dataset.synthetic",
    "planted_organism": "dataset.synthetic",
    "preferential_organism": "dataset.synthetic",
    "build": "pipeline.build",
    "hidden_edge_test": "pipeline.selftest",
    "sweep": "pipeline.sweep",
    "Space": "space",
    "load_space": "space",
    "export_graph": "report.export",
    "export_modules": "report.export",
    "write_page": "report.page.writing",
    "plot_neighbourhood": "report.plots.neighbourhood",
    "plot_evidence": "report.plots.evidence",
    "plot_profiles": "report.plots.profiles",
    "plot_standards": "report.plots.standards",
    "plot_nulls": "report.plots.evaluation",
    "plot_layers": "report.plots.evaluation",
    "plot_reliability": "report.plots.evaluation",
    "plot_weights": "report.plots.evaluation",
    "plot_selftest": "report.plots.evaluation",
    "save_plot": "report.plots.canvas",
    "GraphCollection": "proxies.collection",
    "load_collection": "proxies.sources",
    "gene_neighbourhoods": "proxies.neighbourhoods",
    "ProxyAnalysis": "proxies.analysis",
    "compare_proxies": "proxies.analysis",
    "save_proxies": "report.proxies",
    "size_proxy": "proxies.features",
    "degree_proxy": "proxies.features",
    "wl_proxy": "proxies.features",
    "wl_exact_proxy": "proxies.features",
    "cycle_proxy": "proxies.features",
    "spectral_proxy": "proxies.features",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
