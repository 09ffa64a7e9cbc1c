import ast
from graphlib import TopologicalSorter
from pathlib import Path

import pytest

PACKAGE = Path(__file__).parents[1] / "transmot_ros"
# From the top down, as in docs/architecture.md.
LAYERS = [
    "cli",
    "node",
    "training",
    "formats",
    "stream offline detector adapters",
    "tracking",
    "model vision",
    "geometry",
]
LAYERS += ["runtime declaration"]
DEPTHS = {name: depth for depth, layer in enumerate(LAYERS) for name in layer.split()}
MODULES = {
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__"): path
    for path in PACKAGE.rglob("*.py")
}


def imports(module):
    """The modules that it imports anywhere, also inside a function or only for type checks."""
    for node in ast.walk(ast.parse(MODULES[module].read_bytes())):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            assert not node.level, f"{module} has a relative import"
            named = (f"{node.module}.{alias.name}" for alias in node.names)
            yield from (name if name in MODULES else node.module for name in named)


def package_of(module):
    """The top level only passes on names from `tracking`, and starts the command."""
    return {"transmot_ros": "tracking", "transmot_ros.__main__": "cli"}.get(module) or module.split(".")[1]


@pytest.mark.parametrize("layer", DEPTHS)
def test_a_package_imports_only_those_below_it(layer):
    own = [module for module in MODULES if package_of(module) == layer]
    imported = {(module, other) for module in own for other in imports(module) if other in MODULES}
    upward = {
        pair for pair in imported if package_of(pair[1]) != layer and DEPTHS[package_of(pair[1])] <= DEPTHS[layer]
    }
    assert own and not upward


def test_every_package_has_a_layer_and_no_modules_import_each_other_in_a_circle():
    assert set(map(package_of, MODULES)) == DEPTHS.keys()
    graph = {module: MODULES.keys() & imports(module) for module in MODULES}
    assert len(list(TopologicalSorter(graph).static_order())) == len(MODULES)


def test_only_the_node_imports_rclpy():
    assert {package_of(module) for module in MODULES if "rclpy" in imports(module)} == {"node"}
