"""Installs the library and the `transmot` command with pip. colcon builds the ROS package from CMakeLists.txt."""

from setuptools import find_packages, setup

EVAL = ["trackeval"]
TRAIN = [*EVAL, "torch", "onnxscript", "optuna"]
DETECTOR = ["transformers>=5", "torch", "timm", "pillow"]

setup(
    name="transmot_ros",
    version="0.2.0",
    description="TransMOT multi-object tracking, with or without ROS 2",
    license="Apache-2.0 AND CC-BY-NC-SA-3.0",  # The second is for the `research` weights and their encoder alone.
    python_requires=">=3.10",
    packages=find_packages(include=["transmot_ros", "transmot_ros.*"]),
    package_data={"transmot_ros": ["py.typed", "**/*.safetensors", "**/*.onnx", "**/*.msg"]},
    install_requires=[
        "numpy>=1.23",
        "scipy",
        "numba>=0.62,<0.69",  # runtime/kernels.py builds on its compiler's classes, which change between versions.
        "onnx",
        "coverage>=7.6.1",  # numba fails to import beside an older one, such as Ubuntu's.
        "onnxruntime!=1.21.*,!=1.22.*",  # These are reported to abort on import on Jetsons.
        "safetensors",
        "opencv-python",
        "rosbags>=0.11.11",
        "joblib>=1.3",
        "pyyaml",
        "rich",
        "typer>=0.19",
    ],
    extras_require={
        "cuda": ["torch"],
        "detector": DETECTOR,
        "eval": EVAL,
        "train": TRAIN,
        "examples": ["supervision", "pillow"],
        "test": [
            *TRAIN,
            "pytest",
            "hypothesis",
            "av",
            "filterpy",
            "mcap",
            "mcap-ros2-support",
            "supervision",
            "transformers>=5",
            "ruff",
            "mypy",
        ],
    },
    entry_points={"console_scripts": ["transmot = transmot_ros.cli:main"]},
)
