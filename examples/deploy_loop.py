"""A 50 Hz deploy script that reads the full-rate estimate. It needs Unitree's Python SDK, and no ROS.

python examples/deploy_loop.py eth0
"""

import argparse
import time

from g1_inertial_encoder import Listener, Status

PERIOD = 0.02  # s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("interface", help="the network interface that leads to the robot")
    parser.add_argument("--domain", type=int, default=0, help="1 for Unitree's simulator")
    parser.add_argument("--cycles", type=int, default=500)
    arguments = parser.parse_args()

    with Listener(arguments.interface, arguments.domain) as odometry:
        odometry.wait(timeout=30)
        for _ in range(arguments.cycles):
            state = odometry.latest()
            if state.status == Status.OK:
                print("velocity", state.velocity.round(2), "contact", state.contact.round(1))  # your policy goes here
            else:
                print("not ok:", state.reason)  # and here your way to stop safely
            time.sleep(PERIOD)


if __name__ == "__main__":
    main()
