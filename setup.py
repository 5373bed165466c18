import sys
from pathlib import Path
from xml.etree import ElementTree

from setuptools import find_packages, setup

manifest = ElementTree.parse("package.xml")
name = manifest.findtext("name")
shared = [path for top in ("config", "launch", "models", "sample") for path in Path(top).rglob("*.*")]
requirements = [
    "numpy>=1.20",
    "onnxruntime>=1.19",
    "pin>=2.6",
    "pin<3; python_version < '3.9'",  # 3.7 installs on Python 3.8, but does not import
    "scipy>=1.6",
    # Bags and reports; the robot's own Python 3.8 runs the node without them.
    "backports.zstd; python_version >= '3.10' and python_version < '3.14'",
    "lz4; python_version >= '3.10'",
    "plotly>=5.5; python_version >= '3.10'",
    "rosbags>=0.11; python_version >= '3.10'",
    "tqdm; python_version >= '3.10'",
]
# There package.xml says what is needed. An old setuptools would not start the node with apt's Pinocchio, as that has no
# metadata under the name `pin`.
is_built_by_colcon = bool({"install", "develop"} & set(sys.argv))

setup(
    name=name,
    version=manifest.findtext("version"),
    description=manifest.findtext("description"),
    maintainer=manifest.findtext("maintainer"),
    maintainer_email=manifest.find("maintainer").get("email"),
    license=manifest.findtext("license"),
    packages=find_packages(include=[name, f"{name}.*"]),
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{name}"]),
        (f"share/{name}", ["package.xml"]),
        *((f"share/{name}/{path.parent}", [str(path)]) for path in sorted(shared) if path.suffix != ".pyc"),
    ],
    python_requires=">=3.8",
    install_requires=[] if is_built_by_colcon else requirements,
    extras_require={
        "demo": ["matplotlib>=3.6"],
        "train": ["huggingface_hub", "onnx", "tokenizers", "torch"],
        "study": ["contourpy", "scikit-learn"],  # beside train, for the map
        "text": ["huggingface_hub", "tokenizers"],
        "test": ["pytest<9"],  # pytest 9 breaks launch_testing; colcon looks for pytest here
    },
    entry_points={
        "console_scripts": [
            f"g1-inertial = {name}.cli:main",
            f"odometry_node = {name}.ros.main:main",
        ],
    },
)
