import inspect

import pytest

import gpu_starplast as gs

PUBLIC = {name: getattr(gs, name) for name in gs.__all__} | {
    f"Space.{name}": member for name, member in vars(gs.Space).items() if name[0] != "_"
}


@pytest.mark.parametrize("name", [name for name in PUBLIC if inspect.isfunction(PUBLIC[name])])
def test_every_parameter_is_described(name):
    section = inspect.getdoc(PUBLIC[name]).partition("Parameters\n----------\n")[2]
    heads = [line.split(" :")[0] for line in section.splitlines() if line[:1].strip()]
    described = {each.strip("* ") for head in heads for each in head.split(",")}
    assert set(inspect.signature(PUBLIC[name]).parameters) - {"self"} <= described
