"""The tracker, with a detector, a bag to play and RViz if they are asked for. `--show-args` lists the arguments."""

from pathlib import Path

from ament_index_python.packages import get_package_share_directory
from launch.actions import DeclareLaunchArgument, ExecuteProcess, OpaqueFunction, RegisterEventHandler, Shutdown
from launch.event_handlers import OnProcessIO
from launch_ros.actions import Node

from launch import LaunchDescription

CONFIG = Path(get_package_share_directory("transmot_ros")) / "config"
TOPICS = {
    "detections": "From the detector: a Detection2DArray, a Detection3DArray or yolo_ros's DetectionArray.",
    "image": "The image that the detector saw. Optional.",
    "depth": "A depth image aligned with it. Optional.",
    "camera_info": "The calibration of both. Needed with depth.",
    "embeddings": "The detector's own appearance vectors, as a 32FC1 image with a row for each detection. Optional.",
    "tracks": "Where the tracks go, in the type of the detections.",
}
PARAMETERS = {
    "device": "auto, cpu or cuda.",
    "weights": "Shipped weights by name, or a file.",
    "image_transport": "raw or compressed.",
    "depth_transport": "raw or compressedDepth.",
    "detection_type": "The type of the detections, or auto to take it from their publisher.",
    "target_frame": "The fixed tf frame for 3D positions, such as odom.",
    "identities_file": "Where identities are saved, and loaded from at the start.",
    "use_sim_time": "true to follow /clock.",
}


def generate_launch_description():
    return LaunchDescription(
        [
            *(DeclareLaunchArgument(name, default_value=name, description=text) for name, text in TOPICS.items()),
            *(
                DeclareLaunchArgument(name, default_value="", description=f"{text} Overrides params_file.")
                for name, text in PARAMETERS.items()
            ),
            DeclareLaunchArgument("namespace", default_value="", description="For the node and its relative topics."),
            DeclareLaunchArgument("params_file", default_value=str(CONFIG / "tracker.yaml"), description="Parameters."),
            DeclareLaunchArgument("detector", default_value="", description="A Hugging Face model to detect with."),
            DeclareLaunchArgument("bag", default_value="", description="A bag to play once the nodes are ready."),
            DeclareLaunchArgument("rviz", default_value="false", choices=["true", "false"], description="Open RViz."),
            OpaqueFunction(function=actions),
        ]
    )


def actions(context):
    arguments = context.launch_configurations
    namespace = arguments["namespace"]
    params_file = Path(arguments["params_file"]).expanduser()
    if not params_file.is_file():  # launch_ros would only warn, and run on defaults
        raise FileNotFoundError(f"params_file {params_file} does not exist")
    overrides = {name: arguments[name] for name in PARAMETERS if arguments[name]}
    if "use_sim_time" in overrides:
        overrides["use_sim_time"] = overrides["use_sim_time"].lower() in ("true", "1")

    def node(name, **own):
        return Node(
            package="transmot_ros",
            executable=name,
            name=name,
            namespace=namespace,
            parameters=[params_file, overrides | own],
            remappings=[(topic, arguments[topic]) for topic in TOPICS],
            output="screen",
            on_exit=Shutdown(),
        )

    started = [node("transmot_tracker")]
    if arguments["detector"]:
        started.append(node("transmot_detector", detector=arguments["detector"]))
    if arguments["bag"]:
        started.append(play_when_ready(set(started), arguments["bag"], overrides.get("use_sim_time", False)))
    if arguments["rviz"] == "true":
        options = ["-d", str(CONFIG / "tracker.rviz")]
        if arguments["target_frame"]:
            options += ["-f", arguments["target_frame"]]
        clock = {"use_sim_time": overrides.get("use_sim_time", False)}
        started.append(
            Node(package="rviz2", executable="rviz2", namespace=namespace, arguments=options, parameters=[clock])
        )
    return started


def play_when_ready(loading, bag, with_clock):
    """A first start compiles for a while, which would cost the start of the bag."""
    command = ["ros2", "bag", "play", str(Path(bag).expanduser()), "--delay", "1", *(["--clock"] if with_clock else [])]

    def on_output(event):
        if event.action in loading and b"Ready on " in event.text:
            loading.remove(event.action)
            return None if loading else ExecuteProcess(cmd=command, output="screen")
        return None

    return RegisterEventHandler(OnProcessIO(on_stdout=on_output, on_stderr=on_output))
