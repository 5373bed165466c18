"""Unitree's own SDK as the robot, on loopback: sdk_robot.py DOMAIN [ODOM_TOPIC].

Plays the sample until it is ended, at $PACE of real time.
"""

import os
import sys
import time

from cyclonedds.domain import DomainParticipant
from cyclonedds.qos import Policy, Qos
from cyclonedds.sub import DataReader
from cyclonedds.topic import Topic
from unitree_sdk2py.core import channel
from unitree_sdk2py.idl.nav_msgs.msg.dds_ import Odometry_
from unitree_sdk2py.idl.unitree_hg.msg.dds_ import LowState_

from g1_inertial_encoder.bags.bag import Bag
from g1_inertial_encoder.core.share import share_path

# A ROS node that is kept to localhost does not listen for multicast.
UNICAST = '<Discovery><ParticipantIndex>auto</ParticipantIndex><Peers><Peer address="127.0.0.1"/></Peers></Discovery>'

if __name__ == "__main__":
    domain, pace = int(sys.argv[1]), float(os.environ.get("PACE", 1))
    assert domain, "domain 0 is a robot's"
    channel.ChannelConfigHasInterface = channel.ChannelConfigHasInterface.replace("</General>", "</General>" + UNICAST)
    channel.ChannelFactoryInitialize(domain, "lo")
    publisher = channel.ChannelPublisher("rt/lowstate", LowState_)
    publisher.Init()
    participant, reliable = DomainParticipant(domain), Qos(Policy.Reliability.Reliable(10**8))
    readers = [DataReader(participant, Topic(participant, name, Odometry_), reliable) for name in sys.argv[2:]]
    with Bag(share_path("sample", "walk")) as bag:
        while True:
            messages, started = list(bag.messages(["/lowstate"])), time.monotonic()
            for _, recorded, data in messages:
                time.sleep(max(started + (recorded - messages[0][1]) / pace - time.monotonic(), 0))
                publisher.Write(LowState_.deserialize(data))
                for odom in [odom for reader in readers for odom in reader.take() if isinstance(odom, Odometry_)]:
                    print(odom.header.frame_id, odom.child_frame_id, odom.pose.pose.position.z, flush=True)
