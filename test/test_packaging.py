import ast
import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

ROOT = Path(__file__).parents[1]


def test_a_broken_dependency_is_named_when_a_tracker_is_imported(tmp_path):
    (tmp_path / "numba.py").write_text("import types\ntypes.Tracer")  # as numba fails beside an old coverage
    command = [sys.executable, "-c", "from transmot_ros import Tracker"]
    environment = os.environ | {"PYTHONPATH": f"{tmp_path}{os.pathsep}{ROOT}"}
    error = subprocess.run(command, env=environment, capture_output=True, text=True, check=False).stderr
    assert "numba.py" in error and "has no attribute 'Tracer'" in error.splitlines()[-1]


def test_pip_and_the_workspace_steps_ask_for_the_same_versions():
    keywords = (node for node in ast.walk(ast.parse((ROOT / "setup.py").read_text())) if isinstance(node, ast.keyword))
    required = ast.literal_eval(next(keyword.value for keyword in keywords if keyword.arg == "install_requires"))
    listed = re.sub("#.*", "", (ROOT / "scripts/requirements/run.txt").read_text()).split()
    assert set(required) == {*listed, "numpy>=1.23", "opencv-python"}


def test_package_xml_has_every_ros_package_that_the_nodes_and_the_launch_file_use():
    manifest = ElementTree.parse(ROOT / "package.xml").getroot()
    declared = {element.text for element in manifest if element.tag in ("depend", "exec_depend")}
    source = "".join(path.read_text() for path in [*ROOT.glob("launch/*.py"), *ROOT.glob("transmot_ros/node/*.py")])
    used = {
        *re.findall(r"from (\w+_(?:msgs|srvs|interfaces)|rclpy|launch\w*|ament_\w+|rosidl_\w+)[. ]", source),
        *re.findall(r'message_class\("(\w+)/', source),
        *re.findall(r'package="(\w+)"', source),
        *(f"ros2{verb}" for verb in re.findall(r'\["ros2", "(\w+)"', source)),
    }
    assert {"rviz2", "ros2bag", "ament_index_python", "tf2_msgs"} <= used
    assert used - declared == {"transmot_ros"}


def test_our_python_package_is_installed_after_the_generated_one():
    """On Lyrical it is ament_package() that installs that one."""
    commands = re.sub("#.*", "", (ROOT / "CMakeLists.txt").read_text())
    assert commands.index("ament_package()") < commands.index("file(REMOVE") < commands.index("DIRECTORY transmot_ros/")


def test_the_fast_dds_profile_adds_shared_memory_and_leaves_the_network_as_the_user_chose_it():
    profile = ElementTree.parse(ROOT / "config/fastdds_large_images.xml")
    assert [kind.text for kind in profile.iterfind(".//{*}transport_descriptor/{*}type")] == ["SHM"]
    assert [setting.tag.partition("}")[2] for setting in profile.find(".//{*}rtps")] == ["userTransports"]
